//! Opens files and table functions as sources of rows.

use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_engine::shuffle::Partition;
use mrsql_formats::options::Options;
use mrsql_formats::read::{Series, Source, StoredRows};
use mrsql_formats::{Declared, FileFormat, Input, TableCall};
use mrsql_planner::catalog::Table;
use mrsql_planner::{Column, Expr, Value};
use mrsql_storage::files::{self, DataFile};

use crate::execution::Execution;

/// The files of a path, a folder or a glob, which must exist.
pub fn list(execution: &Execution, path: &str) -> Result<Vec<DataFile>> {
    files::list(path, &execution.environment.spools, &execution.context())
}

/// The files at a location that need not have been written to yet.
pub fn list_if_any(execution: &Execution, location: &str) -> Result<Vec<DataFile>> {
    let spools = &execution.environment.spools;
    files::list_if_any(location, spools, &execution.context())
}

/// The columns that a checked statement would have written at this path.
pub fn rehearsed_columns(execution: &Execution, path: &str) -> Option<Vec<Column>> {
    execution.environment.rehearsal()?.columns_at(path)
}

/// Opens all the files of some paths as one table.
pub fn open_paths(
    execution: &Execution,
    paths: &[String],
    format: Option<FileFormat>,
    options: Options,
) -> Result<Arc<dyn Source>> {
    if let Some(first) = paths.first()
        && let Some(columns) = rehearsed_columns(execution, first)
    {
        return Ok(Arc::new(StoredRows::new(&columns, &Partition::default())));
    }
    let mut files = vec![];
    for path in paths {
        files.extend(list(execution, path)?);
    }
    let input = Input {
        path: &paths.join(", "),
        files,
        format,
        options,
        declared: None,
    };
    mrsql_formats::open(input, &execution.context())
}

/// Opens files whose columns are declared. `location` is what they were found by.
pub fn open_declared(
    execution: &Execution,
    files: Vec<DataFile>,
    location: &str,
    options: Options,
    declared: Declared,
) -> Result<Arc<dyn Source>> {
    let input = Input {
        path: location,
        files,
        format: None,
        options,
        declared: Some(declared),
    };
    mrsql_formats::open(input, &execution.context())
}

/// Calls a table function. Every argument and option is a literal.
pub fn call(
    execution: &Execution,
    name: &str,
    args: &[Expr],
    options: &[(String, Expr)],
) -> Result<Arc<Table>> {
    let key = format!("{name}{args:?}{options:?}");
    if matches!(name, "range" | "generate_series") {
        return open_series(execution, &key, name, args);
    }
    let call = TableCall::new(name, args, options)?;
    execution.open(&key, &call.paths.join(", "), || {
        open_paths(execution, &call.paths, call.format, call.options)
    })
}

fn open_series(execution: &Execution, key: &str, name: &str, args: &[Expr]) -> Result<Arc<Table>> {
    let mut bounds = vec![];
    for arg in args {
        let Some(Value::Integer(bound)) = arg.as_literal() else {
            return Err(Error::sql(format!("{name} takes no NULL")));
        };
        bounds.push(*bound);
    }
    let listed: Vec<String> = bounds.iter().map(i64::to_string).collect();
    let label = format!("{name}({})", listed.join(", "));
    execution.open(key, &label, || Ok(Arc::new(Series::new(name, &bounds)?)))
}

/// The format of a folder's files, as far as the first one tells.
pub fn format_of(files: &[DataFile]) -> Result<Option<FileFormat>> {
    match files.first() {
        Some(first) => FileFormat::of_file(first),
        None => Ok(None),
    }
}
