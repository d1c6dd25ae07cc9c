//! The local runner: each stage's tasks on the session's threads.
//!
//! For each stage, the [`LocalRunner`] prepares the join tables and runtime filters, opens the scans
//! and chooses a partitioner. It then runs a task on each thread until the splits are used up, and
//! rebalances what they have shuffled. A cluster's task uses the same runner for its share of a stage.

use std::sync::{Arc, Mutex};

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result, locked};
use mrsql_column::scan::{self, KeyFilters, Scan, SplitSource};
use mrsql_column::sink::{Destination, Sink};
use mrsql_planner::job::{Combine, Input, Job, Join, Shuffle, Stage, StageId, Step};
use rayon::prelude::*;

use super::combine::Combiner;
use super::inputs::StageInputs;
use super::outputs::{Outputs, too_big_to_broadcast};
use super::queue::Queue;
use super::rebalance::Rebalancer;
use super::sampling;
use super::schedule::{Schedule, StageRunner};
use super::task::Task;
use crate::operators::SideInputs;
use crate::order::Order;
use crate::shuffle::{BlockWriter, HashKeys, Partition, Partitioner, SplitPoints};

/// Runs a job, whose tables' `sources` come by table id. It gives the stored result, which is empty
/// if the rows went to a `destination`.
pub fn run(
    job: &Job,
    sources: Vec<Arc<dyn SplitSource>>,
    context: &Context,
    destination: Option<&dyn Destination>,
) -> Result<Partition> {
    let schedule = Schedule::new(job, context);
    let mut runner = LocalRunner::new(job, sources, context, schedule.counters.clone());
    runner.destination = destination;
    schedule.run(&mut runner)?;
    let last_stage = job.stages.len() - 1;
    Ok(runner.outputs.rows(last_stage)?.clone())
}

/// Runs stages in this process.
pub struct LocalRunner<'a> {
    job: &'a Job,
    context: &'a Context<'a>,
    /// What the stages read, and what they have given.
    pub outputs: Outputs<'a>,
    /// The counters of every stage.
    pub counters: Vec<Arc<StageCounters>>,
    /// Where the last stage's rows go, unless they are to be stored.
    destination: Option<&'a dyn Destination>,
}

impl StageRunner for LocalRunner<'_> {
    fn run_stage(&mut self, id: StageId) -> Result<()> {
        let is_last = id + 1 == self.job.stages.len();
        let destination = if is_last { self.destination } else { None };
        let shuffled = {
            let scans = self.open_scans(id)?;
            let partitioner = self.partitioner(id, &scans)?;
            self.run_tasks(id, &scans, &partitioner, destination)?
        };
        self.counters[id].shuffle_rows.add(shuffled.rows());
        self.counters[id].shuffle_bytes.add(shuffled.bytes());
        let partitions = self.rebalancer(id).rebalance(shuffled)?;
        self.outputs.store(id, partitions);
        Ok(())
    }

    fn has_rows(&self, id: StageId) -> bool {
        let partitions = self.outputs.partitions(id).unwrap_or_default();
        partitions.iter().any(|partition| partition.rows() > 0)
    }

    fn add_round(&mut self, anchor: StageId, stage: StageId) -> Result<()> {
        let rows = self.outputs.rows(stage)?.clone();
        self.outputs.rounds[anchor].push(rows);
        Ok(())
    }

    fn end_rounds(&mut self, anchor: StageId, end: StageId) {
        let rounds = std::mem::take(&mut self.outputs.rounds[anchor]);
        self.outputs.store(end, vec![Partition::chained(&rounds)]);
    }

    fn release(&mut self, id: StageId) {
        self.outputs.release(id);
    }
}

impl<'a> LocalRunner<'a> {
    /// A runner that stores every stage's rows. `counters` has an entry for each stage.
    pub fn new(
        job: &'a Job,
        sources: Vec<Arc<dyn SplitSource>>,
        context: &'a Context,
        counters: Vec<Arc<StageCounters>>,
    ) -> LocalRunner<'a> {
        LocalRunner {
            job,
            context,
            outputs: Outputs::new(job, sources, context),
            counters,
            destination: None,
        }
    }

    /// What turns a stage's shuffled rows into partitions.
    pub fn rebalancer(&self, id: StageId) -> Rebalancer<'_> {
        Rebalancer {
            stage: &self.job.stages[id],
            fixed_reducers: self.job.fixed_reducers,
            context: self.context,
            counters: &self.counters[id],
        }
    }

    /// Runs a stage that has one map, and gives its rows in the partitioner's buckets. If the map
    /// scans a table and `splits` are given, it reads only those.
    pub fn map_only(
        &self,
        id: StageId,
        splits: Option<Vec<scan::Split>>,
        partitioner: &Partitioner,
        destination: Option<&dyn Destination>,
    ) -> Result<Partition> {
        let scan = self.open_scans(id)?.pop().flatten();
        let narrowed = scan.map(|scan| scan.only(splits));
        self.run_tasks(id, &[narrowed], partitioner, destination)
    }

    /// The partitioner for a stage's shuffle. A range shuffle samples the stage's scan for it. Without
    /// a scan to sample, that leaves all rows in one bucket, for the rebalancer to cut up.
    pub fn partitioner(&self, id: StageId, scans: &[Option<Scan>]) -> Result<Partitioner> {
        let stage = &self.job.stages[id];
        let clock = &self.context.clock;
        match &stage.shuffle {
            Shuffle::Hash { keys, partitions } => {
                let mut keys = HashKeys::new(keys, &stage.columns);
                if let Some(join) = self.shuffled_join_reading(id) {
                    keys = keys.for_join(join);
                }
                Partitioner::hash(&keys, 0, *partitions, clock)
            }
            Shuffle::Distribute { keys, reducers } => {
                Partitioner::distribute(keys, *reducers, &stage.columns, clock)
            }
            Shuffle::Range {
                keys,
                partitions: buckets @ 2..,
                sampler: Some(sampler),
            } => {
                let [Some(scan)] = scans else {
                    return Ok(Partitioner::SINGLE);
                };
                let splits = scan.splits()?.collect::<Result<Vec<_>>>()?;
                let sample = sampling::of_table(sampler, &splits, keys, *buckets, &self.outputs)?;
                let order = Order::new(keys, &stage.columns, clock)?;
                let points = SplitPoints::new(order, sample, *buckets)?;
                Ok(Partitioner::range(points))
            }
            _ => Ok(Partitioner::SINGLE),
        }
    }

    /// The shuffled join of which this stage is a side, if there is one.
    fn shuffled_join_reading(&self, id: StageId) -> Option<&'a Join> {
        let stages = &self.job.stages;
        let mut maps = stages.iter().flat_map(|stage| &stage.maps);
        maps.find_map(|map| {
            let join = map.shuffled_join(stages)?;
            let is_left_side = matches!(map.input, Input::Stage(left) if left == id);
            let is_right_side = join.stage == id;
            (is_left_side || is_right_side).then_some(join)
        })
    }

    /// For each of a stage's maps, its scan if it has one.
    fn open_scans(&self, id: StageId) -> Result<Vec<Option<Scan<'_>>>> {
        let stage = &self.job.stages[id];
        self.prepare_side_inputs(stage)?;
        let columns = stage.mapped_columns();
        let mut scans = vec![];
        for map in &stage.maps {
            let Input::Scan(table) = &map.input else {
                scans.push(None);
                continue;
            };
            scans.push(Some(Scan::new(
                self.outputs.sources[table.id].as_ref(),
                table.id,
                map,
                &columns,
                &self.outputs,
                self.context,
                &self.counters[id],
            )?));
        }
        Ok(scans)
    }

    /// Builds the broadcast tables and the runtime filters side by side. Left to the tasks, they
    /// would be built one after the other, with every task waiting for each.
    fn prepare_side_inputs(&self, stage: &Stage) -> Result<()> {
        let all_steps = stage.maps.iter().flat_map(|map| &map.steps);
        let steps: Vec<&Step> = all_steps
            .filter(|step| matches!(step, Step::Join(_) | Step::RuntimeFilter { .. }))
            .collect();
        steps.into_par_iter().try_for_each(|step| {
            match step {
                Step::Join(join) => self.prepare_join_table(join)?,
                Step::RuntimeFilter { stage, key, .. } => {
                    self.outputs.filter(*stage, key)?;
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// Builds the table of a join if it is a broadcast one, or asks for another plan.
    fn prepare_join_table(&self, join: &Join) -> Result<()> {
        let Shuffle::Broadcast { .. } = self.job.stages[join.stage].shuffle else {
            return Ok(());
        };
        let bytes = self.outputs.rows(join.stage)?.bytes();
        if bytes > self.context.sizes().largest_broadcast
            && let Some(plan_again) = too_big_to_broadcast(self.job, join)
        {
            return Err(plan_again);
        }
        self.outputs.join_table(join)?;
        Ok(())
    }

    /// Maps all of a stage's splits, and gives the rows that were shuffled.
    fn run_tasks(
        &self,
        id: StageId,
        scans: &[Option<Scan>],
        partitioner: &Partitioner,
        destination: Option<&dyn Destination>,
    ) -> Result<Partition> {
        let stage = &self.job.stages[id];
        let context = self.context;
        let counters = &self.counters[id];
        let inputs = StageInputs {
            id,
            outputs: &self.outputs,
            counters: &self.counters,
        };
        let mut splits_by_map = vec![];
        let mut most_splits: usize = 0;
        for (map, scan) in scans.iter().enumerate() {
            let splits = inputs.splits(map, scan.as_ref())?;
            let (_, upper_bound) = splits.size_hint();
            most_splits = most_splits.saturating_add(upper_bound.unwrap_or(usize::MAX));
            splits_by_map.push(splits);
        }
        let all_splits = Box::new(splits_by_map.into_iter().flatten());
        let queue = Queue::new(all_splits, row_limit(stage, scans));

        let task = Task {
            id,
            scans,
            outputs: &self.outputs,
            counters: &self.counters,
        };
        let blocks = Mutex::default();
        let task_count = context.sizes().tasks.min(most_splits);
        (0..task_count).into_par_iter().for_each(|_| {
            let mut sink: Box<dyn Sink> = match destination {
                Some(destination) => destination.sink(),
                None => Box::new(BlockWriter::new(partitioner, context, counters, &blocks)),
            };
            match Combiner::new(stage, sink.as_mut(), &counters.combine_output_rows, context) {
                Ok(mut combiner) => task.run(&queue, &mut combiner),
                Err(error) => queue.fail(0, error),
            }
        });
        queue.outcome()?;

        let blocks = std::mem::take(&mut *locked(&blocks));
        Ok(Partition::new(blocks, partitioner.buckets))
    }
}

/// After how many rows the stage may stop reading, if it may.
fn row_limit(stage: &Stage, scans: &[Option<Scan>]) -> Option<usize> {
    let must_read_all = scans.iter().flatten().any(Scan::must_read_all);
    match stage.combine {
        Some(Combine::First(rows)) if !must_read_all => Some(rows),
        _ => None,
    }
}
