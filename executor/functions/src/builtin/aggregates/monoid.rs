//! Aggregates whose state is a few numbers.
//!
//! Such an aggregate is three functions: `lift` makes the state of one row, `merge` joins two
//! states, and `finish` makes a result. A mean lifts `x` to `[x, 1]`, merges by adding, and
//! finishes by dividing. The functions are type parameters, so each aggregate gets its own loop
//! with them inlined.

use std::marker::PhantomData;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use mrsql_base::Result;
use mrsql_column::nested;
use mrsql_column::typed::{Element, Outcome, collect, values};

use super::fold::Fold;
use crate::kernel::Accumulator;

/// A state of one number or of an array of them, and how it is stored in a column.
pub(super) trait NumericState: Copy + Send + 'static {
    fn save(states: &[Option<Self>]) -> Result<ArrayRef>;
    fn load(column: &ArrayRef) -> Vec<Option<Self>>;
}

/// A number that a column holds.
pub(super) trait Number: for<'a> Element<'a> + Outcome + Send + 'static {}

impl Number for i64 {}
impl Number for i128 {}
impl Number for f64 {}

impl<T: Number> NumericState for T {
    fn save(states: &[Option<Self>]) -> Result<ArrayRef> {
        collect(states.iter().copied())
    }

    fn load(column: &ArrayRef) -> Vec<Option<Self>> {
        values(column).collect()
    }
}

/// Stored as a struct with a field for each number. A group without a value has NULL in all of
/// them.
impl<T: Number, const N: usize> NumericState for [T; N] {
    fn save(states: &[Option<Self>]) -> Result<ArrayRef> {
        let field = |index: usize| {
            let number = |state: &Option<Self>| state.map(|numbers| numbers[index]);
            collect(states.iter().map(number))
        };
        let fields = (0..N).map(field).collect::<Result<_>>()?;
        Ok(nested::structure(fields, None))
    }

    fn load(column: &ArrayRef) -> Vec<Option<Self>> {
        let fields = column.as_struct().columns();
        let readers: [_; N] = std::array::from_fn(|index| T::reader(&fields[index]));
        let state = |row| {
            let has_value = fields[0].is_valid(row);
            has_value.then(|| std::array::from_fn(|index| T::read(readers[index], row)))
        };
        (0..column.len()).map(state).collect()
    }
}

/// Makes the column of results. It runs once for all groups, so it need not be inlined.
type FinishAll<State> = Box<dyn Fn(Vec<Option<State>>) -> Result<ArrayRef> + Send>;

struct Monoid<Input, State, Lift, Merge, const N: usize> {
    lift: Lift,
    merge: Merge,
    finish_all: FinishAll<State>,
    input: PhantomData<fn(Input)>,
}

/// An aggregate of `N` arguments. It skips rows in which one is NULL, and a group without any other
/// row gives NULL.
pub(super) fn monoid<Input: Number, State: NumericState, R: Outcome, const N: usize>(
    lift: impl Fn([Input; N]) -> State + Send + 'static,
    merge: impl Fn(State, State) -> State + Send + 'static,
    finish: impl Fn(State) -> R + Send + 'static,
) -> Box<dyn Accumulator> {
    let finish_all = move |states: Vec<Option<State>>| {
        collect(states.into_iter().map(|state| state.map(&finish)))
    };
    let monoid = Monoid {
        lift,
        merge,
        finish_all: Box::new(finish_all),
        input: PhantomData,
    };
    monoid.into_accumulator()
}

/// An aggregate that joins its values by an operator, so that its state is its result.
pub(super) fn operator<T: Number>(
    merge: impl Fn(T, T) -> T + Send + 'static,
) -> Box<dyn Accumulator> {
    monoid(|[value]: [T; 1]| value, merge, |result| result)
}

impl<Input, State, Lift, Merge, const N: usize> Fold for Monoid<Input, State, Lift, Merge, N>
where
    Input: Number,
    State: NumericState,
    Lift: Fn([Input; N]) -> State + Send + 'static,
    Merge: Fn(State, State) -> State + Send + 'static,
{
    type State = State;

    fn add(
        &mut self,
        states: &mut [Option<State>],
        groups: &[u32],
        args: &[ArrayRef],
    ) -> Result<()> {
        let readers: [_; N] = std::array::from_fn(|index| Input::reader(&args[index]));
        let add_row = |state: &mut Option<State>, row: usize| {
            let inputs = std::array::from_fn(|index| Input::read(readers[index], row));
            let lifted = (self.lift)(inputs);
            *state = Some(state.map_or(lifted, |state| (self.merge)(state, lifted)));
        };

        if let Some(nulls) = any_null(args) {
            for row in nulls.valid_indices() {
                add_row(&mut states[groups[row] as usize], row);
            }
        } else if let [only_state] = states {
            // A copy of a lone state can stay in registers.
            let mut state = *only_state;
            for row in 0..groups.len() {
                add_row(&mut state, row);
            }
            *only_state = state;
        } else {
            for (row, &group) in groups.iter().enumerate() {
                add_row(&mut states[group as usize], row);
            }
        }
        Ok(())
    }

    #[inline]
    fn merge(&mut self, state: &mut State, later: &State) {
        *state = (self.merge)(*state, *later);
    }

    fn save(&mut self, states: Vec<Option<State>>) -> Result<ArrayRef> {
        State::save(&states)
    }

    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<State>>> {
        Ok(State::load(column))
    }

    fn finish(&mut self, states: Vec<Option<State>>) -> Result<ArrayRef> {
        (self.finish_all)(states)
    }
}

/// The rows in which some column is NULL.
pub(super) fn any_null(columns: &[ArrayRef]) -> Option<NullBuffer> {
    let mut nulls = None;
    for column in columns {
        nulls = NullBuffer::union(nulls.as_ref(), column.nulls());
    }
    nulls
}
