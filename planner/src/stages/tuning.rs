//! The settings that shape a job. None of them changes its result.

use std::collections::BTreeSet;

const MAX_PARTITIONS: usize = 4_096;
/// Less than this is not worth a task of its own.
const SMALLEST_PARTITION_BYTES: f64 = 128_000.0;

#[derive(Clone, Debug, Default)]
pub struct Tuning {
    pub rewrites: crate::Rewrites,
    pub combiner: bool,
    /// The number of partitions of every shuffle, if the user chose one.
    pub reducers: Option<usize>,
    pub threads: usize,
    /// The size that a partition should have.
    pub partition_bytes: usize,
    /// The most that a join's right side may be expected to hold and still be broadcast.
    pub broadcast_bytes: usize,
    /// The joins whose right side proved too big to broadcast, by number.
    pub shuffled_joins: BTreeSet<usize>,
}

impl Tuning {
    /// The partitions for about so many bytes. The runner merges those that come out small, and splits large ones.
    pub(super) fn partitions(&self, bytes: f64) -> usize {
        let to_fit = bytes / self.partition_bytes as f64;
        let to_keep_busy = (bytes / SMALLEST_PARTITION_BYTES).min(4.0 * self.threads as f64);
        self.reducers
            .unwrap_or(to_fit.max(to_keep_busy).ceil() as usize)
            .clamp(1, MAX_PARTITIONS)
    }

    /// Hash partitions are cut finer, so that each one's table stays in the processor's cache.
    pub(super) fn hash_partitions(&self, bytes: f64) -> usize {
        self.partitions(bytes)
            .max(self.partitions(4.0 * bytes).min(512))
    }
}
