//! Files as tables, and rows as files.
//!
//! Each kind of file is a module under `kinds` that implements [`Format`], and a line in that module's list. Nothing
//! else asks which kind a file is: a [`FileFormat`] is an entry of the list, found by name, extension or first bytes.
//!
//! - Reading: [`open`] makes some files a [`read::Source`], whose splits the engine scans. A [`Portion`] carries a
//!   part of a source to another machine.
//! - Writing: an [`Encoding`] is a format with the user's [`options`]. A [`Writing`] follows it to encode a job's
//!   result into staged files, which `mrsql-storage` publishes.
//!
//! [`read`] and [`write`] hold what the kinds share. The engine knows this crate only by the traits in
//! `mrsql-column`'s `scan` and `sink`.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod compression;
mod encoding;
mod file_format;
mod file_name;
mod format;
mod hive_serde;
mod kinds;
mod opening;
pub mod options;
mod packed;
mod portion;
pub mod read;
mod table_function;
pub mod write;
mod writing;

pub use encoding::Encoding;
pub use file_format::FileFormat;
pub use file_name::check_file_name;
pub use format::Format;
pub use opening::{Declared, Input, open};
pub use packed::Packed;
pub use portion::Portion;
pub use table_function::{TableCall, table_functions};
pub use writing::Writing;
