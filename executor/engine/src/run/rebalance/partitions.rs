//! Turns a stage's shuffled rows into the partitions that its reducers read.
//!
//! The map tasks have dealt the rows to buckets, whose number the planner chose before it knew the
//! data. A partition is the input of one call of a reducer. With the buckets' sizes in hand, the
//! [`Rebalancer`] makes partitions of about one target size:
//!
//! 1. Small neighbouring buckets are merged. That moves no rows, since a partition is only a range
//!    of buckets. It is safe because equal keys still meet, and ranges of keys stay in order.
//! 2. An oversized partition is split, by shuffling its rows once more.
//! 3. No split can part the rows of one group or one window partition. If those are more than a
//!    reducer can hold, they are also stored as slices, which it reads one at a time.
//!
//! ```text
//! buckets, in MB      1   2   1   400           3   2       the target is 5
//! merged              4           400           5
//! split               4           5 5 ... 5     5
//! ```

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result, locked};
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{Reduce, Shuffle, Stage};
use mrsql_planner::plan::Limit;

use super::reshuffle::{RangeKeys, Reshuffler};
use super::sizing::{Consumer, FIRST_REHASH, LAST_ROUND, MAX_BUCKETS, Target, merge_neighbours};
use super::skew::note_heavy_key;
use crate::operators::aggregate::sorted_passes;
use crate::operators::window;
use crate::run::reduce::{FINISHING_FACTOR, SORT_BYTES_PER_ROW};
use crate::shuffle::{HashKeys, Partition};

/// Most partitions are split only when they pass the target's `max_bytes`. A sort's first bucket is
/// also split at this many times the target size. It is the only bucket if the input could not be
/// sampled, and one thread would then sort everything.
const FIRST_BUCKET_FACTOR: usize = 4;
/// So many slices fit a task's memory together. They are uneven, and a window may need several.
const SLICES_PER_TASK: usize = 8;

/// Makes one stage's partitions.
pub struct Rebalancer<'a> {
    /// The stage that has just been shuffled.
    pub stage: &'a Stage,
    /// Whether the user chose the number of reducers, so that no buckets may be merged.
    pub fixed_reducers: bool,
    /// The statement's settings and memory.
    pub context: &'a Context<'a>,
    /// Where the partitions' sizes are reported, with any skew and any spilling.
    pub counters: &'a StageCounters,
}

impl Rebalancer<'_> {
    /// The partitions, in order, of all the stage's rows.
    pub fn rebalance(&self, shuffled: Partition) -> Result<Vec<Partition>> {
        note_heavy_key(self.stage, &shuffled, self.context, self.counters)?;

        let target = self.target_for(&shuffled);
        let mut partitions = if let Some(Reduce::Limit(limit)) = &self.stage.reduce {
            self.report(apply_limit(shuffled, limit, target))
        } else if self.must_stay_whole() {
            vec![shuffled]
        } else {
            let shuffled = self.ensure_chosen_ranges(shuffled)?;
            let merged = self.merge_small_buckets(shuffled, target);
            self.report(self.split_oversized(merged, target)?)
        };

        for partition in &mut partitions {
            partition.slices_by_order = self.slice_if_too_large(partition)?;
        }
        Ok(partitions)
    }

    fn target_for(&self, shuffled: &Partition) -> Target {
        let consumer = match self.stage.shuffle {
            Shuffle::Hash { .. } => Consumer::HashTable,
            _ => Consumer::Sequential,
        };
        Target::new(shuffled.bytes(), consumer, self.context)
    }

    /// Whether the stage's reader wants all the rows as one partition.
    fn must_stay_whole(&self) -> bool {
        match self.stage.shuffle {
            Shuffle::None | Shuffle::Broadcast { .. } | Shuffle::Gather => true,
            // Without a reducer it is one side of a join, which is rebalanced along with the other.
            Shuffle::Hash { .. } => self.stage.reduce.is_none(),
            Shuffle::Range { .. } | Shuffle::Distribute { .. } => false,
        }
    }

    /// Notes the partitions' sizes for `EXPLAIN ANALYZE`.
    fn report(&self, partitions: Vec<Partition>) -> Vec<Partition> {
        let row_counts = partitions.iter().map(Partition::rows).collect();
        *locked(&self.counters.partition_rows) = row_counts;
        partitions
    }

    /// A range shuffle whose input could not be sampled has put every row in one bucket. If the user
    /// asked for a number of reducers, this makes so many ranges after all.
    fn ensure_chosen_ranges(&self, shuffled: Partition) -> Result<Partition> {
        match &self.stage.shuffle {
            Shuffle::Range {
                keys, partitions, ..
            } if self.fixed_reducers && shuffled.buckets().len() == 1 => {
                let keys = self.range_keys(keys);
                self.reshuffler().by_range(shuffled, keys, *partitions)
            }
            _ => Ok(shuffled),
        }
    }

    /// Step 1: gives one partition for each reducer, and numbers them.
    fn merge_small_buckets(&self, shuffled: Partition, target: Target) -> Vec<Partition> {
        let each_bucket_is_a_reducer =
            self.fixed_reducers || matches!(self.stage.shuffle, Shuffle::Distribute { .. });
        let mut partitions: Vec<Partition> = if each_bucket_is_a_reducer {
            let buckets = shuffled.buckets();
            buckets.map(|bucket| shuffled.bucket(bucket)).collect()
        } else {
            merged_buckets(&shuffled, target)
        };
        for (reducer, partition) in partitions.iter_mut().enumerate() {
            partition.reducer = reducer;
        }
        partitions
    }

    /// Step 2: replaces each oversized partition with its parts, which keep its reducer's number.
    /// Where each reducer has an output file of its own, the parts thus still go to one file.
    fn split_oversized(
        &self,
        partitions: Vec<Partition>,
        target: Target,
    ) -> Result<Vec<Partition>> {
        let mut parts = vec![];
        for partition in partitions {
            if let Some(Reduce::Sort(keys, _)) = &self.stage.reduce {
                parts.extend(self.split_by_range(partition, keys, target)?);
            } else if let Shuffle::Hash { keys, .. } = &self.stage.shuffle {
                let keys = HashKeys::new(keys, &self.stage.columns);
                parts.extend(self.split_by_hash(partition, &keys, target, FIRST_REHASH)?);
            } else {
                parts.push(partition);
            }
        }
        Ok(parts)
    }

    /// Splits a sort's partition into ranges of its keys. Sorted one by one, those are in order.
    fn split_by_range(
        &self,
        partition: Partition,
        keys: &[SortKey],
        target: Target,
    ) -> Result<Vec<Partition>> {
        let is_first_bucket = partition.buckets() == (0..1);
        let range_count = |range: &Partition, round: u64| {
            let bytes = range.bytes();
            let hogs_one_thread =
                is_first_bucket && round == 0 && bytes > FIRST_BUCKET_FACTOR * target.bytes;
            let is_oversized = target.is_exceeded_by(bytes) || hogs_one_thread;
            if is_oversized && range.rows() > 1 {
                Some(target.buckets_for(bytes))
            } else {
                None
            }
        };
        self.reshuffler()
            .cut_into_ranges(partition, self.range_keys(keys), &range_count)
    }

    /// Splits a partition by another hash of its keys, and each oversized part by yet another. Each
    /// `round` has a hash of its own, and the stage's shuffle was round 0.
    fn split_by_hash(
        &self,
        partition: Partition,
        keys: &HashKeys,
        target: Target,
        round: u64,
    ) -> Result<Vec<Partition>> {
        let bytes = partition.bytes();
        if !target.is_exceeded_by(bytes) || round > LAST_ROUND {
            return Ok(vec![partition]);
        }
        let buckets = target.buckets_for(bytes).max(2);
        let rehashed = self.reshuffler().by_hash(partition, keys, round, buckets)?;

        let mut parts = vec![];
        for part in merged_buckets(&rehashed, target) {
            // Rows that stay together for the most part share a key, and another hash will not help.
            let is_one_heavy_key = part.bytes() > bytes / 2;
            if is_one_heavy_key {
                parts.push(part);
            } else {
                parts.extend(self.split_by_hash(part, keys, target, round + 1)?);
            }
        }
        Ok(parts)
    }

    /// Step 3: for each order in which the reducer could read the rows bit by bit, their slices in
    /// that order. There are none if it can hold the whole partition, or never holds rows.
    fn slice_if_too_large(&self, partition: &Partition) -> Result<Vec<Vec<Partition>>> {
        let sizes = self.context.sizes();
        let bytes_needed = self.bytes_to_hold(partition);
        if bytes_needed <= sizes.largest_reducer {
            return Ok(vec![]);
        }
        // A reducer may pass its task's allowance for a moment, but slices are sized to fit it.
        let bytes_available = sizes.task_bytes.min(sizes.largest_reducer);
        let slice_count = bytes_needed.div_ceil(bytes_available) * SLICES_PER_TASK;
        let slice_rows = partition.rows().div_ceil(slice_count);

        let mut slices_by_order = vec![];
        for keys in self.orders_for_slices()? {
            slices_by_order.push(self.slice(partition.clone(), &keys, slice_rows)?);
        }
        Ok(slices_by_order)
    }

    /// The memory that the reducer would take if it held all of a partition's rows.
    fn bytes_to_hold(&self, partition: &Partition) -> usize {
        let bytes = partition.bytes();
        let rows = partition.rows();
        match &self.stage.reduce {
            Some(Reduce::Window(window)) => window::bytes_needed(window, bytes, rows),
            _ => FINISHING_FACTOR * (bytes + SORT_BYTES_PER_ROW * rows),
        }
    }

    /// A window reads slices in its own order, and `median(x)` and its like in the order of `x`.
    fn orders_for_slices(&self) -> Result<Vec<Vec<SortKey>>> {
        Ok(match &self.stage.reduce {
            Some(Reduce::Window(window)) => vec![window::sort_keys(window)],
            Some(Reduce::Aggregate(grouping)) => {
                let passes = sorted_passes(grouping)?;
                passes.into_iter().map(|pass| vec![pass.key]).collect()
            }
            _ => vec![],
        })
    }

    /// Cuts rows into consecutive ranges of an order, of about so many rows each. None is empty.
    fn slice(
        &self,
        rows: Partition,
        keys: &[SortKey],
        slice_rows: usize,
    ) -> Result<Vec<Partition>> {
        if keys.is_empty() {
            return Ok(slice_in_input_order(rows, slice_rows));
        }
        let range_count = |range: &Partition, _round: u64| {
            // Sampled ranges are never exact, so up to twice the size will do.
            if range.rows() <= 2 * slice_rows {
                return None;
            }
            Some(range.rows().div_ceil(slice_rows).min(MAX_BUCKETS))
        };
        let keys = self.range_keys(keys);
        let mut slices = self
            .reshuffler()
            .cut_into_ranges(rows, keys, &range_count)?;
        slices.retain(|slice| slice.rows() > 0);
        Ok(slices)
    }

    fn reshuffler(&self) -> Reshuffler<'_> {
        Reshuffler::new(self.context, self.counters)
    }

    fn range_keys<'k>(&'k self, keys: &'k [SortKey]) -> RangeKeys<'k> {
        let columns = &self.stage.columns;
        RangeKeys { keys, columns }
    }
}

/// A `LIMIT` needs no reducer's work. The rows are stored in order, so it only picks some of them.
fn apply_limit(rows: Partition, limit: &Limit, target: Target) -> Vec<Partition> {
    // A limit reaches as far as its offset plus its count.
    let end = limit.reach().unwrap_or(usize::MAX);
    rows.limited(limit.offset..end).into_runs(target.bytes)
}

/// The buckets as partitions, with neighbours merged up to the target size.
fn merged_buckets(rows: &Partition, target: Target) -> Vec<Partition> {
    let bytes_of = |bucket| rows.bucket(bucket).bytes();
    merge_neighbours(rows.buckets(), target.bytes, bytes_of)
        .into_iter()
        .map(|buckets| rows.only_buckets(buckets))
        .collect()
}

/// The slices for a window such as `OVER ()`, for which the rows are in order as they stand.
fn slice_in_input_order(rows: Partition, slice_rows: usize) -> Vec<Partition> {
    let mut slices = vec![];
    for block in rows.into_blocks() {
        for start in (0..block.rows()).step_by(slice_rows) {
            slices.push(block.clone().limited(start..start + slice_rows));
        }
    }
    slices
}
