//! Answers the planner: what a name or a path stands for, and which functions there are.

use std::path::Path;
use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_formats::options::Options;
use mrsql_functions::{self as functions, eval};
use mrsql_planner::catalog::{Relation, Table};
use mrsql_planner::signature::{Purity, Signature};
use mrsql_planner::syntax::Dialect;
use mrsql_planner::{self as planner, Catalog, Column, Expr, Query, Value};
use mrsql_storage::files::DataFile;

use crate::execution::Execution;
use crate::inputs;
use crate::provenance::FileVersion;
use crate::queries::Queries;
use crate::table::{Definition, Entry, Namespace, definition_file, table_of, to_json};

/// The catalog of one statement.
pub struct StatementCatalog<'a> {
    pub execution: &'a Execution<'a>,
    pub namespace: &'a Namespace,
}

impl StatementCatalog<'_> {
    pub fn queries(&self) -> Queries<'_> {
        Queries {
            execution: self.execution,
            catalog: self,
        }
    }

    fn defined_relation(&self, entry: &Entry) -> Result<Relation> {
        let definition = &entry.definition;
        self.depend_on(entry)?;
        if let Some(query) = &definition.query {
            refuse_other_folder(definition)?;
            return Ok(Relation::View(query.clone(), definition.language.clone()));
        }
        let open = || table_of(entry).open(self.queries());
        let table = self
            .execution
            .open(&definition.key(), &definition.name, open)?;
        Ok(Relation::Table(with_doubts(&table, definition)))
    }

    /// Notes that the statement's rows depend on a definition. One in the warehouse counts as an
    /// input file, since a later statement of the script may have replaced it.
    fn depend_on(&self, entry: &Entry) -> Result<()> {
        let mut dependencies = self.execution.dependencies();
        match &entry.home {
            Some(home) => {
                let path = definition_file(home);
                let file = DataFile::at(&path).map_err(Error::io(&path))?;
                dependencies.add_file(FileVersion::of(&file), self.execution.moment);
            }
            None => {
                // The files that are read tell which partitions are registered.
                let definition = Definition {
                    registered: None,
                    ..entry.definition.clone()
                };
                dependencies.add_fact(to_json(&definition));
            }
        }
        Ok(())
    }

    fn looks_like_path(&self, name: &str) -> bool {
        name.contains(['.', '/'])
            || mrsql_storage::is_glob(name)
            || name == "-"
            || Path::new(name).exists()
            || inputs::rehearsed_columns(self.execution, name).is_some()
    }
}

/// A view with relative paths would read other files from another folder.
fn refuse_other_folder(view: &Definition) -> Result<()> {
    let Some(folder) = &view.read_from else {
        return Ok(());
    };
    if std::env::current_dir().is_ok_and(|current| current == *folder) {
        return Ok(());
    }
    let problem = format!(
        "view \"{}\" names its files relative to {}",
        view.name,
        folder.display()
    );
    Err(Error::sql(problem).with_hint("run from that folder, or define it with absolute paths"))
}

/// A column that was doubtful when the table was made stays so.
fn with_doubts(table: &Table, definition: &Definition) -> Arc<Table> {
    let marked = |column: &Column| match definition.doubts.get(column.name()) {
        Some(doubt) => Column::described(
            column.name(),
            column.ty().clone(),
            Some(doubt.clone()),
            *column.statistics(),
        ),
        None => column.clone(),
    };
    Arc::new(Table {
        columns: table.columns.iter().map(marked).collect(),
        label: table.label.clone(),
        dialect: table.dialect.clone(),
        ..*table
    })
}

impl Catalog for StatementCatalog<'_> {
    fn relation(&self, name: &str, may_be_path: bool) -> planner::Result<Relation> {
        if let Some(entry) = self.namespace.find(name)? {
            return Ok(self.defined_relation(&entry)?);
        }
        if let Some(table) = self.execution.opened(name) {
            return Ok(Relation::Table(table));
        }
        if !may_be_path || !self.looks_like_path(name) {
            return Err(planner::Error::unknown(
                "table",
                name,
                self.namespace.names()?,
            ));
        }
        let paths = [name.to_owned()];
        let open = || inputs::open_paths(self.execution, &paths, None, Options::default());
        Ok(Relation::Table(self.execution.open(name, name, open)?))
    }

    fn table_function(
        &self,
        name: &str,
        args: &[Expr],
        options: &[(String, Expr)],
    ) -> planner::Result<Arc<Table>> {
        Ok(inputs::call(self.execution, name, args, options)?)
    }

    fn overloads(&self, name: &str) -> Vec<(usize, &'static Signature)> {
        let overloads = functions::overloads(name);
        let mut signatures = overloads.iter().map(|(_, signature)| signature);
        let is_volatile = signatures.any(|signature| signature.purity == Purity::Volatile);
        // `now` is constant within a statement, but not from one run to the next.
        self.execution.dependencies().varies |= is_volatile || name == "now";
        overloads
    }

    fn function_names(&self, dialect: Dialect) -> Vec<&'static str> {
        functions::names(dialect)
    }

    fn evaluate(&self, expr: &Expr) -> planner::Result<Value> {
        Ok(eval::constant(expr, &self.execution.clock)?)
    }

    fn rows(&self, query: Query) -> planner::Result<Vec<Vec<Value>>> {
        Ok(self.queries().collect(query)?.values()?)
    }
}
