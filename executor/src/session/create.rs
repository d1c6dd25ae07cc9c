//! `CREATE` and `DROP`.

use super::tables::{Definition, Entry, Storage};
use std::collections::BTreeSet;
use std::path::Path;

use mrsql_base::{Error, Result, locked};
use mrsql_engine::shuffle::Partition;
use mrsql_planner::names::same;
use mrsql_planner::syntax::ast::Ident;
use mrsql_planner::syntax::{
    ColumnDefinition, Conflict, CreateTable, Insert, InsertColumns, parse_expr, print_expr,
};
use mrsql_planner::{self as planner, Column, Type};
use mrsql_storage::folders::Mode;
use mrsql_storage::{self as storage, Change, Snapshot};

use super::copy::Folder;
use super::execution::{Execution, values};
use super::hive::Registered;
use super::statements::Effect;
use super::warehouse::DATA;

/// The table's columns with its partition columns last.
fn arranged(
    mut columns: Vec<ColumnDefinition>,
    partitions: &[(Ident, Option<Type>)],
) -> Result<Vec<ColumnDefinition>> {
    for (name, ty) in partitions {
        match (
            columns
                .iter()
                .position(|column| same(&column.name, &name.value)),
            ty,
        ) {
            (Some(at), _) => columns[at..].rotate_left(1),
            (None, Some(ty)) => columns.push(ColumnDefinition::new(&name.value, ty.clone())),
            (None, None) => {
                return Err(planner::Error::unknown(
                    "column",
                    &name.value,
                    columns.iter().map(|column| &column.name),
                )
                .at(|| name.span)
                .into());
            }
        }
    }
    let mut seen = BTreeSet::new();
    match columns
        .iter()
        .find(|column| !seen.insert(column.name.to_lowercase()))
    {
        Some(column) => Err(Error::sql(format!(
            "column \"{}\" is declared twice",
            column.name
        ))),
        None => Ok(columns),
    }
}

impl Execution<'_> {
    /// The folder in which a new table or view is kept, if it is. Under `--check` it is only noted.
    fn home(&self, name: &Ident, temporary: bool) -> Result<Option<String>> {
        let warehouse = self.state.warehouse.as_ref().filter(|_| !temporary);
        let (Some(warehouse), Some(rehearsal)) = (warehouse, &self.state.rehearsal) else {
            return Ok(warehouse.map(|warehouse| warehouse.folder(&name.value)));
        };
        locked(rehearsal).note(
            if self.state.entry(&name.value)?.is_some() {
                "replace"
            } else {
                "create"
            },
            &warehouse.folder(&name.value),
        );
        Ok(None)
    }

    /// Whether `CREATE` goes ahead. A resumed run may find what it made before.
    fn may_create(&self, name: &Ident, conflict: Conflict, temporary: bool) -> Result<bool> {
        match (
            self.state
                .entry(&name.value)?
                .filter(|entry| !temporary || entry.home.is_none()),
            conflict,
        ) {
            (None, _) | (_, Conflict::Replace) => Ok(true),
            (_, Conflict::Keep) => Ok(false),
            _ if self.was_run_before() => Ok(true),
            _ => Err(Error::sql(format!("\"{}\" already exists", name.value))
                .at(name.span)
                .with_hint("say CREATE OR REPLACE, or IF NOT EXISTS")),
        }
    }

    pub fn define(
        &self,
        definition: Definition,
        storage: Storage,
        home: Option<String>,
    ) -> Result<Effect> {
        let Some(staging) = home
            .map(|home| self.lock(&home, true))
            .transpose()?
            .flatten()
        else {
            return Ok(Effect::Tables(vec![(
                definition.name.clone(),
                Some(Entry {
                    definition,
                    storage,
                    home: None,
                }),
            )]));
        };
        if !self.is_finished(&*staging, false)? {
            self.publish_definition(&*staging, &definition.to_json(), vec![], None)?;
        }
        Ok(Effect::Tables(vec![(definition.name, None)]))
    }

    pub fn create_view(
        &self,
        name: &Ident,
        query: &str,
        conflict: Conflict,
        temporary: bool,
    ) -> Result<Effect> {
        if !self.may_create(name, conflict, temporary)? {
            return Ok(Effect::None);
        }
        let language = self.state.language.clone();
        self.attempts(|| self.bind_text(query, &language))?;
        let is_relative = self
            .sources()
            .iter()
            .flat_map(|source| source.files())
            .any(|file| Path::new(&file.name).is_relative() && storage::url(&file.name).is_none());
        let read_from = std::env::current_dir().ok().filter(|_| is_relative);
        let definition = Definition {
            name: name.value.clone(),
            query: Some(query.to_owned()),
            read_from,
            language,
            ..Definition::default()
        };
        self.define(
            definition,
            Storage::Rows(Partition::default(), String::new()),
            self.home(name, temporary)?,
        )
    }

    pub fn create_table(&self, table: &CreateTable) -> Result<Effect> {
        if !self.may_create(&table.name, table.conflict, table.temporary)? {
            return Ok(Effect::None);
        }
        let language = self.state.language.clone();
        if let Some(like) = &table.like {
            return self.create_table(&self.copied_definition(table, like)?);
        }
        if table.external && table.location.is_none() && !language.is_hive() {
            return Err(Error::sql("an external table needs a LOCATION").at(table.name.span));
        }
        let given = Definition {
            name: table.name.value.clone(),
            columns: table.columns.clone(),
            partitions: table.partitioned_by.len(),
            constraints: table.constraints.clone(),
            location: table
                .location
                .as_deref()
                .map(storage::absolute)
                .transpose()?
                .map(|path| path.display().to_string()),
            options: table
                .options
                .iter()
                .map(|(name, value)| (name.value.to_lowercase(), print_expr(value)))
                .collect(),
            registered: (language.is_hive()
                && !table.partitioned_by.is_empty()
                && (table.external || table.location.is_some()))
            .then(Registered::new),
            language,
            ..Definition::default()
        };
        let complete = |output: &[Column]| {
            let filled = given.filled(output);
            match filled.columns.is_empty() {
                true if table.location.is_some() => Ok(Definition {
                    partitions: 0,
                    ..filled
                }),
                true => {
                    Err(Error::sql("a table needs columns, or AS and a query").at(table.name.span))
                }
                false => Ok(Definition {
                    columns: arranged(filled.columns.clone(), &table.partitioned_by)?,
                    ..filled
                }),
            }
        };
        let home = self.home(&table.name, table.temporary)?;
        let Some(query) = &table.query else {
            let definition = complete(&[])?;
            let storage = definition
                .location
                .clone()
                .or(definition.registered.as_ref().map(|_| String::new()))
                .map_or(
                    Storage::Rows(Partition::default(), definition.to_json()),
                    Storage::Files,
                );
            self.check_definition(&definition)?;
            return self.define(definition, storage, home);
        };
        let definition = std::cell::RefCell::new(given.clone());
        let bind = || {
            let output = self.bind(query)?.output;
            let listed = given
                .filled(&output)
                .columns
                .into_iter()
                .map(|column| Ident::new(column.name));
            let columns = if table.columns.is_empty() {
                InsertColumns::Listed(listed.collect())
            } else {
                InsertColumns::InOrder
            };
            definition.replace(complete(&output)?);
            let insert = Insert {
                table: table.name.clone(),
                overwrite: true,
                partition: vec![],
                columns,
                query: query.clone(),
            };
            self.checked(
                planner::bind_insert(&insert, &definition.borrow().columns, &given.language, self)?,
                &definition.borrow(),
                false,
            )
        };
        let folder = Folder {
            partitions: table
                .partitioned_by
                .iter()
                .map(|(name, _)| name.value.clone())
                .collect(),
            ..Folder::new(Mode::Refuse)
        };
        match (&given.location, &home) {
            (Some(location), _) => {
                let mode = if table.conflict == Conflict::Replace {
                    Mode::Overwrite
                } else {
                    Mode::Refuse
                };
                self.write(
                    &self.target(&given, location, Folder { mode, ..folder })?,
                    None,
                    bind,
                )?;
                let entry = Entry {
                    definition: definition.take(),
                    storage: Storage::Files(location.clone()),
                    home,
                };
                match entry.definition.registered {
                    Some(_) => self.register(self.folders_of(&entry)?, entry),
                    None => self.define(entry.definition, entry.storage, entry.home),
                }
            }
            (None, Some(home)) => {
                self.write(
                    &self.target(
                        &given,
                        home,
                        Folder {
                            below: DATA,
                            ..folder
                        },
                    )?,
                    Some(&|| definition.borrow().to_json()),
                    bind,
                )?;
                Ok(Effect::Tables(vec![(given.name, None)]))
            }
            (None, None) => {
                let rows = self.attempts(|| self.result_of(bind()?))?;
                self.define(
                    definition.take(),
                    Storage::Rows(rows.stored, self.digest_of_rows()),
                    None,
                )
            }
        }
    }

    /// `CREATE TABLE ... LIKE`, written out.
    fn copied_definition(&self, table: &CreateTable, like: &Ident) -> Result<CreateTable> {
        let model = self.table_named(like)?.definition;
        let option = |(name, value): &(String, String)| Ok((Ident::new(name), parse_expr(value)?));
        let options = if table.options.is_empty() {
            model.options.iter().map(option).collect::<Result<_>>()?
        } else {
            table.options.clone()
        };
        let partitioned_by = model
            .keys()
            .iter()
            .map(|key| (Ident::new(key.name()), None))
            .collect();
        Ok(CreateTable {
            columns: model.columns,
            constraints: model.constraints,
            partitioned_by,
            options,
            like: None,
            ..table.clone()
        })
    }

    /// Refuses a constraint or an option that would only fail later.
    fn check_definition(&self, definition: &Definition) -> Result<()> {
        if let Some(location) = definition.location.clone() {
            self.stored_table(&Entry {
                definition: definition.clone(),
                storage: Storage::Files(location),
                home: None,
            })?;
        }
        self.checked(
            values(definition.typed_columns(), vec![]),
            definition,
            false,
        )
        .map(drop)
    }

    /// `view` says which kind they must be, if any.
    pub fn drop(&self, names: &[Ident], view: Option<bool>, if_exists: bool) -> Result<Effect> {
        let mut entries = vec![];
        for name in names {
            if if_exists && self.state.entry(&name.value)?.is_none() {
                continue;
            }
            let entry = self.table_named(name)?;
            if let Some(view) = view.filter(|view| entry.definition.query.is_some() != *view) {
                return Err(Error::sql(format!(
                    "\"{}\" is a {}",
                    name.value,
                    if view { "table" } else { "view" }
                ))
                .at(name.span));
            }
            entries.push(entry);
        }
        for home in entries.iter().filter_map(|entry| entry.home.as_ref()) {
            match &self.state.rehearsal {
                Some(rehearsal) => locked(rehearsal).note("drop", home),
                None => {
                    let staging = storage::stage_for(home.as_ref(), &self.state.settings.temp_dir)?;
                    let removed = Snapshot::of(staging.target())?.files;
                    staging.publish(
                        &Change {
                            removed,
                            ..Change::default()
                        },
                        &|| Ok(()),
                    )?;
                    let _ = std::fs::remove_dir(staging.target());
                }
            }
        }
        Ok(Effect::Tables(
            entries
                .into_iter()
                .map(|entry| (entry.definition.name, None))
                .collect(),
        ))
    }
}
