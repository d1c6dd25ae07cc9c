//! Turns the text of a script into statements.
//!
//! A [`Script`] cuts the text into [`Unparsed`] statements. Each becomes a [`Statement`] when its
//! turn to run comes, in these steps:
//!
//! 1. `variables` fills in each `${name}`. The text is already cut into tokens by then, so a value
//!    cannot end a string or start a comment.
//! 2. `hive` translates HiveQL's tokens into ours, if that is the script's [`Dialect`].
//! 3. `rewrite` brings the clauses that `sqlparser` lacks into forms that it has.
//! 4. `parse` reads the statement. It leaves queries and expressions to `sqlparser`, which
//!    `grammar` configures and `sugar` extends, so those are `sqlparser`'s trees ([`ast`]).
//!
//! A statement that stands for another is built as a tree (`tree`) or as tokens (`builder`), and
//! never as text. What must be stored as text, such as a view's query, is written by `printer`.

mod builder;
mod driver;
mod errors;
mod grammar;
mod hive;
mod language;
mod lexer;
mod limits;
mod parse;
mod printer;
mod rewrite;
mod script;
mod statement;
mod sugar;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;
mod type_names;
mod variables;

pub use driver::{parse_expr, parse_query, parse_type};
pub(crate) use hive::LATERAL_VIEW;
pub use hive::MULTI_INSERT_ROWS;
pub use language::{Dialect, Language};
pub use limits::MAX_DEPTH;
pub(crate) use limits::too_deep;
pub use printer::print_expr;
pub(crate) use rewrite::{AS_OF, PIVOT_GROUPS, TRANSFORM_ROWS};
pub use script::{Script, Unparsed};
pub use sqlparser::ast;
pub use statement::{
    ColumnDefinition, Conflict, Constraint, CreateTable, HiveStatement, Insert, InsertColumns,
    Listing, Options, PartitionValues, Statement, TableAction,
};
pub use tree::select_all_from;
pub(crate) use type_names::DeclaredType;
pub use variables::Variables;
