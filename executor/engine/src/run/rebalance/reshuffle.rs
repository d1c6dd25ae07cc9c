//! Shuffles stored rows again, into finer buckets.
//!
//! A [`Reshuffler`] cuts a partition into runs, which stand in for the splits of a map: tasks read
//! them in parallel, and write new blocks. Each old block is freed as soon as it has been read.

use std::sync::Mutex;

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result, locked};
use mrsql_column::sink::{Sink, Turn};
use mrsql_planner::Column;
use mrsql_planner::expr::SortKey;
use rayon::prelude::*;

use super::sizing::{LAST_ROUND, PARTITIONS_PER_TASK};
use crate::order::Order;
use crate::run::sampling;
use crate::shuffle::{BlockWriter, HashKeys, Partition, Partitioner, SplitPoints};

/// Moves one stage's stored rows to new buckets.
#[derive(Clone, Copy)]
pub struct Reshuffler<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) counters: &'a StageCounters,
}

/// What rows are ordered by.
#[derive(Clone, Copy)]
pub(super) struct RangeKeys<'a> {
    pub keys: &'a [SortKey],
    /// The columns of the rows.
    pub columns: &'a [Column],
}

/// Says how many ranges to cut a partition into, or `None` to leave it whole. It is also told how
/// many rounds of cutting the partition has come out of.
pub(super) type RangeCount<'a> = &'a dyn Fn(&Partition, u64) -> Option<usize>;

impl<'a> Reshuffler<'a> {
    /// A reshuffler that adds what it spills to a stage's counters.
    pub fn new(context: &'a Context<'a>, counters: &'a StageCounters) -> Reshuffler<'a> {
        Reshuffler { context, counters }
    }

    /// The rows as the runs in which they are sampled and scattered.
    pub fn runs(&self, rows: Partition) -> Vec<Partition> {
        rows.into_runs(self.context.sizes().block_bytes / 2)
    }

    /// Deals the runs' rows to the partitioner's buckets. They keep their order, and their reducer.
    pub fn scatter(&self, runs: Vec<Partition>, partitioner: &Partitioner) -> Result<Partition> {
        let reducer = runs.first().map_or(0, |run| run.reducer);
        let blocks = Mutex::default();
        let new_writer = || BlockWriter::new(partitioner, self.context, self.counters, &blocks);
        // Each writer may open a spill file, so there must not be one for every run.
        let most_writers = PARTITIONS_PER_TASK * self.context.sizes().tasks;
        let runs_per_writer = runs.len().div_ceil(most_writers);
        runs.into_par_iter()
            .enumerate()
            .with_min_len(runs_per_writer)
            .try_for_each_init(new_writer, |writer, (split, run)| {
                let reducer = None;
                writer.start(Turn { split, reducer })?;
                run.for_each(self.context, &mut |batch| writer.push(batch))?;
                writer.end()
            })?;

        let blocks = std::mem::take(&mut *locked(&blocks));
        let mut scattered = Partition::new(blocks, partitioner.buckets);
        scattered.reducer = reducer;
        Ok(scattered)
    }

    /// The rows in so many buckets, by the hash that belongs to this round of splitting.
    pub(super) fn by_hash(
        &self,
        rows: Partition,
        keys: &HashKeys,
        round: u64,
        buckets: usize,
    ) -> Result<Partition> {
        let partitioner = Partitioner::hash(keys, round, buckets, &self.context.clock)?;
        self.scatter(self.runs(rows), &partitioner)
    }

    /// The rows in so many buckets, of which each one's keys precede the next one's.
    pub(super) fn by_range(
        &self,
        rows: Partition,
        keys: RangeKeys,
        buckets: usize,
    ) -> Result<Partition> {
        let order = Order::new(keys.keys, keys.columns, &self.context.clock)?;
        let stride = sampling::stride(rows.rows(), buckets);
        let runs = self.runs(rows);
        let sample = sampling::of_runs(&runs, &order, stride, self.context)?;
        let points = SplitPoints::new(order, sample, buckets)?;
        self.scatter(runs, &Partitioner::range(points))
    }

    /// Cuts the rows into consecutive ranges of their order. A sample can mislead, so each range is
    /// cut again for as long as `range_count` asks for that.
    pub(super) fn cut_into_ranges(
        &self,
        rows: Partition,
        keys: RangeKeys,
        range_count: RangeCount,
    ) -> Result<Vec<Partition>> {
        self.cut_from_round(0, rows, keys, range_count)
    }

    fn cut_from_round(
        &self,
        round: u64,
        rows: Partition,
        keys: RangeKeys,
        range_count: RangeCount,
    ) -> Result<Vec<Partition>> {
        let count = match range_count(&rows, round) {
            Some(count) if round <= LAST_ROUND => count,
            _ => return Ok(vec![rows]),
        };
        let cut = self.by_range(rows, keys, count)?;
        let mut ranges = vec![];
        for bucket in cut.buckets() {
            ranges.extend(self.cut_from_round(round + 1, cut.bucket(bucket), keys, range_count)?);
        }
        Ok(ranges)
    }
}
