//! Gives appended rows the types that a folder's files have, so that the folder stays one table.

use mrsql_base::{Error, Result};
use mrsql_formats::options::Options;
use mrsql_formats::{FileFormat, Input};
use mrsql_planner::names::{same, string_literal};
use mrsql_planner::{Column, Query, Type};
use mrsql_storage::files::DataFile;

use crate::queries::Queries;
use crate::type_names::type_as_sql;

/// Enough files to meet every column, and few enough that a large folder costs no more.
const FILES_SAMPLED: usize = 64;

/// Casts each column that `files` store in another type. A value that the cast would change is an
/// error. Partition columns are in no file, and keep their types.
pub fn with_types_of(
    queries: Queries,
    files: &[DataFile],
    keys: &[String],
    query: Query,
) -> Result<Query> {
    let mut stored = stored_columns(queries, files)?;
    stored.retain(|column| !keys.iter().any(|key| same(key, column.name())));
    let mut select_list = vec![];
    let mut has_cast = false;
    for (position, column) in query.output.iter().enumerate() {
        let value = format!("c{position}");
        match stored
            .iter()
            .find(|stored| same(stored.name(), column.name()))
        {
            Some(stored) if stored.ty() != column.ty() => {
                select_list.push(exact_cast(&value, column, stored.ty())?);
                has_cast = true;
            }
            _ => select_list.push(value),
        }
    }
    if !has_cast {
        return Ok(query);
    }
    queries.map_columns(query, &select_list)
}

/// The columns whose types are part of the files. Text has none: each reader guesses them anew.
fn stored_columns(queries: Queries, files: &[DataFile]) -> Result<Vec<Column>> {
    let Some(first) = files.first() else {
        return Ok(vec![]);
    };
    let format = FileFormat::of_file(first)?;
    if format.is_none_or(|format| format.signature().is_none()) {
        return Ok(vec![]);
    }
    let step = files.len().div_ceil(FILES_SAMPLED);
    let input = Input {
        path: &first.name,
        files: files.iter().rev().step_by(step).cloned().collect(),
        format,
        options: Options::default(),
        declared: None,
    };
    let folder = mrsql_formats::open(input, &queries.execution.context())?;
    Ok(folder.profile().columns.clone())
}

/// SQL that casts `x`, which holds the values of `column`. A cast is exact if casting back gives
/// the value that it started from.
fn exact_cast(x: &str, column: &Column, stored: &Type) -> Result<String> {
    let problem = format!("column \"{column}\" is {stored} in this folder");
    let to = type_as_sql(stored);
    if *column.ty() == Type::Null {
        return Ok(format!("CAST({x} AS {to})"));
    }
    if !column.ty().casts_to(stored) || !stored.casts_to(column.ty()) {
        let error = Error::value(format!("{problem}, and {} in the new rows", column.ty()));
        return Err(error.with_hint("cast it, or write somewhere else"));
    }
    let from = type_as_sql(column.ty());
    let message = string_literal(&format!("{problem}, which cannot hold "));
    Ok(format!(
        "CASE WHEN TRY_CAST(TRY_CAST({x} AS {to}) AS {from}) IS NOT DISTINCT FROM {x} \
         THEN TRY_CAST({x} AS {to}) \
         ELSE error({message} || CAST({x} AS VARCHAR)) END"
    ))
}
