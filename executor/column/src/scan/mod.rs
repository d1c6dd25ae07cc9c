//! Where a job's rows come from. This is all that the engine knows of tables and file formats.
//!
//! A [`SplitSource`] is a table that can cut itself into [`Split`]s, and read any of them on any
//! thread. A [`Scan`] is one map's use of a source: it says which columns are wanted, and what the
//! map will ask of the rows first, so that the source can read less.
//!
//! In the other direction, a [`RowStore`] lets a source keep rows with the engine, and
//! [`KeyFilters`] gives it the runtime filters of earlier stages.

mod filters;
mod source;
mod split;
mod store;

pub use filters::{Check, KeyFilters, Predicate, Test};
pub use source::{Scan, SplitSource, wanted_columns};
pub use split::{Chunk, Piece, Split, Splits};
pub use store::RowStore;
