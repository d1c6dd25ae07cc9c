//! Rows to files: the [`Encoder`] trait, and what the formats share in using it.
//!
//! `ordered` puts a stage's rows in order, cuts them into groups, and has the stage's own tasks encode those. `parts`
//! appends the encoded groups to staged files. `text` spells rows as CSV or JSON, and `text_file` makes files of that.

pub(crate) mod encoder;
pub(crate) mod fields;
mod folder_name;
pub(crate) mod ordered;
pub(crate) mod parts;
mod quoting;
pub(crate) mod text;
pub(crate) mod text_file;

pub use encoder::{Encoded, Encoder};
pub use folder_name::folder_name;
pub use parts::PartFiles;
pub use text::{TextEncoder, TextFormat};
