//! Computes one window call for sorted rows.
//!
//! A function such as `rank` or `lag` has a kernel of its own. Any aggregate can be used too. Where
//! frames overlap it slides along them if it knows how, adding and removing rows. Otherwise each
//! distinct frame is aggregated as a group.

use std::ops::Range;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::{Batch, concat, indices, labelled, take};
use mrsql_functions::aggregates::Groups;
use mrsql_functions::eval::Evaluators;
use mrsql_functions::windows::{Counted, WindowArgs};
use mrsql_functions::{Kernel, by_id};
use mrsql_planner::plan::WindowCall;

use super::frames::{CutRuns, frames};
use super::sorted::SortedRows;
use crate::operators::aggregate::AggregateCall;

/// Frames that are aggregated as groups have their rows copied, about so many at a time.
const GATHERED_ROWS: usize = 1 << 18;

/// The call's result for each row.
pub fn evaluate_call(sorted: &SortedRows, call: &WindowCall) -> Result<ArrayRef> {
    let Kernel::Window(kernel) = by_id(call.call.function.id).kernel else {
        return evaluate_aggregate(sorted, call);
    };
    let operator = sorted.operator;
    let arguments = Evaluators::new(&call.call.args, operator.columns, operator.clock)?;
    kernel(&WindowArgs {
        values: &arguments.columns(&sorted.batch)?,
        partitions: &sorted.partitions,
        peers: &sorted.peers,
        frames: &|| frames(sorted, &call.frame, CutRuns::FallShort),
        surroundings: &sorted.surroundings,
        ignore_nulls: call.ignore_nulls,
    })
}

/// The aggregate's partial state for each frame, or `None` if it cannot give such states.
pub fn partial_states(
    sorted: &SortedRows,
    aggregate: &mut AggregateCall,
    frames: &[Range<u32>],
) -> Result<Option<ArrayRef>> {
    let Inputs { arguments, passing } = Inputs::new(sorted, aggregate)?;
    let frames: Vec<_> = frames.iter().map(|frame| passing.within(frame)).collect();
    aggregate
        .accumulator
        .slide_states(&arguments.columns, arguments.rows, &frames)
        .transpose()
}

/// What an aggregate reads.
struct Inputs {
    /// The arguments of only those rows that pass its `FILTER`.
    arguments: Batch,
    /// Turns a frame of the sorted rows into a frame of `arguments`.
    passing: Counted,
}

impl Inputs {
    fn new(sorted: &SortedRows, aggregate: &AggregateCall) -> Result<Inputs> {
        let passes = aggregate.filter.all_true(&sorted.batch)?;
        let columns = aggregate.inputs.columns_where(&sorted.batch, &passes)?;
        let arguments = Batch::new(columns, passes.count_set_bits());
        let passing = if arguments.rows < sorted.count() {
            Counted::new(Some(&passes))
        } else {
            Counted::new(None)
        };
        Ok(Inputs { arguments, passing })
    }
}

/// Neighbouring rows often have the same frame, and then share its result.
struct DistinctFrames {
    frames: Vec<Range<u32>>,
    /// For each row, its frame's position in `frames`.
    frame_of_row: Vec<u32>,
}

impl DistinctFrames {
    fn new(row_frames: Vec<Range<u32>>, passing: &Counted) -> DistinctFrames {
        let mut frames = vec![];
        let mut frame_of_row = Vec::with_capacity(row_frames.len());
        for frame in &row_frames {
            let frame = passing.within(frame);
            if frames.last() != Some(&frame) {
                frames.push(frame);
            }
            frame_of_row.push(frames.len() as u32 - 1);
        }
        DistinctFrames {
            frames,
            frame_of_row,
        }
    }
}

fn evaluate_aggregate(sorted: &SortedRows, call: &WindowCall) -> Result<ArrayRef> {
    let operator = sorted.operator;
    let mut aggregate = AggregateCall::new(&call.call, operator.columns, operator.clock)?;
    let Inputs { arguments, passing } = Inputs::new(sorted, &aggregate)?;
    let row_frames = frames(sorted, &call.frame, CutRuns::FallShort)?;
    let distinct = DistinctFrames::new(row_frames, &passing);

    let frames = &distinct.frames;
    let frames_overlap = frames.windows(2).any(|pair| pair[1].start < pair[0].end);
    let accumulator = &mut aggregate.accumulator;
    let results = if frames_overlap
        && let Some(results) = accumulator.slide(&arguments.columns, arguments.rows, frames)
    {
        labelled(results?, &call.call.ty)
    } else {
        aggregate_as_groups(&mut aggregate, &arguments, frames)?
    };

    if frames.len() == sorted.count() {
        return Ok(results);
    }
    take(&results, &indices(distinct.frame_of_row))
}

/// Aggregates each frame as a group of its own.
fn aggregate_as_groups(
    aggregate: &mut AggregateCall,
    arguments: &Batch,
    frames: &[Range<u32>],
) -> Result<ArrayRef> {
    let mut results = vec![];
    let mut rows = vec![];
    let mut group_ids = vec![];
    let mut group_count = 0;
    for (index, frame) in frames.iter().enumerate() {
        rows.extend(frame.clone());
        group_ids.resize(rows.len(), group_count as u32);
        group_count += 1;

        let is_last = index + 1 == frames.len();
        if rows.len() >= GATHERED_ROWS || is_last {
            let gathered = arguments.take(&indices(std::mem::take(&mut rows)))?;
            let groups = Groups {
                ids: &group_ids,
                count: group_count,
            };
            aggregate.accumulator.update(groups, &gathered.columns)?;
            results.push(aggregate.finish(group_count)?);
            group_ids.clear();
            group_count = 0;
        }
    }
    concat(&results)
}
