//! Compiles SQL to a [`Job`] of map, combine, shuffle and reduce stages.
//!
//! A [`syntax::Script`] yields statements. [`bind`] resolves a query's names and types against a [`Catalog`] and
//! gives a [`Query`], whose [`plan::Plan`] is a tree of relational operators. [`compile`] rewrites that tree and cuts
//! it into stages. Nothing here reads or writes a file.

#![deny(unsafe_code)]

mod bind;
pub mod catalog;
mod column;
mod decorrelate;
mod error;
mod estimate;
pub mod explain;
pub mod expr;
mod expr_display;
pub mod job;
pub mod names;
pub mod plan;
mod rewrite;
pub mod signature;
pub mod spelling;
mod stages;
pub mod syntax;
mod types;
mod value;

pub use bind::{HIVE_PREFIX, bind, bind_constant, bind_insert};
pub use catalog::Catalog;
pub use column::{Column, Statistics};
pub use error::{Error, ErrorKind, Result, Span};
pub use expr::Expr;
pub use job::Job;
pub use plan::Query;
pub use rewrite::Rewrites;
pub use stages::Tuning;
pub use types::{Layout, Type};
pub use value::{Interval, Value};

/// Rewrites a bound query and cuts it into stages.
pub fn compile(mut query: Query, catalog: &dyn Catalog, tuning: &Tuning) -> Job {
    rewrite::apply(&mut query, catalog, tuning.rewrites);
    stages::cut(query, tuning)
}
