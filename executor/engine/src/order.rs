//! Evaluates the keys of an `ORDER BY`.
//!
//! An [`Order`] turns a batch into its key columns, and those into [`Words`]: normalized keys, which
//! compare as plain integers whatever their types and directions.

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
    keys: Evaluators,
    directions: Vec<Direction>,
}

impl Order {
    /// Prepares the keys for batches that have these columns.
    pub fn new(keys: &[SortKey], columns: &[Column], clock: &Clock) -> Result<Order> {
        let exprs = keys.iter().map(|key| &key.expr);
        Ok(Order {
            keys: Evaluators::new(exprs, columns, clock)?,
            directions: keys.iter().map(Direction::from).collect(),
        })
    }

    /// The rows' keys, with a column for each.
    pub(crate) fn keys(&self, rows: &Batch) -> Result<Batch> {
        Ok(Batch::new(self.keys.columns(rows)?, rows.rows))
    }

    /// Pairs each column that [`Order::keys`] gave with its direction.
    pub(crate) fn with_directions<'a>(
        &self,
        keys: &'a Batch,
    ) -> impl Iterator<Item = (&'a ArrayRef, Direction)> {
        keys.columns.iter().zip(self.directions.iter().copied())
    }

    /// Normalizes what [`Order::keys`] gave.
    pub(crate) fn normalize(&self, keys: &Batch) -> Result<Words> {
        Words::new(self.with_directions(keys), keys.rows)
    }

    /// The rows' normalized keys.
    pub(crate) fn normalized_keys(&self, rows: &Batch) -> Result<Words> {
        self.normalize(&self.keys(rows)?)
    }
}
