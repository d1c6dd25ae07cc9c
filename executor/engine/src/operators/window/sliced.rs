//! Window functions over more rows than fit in memory.
//!
//! The rows come already cut into slices: stored ranges of the window's sort order, each small enough
//! to load. A slice may begin and end in the middle of a run, which is a window partition or a set of
//! peers (rows that tie). [`SlicedWindow`] reads the slices twice.
//!
//! 1. It loads each alone, and keeps a summary: the row count and the partial aggregates of the runs
//!    at its two ends.
//! 2. It loads each again, and computes its rows' results. What those need of other slices comes in
//!    one of three ways:
//!    - Ranks need only counts of rows, which the summaries have.
//!    - An aggregate whose frame reaches to the end of a run merges in the summaries' partial states.
//!    - Anything else, such as `lag(x, 100)`, needs the rows themselves. The call notes that it
//!      looked past the loaded rows, and the slice is done again with more of its neighbours.
//!
//! Take a running `sum(x)` over one partition in three slices:
//!
//! ```text
//! x          1 2 | 3  4 |  5  6
//! summary      3 |    7 |    11
//! result     1 3 | 6 10 | 15 21
//! ```
//!
//! The last slice alone gives 5 and 11. The summaries before it add 3 + 7 to each.

use std::ops::Range;

use arrow::array::ArrayRef;
use mrsql_base::{Context, Error, Result};
use mrsql_column::{Batch, Emit, concat, indices, take};
use mrsql_functions::aggregates::Groups;
use mrsql_planner::plan::{Bound, WindowCall};

use super::calls::{evaluate_call, partial_states};
use super::frames::{CutRuns, frames};
use super::in_memory::bytes_needed;
use super::sorted::{Level, SortedRows, WindowOperator};
use super::summary::{Side, Summaries, mergeable_aggregate};
use crate::operators::aggregate::AggregateCall;
use crate::shuffle::Partition;

/// Evaluates a window one slice at a time.
pub struct SlicedWindow<'a> {
    operator: WindowOperator<'a>,
    /// Every row of a slice sorts before every row of the next, or ties with it. None is empty.
    slices: &'a [Partition],
    summaries: Summaries,
    /// The mean size of a row.
    row_bytes: usize,
    context: &'a Context<'a>,
}

impl<'a> SlicedWindow<'a> {
    /// Makes the first pass. `all_rows` has the same rows as the slices have together.
    pub fn new(
        operator: WindowOperator<'a>,
        all_rows: &Partition,
        slices: &'a [Partition],
        context: &'a Context<'a>,
    ) -> Result<SlicedWindow<'a>> {
        // Rows are numbered with 32 bits.
        if u32::try_from(all_rows.rows()).is_err() {
            return Err(Error::resources(
                "a window partition has over 4 billion rows",
            ));
        }
        let mut window = SlicedWindow {
            operator,
            slices,
            summaries: Summaries::default(),
            row_bytes: all_rows.bytes().div_ceil(all_rows.rows()),
            context,
        };
        for slice in 0..slices.len() {
            let sorted = window.load(slice..slice + 1)?;
            window.summaries.push(&sorted)?;
        }
        Ok(window)
    }

    /// Makes the second pass, and gives the rows in window order with a column for each call.
    pub fn evaluate(&self, emit: Emit) -> Result<()> {
        // How many slices are loaded on each side of the wanted one. It never shrinks, since the
        // next slice's frames most likely reach as far.
        let mut margin = 0;
        for slice in 0..self.slices.len() {
            let results = loop {
                if let Some(results) = self.try_slice(slice, margin)? {
                    break results;
                }
                margin += 1 + margin / 2;
            };
            for batch in results.chunks(self.context.sizes().batch_rows) {
                emit(batch)?;
            }
        }
        Ok(())
    }

    /// One slice's rows with their results, or `None` if those depend on rows beyond the margin.
    fn try_slice(&self, slice: usize, margin: usize) -> Result<Option<Batch>> {
        let first_loaded = slice.saturating_sub(margin);
        let after_loaded = (slice + 1 + margin).min(self.slices.len());
        let loaded = first_loaded..after_loaded;

        let loaded_rows = self.rows_in(loaded.clone());
        let loaded_bytes = loaded_rows * self.row_bytes;
        let bytes = bytes_needed(self.operator.window, loaded_bytes, loaded_rows);
        let budget = self.context.budget;
        let _memory = budget.require_for_task(bytes, "one frame of a window")?;

        // Where the slice's own rows are among those that are loaded.
        let first_wanted = self.rows_in(first_loaded..slice);
        let wanted = first_wanted..first_wanted + self.slices[slice].rows();
        let mut sorted = self.load(loaded.clone())?;
        sorted.surroundings = self.summaries.surroundings(&loaded, wanted.clone());

        let attempt = Attempt {
            sorted,
            slice,
            loaded,
            wanted,
            summaries: &self.summaries,
        };
        attempt.results()
    }

    fn rows_in(&self, slices: Range<usize>) -> usize {
        self.slices[slices].iter().map(Partition::rows).sum()
    }

    /// Reads some neighbouring slices, and sorts their rows.
    fn load(&self, slices: Range<usize>) -> Result<SortedRows<'a>> {
        self.context.interrupt.check()?;
        let mut batches = vec![];
        for slice in &self.slices[slices] {
            if let Some(batch) = slice.load()? {
                batches.push(batch);
            }
        }
        self.operator.sort(Batch::concat(&batches)?)
    }
}

/// One attempt at a slice's results, with some of its neighbours loaded beside it.
struct Attempt<'a> {
    /// The rows of all the loaded slices.
    sorted: SortedRows<'a>,
    /// The slice whose results are wanted.
    slice: usize,
    /// The slices that are loaded.
    loaded: Range<usize>,
    /// The rows of `sorted` that are the wanted slice's.
    wanted: Range<usize>,
    summaries: &'a Summaries,
}

/// Partial states that make up one part of some wanted rows' frames.
struct FramePart {
    /// The row that each state is for, counted from the first wanted row.
    rows: Vec<u32>,
    states: ArrayRef,
}

impl Attempt<'_> {
    /// The wanted rows with a column for each call, unless too few slices are loaded.
    fn results(&self) -> Result<Option<Batch>> {
        let row_count = self.wanted.len();
        let mut columns = self
            .sorted
            .batch
            .slice(self.wanted.start, row_count)
            .columns;
        for (call_index, (_, call)) in self.sorted.operator.window.calls.iter().enumerate() {
            columns.push(self.result_of(call_index, call)?);
        }
        // A call sets this flag when a wanted row looks past the loaded ones.
        if self.sorted.surroundings.fell_short.get() {
            return Ok(None);
        }
        Ok(Some(Batch::new(columns, row_count)))
    }

    /// One call's result for each wanted row.
    fn result_of(&self, call_index: usize, call: &WindowCall) -> Result<ArrayRef> {
        // Only an aggregate whose frames reach the end of a run has states in the summaries.
        if self.summaries.has_states(self.slice, call_index)
            && let Some(aggregate) = mergeable_aggregate(self.sorted.operator, call)?
        {
            return self.merge_with_summaries(call_index, &call.frame, aggregate);
        }
        let for_all_loaded_rows = evaluate_call(&self.sorted, call)?;
        Ok(for_all_loaded_rows.slice(self.wanted.start, self.wanted.len()))
    }

    /// Aggregates each wanted row's frame from up to three parts: its rows before the loaded slices,
    /// in them, and after them. They are merged in that order, which matters to the likes of `first`.
    fn merge_with_summaries(
        &self,
        call_index: usize,
        frame: &[Bound; 2],
        mut aggregate: AggregateCall,
    ) -> Result<ArrayRef> {
        let [start, end] = frame;
        let within = self.part_within(frame, &mut aggregate)?;
        let before = self.part_beyond(Side::Before, start, call_index, &mut aggregate)?;
        let after = self.part_beyond(Side::After, end, call_index, &mut aggregate)?;

        // Each wanted row is a group.
        let count = self.wanted.len();
        for part in [before, within, after].into_iter().flatten() {
            let ids = &part.rows;
            aggregate
                .accumulator
                .merge(Groups { ids, count }, &part.states)?;
        }
        aggregate.finish(count)
    }

    /// The part of each wanted row's frame that is loaded.
    fn part_within(
        &self,
        frame: &[Bound; 2],
        aggregate: &mut AggregateCall,
    ) -> Result<Option<FramePart>> {
        // The frames stop at the edge of the loaded rows, and ask for no more to be loaded.
        let all_frames = frames(&self.sorted, frame, CutRuns::AreSummarized)?;
        let wanted_frames = &all_frames[self.wanted.clone()];
        let Some(states) = partial_states(&self.sorted, aggregate, wanted_frames)? else {
            return Ok(None);
        };
        let rows = (0..self.wanted.len() as u32).collect();
        Ok(Some(FramePart { rows, states }))
    }

    /// The part of the frames that lies on one side of the loaded slices. There is one only if the
    /// frame's bound on that side is the end of a run, and the outermost loaded run goes on there.
    fn part_beyond(
        &self,
        side: Side,
        bound: &Bound,
        call_index: usize,
        aggregate: &mut AggregateCall,
    ) -> Result<Option<FramePart>> {
        // `UNBOUNDED` is the end of a partition, and `RANGE CURRENT ROW` the end of a run of peers.
        let Some(level) = Level::of_bound(bound) else {
            return Ok(None);
        };
        let rest_of_run = self.summaries.runs_beyond(&self.loaded, side, level);
        let states: Vec<&ArrayRef> = rest_of_run
            .into_iter()
            .filter_map(|run| run.states[call_index].as_ref())
            .collect();
        if states.is_empty() {
            return Ok(None);
        }
        let state = merge_into_one(aggregate, states)?;

        // Every row of that run gets the same state.
        let rows = self.wanted_rows_in_outermost_run(side, level);
        let states = take(&state, &indices(vec![0; rows.len()]))?;
        Ok(Some(FramePart { rows, states }))
    }

    /// The wanted rows that are in the first loaded run, or in the last.
    fn wanted_rows_in_outermost_run(&self, side: Side, level: Level) -> Vec<u32> {
        let run_of_row = self.sorted.runs(level);
        let outermost = match side {
            Side::Before => &run_of_row[0],
            Side::After => &run_of_row[run_of_row.len() - 1],
        };
        let mut rows = vec![];
        for (row, run) in (0..).zip(&run_of_row[self.wanted.clone()]) {
            if run == outermost {
                rows.push(row);
            }
        }
        rows
    }
}

/// The one partial state that some add up to. The aggregate is left empty, as it was.
fn merge_into_one(aggregate: &mut AggregateCall, states: Vec<&ArrayRef>) -> Result<ArrayRef> {
    let one_group = Groups {
        ids: &vec![0; states.len()],
        count: 1,
    };
    aggregate.accumulator.merge(one_group, &concat(states)?)?;
    let group_count = 1;
    aggregate.accumulator.states(group_count)
}
