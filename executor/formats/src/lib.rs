//! Files as tables, and rows as files.
//!
//! [`read::open`] makes some files a [`read::Source`], and a [`write::Writing`] encodes a job's result. Both take the
//! user's [`options`]. The engine knows them only by the traits in `mrsql-column`'s `scan` and `sink`.

#![deny(unsafe_code)]

pub mod file_format;
mod hive_serde;
pub mod options;
mod parquet_bytes;
pub mod read;
pub mod write;
