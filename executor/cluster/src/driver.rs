//! The cluster's runner, which makes waves of tasks out of a job's stages.
//!
//! The [`Driver`] follows the same schedule as the local runner. Most stages are one wave. A sort takes
//! more, since its keys must be sampled before its rows can be dealt to ranges:
//!
//! ```text
//! sort of a table        sample the table  ->  map and shuffle
//! sort of other rows     map and keep      ->  sample the kept rows  ->  scatter them
//! ```
//!
//! Rows stay on the cluster, and the driver knows only how many each bucket has. It fetches just the
//! broadcast stages, which it hands to every task that needs them, and the job's result.

use std::borrow::Cow;
use std::sync::Arc;

use mrsql_base::report::{SplitTime, StageCounters};
use mrsql_base::{Context, Error, Result, locked};
use mrsql_column::scan::Scan;
use mrsql_engine::order::Order;
use mrsql_engine::run::rebalance::merge_neighbours;
use mrsql_engine::run::{Outputs, Schedule, StageRunner, sampling, too_big_to_broadcast};
use mrsql_engine::shuffle::{Partition, Sample};
use mrsql_formats::Writing;
use mrsql_formats::read::{Source, TextSource, split_sources};
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{self, Job, Map, Shuffle, StageId, Step};
use mrsql_storage::Part;

use crate::cluster::{Cluster, Feed};
use crate::feeds::{self, Sharing, WaveOutput, total_size};
use crate::frames::{Frame, decode, encode};
use crate::inbox::Inbox;
use crate::messages::{Action, Input, Origin, Rows, Size, StageWork, TaskResult, Work};
use crate::waves::{Tasks, Waves};

/// The most ranges that kept rows are scattered to.
const MAX_BUCKETS: usize = 4_096;
/// How much of a result the cluster's own driver holds at a time, unless one bucket is larger.
const FETCH_BYTES: usize = 64_000_000;

/// Runs a job, and brings its result here.
pub fn collect(
    cluster: &dyn Cluster,
    job: &Job,
    sources: &[Arc<dyn Source>],
    context: &Context,
) -> Result<Partition> {
    let driver = Driver::run(cluster, job, sources, context, None)?;
    driver.fetch(job.stages.len() - 1)
}

/// Runs a job whose tasks stage its result as files. It gives, in order, the files of one attempt at
/// each task.
pub fn write(
    cluster: &dyn Cluster,
    job: &Job,
    sources: &[Arc<dyn Source>],
    context: &Context,
    writing: &Writing,
) -> Result<Vec<Part>> {
    let driver = Driver::run(cluster, job, sources, context, Some(writing))?;
    Ok(driver.parts)
}

struct Driver<'a> {
    job: &'a Job,
    sources: &'a [Arc<dyn Source>],
    context: &'a Context<'a>,
    waves: Waves<'a>,
    counters: Vec<Arc<StageCounters>>,
    /// For each stage its output: that of one wave, or at the end of a recursion that of each round.
    outputs: Vec<Vec<WaveOutput>>,
    /// For each recursion's anchor, the rounds so far.
    rounds: Vec<Vec<WaveOutput>>,
    /// The broadcast stages that have been brought here.
    fetched: Outputs<'a>,
    /// How the last stage's rows are written, unless they are to be collected.
    writing: Option<&'a Writing>,
    /// The files that the last stage has staged.
    parts: Vec<Part>,
}

impl StageRunner for Driver<'_> {
    fn run_stage(&mut self, id: StageId) -> Result<()> {
        // In a loop, what was fetched of the last round is out of date.
        self.fetched.release(id);
        let tasks = self.tasks(id)?;
        let is_last = id + 1 == self.job.stages.len();
        if is_last && let Some(writing) = self.writing {
            self.parts = self.write_files(id, tasks, writing)?;
            return Ok(());
        }
        let output = self.map_and_shuffle(id, tasks)?;
        self.count_output(id, &output);
        self.outputs[id] = vec![output];
        Ok(())
    }

    fn has_rows(&self, id: StageId) -> bool {
        total_size(&self.outputs[id]).rows > 0
    }

    fn add_round(&mut self, anchor: StageId, stage: StageId) -> Result<()> {
        self.rounds[anchor].extend_from_slice(&self.outputs[stage]);
        Ok(())
    }

    fn end_rounds(&mut self, anchor: StageId, end: StageId) {
        self.outputs[end] = std::mem::take(&mut self.rounds[anchor]);
    }

    /// The cluster keeps its copy until the job ends, since it may have to compute a later stage
    /// again.
    fn release(&mut self, id: StageId) {
        self.fetched.release(id);
    }
}

impl<'a> Driver<'a> {
    /// Runs all the job's stages. Their output stays on the cluster until the driver is dropped.
    fn run(
        cluster: &'a dyn Cluster,
        job: &'a Job,
        sources: &'a [Arc<dyn Source>],
        context: &'a Context,
        writing: Option<&'a Writing>,
    ) -> Result<Self> {
        let schedule = Schedule::new(job, context);
        let mut driver = Driver {
            job,
            sources,
            context,
            waves: Waves::new(cluster, context)?,
            counters: schedule.counters.clone(),
            outputs: vec![vec![]; job.stages.len()],
            rounds: vec![vec![]; job.stages.len()],
            fetched: Outputs::new(job, split_sources(sources), context),
            writing,
            parts: vec![],
        };
        schedule.run(&mut driver)?;
        Ok(driver)
    }

    /// The tasks that map a stage's input.
    fn tasks(&mut self, id: StageId) -> Result<Tasks> {
        // The broadcasts come first, since a scan skips splits by their runtime filters.
        let mut tasks = Tasks::sharing(self.broadcasts(id)?);
        for (index, map) in self.job.stages[id].maps.iter().enumerate() {
            tasks.add(index, self.feeds(id, map)?);
        }
        Ok(tasks)
    }

    /// The rows of the broadcast stages that a stage joins with or filters by.
    fn broadcasts(&mut self, id: StageId) -> Result<Vec<Frame>> {
        let mut frames = vec![];
        for stage in self.job.stages[id].needs() {
            if !self.should_broadcast(stage, id)? {
                continue;
            }
            if !self.fetched.has(stage) {
                let rows = self.fetch(stage)?;
                self.fetched.store(stage, vec![rows]);
            }
            self.fetched
                .rows(stage)?
                .for_each(self.context, &mut |batch| {
                    let origin = Origin {
                        sequence: frames.len(),
                        ..Origin::default()
                    };
                    let rows = Rows {
                        stage,
                        origin,
                        batch,
                    };
                    frames.push(encode(&Input::Rows(rows))?);
                    Ok(())
                })?;
        }
        Ok(frames)
    }

    /// Whether every task of `reader` is to get the rows of `stage`. If they have proved too many, a
    /// runtime filter does without them, and a join is planned again if it can be shuffled.
    fn should_broadcast(&self, stage: StageId, reader: StageId) -> Result<bool> {
        let Shuffle::Broadcast { .. } = self.job.stages[stage].shuffle else {
            return Ok(false);
        };
        let bytes = total_size(&self.outputs[stage]).bytes;
        if bytes <= self.waves.sizing.task_sizes.largest_broadcast {
            return Ok(true);
        }
        let steps = self.job.stages[reader]
            .maps
            .iter()
            .flat_map(|map| &map.steps);
        let mut joins = steps.filter_map(Step::as_join);
        let Some(join) = joins.find(|join| join.stage == stage) else {
            return Ok(false);
        };
        match too_big_to_broadcast(self.job, join) {
            Some(plan_again) => Err(plan_again),
            None => Ok(true),
        }
    }

    /// The tasks that read the input of one of a stage's maps.
    fn feeds(&self, id: StageId, map: &Map) -> Result<Vec<Feed>> {
        let read = |outputs: &[WaveOutput], sharing| {
            self.counters[id].work.add(total_size(outputs).bytes);
            feeds::of_outputs(outputs, sharing, &self.waves.sizing)
        };
        Ok(match &map.input {
            job::Input::Values(_) => vec![feeds::of_values()?],
            job::Input::Scan(table) => vec![self.table_feed(id, map, table.id)?],
            job::Input::Stage(input) => match map.shuffled_join(&self.job.stages) {
                Some(join) => {
                    let mut both_sides = self.outputs[*input].clone();
                    both_sides.extend_from_slice(&self.outputs[join.stage]);
                    read(&both_sides, Sharing::Any)
                }
                None => read(&self.outputs[*input], self.sharing(*input, map)),
            },
            job::Input::Rounds { anchor, all } => {
                let rounds = &self.rounds[*anchor];
                let first = if *all { 0 } else { rounds.len() - 1 };
                read(&rounds[first..], Sharing::AllOrNone)
            }
        })
    }

    fn table_feed(&self, id: StageId, map: &Map, table: usize) -> Result<Feed> {
        let source = self.sources[table].as_ref();
        let scan = Scan::new(
            source,
            table,
            map,
            &self.job.stages[id].mapped_columns(),
            &self.fetched,
            self.context,
            &self.counters[id],
        )?;
        feeds::of_table(source, scan.splits()?, &self.waves.sizing)
    }

    /// Which of the buckets of the stage `input` may share a task of the map that reads them.
    fn sharing(&self, input: StageId, reader: &Map) -> Sharing {
        match self.job.stages[input].shuffle {
            // A program must see the whole of a sort.
            Shuffle::Range { .. } if reader.runs_a_program() => Sharing::Always,
            Shuffle::Hash { .. } | Shuffle::Range { .. } if self.job.fixed_reducers => {
                Sharing::Never
            }
            Shuffle::Distribute { .. } => Sharing::Never,
            Shuffle::Hash { .. } => Sharing::Any,
            _ => Sharing::AllOrNone,
        }
    }

    /// Runs the wave, or the waves, that leave a stage's rows in the buckets of its shuffle.
    fn map_and_shuffle(&self, id: StageId, tasks: Tasks) -> Result<WaveOutput> {
        match &self.job.stages[id].shuffle {
            Shuffle::None => self.keep(id, tasks),
            Shuffle::Broadcast { .. } | Shuffle::Gather => {
                self.shuffle(id, Action::Shuffle, tasks, 1)
            }
            Shuffle::Hash { partitions, .. } => {
                self.shuffle(id, Action::Shuffle, tasks, *partitions)
            }
            Shuffle::Distribute { reducers, .. } => {
                self.shuffle(id, Action::Shuffle, tasks, *reducers)
            }
            Shuffle::Range {
                keys,
                partitions: buckets @ 2..,
                sampler: Some(_),
            } => {
                let points =
                    self.split_points(id, keys, Action::SampleTable, tasks.clone(), *buckets)?;
                self.shuffle(id, Action::ShuffleByRange(points), tasks, *buckets)
            }
            Shuffle::Range {
                keys, partitions, ..
            } => self.keep_and_scatter(id, keys, tasks, *partitions),
        }
    }

    /// Runs a wave that writes to so many buckets.
    fn shuffle(
        &self,
        id: StageId,
        action: Action,
        tasks: Tasks,
        bucket_count: usize,
    ) -> Result<WaveOutput> {
        let mut buckets = vec![Size::default(); bucket_count];
        let work = self.work(id, action);
        let wave = self
            .waves
            .run(work, tasks, bucket_count, &mut |task, result| {
                for &(bucket, size) in &result.bucket_sizes {
                    buckets[bucket].add(size);
                }
                self.count_task(id, task, result)
            })?;
        Ok(WaveOutput { wave, buckets })
    }

    /// Runs a wave in which each task has a bucket to itself, so that the rows stay in input order.
    fn keep(&self, id: StageId, tasks: Tasks) -> Result<WaveOutput> {
        let bucket_count = tasks.count();
        self.shuffle(id, Action::Keep, tasks, bucket_count)
    }

    /// A range shuffle of rows that cannot be sampled before they are computed.
    fn keep_and_scatter(
        &self,
        id: StageId,
        keys: &[SortKey],
        tasks: Tasks,
        planned_buckets: usize,
    ) -> Result<WaveOutput> {
        let kept = self.keep(id, tasks)?;
        let size = kept.size();
        let sizing = &self.waves.sizing;
        let buckets = if self.job.fixed_reducers {
            planned_buckets
        } else {
            match sizing.tasks_for(size.bytes) {
                // One task will sort all the rows, and so needs no ranges.
                1 => return Ok(kept),
                tasks => tasks.min(MAX_BUCKETS),
            }
        };

        let mut tasks = Tasks::default();
        tasks.add(0, feeds::of_outputs(&[kept], Sharing::AllOrNone, sizing));
        let stride = sampling::stride(size.rows, buckets);
        let sampling = Action::SampleKeptRows { stride };
        let points = self.split_points(id, keys, sampling, tasks.clone(), buckets)?;
        self.shuffle(id, Action::ScatterKeptRows(points), tasks, buckets)
    }

    /// Runs a wave that samples, and gives the keys that part its samples into so many buckets.
    fn split_points(
        &self,
        id: StageId,
        keys: &[SortKey],
        sampling: Action,
        tasks: Tasks,
        buckets: usize,
    ) -> Result<Sample> {
        let work = self.work(id, sampling);
        let samples = self
            .waves
            .gather(work, tasks, |_, result| Ok(result.sample))?;
        let sample = samples
            .into_iter()
            .fold(Sample::default(), Sample::followed_by);
        let order = Order::new(keys, &self.job.stages[id].columns, &self.context.clock)?;
        sample.quantiles(&order, buckets)
    }

    fn write_files(&self, id: StageId, tasks: Tasks, writing: &Writing) -> Result<Vec<Part>> {
        let work = self.work(id, Action::Write(writing.clone()));
        let parts_by_task = self.waves.gather(work, tasks, |task, mut result| {
            let parts = std::mem::take(&mut result.parts);
            self.count_task(id, task, result)?;
            Ok(parts)
        })?;
        Ok(parts_by_task.into_iter().flatten().collect())
    }

    fn work(&self, id: StageId, action: Action) -> Work<'a> {
        Work::Stage(StageWork {
            job: Cow::Borrowed(self.job),
            id,
            action: Box::new(action),
        })
    }

    /// Adds one task's figures to the job's, and its rejected records to its table's.
    fn count_task(&self, id: StageId, task: usize, result: TaskResult) -> Result<()> {
        for counts in &result.counts {
            counts.add_to(&self.counters[counts.stage]);
        }
        // Where and when the task really ran is not known, so the timeline shows a likely place.
        let end = self.context.began.elapsed().as_micros() as usize;
        self.counters[id].time(SplitTime {
            thread: task % self.waves.sizing.slots,
            start: end.saturating_sub(result.microseconds),
            end,
        });
        if let Some(table) = result.table
            && let Some(text) = self.sources[table].downcast::<TextSource>()
        {
            text.add_rejects(result.findings)?;
        }
        Ok(())
    }

    fn count_output(&self, id: StageId, output: &WaveOutput) {
        let counters = &self.counters[id];
        let size = output.size();
        counters.shuffle_rows.add(size.rows);
        counters.shuffle_bytes.add(size.bytes);
        if !matches!(self.job.stages[id].shuffle, Shuffle::None) {
            let row_counts = output.buckets.iter().map(|bucket| bucket.rows);
            *locked(&counters.partition_rows) = row_counts.collect();
        }
    }

    /// Brings a stage's rows here, in input order.
    fn fetch(&self, id: StageId) -> Result<Partition> {
        let mut inbox = Inbox::new(self.context, &self.counters[id]);
        for output in &self.outputs[id] {
            if output.size().rows > 0 {
                self.fetch_into(&mut inbox, output)?;
            }
        }
        let rows = inbox.take_rest();
        if rows.rows() != total_size(&self.outputs[id]).rows {
            return Err(Error::resources(
                "an executor was lost, and its tasks did not give the same rows again",
            ));
        }
        Ok(rows)
    }

    fn fetch_into(&self, inbox: &mut Inbox, output: &WaveOutput) -> Result<()> {
        let bytes_of = |bucket: usize| output.buckets[bucket].bytes;
        for buckets in merge_neighbours(0..output.buckets.len(), FETCH_BYTES, bytes_of) {
            for frame in self.waves.fetch(output.wave, buckets)? {
                let Input::Rows(rows) = decode(&frame)? else {
                    return Err(Error::internal("a bucket holds no rows"));
                };
                inbox.add(rows)?;
            }
        }
        Ok(())
    }
}
