//! Several expressions over the same batches: a select list, a list of keys, or a filter's terms.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::Batch;
use mrsql_column::key::{Key, keys_of};
use mrsql_planner::{Column, Expr};

use super::conditional;
use super::evaluator::Evaluator;

/// Expressions that are ready for batches with a given list of columns.
pub struct Evaluators(Vec<Evaluator>);

impl Evaluators {
    /// Prepares each expression for batches that have these columns, in this order.
    pub fn new<'a>(
        exprs: impl IntoIterator<Item = &'a Expr>,
        columns: &[Column],
        clock: &Clock,
    ) -> Result<Evaluators> {
        let prepare = |expr| Evaluator::new(expr, columns, clock);
        let evaluators = exprs.into_iter().map(prepare).collect::<Result<_>>()?;
        Ok(Evaluators(evaluators))
    }

    /// One column for each expression.
    pub fn columns(&self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        self.0.iter().map(|expr| expr.column(batch)).collect()
    }

    /// One column for each expression, with the chosen rows alone. The others raise no error.
    pub fn columns_where(&self, batch: &Batch, chosen: &BooleanBuffer) -> Result<Vec<ArrayRef>> {
        let evaluate = |expr: &Evaluator| {
            let input = expr.reshaped_input(batch, |read| read.filter(chosen))?;
            expr.column(&input)
        };
        self.0.iter().map(evaluate).collect()
    }

    /// The values, in the form that is hashed and compared for grouping and joining.
    pub fn keys(&self, batch: &Batch) -> Result<Vec<Key>> {
        keys_of(&self.columns(batch)?)
    }

    /// The rows for which every expression is true.
    pub fn all_true(&self, batch: &Batch) -> Result<BooleanBuffer> {
        conditional::all_true(&self.0, batch)
    }

    /// Whether there are no expressions.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
