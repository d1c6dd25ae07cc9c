//! How large a partition should be.
//!
//! A [`Target`] is a compromise. Partitions must be small enough to fit a task's memory and to keep
//! every thread busy, and large enough to be worth a task's setting up.

use std::ops::Range;

use mrsql_base::Context;

/// Less than this is not worth a task of its own.
const MIN_PARTITION_BYTES: usize = 128_000;
/// With several partitions for each task, the tasks end at about the same time.
pub const PARTITIONS_PER_TASK: usize = 4;
/// A hash table takes several times the size of its rows, and should still fit the cache.
const HASH_TABLE_FACTOR: usize = 6;
/// Splitting copies every row, so it pays only for a partition this many times the target.
const OVERSIZE_FACTOR: usize = 4 * HASH_TABLE_FACTOR;
/// The most buckets that one partition is split into at a time.
pub const MAX_BUCKETS: usize = 1_024;
/// The first round of splitting by hash. The stage's own shuffle was round 0.
pub const FIRST_REHASH: u64 = 1;
/// A partition that is still too large after this many rounds of splitting has a key that no
/// splitting can part.
pub const LAST_ROUND: u64 = 4;

/// What the reader of a partition does with its rows.
#[derive(Clone, Copy)]
pub enum Consumer {
    /// It looks them up by key, all over a table.
    HashTable,
    /// It sorts them, or passes them on.
    Sequential,
}

/// The size that partitions should have, and the size past which one is split.
#[derive(Clone, Copy)]
pub struct Target {
    pub bytes: usize,
    max_bytes: usize,
}

impl Target {
    /// The target for the partitions of so many bytes in all.
    pub fn new(total_bytes: usize, consumer: Consumer, context: &Context) -> Target {
        let sizes = context.sizes();
        let keeps_tasks_busy = total_bytes / (PARTITIONS_PER_TASK * sizes.tasks);
        let fits_a_task = match consumer {
            Consumer::HashTable => sizes.partition_bytes / HASH_TABLE_FACTOR,
            Consumer::Sequential => sizes.partition_bytes,
        };
        let worthwhile = keeps_tasks_busy.max(MIN_PARTITION_BYTES);
        let bytes = worthwhile.min(fits_a_task).max(1);
        let oversize = bytes.saturating_mul(OVERSIZE_FACTOR);
        Target {
            bytes,
            max_bytes: oversize.min(sizes.largest_partition),
        }
    }

    /// Whether a partition of so many bytes should be split.
    pub fn is_exceeded_by(&self, bytes: usize) -> bool {
        bytes > self.max_bytes
    }

    /// How many buckets to split a partition of so many bytes into.
    pub fn buckets_for(&self, bytes: usize) -> usize {
        bytes.div_ceil(self.bytes).min(MAX_BUCKETS)
    }
}

/// Groups neighbouring buckets into ranges of at most `max_bytes`. A larger bucket stays alone.
///
/// With the sizes `[3, 4, 12, 2, 2]` and a limit of 10, the ranges are `0..2`, `2..3` and `3..5`.
pub fn merge_neighbours(
    buckets: Range<usize>,
    max_bytes: usize,
    bytes_of: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = vec![];
    let mut bytes_in_last = 0;
    for bucket in buckets {
        let bytes = bytes_of(bucket);
        match ranges.last_mut() {
            Some(last) if bytes_in_last + bytes <= max_bytes => {
                last.end = bucket + 1;
                bytes_in_last += bytes;
            }
            _ => {
                ranges.push(bucket..bucket + 1);
                bytes_in_last = bytes;
            }
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::merge_neighbours;

    #[test]
    fn small_buckets_merge_and_a_large_one_stays_alone() {
        let sizes = [3, 4, 12, 2, 2];
        let ranges = merge_neighbours(0..sizes.len(), 10, |bucket| sizes[bucket]);
        assert_eq!(ranges, [0..2, 2..3, 3..5]);
    }
}
