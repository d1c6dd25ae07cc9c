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
pub use spill::Codec;
pub use store::Store;
pub use writer::BlockWriter;

/// The positions of the items in the order of their buckets, and where each bucket starts among them.
pub fn counting_sort(
    buckets: impl ExactSizeIterator<Item = usize> + Clone,
    count: usize,
) -> (Vec<u32>, Vec<u32>) {
    // Each bucket's start is kept one place late, so that filling the bucket leaves the next one's start there.
    let (mut order, mut starts) = (vec![0; buckets.len()], vec![0_u32; count + 2]);
    buckets.clone().for_each(|bucket| starts[bucket + 2] += 1);
    (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    for (bucket, position) in buckets.zip(0..) {
        order[starts[bucket + 1] as usize] = position;
        starts[bucket + 1] += 1;
    }
    starts.pop();
    (order, starts)
}
