//! Evaluates a prepared expression, arguments first.
//!
//! Each node gives a [`Vector`]: a column, or one value that stands for every row. A constant thus
//! stays one value for as long as the nodes above it can take it so.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::cast::{cast, try_cast};
use mrsql_column::key::keys_of;
use mrsql_column::key_table::{ABSENT, KeyTable};
use mrsql_column::nested::Lists;
use mrsql_column::{Batch, Vector, compare, indices, labelled, nulls, value_at};
use mrsql_planner::expr::Comparison;
use mrsql_planner::{Expr, Type, Value};

use super::conditional;
use super::evaluator::{Evaluator, Step};
use crate::declaration::ScalarKernel;
use crate::kernel::Args;

/// The value of an expression that uses no column.
pub fn constant(expr: &Expr, clock: &Clock) -> Result<Value> {
    if let Some(value) = expr.as_literal() {
        return Ok(value.clone());
    }
    let one_row = Batch::new(vec![], 1);
    let column = Evaluator::new(expr, &[], clock)?.column(&one_row)?;
    Ok(value_at(&column, 0))
}

impl Evaluator {
    /// The expression's value for each row.
    pub fn column(&self, batch: &Batch) -> Result<ArrayRef> {
        // Without rows nothing may fail, not even a constant.
        if batch.rows == 0 {
            return Ok(nulls(&self.ty, 0));
        }
        self.evaluate(batch)?.column(batch.rows)
    }

    pub(super) fn evaluate(&self, batch: &Batch) -> Result<Vector> {
        match &self.step {
            Step::Column(position) => Ok(batch.columns[*position].clone().into()),
            Step::Constant(value) => Ok(Vector {
                array: value.clone(),
                constant: true,
            }),
            Step::Call(kernel) => self.call(*kernel, batch),
            Step::Cast => self.unary(batch, &|operand| {
                cast(operand, &self.args[0].ty, &self.ty, &self.clock)
            }),
            Step::TryCast => self.unary(batch, &|operand| {
                try_cast(operand, &self.args[0].ty, &self.ty, &self.clock)
            }),
            Step::Compare(comparison) => self.compare(*comparison, batch),
            Step::Not => self.unary(batch, &not),
            Step::IsNull => self.unary(batch, &is_null),
            Step::In(constants) => self.unary(batch, &|operand| is_among(operand, constants)),
            Step::And => conditional::and(&self.args, batch),
            Step::Or => conditional::or(&self.args, batch),
            Step::Case => conditional::case(&self.args, batch),
            Step::Coalesce => conditional::coalesce(&self.args, batch),
            Step::Tentative => Ok(self.test_tentatively(batch)),
            Step::Lambda => self.apply_lambda(batch),
        }
    }

    fn call(&self, kernel: ScalarKernel, batch: &Batch) -> Result<Vector> {
        let mut values = Vec::with_capacity(self.args.len());
        for arg in &self.args {
            values.push(arg.evaluate(batch)?);
        }
        let types: Vec<&Type> = self.args.iter().map(|arg| &arg.ty).collect();
        let results = kernel(&Args {
            values: &values,
            types: &types,
            result: &self.ty,
            rows: batch.rows,
            clock: &self.clock,
        })?;
        // Kernels give plain layouts, and an interval's column must say that it is one.
        Ok(labelled(results, &self.ty).into())
    }

    /// Applies an operator to the only argument. Of a constant it makes a constant.
    fn unary(
        &self,
        batch: &Batch,
        operator: &dyn Fn(&ArrayRef) -> Result<ArrayRef>,
    ) -> Result<Vector> {
        let operand = self.args[0].evaluate(batch)?;
        Ok(Vector {
            array: operator(&operand.array)?,
            constant: operand.constant,
        })
    }

    fn compare(&self, comparison: Comparison, batch: &Batch) -> Result<Vector> {
        let left = self.args[0].evaluate(batch)?;
        let right = self.args[1].evaluate(batch)?;
        Ok(Vector {
            array: Arc::new(compare(&left, comparison, &right)?),
            constant: left.constant && right.constant,
        })
    }

    /// If the condition fails, every row passes. The error is raised by the later test, and only if
    /// its row gets that far.
    fn test_tentatively(&self, batch: &Batch) -> Vector {
        if let Ok(truths) = self.args[0].evaluate(batch) {
            return truths;
        }
        let every_row = BooleanArray::new(BooleanBuffer::new_set(batch.rows), None);
        Vector::from(Arc::new(every_row) as ArrayRef)
    }

    /// Evaluates the lambda's body just once, over a batch that has a row for each element of each
    /// list. A column that the body reads from outside is repeated for each element of its row.
    fn apply_lambda(&self, batch: &Batch) -> Result<Vector> {
        let lists = Lists::of(&self.args[0].column(batch)?);
        let body = &self.args[1];
        let rows_of_elements = lists.owners();
        let positions = positions_in_lists(&rows_of_elements);
        let rows_of_elements = indices(rows_of_elements);
        let mut input = body.reshaped_input(batch, |outer| outer.take(&rows_of_elements))?;
        input.columns.extend([lists.elements.clone(), positions]);
        Ok(lists.around(body.column(&input)?).into())
    }
}

/// Each element's position in its list, from 1: the rows `0 0 2 2 2` give `1 2 1 2 3`.
fn positions_in_lists(rows_of_elements: &[u32]) -> ArrayRef {
    let mut positions = Vec::with_capacity(rows_of_elements.len());
    for list in rows_of_elements.chunk_by(|row, next| row == next) {
        positions.extend(1..list.len() as i64 + 1);
    }
    Arc::new(Int64Array::from(positions))
}

fn not(operand: &ArrayRef) -> Result<ArrayRef> {
    Ok(Arc::new(arrow::compute::not(operand.as_boolean())?))
}

fn is_null(operand: &ArrayRef) -> Result<ArrayRef> {
    Ok(Arc::new(arrow::compute::is_null(operand)?))
}

fn is_among(operand: &ArrayRef, constants: &KeyTable) -> Result<ArrayRef> {
    let keys = keys_of(std::slice::from_ref(operand))?;
    let entries = constants.find(&keys, operand.len());
    let found = BooleanBuffer::collect_bool(entries.len(), |row| entries[row] != ABSENT);
    Ok(Arc::new(BooleanArray::new(found, operand.nulls().cloned())))
}
