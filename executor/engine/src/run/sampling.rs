//! Takes the sample that a range shuffle's split points come from.
//!
//! A sort that reads a table samples it beforehand, by reading a few short stretches of each split
//! ([`of_table`]). Any other sort has its rows stored first, and samples those ([`of_runs`]). A poor
//! sample only makes the buckets uneven, never the order wrong.

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_column::Batch;
use mrsql_column::scan::{Scan, Split};
use mrsql_planner::Column;
use mrsql_planner::expr::{SortKey, columns_of};
use mrsql_planner::job::{Input, Map};
use rayon::prelude::*;

use super::outputs::Outputs;
use crate::operators::Pipeline;
use crate::order::Order;
use crate::shuffle::{InputPosition, Partition, Sample};

/// With this many keys for each bucket, the largest is rarely half again as large as the mean.
const KEYS_PER_BUCKET: usize = 100;
/// Neighbouring rows tend to be alike, so this many rows of a table are read for each that is taken.
const ROWS_READ_PER_KEY: f64 = 8.0;

/// Samples the keys that `map` makes of its table. `splits` are the ones that the stage will read.
pub fn of_table(
    map: &Map,
    splits: &[Split],
    keys: &[SortKey],
    buckets: usize,
    outputs: &Outputs,
) -> Result<Sample> {
    let Input::Scan(table) = &map.input else {
        return Ok(Sample::default());
    };
    let context = outputs.context;
    let key_exprs = keys.iter().map(|key| &key.expr);
    let columns: Vec<Column> = columns_of(key_exprs).into_iter().collect();
    let source = outputs.sources[table.id].as_ref();
    // What sampling reads is no part of the stage's figures.
    let unreported = StageCounters::default();
    let scan = Scan::new(
        source,
        table.id,
        map,
        &columns,
        outputs,
        context,
        &unreported,
    )?;
    let (scanned_columns, steps) = scan.rest();
    let order = Order::new(keys, &columns, &context.clock)?;

    let share_to_take = (KEYS_PER_BUCKET * buckets) as f64 / table.estimated_rows.max(1.0);
    let share_to_read = (ROWS_READ_PER_KEY * share_to_take).min(1.0);
    sample_in_parallel(splits, |number, split| {
        let mut pipeline = Pipeline::new(&scanned_columns, steps, &columns, outputs, context)?;
        let (stretches, share_read) = scan.sample(split, share_to_read);
        let stride = ((share_read / share_to_take) as usize).max(1);
        let mut sampler = SplitSampler::new(&order, number, stride);
        for stretch in stretches.pieces {
            context.interrupt.check()?;
            let pieces = vec![stretch];
            // A fault in the data is for the full pass to report, which knows where records really
            // start.
            let _ = scan.read(Split { pieces }, &mut |batch| {
                pipeline.push(batch, &mut |batch| sampler.push(&batch))
            });
        }
        sampler.sample.scale_positions(1.0 / share_read);
        Ok(sampler.sample)
    })
}

/// A sample of so many rows, for so many buckets, takes one row in this many.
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
    sample_in_parallel(runs, |number, run| {
        let mut sampler = SplitSampler::new(order, number, stride);
        run.for_each(context, &mut |batch| sampler.push(&batch))?;
        Ok(sampler.sample)
    })
}

/// Joins the samples of all splits in input order. `sample_of` also gets each split's number.
fn sample_in_parallel<S: Sync>(
    splits: &[S],
    sample_of: impl Fn(usize, &S) -> Result<Sample> + Sync,
) -> Result<Sample> {
    splits
        .par_iter()
        .enumerate()
        .map(|(number, split)| sample_of(number, split))
        .try_reduce(Sample::default, |all, later| Ok(all.followed_by(later)))
}

/// Takes the key of one row in every `stride` of one split.
struct SplitSampler<'a> {
    order: &'a Order,
    stride: usize,
    /// The position of the next row to come.
    position: InputPosition,
    sample: Sample,
}

impl<'a> SplitSampler<'a> {
    fn new(order: &'a Order, split: usize, stride: usize) -> SplitSampler<'a> {
        SplitSampler {
            order,
            stride,
            position: InputPosition::start_of(split),
            sample: Sample::default(),
        }
    }

    fn push(&mut self, batch: &Batch) -> Result<()> {
        let start = self.position;
        self.position.row += batch.rows;
        self.sample
            .add(&self.order.keys(batch)?, start, self.stride)
    }
}
