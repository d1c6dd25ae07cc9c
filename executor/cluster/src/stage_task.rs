//! One task's share of a stage, done by the local runner.
//!
//! A [`StageTask`] makes the rows that it was sent look like the outputs of earlier stages. The local
//! runner then maps, combines, rebalances and spills as it does on one machine. What it has shuffled
//! is written out, bucket by bucket, for the cluster to move.

use std::io::Write;

use mrsql_base::Result;
use mrsql_column::scan::Split;
use mrsql_engine::order::Order;
use mrsql_engine::run::rebalance::Reshuffler;
use mrsql_engine::run::{LocalRunner, sampling};
use mrsql_engine::shuffle::{Partition, Partitioner, Sample, SplitPoints};
use mrsql_formats::Writing;
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{self, Shuffle, Stage, StageId, Step};
use mrsql_storage::Part;

use crate::frames::{encode, write_to_bucket};
use crate::inbox::Inbox;
use crate::messages::{Action, Input, Origin, Rows, Size, StageCounts, TaskResult};

/// A task's splits are numbered from its own number times this, which keeps them in input order. It
/// is a prime, so that splits still take turns at any number of reducers.
const SPLIT_NUMBERS_PER_TASK: usize = 1_000_003;

pub struct StageTask<'a> {
    /// In this runner's job, the stage has only the map that this task runs.
    pub runner: LocalRunner<'a>,
    pub id: StageId,
    pub wave: usize,
    /// The task's number in its wave.
    pub task: usize,
    /// The task's number in its feed, which is that of the reducer whose rows it reads.
    pub reducer: usize,
    /// The task's splits, if it reads a table.
    pub splits: Option<Vec<Split>>,
    /// The rows of earlier stages that the task was sent.
    pub inbox: Inbox<'a>,
}

impl<'a> StageTask<'a> {
    /// Does the work, and writes any shuffled rows to `output`.
    pub fn perform(mut self, action: Action, output: &mut dyn Write) -> Result<TaskResult> {
        let mut result = TaskResult::default();
        match action {
            Action::Shuffle => {
                let partitioner = self.runner.partitioner(self.id, &[])?;
                let rows = self.map(partitioner)?;
                result.bucket_sizes = self.send(&rows, 0, output)?;
            }
            Action::ShuffleByRange(points) => {
                let rows = self.map(self.range_partitioner(points)?)?;
                result.bucket_sizes = self.send(&rows, 0, output)?;
            }
            Action::Keep => {
                let rows = self.map(Partitioner::SINGLE)?;
                result.bucket_sizes = self.send(&rows, self.task, output)?;
            }
            Action::Write(writing) => result.parts = self.write_files(&writing)?,
            Action::SampleTable => result.sample = self.sample_table()?,
            Action::SampleKeptRows { stride } => result.sample = self.sample_kept_rows(stride)?,
            Action::ScatterKeptRows(points) => {
                let rows = self.scatter_kept_rows(points)?;
                result.bucket_sizes = self.send(&rows, 0, output)?;
            }
        }
        result.sample.count_from(self.first_split());
        for (stage, counters) in self.runner.counters.iter().enumerate() {
            let counts = StageCounts::new(stage, counters);
            if !counts.are_zero() {
                result.counts.push(counts);
            }
        }
        Ok(result)
    }

    fn stage(&self) -> &'a Stage {
        &self.runner.outputs.job.stages[self.id]
    }

    /// The number, in the whole stage, of this task's split 0.
    fn first_split(&self) -> usize {
        self.task * SPLIT_NUMBERS_PER_TASK
    }

    /// Runs the map, and gives its rows in the partitioner's buckets.
    fn map(&mut self, partitioner: Partitioner) -> Result<Partition> {
        self.store_inputs()?;
        let partitioner = partitioner.counting_from(self.first_split());
        self.runner
            .map_only(self.id, self.splits.take(), &partitioner, None)
    }

    /// Runs the map, and stages its rows as files.
    fn write_files(&mut self, writing: &Writing) -> Result<Vec<Part>> {
        self.store_inputs()?;
        let splits = self.splits.take();
        let outputs = &self.runner.outputs;
        writing.stage(
            outputs.job.result_columns(),
            outputs.context,
            |destination| {
                self.runner
                    .map_only(self.id, splits, &Partitioner::SINGLE, Some(destination))
            },
        )
    }

    /// Makes the rows that were sent the outputs of the stages that the map reads.
    fn store_inputs(&mut self) -> Result<()> {
        for earlier in 0..self.id {
            if self.is_side_input(earlier) {
                let rows = self.inbox.take(earlier);
                self.runner.outputs.store(earlier, vec![rows]);
            }
        }
        // What is left is the map's own input. It may be labelled with several stages, as a
        // recursion's rounds are.
        match self.stage().maps[0].input {
            job::Input::Stage(input) => {
                let rows = self.inbox.take_rest();
                let mut partitions = self.runner.rebalancer(input).rebalance(rows)?;
                for partition in &mut partitions {
                    partition.reducer = self.reducer;
                }
                self.runner.outputs.store(input, partitions);
            }
            job::Input::Rounds { anchor, .. } => {
                self.runner.outputs.rounds[anchor] = vec![self.inbox.take_rest()];
            }
            job::Input::Scan(_) | job::Input::Values(_) => {}
        }
        Ok(())
    }

    /// Whether the map joins with a stage, even an empty one, or was sent it for a runtime filter.
    fn is_side_input(&self, stage: StageId) -> bool {
        let mut joins = self.stage().maps[0].steps.iter().filter_map(Step::as_join);
        let is_joined = joins.any(|join| join.stage == stage);
        let shuffle = &self.runner.outputs.job.stages[stage].shuffle;
        let is_broadcast = matches!(shuffle, Shuffle::Broadcast { .. });
        is_joined || (is_broadcast && self.inbox.has(stage))
    }

    /// The keys of the stage's range shuffle.
    fn sort_keys(&self) -> &'a [SortKey] {
        match &self.stage().shuffle {
            Shuffle::Range { keys, .. } => keys,
            _ => &[],
        }
    }

    fn order(&self) -> Result<Order> {
        let clock = &self.runner.outputs.context.clock;
        Order::new(self.sort_keys(), &self.stage().columns, clock)
    }

    fn range_partitioner(&self, points: Sample) -> Result<Partitioner> {
        let buckets = points.key_count() + 1;
        let points = SplitPoints::new(self.order()?, points, buckets)?;
        Ok(Partitioner::range(points))
    }

    fn sample_table(&mut self) -> Result<Sample> {
        let Shuffle::Range {
            keys,
            partitions,
            sampler: Some(sampler),
        } = &self.stage().shuffle
        else {
            return Ok(Sample::default());
        };
        let splits = self.splits.take().unwrap_or_default();
        sampling::of_table(sampler, &splits, keys, *partitions, &self.runner.outputs)
    }

    fn sample_kept_rows(&mut self, stride: usize) -> Result<Sample> {
        let runs = self.kept_runs();
        sampling::of_runs(&runs, &self.order()?, stride, self.runner.outputs.context)
    }

    fn scatter_kept_rows(&mut self, points: Sample) -> Result<Partition> {
        let partitioner = self.range_partitioner(points)?;
        let partitioner = partitioner.counting_from(self.first_split());
        let runs = self.kept_runs();
        self.reshuffler().scatter(runs, &partitioner)
    }

    /// The rows that the stage kept. Sampling and scattering must cut them alike, since a split point
    /// has its row's position.
    fn kept_runs(&mut self) -> Vec<Partition> {
        let rows = self.inbox.take_rest();
        self.reshuffler().runs(rows)
    }

    fn reshuffler(&self) -> Reshuffler<'_> {
        Reshuffler::new(self.runner.outputs.context, &self.runner.counters[self.id])
    }

    /// Writes the rows to the wave's buckets, from `first_bucket` on, and says how much each got.
    fn send(
        &self,
        rows: &Partition,
        first_bucket: usize,
        output: &mut dyn Write,
    ) -> Result<Vec<(usize, Size)>> {
        let context = self.runner.outputs.context;
        let mut bucket_sizes = vec![];
        let mut sequence = 0;
        for local_bucket in rows.buckets() {
            let bucket = first_bucket + local_bucket;
            let mut size = Size::default();
            rows.bucket(local_bucket).for_each(context, &mut |batch| {
                size.rows += batch.rows;
                // Rows without columns still count for something.
                size.bytes += batch.bytes().max(batch.rows);
                sequence += 1;
                let origin = Origin {
                    wave: self.wave,
                    task: self.task,
                    sequence,
                };
                let message = Input::Rows(Rows {
                    stage: self.id,
                    origin,
                    batch,
                });
                write_to_bucket(output, &bucket.to_string(), &encode(&message)?)
            })?;
            if size.rows > 0 {
                bucket_sizes.push((bucket, size));
            }
        }
        Ok(bucket_sizes)
    }
}
