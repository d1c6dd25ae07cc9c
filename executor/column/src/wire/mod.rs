//! Rows and messages as bytes, for spill files and for the pipes of a cluster.
//!
//! Both ends are the same program, so nothing here has a version. But a disk or a network may
//! damage what it carries, so whatever leaves the process is [sealed](seal) with a checksum.
//!
//! - A spill file holds many batches of one schema. A [`BatchWriter`] writes each without that
//!   schema, and [`read_batches`] reads them where they lie.
//! - A [`Batch`](crate::Batch) is also `Serialize`, and then carries its schema with it, so that
//!   it can be a part of any message.
//! - [`write_frame`] and [`read_frame`] mark where each message ends in a pipe.

mod batches;
mod compression;
mod frames;

pub use batches::{BatchWriter, read_batches};
pub use frames::{read_frame, seal, unseal, write_frame};
