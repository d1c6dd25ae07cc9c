//! Turns a query's rows into a published file or folder.
//!
//! A statement describes a [`Target`], and [`write_rows`] does the rest: it notes what the target
//! holds, has the job stage its rows as parts, works out which files come and go, and hands that
//! change to the [`Writer`], which commits it with a receipt.

mod arrange;
mod contents;
mod dry_run;
mod emptied;
mod folder_types;
mod job_files;
mod partition_names;
mod parts;
mod rejected;
mod rejects;
mod rows;
mod standard_output;
mod target;
mod writer;

pub use contents::Contents;
pub use emptied::refuse_emptied_partitions;
pub use folder_types::with_types_of;
pub use partition_names::{our_spelling, partition_name};
pub use rejected::Rejects;
pub use rejects::publish_rejects;
pub use rows::{RowsToWrite, WriteOutcome, write_rows};
pub use standard_output::is_standard_output;
pub use target::{Folder, Layout, Mode, Partitioning, Target, file_size_option};
pub use writer::Writer;
