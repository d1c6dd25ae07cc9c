//! Windows over partitions that do not fit in memory, evaluated one sorted piece at a time.
//!
//! A first pass sums up both ends of each piece. That is enough for ranks, and for frames that reach to the end of the
//! partition or of the ties. Any other frame is given as many neighbouring pieces as it turns out to need.

use std::ops::Range;

use arrow::array::ArrayRef;
use mrsql_base::{Context, Result};
use mrsql_column::{Batch, Emit, concat, indices, take};
use mrsql_functions::aggregates::{Groups, standing_for};
use mrsql_functions::windows::{AFTER, BEFORE, PARTITION, PEERS, Surroundings};
use mrsql_planner::Column;
use mrsql_planner::plan::{Bound, Window, WindowCall};

use super::{Sorted, bytes_needed};
use crate::operators::aggregate::Call;
use crate::shuffle::Partition;

/// What is known of a piece, by level: `PARTITION` or `PEERS`.
struct Summary {
    /// Whether its first row is in one run with the last row of the piece before.
    continues: [bool; 2],
    is_one_run: [bool; 2],
    /// The runs at its start and at its end.
    ends: [[Run; 2]; 2],
    /// How many sets of ties start in its last partition.
    ranks: u32,
}

#[derive(Default)]
struct Run {
    rows: u32,
    /// For each call that has partial states.
    states: Vec<Option<ArrayRef>>,
}

pub struct Pieces<'a> {
    window: &'a Window,
    columns: &'a [Column],
    pieces: &'a [Partition],
    row_bytes: usize,
    context: &'a Context<'a>,
    summaries: Vec<Summary>,
}

/// The level of the run that a frame's edge is an end of.
fn level(bound: &Bound) -> Option<usize> {
    match bound {
        Bound::Unbounded => Some(PARTITION),
        Bound::Peers => Some(PEERS),
        _ => None,
    }
}

impl<'a> Pieces<'a> {
    pub fn new(
        window: &'a Window,
        columns: &'a [Column],
        whole: &Partition,
        pieces: &'a [Partition],
        context: &'a Context<'a>,
    ) -> Result<Pieces<'a>> {
        u32::try_from(whole.rows()).map_err(|_| {
            mrsql_base::Error::resources("a window partition has over 4 billion rows")
        })?;
        let row_bytes = whole.bytes().div_ceil(whole.rows());
        let mut this = Pieces {
            window,
            columns,
            pieces,
            row_bytes,
            context,
            summaries: vec![],
        };
        let mut last_row = None;
        for at in 0..pieces.len() {
            let sorted = this.load(at..at + 1)?;
            this.summaries.push(this.summarize(&sorted, last_row)?);
            last_row = Some(sorted.rows.slice(sorted.rows.rows - 1, 1));
        }
        Ok(this)
    }

    fn rows(&self, pieces: Range<usize>) -> usize {
        self.pieces[pieces].iter().map(Partition::rows).sum()
    }

    fn sorted(&self, parts: &[Batch]) -> Result<Sorted<'a>> {
        Sorted::new(
            self.window,
            self.columns,
            Batch::concat(parts)?,
            &self.context.clock,
        )
    }

    fn load(&self, pieces: Range<usize>) -> Result<Sorted<'a>> {
        self.context.interrupt.check()?;
        self.sorted(
            &self.pieces[pieces]
                .iter()
                .filter_map(|piece| piece.load().transpose())
                .collect::<Result<Vec<_>>>()?,
        )
    }

    /// The call as an aggregate, if its frame has an edge that summaries can stand in for.
    fn summable(&self, call: &WindowCall) -> Result<Option<Call>> {
        let aggregate =
            standing_for(call).filter(|_| call.frame.iter().any(|bound| level(bound).is_some()));
        aggregate
            .map(|aggregate| Call::new(&aggregate, self.columns, &self.context.clock))
            .transpose()
    }

    fn summarize(&self, sorted: &Sorted, last_row: Option<Batch>) -> Result<Summary> {
        let seam = last_row
            .map(|last| self.sorted(&[last, sorted.rows.slice(0, 1)]))
            .transpose()?;
        let continues = [PARTITION, PEERS].map(|level| {
            seam.as_ref()
                .is_some_and(|seam| seam.runs(level)[0].len() == 2)
        });
        let is_one_run =
            [PARTITION, PEERS].map(|level| sorted.runs(level)[0].len() == sorted.rows.rows);
        let mut ends = <[[Run; 2]; 2]>::default();
        for (runs, row) in ends.iter_mut().zip([0, sorted.rows.rows - 1]) {
            for (level, run) in runs.iter_mut().enumerate() {
                let rows = &sorted.runs(level)[row];
                run.rows = rows.len() as u32;
                for (_, call) in &self.window.calls {
                    let states = self
                        .summable(call)?
                        .map(|mut call| sorted.states(&mut call, std::slice::from_ref(rows)));
                    run.states.push(states.transpose()?.flatten());
                }
            }
        }
        let starts = sorted.partitions[sorted.rows.rows - 1]
            .clone()
            .filter(|row| sorted.peers[*row as usize].start == *row);
        let ranks = starts.count() as u32 - u32::from(is_one_run[PARTITION] && continues[PEERS]);
        Ok(Summary {
            continues,
            is_one_run,
            ends,
            ranks,
        })
    }

    /// The pieces on one side of `loaded` that the run at that end goes on into, in order.
    fn beyond(&self, loaded: &Range<usize>, side: usize, level: usize) -> &[Summary] {
        let (all, mut found) = (
            &self.summaries,
            if side == BEFORE {
                loaded.start..loaded.start
            } else {
                loaded.end..loaded.end
            },
        );
        loop {
            let seam = if side == BEFORE {
                found.start
            } else {
                found.end
            };
            if !all
                .get(seam)
                .is_some_and(|summary| summary.continues[level])
            {
                return &all[found];
            }
            let next = if side == BEFORE { seam - 1 } else { seam };
            found = found.start.min(next)..found.end.max(next + 1);
            if !all[next].is_one_run[level] {
                return &all[found];
            }
        }
    }

    fn runs_beyond(
        &self,
        loaded: &Range<usize>,
        side: usize,
        level: usize,
    ) -> impl Iterator<Item = &Run> {
        let facing = if side == BEFORE { AFTER } else { BEFORE };
        self.beyond(loaded, side, level)
            .iter()
            .map(move |summary| &summary.ends[facing][level])
    }

    pub fn evaluate(&self, emit: Emit) -> Result<()> {
        let mut margin = 0;
        for at in 0..self.pieces.len() {
            let results = loop {
                match self.evaluate_piece(
                    at,
                    at.saturating_sub(margin)..(at + 1 + margin).min(self.pieces.len()),
                )? {
                    Some(results) => break results,
                    None => margin += 1 + margin / 2,
                }
            };
            results
                .chunks(self.context.sizes().batch_rows)
                .try_for_each(&mut *emit)?;
        }
        Ok(())
    }

    /// The results for one piece, unless it needs more neighbours than those `loaded`.
    fn evaluate_piece(&self, at: usize, loaded: Range<usize>) -> Result<Option<Batch>> {
        let (rows, first) = (self.rows(loaded.clone()), self.rows(loaded.start..at));
        let bytes = bytes_needed(self.window, rows * self.row_bytes, rows);
        let _memory = self
            .context
            .budget
            .require_for_task(bytes, "one frame of a window")?;
        let own = first..first + self.pieces[at].rows();
        let rows_beyond = |side, level| {
            self.runs_beyond(&loaded, side, level)
                .map(|run| run.rows)
                .sum()
        };
        let surroundings = Surroundings {
            rows: [BEFORE, AFTER]
                .map(|side| [PARTITION, PEERS].map(|level| rows_beyond(side, level))),
            ranks_before: self
                .beyond(&loaded, BEFORE, PARTITION)
                .iter()
                .map(|summary| summary.ranks)
                .sum(),
            wanted: own.clone(),
            ..Surroundings::default()
        };
        let sorted = Sorted {
            surroundings,
            ..self.load(loaded.clone())?
        };
        let mut columns = sorted.rows.slice(own.start, own.len()).columns;
        for (number, (_, call)) in self.window.calls.iter().enumerate() {
            let has_states = self.summaries[at].ends[BEFORE][PARTITION].states[number].is_some();
            columns.push(match self.summable(call)?.filter(|_| has_states) {
                Some(aggregate) => self.sum_up(&sorted, &loaded, number, aggregate)?,
                None => sorted.call(call)?.slice(own.start, own.len()),
            });
        }
        Ok((!sorted.surroundings.fell_short.get()).then(|| Batch::new(columns, own.len())))
    }

    /// Merges, for each wanted row, the states of its frame's rows before those loaded, among them, and after them.
    fn sum_up(
        &self,
        sorted: &Sorted,
        loaded: &Range<usize>,
        number: usize,
        mut call: Call,
    ) -> Result<ArrayRef> {
        let (frame, own) = (
            &self.window.calls[number].1.frame,
            sorted.surroundings.wanted.clone(),
        );
        let frames = sorted.frames_with(frame, |bound| level(bound).is_some())?;
        let mut parts = vec![(
            (0..own.len() as u32).collect(),
            sorted.states(&mut call, &frames[own.clone()])?,
        )];
        for side in [BEFORE, AFTER] {
            let Some(level) = level(&frame[side]) else {
                continue;
            };
            let states: Vec<_> = self
                .runs_beyond(loaded, side, level)
                .flat_map(|run| &run.states[number])
                .collect();
            let runs = sorted.runs(level);
            let outer = &runs[if side == BEFORE { 0 } else { runs.len() - 1 }];
            let ids: Vec<u32> = (0..)
                .zip(&runs[own.clone()])
                .filter(|(_, run)| *run == outer)
                .map(|(id, _)| id)
                .collect();
            if !states.is_empty() {
                call.accumulator.merge(
                    Groups {
                        ids: &vec![0; states.len()],
                        count: 1,
                    },
                    &concat(states)?,
                )?;
                let state = take(&call.accumulator.states(1)?, &indices(vec![0; ids.len()]))?;
                parts.insert(
                    if side == BEFORE { 0 } else { parts.len() },
                    (ids, Some(state)),
                );
            }
        }
        for (ids, states) in &parts {
            states.iter().try_for_each(|states| {
                call.accumulator.merge(
                    Groups {
                        ids,
                        count: own.len(),
                    },
                    states,
                )
            })?;
        }
        call.finish(own.len())
    }
}
