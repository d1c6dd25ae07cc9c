//! The local runner: each stage's tasks on the session's threads.

use std::sync::{Arc, Mutex};

use mrsql_base::error::Stop;
use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Error, Result, locked};
use mrsql_column::scan::{self, KeyFilters, Scan, SplitSource, Splits};
use mrsql_column::sink::{Destination, Sink};
use mrsql_planner::job::{Combine, Input, Job, Join, Map, Shuffle, StageId, Step};
use rayon::prelude::*;

use super::combine::Combiner;
use super::queue::Queue;
use super::sampling;
use super::schedule::{Runner, Schedule};
use super::settle::Settler;
use super::stored::{Outputs, Stored};
use super::task::{Part, Split, Task};
use crate::operators::Sides;
use crate::operators::order::Order;
use crate::shuffle::{BlockWriter, Partition, Partitioner, SplitPoints};

/// Gives the stored result, which is empty if it went to a destination.
pub fn run(
    job: &Job,
    sources: Vec<Arc<dyn SplitSource>>,
    context: &Context,
    destination: Option<&dyn Destination>,
) -> Result<Partition> {
    let schedule = Schedule::new(job, context);
    let mut runner = LocalRunner {
        destination,
        ..LocalRunner::new(job, sources, context, schedule.counters.clone())
    };
    schedule.run(&mut runner)?;
    Ok(runner.outputs.of(job.stages.len() - 1)?.partitions[0].clone())
}

/// The signal to plan again with this join shuffled, if it has keys to be shuffled by.
pub fn too_big_to_broadcast(job: &Job, join: &Join) -> Option<Error> {
    match job.stages[join.stage].shuffle {
        Shuffle::Broadcast { join: number } if !join.keys.is_empty() => {
            Some(Stop::TooBigToBroadcast { join: number }.into())
        }
        _ => None,
    }
}

pub struct LocalRunner<'a> {
    job: &'a Job,
    context: &'a Context<'a>,
    pub outputs: Outputs<'a>,
    pub counters: Vec<Arc<StageCounters>>,
    /// For the last stage.
    destination: Option<&'a dyn Destination>,
}

impl Runner for LocalRunner<'_> {
    fn run_stage(&mut self, id: StageId) -> Result<()> {
        let scans = self.scans(id)?;
        let destination = self.destination.filter(|_| id + 1 == self.job.stages.len());
        let whole =
            self.map_and_shuffle(id, &scans, &self.partitioner(id, &scans)?, destination)?;
        drop(scans);
        self.counters[id].shuffle_rows.add(whole.rows());
        self.counters[id].shuffle_bytes.add(whole.bytes());
        self.outputs.stages[id] = Some(Stored::new(
            self.settler(id).settle(&self.job.stages[id], whole)?,
        ));
        Ok(())
    }

    fn has_rows(&self, id: StageId) -> bool {
        self.outputs.stages[id]
            .iter()
            .flat_map(|stored| &stored.partitions)
            .any(|rows| rows.rows() > 0)
    }

    fn add_round(&mut self, anchor: StageId, stage: StageId) -> Result<()> {
        let rows = self.outputs.of(stage)?.partitions[0].clone();
        self.outputs.rounds[anchor].push(rows);
        Ok(())
    }

    fn end_rounds(&mut self, anchor: StageId, end: StageId) {
        let all = Partition::chained(&std::mem::take(&mut self.outputs.rounds[anchor]));
        self.outputs.stages[end] = Some(Stored::new(vec![all]));
    }

    fn release(&mut self, id: StageId) {
        self.outputs.stages[id] = None;
    }
}

impl<'a> LocalRunner<'a> {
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

    pub fn settler(&self, id: StageId) -> Settler<'_> {
        Settler {
            context: self.context,
            counters: &self.counters[id],
            fixed: self.job.fixed_reducers,
        }
    }

    /// Runs a stage of one map up to its shuffle, and if that reads a table, then only these splits of it.
    pub fn map_only(
        &self,
        id: StageId,
        splits: Option<Vec<scan::Split>>,
        partitioner: &Partitioner,
        destination: Option<&dyn Destination>,
    ) -> Result<Partition> {
        let scan = self
            .scans(id)?
            .pop()
            .flatten()
            .map(|scan| scan.only(splits));
        self.map_and_shuffle(id, &[scan], partitioner, destination)
    }

    /// For each map, its scan if it has one.
    fn scans(&self, id: StageId) -> Result<Vec<Option<Scan<'_>>>> {
        let stage = &self.job.stages[id];
        self.prepare_sides(&stage.maps)?;
        let scans = stage.maps.iter().map(|map| match &map.input {
            Input::Scan(table) => Scan::new(
                self.outputs.sources[table.id].as_ref(),
                table.id,
                map,
                &stage.mapped_columns(),
                &self.outputs,
                self.context,
                &self.counters[id],
            )
            .map(Some),
            _ => Ok(None),
        });
        scans.collect()
    }

    fn map_and_shuffle(
        &self,
        id: StageId,
        scans: &[Option<Scan>],
        partitioner: &Partitioner,
        destination: Option<&dyn Destination>,
    ) -> Result<Partition> {
        let (stage, context, counters) = (&self.job.stages[id], self.context, &self.counters[id]);
        let splits = (0..stage.maps.len())
            .map(|at| self.splits(id, at, &scans[at]))
            .collect::<Result<Vec<_>>>()?;
        let most_splits = splits
            .iter()
            .map(|splits| splits.size_hint().1.unwrap_or(usize::MAX))
            .fold(0, usize::saturating_add);
        let quota = match stage.combine {
            Some(Combine::First(rows)) if !scans.iter().flatten().any(Scan::must_read_all) => {
                Some(rows)
            }
            _ => None,
        };
        let (queue, blocks) = (
            Queue::new(Box::new(splits.into_iter().flatten()), quota),
            Mutex::default(),
        );
        let task = Task {
            stage,
            scans,
            outputs: &self.outputs,
            counters: (&self.counters, id),
        };
        (0..context.sizes().tasks.min(most_splits))
            .into_par_iter()
            .for_each(|_| {
                let stored = || {
                    Box::new(BlockWriter::new(partitioner, context, counters, &blocks))
                        as Box<dyn Sink>
                };
                let mut sink = destination.map_or_else(stored, |destination| destination.sink());
                match Combiner::new(stage, sink.as_mut(), &counters.combine_output_rows, context) {
                    Ok(mut combiner) => task.run(&queue, &mut combiner),
                    Err(error) => queue.fail(0, error),
                }
            });
        queue.outcome()?;
        Ok(Partition::new(
            std::mem::take(&mut locked(&blocks)),
            partitioner.buckets,
        ))
    }

    /// Builds the broadcast tables and the filters side by side, before the tasks that would wait for each in turn.
    fn prepare_sides(&self, maps: &[Map]) -> Result<()> {
        let is_broadcast =
            |stage: StageId| matches!(self.job.stages[stage].shuffle, Shuffle::Broadcast { .. });
        let steps: Vec<&Step> = maps
            .iter()
            .flat_map(|map| &map.steps)
            .filter(|step| matches!(step, Step::Join(_) | Step::Sift { .. }))
            .collect();
        steps.into_par_iter().try_for_each(|step| match step {
            Step::Join(join) if is_broadcast(join.stage) => {
                let is_too_big = self.outputs.of(join.stage)?.partitions[0].bytes()
                    > self.context.sizes().largest_broadcast;
                too_big_to_broadcast(self.job, join)
                    .filter(|_| is_too_big)
                    .map_or_else(|| self.outputs.table(join).map(drop), Err)
            }
            Step::Sift { stage, key, .. } => self.outputs.filter(*stage, key).map(drop),
            _ => Ok(()),
        })
    }

    pub fn partitioner(&self, id: StageId, scans: &[Option<Scan>]) -> Result<Partitioner> {
        let (stage, clock) = (&self.job.stages[id], &self.context.clock);
        match (&stage.shuffle, scans) {
            (Shuffle::Hash { keys, partitions }, _) => {
                let mut maps = self.job.stages.iter().flat_map(|stage| &stage.maps);
                let is_side = |map: &Map, join: &Join| {
                    join.stage == id || matches!(map.input, Input::Stage(left) if left == id)
                };
                let join = maps.find_map(|map| {
                    map.shuffled_join(&self.job.stages)
                        .filter(|join| is_side(map, join))
                });
                let strict = join
                    .iter()
                    .flat_map(|join| &join.keys)
                    .map(|key| !key.nulls_match)
                    .collect();
                Partitioner::hash(keys, strict, 0, *partitions, &stage.columns, clock)
            }
            (Shuffle::Distribute { keys, reducers }, _) => {
                Partitioner::distribute(keys, *reducers, &stage.columns, clock)
            }
            (
                Shuffle::Range {
                    keys,
                    partitions: partitions @ 2..,
                    sampler: Some(map),
                },
                [Some(scan)],
            ) => {
                let sample = sampling::of_table(
                    map,
                    &scan.splits()?.collect::<Result<Vec<_>>>()?,
                    keys,
                    *partitions,
                    &self.outputs,
                )?;
                Ok(Partitioner::range(SplitPoints::new(
                    Order::new(keys, &stage.columns, clock)?,
                    sample,
                    *partitions,
                )?))
            }
            _ => Ok(Partitioner::SINGLE),
        }
    }

    fn splits<'s>(
        &self,
        id: StageId,
        at: usize,
        scan: &'s Option<Scan>,
    ) -> Result<Splits<'s, Split>> {
        let (map, counters) = (&self.job.stages[id].maps[at], &self.counters[id]);
        if let Some(scan) = scan {
            return Ok(Box::new(scan.splits()?.map(move |split| {
                Ok(Split {
                    map: at,
                    part: Part::Table(split?),
                })
            })));
        }
        let runs = |rows: Partition| {
            rows.clone()
                .into_runs(self.settler(id).target(rows.bytes(), false))
        };
        let partitions = match (&map.input, map.shuffled_join(&self.job.stages)) {
            (Input::Stage(left), Some(join)) => {
                let sides = [
                    self.outputs.of(*left)?.partitions[0].clone(),
                    self.outputs.of(join.stage)?.partitions[0].clone(),
                ];
                let mut pairs = vec![];
                self.settler(*left).pair(
                    join,
                    &self.job.stages[*left].columns,
                    sides,
                    1,
                    &mut pairs,
                )?;
                *locked(&self.counters[*left].partition_rows) = pairs
                    .iter()
                    .map(|pair| pair.probe.rows() + pair.build.rows())
                    .collect();
                counters
                    .work
                    .add(pairs.iter().map(|pair| pair.probe.bytes()).sum());
                return Ok(Box::new(pairs.into_iter().map(move |pair| {
                    Ok(Split {
                        map: at,
                        part: Part::Pair(pair),
                    })
                })));
            }
            (Input::Stage(input), _) => match self.job.stages[*input].shuffle {
                Shuffle::None => runs(self.outputs.of(*input)?.partitions[0].clone()),
                _ => self.outputs.of(*input)?.partitions.clone(),
            },
            (Input::Rounds { anchor, all }, _) => {
                let rounds = &self.outputs.rounds[*anchor];
                runs(Partition::chained(
                    &rounds[if *all { 0 } else { rounds.len() - 1 }..],
                ))
            }
            _ => {
                return Ok(Box::new(std::iter::once(Ok(Split {
                    map: at,
                    part: Part::Values,
                }))));
            }
        };
        counters
            .work
            .add(partitions.iter().map(Partition::bytes).sum());
        // A program must see all the rows of a key, so it gets a whole reducer's, or the whole of a sort.
        let is_streamed = map.runs_a_program();
        let shuffle = if let Input::Stage(input) = map.input {
            &self.job.stages[input].shuffle
        } else {
            &Shuffle::None
        };
        let go_together = |a: &Partition, b: &Partition| match shuffle {
            Shuffle::Range { .. } | Shuffle::Gather => is_streamed,
            Shuffle::Distribute { .. } => is_streamed && a.reducer == b.reducer,
            _ => false,
        };
        let splits: Vec<_> = partitions
            .chunk_by(go_together)
            .map(|all| {
                Ok(Split {
                    map: at,
                    part: Part::Partitions(all.to_vec()),
                })
            })
            .collect();
        Ok(Box::new(splits.into_iter()))
    }
}
