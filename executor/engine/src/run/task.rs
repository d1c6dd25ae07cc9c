//! One task: it takes splits, reads each through its map's steps, and hands the rows to a sink.

use mrsql_base::error::Stop;
use mrsql_base::report::{SplitTime, StageCounters};
use mrsql_base::{Error, Result};
use mrsql_column::scan::{self, Scan, wanted_columns};
use mrsql_column::sink::{Sink, Turn};
use mrsql_column::{Batch, Emit, data_type, from_values};
use mrsql_planner::Column;
use mrsql_planner::job::{Input, Shuffle, Stage};

use super::queue::Queue;
use super::reduce::{self, Pair};
use super::stored::Outputs;
use crate::operators::Pipeline;
use crate::shuffle::Partition;

/// A part of one map's input.
pub struct Split {
    pub map: usize,
    pub part: Part,
}

pub enum Part {
    Table(scan::Split),
    Values,
    /// One partition, or all that one process must see.
    Partitions(Vec<Partition>),
    Pair(Pair),
}

pub struct Task<'a> {
    pub stage: &'a Stage,
    /// For each map, its scan if it has one.
    pub scans: &'a [Option<Scan<'a>>],
    pub outputs: &'a Outputs<'a>,
    /// The counters of every stage, and the number of this one.
    pub counters: (&'a [std::sync::Arc<StageCounters>], usize),
}

/// A map that is ready for rows.
struct Prepared {
    map: usize,
    /// What the reader must give the pipeline.
    input: Vec<Column>,
    pipeline: Pipeline,
}

impl Task<'_> {
    pub fn run(&self, queue: &Queue<Split>, sink: &mut dyn Sink) {
        let (mut prepared, mut last) = (None, 0);
        while let Some((number, split)) = queue.next() {
            last = number;
            if let Err(error) = self.run_split(number, split, &mut prepared, queue, sink) {
                return queue.fail(number, error);
            }
        }
        if let Err(error) = sink.finish() {
            queue.fail(last, error);
        }
    }

    fn prepare(&self, at: usize) -> Result<Prepared> {
        let (map, output) = (&self.stage.maps[at], self.stage.mapped_columns());
        let (input, steps): (Vec<Column>, _) = match map.shuffled_join(&self.outputs.job.stages) {
            Some(_) => (
                wanted_columns(&map.steps, &output)
                    .swap_remove(1)
                    .into_iter()
                    .collect(),
                &map.steps[1..],
            ),
            None if let Some(scan) = &self.scans[at] => scan.rest(),
            None => (
                map.columns
                    .iter()
                    .map(|(_, column)| column.clone())
                    .collect(),
                map.steps.as_slice(),
            ),
        };
        Ok(Prepared {
            map: at,
            pipeline: Pipeline::new(&input, steps, &output, self.outputs, self.outputs.context)?,
            input,
        })
    }

    fn run_split(
        &self,
        number: usize,
        split: Split,
        prepared: &mut Option<Prepared>,
        queue: &Queue<Split>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let (context, counters) = (self.outputs.context, &self.counters.0[self.counters.1]);
        let start = context.began.elapsed().as_micros() as usize;
        let reducer = if let Part::Partitions(all) = &split.part {
            Some(all[0].reducer)
        } else {
            None
        };
        let is_shuffled = |id: usize| !matches!(self.outputs.job.stages[id].shuffle, Shuffle::None);
        let reducer = reducer.filter(
            |_| matches!(self.stage.maps[split.map].input, Input::Stage(id) if is_shuffled(id)),
        );
        sink.start(Turn {
            split: number,
            reducer,
        })?;
        let Prepared {
            input, pipeline, ..
        } = match prepared.take().filter(|prepared| prepared.map == split.map) {
            Some(same) => prepared.insert(same),
            None => prepared.insert(self.prepare(split.map)?),
        };
        let (wanted, mut given) = (queue.rows_wanted(number), 0);
        let mut give = |batch: Batch| {
            counters.map_output_rows.add(batch.rows);
            given += batch.rows;
            sink.push(batch)?;
            if given >= wanted {
                Err(Stop::Enough.into())
            } else {
                Ok(())
            }
        };
        let outcome = self.read(split, input, &mut |batch| {
            context.interrupt.check()?;
            queue.check(number)?;
            counters.map_input_rows.add(batch.rows);
            pipeline.push(batch, &mut give)
        });
        match outcome.and_then(|()| pipeline.finish(&mut give)) {
            // The pipeline was stopped half-way, and is of no use for another split.
            Err(error) if error.stop() == Some(Stop::Enough) => *prepared = None,
            outcome => outcome?,
        }
        sink.end()?;
        queue.finished(number, given);
        let (thread, end) = (
            rayon::current_thread_index().unwrap_or(0),
            context.began.elapsed().as_micros() as usize,
        );
        counters.time(SplitTime { thread, start, end });
        Ok(())
    }

    fn read(&self, split: Split, input: &[Column], emit: Emit) -> Result<()> {
        let (map, context, stages) = (
            &self.stage.maps[split.map],
            self.outputs.context,
            &self.outputs.job.stages,
        );
        let positions: Vec<usize> = map.columns.iter().map(|(at, _)| *at).collect();
        let counters = &self.counters.0[self.counters.1];
        let done = |bytes| {
            [&counters.work_done, &counters.map_input_bytes]
                .into_iter()
                .for_each(|counter| counter.add(bytes))
        };
        match (
            split.part,
            &map.input,
            &self.scans[split.map],
            map.shuffled_join(stages),
        ) {
            (Part::Table(split), _, Some(scan), _) => {
                let bytes = split.bytes();
                scan.read(split, emit).map(|()| done(bytes))
            }
            (Part::Values, Input::Values(rows), ..) => rows
                .chunks(context.sizes().batch_rows)
                .try_for_each(|rows| {
                    let columns = map.columns.iter().map(|(at, column)| {
                        from_values(rows.iter().map(|row| &row[*at]), &data_type(column.ty()))
                    });
                    emit(Batch::new(columns.collect::<Result<_>>()?, rows.len()))
                }),
            (Part::Pair(pair), Input::Stage(left), _, Some(join)) => {
                reduce::join(join, &stages[*left].columns, &pair, input, context, emit)
                    .map(|()| done(pair.probe.bytes()))
            }
            (Part::Partitions(all), Input::Stage(id) | Input::Rounds { anchor: id, .. }, ..) => {
                all.into_iter().try_for_each(|partition| {
                    reduce::reduce(&stages[*id], &partition, context, &mut |batch| {
                        self.counters.0[*id].reduce_output_rows.add(
                            if stages[*id].reduce.is_some() {
                                batch.rows
                            } else {
                                0
                            },
                        );
                        emit(batch.select(&positions))
                    })
                    .map(|()| done(partition.bytes()))
                })
            }
            _ => Err(Error::internal("a split does not belong to its map")),
        }
    }
}
