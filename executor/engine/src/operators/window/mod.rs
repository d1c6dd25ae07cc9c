//! Window functions over rows that hold whole partitions.

mod frames;
mod pieces;

use std::ops::Range;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::words::TIE;
use mrsql_column::{Batch, concat, indices, take};
use mrsql_functions::aggregates::Groups;
use mrsql_functions::eval::Evaluators;
use mrsql_functions::windows::{Counted, PARTITION, Surroundings, WindowArgs};
use mrsql_functions::{self as functions, Kernel};
use mrsql_planner::Column;
use mrsql_planner::expr::SortKey;
use mrsql_planner::plan::{Window, WindowCall};

use super::aggregate::Call;
use super::order::Order;

pub use pieces::Pieces;

/// How many rows the frames that are aggregated one by one may have together, before their results are taken.
const ROWS_AT_ONCE: usize = 1 << 18;
const BYTES_PER_ROW: usize = 64;

/// Sorted rows, and where each stands.
struct Sorted<'a> {
    rows: Batch,
    partitions: Vec<Range<u32>>,
    peers: Vec<Range<u32>>,
    surroundings: Surroundings,
    window: &'a Window,
    columns: &'a [Column],
    clock: &'a Clock,
}

pub fn sort_keys(window: &Window) -> Vec<SortKey> {
    window
        .partition
        .iter()
        .cloned()
        .map(SortKey::ascending)
        .chain(window.order.iter().cloned())
        .collect()
}

/// The memory that evaluating so many rows at once takes.
pub fn bytes_needed(window: &Window, bytes: usize, rows: usize) -> usize {
    2 * bytes + (BYTES_PER_ROW + 16 * window.calls.len()) * rows
}

/// The rows in window order, with a column for each call.
pub fn evaluate(window: &Window, columns: &[Column], rows: Batch, clock: &Clock) -> Result<Batch> {
    let sorted = Sorted::new(window, columns, rows, clock)?;
    let results = window
        .calls
        .iter()
        .map(|(_, call)| sorted.call(call))
        .collect::<Result<Vec<_>>>()?;
    Ok(Batch::new(
        [sorted.rows.columns, results].concat(),
        sorted.rows.rows,
    ))
}

/// For each row, the run that it is in. `continues` is given the key in which a row differs from the one before.
fn runs(differs_at: &[u32], continues: impl Fn(u32) -> bool) -> Vec<Range<u32>> {
    let mut runs = Vec::with_capacity(differs_at.len());
    for run in differs_at.chunk_by(|_, next| continues(*next)) {
        let span = runs.len() as u32..(runs.len() + run.len()) as u32;
        runs.resize(span.end as usize, span);
    }
    runs
}

impl<'a> Sorted<'a> {
    fn new(
        window: &'a Window,
        columns: &'a [Column],
        rows: Batch,
        clock: &'a Clock,
    ) -> Result<Sorted<'a>> {
        let order = Order::new(&sort_keys(window), columns, clock)?
            .words(&rows)?
            .sort();
        let partition_keys = window.partition.len() as u32;
        Ok(Sorted {
            partitions: runs(&order.differs_at, |key| key >= partition_keys),
            peers: runs(&order.differs_at, |key| key == TIE),
            rows: if order.rows.is_sorted() {
                rows
            } else {
                rows.take(&indices(order.rows))?
            },
            surroundings: Surroundings::default(),
            window,
            columns,
            clock,
        })
    }

    fn runs(&self, level: usize) -> &[Range<u32>] {
        if level == PARTITION {
            &self.partitions
        } else {
            &self.peers
        }
    }

    fn call(&self, call: &WindowCall) -> Result<ArrayRef> {
        let Kernel::Window(kernel) = functions::by_id(call.call.function.id).kernel else {
            return self.aggregate(call);
        };
        let values =
            Evaluators::new(&call.call.args, self.columns, self.clock)?.columns(&self.rows)?;
        let frames = &|| self.frames(&call.frame);
        kernel(&WindowArgs {
            values: &values,
            partitions: &self.partitions,
            peers: &self.peers,
            frames,
            surroundings: &self.surroundings,
            ignore_nulls: call.ignore_nulls,
        })
    }

    /// The arguments of the rows that pass an aggregate's filter.
    fn inputs(&self, aggregate: &Call) -> Result<(Batch, Counted)> {
        let passing = aggregate.filter.all_true(&self.rows)?;
        let inputs = Batch::new(
            aggregate.inputs.columns_where(&self.rows, &passing)?,
            passing.count_set_bits(),
        );
        let counted = Counted::new(Some(&passing).filter(|_| inputs.rows < self.rows.rows));
        Ok((inputs, counted))
    }

    /// The partial state of each frame, if the aggregate has such.
    fn states(&self, aggregate: &mut Call, frames: &[Range<u32>]) -> Result<Option<ArrayRef>> {
        let (inputs, counted) = self.inputs(aggregate)?;
        let frames: Vec<_> = frames.iter().map(|frame| counted.within(frame)).collect();
        aggregate
            .accumulator
            .slide_states(&inputs.columns, inputs.rows, &frames)
            .transpose()
    }

    fn aggregate(&self, call: &WindowCall) -> Result<ArrayRef> {
        let mut aggregate = Call::new(&call.call, self.columns, self.clock)?;
        let (inputs, counted) = self.inputs(&aggregate)?;
        // Neighbours often have the same frame, and share its result.
        let (mut frames, mut frame_of): (Vec<Range<u32>>, _) =
            (vec![], Vec::with_capacity(self.rows.rows));
        for frame in self
            .frames(&call.frame)?
            .iter()
            .map(|frame| counted.within(frame))
        {
            frames.extend(Some(frame).filter(|frame| frames.last() != Some(frame)));
            frame_of.push(frames.len() as u32 - 1);
        }
        let overlap = frames.windows(2).any(|pair| pair[1].start < pair[0].end);
        let results = match overlap
            .then(|| {
                aggregate
                    .accumulator
                    .slide(&inputs.columns, inputs.rows, &frames)
            })
            .flatten()
        {
            Some(results) => mrsql_column::labelled(results?, &call.call.ty),
            None => one_by_one(&mut aggregate, &inputs, &frames)?,
        };
        if frames.len() == self.rows.rows {
            Ok(results)
        } else {
            take(&results, &indices(frame_of))
        }
    }
}

/// Aggregates each frame as a group.
fn one_by_one(aggregate: &mut Call, inputs: &Batch, frames: &[Range<u32>]) -> Result<ArrayRef> {
    let (mut results, mut rows, mut ids, mut count) = (vec![], vec![], vec![], 0);
    for (at, frame) in frames.iter().enumerate() {
        rows.extend(frame.clone());
        ids.resize(rows.len(), count as u32);
        count += 1;
        if rows.len() >= ROWS_AT_ONCE || at + 1 == frames.len() {
            let gathered = inputs.take(&indices(std::mem::take(&mut rows)))?;
            aggregate.accumulator.update(
                Groups {
                    ids: &std::mem::take(&mut ids),
                    count,
                },
                &gathered.columns,
            )?;
            results.push(aggregate.finish(std::mem::take(&mut count))?);
        }
    }
    concat(&results)
}
