//! One task's part of a stage, done by the local runner.

use std::io::Write;

use mrsql_base::{Error, Result};
use mrsql_column::scan::Split;
use mrsql_column::sink::Destination;
use mrsql_engine::operators::order;
use mrsql_engine::run::{LocalRunner, Stored, sampling};
use mrsql_engine::shuffle::{Partition, Partitioner, Sample, SplitPoints};
use mrsql_planner::job::{self, Shuffle, StageId};

use super::frames::{cut_off, encode, write_frame};
use super::inbox::Inbox;
use super::messages::{Action, Input, Product, Rows, Size};

/// A task's splits are numbered from its own number times this, which keeps them in input order. It is a prime, so
/// that splits still take turns at any number of reducers.
const SPLITS_APART: usize = 1_000_003;

pub struct Share<'a> {
    pub runner: LocalRunner<'a>,
    pub id: StageId,
    pub task: usize,
    pub wave: usize,
    pub splits: Option<Vec<Split>>,
}

impl Share<'_> {
    pub fn perform(
        mut self,
        action: Action,
        mut inbox: Inbox,
        reducer: usize,
        output: &mut dyn Write,
    ) -> Result<Product> {
        let (job, context, first_split) = (
            self.runner.outputs.job,
            self.runner.outputs.context,
            self.task * SPLITS_APART,
        );
        let (stage, mut product) = (&job.stages[self.id], Product::default());
        let (keys, buckets, sampler) = match &stage.shuffle {
            Shuffle::Range {
                keys,
                partitions,
                sampler,
            } => (keys.as_slice(), *partitions, sampler.as_ref()),
            _ => (&[][..], 1, None),
        };
        let order = || order::Order::new(keys, &stage.columns, &context.clock);
        let by_range = |points: Sample| {
            let buckets = points.len() + 1;
            Ok::<_, Error>(Partitioner::range(SplitPoints::new(
                order()?,
                points,
                buckets,
            )?))
        };
        let kept_runs = |inbox: &mut Inbox| self.runner.settler(self.id).runs(inbox.take_rest());
        match action {
            Action::SampleTable => {
                let (splits, map) = (
                    self.splits.take().unwrap_or_default(),
                    sampler.unwrap_or(&stage.maps[0]),
                );
                product.sample =
                    sampling::of_table(map, &splits, keys, buckets, &self.runner.outputs)?;
            }
            Action::SampleRows(stride) => {
                product.sample =
                    sampling::of_runs(&kept_runs(&mut inbox), &order()?, stride, context)?
            }
            Action::Scatter(points) => {
                let partitioner = by_range(points)?.counting_from(first_split);
                let whole = self
                    .runner
                    .settler(self.id)
                    .scatter(kept_runs(&mut inbox), &partitioner)?;
                product.sizes = self.send(whole, 0, output)?;
            }
            Action::Write(writing) => {
                self.receive(inbox, reducer)?;
                let run = |destination: &dyn Destination| {
                    self.runner.map_only(
                        self.id,
                        self.splits.take(),
                        &Partitioner::SINGLE,
                        Some(destination),
                    )
                };
                product.parts = writing.stage(job.result_columns(), context, run)?;
            }
            Action::Keep | Action::Shuffle(_) => {
                self.receive(inbox, reducer)?;
                let (partitioner, first_bucket) = match action {
                    Action::Shuffle(Some(points)) => (by_range(points)?, 0),
                    Action::Shuffle(None) => (self.runner.partitioner(self.id, &[])?, 0),
                    _ => (Partitioner::SINGLE, self.task),
                };
                let whole = self.runner.map_only(
                    self.id,
                    self.splits.take(),
                    &partitioner.counting_from(first_split),
                    None,
                )?;
                product.sizes = self.send(whole, first_bucket, output)?;
            }
        }
        product.sample.count_from(first_split);
        let sums = self
            .runner
            .counters
            .iter()
            .map(|counters| Vec::from(counters.sums().map(|counter| counter.get())));
        product.counted = sums
            .enumerate()
            .filter(|(_, sums)| sums.iter().any(|sum| *sum > 0))
            .collect();
        Ok(product)
    }

    /// Makes what came the output of the stages that the map reads.
    fn receive(&mut self, mut inbox: Inbox, reducer: usize) -> Result<()> {
        let job = self.runner.outputs.job;
        let map = &job.stages[self.id].maps[0];
        for side in 0..self.id {
            let is_joined = map
                .steps
                .iter()
                .any(|step| step.as_join().is_some_and(|join| join.stage == side));
            // A stage that is only sifted by comes if it is small.
            if is_joined
                || (matches!(job.stages[side].shuffle, Shuffle::Broadcast { .. })
                    && inbox.has(side))
            {
                self.runner.outputs.stages[side] = Some(Stored::new(vec![inbox.take(side)]));
            }
        }
        match map.input {
            job::Input::Stage(input) => {
                let mut partitions = self
                    .runner
                    .settler(input)
                    .settle(&job.stages[input], inbox.take_rest())?;
                partitions
                    .iter_mut()
                    .for_each(|partition| partition.reducer = reducer);
                self.runner.outputs.stages[input] = Some(Stored::new(partitions));
            }
            job::Input::Rounds { anchor, .. } => {
                self.runner.outputs.rounds[anchor] = vec![inbox.take_rest()]
            }
            job::Input::Scan(_) | job::Input::Values(_) => {}
        }
        Ok(())
    }

    fn send(
        &self,
        whole: Partition,
        first_bucket: usize,
        mut output: &mut dyn Write,
    ) -> Result<Vec<(usize, Size)>> {
        let (mut sizes, mut count) = (vec![], 0);
        for at in whole.buckets() {
            let (bucket, mut size) = (first_bucket + at, Size::default());
            whole
                .only(at..at + 1)
                .for_each(self.runner.outputs.context, &mut |batch| {
                    size = Size {
                        rows: size.rows + batch.rows,
                        bytes: size.bytes + batch.bytes().max(batch.rows),
                    };
                    count += 1;
                    let frame = encode(&Input::Rows(Rows {
                        stage: self.id,
                        order: [self.wave, self.task, count],
                        batch,
                    }))?;
                    write_frame(&mut output, bucket.to_string().as_bytes())
                        .and_then(|()| write_frame(&mut output, &frame))
                        .map_err(cut_off)
                })?;
            sizes.extend((size.rows > 0).then_some((bucket, size)));
        }
        Ok(sizes)
    }
}
