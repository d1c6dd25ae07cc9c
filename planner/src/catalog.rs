//! All that the planner learns from outside: tables, their statistics, and functions.
//!
//! The executor implements [`Catalog`]. That is why the planner needs no I/O and no function's code of its own.

use std::sync::Arc;

use crate::error::Result;
use crate::expr::Expr;
use crate::plan::Query;
use crate::signature::Signature;
use crate::syntax::{Dialect, Language};
use crate::value::Value;

pub use crate::table::Table;

/// The planner's questions to the world around it.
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

    /// The name of every function, from which to suggest one for a misspelled call.
    fn function_names(&self, dialect: Dialect) -> Vec<&'static str>;

    /// The value of an expression that uses no column.
    fn evaluate(&self, expr: &Expr) -> Result<Value>;

    /// Runs a query while another is being bound: the columns of a `PIVOT` come from the data.
    fn rows(&self, query: Query) -> Result<Vec<Vec<Value>>>;
}

/// What a name in `FROM` stands for.
pub enum Relation {
    /// Rows to scan.
    Table(Arc<Table>),
    /// The text of a view's query, and the language that it was written in.
    View(String, Language),
}
