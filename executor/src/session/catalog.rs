//! Answers the planner: what a name or a path stands for, and which functions there are.

use std::path::Path;
use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_engine::shuffle::Partition;
use mrsql_formats::options::Options;
use mrsql_formats::read::{Profile, Series, Source, StoredRows};
use mrsql_formats::{Declared, FileFormat, Input, TableCall};
use mrsql_functions::{self as functions, eval};
use mrsql_planner::catalog::{Relation, Table};
use mrsql_planner::signature::{Purity, Signature};
use mrsql_planner::syntax::{Dialect, Language, ast};
use mrsql_planner::{self as planner, Catalog, Column, Expr, Query, Value};
use mrsql_storage::files::DataFile;

use super::execution::{Execution, Opened};
use super::tables::{Definition, Entry, Storage};

pub fn describe(id: usize, label: &str, profile: Profile) -> Arc<Table> {
    let Profile {
        columns,
        estimated_rows,
        row_oriented,
        seekable,
        dialect,
    } = profile;
    Arc::new(Table {
        id,
        label: label.to_owned(),
        dialect,
        columns,
        estimated_rows,
        row_oriented,
        seekable,
    })
}

impl Execution<'_> {
    pub fn open(
        &self,
        key: &str,
        label: &str,
        open: impl FnOnce() -> Result<Arc<dyn Source>>,
    ) -> Result<Arc<Table>> {
        if let Some(known) = self.opened.borrow().iter().find(|opened| opened.key == key) {
            return Ok(known.table.clone());
        }
        let source = open()?;
        self.state.monitor.update(|report| {
            report
                .inputs
                .extend(source.files().iter().map(|file| file.name.clone()))
        });
        let mut opened = self.opened.borrow_mut();
        let table = describe(opened.len(), label, source.profile().clone());
        opened.push(Opened {
            key: key.to_owned(),
            source,
            table: table.clone(),
        });
        Ok(table)
    }

    pub fn options<'o>(
        &self,
        written: impl IntoIterator<Item = (&'o str, &'o ast::Expr)>,
    ) -> Result<Options> {
        let option = |(name, value): (&str, _)| {
            Ok((
                name.to_lowercase(),
                planner::bind_constant(value, &Language::PLAIN, self)?,
            ))
        };
        Ok(Options::new(
            written.into_iter().map(option).collect::<Result<_>>()?,
        ))
    }

    pub fn files_at(&self, location: &str) -> Result<Vec<DataFile>> {
        mrsql_storage::files::list_if_any(location, &self.state.spools, &self.context())
    }

    fn open_paths(
        &self,
        paths: &[String],
        format: Option<FileFormat>,
        options: Options,
    ) -> Result<Arc<dyn Source>> {
        if let Some(columns) = paths.first().and_then(|path| self.rehearsed_columns(path)) {
            return Ok(Arc::new(StoredRows::new(&columns, &Partition::default())));
        }
        let files = paths
            .iter()
            .map(|path| mrsql_storage::files::list(path, &self.state.spools, &self.context()));
        self.open_files(
            files.collect::<Result<Vec<_>>>()?.concat(),
            &paths.join(", "),
            format,
            options,
            None,
        )
    }

    /// `path` is what the files were found by.
    pub fn open_files(
        &self,
        files: Vec<DataFile>,
        path: &str,
        format: Option<FileFormat>,
        options: Options,
        declared: Option<Declared>,
    ) -> Result<Arc<dyn Source>> {
        self.varies
            .set(self.varies.get() || files.iter().any(DataFile::is_pipe));
        let input = Input {
            path,
            files,
            format,
            options,
            declared,
        };
        mrsql_formats::open(input, &self.context())
    }

    /// A table's options, without those that are only for writing it.
    pub fn reading_options(&self, definition: &Definition) -> Result<Options> {
        let mut options = self.table_options(definition)?;
        let _ = (
            options.count("row_group_size")?,
            super::copy::file_bytes(&mut options)?,
        );
        Ok(options)
    }

    fn open_table(&self, definition: &Definition, location: &String) -> Result<Arc<dyn Source>> {
        let (stored, partitions) = definition
            .columns
            .split_at(definition.columns.len() - definition.partitions);
        let options = if definition.has_own_format() {
            self.reading_options(definition)?
        } else {
            Options::default()
        };
        let files = match &definition.registered {
            _ if stored.is_empty() => {
                return self.open_paths(std::slice::from_ref(location), None, options);
            }
            Some(registered) => self.registered_files(location, registered)?,
            None => self.files_at(location)?,
        };
        self.open_files(
            files,
            location,
            None,
            options,
            Some(Declared { stored, partitions }),
        )
    }

    pub fn stored_table(&self, entry: &Entry) -> Result<Arc<Table>> {
        let definition = &entry.definition;
        let table = self.open(
            &definition.name.to_lowercase(),
            &definition.name,
            || match &entry.storage {
                Storage::Files(location) => self.open_table(definition, location),
                Storage::Rows(rows, _) => {
                    Ok(Arc::new(StoredRows::new(&definition.typed_columns(), rows)))
                }
            },
        )?;
        let doubted = |column: &Column| match definition.doubts.get(column.name()) {
            Some(doubt) => Column::described(
                column.name(),
                column.ty().clone(),
                Some(doubt.clone()),
                *column.statistics(),
            ),
            None => column.clone(),
        };
        Ok(Arc::new(Table {
            columns: table.columns.iter().map(doubted).collect(),
            label: table.label.clone(),
            dialect: table.dialect.clone(),
            ..*table
        }))
    }

    fn named(&self, name: &str, may_be_path: bool) -> Result<Relation> {
        if let Some(entry) = self.state.entry(name)? {
            self.lineage.borrow_mut().push(entry.lineage());
            if let Some(folder) = entry
                .definition
                .read_from
                .as_ref()
                .filter(|folder| std::env::current_dir().ok().as_ref() != Some(folder))
            {
                let problem = format!(
                    "view \"{name}\" names its files relative to {}",
                    folder.display()
                );
                return Err(Error::sql(problem)
                    .with_hint("run from that folder, or define it with absolute paths"));
            }
            return Ok(match &entry.definition.query {
                Some(query) => Relation::View(query.clone(), entry.definition.language.clone()),
                None => Relation::Table(self.stored_table(&entry)?),
            });
        }
        let is_known = self.opened.borrow().iter().any(|opened| opened.key == name);
        let is_path = || {
            name.contains(['.', '/'])
                || mrsql_storage::is_glob(name)
                || name == "-"
                || Path::new(name).exists()
                || self.rehearsed_columns(name).is_some()
        };
        if !(is_known || may_be_path && is_path()) {
            return Err(planner::Error::unknown("table", name, self.state.names()?).into());
        }
        self.open(name, name, || {
            self.open_paths(&[name.to_owned()], None, Options::default())
        })
        .map(Relation::Table)
    }

    fn call(&self, name: &str, args: &[Expr], given: &[(String, Expr)]) -> Result<Arc<Table>> {
        let key = format!("{name}{args:?}{given:?}");
        if matches!(name, "range" | "generate_series") {
            let bound = |arg: &Expr| {
                if let Some(Value::Integer(bound)) = arg.as_literal() {
                    Some(*bound)
                } else {
                    None
                }
            };
            let bounds = args
                .iter()
                .map(bound)
                .collect::<Option<Vec<_>>>()
                .ok_or_else(|| Error::sql(format!("{name} takes no NULL")))?;
            let label = format!(
                "{name}({})",
                bounds
                    .iter()
                    .map(i64::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            );
            return self.open(&key, &label, || Ok(Arc::new(Series::new(name, &bounds)?)));
        }
        let call = TableCall::new(name, args, given)?;
        self.open(&key, &call.paths.join(", "), || {
            self.open_paths(&call.paths, call.format, call.options)
        })
    }
}

impl Catalog for Execution<'_> {
    fn relation(&self, name: &str, may_be_path: bool) -> planner::Result<Relation> {
        Ok(self.named(name, may_be_path)?)
    }

    fn table_function(
        &self,
        name: &str,
        args: &[Expr],
        options: &[(String, Expr)],
    ) -> planner::Result<Arc<Table>> {
        Ok(self.call(name, args, options)?)
    }

    fn overloads(&self, name: &str) -> Vec<(usize, &'static Signature)> {
        let overloads = functions::overloads(name);
        self.varies.set(
            self.varies.get()
                || name == "now"
                || overloads
                    .iter()
                    .any(|(_, signature)| signature.purity == Purity::Volatile),
        );
        overloads
    }

    fn function_names(&self, dialect: Dialect) -> Vec<&'static str> {
        functions::names(dialect)
    }

    fn evaluate(&self, expr: &Expr) -> planner::Result<Value> {
        Ok(eval::constant(expr, &self.clock)?)
    }

    fn rows(&self, query: Query) -> planner::Result<Vec<Vec<Value>>> {
        Ok(self.collect(query)?.values()?)
    }
}
