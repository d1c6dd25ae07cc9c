//! The statements of a script, as plain data.
//!
//! Queries and expressions inside a [`Statement`] are `sqlparser`'s trees. Those that outlive the
//! statement, such as a view's query or a column's default, are text in our own dialect instead.

use serde::{Deserialize, Serialize};
use sqlparser::ast::{Expr, Ident, Query};

use super::language::Language;
use crate::Type;

/// One parsed statement.
#[derive(Clone, Debug)]
pub enum Statement {
    /// A query whose rows are the statement's result.
    Query(Box<Query>),
    /// `EXPLAIN`: shows the job of another statement.
    Explain {
        /// Whether to run the job and count its rows.
        analyze: bool,
        /// Whether to show the job as JSON.
        json: bool,
        /// The statement to explain.
        statement: Box<Statement>,
    },
    /// `DESCRIBE`: lists a query's columns and their types.
    Describe(Box<Query>),
    /// `SUMMARIZE`: gives statistics of each of a query's columns.
    Summarize(Box<Query>),
    /// `SHOW TABLES` and its kin.
    Show(Listing),
    /// `COPY ... TO`, and `INSERT OVERWRITE DIRECTORY`.
    Copy {
        /// The rows to write.
        query: Box<Query>,
        /// The file or folder to write them to.
        path: String,
        /// The format, its options, and what to do about files that are there.
        options: Options,
    },
    /// `CREATE TABLE`.
    CreateTable(CreateTable),
    /// `CREATE VIEW`.
    CreateView {
        /// The view's name.
        name: Ident,
        /// The text of its query.
        query: String,
        /// What to do if the name is taken.
        conflict: Conflict,
        /// Whether it is kept out of the warehouse.
        temporary: bool,
    },
    /// `INSERT` into a table, and `COPY ... FROM`.
    Insert(Insert),
    /// `DROP TABLE` or `DROP VIEW`.
    Drop {
        /// Whether the names are those of views.
        view: bool,
        /// What to drop.
        names: Vec<Ident>,
        /// Whether an unknown name is passed over.
        if_exists: bool,
    },
    /// `SET` or `RESET` of a setting.
    Set {
        /// The setting.
        name: Ident,
        /// Without a value, the setting goes back to its default.
        value: Option<String>,
    },
    /// `SET VARIABLE`.
    SetVariable {
        /// The name that `${name}` will refer to.
        name: Ident,
        /// An expression that is computed once, when the statement runs.
        value: Expr,
    },
    /// `ASSERT`: stops the script unless something holds.
    Assert {
        /// A query of one boolean value must give true. Any other must give no rows.
        query: Box<Query>,
        /// What to say if it does not hold.
        message: String,
    },
    /// A statement that only HiveQL has.
    Hive(HiveStatement),
}

/// The statements that only HiveQL has.
#[derive(Clone, Debug)]
pub enum HiveStatement {
    /// One that has no bearing here, such as `ANALYZE TABLE`.
    Nothing,
    /// `USE`, with no name for the default database.
    Use(Option<String>),
    /// `SET name=value`.
    Set {
        /// In lower case.
        name: Ident,
        /// As it was written.
        value: String,
    },
    /// `ADD FILE`: the files that a `TRANSFORM` program needs.
    AddFiles(Vec<String>),
    /// `SHOW DATABASES`.
    ShowDatabases,
    /// `DROP DATABASE`.
    DropDatabase {
        /// The database.
        name: Ident,
        /// Whether its tables are dropped with it. If not, it must have none.
        cascade: bool,
    },
    /// `FROM source INSERT ... INSERT ...`. The first statement fills the table
    /// `MULTI_INSERT_ROWS`, and each of the rest inserts from that.
    MultiInsert(Vec<Statement>),
    /// A statement about one table's files or partitions.
    OnTable {
        /// The table.
        table: Ident,
        /// What to do with it.
        action: TableAction,
    },
}

/// What a Hive statement does to a table.
///
/// A `String` here chooses partitions: it is the text of a condition on their columns.
#[derive(Clone, Debug)]
pub enum TableAction {
    /// `ALTER TABLE ... ADD PARTITION`.
    AddPartitions {
        /// The values of each partition, and its location if it has one of its own.
        partitions: Vec<(PartitionValues, Option<String>)>,
        /// Whether a partition that the table has already is passed over.
        if_not_exists: bool,
    },
    /// `ALTER TABLE ... DROP PARTITION`.
    DropPartitions(String),
    /// `SHOW PARTITIONS`.
    ShowPartitions(String),
    /// `TRUNCATE TABLE`.
    Truncate(String),
    /// `MSCK REPAIR TABLE`: adds the partitions that are found in the table's folder.
    Repair,
    /// `LOAD DATA`.
    Load {
        /// The files to read.
        path: String,
        /// Whether their rows replace those that are there.
        overwrite: bool,
        /// The partition that they go to.
        partition: PartitionValues,
    },
}

/// `PARTITION (day = '2024-06-03', site)`. A column without a value takes its values from the rows.
pub type PartitionValues = Vec<(Ident, Option<Expr>)>;

/// Options by name. One that was written without a value has the value `true`.
pub type Options = Vec<(Ident, Expr)>;

/// What `SHOW` lists.
#[derive(Clone, Copy, Debug)]
pub enum Listing {
    /// The tables and views.
    Tables,
    /// The settings and their values.
    Settings,
    /// The functions and their signatures.
    Functions,
}

/// What `CREATE` does when the name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// It is an error.
    Fail,
    /// `OR REPLACE`: the new one takes the old one's place.
    Replace,
    /// `IF NOT EXISTS`: the old one stays.
    Keep,
}

/// `CREATE TABLE`, in all its forms.
#[derive(Clone, Debug)]
pub struct CreateTable {
    /// The table's name.
    pub name: Ident,
    /// What to do if the name is taken.
    pub conflict: Conflict,
    /// Whether it is kept out of the warehouse.
    pub temporary: bool,
    /// Whether the statement says `EXTERNAL`.
    pub external: bool,
    /// Empty if the columns come from `query`, from `like` or from the files.
    pub columns: Vec<ColumnDefinition>,
    /// The rules for its rows, including those that were written beside a column.
    pub constraints: Vec<Constraint>,
    /// The partition columns. One without a type is one of `columns`, or of the query's.
    pub partitioned_by: Vec<(Ident, Option<Type>)>,
    /// The folder that holds its files.
    pub location: Option<String>,
    /// How the files are written and read: `format`, and the options of that format.
    pub options: Options,
    /// The query that gives its first rows.
    pub query: Option<Box<Query>>,
    /// The table whose columns and format this one takes.
    pub like: Option<Ident>,
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnDefinition {
    /// The name, in the letter case that it was written in.
    pub name: String,
    /// The type of its values.
    pub ty: Type,
    /// The text of the expression that fills it when an `INSERT` does not.
    pub default: Option<String>,
}

/// A rule for a table's rows. `NOT NULL` and `PRIMARY KEY` are expressed by these two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constraint {
    /// The text of a condition that is false for no row.
    Check(String),
    /// No two rows have the same values in these columns, unless one of the values is NULL.
    Unique(Vec<String>),
}

/// `INSERT INTO` or `INSERT OVERWRITE` a table.
#[derive(Clone, Debug)]
pub struct Insert {
    /// The table to write to.
    pub table: Ident,
    /// Whether the rows replace those of the table, or of the partitions that they go to.
    pub overwrite: bool,
    /// The `PARTITION` clause, which is empty if there is none.
    pub partition: PartitionValues,
    /// Where each of the query's columns goes.
    pub columns: InsertColumns,
    /// The rows to write.
    pub query: Box<Query>,
}

/// Which of the table's columns the query's columns go to.
#[derive(Clone, Debug)]
pub enum InsertColumns {
    /// The first to the first, and so on.
    InOrder,
    /// Each to the column of its own name.
    ByName,
    /// To these, in order.
    Listed(Vec<Ident>),
}

impl Statement {
    /// Writes out in full the name of each table that the statement defines or changes, and each
    /// path that it writes to or loads from. The names inside queries are left to the binder.
    pub(super) fn qualify(&mut self, language: &Language) {
        if let Statement::Explain { statement, .. } = self {
            return statement.qualify(language);
        }
        for name in self.table_names() {
            name.value = language.qualified(&name.value);
        }
        for path in self.paths() {
            language.qualify_path(path);
        }
    }

    fn table_names(&mut self) -> Vec<&mut Ident> {
        match self {
            Statement::CreateTable(table) => {
                let mut names = vec![&mut table.name];
                names.extend(&mut table.like);
                names
            }
            Statement::CreateView { name, .. } => vec![name],
            Statement::Insert(insert) => vec![&mut insert.table],
            Statement::Drop { names, .. } => names.iter_mut().collect(),
            Statement::Hive(HiveStatement::OnTable { table, .. }) => vec![table],
            _ => vec![],
        }
    }

    fn paths(&mut self) -> Vec<&mut String> {
        match self {
            Statement::CreateTable(table) => table.location.iter_mut().collect(),
            Statement::Copy { path, .. } => vec![path],
            Statement::Hive(HiveStatement::OnTable { action, .. }) => action.paths(),
            _ => vec![],
        }
    }
}

impl TableAction {
    fn paths(&mut self) -> Vec<&mut String> {
        match self {
            TableAction::Load { path, .. } => vec![path],
            TableAction::AddPartitions { partitions, .. } => partitions
                .iter_mut()
                .filter_map(|(_, location)| location.as_mut())
                .collect(),
            _ => vec![],
        }
    }
}

impl ColumnDefinition {
    /// A column without a default.
    pub fn new(name: impl Into<String>, ty: Type) -> ColumnDefinition {
        ColumnDefinition {
            name: name.into(),
            ty,
            default: None,
        }
    }
}
