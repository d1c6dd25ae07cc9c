//! Rows in window order, with each one's partition and peers.
//!
//! The sort tells, for each row, the first key in which it differs from the row before. That is all
//! it takes to find the runs of [`SortedRows`]: a partition ends where a `PARTITION BY` key differs,
//! and a set of peers where any key does.

use std::ops::Range;

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::words::TIE;
use mrsql_column::{Batch, indices};
use mrsql_functions::windows::Surroundings;
use mrsql_planner::Column;
use mrsql_planner::expr::SortKey;
use mrsql_planner::plan::{Bound, Window};

use crate::order::Order;

/// A window, with what it takes to evaluate its expressions.
#[derive(Clone, Copy)]
pub struct WindowOperator<'a> {
    pub window: &'a Window,
    /// The columns of the input rows.
    pub columns: &'a [Column],
    pub clock: &'a Clock,
}

/// The two kinds of run that sorted rows fall into.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Partition,
    Peers,
}

impl Level {
    /// The run at whose end a frame's bound lies, unless the bound is at an offset from the row.
    pub fn of_bound(bound: &Bound) -> Option<Level> {
        match bound {
            Bound::Unbounded => Some(Level::Partition),
            Bound::Peers => Some(Level::Peers),
            Bound::Rows(_) | Bound::Groups(_) | Bound::Value(_) => None,
        }
    }
}

/// Rows in window order, and where each stands.
pub(super) struct SortedRows<'a> {
    pub operator: WindowOperator<'a>,
    pub batch: Batch,
    /// For each row, the rows of its partition.
    pub partitions: Vec<Range<u32>>,
    /// For each row, its peers.
    pub peers: Vec<Range<u32>>,
    /// What lies beyond these rows, if they are only a part of their partitions.
    pub surroundings: Surroundings,
}

impl SortedRows<'_> {
    pub fn count(&self) -> usize {
        self.batch.rows
    }

    /// For each row, the run that it is in.
    pub fn runs(&self, level: Level) -> &[Range<u32>] {
        match level {
            Level::Partition => &self.partitions,
            Level::Peers => &self.peers,
        }
    }
}

impl<'a> WindowOperator<'a> {
    pub(super) fn sort(&self, rows: Batch) -> Result<SortedRows<'a>> {
        let order = Order::new(&sort_keys(self.window), self.columns, self.clock)?;
        let sorted = order.normalized_keys(&rows)?.sort();

        let partition_keys = self.window.partition.len() as u32;
        let partitions = runs_of(&sorted.differs_at, |key| key >= partition_keys);
        let peers = runs_of(&sorted.differs_at, |key| key == TIE);
        let batch = if sorted.rows.is_sorted() {
            rows
        } else {
            rows.take(&indices(sorted.rows))?
        };
        Ok(SortedRows {
            operator: *self,
            batch,
            partitions,
            peers,
            surroundings: Surroundings::default(),
        })
    }
}

/// The window order: by partition, and within each by the window's `ORDER BY`.
pub fn sort_keys(window: &Window) -> Vec<SortKey> {
    let partition_keys = window.partition.iter().cloned().map(SortKey::ascending);
    partition_keys.chain(window.order.iter().cloned()).collect()
}

/// For each row, its run. `continues_run` is given the first key in which a row differs from the one
/// before it.
fn runs_of(differs_at: &[u32], continues_run: impl Fn(u32) -> bool) -> Vec<Range<u32>> {
    let mut runs = Vec::with_capacity(differs_at.len());
    for run in differs_at.chunk_by(|_, next| continues_run(*next)) {
        let start = runs.len();
        let end = start + run.len();
        runs.resize(end, start as u32..end as u32);
    }
    runs
}
