//! Compiles SQL to a [`Job`] of map, combine, shuffle and reduce stages.
//!
//! A query takes four steps:
//!
//! 1. A [`syntax::Script`] parses the text into statements.
//! 2. [`bind()`] resolves the query's names and types, and gives a [`Query`]. Its [`plan::Plan`] is a tree of relational
//!    operators, which hold [`Expr`]s over [`Column`]s. Subqueries have become joins.
//! 3. [`compile`] runs the [`Rewrites`], which make that tree cheaper,
//! 4. and cuts it into the stages of a [`Job`], which is plain data for the executor to run.
//!
//! Nothing here reads or writes a file. Tables and functions are known only through a [`Catalog`].

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod bind;
pub mod catalog;
mod column;
mod decorrelate;
mod error;
mod estimate;
pub mod explain;
pub mod expr;
mod function;
mod interval;
pub mod job;
mod join_keys;
pub mod names;
mod numbering;
pub mod plan;
mod rewrite;
pub mod signature;
pub mod spelling;
mod stages;
pub mod syntax;
mod table;
mod types;
mod value;

pub use bind::{HIVE_PREFIX, bind, bind_constant, bind_insert};
pub use catalog::Catalog;
pub use column::{Column, Statistics};
pub use error::{Error, ErrorKind, Result, Span};
pub use expr::Expr;
pub use interval::Interval;
pub use job::Job;
pub use plan::Query;
pub use rewrite::Rewrites;
pub use stages::Tuning;
pub use types::{Layout, Type};
pub use value::Value;

/// Rewrites a bound query and cuts it into stages.
pub fn compile(mut query: Query, catalog: &dyn Catalog, tuning: &Tuning) -> Job {
    rewrite::apply(&mut query, catalog, tuning.rewrites);
    stages::cut(query, tuning)
}
