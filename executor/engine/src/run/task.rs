//! The map task: it takes splits, reads each through its map's steps, and hands the rows to a sink.
//!
//! A stage has one [`Task`] on each thread, and all take splits from one queue until it is empty. What
//! a split gives depends only on the stage and the split, so it does not matter which task gets it.

use std::sync::Arc;

use mrsql_base::error::Stop;
use mrsql_base::report::{SplitTime, StageCounters};
use mrsql_base::{Error, Result};
use mrsql_column::scan::{Scan, wanted_columns};
use mrsql_column::sink::{Sink, Turn};
use mrsql_column::{Batch, Emit, data_type, from_values};
use mrsql_planner::job::{Input, Map, Shuffle, Stage, StageId, Step};
use mrsql_planner::{Column, Value};

use super::outputs::Outputs;
use super::queue::Queue;
use super::reduce;
use super::split::{Split, SplitRows};
use crate::operators::Pipeline;
use crate::shuffle::Partition;

/// What all the tasks of a stage share.
pub struct Task<'a> {
    pub id: StageId,
    /// For each of the stage's maps, its scan if it has one.
    pub scans: &'a [Option<Scan<'a>>],
    pub outputs: &'a Outputs<'a>,
    /// The counters of every stage, since a task also runs the reducers of those that it reads.
    pub counters: &'a [Arc<StageCounters>],
}

/// A map that is ready for rows. It is kept from split to split, since compiling it takes time.
struct Mapper {
    /// The map's position in its stage.
    map: usize,
    /// The columns that a split must give the pipeline.
    input: Vec<Column>,
    pipeline: Pipeline,
}

impl Task<'_> {
    /// Maps splits until none is left. A failure goes to the queue, which knows whether it counts.
    pub fn run(&self, queue: &Queue, sink: &mut dyn Sink) {
        let mut mapper = None;
        let mut last_number = 0;
        while let Some((number, split)) = queue.take() {
            last_number = number;
            match self.run_split(number, split, mapper.take(), queue, sink) {
                Ok(reusable) => mapper = reusable,
                Err(error) => return queue.fail(number, error),
            }
        }
        if let Err(error) = sink.finish() {
            queue.fail(last_number, error);
        }
    }

    fn stages(&self) -> &[Stage] {
        &self.outputs.job.stages
    }

    fn map(&self, index: usize) -> &Map {
        &self.stages()[self.id].maps[index]
    }

    fn microseconds_so_far(&self) -> usize {
        self.outputs.context.began.elapsed().as_micros() as usize
    }

    /// Maps one split, with the last split's mapper if that fits. It gives the mapper back, unless
    /// that is of no more use.
    fn run_split(
        &self,
        number: usize,
        split: Split,
        last_mapper: Option<Mapper>,
        queue: &Queue,
        sink: &mut dyn Sink,
    ) -> Result<Option<Mapper>> {
        let counters = &self.counters[self.id];
        let start = self.microseconds_so_far();
        sink.start(Turn {
            split: number,
            reducer: self.reducer_of(&split),
        })?;
        let mut mapper = match last_mapper.filter(|mapper| mapper.map == split.map) {
            Some(mapper) => mapper,
            None => self.new_mapper(split.map)?,
        };

        let rows_wanted = queue.rows_wanted(number);
        let mut rows_given = 0;
        let outcome = self.map_split(number, split, &mut mapper, queue, &mut |batch| {
            counters.map_output_rows.add(batch.rows);
            rows_given += batch.rows;
            sink.push(batch)?;
            if rows_given >= rows_wanted {
                return Err(Stop::Enough.into());
            }
            Ok(())
        });
        let reusable = match outcome {
            Ok(()) => Some(mapper),
            // The pipeline was stopped half-way, and may still have rows of this split.
            Err(error) if error.stop() == Some(Stop::Enough) => None,
            Err(error) => return Err(error),
        };

        sink.end()?;
        queue.finish(number, rows_given);
        counters.time(SplitTime {
            thread: rayon::current_thread_index().unwrap_or(0),
            start,
            end: self.microseconds_so_far(),
        });
        Ok(reusable)
    }

    /// The reducer whose output a split is, if it is the output of one.
    fn reducer_of(&self, split: &Split) -> Option<usize> {
        let SplitRows::Partitions(partitions) = &split.rows else {
            return None;
        };
        let Input::Stage(input) = self.map(split.map).input else {
            return None;
        };
        match self.stages()[input].shuffle {
            Shuffle::None => None,
            _ => Some(partitions[0].reducer),
        }
    }

    fn new_mapper(&self, index: usize) -> Result<Mapper> {
        let output = self.stages()[self.id].mapped_columns();
        let (input, steps) = self.after_reading(index, &output);
        let pipeline = Pipeline::new(&input, steps, &output, self.outputs, self.outputs.context)?;
        Ok(Mapper {
            map: index,
            input,
            pipeline,
        })
    }

    /// The columns that reading a split gives, and the steps that are then left. Reading does a
    /// shuffled join itself, and a scan may do the first filters.
    fn after_reading(&self, index: usize, output: &[Column]) -> (Vec<Column>, &[Step]) {
        let map = self.map(index);
        if map.shuffled_join(self.stages()).is_some() {
            let wanted_after_join = wanted_columns(&map.steps, output).swap_remove(1);
            return (wanted_after_join.into_iter().collect(), &map.steps[1..]);
        }
        if let Some(scan) = &self.scans[index] {
            return scan.rest();
        }
        let columns = map.columns.iter().map(|(_, column)| column.clone());
        (columns.collect(), &map.steps)
    }

    fn map_split(
        &self,
        number: usize,
        split: Split,
        mapper: &mut Mapper,
        queue: &Queue,
        emit: Emit,
    ) -> Result<()> {
        let Mapper {
            input, pipeline, ..
        } = mapper;
        self.read(split, input, &mut |batch| {
            self.outputs.context.interrupt.check()?;
            queue.check_still_needed(number)?;
            self.counters[self.id].map_input_rows.add(batch.rows);
            pipeline.push(batch, emit)
        })?;
        pipeline.finish(emit)
    }

    /// Gives a split's rows, as these columns.
    fn read(&self, split: Split, columns: &[Column], emit: Emit) -> Result<()> {
        let map = self.map(split.map);
        let mismatch = || Error::internal("a split does not belong to its map");
        match (split.rows, &map.input) {
            (SplitRows::Table(part), _) => {
                let scan = self.scans[split.map].as_ref().ok_or_else(mismatch)?;
                let bytes = part.bytes();
                scan.read(part, emit)?;
                self.note_progress(bytes);
            }
            (SplitRows::Values, Input::Values(rows)) => self.read_values(map, rows, emit)?,
            (SplitRows::Join(pair), Input::Stage(left)) => {
                let join = map.shuffled_join(self.stages()).ok_or_else(mismatch)?;
                let left_columns = &self.stages()[*left].columns;
                reduce::join(
                    join,
                    left_columns,
                    &pair,
                    columns,
                    self.outputs.context,
                    emit,
                )?;
                self.note_progress(pair.probe.bytes());
            }
            (
                SplitRows::Partitions(partitions),
                Input::Stage(input) | Input::Rounds { anchor: input, .. },
            ) => {
                for partition in partitions {
                    self.read_partition(map, *input, &partition, emit)?;
                    self.note_progress(partition.bytes());
                }
            }
            _ => return Err(mismatch()),
        }
        Ok(())
    }

    fn read_values(&self, map: &Map, rows: &[Vec<Value>], emit: Emit) -> Result<()> {
        for chunk in rows.chunks(self.outputs.context.sizes().batch_rows) {
            let mut columns = vec![];
            for (position, column) in &map.columns {
                let values = chunk.iter().map(|row| &row[*position]);
                columns.push(from_values(values, &data_type(column.ty()))?);
            }
            emit(Batch::new(columns, chunk.len()))?;
        }
        Ok(())
    }

    /// Reads a partition of the stage `input` through that stage's reducer.
    fn read_partition(
        &self,
        map: &Map,
        input: StageId,
        partition: &Partition,
        emit: Emit,
    ) -> Result<()> {
        let stage = &self.stages()[input];
        let positions: Vec<usize> = map.columns.iter().map(|(position, _)| *position).collect();
        reduce::reduce(stage, partition, self.outputs.context, &mut |batch| {
            if stage.reduce.is_some() {
                self.counters[input].reduce_output_rows.add(batch.rows);
            }
            emit(batch.select(&positions))
        })
    }

    fn note_progress(&self, bytes_read: usize) {
        let counters = &self.counters[self.id];
        counters.work_done.add(bytes_read);
        counters.map_input_bytes.add(bytes_read);
    }
}
