//! The settings that shape a job, and the number of partitions that follows from them. None of them changes a result.

use std::collections::BTreeSet;

use crate::rewrite::Rewrites;

/// Every map task holds a buffer for each partition, so there is a limit.
const MAX_PARTITIONS: usize = 4_096;
/// Less than this is not worth a task of its own.
const SMALLEST_PARTITION_BYTES: f64 = 128_000.0;
/// With several partitions for each thread, one large partition does not leave the other threads idle.
const PARTITIONS_PER_THREAD: f64 = 4.0;
/// How many times finer hash partitions are cut.
const HASH_FINENESS: f64 = 4.0;
/// Past this many, scattering the rows costs more than smaller hash tables save.
const MAX_FINE_PARTITIONS: usize = 512;

/// What the planner is told of the machine and of the user's settings.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The rewrites to run.
    pub rewrites: Rewrites,
    /// Whether map tasks may aggregate, or keep only their top rows, before a shuffle.
    pub combiner: bool,
    /// The number of partitions of every shuffle, if the user chose one.
    pub reducers: Option<usize>,
    /// How many tasks run at once.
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
        let to_fit_memory = bytes / self.partition_bytes as f64;
        let worth_a_task = bytes / SMALLEST_PARTITION_BYTES;
        let to_keep_threads_busy = worth_a_task.min(PARTITIONS_PER_THREAD * self.threads as f64);
        let automatic = to_fit_memory.max(to_keep_threads_busy).ceil() as usize;
        self.reducers.unwrap_or(automatic).clamp(1, MAX_PARTITIONS)
    }

    /// Hash partitions are cut finer, so that each one's table stays in the processor's cache.
    pub(super) fn hash_partitions(&self, bytes: f64) -> usize {
        let fine = self
            .partitions(HASH_FINENESS * bytes)
            .min(MAX_FINE_PARTITIONS);
        self.partitions(bytes).max(fine)
    }
}
