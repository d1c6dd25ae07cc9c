//! `INSERT INTO` and `INSERT OVERWRITE`: checks the statement against the table's definition, and
//! leaves the change to the table.

use mrsql_base::{Error, Result};
use mrsql_functions::eval;
use mrsql_planner::expr::Op;
use mrsql_planner::names::same;
use mrsql_planner::syntax::{Insert, PartitionValues};
use mrsql_planner::{self as planner, Column, Expr, Query, Value};

use super::effect::Effect;
use crate::queries::Queries;
use crate::table::{Definition, Insertion, Namespace, table_of};
use crate::write::{Mode, Writer};

pub fn insert(writer: Writer, namespace: &Namespace, insert: &Insert) -> Result<Effect> {
    let queries = writer.queries;
    let entry = namespace.require(&insert.table)?;
    let definition = &entry.definition;
    let insertion = Insertion {
        bind: &|| bind_insert(queries, insert, definition),
        mode: if insert.overwrite {
            Mode::Overwrite
        } else {
            Mode::Append
        },
        partition: named_partition(queries, &insert.partition, &definition.keys())?,
        span: insert.table.span,
    };
    refuse_unwritable(insert, definition)?;
    Ok(table_of(&entry).insert(writer, &insertion)?.into())
}

/// A query with exactly the table's columns.
pub fn bind_insert(queries: Queries, insert: &Insert, definition: &Definition) -> Result<Query> {
    refuse_unwritable(insert, definition)?;
    let keys = definition.key_names();
    for (key, _) in &insert.partition {
        if !keys.iter().any(|known| same(known, &key.value)) {
            let unknown = planner::Error::unknown("partition column", &key.value, &keys);
            return Err(unknown.at(|| key.span).into());
        }
    }
    let columns = &definition.columns;
    Ok(planner::bind_insert(
        insert,
        columns,
        queries.language(),
        queries.catalog,
    )?)
}

fn refuse_unwritable(insert: &Insert, definition: &Definition) -> Result<()> {
    let reason = if definition.is_view() {
        "is a view"
    } else if definition.columns.is_empty() {
        "declares no columns"
    } else {
        return Ok(());
    };
    let problem = format!("\"{}\" {reason}, and cannot be written to", definition.name);
    Err(Error::sql(problem).at(insert.table.span))
}

/// The values of the partition that `PARTITION (...)` names, if it has a value for every key.
pub fn named_partition(
    queries: Queries,
    written: &PartitionValues,
    keys: &[Column],
) -> Result<Option<Vec<Value>>> {
    if keys.is_empty() {
        return Ok(None);
    }
    let mut values = vec![];
    for key in keys {
        let found = written
            .iter()
            .find(|(name, _)| same(&name.value, key.name()));
        let Some((_, Some(value))) = found else {
            return Ok(None);
        };
        let typed = Expr::new(Op::Cast, vec![queries.constant(value)?], key.ty().clone());
        values.push(eval::constant(&typed, &queries.execution.clock)?);
    }
    Ok(Some(values))
}
