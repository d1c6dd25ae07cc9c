//! Evaluates sort keys, and hands them on as [`Words`].

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::Batch;
use mrsql_column::words::{Direction, Words};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::Column;
use mrsql_planner::expr::SortKey;

/// An `ORDER BY` list that is ready for batches.
pub struct Order {
    exprs: Evaluators,
    directions: Vec<Direction>,
}

impl Order {
    pub fn new(keys: &[SortKey], columns: &[Column], clock: &Clock) -> Result<Order> {
        let directions = keys.iter().map(Direction::from);
        Ok(Order {
            exprs: Evaluators::new(keys.iter().map(|key| &key.expr), columns, clock)?,
            directions: directions.collect(),
        })
    }

    pub fn columns(&self, batch: &Batch) -> Result<Batch> {
        Ok(Batch::new(self.exprs.columns(batch)?, batch.rows))
    }

    /// What [`Order::columns`] gave, with each column's direction.
    pub fn directed<'a>(&self, keys: &'a Batch) -> impl Iterator<Item = (&'a ArrayRef, Direction)> {
        keys.columns.iter().zip(self.directions.iter().copied())
    }

    pub fn words_of(&self, keys: &Batch) -> Result<Words> {
        Words::new(self.directed(keys), keys.rows)
    }

    pub fn words(&self, batch: &Batch) -> Result<Words> {
        self.words_of(&self.columns(batch)?)
    }
}
