//! A definition as `table.json` holds it. `docs/etl.md` describes the format, which every later
//! release must be able to read.

use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::{ColumnDefinition, Constraint, Language, parse_type};
use serde::{Deserialize, Serialize};

use super::definition::{Definition, Registered};
use crate::type_names::type_as_sql;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredDefinition {
    version: u32,
    name: String,
    query: Option<String>,
    read_from: Option<PathBuf>,
    columns: Vec<StoredColumn>,
    partitions: usize,
    checks: Vec<String>,
    unique: Vec<Vec<String>>,
    location: Option<String>,
    options: Vec<(String, String)>,
    #[serde(skip_serializing_if = "is_plain")]
    language: Language,
    #[serde(skip_serializing_if = "Option::is_none")]
    registered: Option<Registered>,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    r#type: String,
    default: Option<String>,
    doubt: Option<String>,
}

fn is_plain(language: &Language) -> bool {
    *language == Language::PLAIN
}

pub fn to_json(definition: &Definition) -> String {
    let Definition {
        name,
        query,
        read_from,
        columns,
        partitions,
        constraints,
        location,
        options,
        doubts,
        language,
        registered,
    } = definition.clone();
    let stored_column = |column: ColumnDefinition| StoredColumn {
        r#type: type_as_sql(&column.ty),
        default: column.default,
        doubt: doubts.get(&column.name).cloned(),
        name: column.name,
    };
    let mut stored = StoredDefinition {
        version: VERSION,
        name,
        query,
        read_from,
        columns: columns.into_iter().map(stored_column).collect(),
        partitions,
        checks: vec![],
        unique: vec![],
        location,
        options,
        language,
        registered,
    };
    for constraint in constraints {
        match constraint {
            Constraint::Check(condition) => stored.checks.push(condition),
            Constraint::Unique(columns) => stored.unique.push(columns),
        }
    }
    format!("{:#}\n", serde_json::json!(stored))
}

/// `file` is for messages.
pub fn from_json(text: &str, file: &Path) -> Result<Definition> {
    let damaged = |problem: &dyn ToString| Error::data(file.display(), problem.to_string());
    // The version is looked at first, since another version may have other keys.
    let json: serde_json::Value = serde_json::from_str(text).map_err(|error| damaged(&error))?;
    if json["version"] != VERSION {
        return Err(damaged(&format!(
            "its format version is {}, and this mrsql reads version {VERSION}",
            json["version"]
        )));
    }
    let stored: StoredDefinition = serde_json::from_value(json).map_err(|error| damaged(&error))?;
    if stored.partitions > stored.columns.len() {
        return Err(damaged(&"it has more partition columns than columns"));
    }
    let checks = stored.checks.into_iter().map(Constraint::Check);
    let unique = stored.unique.into_iter().map(Constraint::Unique);
    let mut definition = Definition {
        name: stored.name,
        query: stored.query,
        read_from: stored.read_from,
        columns: vec![],
        partitions: stored.partitions,
        constraints: checks.chain(unique).collect(),
        location: stored.location,
        options: stored.options,
        doubts: Default::default(),
        language: stored.language,
        registered: stored.registered,
    };
    for column in stored.columns {
        if let Some(doubt) = column.doubt {
            definition.doubts.insert(column.name.clone(), doubt);
        }
        definition.columns.push(ColumnDefinition {
            name: column.name,
            ty: parse_type(&column.r#type).map_err(|error| damaged(&error))?,
            default: column.default,
        });
    }
    Ok(definition)
}
