//! The unit of work that a task takes from its stage's queue.

use mrsql_column::scan;

use super::reduce::JoinPair;
use crate::shuffle::Partition;

/// A part of one map's input.
pub struct Split {
    /// The map's position in its stage.
    pub map: usize,
    pub rows: SplitRows,
}

/// Where a split's rows come from.
pub enum SplitRows {
    /// A part of a table.
    Table(scan::Split),
    /// All the map's literal rows.
    Values,
    /// An earlier stage's reducer, on one partition or on all that one program must see.
    Partitions(Vec<Partition>),
    /// The shuffled join that the map starts with.
    Join(JoinPair),
}
