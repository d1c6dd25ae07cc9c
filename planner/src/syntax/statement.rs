//! The statements of a script. Queries and expressions inside them are `sqlparser`'s syntax trees.

use serde::{Deserialize, Serialize};
use sqlparser::ast::{Expr, Ident, Query};

use super::Language;
use crate::Type;

#[derive(Clone, Debug)]
pub enum Statement {
    Query(Box<Query>),
    Explain {
        analyze: bool,
        json: bool,
        statement: Box<Statement>,
    },
    Describe(Box<Query>),
    Summarize(Box<Query>),
    Show(Listing),
    /// `COPY ... TO`, and `INSERT OVERWRITE DIRECTORY`.
    Copy {
        query: Box<Query>,
        path: String,
        options: Options,
    },
    CreateTable(CreateTable),
    /// `query` is the text of the view's query.
    CreateView {
        name: Ident,
        query: String,
        conflict: Conflict,
        temporary: bool,
    },
    Insert(Insert),
    Drop {
        view: bool,
        names: Vec<Ident>,
        if_exists: bool,
    },
    /// Without a value, the setting goes back to its default.
    Set {
        name: Ident,
        value: Option<String>,
    },
    SetVariable {
        name: Ident,
        value: Expr,
    },
    /// Holds when the query gives one value that is true, or gives no rows and is not such a test.
    Assert {
        query: Box<Query>,
        message: String,
    },
    Hive(HiveStatement),
}

#[derive(Clone, Debug)]
pub enum HiveStatement {
    /// One that has no bearing here, such as `ANALYZE TABLE`.
    Nothing,
    Use(Option<String>),
    /// The name is in lower case, and the value is as it was written.
    Set {
        name: Ident,
        value: String,
    },
    AddFiles(Vec<String>),
    ShowDatabases,
    DropDatabase {
        name: Ident,
        cascade: bool,
    },
    /// The first fills [`super::MULTI_INSERT_ROWS`], and the rest insert from that.
    MultiInsert(Vec<Statement>),
    OnTable {
        table: Ident,
        action: TableAction,
    },
}

/// Partitions are chosen by a condition on their columns, as SQL text.
#[derive(Clone, Debug)]
pub enum TableAction {
    /// Each perhaps with a location of its own.
    AddPartitions {
        partitions: Vec<(PartitionValues, Option<String>)>,
        if_not_exists: bool,
    },
    DropPartitions(String),
    ShowPartitions(String),
    Truncate(String),
    Repair,
    Load {
        path: String,
        overwrite: bool,
        partition: PartitionValues,
    },
}

/// A partition column without a value takes its values from the rows.
pub type PartitionValues = Vec<(Ident, Option<Expr>)>;

/// Options by name. One without a value has the value `true`.
pub type Options = Vec<(Ident, Expr)>;

#[derive(Clone, Copy, Debug)]
pub enum Listing {
    Tables,
    Settings,
    Functions,
}

/// What `CREATE` does when the name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    Fail,
    Replace,
    Keep,
}

#[derive(Clone, Debug)]
pub struct CreateTable {
    pub name: Ident,
    pub conflict: Conflict,
    pub temporary: bool,
    pub external: bool,
    pub columns: Vec<ColumnDefinition>,
    pub constraints: Vec<Constraint>,
    /// A column without a type is one of `columns`, or of the query's.
    pub partitioned_by: Vec<(Ident, Option<Type>)>,
    pub location: Option<String>,
    /// How the files are written and read: `format`, and the options of that format.
    pub options: Options,
    pub query: Option<Box<Query>>,
    /// The table whose columns and format this one takes.
    pub like: Option<Ident>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnDefinition {
    pub name: String,
    pub ty: Type,
    /// The text of an expression.
    pub default: Option<String>,
}

/// A rule for a table's rows, as SQL text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constraint {
    Check(String),
    Unique(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Insert {
    pub table: Ident,
    pub overwrite: bool,
    pub partition: PartitionValues,
    pub columns: InsertColumns,
    pub query: Box<Query>,
}

/// Which of the table's columns the query's columns go to.
#[derive(Clone, Debug)]
pub enum InsertColumns {
    InOrder,
    ByName,
    Listed(Vec<Ident>),
}

impl Statement {
    /// With the full name of each table that it defines or changes, and the full path of each location.
    pub(super) fn qualified(mut self, language: &Language) -> Statement {
        self.paths()
            .into_iter()
            .for_each(|path| language.locate(path));
        let names: Vec<&mut Ident> = match &mut self {
            Statement::CreateTable(table) => {
                table.like.iter_mut().chain([&mut table.name]).collect()
            }
            Statement::CreateView { name, .. }
            | Statement::Insert(Insert { table: name, .. })
            | Statement::Hive(HiveStatement::OnTable { table: name, .. }) => vec![name],
            Statement::Drop { names, .. } => names.iter_mut().collect(),
            Statement::Explain { statement, .. } => {
                **statement = statement.as_ref().clone().qualified(language);
                vec![]
            }
            _ => vec![],
        };
        names
            .into_iter()
            .for_each(|name| name.value = language.qualified(&name.value));
        self
    }

    fn paths(&mut self) -> Vec<&mut String> {
        match self {
            Statement::CreateTable(table) => table.location.iter_mut().collect(),
            Statement::Copy { path, .. }
            | Statement::Hive(HiveStatement::OnTable {
                action: TableAction::Load { path, .. },
                ..
            }) => vec![path],
            Statement::Hive(HiveStatement::OnTable {
                action: TableAction::AddPartitions { partitions, .. },
                ..
            }) => partitions
                .iter_mut()
                .filter_map(|(_, location)| location.as_mut())
                .collect(),
            _ => vec![],
        }
    }
}

impl ColumnDefinition {
    pub fn new(name: impl Into<String>, ty: Type) -> ColumnDefinition {
        ColumnDefinition {
            name: name.into(),
            ty,
            default: None,
        }
    }
}
