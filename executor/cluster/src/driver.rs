//! The cluster's runner: each stage is a wave of tasks, after those that sample for it.

use std::borrow::Cow;
use std::sync::Arc;

use mrsql_base::report::{SplitTime, StageCounters};
use mrsql_base::settings::Settings;
use mrsql_base::{Context, Error, Result, locked};
use mrsql_column::scan::Scan;
use mrsql_engine::operators::order::Order;
use mrsql_engine::run::{Outputs, Runner, Schedule, Stored, sampling, too_big_to_broadcast};
use mrsql_engine::shuffle::{Partition, Sample};
use mrsql_formats::Writing;
use mrsql_formats::read::{Source, TextSource, split_sources};
use mrsql_planner::Tuning;
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{self, Job, Map, Shuffle, StageId};
use mrsql_storage::Part;

use super::feeds::{self, Output, Sharing, Sizing, total};
use super::frames::{decode, encode};
use super::inbox::Inbox;
use super::messages::{Action, Input, Product, Rows, Size, Work};
use super::waves::{Tasks, Waves};
use super::{Cluster, Feed, Frame};

const MOST_BUCKETS: usize = 4_096;
/// How much of a result the cluster's own driver holds at a time, unless one bucket is larger.
const FETCH_BYTES: usize = 64_000_000;

/// Shapes jobs for tasks that are processes: fewer and larger than threads would take.
pub fn tune(cluster: &dyn Cluster, settings: &Settings, tuning: Tuning) -> Result<Tuning> {
    let sizing = Sizing::new(cluster, settings)?;
    Ok(Tuning {
        threads: sizing.slots.div_ceil(2),
        partition_bytes: settings.partition_size.unwrap_or(sizing.largest_task()),
        broadcast_bytes: sizing.sizes.largest_broadcast / 2,
        ..tuning
    })
}

/// Runs a job, and brings its result here.
pub fn collect(
    cluster: &dyn Cluster,
    job: &Job,
    sources: &[Arc<dyn Source>],
    context: &Context,
) -> Result<Partition> {
    Driver::run(cluster, job, sources, context, None)?.fetch(job.stages.len() - 1)
}

/// Runs a job whose tasks stage its result as files. Those of one attempt at each task are given, in order.
pub fn write(
    cluster: &dyn Cluster,
    job: &Job,
    sources: &[Arc<dyn Source>],
    context: &Context,
    writing: &Writing,
) -> Result<Vec<Part>> {
    Ok(Driver::run(cluster, job, sources, context, Some(writing))?.parts)
}

struct Driver<'a> {
    job: &'a Job,
    sources: &'a [Arc<dyn Source>],
    waves: Waves<'a>,
    counters: Vec<Arc<StageCounters>>,
    writing: Option<&'a Writing>,
    /// For each stage its output, which for a recursion is that of each round.
    outputs: Vec<Vec<Output>>,
    rounds: Vec<Vec<Output>>,
    /// The broadcast stages that have been brought here.
    held: Outputs<'a>,
    parts: Vec<Part>,
}

impl Runner for Driver<'_> {
    fn run_stage(&mut self, id: StageId) -> Result<()> {
        self.held.stages[id] = None;
        let tasks = self.tasks(id)?;
        if let Some(writing) = self.writing.filter(|_| id + 1 == self.job.stages.len()) {
            let parts = |task, mut product: Product| {
                let parts = std::mem::take(&mut product.parts);
                self.account(id, task, product).map(|()| parts)
            };
            let parts =
                self.waves
                    .gather(self.work(id, Action::Write(writing.clone())), tasks, parts)?;
            self.parts = parts.into_iter().flatten().collect();
            return Ok(());
        }
        let output = match &self.job.stages[id].shuffle {
            Shuffle::Range {
                keys,
                partitions: buckets @ 2..,
                sampler: Some(_),
            } => {
                let points =
                    self.split_points(id, keys, Action::SampleTable, tasks.clone(), *buckets)?;
                self.shuffle(id, Action::Shuffle(Some(points)), tasks, *buckets)?
            }
            Shuffle::Range {
                keys, partitions, ..
            } => self.keep_and_scatter(id, keys, tasks, *partitions)?,
            Shuffle::None => self.keep(id, tasks)?,
            Shuffle::Hash {
                partitions: buckets,
                ..
            }
            | Shuffle::Distribute {
                reducers: buckets, ..
            } => self.shuffle(id, Action::Shuffle(None), tasks, *buckets)?,
            Shuffle::Broadcast { .. } | Shuffle::Gather => {
                self.shuffle(id, Action::Shuffle(None), tasks, 1)?
            }
        };
        let (counters, size) = (&self.counters[id], total([&output]));
        counters.shuffle_rows.add(size.rows);
        counters.shuffle_bytes.add(size.bytes);
        if !matches!(self.job.stages[id].shuffle, Shuffle::None) {
            *locked(&counters.partition_rows) =
                output.buckets.iter().map(|bucket| bucket.rows).collect();
        }
        self.outputs[id] = vec![output];
        Ok(())
    }

    fn has_rows(&self, id: StageId) -> bool {
        total(&self.outputs[id]).rows > 0
    }

    fn add_round(&mut self, anchor: StageId, stage: StageId) -> Result<()> {
        self.rounds[anchor].extend_from_slice(&self.outputs[stage]);
        Ok(())
    }

    fn end_rounds(&mut self, anchor: StageId, end: StageId) {
        self.outputs[end] = std::mem::take(&mut self.rounds[anchor]);
    }

    /// The cluster keeps the output until the job ends, since it may have to compute a later one again.
    fn release(&mut self, id: StageId) {
        self.held.stages[id] = None;
    }
}

impl<'a> Driver<'a> {
    fn run(
        cluster: &'a dyn Cluster,
        job: &'a Job,
        sources: &'a [Arc<dyn Source>],
        context: &'a Context,
        writing: Option<&'a Writing>,
    ) -> Result<Self> {
        let (schedule, nothing) = (Schedule::new(job, context), vec![vec![]; job.stages.len()]);
        let mut driver = Driver {
            job,
            sources,
            waves: Waves::new(cluster, context)?,
            counters: schedule.counters.clone(),
            writing,
            outputs: nothing.clone(),
            rounds: nothing,
            held: Outputs::new(job, split_sources(sources), context),
            parts: vec![],
        };
        schedule.run(&mut driver).map(|()| driver)
    }

    fn work(&self, id: StageId, action: Action) -> Work<'a> {
        Work::Stage {
            job: Cow::Borrowed(self.job),
            id,
            action: Box::new(action),
        }
    }

    fn tasks(&mut self, id: StageId) -> Result<Tasks> {
        let mut tasks = Tasks {
            feeds: vec![],
            sides: self.sides(id)?,
        };
        for (at, map) in self.job.stages[id].maps.iter().enumerate() {
            tasks
                .feeds
                .extend(self.feeds(id, map)?.into_iter().map(|feed| (at, feed)));
        }
        Ok(tasks)
    }

    /// The broadcast stages that a stage joins with or sifts by.
    fn sides(&mut self, id: StageId) -> Result<Vec<Frame>> {
        let (job, mut frames) = (self.job, vec![]);
        let steps = || job.stages[id].maps.iter().flat_map(|map| &map.steps);
        for stage in job.stages[id].needs() {
            if !matches!(job.stages[stage].shuffle, Shuffle::Broadcast { .. }) {
                continue;
            }
            if total(&self.outputs[stage]).bytes > self.waves.sizing.sizes.largest_broadcast {
                match steps().find_map(|step| step.as_join().filter(|join| join.stage == stage)) {
                    Some(join) => too_big_to_broadcast(job, join).map_or(Ok(()), Err)?,
                    None => continue,
                }
            }
            if self.held.stages[stage].is_none() {
                self.held.stages[stage] = Some(Stored::new(vec![self.fetch(stage)?]));
            }
            self.held.of(stage)?.partitions[0].for_each(self.waves.context, &mut |batch| {
                encode(&Input::Rows(Rows {
                    stage,
                    order: [0, 0, frames.len()],
                    batch,
                }))
                .map(|frame| frames.push(frame))
            })?;
        }
        Ok(frames)
    }

    fn feeds(&self, id: StageId, map: &Map) -> Result<Vec<Feed>> {
        let (stages, context, sizing) = (&self.job.stages, self.waves.context, &self.waves.sizing);
        let (outputs, sharing) = match (&map.input, map.shuffled_join(stages)) {
            (job::Input::Values(_), _) => return Ok(vec![feeds::of_values()?]),
            (job::Input::Scan(table), _) => {
                let scan = Scan::new(
                    self.sources[table.id].as_ref(),
                    table.id,
                    map,
                    &stages[id].mapped_columns(),
                    &self.held,
                    context,
                    &self.counters[id],
                )?;
                return Ok(vec![feeds::of_table(
                    self.sources[table.id].as_ref(),
                    scan.splits()?,
                    sizing,
                )?]);
            }
            (job::Input::Stage(left), Some(join)) => (
                [&self.outputs[*left][..], &self.outputs[join.stage]].concat(),
                Sharing::Any,
            ),
            (job::Input::Stage(input), None) => {
                let sharing = match stages[*input].shuffle {
                    Shuffle::Range { .. } if map.runs_a_program() => Sharing::Always,
                    Shuffle::Hash { .. } | Shuffle::Range { .. } if self.job.fixed_reducers => {
                        Sharing::Never
                    }
                    Shuffle::Distribute { .. } => Sharing::Never,
                    Shuffle::Hash { .. } => Sharing::Any,
                    _ => Sharing::AllOrNone,
                };
                (self.outputs[*input].clone(), sharing)
            }
            (job::Input::Rounds { anchor, all }, _) => {
                let rounds = &self.rounds[*anchor];
                (
                    rounds[if *all { 0 } else { rounds.len() - 1 }..].to_vec(),
                    Sharing::AllOrNone,
                )
            }
        };
        self.counters[id].work.add(total(&outputs).bytes);
        Ok(feeds::of_outputs(&outputs, sharing, sizing))
    }

    fn account(&self, id: StageId, task: usize, product: Product) -> Result<()> {
        for (stage, sums) in product.counted {
            self.counters[stage]
                .sums()
                .into_iter()
                .zip(sums)
                .for_each(|(counter, sum)| counter.add(sum));
        }
        let end = self.waves.context.began.elapsed().as_micros() as usize;
        let thread = task % self.waves.sizing.slots;
        self.counters[id].time(SplitTime {
            thread,
            start: end.saturating_sub(product.microseconds),
            end,
        });
        let text = product
            .table
            .and_then(|table| self.sources[table].downcast::<TextSource>());
        text.map_or(Ok(()), |text| text.add_rejects(product.findings))
    }

    fn shuffle(&self, id: StageId, action: Action, tasks: Tasks, buckets: usize) -> Result<Output> {
        let mut sizes = vec![Size::default(); buckets];
        let wave = self.waves.run(
            self.work(id, action),
            tasks,
            buckets,
            &mut |task, product| {
                for (bucket, Size { rows, bytes }) in &product.sizes {
                    sizes[*bucket].rows += rows;
                    sizes[*bucket].bytes += bytes;
                }
                self.account(id, task, product)
            },
        )?;
        Ok(Output {
            wave,
            buckets: sizes,
        })
    }

    fn keep(&self, id: StageId, tasks: Tasks) -> Result<Output> {
        let buckets = tasks.count();
        self.shuffle(id, Action::Keep, tasks, buckets)
    }

    /// A range shuffle of rows that cannot be sampled before they are computed. Few rows need none.
    fn keep_and_scatter(
        &self,
        id: StageId,
        keys: &[SortKey],
        tasks: Tasks,
        planned: usize,
    ) -> Result<Output> {
        let (kept, sizing) = (self.keep(id, tasks)?, &self.waves.sizing);
        let Size { rows, bytes } = total([&kept]);
        let buckets = match sizing.tasks_for(bytes) {
            _ if self.job.fixed_reducers => planned,
            1 => return Ok(kept),
            tasks => tasks.min(MOST_BUCKETS),
        };
        let feeds = feeds::of_outputs(&[kept], Sharing::AllOrNone, sizing);
        let tasks = Tasks {
            feeds: feeds.into_iter().map(|feed| (0, feed)).collect(),
            sides: vec![],
        };
        let points = self.split_points(
            id,
            keys,
            Action::SampleRows(sampling::stride(rows, buckets)),
            tasks.clone(),
            buckets,
        )?;
        self.shuffle(id, Action::Scatter(points), tasks, buckets)
    }

    fn split_points(
        &self,
        id: StageId,
        keys: &[SortKey],
        action: Action,
        tasks: Tasks,
        buckets: usize,
    ) -> Result<Sample> {
        let samples =
            self.waves.gather(
                self.work(id, action),
                tasks,
                |_, product| Ok(product.sample),
            )?;
        let order = Order::new(
            keys,
            &self.job.stages[id].columns,
            &self.waves.context.clock,
        )?;
        samples
            .into_iter()
            .fold(Sample::default(), Sample::followed_by)
            .thinned(&order, buckets)
    }

    fn fetch(&self, id: StageId) -> Result<Partition> {
        let context = self.waves.context;
        let mut inbox = Inbox::new(context, &self.counters[id]);
        for Output { wave, buckets } in self.outputs[id]
            .iter()
            .filter(|output| total([*output]).rows > 0)
        {
            for some in mrsql_engine::run::merged(0..buckets.len(), FETCH_BYTES, |one| {
                buckets[one.start].bytes
            }) {
                for frame in self.waves.fetch(*wave, some)? {
                    let Input::Rows(rows) = decode(&frame)? else {
                        return Err(Error::internal("a bucket holds no rows"));
                    };
                    inbox.add(rows)?;
                }
            }
        }
        let rows = inbox.take_rest();
        match rows.rows() == total(&self.outputs[id]).rows {
            true => Ok(rows),
            false => Err(Error::resources(
                "an executor was lost, and its tasks did not give the same rows again",
            )),
        }
    }
}
