//! The statements of a script. Queries and expressions inside them are `sqlparser`'s syntax trees.

use serde::{Deserialize, Serialize};
use sqlparser::ast::{Expr, Ident, Query};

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
}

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
    /// A partition column without a value takes its values from the query.
    pub partition: Vec<(Ident, Option<Expr>)>,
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

impl ColumnDefinition {
    pub fn new(name: impl Into<String>, ty: Type) -> ColumnDefinition {
        ColumnDefinition { name: name.into(), ty, default: None }
    }
}
