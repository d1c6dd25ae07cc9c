//! Aggregates whose states merge.
//!
//! A [`Fold`] says only how a row joins a state, and how two states merge. From that, [`Folded`]
//! makes a whole [`Accumulator`]: grouping, combining and sliding window frames are written here,
//! once.

use std::ops::Range;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::concat;

use crate::kernel::{Accumulator, Groups};

/// How many frames' states are held before they are turned into a column. A state can be large.
const FRAMES_AT_ONCE: usize = 4_096;

/// An aggregate with an associative merge. It need not be commutative, so `first` is one too.
pub(super) trait Fold: Send + Sized + 'static {
    /// What is known of a group that has had a value. Until then its state is `None`.
    type State: Clone + Send;

    /// Adds each row of `args` to the state of its group.
    fn add(
        &mut self,
        states: &mut [Option<Self::State>],
        groups: &[u32],
        args: &[ArrayRef],
    ) -> Result<()>;

    /// `later` stands for rows that follow those of `state`.
    fn merge(&mut self, state: &mut Self::State, later: &Self::State);

    /// The states as a column, which can be shuffled or spilled.
    fn save(&mut self, states: Vec<Option<Self::State>>) -> Result<ArrayRef>;

    /// Undoes [`Fold::save`].
    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<Self::State>>>;

    /// The aggregate's result for each state.
    fn finish(&mut self, states: Vec<Option<Self::State>>) -> Result<ArrayRef>;

    /// The memory that the states point to.
    fn heap_bytes(&self) -> usize {
        0
    }

    /// Like [`Fold::merge`], but either side may have had no value.
    #[inline]
    fn absorb(&mut self, state: &mut Option<Self::State>, later: &Option<Self::State>) {
        let Some(later) = later else {
            return;
        };
        match state {
            Some(state) => self.merge(state, later),
            None => *state = Some(later.clone()),
        }
    }

    fn into_accumulator(self) -> Box<dyn Accumulator> {
        Box::new(Folded {
            fold: self,
            states: vec![],
        })
    }
}

/// [`Fold::save`] or [`Fold::finish`].
type ToColumn<F> = fn(&mut F, Vec<Option<<F as Fold>::State>>) -> Result<ArrayRef>;

/// A fold, with the state of each group.
struct Folded<F: Fold> {
    fold: F,
    states: Vec<Option<F::State>>,
}

impl<F: Fold> Folded<F> {
    fn take_states(&mut self, count: usize) -> Vec<Option<F::State>> {
        self.states.resize(count, None);
        std::mem::take(&mut self.states)
    }

    fn fold_frames(
        &mut self,
        args: &[ArrayRef],
        rows: usize,
        frames: &[Range<u32>],
        to_column: ToColumn<F>,
    ) -> Result<ArrayRef> {
        let mut window = TwoStacks::new(&mut self.fold, args, rows)?;
        let mut columns = vec![];
        for chunk in frames.chunks(FRAMES_AT_ONCE) {
            let mut states = Vec::with_capacity(chunk.len());
            for frame in chunk {
                let frame = frame.start as usize..frame.end as usize;
                states.push(window.state_of(&mut self.fold, frame));
            }
            columns.push(to_column(&mut self.fold, states)?);
        }
        concat(&columns)
    }
}

impl<F: Fold> Accumulator for Folded<F> {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.states.resize(groups.count, None);
        self.fold.add(&mut self.states, groups.ids, args)
    }

    fn merge(&mut self, groups: Groups, states: &ArrayRef) -> Result<()> {
        self.states.resize(groups.count, None);
        for (&group, later) in groups.ids.iter().zip(self.fold.load(states)?) {
            self.fold.absorb(&mut self.states[group as usize], &later);
        }
        Ok(())
    }

    fn states(&mut self, count: usize) -> Result<ArrayRef> {
        let states = self.take_states(count);
        self.fold.save(states)
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        let states = self.take_states(count);
        self.fold.finish(states)
    }

    fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<Option<F::State>>() + self.fold.heap_bytes()
    }

    fn slide(
        &mut self,
        args: &[ArrayRef],
        rows: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        Some(self.fold_frames(args, rows, frames, F::finish))
    }

    fn slide_states(
        &mut self,
        args: &[ArrayRef],
        rows: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        Some(self.fold_frames(args, rows, frames, F::save))
    }
}

/// The state of a frame that slides forward, for an aggregate that cannot take a row out again.
///
/// The frame is kept as two parts that meet at `middle`. In the front part, each row has the state
/// of all rows from itself up to `middle`, so a row leaves merely by being passed. The back part is
/// one running state, which entering rows are merged into. The frame's state is one merge of the
/// two.
///
/// ```text
/// row       a    b    c  |  d  e
/// front    abc   bc   c  |  back = de        the frame b..e is bc + de
/// ```
///
/// When the frame's start passes `middle`, the back part becomes the front. Each row is thus merged
/// into each part once, however long the frames are.
struct TwoStacks<F: Fold> {
    /// Before `middle`, the front part. From there on, the state of each row alone.
    rows: Vec<Option<F::State>>,
    /// The state of the rows from `middle` up to `end`.
    back: Option<F::State>,
    middle: usize,
    end: usize,
}

impl<F: Fold> TwoStacks<F> {
    fn new(fold: &mut F, args: &[ArrayRef], row_count: usize) -> Result<Self> {
        let mut rows = vec![None; row_count];
        let one_group_each: Vec<u32> = (0..row_count as u32).collect();
        fold.add(&mut rows, &one_group_each, args)?;
        Ok(TwoStacks {
            rows,
            back: None,
            middle: 0,
            end: 0,
        })
    }

    #[inline]
    fn state_of(&mut self, fold: &mut F, frame: Range<usize>) -> Option<F::State> {
        let shares_no_row_with_last = frame.start >= self.end;
        if shares_no_row_with_last {
            self.back = None;
            self.middle = frame.start;
            self.end = frame.start;
        }
        for entering in &self.rows[self.end..frame.end] {
            fold.absorb(&mut self.back, entering);
        }
        self.end = frame.end;
        if frame.start > self.middle {
            self.move_back_to_front(fold, frame.start);
        }

        let mut state = None;
        if frame.start < self.middle {
            state.clone_from(&self.rows[frame.start]);
        }
        fold.absorb(&mut state, &self.back);
        state
    }

    fn move_back_to_front(&mut self, fold: &mut F, start: usize) {
        for row in (start + 1..self.end).rev() {
            let (earlier, from_row) = self.rows.split_at_mut(row);
            fold.absorb(&mut earlier[row - 1], &from_row[0]);
        }
        self.back = None;
        self.middle = self.end;
    }
}
