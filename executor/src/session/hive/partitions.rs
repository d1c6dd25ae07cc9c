//! The partitions of a Hive table. One with a `LOCATION` has only those that were registered, as in a metastore.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use mrsql_base::{Error, Result};
use mrsql_formats::Declared;
use mrsql_formats::read::partition_values;
use mrsql_planner::names::quoted;
use mrsql_planner::syntax::ast::Ident;
use mrsql_planner::syntax::{
    Insert, InsertColumns, Language, PartitionValues, TableAction, parse_query,
};
use mrsql_planner::{Column, Type, Value};
use mrsql_storage::files::DataFile;
use mrsql_storage::folders::FolderChange;
use mrsql_storage::{self as storage};
use rayon::prelude::*;

use crate::session::Rows;
use crate::session::execution::Execution;
use crate::session::statements::Effect;
use crate::session::tables::{Definition, Entry, Storage};
use crate::session::warehouse::DATA;

/// Each partition's name, such as `day=2024-06-03/hour=7`, with its location unless that is the table's folder so named.
pub type Registered = BTreeMap<String, Option<String>>;

impl Execution<'_> {
    pub fn change_table(&self, table: &Ident, action: &TableAction) -> Result<Effect> {
        let entry = self.table_named(table)?;
        let definition = &entry.definition;
        let needs_partitions =
            !matches!(action, TableAction::Load { .. } | TableAction::Truncate(_));
        if definition.query.is_some() || (needs_partitions && definition.partitions == 0) {
            return Err(
                Error::sql(format!("\"{}\" is not a partitioned table", table.value))
                    .at(table.span),
            );
        }
        match (action, definition.registered.clone()) {
            (
                TableAction::Load {
                    path,
                    overwrite,
                    partition,
                },
                _,
            ) => self.load(table, definition, path, *overwrite, partition),
            (TableAction::ShowPartitions(condition), _) => {
                let names = self
                    .partitions_where(&entry, condition)?
                    .into_iter()
                    .map(|name| [name]);
                self.text_listing(["partition"], names).map(Effect::Result)
            }
            (
                TableAction::AddPartitions {
                    partitions,
                    if_not_exists,
                },
                Some(mut registered),
            ) => {
                for (values, location) in partitions {
                    let incomplete = || {
                        Error::sql("a partition needs a value for each of its columns")
                            .at(table.span)
                    };
                    let name = self
                        .partition_name(values, &definition.keys())?
                        .ok_or_else(incomplete)?;
                    if registered.contains_key(&name) && !if_not_exists && !self.was_run_before() {
                        return Err(Error::sql(format!("partition {name} already exists"))
                            .with_hint("say ADD IF NOT EXISTS"));
                    }
                    let location = location
                        .as_ref()
                        .map(|own| located(definition, own))
                        .transpose()?;
                    registered.entry(name).or_insert(location);
                }
                self.redefine(entry, registered)
            }
            (TableAction::AddPartitions { partitions, .. }, None)
                if partitions.iter().any(|(_, own)| own.is_some()) =>
            {
                Err(
                    Error::sql("only an external table's partitions can have a LOCATION")
                        .at(table.span),
                )
            }
            (TableAction::Repair, Some(_)) => self.register(self.folders_of(&entry)?, entry),
            (TableAction::AddPartitions { .. } | TableAction::Repair, None) => Ok(Effect::None),
            (TableAction::DropPartitions(condition), Some(mut registered)) => {
                self.partitions_where(&entry, condition)?
                    .iter()
                    .for_each(|name| drop(registered.remove(name)));
                self.redefine(entry, registered)
            }
            (TableAction::Truncate(_), registered)
                if registered.is_some() || definition.location.is_some() =>
            {
                Err(Error::sql("an external table cannot be truncated").at(table.span))
            }
            (TableAction::DropPartitions(condition) | TableAction::Truncate(condition), _) => {
                self.delete(entry, condition)
            }
        }
    }

    /// Adds the partitions that the table lacks, if it is one that registers them.
    pub fn register(
        &self,
        names: impl IntoIterator<Item = String>,
        entry: Entry,
    ) -> Result<Effect> {
        let Some(mut registered) = entry.definition.registered.clone() else {
            return Ok(Effect::None);
        };
        names
            .into_iter()
            .for_each(|name| _ = registered.entry(name).or_default());
        self.redefine(entry, registered)
    }

    fn redefine(&self, entry: Entry, registered: Registered) -> Result<Effect> {
        self.define(
            Definition {
                registered: Some(registered),
                ..entry.definition
            },
            entry.storage,
            entry.home,
        )
    }

    /// The names of the partitions that have files in the table's own folder.
    pub fn folders_of(&self, entry: &Entry) -> Result<BTreeSet<String>> {
        let (Storage::Files(location), keys) = (&entry.storage, entry.definition.keys()) else {
            return Ok(BTreeSet::new());
        };
        let name = |file: DataFile| {
            let levels: Vec<&str> = file
                .name
                .get(location.len()..)?
                .split('/')
                .filter(|level| !level.is_empty())
                .collect();
            let is_named = |(level, key): (&&str, &Column)| {
                level
                    .to_lowercase()
                    .starts_with(&format!("{}=", key.name().to_lowercase()))
            };
            (levels.len() > keys.len() && levels.iter().zip(&keys).all(is_named))
                .then(|| levels[..keys.len()].join("/"))
        };
        Ok(self
            .files_at(location)?
            .into_iter()
            .filter_map(name)
            .collect())
    }

    pub fn registered_files(
        &self,
        location: &str,
        registered: &Registered,
    ) -> Result<Vec<DataFile>> {
        let (spools, context) = (&self.state.spools, self.context());
        let files_of = |(name, own): (&String, &Option<String>)| {
            let files = mrsql_storage::files::list_if_any(
                &own.clone()
                    .unwrap_or_else(|| format!("{}/{name}", location.trim_end_matches('/'))),
                spools,
                &context,
            )?;
            Ok(files
                .into_iter()
                .map(|file| file.in_partition(name))
                .collect())
        };
        Ok(registered
            .par_iter()
            .map(files_of)
            .collect::<Result<Vec<Vec<_>>>>()?
            .concat())
    }

    fn ask(&self, sql: &str) -> Result<Rows> {
        let language = Language {
            database: None,
            ..self.state.language.clone()
        };
        self.attempts(|| self.collect(self.bind_text(sql, &language)?))
    }

    /// The names of the partitions for which a condition holds, in order.
    fn partitions_where(&self, entry: &Entry, condition: &str) -> Result<Vec<String>> {
        let keys = entry.definition.keys();
        let names: BTreeSet<String> = match &entry.definition.registered {
            Some(registered) => registered.keys().cloned().collect(),
            None => {
                let listed: Vec<String> = keys.iter().map(|key| quoted(key.name())).collect();
                let sql = format!(
                    "SELECT DISTINCT {} FROM {}",
                    listed.join(", "),
                    quoted(&entry.definition.name)
                );
                self.ask(&sql)?
                    .values()?
                    .iter()
                    .map(|values| self.folder_of(&keys, values))
                    .collect::<Result<_>>()?
            }
        };
        let row = |name: String| {
            let values =
                partition_values(&name).map(|(_, value)| value.map_or(Value::Null, Value::Text));
            values
                .collect::<Vec<_>>()
                .into_iter()
                .chain([Value::Text(name)])
                .collect()
        };
        let columns: Vec<Column> = keys
            .iter()
            .map(Column::name)
            .chain(["its name"])
            .map(|name| Column::new(name, Type::Text))
            .collect();
        let table = self.name_rows(
            &self.listing(columns.clone(), names.into_iter().map(row).collect())?,
            &columns,
        )?;
        let typed: String = keys
            .iter()
            .map(|key| format!(", CAST({0} AS {1}) AS {0}", quoted(key.name()), key.ty()))
            .collect();
        let chosen = self.ask(&format!(
            "SELECT \"its name\" FROM (SELECT \"its name\"{typed} FROM {table}) WHERE {condition}"
        ))?;
        Ok(chosen
            .cells(0..chosen.len())?
            .into_iter()
            .flatten()
            .flatten()
            .collect())
    }

    /// Removes rows from a table whose data is ours, by whole partitions.
    fn delete(&self, entry: Entry, condition: &str) -> Result<Effect> {
        let definition = &entry.definition;
        let names = if definition.partitions == 0 {
            vec![String::new()]
        } else {
            self.partitions_where(&entry, condition)?
        };
        if let Storage::Rows(_, digest) = &entry.storage {
            let kept = self.ask(&format!(
                "FROM {} WHERE ({condition}) IS NOT TRUE",
                quoted(&definition.name)
            ))?;
            return self.define(
                definition.clone(),
                Storage::Rows(kept.stored, format!("{digest} less {condition}")),
                None,
            );
        }
        let Some(staging) = entry
            .home
            .as_ref()
            .map(|home| self.lock(home, false))
            .transpose()?
            .flatten()
        else {
            return Ok(Effect::None);
        };
        let emptied = |name: String| FolderChange {
            folder: Path::new(DATA).join(name),
            files: vec![],
            keeps_files: false,
        };
        if !self.is_finished(&*staging, false)? {
            self.publish_changes(
                &*staging,
                &names.into_iter().map(emptied).collect::<Vec<_>>(),
                None,
            )?;
        }
        Ok(Effect::None)
    }

    /// Reads the files as the table would, and inserts their rows. They stay where they are.
    fn load(
        &self,
        table: &Ident,
        definition: &Definition,
        path: &str,
        overwrite: bool,
        partition: &PartitionValues,
    ) -> Result<Effect> {
        let stored = &definition.columns
            [..definition.columns.len() - partition.len().min(definition.partitions)];
        let (name, declared) = (
            format!("files of {}", table.value),
            Declared {
                stored,
                partitions: &[],
            },
        );
        self.open(&name, path, || {
            let files = mrsql_storage::files::list(path, &self.state.spools, &self.context())?;
            self.open_files(
                files,
                path,
                None,
                self.reading_options(definition)?,
                Some(declared),
            )
        })?;
        let query = parse_query(&format!("FROM {}", quoted(&format!("default.{name}"))))?;
        self.insert(&Insert {
            table: table.clone(),
            overwrite,
            partition: partition.clone(),
            columns: InsertColumns::InOrder,
            query,
        })
    }
}

/// A partition's location is relative to its table's.
fn located(definition: &Definition, location: &str) -> Result<String> {
    let path = match (storage::expanded(location)?, &definition.location) {
        (own, Some(table)) if storage::url(&own).is_none() && !own.starts_with('.') => {
            Path::new(table).join(own)
        }
        (own, _) => storage::absolute(&own)?,
    };
    Ok(path.display().to_string())
}
