//! Finds the files that a path stands for, and reads their bytes.
//!
//! [`list`] turns a path, a folder or a glob into [`DataFile`]s. Each is a file as it was at that moment: opening it
//! gives [`Bytes`] that end where the file ended then, and that fail if the file has since been replaced or rewritten.
//! A pipe cannot be read twice, so [`Spools`] keeps a copy of it.

mod bytes;
mod data_file;
mod listing;
mod spools;
mod version;

pub use bytes::Bytes;
pub use data_file::DataFile;
pub use listing::{list, list_if_any};
pub use spools::Spools;
