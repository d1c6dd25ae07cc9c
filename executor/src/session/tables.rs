//! `CREATE`, `INSERT` and `DROP`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use mrsql_planner::names::{make_unique, quoted, same};
use mrsql_planner::syntax::ast::Ident;
use mrsql_planner::syntax::{
    ColumnDefinition, Conflict, Constraint, CreateTable, Insert, InsertColumns, Language, PartitionValues, parse_expr,
};
use mrsql_planner::{self as planner, Column, Expr, Query, Type, Value};

use super::copy::{Folder, Target, file_bytes};
use super::execution::{Execution, values};
use super::hive::Registered;
use super::statements::Effect;
use super::warehouse::DATA;
use super::{Rows, State};
use crate::column::{data_type, from_values};
use crate::file_format::FileFormat;
use crate::options::Options;
use crate::run::locked;
use crate::shuffle::Partition;
use crate::storage::{self, Kind};
use crate::write::{Encoding, LocalStaging, Mode, folder_name};
use crate::{Error, Result, eval};

#[derive(Clone, Default)]
pub struct Definition {
    pub name: String,
    /// A view's query.
    pub query: Option<String>,
    /// The folder that a view's relative paths start from, if it has any.
    pub read_from: Option<std::path::PathBuf>,
    /// The partition columns are last. An external table without columns takes them from its files.
    pub columns: Vec<ColumnDefinition>,
    pub partitions: usize,
    pub constraints: Vec<Constraint>,
    pub location: Option<String>,
    /// Each option's name, and its value as SQL.
    pub options: Vec<(String, String)>,
    /// Why some text columns must not be taken for numbers or dates, by name.
    pub doubts: BTreeMap<String, String>,
    /// What it was defined in.
    pub language: Language,
    /// The partitions that count, unless all folders do.
    pub registered: Option<Registered>,
}

#[derive(Clone)]
pub struct Entry {
    pub definition: Definition,
    pub storage: Storage,
    /// Its folder in the warehouse.
    pub home: Option<String>,
}

#[derive(Clone)]
pub enum Storage {
    /// With a digest of all that the rows came from.
    Rows(Partition, String),
    Files(String),
}

impl Definition {
    pub fn typed_columns(&self) -> Vec<Column> {
        self.columns.iter().map(|column| Column::new(&column.name, column.ty.clone())).collect()
    }

    /// The partition columns.
    pub fn keys(&self) -> Vec<Column> {
        self.typed_columns().split_off(self.columns.len() - self.partitions)
    }

    /// Whether the options describe the table's files. A Hive table whose files are ours is kept as Parquet, and its
    /// options describe only what `LOAD DATA` reads.
    pub fn has_own_format(&self) -> bool {
        !self.language.is_hive() || self.location.is_some() || self.registered.is_some()
    }

    /// With the columns of a query.
    fn filled(&self, output: &[Column]) -> Definition {
        let mut filled = self.clone();
        if self.columns.is_empty() {
            let stored = |column: &Column| {
                ColumnDefinition::new(
                    column.name(),
                    if *column.ty() == Type::Null { Type::Text } else { column.ty().clone() },
                )
            };
            filled.columns = output.iter().map(stored).collect();
            make_unique(filled.columns.iter_mut().map(|column| &mut column.name), 1);
            filled.doubts = filled
                .columns
                .iter()
                .zip(output)
                .filter_map(|(own, column)| Some((own.name.clone(), column.doubt()?.to_owned())))
                .collect();
        }
        filled
    }
}

impl Entry {
    pub fn lineage(&self) -> String {
        match &self.storage {
            Storage::Rows(_, digest) => format!("{digest}{:?}", self.definition.query),
            Storage::Files(_) => self.definition.to_json(),
        }
    }
}

impl State {
    pub fn entry(&self, name: &str) -> Result<Option<Entry>> {
        match (self.tables.get(&name.to_lowercase()), &self.warehouse) {
            (None, Some(warehouse)) => warehouse.entry(name),
            (known, _) => Ok(known.cloned().flatten()),
        }
    }

    pub fn names(&self) -> Result<BTreeSet<String>> {
        let kept = self.warehouse.as_ref().map_or(Ok(vec![]), |warehouse| warehouse.names())?;
        let own = self.tables.values().flatten().map(|entry| entry.definition.name.clone());
        Ok(kept.into_iter().filter(|name| !self.tables.contains_key(&name.to_lowercase())).chain(own).collect())
    }
}

/// The table's columns with its partition columns last.
fn arranged(mut columns: Vec<ColumnDefinition>, partitions: &[(Ident, Option<Type>)]) -> Result<Vec<ColumnDefinition>> {
    for (name, ty) in partitions {
        match (columns.iter().position(|column| same(&column.name, &name.value)), ty) {
            (Some(at), _) => columns[at..].rotate_left(1),
            (None, Some(ty)) => columns.push(ColumnDefinition::new(&name.value, ty.clone())),
            (None, None) => {
                return Err(planner::Error::unknown("column", &name.value, columns.iter().map(|column| &column.name))
                    .at(|| name.span)
                    .into());
            }
        }
    }
    let mut seen = BTreeSet::new();
    match columns.iter().find(|column| !seen.insert(column.name.to_lowercase())) {
        Some(column) => Err(Error::sql(format!("column \"{}\" is declared twice", column.name))),
        None => Ok(columns),
    }
}

impl Execution<'_> {
    pub fn table_named(&self, name: &Ident) -> Result<Entry> {
        match self.state.entry(&name.value)? {
            Some(entry) => Ok(entry),
            None => Err(planner::Error::unknown("table", &name.value, self.state.names()?).at(|| name.span).into()),
        }
    }

    pub fn table_options(&self, definition: &Definition) -> Result<Options> {
        let values =
            definition.options.iter().map(|(_, value)| parse_expr(value)).collect::<planner::Result<Vec<_>>>()?;
        self.options(definition.options.iter().map(|(name, _)| name.as_str()).zip(&values))
    }

    /// The folder in which a new table or view is kept, if it is. Under `--check` it is only noted.
    fn home(&self, name: &Ident, temporary: bool) -> Result<Option<String>> {
        let warehouse = self.state.warehouse.as_ref().filter(|_| !temporary);
        let (Some(warehouse), Some(rehearsal)) = (warehouse, &self.state.rehearsal) else {
            return Ok(warehouse.map(|warehouse| warehouse.folder(&name.value)));
        };
        locked(rehearsal).note(
            if self.state.entry(&name.value)?.is_some() { "replace" } else { "create" },
            &warehouse.folder(&name.value),
        );
        Ok(None)
    }

    /// Whether `CREATE` goes ahead. A resumed run may find what it made before.
    fn may_create(&self, name: &Ident, conflict: Conflict, temporary: bool) -> Result<bool> {
        match (self.state.entry(&name.value)?.filter(|entry| !temporary || entry.home.is_none()), conflict) {
            (None, _) | (_, Conflict::Replace) => Ok(true),
            (_, Conflict::Keep) => Ok(false),
            _ if self.was_run_before() => Ok(true),
            _ => Err(Error::sql(format!("\"{}\" already exists", name.value))
                .at(name.span)
                .with_hint("say CREATE OR REPLACE, or IF NOT EXISTS")),
        }
    }

    pub fn define(&self, definition: Definition, storage: Storage, home: Option<String>) -> Result<Effect> {
        let Some(staging) = home.map(|home| self.lock(&home, true)).transpose()?.flatten() else {
            return Ok(Effect::Tables(vec![(
                definition.name.clone(),
                Some(Entry { definition, storage, home: None }),
            )]));
        };
        if !self.is_finished(&*staging, false)? {
            self.publish_definition(&*staging, &definition.to_json(), vec![])?;
        }
        Ok(Effect::Tables(vec![(definition.name, None)]))
    }

    pub fn create_view(&self, name: &Ident, query: &str, conflict: Conflict, temporary: bool) -> Result<Effect> {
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
        self.define(definition, Storage::Rows(Partition::default(), String::new()), self.home(name, temporary)?)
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
            options: table.options.iter().map(|(name, value)| (name.value.to_lowercase(), value.to_string())).collect(),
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
                true if table.location.is_some() => Ok(Definition { partitions: 0, ..filled }),
                true => Err(Error::sql("a table needs columns, or AS and a query").at(table.name.span)),
                false => Ok(Definition { columns: arranged(filled.columns.clone(), &table.partitioned_by)?, ..filled }),
            }
        };
        let home = self.home(&table.name, table.temporary)?;
        let Some(query) = &table.query else {
            let definition = complete(&[])?;
            let storage = definition
                .location
                .clone()
                .or(definition.registered.as_ref().map(|_| String::new()))
                .map_or(Storage::Rows(Partition::default(), definition.to_json()), Storage::Files);
            self.check_definition(&definition)?;
            return self.define(definition, storage, home);
        };
        let definition = std::cell::RefCell::new(given.clone());
        let bind = || {
            let output = self.bind(query)?.output;
            let listed = given.filled(&output).columns.into_iter().map(|column| Ident::new(column.name));
            let columns =
                if table.columns.is_empty() { InsertColumns::Listed(listed.collect()) } else { InsertColumns::InOrder };
            definition.replace(complete(&output)?);
            let insert =
                Insert { table: table.name.clone(), overwrite: true, partition: vec![], columns, query: query.clone() };
            self.checked(
                planner::bind_insert(&insert, &definition.borrow().columns, &given.language, self)?,
                &definition.borrow(),
                false,
            )
        };
        let folder = Folder {
            partitions: table.partitioned_by.iter().map(|(name, _)| name.value.clone()).collect(),
            ..Folder::new(Mode::Refuse)
        };
        match (&given.location, &home) {
            (Some(location), _) => {
                let mode = if table.conflict == Conflict::Replace { Mode::Overwrite } else { Mode::Refuse };
                self.write(&self.target(&given, location, Folder { mode, ..folder })?, None, bind)?;
                let entry = Entry { definition: definition.take(), storage: Storage::Files(location.clone()), home };
                match entry.definition.registered {
                    Some(_) => self.register(self.folders_of(&entry)?, entry),
                    None => self.define(entry.definition, entry.storage, entry.home),
                }
            }
            (None, Some(home)) => {
                self.write(
                    &self.target(&given, home, Folder { below: DATA, ..folder })?,
                    Some(&|| definition.borrow().to_json()),
                    bind,
                )?;
                Ok(Effect::Tables(vec![(given.name, None)]))
            }
            (None, None) => {
                let rows = self.attempts(|| self.result_of(bind()?))?;
                self.define(definition.take(), Storage::Rows(rows.stored, self.digest_of_rows()), None)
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
        let partitioned_by = model.keys().iter().map(|key| (Ident::new(key.name()), None)).collect();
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
        self.checked(values(definition.typed_columns(), vec![]), definition, false).map(drop)
    }

    fn digest_of_rows(&self) -> String {
        format!("{}{:?}", self.inputs(None), self.varies.get().then_some(self.clock.now))
    }

    fn target<'t>(&self, definition: &Definition, path: &'t str, folder: Folder) -> Result<Target<'t>> {
        let mut options =
            if definition.has_own_format() { self.table_options(definition)? } else { Options::default() };
        let kind = storage::kind(path)?;
        if kind == Kind::File || (path.contains(['*', '?']) && kind == Kind::Missing) {
            return Err(Error::sql(format!(
                "table \"{}\" cannot be written to, since its location is not a folder",
                definition.name
            )));
        }
        let usual = if definition.location.is_some() { self.format_held(path)? } else { None };
        let (encoding, file_bytes) =
            (Encoding::new("", usual.unwrap_or(FileFormat::Parquet), &mut options)?, file_bytes(&mut options)?);
        let _ = (options.switch("null_padding")?, options.text("rejects")?, options.count("max_rejects")?);
        options.finish().map_err(|error| error.with_hint("a table with this option can be read, but not written"))?;
        Ok(Target { path, encoding, folder: Some(Folder { file_bytes, ..folder }) })
    }

    /// The query's rows, once they are known to keep the table's constraints.
    fn checked(&self, query: Query, definition: &Definition, keeps_rows: bool) -> Result<Query> {
        if definition.constraints.is_empty() {
            return Ok(query);
        }
        let new = self.name_rows(&self.result_of(query)?, &definition.typed_columns())?;
        let all =
            if keeps_rows { format!("(FROM {new} UNION ALL FROM {})", quoted(&definition.name)) } else { new.clone() };
        for constraint in &definition.constraints {
            let (rule, breaches) = match constraint {
                Constraint::Check(condition) => {
                    (condition.clone(), format!("FROM {new} WHERE NOT ({condition}) LIMIT 1"))
                }
                Constraint::Unique(columns) => {
                    let quoted: Vec<String> = columns.iter().map(|column| quoted(column)).collect();
                    let (key, known) = (quoted.join(", "), quoted.join(" IS NOT NULL AND "));
                    (
                        format!("UNIQUE ({key})"),
                        format!(
                            "SELECT {key} FROM {all} WHERE {known} IS NOT NULL GROUP BY ALL HAVING count(*) > 1 LIMIT 1"
                        ),
                    )
                }
            };
            let breaches: Rows = self.collect_sql(&breaches)?;
            if let Some(row) = breaches.first_row()? {
                return Err(Error::value(format!(
                    "table \"{}\" requires {rule}, and a row has {row}",
                    definition.name
                )));
            }
        }
        self.bind_text(&format!("FROM {new}"), &Language::PLAIN)
    }

    pub fn bind_insert(&self, insert: &Insert, entry: &Entry) -> Result<Query> {
        let Definition { name, columns, partitions, query, .. } = &entry.definition;
        if query.is_some() || columns.is_empty() {
            let what = if query.is_some() { "is a view" } else { "declares no columns" };
            return Err(Error::sql(format!("\"{name}\" {what}, and cannot be written to")).at(insert.table.span));
        }
        let keys = &columns[columns.len() - partitions..];
        if let Some((key, _)) =
            insert.partition.iter().find(|(key, _)| !keys.iter().any(|known| same(&known.name, &key.value)))
        {
            return Err(planner::Error::unknown("partition column", &key.value, keys.iter().map(|key| &key.name))
                .at(|| key.span)
                .into());
        }
        Ok(planner::bind_insert(insert, columns, &self.state.language, self)?)
    }

    /// The values of the partition that the statement names in full, if it does.
    fn named_partition(&self, partition: &PartitionValues, keys: &[Column]) -> Result<Option<Vec<Value>>> {
        let value = |key: &Column| {
            let written = partition.iter().find(|(name, _)| same(&name.value, key.name()))?.1.as_ref()?;
            let cast = |value: Expr| {
                eval::constant(&Expr::new(planner::expr::Op::Cast, vec![value], key.ty().clone()), &self.clock)
            };
            Some(planner::bind_constant(written, &self.state.language, self).map_err(Error::from).and_then(cast))
        };
        keys.iter().map(value).collect::<Option<Result<Vec<_>>>>().filter(|_| !keys.is_empty()).transpose()
    }

    pub fn folder_of(&self, keys: &[Column], values: &[Value]) -> Result<String> {
        let single = |(value, key): (&Value, &Column)| from_values([value], &data_type(key.ty()));
        Ok(folder_name(keys, &values.iter().zip(keys).map(single).collect::<Result<Vec<_>>>()?, 0, &self.clock))
    }

    pub fn partition_name(&self, partition: &PartitionValues, keys: &[Column]) -> Result<Option<String>> {
        self.named_partition(partition, keys)?.map(|values| self.folder_of(keys, &values)).transpose()
    }

    pub fn insert(&self, insert: &Insert) -> Result<Effect> {
        let entry = self.table_named(&insert.table)?;
        let (definition, keys) = (&entry.definition, &entry.definition.keys());
        let bind = || self.checked(self.bind_insert(insert, &entry)?, definition, !insert.overwrite);
        let named = self.named_partition(&insert.partition, keys)?;
        let location = match &entry.storage {
            Storage::Files(location) => location,
            Storage::Rows(old, digest) => {
                let new = self.attempts(|| self.result_of(bind()?))?;
                let kept = match insert.overwrite {
                    false => old.clone(),
                    true if keys.is_empty() => Partition::default(),
                    true => self.other_partitions(definition, &new, keys, named)?,
                };
                let storage = Storage::Rows(
                    Partition::chained([&kept, &new.stored]),
                    super::resume::digest(&(self.digest_of_rows() + digest)),
                );
                return self.define(entry.definition.clone(), storage, None);
            }
        };
        let named = named.map(|values| self.folder_of(keys, &values)).transpose()?;
        if let Some(registered) = &definition.registered {
            let is_elsewhere = |(name, own): (&String, &Option<String>)| {
                named.as_ref().is_none_or(|named| named == name)
                    && own.as_ref().is_some_and(|own| Path::new(own) != Path::new(location).join(name))
            };
            if definition.location.is_none() || registered.iter().any(is_elsewhere) {
                return Err(
                    Error::sql("a partition outside its table's LOCATION cannot be written").at(insert.table.span)
                );
            }
        }
        let folder = Folder {
            partitions: keys.iter().map(|key| key.name().to_owned()).collect(),
            named,
            ..Folder::new(if insert.overwrite { Mode::Overwrite } else { Mode::Append })
        };
        let (path, below) =
            entry.home.as_ref().filter(|_| definition.location.is_none()).map_or((location, ""), |home| (home, DATA));
        let written = self.write(&self.target(definition, path, Folder { below, ..folder.clone() })?, None, bind)?;
        let written = match (written, folder.named) {
            (_, Some(named)) => vec![named],
            // The run that is being resumed wrote them.
            (None, _) if definition.registered.is_some() => self.folders_of(&entry)?.into_iter().collect(),
            (written, _) => written.unwrap_or_default(),
        };
        self.register(written, entry)
    }

    /// The rows of a stored table that are in no partition that an overwrite names or writes.
    fn other_partitions(
        &self,
        definition: &Definition,
        new: &Rows,
        keys: &[Column],
        named: Option<Vec<Value>>,
    ) -> Result<Partition> {
        let replaced = match named {
            Some(values) => self.name_rows(&self.listing(keys.to_vec(), vec![values])?, keys)?,
            None => self.name_rows(new, &definition.typed_columns())?,
        };
        let same: Vec<String> =
            keys.iter().map(|key| format!("old.{0} IS NOT DISTINCT FROM new.{0}", quoted(key.name()))).collect();
        let sql = format!(
            "FROM {} AS old WHERE NOT EXISTS (FROM {replaced} AS new WHERE {})",
            quoted(&definition.name),
            same.join(" AND ")
        );
        Ok(self.collect_sql(&sql)?.stored)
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
                return Err(Error::sql(format!("\"{}\" is a {}", name.value, if view { "table" } else { "view" }))
                    .at(name.span));
            }
            entries.push(entry);
        }
        for home in entries.iter().filter_map(|entry| entry.home.as_ref()) {
            match &self.state.rehearsal {
                Some(rehearsal) => locked(rehearsal).note("drop", home),
                None => LocalStaging::new(home.as_ref(), &self.state.settings.temp_dir)?
                    .remove_target()
                    .map_err(Error::io(home))?,
            }
        }
        Ok(Effect::Tables(entries.into_iter().map(|entry| (entry.definition.name, None)).collect()))
    }
}
