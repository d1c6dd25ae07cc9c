//! Where a job's rows come from: the [`Source`] trait, and what the formats share in implementing it.
//!
//! - `source` has the trait. `series` and `stored_rows` implement it for tables that are in no file.
//! - `path_columns` makes columns of `key=value` folders.
//! - `text` reads every kind of text file.
//! - `typed_files` matches the columns of files that state their own types. `leaves`, `nanoseconds` and `uuids` bring
//!   their values into types that mrsql has.
//! - `late` lets a columnar format filter its rows before it decodes most of their columns.

pub(crate) mod decoded;
pub(crate) mod late;
pub(crate) mod leaves;
pub(crate) mod nanoseconds;
pub(crate) mod path_columns;
mod series;
pub(crate) mod source;
mod stored_rows;
pub(crate) mod text;
pub(crate) mod text_kind;
pub(crate) mod typed_files;
pub(crate) mod uuids;

pub use path_columns::partition_values;
pub use series::Series;
pub use source::{Excerpt, Guess, OpenRequest, Profile, Source, Surveyor, split_sources};
pub use stored_rows::StoredRows;
pub use text::{Findings, TextSource};
