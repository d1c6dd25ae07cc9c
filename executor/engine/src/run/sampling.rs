//! Takes the sample that a range shuffle's split points come from.

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_column::scan::{Scan, Split};
use mrsql_planner::Column;
use mrsql_planner::expr::{SortKey, columns_of};
use mrsql_planner::job::{Input, Map};
use rayon::prelude::*;

use super::stored::Outputs;
use crate::operators::Pipeline;
use crate::operators::order::Order;
use crate::shuffle::{Partition, Sample};

/// With this many keys for each bucket, the largest is rarely half again as large as the mean.
const KEYS_PER_BUCKET: usize = 100;

/// Samples a table by reading a little of each split. `splits` are the ones that the stage will read.
pub fn of_table(
    map: &Map,
    splits: &[Split],
    keys: &[SortKey],
    buckets: usize,
    outputs: &Outputs,
) -> Result<Sample> {
    let (context, counters) = (outputs.context, StageCounters::default());
    let Input::Scan(table) = &map.input else {
        return Ok(Sample::default());
    };
    let output: Vec<Column> = columns_of(keys.iter().map(|key| &key.expr))
        .into_iter()
        .collect();
    let source = outputs.sources[table.id].as_ref();
    let scan = Scan::new(source, table.id, map, &output, outputs, context, &counters)?;
    let (input, steps) = scan.rest();
    let order = Order::new(keys, &output, &context.clock)?;
    let share = (KEYS_PER_BUCKET * buckets) as f64 / table.estimated_rows.max(1.0);
    let sample_of = |(number, split): (usize, &Split)| {
        let (mut sample, mut rows) = (Sample::default(), 0);
        let mut pipeline = Pipeline::new(&input, steps, &output, outputs, context)?;
        let (glimpses, read) = scan.glimpses(split, (8.0 * share).min(1.0));
        let stride = ((read / share) as usize).max(1);
        for glimpse in glimpses.pieces {
            context.interrupt.check()?;
            // A fault in the data is for the full pass to report, which knows where records really start.
            let _ = scan.read(
                Split {
                    pieces: vec![glimpse],
                },
                &mut |batch| {
                    pipeline.push(batch, &mut |batch| {
                        rows += batch.rows;
                        sample.add(&order.columns(&batch)?, (number, rows - batch.rows), stride)
                    })
                },
            );
        }
        sample.stretch(1.0 / read);
        Ok(sample)
    };
    splits
        .par_iter()
        .enumerate()
        .map(sample_of)
        .try_reduce(Sample::default, |all, later| Ok(all.followed_by(later)))
}

/// A sample of so many rows takes one in so many.
pub fn stride(rows: usize, buckets: usize) -> usize {
    (rows / (KEYS_PER_BUCKET * buckets)).max(1)
}

/// Samples rows that are already stored. The runs are the splits that they will be read as.
pub fn of_runs(
    runs: &[Partition],
    order: &Order,
    stride: usize,
    context: &Context,
) -> Result<Sample> {
    let sample_of = |(number, run): (usize, &Partition)| {
        let (mut sample, mut rows) = (Sample::default(), 0);
        run.for_each(context, &mut |batch| {
            rows += batch.rows;
            sample.add(&order.columns(&batch)?, (number, rows - batch.rows), stride)
        })?;
        Ok(sample)
    };
    runs.par_iter()
        .enumerate()
        .map(sample_of)
        .try_reduce(Sample::default, |all, later| Ok(all.followed_by(later)))
}
