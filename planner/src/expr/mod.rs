//! Typed expressions over the columns of a plan.
//!
//! An [`Expr`] is an [`Op`] applied to argument expressions. The binder has put in every cast, so each operator meets
//! just the types that it takes.
//!
//! - `tree` defines expressions, and builds them.
//! - `columns` finds the columns that an expression uses, and replaces them.
//! - `effects` says whether an expression can fail, or give another value each time.
//! - `display` writes an expression as SQL.

mod columns;
mod comparison;
mod display;
mod effects;
mod tree;

pub use columns::{ColumnSet, Substitution, columns_of, renaming};
pub use comparison::Comparison;
pub use tree::{Expr, Op, SortKey};
