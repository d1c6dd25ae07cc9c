//! What every kind of table can do. A new place to keep rows is one more implementation.

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_formats::read::Source;
use mrsql_planner::{Query, Span, Value};

use super::constraints::Survivors;
use super::entry::TableChange;
use crate::queries::Queries;
use crate::write::{Mode, Writer};

/// Rows that can be scanned and changed.
pub trait Table {
    /// Its columns, statistics and splits.
    fn open(&self, queries: Queries) -> Result<Arc<dyn Source>>;

    /// Adds rows, perhaps in place of others. All of it happens or none.
    fn insert(&self, writer: Writer, insertion: &Insertion) -> Result<Option<TableChange>>;

    /// Removes whole partitions.
    fn delete(&self, writer: Writer, partitions: &ChosenPartitions) -> Result<Option<TableChange>>;
}

/// What an `INSERT` asks of a table.
pub struct Insertion<'a> {
    /// Binds a query with exactly the table's columns. It is called again for each attempt.
    pub bind: &'a dyn Fn() -> Result<Query>,
    /// [`Mode::Append`] or [`Mode::Overwrite`].
    pub mode: Mode,
    /// The values of the one partition that is written, if the statement names it in full.
    pub partition: Option<Vec<Value>>,
    /// Where the statement names the table.
    pub span: Span,
}

impl Insertion<'_> {
    /// The rows of the table that are still there afterwards.
    pub fn survivors(&self) -> Survivors<'_> {
        match (self.mode, &self.partition) {
            (Mode::Append, _) => Survivors::All,
            (_, Some(values)) => Survivors::OutsidePartition(values),
            (_, None) => Survivors::OutsideNewPartitions,
        }
    }
}

/// Some partitions of a table, said in two ways. A table without partitions is one as a whole.
pub struct ChosenPartitions<'a> {
    /// A condition on the partition columns, as SQL.
    pub condition: &'a str,
    /// The folders for which it holds.
    pub names: Vec<String>,
}
