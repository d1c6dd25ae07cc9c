//! Places that hold files: this machine, S3 and HDFS. A path says which by its scheme.
//!
//! A reader finds its inputs through [`files`]. A writer goes through four steps:
//!
//! 1. [`stage_for`] takes hold of the target, and gives a [`Staging`].
//! 2. A [`Snapshot`] shows what the target holds.
//! 3. The new rows are written as [`StagedFile`]s, where no reader looks.
//! 4. [`Staging::publish`] makes a [`Change`], which adds staged files and removes seen ones, wholly or not at all.
//!
//! A writer may be killed at any moment. The next writer, or a reader that calls [`recover`], puts right what it left.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod abandon;
mod change;
mod directory;
pub mod faults;
pub mod files;
pub mod folders;
mod governed;
mod local;
mod location;
mod output_file;
mod part;
pub mod remote;
mod scope;
mod snapshot;
mod staged_file;
mod staging;
mod stamp;
mod target;

pub use abandon::abandon_staging;
pub use change::{Change, NewFile, SeenFile};
pub use directory::{Kind, entries, kind};
pub use governed::refuse_governed;
pub use local::missing_folder;
pub use location::{absolute, canonical, expanded, is_glob, is_hidden, url};
pub use output_file::OutputFile;
pub use part::{Part, Place};
pub use remote::Download;
pub use snapshot::Snapshot;
pub use staged_file::StagedFile;
pub use staging::Staging;
pub use stamp::Stamp;
pub use target::{recover, stage_for};
