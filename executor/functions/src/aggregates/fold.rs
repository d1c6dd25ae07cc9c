//! Aggregates whose states merge. Each says only how; grouping, combining and sliding frames are written here, once.

use std::marker::PhantomData;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use mrsql_base::Result;
use mrsql_column::typed::{Element, collect, values};
use mrsql_column::{concat, nested};

use super::{Accumulator, Groups};

/// How many frames' states are held before they are turned into results.
const FRAMES_AT_ONCE: usize = 4_096;

pub trait Fold: Send + Sized + 'static {
    /// What is known of a group that has had a value.
    type State: Clone + Send;

    fn add(
        &mut self,
        states: &mut [Option<Self::State>],
        groups: &[u32],
        args: &[ArrayRef],
    ) -> Result<()>;

    /// `later` stands for rows that follow those of `state`.
    fn merge(&mut self, state: &mut Self::State, later: &Self::State);

    fn save(&mut self, states: Vec<Option<Self::State>>) -> Result<ArrayRef>;
    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<Self::State>>>;
    fn finish(&mut self, states: Vec<Option<Self::State>>) -> Result<ArrayRef>;

    /// The memory that the states point to.
    fn heap_bytes(&self) -> usize {
        0
    }

    #[inline]
    fn absorb(&mut self, state: &mut Option<Self::State>, later: &Self::State) {
        match state {
            Some(state) => self.merge(state, later),
            None => *state = Some(later.clone()),
        }
    }

    fn boxed(self) -> Box<dyn Accumulator> {
        Box::new(Folded {
            fold: self,
            states: vec![],
        })
    }
}

type Give<F> = fn(&mut F, Vec<Option<<F as Fold>::State>>) -> Result<ArrayRef>;

struct Folded<F: Fold> {
    fold: F,
    states: Vec<Option<F::State>>,
}

impl<F: Fold> Folded<F> {
    fn take(&mut self, count: usize) -> Vec<Option<F::State>> {
        self.states.resize(count, None);
        std::mem::take(&mut self.states)
    }

    /// The frame is kept as two parts: `older` has the state from each row to `middle`, and `newer` the state of
    /// all rows since. Each row is merged into each part once, whatever the frame's length.
    fn slide(
        &mut self,
        args: &[ArrayRef],
        rows: usize,
        frames: &[Range<u32>],
        give: Give<F>,
    ) -> Result<ArrayRef> {
        let mut older = vec![None; rows];
        self.fold
            .add(&mut older, &(0..rows as u32).collect::<Vec<_>>(), args)?;
        let (mut newer, mut middle, mut end, mut results) = (None, 0, 0, vec![]);
        for frames in frames.chunks(FRAMES_AT_ONCE) {
            let mut states = Vec::with_capacity(frames.len());
            for frame in frames
                .iter()
                .map(|frame| frame.start as usize..frame.end as usize)
            {
                if frame.start >= end {
                    (newer, middle, end) = (None, frame.start, frame.start);
                }
                older[end..frame.end]
                    .iter()
                    .flatten()
                    .for_each(|row| self.fold.absorb(&mut newer, row));
                end = frame.end;
                if frame.start > middle {
                    for row in (frame.start + 1..end).rev() {
                        let (before, rest) = older.split_at_mut(row);
                        rest[0]
                            .iter()
                            .for_each(|rest| self.fold.absorb(&mut before[row - 1], rest));
                    }
                    (newer, middle) = (None, end);
                }
                let mut state = if frame.start < middle {
                    older[frame.start].clone()
                } else {
                    None
                };
                newer
                    .iter()
                    .for_each(|newer| self.fold.absorb(&mut state, newer));
                states.push(state);
            }
            results.push(give(&mut self.fold, states)?);
        }
        concat(&results)
    }
}

impl<F: Fold> Accumulator for Folded<F> {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.states.resize(groups.count, None);
        self.fold.add(&mut self.states, groups.ids, args)
    }

    fn merge(&mut self, groups: Groups, states: &ArrayRef) -> Result<()> {
        self.states.resize(groups.count, None);
        for (group, later) in groups.ids.iter().zip(self.fold.load(states)?) {
            later
                .iter()
                .for_each(|later| self.fold.absorb(&mut self.states[*group as usize], later));
        }
        Ok(())
    }

    fn states(&mut self, count: usize) -> Result<ArrayRef> {
        let states = self.take(count);
        self.fold.save(states)
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        let states = self.take(count);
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
        Some(Folded::slide(self, args, rows, frames, F::finish))
    }

    fn slide_states(
        &mut self,
        args: &[ArrayRef],
        rows: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        Some(Folded::slide(self, args, rows, frames, F::save))
    }
}

/// A state of a few numbers.
pub trait Numbers: Copy + Send + 'static {
    fn save(states: &[Option<Self>]) -> Result<ArrayRef>;
    fn load(column: &ArrayRef) -> Vec<Option<Self>>;
}

macro_rules! one_number {
    ($($native:ty),*) => {$(
        impl Numbers for $native {
            fn save(states: &[Option<Self>]) -> Result<ArrayRef> {
                collect(states.iter().copied())
            }

            fn load(column: &ArrayRef) -> Vec<Option<Self>> {
                values(column).collect()
            }
        }
    )*};
}

one_number!(i64, i128, f64);

impl<T: Numbers + for<'a> Element<'a>, const N: usize> Numbers for [T; N] {
    fn save(states: &[Option<Self>]) -> Result<ArrayRef> {
        let field = |at: usize| {
            T::save(
                &states
                    .iter()
                    .map(|state| state.map(|state| state[at]))
                    .collect::<Vec<_>>(),
            )
        };
        Ok(nested::structure(
            (0..N).map(field).collect::<Result<_>>()?,
            None,
        ))
    }

    fn load(column: &ArrayRef) -> Vec<Option<Self>> {
        let fields = column.as_struct().columns();
        let readers: [_; N] = std::array::from_fn(|at| T::reader(&fields[at]));
        (0..column.len())
            .map(|row| {
                fields[0]
                    .is_valid(row)
                    .then(|| std::array::from_fn(|at| T::read(readers[at], row)))
            })
            .collect()
    }
}

type Finish<S> = Box<dyn Fn(Vec<Option<S>>) -> Result<ArrayRef> + Send>;

struct Monoid<I, S, L, M, const N: usize> {
    lift: L,
    merge: M,
    finish: Finish<S>,
    input: PhantomData<fn(I)>,
}

/// An aggregate of `N` arguments, for which `lift` gives the state of one row.
pub fn monoid<I, S: Numbers, const N: usize>(
    lift: impl Fn([I; N]) -> S + Send + 'static,
    merge: impl Fn(S, S) -> S + Send + 'static,
    finish: impl Fn(Vec<Option<S>>) -> Result<ArrayRef> + Send + 'static,
) -> Box<dyn Accumulator>
where
    I: for<'a> Element<'a> + 'static,
{
    Monoid {
        lift,
        merge,
        finish: Box::new(finish),
        input: PhantomData,
    }
    .boxed()
}

impl<I, S: Numbers, L, M, const N: usize> Fold for Monoid<I, S, L, M, N>
where
    I: for<'a> Element<'a> + 'static,
    L: Fn([I; N]) -> S + Send + 'static,
    M: Fn(S, S) -> S + Send + 'static,
{
    type State = S;

    fn add(&mut self, states: &mut [Option<S>], groups: &[u32], args: &[ArrayRef]) -> Result<()> {
        let readers: [_; N] = std::array::from_fn(|at| I::reader(&args[at]));
        let nulls = args.iter().fold(None, |all, arg| {
            arrow::buffer::NullBuffer::union(Option::as_ref(&all), arg.nulls())
        });
        let add = |state: &mut Option<S>, row: usize| {
            let lifted = (self.lift)(std::array::from_fn(|at| I::read(readers[at], row)));
            *state = Some(state.map_or(lifted, |state| (self.merge)(state, lifted)));
        };
        match (nulls, states) {
            // A lone state can stay in registers.
            (None, [only]) => {
                let mut state = *only;
                (0..groups.len()).for_each(|row| add(&mut state, row));
                *only = state;
            }
            (None, states) => groups
                .iter()
                .enumerate()
                .for_each(|(row, group)| add(&mut states[*group as usize], row)),
            (Some(nulls), states) => nulls
                .valid_indices()
                .for_each(|row| add(&mut states[groups[row] as usize], row)),
        }
        Ok(())
    }

    #[inline]
    fn merge(&mut self, state: &mut S, later: &S) {
        *state = (self.merge)(*state, *later);
    }

    fn save(&mut self, states: Vec<Option<S>>) -> Result<ArrayRef> {
        S::save(&states)
    }

    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<S>>> {
        Ok(S::load(column))
    }

    fn finish(&mut self, states: Vec<Option<S>>) -> Result<ArrayRef> {
        (self.finish)(states)
    }
}
