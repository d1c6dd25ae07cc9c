//! `CREATE TABLE`, with or without a query.
//!
//! The rows go to the table's `LOCATION` if it has one, else to the warehouse if there is one, and
//! else they are held for the run. A table that is made from a query takes its columns from that,
//! so its definition is complete only after the last attempt at the query.

use std::cell::RefCell;
use std::collections::BTreeSet;

use mrsql_base::{Error, Result};
use mrsql_planner::names::same;
use mrsql_planner::syntax::ast::{self, Ident};
use mrsql_planner::syntax::{
    ColumnDefinition, Conflict, CreateTable, Insert, InsertColumns, Language, parse_expr,
    print_expr,
};
use mrsql_planner::{self as planner, Query};
use mrsql_storage::{self as storage, Change, Staging};

use super::creation::Creation;
use super::effect::Effect;
use crate::queries::{Queries, literal_rows};
use crate::table::{
    DATA_FOLDER, Definition, Entry, Namespace, Registered, Storage, Survivors, TableChange,
    add_definition_file, checked, keep, lock_home, partitions_on_disk, table_of, target_for,
};
use crate::write::{Folder, Mode, Partitioning, RowsToWrite, Writer, write_rows};

pub fn create_table(writer: Writer, namespace: &Namespace, table: &CreateTable) -> Result<Effect> {
    let creation = Creation {
        name: &table.name,
        conflict: table.conflict,
        is_temporary: table.temporary,
    };
    if !creation.is_due(writer, namespace)? {
        return Ok(Effect::None);
    }
    let table = match &table.like {
        Some(model) => &copy_of(&namespace.require(model)?.definition, table)?,
        None => table,
    };
    let declared = declared_definition(table, writer.queries.language())?;
    let home = creation.home(writer, namespace)?;
    let Some(query) = &table.query else {
        let definition = with_keys_last(declared, table)?;
        return Ok(create_empty(writer, definition, home)?.into());
    };
    let rows = NewRows {
        queries: writer.queries,
        table,
        query,
        definition: RefCell::new(declared.clone()),
        declared,
        home_staging: None,
    };
    let change = match (rows.declared.location.clone(), home) {
        (Some(location), home) => create_at_location(writer, rows, location, home)?,
        (None, Some(home)) => create_in_warehouse(writer, rows, &home)?,
        (None, None) => create_in_memory(rows)?,
    };
    Ok(change.into())
}

/// `CREATE TABLE ... LIKE`, written out.
fn copy_of(model: &Definition, table: &CreateTable) -> Result<CreateTable> {
    let mut copy = CreateTable {
        columns: model.columns.clone(),
        constraints: model.constraints.clone(),
        partitioned_by: vec![],
        like: None,
        ..table.clone()
    };
    for key in model.key_names() {
        copy.partitioned_by.push((Ident::new(key), None));
    }
    if table.options.is_empty() {
        for (name, value) in &model.options {
            copy.options.push((Ident::new(name), parse_expr(value)?));
        }
    }
    Ok(copy)
}

/// What the statement says of the table, apart from its query.
fn declared_definition(table: &CreateTable, language: &Language) -> Result<Definition> {
    if table.external && table.location.is_none() && !language.is_hive() {
        return Err(Error::sql("an external table needs a LOCATION").at(table.name.span));
    }
    let mut definition = Definition {
        name: table.name.value.clone(),
        columns: table.columns.clone(),
        partitions: table.partitioned_by.len(),
        constraints: table.constraints.clone(),
        language: language.clone(),
        ..Definition::default()
    };
    if let Some(location) = &table.location {
        definition.location = Some(storage::absolute(location)?.display().to_string());
    }
    for (name, value) in &table.options {
        let option = (name.value.to_lowercase(), print_expr(value));
        definition.options.push(option);
    }
    let is_external = table.external || table.location.is_some();
    if language.is_hive() && is_external && definition.partitions > 0 {
        definition.registered = Some(Registered::new());
    }
    Ok(definition)
}

/// Completes a definition whose columns are known, by moving or adding its partition columns.
fn with_keys_last(mut definition: Definition, table: &CreateTable) -> Result<Definition> {
    if definition.columns.is_empty() {
        if table.location.is_none() {
            let problem = "a table needs columns, or AS and a query";
            return Err(Error::sql(problem).at(table.name.span));
        }
        // The files and their folders give all the columns.
        definition.partitions = 0;
        return Ok(definition);
    }
    let columns = &mut definition.columns;
    for (key, ty) in &table.partitioned_by {
        let position = columns
            .iter()
            .position(|column| same(&column.name, &key.value));
        match (position, ty) {
            (Some(position), _) => columns[position..].rotate_left(1),
            (None, Some(ty)) => columns.push(ColumnDefinition::new(&key.value, ty.clone())),
            (None, None) => {
                let names = columns.iter().map(|column| &column.name);
                let unknown = planner::Error::unknown("column", &key.value, names);
                return Err(unknown.at(|| key.span).into());
            }
        }
    }
    let mut seen = BTreeSet::new();
    for ColumnDefinition { name, .. } in columns.iter() {
        if !seen.insert(name.to_lowercase()) {
            return Err(Error::sql(format!("column \"{name}\" is declared twice")));
        }
    }
    Ok(definition)
}

fn create_empty(
    writer: Writer,
    definition: Definition,
    home: Option<String>,
) -> Result<TableChange> {
    let queries = writer.queries;
    let storage = match (&definition.location, &definition.registered) {
        (Some(location), _) => Storage::Files(location.clone()),
        // Each of its partitions will have a location of its own.
        (None, Some(_)) => Storage::Files(String::new()),
        (None, None) => Storage::empty(),
    };
    let entry = Entry {
        definition,
        storage,
        home,
    };
    // A wrong option or constraint is refused now, and not at the table's first use.
    if entry.definition.location.is_some() {
        table_of(&entry).open(queries)?;
    }
    let no_rows = literal_rows(entry.definition.typed_columns(), vec![]);
    checked(queries, no_rows, &entry.definition, Survivors::None)?;
    keep(writer, entry)
}

fn create_at_location(
    writer: Writer,
    rows: NewRows,
    location: String,
    home: Option<String>,
) -> Result<TableChange> {
    let mode = match rows.table.conflict {
        Conflict::Replace => Mode::Overwrite,
        Conflict::Fail | Conflict::Keep => Mode::Refuse,
    };
    let target = target_for(
        writer.queries,
        &rows.declared,
        &location,
        rows.folder(mode, ""),
    )?;
    write_rows(writer, &*writer.lock_folder(&location)?, &target, &rows)?;
    let mut entry = Entry {
        definition: rows.definition.take(),
        storage: Storage::Files(location),
        home,
    };
    if entry.definition.registered.is_some() {
        let names = partitions_on_disk(writer.queries.execution, &entry)?.into_iter();
        entry.definition.registered = Some(names.map(|name| (name, None)).collect());
    }
    keep(writer, entry)
}

fn create_in_warehouse(writer: Writer, rows: NewRows, home: &str) -> Result<TableChange> {
    let folder = rows.folder(Mode::Recreate, DATA_FOLDER);
    let target = target_for(writer.queries, &rows.declared, home, folder)?;
    let staging = lock_home(writer, home)?;
    let rows = NewRows {
        home_staging: Some(&*staging),
        ..rows
    };
    write_rows(writer, &*staging, &target, &rows)?;
    Ok(TableChange::Forget(rows.declared.name))
}

fn create_in_memory(rows: NewRows) -> Result<TableChange> {
    let queries = rows.queries;
    let execution = queries.execution;
    let result = execution.attempts(|| queries.result_of(rows.checked(rows.bind()?)?))?;
    let storage = Storage::memory(result.stored().clone(), execution.provenance());
    Ok(TableChange::define(rows.definition.take(), storage))
}

/// The rows of `CREATE TABLE ... AS`.
struct NewRows<'a> {
    queries: Queries<'a>,
    table: &'a CreateTable,
    query: &'a ast::Query,
    declared: Definition,
    /// The definition with the columns of the latest binding.
    definition: RefCell<Definition>,
    /// Where the definition is published with the rows, if it is.
    home_staging: Option<&'a dyn Staging>,
}

impl NewRows<'_> {
    fn folder(&self, mode: Mode, data_folder: &'static str) -> Folder {
        let keys = self.table.partitioned_by.iter();
        Folder {
            mode,
            partitioning: Partitioning::by(keys.map(|(key, _)| key.value.clone()).collect()),
            file_bytes: None,
            data_folder,
        }
    }
}

impl RowsToWrite for NewRows<'_> {
    /// Binds the query to learn the table's columns, and then again as an insert into those.
    fn bind(&self) -> Result<Query> {
        let output = self.queries.bind(self.query)?.output;
        let in_query_order = self.declared.with_columns_of(&output);
        let columns = if self.declared.columns.is_empty() {
            let names = in_query_order.columns.iter();
            InsertColumns::Listed(names.map(|column| Ident::new(&column.name)).collect())
        } else {
            InsertColumns::InOrder
        };
        let insert = Insert {
            table: self.table.name.clone(),
            overwrite: true,
            partition: vec![],
            columns,
            query: Box::new(self.query.clone()),
        };
        let definition = with_keys_last(in_query_order, self.table)?;
        let catalog = self.queries.catalog;
        let query =
            planner::bind_insert(&insert, &definition.columns, &definition.language, catalog)?;
        self.definition.replace(definition);
        Ok(query)
    }

    fn checked(&self, query: Query) -> Result<Query> {
        checked(
            self.queries,
            query,
            &self.definition.borrow(),
            Survivors::None,
        )
    }

    /// The old rows would be part of a table that is meant to hold only the query's.
    fn leaving(&self, partition: &str) -> Result<()> {
        let problem =
            format!("the table's location holds {partition}, which the query does not replace");
        Err(Error::resources(problem).with_hint("remove that folder, or use INSERT OVERWRITE"))
    }

    fn before_commit(&self, change: &mut Change) -> Result<()> {
        match self.home_staging {
            Some(staging) => add_definition_file(change, staging, &self.definition.borrow()),
            None => Ok(()),
        }
    }
}
