//! What the planner is told of a source of rows: a stored table, some files, or a table function's result.

use serde::{Deserialize, Serialize};

use crate::column::Column;

/// Rows that can be scanned.
#[derive(Debug, Serialize, Deserialize)]
pub struct Table {
    /// The number by which the executor knows where the rows are.
    pub id: usize,
    /// The name or path that the user gave.
    pub label: String,
    /// How the files are read, where that is not plain from their names. `EXPLAIN` shows it.
    pub dialect: Option<String>,
    /// Every column. A scan names those that it wants by their positions here.
    pub columns: Vec<Column>,
    /// A guess, used only to choose among plans.
    pub estimated_rows: f64,
    /// Whether a scan costs much the same whichever columns it takes, so that one scan should serve several uses.
    pub row_oriented: bool,
    /// Whether parts from anywhere in the table can be read without reading what precedes them.
    pub seekable: bool,
}
