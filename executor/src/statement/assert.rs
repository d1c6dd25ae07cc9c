//! `ASSERT`: stops a script whose data is not as it should be.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::ast;
use mrsql_planner::{Type, Value};

use crate::queries::Queries;

/// A query of one boolean column must give true, and nothing else. Any other must give no rows.
pub fn assert(queries: Queries, query: &ast::Query, message: &str) -> Result<()> {
    let rows = queries.run(query)?;
    if queries.is_checking() {
        return Ok(());
    }
    let failure = || Error::value(format!("assertion failed: {message}"));
    if let [only] = rows.columns()
        && *only.ty() == Type::Boolean
    {
        let is_true = |row: &Vec<Value>| row[0] == Value::Boolean(true);
        if rows.is_empty() || !rows.values()?.iter().all(is_true) {
            return Err(failure());
        }
    } else if let Some(first) = rows.first_row()? {
        return Err(failure().with_hint(format!(
            "the query should give no rows, and gives {}; the first has {first}",
            rows.len()
        )));
    }
    Ok(())
}
