//! The shuffle. A map task gathers rows, orders them by bucket, and stores them as a [`Block`], in memory or on
//! disk. A [`Partition`] is a range of buckets in some blocks.

mod block;
mod partition;
mod partitioner;
mod range;
mod spill;
mod store;
mod writer;

pub use block::Block;
pub use partition::Partition;
pub use partitioner::Partitioner;
pub use range::{Sample, SplitPoints};
pub use store::Store;
pub use writer::BlockWriter;
