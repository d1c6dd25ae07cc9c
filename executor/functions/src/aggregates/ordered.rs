//! `ORDER BY` inside an aggregate call.
//!
//! The rows are held until the end, sorted, and only then given to the function's own accumulator.
//! One sort serves all groups: rows that are in order overall are in order within each group.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::indices;
use mrsql_column::words::{Direction, Words};
use mrsql_planner::plan::Aggregate;

use crate::builtin::aggregates::{GroupedRows, HeldRows};
use crate::kernel::{Accumulator, Groups};

/// Takes the call's arguments, followed by one sort key for each direction.
pub(super) struct Ordered {
    inner: Box<dyn Accumulator>,
    held: HeldRows,
    directions: Vec<Direction>,
}

impl Ordered {
    pub fn new(inner: Box<dyn Accumulator>, call: &Aggregate) -> Ordered {
        Ordered {
            inner,
            held: HeldRows::default(),
            directions: call.order.iter().map(Direction::from).collect(),
        }
    }

    /// The rows in order, without their sort keys.
    fn sort(&self, GroupedRows(mut rows): GroupedRows) -> Result<GroupedRows> {
        let first_key = rows.columns.len() - self.directions.len();
        let key_columns = rows.columns.split_off(first_key);
        let keys = key_columns.iter().zip(self.directions.iter().copied());
        let order = Words::new(keys, rows.rows)?.sort();
        Ok(GroupedRows(rows.take(&indices(order.rows))?))
    }
}

impl Accumulator for Ordered {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.held.push(groups, args);
        Ok(())
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        if let Some(rows) = self.held.take()? {
            let rows = self.sort(rows)?;
            let ids: Vec<u32> = rows.group_ids().iter().map(|&id| id as u32).collect();
            self.inner
                .update(Groups { ids: &ids, count }, rows.args())?;
        }
        self.inner.finish(count)
    }

    fn bytes(&self) -> usize {
        self.held.bytes()
    }
}
