//! What `CREATE TABLE` or `CREATE VIEW` said.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mrsql_planner::names::make_unique;
use mrsql_planner::syntax::{ColumnDefinition, Constraint, Language};
use mrsql_planner::{Column, Type};

/// A Hive table's partitions by name, such as `day=2024-06-03/hour=7`. Each has its location,
/// unless that is the folder of that name below the table's.
pub type Registered = BTreeMap<String, Option<String>>;

/// A table or a view.
#[derive(Clone, Default)]
pub struct Definition {
    pub name: String,
    /// A view's query.
    pub query: Option<String>,
    /// The folder that a view's relative paths start from, if it has any.
    pub read_from: Option<PathBuf>,
    /// The partition columns are last. An external table without columns takes them from its files.
    pub columns: Vec<ColumnDefinition>,
    /// How many of the columns are partition columns.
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

impl Definition {
    /// What a statement knows the open table by.
    pub fn key(&self) -> String {
        self.name.to_lowercase()
    }

    pub fn is_view(&self) -> bool {
        self.query.is_some()
    }

    /// The columns, as a plan has them.
    pub fn typed_columns(&self) -> Vec<Column> {
        let typed = |column: &ColumnDefinition| Column::new(&column.name, column.ty.clone());
        self.columns.iter().map(typed).collect()
    }

    /// How many columns the files hold.
    pub fn stored_count(&self) -> usize {
        self.columns.len() - self.partitions
    }

    /// The partition columns.
    pub fn keys(&self) -> Vec<Column> {
        self.typed_columns().split_off(self.stored_count())
    }

    pub fn key_names(&self) -> Vec<String> {
        let keys = &self.columns[self.stored_count()..];
        keys.iter().map(|key| key.name.clone()).collect()
    }

    /// Whether the options describe the table's files. A Hive table whose files are ours is kept as
    /// Parquet, and its options describe only what `LOAD DATA` reads.
    pub fn has_own_format(&self) -> bool {
        !self.language.is_hive() || self.location.is_some() || self.registered.is_some()
    }

    /// The same table with the columns of a query's result, if it declares none itself.
    pub fn with_columns_of(&self, output: &[Column]) -> Definition {
        let mut filled = self.clone();
        if !self.columns.is_empty() {
            return filled;
        }
        for column in output {
            let ty = match column.ty() {
                Type::Null => Type::Text,
                ty => ty.clone(),
            };
            filled
                .columns
                .push(ColumnDefinition::new(column.name(), ty));
        }
        make_unique(filled.columns.iter_mut().map(|column| &mut column.name), 1);
        for (stored, column) in filled.columns.iter().zip(output) {
            if let Some(doubt) = column.doubt() {
                filled.doubts.insert(stored.name.clone(), doubt.to_owned());
            }
        }
        filled
    }
}
