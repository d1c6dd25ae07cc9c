//! Checks that a table will keep its constraints, before any of it changes.
//!
//! The new rows are stored first. Each constraint is then one query for a row that breaks it.

use mrsql_base::{Error, Result};
use mrsql_planner::names::{quoted, same};
use mrsql_planner::syntax::{Constraint, Language};
use mrsql_planner::{Query, Value};

use super::definition::Definition;
use crate::queries::Queries;

/// The rows that a table holds, and that a write leaves in place.
#[derive(Clone, Copy)]
pub enum Survivors<'a> {
    /// The table is new.
    None,
    All,
    /// Those of every partition but the one with these values.
    OutsidePartition(&'a [Value]),
    /// Those of the partitions that get no new rows. A table without partitions has none.
    OutsideNewPartitions,
}

impl Survivors<'_> {
    /// A query for these rows, unless there can be none. `new_rows` is the SQL name of the new ones.
    pub fn query(
        self,
        queries: Queries,
        definition: &Definition,
        new_rows: &str,
    ) -> Result<Option<String>> {
        let table = quoted(&definition.name);
        let keys = definition.keys();
        let replaced = match self {
            Survivors::None => return Ok(None),
            Survivors::All => return Ok(Some(format!("FROM {table}"))),
            Survivors::OutsideNewPartitions if keys.is_empty() => return Ok(None),
            Survivors::OutsideNewPartitions => new_rows.to_owned(),
            Survivors::OutsidePartition(values) => {
                let partition = queries.listing(keys.clone(), vec![values.to_vec()])?;
                queries.name_rows(&partition, &keys)?
            }
        };
        let same_keys: Vec<String> = keys
            .iter()
            .map(|key| format!("old.{0} IS NOT DISTINCT FROM new.{0}", quoted(key.name())))
            .collect();
        Ok(Some(format!(
            "FROM {table} AS old WHERE NOT EXISTS (FROM {replaced} AS new WHERE {})",
            same_keys.join(" AND ")
        )))
    }
}

/// A query's rows, once they are known to keep the table's constraints beside the survivors.
pub fn checked(
    queries: Queries,
    query: Query,
    definition: &Definition,
    survivors: Survivors,
) -> Result<Query> {
    if definition.constraints.is_empty() {
        return Ok(query);
    }
    let rows = queries.result_of(query)?;
    let new_rows = queries.name_rows(&rows, &definition.typed_columns())?;
    for constraint in &definition.constraints {
        let rule = match constraint {
            Constraint::Check(condition) => Rule {
                text: condition.clone(),
                breaches: format!("FROM {new_rows} WHERE NOT ({condition}) LIMIT 1"),
            },
            Constraint::Unique(columns) => {
                let rivals = if can_clash(columns, definition, survivors) {
                    survivors.query(queries, definition, &new_rows)?
                } else {
                    None
                };
                unique_rule(columns, &new_rows, rivals)
            }
        };
        let breaches = queries.run_text(&rule.breaches, &Language::PLAIN)?;
        if let Some(row) = breaches.first_row()? {
            return Err(Error::value(format!(
                "table \"{}\" requires {}, and a row has {row}",
                definition.name, rule.text
            )));
        }
    }
    queries.bind_text(&format!("FROM {new_rows}"), &Language::PLAIN)
}

/// A constraint as a message shows it, and a query for a row that breaks it.
struct Rule {
    text: String,
    breaches: String,
}

/// Whether a surviving row could have the same key as a new one. It cannot if it is in another
/// partition and the key includes the partition columns.
fn can_clash(key: &[String], definition: &Definition, survivors: Survivors) -> bool {
    let is_in_key = |name: &String| key.iter().any(|column| same(column, name));
    matches!(survivors, Survivors::All) || !definition.key_names().iter().all(is_in_key)
}

fn unique_rule(columns: &[String], new_rows: &str, rivals: Option<String>) -> Rule {
    let columns: Vec<String> = columns.iter().map(|column| quoted(column)).collect();
    let key = columns.join(", ");
    let rows = match rivals {
        Some(rivals) => format!("(FROM {new_rows} UNION ALL {rivals})"),
        None => new_rows.to_owned(),
    };
    // A key with a NULL in it equals no other.
    let is_known = columns.join(" IS NOT NULL AND ") + " IS NOT NULL";
    Rule {
        text: format!("UNIQUE ({key})"),
        breaches: format!(
            "SELECT {key} FROM {rows} WHERE {is_known} GROUP BY ALL HAVING count(*) > 1 LIMIT 1"
        ),
    }
}
