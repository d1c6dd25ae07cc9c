//! `LOAD DATA`: reads files as a table would, so that their rows can be inserted into it. Unlike
//! Hive, it leaves the files where they are.

use mrsql_base::Result;
use mrsql_formats::Declared;
use mrsql_planner::syntax::{ast, select_all_from};

use crate::inputs;
use crate::queries::Queries;
use crate::table::{Definition, reading_options};

/// A query for the rows at `path`. They lack the `named_keys` last columns, whose values the
/// statement gives.
pub fn query_of_files(
    queries: Queries,
    definition: &Definition,
    path: &str,
    named_keys: usize,
) -> Result<Box<ast::Query>> {
    let execution = queries.execution;
    let stored_count = definition.columns.len() - named_keys.min(definition.partitions);
    let declared = Declared {
        stored: &definition.columns[..stored_count],
        partitions: &[],
    };
    let name = format!("files of {}", definition.name);
    execution.open(&name, path, || {
        let files = inputs::list(execution, path)?;
        let options = reading_options(queries, definition)?;
        inputs::open_declared(execution, files, path, options, declared)
    })?;
    // Without a database, the name would be looked for in the one that is in use.
    Ok(select_all_from(&format!("default.{name}")))
}
