//! Turns a stage's buckets into partitions, now that their sizes are known: small buckets are merged, and large ones
//! are split again.

use std::ops::Range;
use std::sync::Mutex;

use arrow::array::ArrayRef;
use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result, locked};
use mrsql_column::key::keys_of;
use mrsql_column::key_table::KeyTable;
use mrsql_column::sink::{Sink, Turn};
use mrsql_column::spell::Speller;
use mrsql_functions::eval::Evaluators;
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{Join, Reduce, Shuffle, Stage};
use mrsql_planner::{Column, Expr};
use rayon::prelude::*;

use super::reduce::{Pair, SORT_BYTES_PER_ROW};
use super::sampling;
use crate::operators::aggregate::pass_orders;
use crate::operators::order::Order;
use crate::operators::{Roles, window};
use crate::shuffle::{BlockWriter, Partition, Partitioner, SplitPoints};

/// Less than this is not worth a task of its own.
const SMALLEST_PARTITION: usize = 128_000;
const SMALLEST_SKEW: usize = 10_000;
const MOST_BUCKETS: usize = 1_024;
/// A partition that is still too large after this many splittings has a key that no splitting can part.
const DEEPEST_LEVEL: u64 = 4;
/// A hash table takes several times the size of its rows, and should still fit the cache.
const HASH_SHRINK: usize = 6;
/// Pieces are uneven, and a window may need several at once.
const PIECES_PER_TASK: usize = 8;

pub struct Settler<'a> {
    pub context: &'a Context<'a>,
    pub counters: &'a StageCounters,
    /// Whether each bucket must stay a reducer of its own.
    pub fixed: bool,
}

/// Ranges of neighbouring buckets, each within `target` unless it is one bucket.
pub fn merged(
    buckets: Range<usize>,
    target: usize,
    bytes: impl Fn(Range<usize>) -> usize,
) -> Vec<Range<usize>> {
    let (mut ranges, mut total): (Vec<Range<usize>>, _) = (vec![], 0);
    for bucket in buckets {
        let own = bytes(bucket..bucket + 1);
        match ranges.last_mut() {
            Some(last) if total + own <= target => (last.end, total) = (bucket + 1, total + own),
            _ => {
                ranges.push(bucket..bucket + 1);
                total = own;
            }
        }
    }
    ranges
}

impl Settler<'_> {
    /// The size for the partitions of so many bytes: small enough to keep every task busy.
    pub fn target(&self, total: usize, hashed: bool) -> usize {
        let sizes = self.context.sizes();
        let busy = (total / (4 * sizes.tasks)).max(SMALLEST_PARTITION);
        busy.min(sizes.partition_bytes / if hashed { HASH_SHRINK } else { 1 })
            .max(1)
    }

    pub fn settle(&self, stage: &Stage, whole: Partition) -> Result<Vec<Partition>> {
        let mut partitions = self.partitions(stage, whole)?;
        partitions
            .iter_mut()
            .try_for_each(|part| self.cut_into_pieces(stage, part))?;
        Ok(partitions)
    }

    /// Sorts a partition on disk if its reducer could not hold it, as happens when one key has too many rows.
    fn cut_into_pieces(&self, stage: &Stage, part: &mut Partition) -> Result<()> {
        let (sizes, bytes, rows) = (self.context.sizes(), part.bytes(), part.rows());
        let needed = match &stage.reduce {
            Some(Reduce::Window(window)) => window::bytes_needed(window, bytes, rows),
            _ => 3 * (bytes + SORT_BYTES_PER_ROW * rows),
        };
        let orders = match &stage.reduce {
            _ if needed <= sizes.largest_reducer => return Ok(()),
            Some(Reduce::Window(window)) => vec![window::sort_keys(window)],
            Some(Reduce::Aggregate(grouping)) => pass_orders(grouping)?
                .into_iter()
                .map(|(key, _)| vec![key])
                .collect(),
            _ => return Ok(()),
        };
        let piece_rows = rows.div_ceil(
            needed.div_ceil(sizes.task_bytes.min(sizes.largest_reducer)) * PIECES_PER_TASK,
        );
        let pieces = orders
            .iter()
            .map(|keys| self.pieces(part.clone(), keys, &stage.columns, piece_rows, 0));
        part.in_pieces = pieces.collect::<Result<_>>()?;
        Ok(())
    }

    fn pieces(
        &self,
        part: Partition,
        keys: &[SortKey],
        columns: &[Column],
        rows: usize,
        level: u64,
    ) -> Result<Vec<Partition>> {
        if keys.is_empty() {
            let cut = |run: Partition| {
                (0..run.rows())
                    .step_by(rows)
                    .map(move |start| run.clone().limited(start..start + rows))
            };
            return Ok(part.into_runs(0).into_iter().flat_map(cut).collect());
        }
        if part.rows() <= 2 * rows || level > DEEPEST_LEVEL {
            return Ok(Vec::from_iter((part.rows() > 0).then_some(part)));
        }
        let buckets = part.rows().div_ceil(rows).min(MOST_BUCKETS);
        let whole = self.by_range(part, keys, columns, buckets)?;
        let pieces = whole
            .buckets()
            .map(|at| self.pieces(whole.only(at..at + 1), keys, columns, rows, level + 1));
        Ok(pieces.collect::<Result<Vec<_>>>()?.concat())
    }

    fn partitions(&self, stage: &Stage, whole: Partition) -> Result<Vec<Partition>> {
        let is_hashed = matches!(stage.shuffle, Shuffle::Hash { .. });
        let target = self.target(whole.bytes(), is_hashed);
        let mut partitions = vec![];
        self.note_skew(stage, &whole)?;
        match (&stage.shuffle, &stage.reduce) {
            (_, Some(Reduce::Limit(limit))) => {
                partitions = whole
                    .limited(limit.offset..limit.reach().unwrap_or(usize::MAX))
                    .into_runs(target);
            }
            (Shuffle::None | Shuffle::Broadcast { .. } | Shuffle::Gather, _)
            | (Shuffle::Hash { .. }, None) => {
                return Ok(vec![whole]);
            }
            (shuffle, reduce) => {
                // One bucket for all means that no sample could be had before the rows were stored.
                let whole = match (shuffle, whole.buckets().len()) {
                    (
                        Shuffle::Range {
                            keys, partitions, ..
                        },
                        1,
                    ) if self.fixed => self.by_range(whole, keys, &stage.columns, *partitions)?,
                    _ => whole,
                };
                let is_fixed = self.fixed || matches!(shuffle, Shuffle::Distribute { .. });
                let ranges = merged(whole.buckets(), target, |buckets| {
                    if is_fixed {
                        target + 1
                    } else {
                        whole.only(buckets).bytes()
                    }
                });
                let mut parts: Vec<Partition> = ranges
                    .into_iter()
                    .map(|buckets| whole.only(buckets))
                    .collect();
                drop(whole);
                parts
                    .iter_mut()
                    .enumerate()
                    .for_each(|(reducer, part)| part.reducer = reducer);
                for part in parts {
                    match (shuffle, reduce) {
                        (_, Some(Reduce::Sort(keys, _))) => self.split_by_range(
                            part,
                            keys,
                            &stage.columns,
                            target,
                            0,
                            &mut partitions,
                        )?,
                        (Shuffle::Hash { keys, .. }, _) => self.split_by_hash(
                            part,
                            keys,
                            &stage.columns,
                            target,
                            1,
                            &mut partitions,
                        )?,
                        _ => partitions.push(part),
                    }
                }
            }
        }
        *locked(&self.counters.partition_rows) = partitions.iter().map(Partition::rows).collect();
        Ok(partitions)
    }

    /// Names the key that fills a bucket, if one bucket is far larger than the rest.
    fn note_skew(&self, stage: &Stage, whole: &Partition) -> Result<()> {
        let (Shuffle::Hash { keys, .. } | Shuffle::Distribute { keys, .. }) = &stage.shuffle else {
            return Ok(());
        };
        let largest = whole
            .buckets()
            .map(|at| whole.only(at..at + 1))
            .max_by_key(Partition::rows)
            .unwrap_or_default();
        if largest.rows() < SMALLEST_SKEW.max(3 * whole.rows() / whole.buckets().len())
            || keys.is_empty()
        {
            return Ok(());
        }
        let Some(sample) = largest
            .limited(0..1_000)
            .into_runs(0)
            .first()
            .map(Partition::load)
            .transpose()?
            .flatten()
        else {
            return Ok(());
        };
        let values =
            Evaluators::new(keys, &stage.columns, &self.context.clock)?.columns(&sample)?;
        let (numbers, mut counts) = (
            KeyTable::default().insert(&keys_of(&values)?, sample.rows),
            vec![0; sample.rows],
        );
        numbers
            .iter()
            .for_each(|number| counts[*number as usize] += 1);
        *locked(&self.counters.heavy_key) = numbers
            .iter()
            .position(|number| 2 * counts[*number as usize] > sample.rows)
            .map(|row| {
                let named = |(key, column): (&Expr, &ArrayRef)| match Speller::new(
                    column,
                    &key.ty,
                    &self.context.clock,
                ) {
                    speller if speller.is_null(row) => format!("{key} = NULL"),
                    speller => format!("{key} = {}", speller.text(row)),
                };
                keys.iter()
                    .zip(&values)
                    .map(named)
                    .collect::<Vec<_>>()
                    .join(", ")
            });
        Ok(())
    }

    fn is_too_large(&self, bytes: usize, target: usize, level: u64) -> bool {
        bytes
            > self
                .context
                .sizes()
                .largest_partition
                .min(target.saturating_mul(4 * HASH_SHRINK))
            && level <= DEEPEST_LEVEL
    }

    /// The rows as the splits that they are sampled and scattered in.
    pub fn runs(&self, part: Partition) -> Vec<Partition> {
        part.into_runs(self.context.sizes().block_bytes / 2)
    }

    pub fn scatter(&self, runs: Vec<Partition>, partitioner: &Partitioner) -> Result<Partition> {
        let (blocks, reducer) = (Mutex::default(), runs.first().map_or(0, |run| run.reducer));
        let writer = || BlockWriter::new(partitioner, self.context, self.counters, &blocks);
        let per_task = runs.len().div_ceil(4 * self.context.sizes().tasks);
        runs.into_par_iter()
            .enumerate()
            .with_min_len(per_task)
            .try_for_each_init(writer, |writer, (split, run)| {
                writer.start(Turn {
                    split,
                    reducer: None,
                })?;
                run.for_each(self.context, &mut |batch| writer.push(batch))?;
                writer.end()
            })?;
        let mut whole = Partition::new(std::mem::take(&mut locked(&blocks)), partitioner.buckets);
        whole.reducer = reducer;
        Ok(whole)
    }

    fn by_range(
        &self,
        part: Partition,
        keys: &[SortKey],
        columns: &[Column],
        buckets: usize,
    ) -> Result<Partition> {
        let order = Order::new(keys, columns, &self.context.clock)?;
        let (stride, runs) = (sampling::stride(part.rows(), buckets), self.runs(part));
        let sample = sampling::of_runs(&runs, &order, stride, self.context)?;
        self.scatter(
            runs,
            &Partitioner::range(SplitPoints::new(order, sample, buckets)?),
        )
    }

    fn split_by_range(
        &self,
        part: Partition,
        keys: &[SortKey],
        columns: &[Column],
        target: usize,
        level: u64,
        out: &mut Vec<Partition>,
    ) -> Result<()> {
        let (bytes, is_alone) = (
            part.bytes(),
            part.buckets().len() == 1 && level == 0 && out.is_empty(),
        );
        if part.rows() < 2
            || !(self.is_too_large(bytes, target, level) || is_alone && bytes > 4 * target)
        {
            out.push(part);
            return Ok(());
        }
        let whole = self.by_range(
            part,
            keys,
            columns,
            bytes.div_ceil(target).min(MOST_BUCKETS),
        )?;
        whole.buckets().try_for_each(|at| {
            self.split_by_range(
                whole.only(at..at + 1),
                keys,
                columns,
                target,
                level + 1,
                out,
            )
        })
    }

    fn by_hash(&self, part: Partition, partitioner: &Partitioner) -> Result<Partition> {
        self.scatter(self.runs(part), partitioner)
    }

    fn split_by_hash(
        &self,
        part: Partition,
        keys: &[Expr],
        columns: &[Column],
        target: usize,
        level: u64,
        out: &mut Vec<Partition>,
    ) -> Result<()> {
        let bytes = part.bytes();
        if !self.is_too_large(bytes, target, level) {
            out.push(part);
            return Ok(());
        }
        let buckets = bytes.div_ceil(target).clamp(2, MOST_BUCKETS);
        let whole = self.by_hash(
            part,
            &Partitioner::hash(keys, vec![], level, buckets, columns, &self.context.clock)?,
        )?;
        for buckets in merged(whole.buckets(), target, |buckets| {
            whole.only(buckets).bytes()
        }) {
            let part = whole.only(buckets);
            let level = if part.bytes() > bytes / 2 {
                DEEPEST_LEVEL
            } else {
                level
            };
            self.split_by_hash(part, keys, columns, target, level + 1, out)?;
        }
        Ok(())
    }

    /// Pairs the buckets of a join's sides. In each pair the smaller side is built.
    pub fn pair(
        &self,
        join: &Join,
        left_columns: &[Column],
        sides: [Partition; 2],
        level: u64,
        out: &mut Vec<Pair>,
    ) -> Result<()> {
        let bytes = |buckets: Range<usize>| {
            sides
                .each_ref()
                .map(|side| side.only(buckets.clone()).bytes())
        };
        let [left_total, right_total] = bytes(sides[0].buckets());
        let (target, probe_target) = (
            self.target(left_total.min(right_total), true),
            self.target(left_total.max(right_total), false),
        );
        let weight = |[left, right]: [usize; 2]| {
            left.min(right)
                .max((left.max(right) as f64 * target as f64 / probe_target as f64) as usize)
        };
        for buckets in merged(sides[0].buckets(), target, |buckets| weight(bytes(buckets))) {
            let ([left_bytes, right_bytes], [left, right]) = (
                bytes(buckets.clone()),
                sides.each_ref().map(|side| side.only(buckets.clone())),
            );
            let built = left_bytes.min(right_bytes);
            if self.is_too_large(built, target, level) && !join.keys.is_empty() {
                let buckets = built.div_ceil(target).clamp(2, MOST_BUCKETS);
                let split = |side: Partition, is_left: bool| {
                    let (keys, strict): (Vec<_>, _) = join
                        .keys
                        .iter()
                        .map(|key| {
                            (
                                if is_left { &key.left } else { &key.right }.clone(),
                                !key.nulls_match,
                            )
                        })
                        .unzip();
                    let columns = if is_left {
                        left_columns
                    } else {
                        &join.right_columns
                    };
                    self.by_hash(
                        side,
                        &Partitioner::hash(
                            &keys,
                            strict,
                            level,
                            buckets,
                            columns,
                            &self.context.clock,
                        )?,
                    )
                };
                let level = if level > 1 && built > left_total.min(right_total) / 2 {
                    DEEPEST_LEVEL
                } else {
                    level
                };
                self.pair(
                    join,
                    left_columns,
                    [split(left, true)?, split(right, false)?],
                    level + 1,
                    out,
                )?;
                continue;
            }
            let only_keys = |swapped| Roles::new(join, left_columns, swapped).builds_only_keys();
            let swapped = if built > self.context.sizes().largest_partition
                && only_keys(false) != only_keys(true)
            {
                only_keys(true)
            } else {
                left_bytes < right_bytes
            };
            let (probe, build) = if swapped {
                (right, left)
            } else {
                (left, right)
            };
            let is_shared = Roles::new(join, left_columns, swapped).can_share_probing()
                && probe.bytes() > 2 * probe_target.max(built);
            let probes = if is_shared {
                probe.into_runs(probe_target.max(built))
            } else {
                vec![probe]
            };
            out.extend(probes.into_iter().map(|probe| Pair {
                probe,
                build: build.clone(),
                swapped,
            }));
        }
        Ok(())
    }
}
