//! All that the planner learns from outside: tables, their statistics, and functions.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::signature::Signature;
use crate::syntax::{Dialect, Language};
use crate::{Column, Expr, Query, Result, Value};

pub trait Catalog {
    /// The table or view with this name, or else the files that it is a path of, if it `may_be_path`.
    fn relation(&self, name: &str, may_be_path: bool) -> Result<Relation>;

    /// Calls a table function such as `read_csv`. Every argument is a literal.
    fn table_function(
        &self,
        name: &str,
        args: &[Expr],
        options: &[(String, Expr)],
    ) -> Result<Arc<Table>>;

    /// The overloads of a function, each with the number that a job calls it by.
    fn overloads(&self, name: &str) -> Vec<(usize, &'static Signature)>;

    fn function_names(&self, dialect: Dialect) -> Vec<&'static str>;

    /// The value of an expression that uses no column.
    fn evaluate(&self, expr: &Expr) -> Result<Value>;

    /// Runs a query while another is being bound: the columns of a `PIVOT` come from the data.
    fn rows(&self, query: Query) -> Result<Vec<Vec<Value>>>;
}

pub enum Relation {
    Table(Arc<Table>),
    /// The text of a view's query.
    View(String, Language),
}

/// Rows that can be scanned.
#[derive(Debug, Serialize, Deserialize)]
pub struct Table {
    /// The number by which the executor knows where the rows are.
    pub id: usize,
    /// The name or path that the user gave.
    pub label: String,
    /// How the files are read, where that is not plain from their names.
    pub dialect: Option<String>,
    pub columns: Vec<Column>,
    pub estimated_rows: f64,
    /// Whether a scan costs much the same whichever columns it takes, so that one scan should serve several uses.
    pub row_oriented: bool,
    /// Whether parts from anywhere in the table can be read without reading what precedes them.
    pub seekable: bool,
}
