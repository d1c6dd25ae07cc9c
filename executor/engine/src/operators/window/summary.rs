//! What is remembered of each slice of a window's rows, to stand in for it while it is not loaded.
//!
//! A run is a partition or a set of peers. Only a slice's first and last runs can go on into other
//! slices, so [`Summaries`] keeps only those, each as a [`Run`]: its number of rows, and its partial
//! aggregates. Take these slices, in which a letter is a row's partition:
//!
//! ```text
//! slice 0    slice 1    slice 2
//! a a b b    b b b b    b c c c
//! ```
//!
//! Before slice 2, the partition `b` goes on through all of slice 1, and into the last run of slice
//! 0. Those two runs say that it has six earlier rows, and what these add up to.

use std::ops::Range;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::Batch;
use mrsql_functions::aggregates::standing_for;
use mrsql_functions::windows::{AFTER, BEFORE, PARTITION, PEERS, Surroundings};
use mrsql_planner::plan::WindowCall;

use super::calls::partial_states;
use super::sorted::{Level, SortedRows, WindowOperator};
use crate::operators::aggregate::AggregateCall;

/// One side of the slices that are loaded.
#[derive(Clone, Copy)]
pub enum Side {
    Before,
    After,
}

/// The summaries of all slices, in order.
#[derive(Default)]
pub struct Summaries {
    slices: Vec<SliceSummary>,
    /// The last row of the last slice, which tells whether the next slice continues its runs.
    last_row: Option<Batch>,
}

struct SliceSummary {
    partitions: OuterRuns,
    peers: OuterRuns,
    /// How many sets of peers start in the slice's last partition, which `dense_rank` counts.
    ranks: u32,
}

/// A slice's first and last run of one level.
struct OuterRuns {
    first: Run,
    last: Run,
    /// Whether `first` began in the slice before.
    continues_previous: bool,
    /// Whether `first` and `last` are the same run.
    is_single_run: bool,
}

/// As much of a run as lies in one slice.
pub struct Run {
    rows: u32,
    /// For each of the window's calls, the partial state of these rows, if the call has such.
    pub states: Vec<Option<ArrayRef>>,
}

/// The aggregate that computes a call, if partial states can help with it. They can if an edge of
/// its frame is the end of a run, since it is runs that are summarized.
pub fn mergeable_aggregate(
    operator: WindowOperator,
    call: &WindowCall,
) -> Result<Option<AggregateCall>> {
    let ends_a_run = |bound| Level::of_bound(bound).is_some();
    if !call.frame.iter().any(ends_a_run) {
        return Ok(None);
    }
    let Some(aggregate) = standing_for(call) else {
        return Ok(None);
    };
    AggregateCall::new(&aggregate, operator.columns, operator.clock).map(Some)
}

impl Summaries {
    /// Summarizes the next slice, which must have rows.
    pub fn push(&mut self, slice: &SortedRows) -> Result<()> {
        // The two rows around the cut, sorted on their own, show which runs cross it.
        let seam = match self.last_row.take() {
            Some(previous_row) => {
                let both_rows = Batch::concat(&[previous_row, slice.batch.slice(0, 1)])?;
                Some(slice.operator.sort(both_rows)?)
            }
            None => None,
        };
        let partitions = OuterRuns::new(slice, seam.as_ref(), Level::Partition)?;
        let peers = OuterRuns::new(slice, seam.as_ref(), Level::Peers)?;

        let last_row = slice.count() - 1;
        let starts_peers = |row: &u32| slice.peers[*row as usize].start == *row;
        let last_partition = slice.partitions[last_row].clone();
        let mut ranks = last_partition.filter(starts_peers).count() as u32;
        if partitions.is_single_run && peers.continues_previous {
            // The first of those sets really starts in an earlier slice.
            ranks -= 1;
        }

        self.slices.push(SliceSummary {
            partitions,
            peers,
            ranks,
        });
        self.last_row = Some(slice.batch.slice(last_row, 1));
        Ok(())
    }

    /// Whether partial states were kept for the call at this position.
    pub fn has_states(&self, slice: usize, call_index: usize) -> bool {
        self.slices[slice].partitions.first.states[call_index].is_some()
    }

    /// How many rows and ranks lie beyond the loaded slices. `wanted` are the loaded rows whose
    /// results will be used.
    pub fn surroundings(&self, loaded: &Range<usize>, wanted: Range<usize>) -> Surroundings {
        let rows_beyond = |side, level| -> u32 {
            let runs = self.runs_beyond(loaded, side, level);
            runs.iter().map(|run| run.rows).sum()
        };
        let earlier_slices = self.slices_before(loaded.start, Level::Partition);
        let mut surroundings = Surroundings {
            ranks_before: earlier_slices.iter().map(|slice| slice.ranks).sum(),
            wanted,
            ..Surroundings::default()
        };
        surroundings.rows[BEFORE][PARTITION] = rows_beyond(Side::Before, Level::Partition);
        surroundings.rows[BEFORE][PEERS] = rows_beyond(Side::Before, Level::Peers);
        surroundings.rows[AFTER][PARTITION] = rows_beyond(Side::After, Level::Partition);
        surroundings.rows[AFTER][PEERS] = rows_beyond(Side::After, Level::Peers);
        surroundings
    }

    /// The rest of the run that one end of the loaded slices cuts through, in order.
    pub fn runs_beyond(&self, loaded: &Range<usize>, side: Side, level: Level) -> Vec<&Run> {
        match side {
            Side::Before => {
                let slices = self.slices_before(loaded.start, level).iter();
                slices.map(|slice| &slice.runs(level).last).collect()
            }
            Side::After => {
                let slices = self.slices_from(loaded.end, level).iter();
                slices.map(|slice| &slice.runs(level).first).collect()
            }
        }
    }

    /// The slices before `end` in which the first run of slice `end` has rows.
    fn slices_before(&self, end: usize, level: Level) -> &[SliceSummary] {
        let mut start = end;
        while self.slices[start].runs(level).continues_previous {
            start -= 1;
            if !self.slices[start].runs(level).is_single_run {
                break;
            }
        }
        &self.slices[start..end]
    }

    /// The slices from `start` on in which the last run of the slice before `start` has rows.
    fn slices_from(&self, start: usize, level: Level) -> &[SliceSummary] {
        let mut end = start;
        while let Some(slice) = self.slices.get(end)
            && slice.runs(level).continues_previous
        {
            end += 1;
            if !slice.runs(level).is_single_run {
                break;
            }
        }
        &self.slices[start..end]
    }
}

impl SliceSummary {
    fn runs(&self, level: Level) -> &OuterRuns {
        match level {
            Level::Partition => &self.partitions,
            Level::Peers => &self.peers,
        }
    }
}

impl OuterRuns {
    fn new(slice: &SortedRows, seam: Option<&SortedRows>, level: Level) -> Result<OuterRuns> {
        let is_single_run = |rows: &SortedRows| rows.runs(level)[0].len() == rows.count();
        let runs = slice.runs(level);
        Ok(OuterRuns {
            first: Run::new(slice, &runs[0])?,
            last: Run::new(slice, &runs[runs.len() - 1])?,
            continues_previous: seam.is_some_and(is_single_run),
            is_single_run: is_single_run(slice),
        })
    }
}

impl Run {
    fn new(slice: &SortedRows, rows: &Range<u32>) -> Result<Run> {
        let as_one_frame = std::slice::from_ref(rows);
        let mut states = vec![];
        for (_, call) in &slice.operator.window.calls {
            states.push(match mergeable_aggregate(slice.operator, call)? {
                Some(mut aggregate) => partial_states(slice, &mut aggregate, as_one_frame)?,
                None => None,
            });
        }
        Ok(Run {
            rows: rows.len() as u32,
            states,
        })
    }
}
