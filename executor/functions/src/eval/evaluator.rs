//! Prepares an expression for evaluation.
//!
//! Whatever is the same for every batch is done here, once: columns become positions, literals
//! become arrays, calls find their kernels, and the list of an `IN` becomes a hash table.

use arrow::array::ArrayRef;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::key::keys_of;
use mrsql_column::key_table::KeyTable;
use mrsql_column::{Batch, data_type, from_values};
use mrsql_planner::expr::{Comparison, Op};
use mrsql_planner::signature::Function;
use mrsql_planner::{Column, Expr, Type};

use crate::declaration::{Kernel, ScalarKernel};
use crate::registry;

/// An expression that is ready for batches with a given list of columns.
pub struct Evaluator {
    pub(super) step: Step,
    pub(super) args: Vec<Evaluator>,
    pub(super) ty: Type,
    /// Whether ordinary values can make this expression, or one within it, fail.
    pub(super) is_likely_to_fail: bool,
    pub(super) clock: Clock,
}

/// What one node does with its arguments.
pub(super) enum Step {
    /// Reads the batch's column at this position.
    Column(usize),
    /// An array of one value.
    Constant(ArrayRef),
    Call(ScalarKernel),
    Cast,
    TryCast,
    Compare(Comparison),
    And,
    Or,
    Not,
    IsNull,
    /// Looks its argument up among these constants.
    In(Box<KeyTable>),
    /// Its arguments are conditions and results in turn, and then the `ELSE`.
    Case,
    Coalesce,
    /// A condition that is tested early only to save work, and again in its proper place.
    Tentative,
    /// Applies a lambda, its second argument, to each element of the first.
    Lambda,
}

impl Evaluator {
    /// Prepares `expr` for batches that have these columns, in this order.
    pub fn new(expr: &Expr, columns: &[Column], clock: &Clock) -> Result<Evaluator> {
        Ok(Evaluator {
            step: Step::new(expr, columns)?,
            args: prepare_arguments(expr, columns, clock)?,
            ty: expr.ty.clone(),
            is_likely_to_fail: expr.is_likely_to_fail(),
            clock: *clock,
        })
    }

    /// A batch for this expression alone, with the rows that `select_rows` leaves or repeats.
    ///
    /// Only the columns that the expression reads are put through `select_rows`. The others stay as
    /// they were, with the wrong length, merely to keep every column at its position.
    pub(super) fn reshaped_input(
        &self,
        batch: &Batch,
        select_rows: impl FnOnce(Batch) -> Result<Batch>,
    ) -> Result<Batch> {
        let mut positions = vec![];
        self.collect_column_positions(&mut positions);
        // A lambda's parameters lie past the batch's columns.
        positions.retain(|&position| position < batch.columns.len());
        positions.sort_unstable();
        positions.dedup();

        let selected = select_rows(batch.select(&positions))?;
        let mut input = Batch::new(batch.columns.clone(), selected.rows);
        for (position, column) in positions.into_iter().zip(selected.columns) {
            input.columns[position] = column;
        }
        Ok(input)
    }

    fn collect_column_positions(&self, positions: &mut Vec<usize>) {
        if let Step::Column(position) = self.step {
            positions.push(position);
        }
        for arg in &self.args {
            arg.collect_column_positions(positions);
        }
    }
}

fn prepare_arguments(expr: &Expr, columns: &[Column], clock: &Clock) -> Result<Vec<Evaluator>> {
    if let Op::Each { element, position } = &expr.op {
        // A lambda's body sees its two parameters as further columns.
        let body_columns = [columns, &[element.clone(), position.clone()]].concat();
        let list = Evaluator::new(&expr.args[0], columns, clock)?;
        let body = Evaluator::new(&expr.args[1], &body_columns, clock)?;
        return Ok(vec![list, body]);
    }
    let prepare = |arg| Evaluator::new(arg, columns, clock);
    expr.args.iter().map(prepare).collect()
}

impl Step {
    fn new(expr: &Expr, columns: &[Column]) -> Result<Step> {
        Ok(match &expr.op {
            Op::Column(column) => Step::Column(position(columns, column)?),
            Op::Literal(value) => Step::Constant(from_values([value], &data_type(&expr.ty))?),
            Op::Call(function) => Step::Call(scalar_kernel(function)?),
            Op::Cast => Step::Cast,
            Op::TryCast => Step::TryCast,
            Op::Compare(comparison) => Step::Compare(*comparison),
            Op::And => Step::And,
            Op::Or => Step::Or,
            Op::Not => Step::Not,
            Op::IsNull => Step::IsNull,
            Op::In(values) => {
                let constants = from_values(values.iter(), &data_type(&expr.args[0].ty))?;
                let mut table = KeyTable::default();
                table.insert(&keys_of(&[constants])?, values.len());
                Step::In(Box::new(table))
            }
            Op::Case => Step::Case,
            Op::Coalesce => Step::Coalesce,
            Op::Tentative => Step::Tentative,
            Op::Each { .. } => Step::Lambda,
        })
    }
}

fn scalar_kernel(function: &Function) -> Result<ScalarKernel> {
    let Kernel::Scalar(kernel) = registry::by_id(function.id).kernel else {
        let problem = format!("{} is not a scalar function", function.name);
        return Err(Error::internal(problem));
    };
    Ok(kernel)
}

/// Where a column is among `columns`. If it is there twice the last counts, so that an inner
/// lambda's parameter hides an outer one's.
pub fn position(columns: &[Column], column: &Column) -> Result<usize> {
    let found = columns.iter().rposition(|other| other == column);
    found.ok_or_else(|| Error::internal(format!("column {column} is lost")))
}

/// The [`position`] of each wanted column.
pub fn positions<'a>(
    columns: &[Column],
    wanted: impl IntoIterator<Item = &'a Column>,
) -> Result<Vec<usize>> {
    let wanted = wanted.into_iter();
    wanted.map(|column| position(columns, column)).collect()
}
