//! S3 and HDFS, as blocking calls on URLs.
//!
//! A `store` is the connection to one bucket or name node, set up by `s3` or `hdfs`, and `objects` has the calls on it.
//! Files are read by a [`Download`] and written by an `Upload`.
//!
//! Neither store can exchange two folders, and neither has a lock that ends with its holder. So a `RemoteStaging`
//! commits file by file, and keeps a `journal` in its `run`. The `listing` follows such journals, and so shows each
//! commit wholly or not at all.

mod download;
mod hdfs;
mod journal;
mod listing;
mod objects;
mod profile;
mod run;
mod runtime;
mod s3;
mod staging;
mod store;
mod upload;
mod urls;

pub use download::Download;
pub(crate) use listing::{committed_files, file_at, remote_files};
pub(crate) use objects::children;
pub use objects::{Found, delete, descendants, get, head, put};
pub(crate) use staging::RemoteStaging;
#[cfg(any(test, debug_assertions))]
pub use store::serve_from_memory;
pub(crate) use upload::Upload;
pub(crate) use urls::name_of;
