//! Evaluates expressions over batches.

mod conditional;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::cast::{cast, try_cast};
use mrsql_column::key::keys_of;
use mrsql_column::key_table::{ABSENT, KeyTable};
use mrsql_column::nested::Lists;
use mrsql_column::{self as column, Batch, Vector, compare, data_type, from_values, indices};
use mrsql_planner::expr::{Comparison, Op};
use mrsql_planner::{Column, Expr, Type, Value};

use crate::{Args, Kernel, ScalarKernel};

pub use conditional::try_in_rounds;

/// An expression that is ready for batches with a given list of columns.
pub struct Evaluator {
    step: Step,
    args: Vec<Evaluator>,
    ty: Type,
    can_fail: bool,
    clock: Clock,
}

enum Step {
    Column(usize),
    Constant(ArrayRef),
    Call(ScalarKernel),
    Cast,
    TryCast,
    Compare(Comparison),
    /// `AND` is decided by a false term, and `OR` by a true one.
    Connective {
        decided_by: bool,
    },
    Not,
    IsNull,
    In(Box<KeyTable>),
    Case,
    Coalesce,
    Tentative,
    Each,
}

/// The value of an expression that uses no column.
pub fn constant(expr: &Expr, clock: &Clock) -> Result<Value> {
    match expr.as_literal() {
        Some(value) => Ok(value.clone()),
        None => Ok(column::value_at(
            &Evaluator::new(expr, &[], clock)?.column(&Batch::new(vec![], 1))?,
            0,
        )),
    }
}

pub fn position(columns: &[Column], column: &Column) -> Result<usize> {
    columns
        .iter()
        .rposition(|other| other == column)
        .ok_or_else(|| Error::internal(format!("column {column} is lost")))
}

pub fn positions<'a>(
    columns: &[Column],
    wanted: impl IntoIterator<Item = &'a Column>,
) -> Result<Vec<usize>> {
    wanted
        .into_iter()
        .map(|column| position(columns, column))
        .collect()
}

/// Several expressions over the same batches.
pub struct Evaluators(Vec<Evaluator>);

impl Evaluators {
    pub fn new<'a>(
        exprs: impl IntoIterator<Item = &'a Expr>,
        columns: &[Column],
        clock: &Clock,
    ) -> Result<Evaluators> {
        Ok(Evaluators(
            exprs
                .into_iter()
                .map(|expr| Evaluator::new(expr, columns, clock))
                .collect::<Result<_>>()?,
        ))
    }

    pub fn columns(&self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        self.0
            .iter()
            .map(|evaluator| evaluator.column(batch))
            .collect()
    }

    /// The values for the chosen rows alone.
    pub fn columns_where(&self, batch: &Batch, chosen: &BooleanBuffer) -> Result<Vec<ArrayRef>> {
        self.0
            .iter()
            .map(|evaluator| evaluator.column(&evaluator.narrowed(batch, chosen)?))
            .collect()
    }

    pub fn keys(&self, batch: &Batch) -> Result<Vec<column::key::Key>> {
        keys_of(&self.columns(batch)?)
    }

    /// The rows for which every expression is true.
    pub fn all_true(&self, batch: &Batch) -> Result<BooleanBuffer> {
        conditional::all_true(&self.0, batch)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Evaluator {
    pub fn new(expr: &Expr, columns: &[Column], clock: &Clock) -> Result<Evaluator> {
        let step = match &expr.op {
            Op::Column(column) => Step::Column(position(columns, column)?),
            Op::Literal(value) => Step::Constant(from_values([value], &data_type(&expr.ty))?),
            Op::Call(function) => match crate::by_id(function.id).kernel {
                Kernel::Scalar(kernel) => Step::Call(kernel),
                _ => {
                    return Err(Error::internal(format!(
                        "{} is not a scalar function",
                        function.name
                    )));
                }
            },
            Op::Cast => Step::Cast,
            Op::TryCast => Step::TryCast,
            Op::Compare(comparison) => Step::Compare(*comparison),
            Op::And | Op::Or => Step::Connective {
                decided_by: expr.op == Op::Or,
            },
            Op::Not => Step::Not,
            Op::IsNull => Step::IsNull,
            Op::In(values) => {
                let mut table = KeyTable::default();
                table.insert(
                    &keys_of(&[from_values(values.iter(), &data_type(&expr.args[0].ty))?])?,
                    values.len(),
                );
                Step::In(Box::new(table))
            }
            Op::Case => Step::Case,
            Op::Coalesce => Step::Coalesce,
            Op::Tentative => Step::Tentative,
            Op::Each { .. } => Step::Each,
        };
        let arg = |(at, arg): (usize, &Expr)| match &expr.op {
            Op::Each { element, position } if at == 1 => Evaluator::new(
                arg,
                &[columns, &[element.clone(), position.clone()]].concat(),
                clock,
            ),
            _ => Evaluator::new(arg, columns, clock),
        };
        let args = expr
            .args
            .iter()
            .enumerate()
            .map(arg)
            .collect::<Result<_>>()?;
        Ok(Evaluator {
            step,
            args,
            ty: expr.ty.clone(),
            can_fail: expr.can_fail(),
            clock: *clock,
        })
    }

    pub fn column(&self, batch: &Batch) -> Result<ArrayRef> {
        if batch.rows == 0 {
            Ok(column::nulls(&self.ty, 0))
        } else {
            self.evaluate(batch)?.column(batch.rows)
        }
    }

    fn evaluate(&self, batch: &Batch) -> Result<Vector> {
        let unary = |apply: &dyn Fn(&ArrayRef) -> Result<ArrayRef>| {
            let operand = self.args[0].evaluate(batch)?;
            Ok(Vector {
                array: apply(&operand.array)?,
                constant: operand.constant,
            })
        };
        match &self.step {
            Step::Column(at) => Ok(batch.columns[*at].clone().into()),
            Step::Constant(single) => Ok(Vector {
                array: single.clone(),
                constant: true,
            }),
            Step::Call(kernel) => {
                let values = self
                    .args
                    .iter()
                    .map(|arg| arg.evaluate(batch))
                    .collect::<Result<Vec<_>>>()?;
                let types: Vec<&Type> = self.args.iter().map(|arg| &arg.ty).collect();
                let result = kernel(&Args {
                    values: &values,
                    types: &types,
                    result: &self.ty,
                    rows: batch.rows,
                    clock: &self.clock,
                })?;
                Ok(column::labelled(result, &self.ty).into())
            }
            Step::Cast => unary(&|column| cast(column, &self.args[0].ty, &self.ty, &self.clock)),
            Step::TryCast => {
                unary(&|column| try_cast(column, &self.args[0].ty, &self.ty, &self.clock))
            }
            Step::Compare(comparison) => {
                let (left, right) = (self.args[0].evaluate(batch)?, self.args[1].evaluate(batch)?);
                Ok(Vector {
                    array: Arc::new(compare(&left, *comparison, &right)?),
                    constant: left.constant && right.constant,
                })
            }
            // The planner tests the condition again further on, and the error is raised there if its row gets that far.
            Step::Tentative => self.args[0].evaluate(batch).or_else(|_| {
                let every_row = BooleanArray::new(BooleanBuffer::new_set(batch.rows), None);
                Ok(Vector::from(Arc::new(every_row) as ArrayRef))
            }),
            Step::Not => unary(&|column| Ok(Arc::new(arrow::compute::not(column.as_boolean())?))),
            Step::IsNull => unary(&|column| Ok(Arc::new(arrow::compute::is_null(column)?))),
            Step::In(table) => unary(&|column| {
                let found = table.find(&keys_of(std::slice::from_ref(column))?, column.len());
                let found = BooleanBuffer::collect_bool(found.len(), |row| found[row] != ABSENT);
                Ok(Arc::new(BooleanArray::new(found, column.nulls().cloned())))
            }),
            Step::Connective { decided_by } => {
                conditional::connective(&self.args, *decided_by, batch)
            }
            Step::Case => conditional::case(&self.args, batch),
            Step::Coalesce => conditional::coalesce(&self.args, batch),
            Step::Each => self.each(batch),
        }
    }

    fn each(&self, batch: &Batch) -> Result<Vector> {
        let lists = Lists::of(&self.args[0].column(batch)?);
        let owners = lists.owners();
        let mut place = 0;
        let places = (0..owners.len()).map(|at| {
            place = if at > 0 && owners[at - 1] == owners[at] {
                place + 1
            } else {
                1
            };
            place
        });
        let places: ArrayRef = Arc::new(Int64Array::from_iter_values(places));
        let (owners, body) = (indices(owners), &self.args[1]);
        let mut elements = body.with_own_columns(batch, |own| own.take(&owners))?;
        elements.columns.extend([lists.elements.clone(), places]);
        Ok(lists.around(body.column(&elements)?).into())
    }

    fn add_positions(&self, positions: &mut Vec<usize>) {
        if let Step::Column(at) = self.step {
            positions.push(at);
        }
        self.args
            .iter()
            .for_each(|arg| arg.add_positions(positions));
    }

    /// The batch with `change` applied to the columns that this expression reads. The others go stale, unread.
    fn with_own_columns(
        &self,
        batch: &Batch,
        change: impl FnOnce(Batch) -> Result<Batch>,
    ) -> Result<Batch> {
        let mut positions = vec![];
        self.add_positions(&mut positions);
        positions.retain(|at| *at < batch.columns.len());
        positions.sort_unstable();
        positions.dedup();
        let changed = change(batch.select(&positions))?;
        let mut whole = Batch::new(batch.columns.clone(), changed.rows);
        positions
            .into_iter()
            .zip(changed.columns)
            .for_each(|(at, column)| whole.columns[at] = column);
        Ok(whole)
    }

    fn narrowed(&self, batch: &Batch, chosen: &BooleanBuffer) -> Result<Batch> {
        self.with_own_columns(batch, |own| own.filter(chosen))
    }
}
