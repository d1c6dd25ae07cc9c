//! The shuffle: how rows get from the tasks that map them to the tasks that reduce them.
//!
//! A map task hands its batches to a `BlockWriter`. That asks a [`Partitioner`] for each row's
//! bucket, orders some megabytes of rows by bucket, and has a [`Store`] keep them as a [`Block`], in
//! memory or on disk. A reducer reads a [`Partition`]: a range of buckets, across all the blocks.
//!
//! ```text
//!           bucket 0   bucket 1   bucket 2   bucket 3
//! block A   rows       rows       rows       rows
//! block B   rows       rows       rows       rows
//!           `-- a partition --'   `-- a partition --'
//! ```
//!
//! So buckets can be merged after their sizes are known, without moving a row. For a sort, the
//! buckets are ranges of keys, parted by [`SplitPoints`] that come from a [`Sample`].

mod block;
mod partition;
mod partitioner;
mod position;
mod sample;
mod spill;
mod split_points;
mod store;
mod writer;

pub use block::{Block, BlockOrder};
pub use partition::Partition;
pub(crate) use partitioner::HashKeys;
pub use partitioner::Partitioner;
pub(crate) use position::InputPosition;
pub use sample::Sample;
pub use split_points::SplitPoints;
pub use store::Store;
pub(crate) use writer::BlockWriter;
