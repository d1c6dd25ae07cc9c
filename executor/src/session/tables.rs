//! What a session knows of its tables and views.

use std::collections::{BTreeMap, BTreeSet};

use mrsql_base::Result;
use mrsql_engine::shuffle::Partition;
use mrsql_formats::options::Options;
use mrsql_planner::names::make_unique;
use mrsql_planner::syntax::ast::Ident;
use mrsql_planner::syntax::{ColumnDefinition, Constraint, Language, parse_expr};
use mrsql_planner::{self as planner, Column, Type};

use super::State;
use super::execution::Execution;
use super::hive::Registered;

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
        self.columns
            .iter()
            .map(|column| Column::new(&column.name, column.ty.clone()))
            .collect()
    }

    /// The partition columns.
    pub fn keys(&self) -> Vec<Column> {
        self.typed_columns()
            .split_off(self.columns.len() - self.partitions)
    }

    /// Whether the options describe the table's files. A Hive table whose files are ours is kept as Parquet, and its
    /// options describe only what `LOAD DATA` reads.
    pub fn has_own_format(&self) -> bool {
        !self.language.is_hive() || self.location.is_some() || self.registered.is_some()
    }

    /// With the columns of a query.
    pub fn filled(&self, output: &[Column]) -> Definition {
        let mut filled = self.clone();
        if self.columns.is_empty() {
            let stored = |column: &Column| {
                ColumnDefinition::new(
                    column.name(),
                    if *column.ty() == Type::Null {
                        Type::Text
                    } else {
                        column.ty().clone()
                    },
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
        let kept = self
            .warehouse
            .as_ref()
            .map_or(Ok(vec![]), |warehouse| warehouse.names())?;
        let own = self
            .tables
            .values()
            .flatten()
            .map(|entry| entry.definition.name.clone());
        Ok(kept
            .into_iter()
            .filter(|name| !self.tables.contains_key(&name.to_lowercase()))
            .chain(own)
            .collect())
    }
}

impl Execution<'_> {
    pub fn table_named(&self, name: &Ident) -> Result<Entry> {
        match self.state.entry(&name.value)? {
            Some(entry) => Ok(entry),
            None => Err(
                planner::Error::unknown("table", &name.value, self.state.names()?)
                    .at(|| name.span)
                    .into(),
            ),
        }
    }

    pub fn table_options(&self, definition: &Definition) -> Result<Options> {
        let values = definition
            .options
            .iter()
            .map(|(_, value)| parse_expr(value))
            .collect::<planner::Result<Vec<_>>>()?;
        self.options(
            definition
                .options
                .iter()
                .map(|(name, _)| name.as_str())
                .zip(&values),
        )
    }
}
