//! Aggregates that keep one row's value: the least, the greatest, the first or the last.
//!
//! `min` and `max` of numbers are plain operators. Everything else is a [`Pick`], which holds a
//! value of any type beside the key that it won with.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use mrsql_base::Result;
use mrsql_column::key::{Key, double_word};
use mrsql_column::{data_type, from_values, nested, value_at};
use mrsql_planner::{Layout, Value};

use super::fold::Fold;
use super::monoid::{Number, any_null, operator};
use crate::kernel::{Accumulator, CallTypes};

/// Which row of a group wins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Winner {
    /// The first one whose last argument is least.
    Least,
    /// The first one whose last argument is greatest.
    Greatest,
    First,
    Last,
    FirstNotNull,
}

impl Winner {
    fn compares_keys(self) -> bool {
        matches!(self, Winner::Least | Winner::Greatest)
    }

    fn skips_nulls(self) -> bool {
        !matches!(self, Winner::First | Winner::Last)
    }

    /// Whether a later row beats an earlier one, given how its key compares with that one's.
    #[inline]
    fn is_later_row(self, order: impl FnOnce() -> Ordering) -> bool {
        match self {
            Winner::Least => order().is_lt(),
            Winner::Greatest => order().is_gt(),
            Winner::Last => true,
            Winner::First | Winner::FirstNotNull => false,
        }
    }
}

pub(crate) fn min(call: &CallTypes) -> Box<dyn Accumulator> {
    extreme(call, Winner::Least)
}

pub(crate) fn max(call: &CallTypes) -> Box<dyn Accumulator> {
    extreme(call, Winner::Greatest)
}

pub(super) fn arg_min(call: &CallTypes) -> Box<dyn Accumulator> {
    pick(call, Winner::Least)
}

pub(super) fn arg_max(call: &CallTypes) -> Box<dyn Accumulator> {
    pick(call, Winner::Greatest)
}

pub(super) fn first(call: &CallTypes) -> Box<dyn Accumulator> {
    pick(call, Winner::First)
}

pub(super) fn last(call: &CallTypes) -> Box<dyn Accumulator> {
    pick(call, Winner::Last)
}

pub(super) fn any_value(call: &CallTypes) -> Box<dyn Accumulator> {
    pick(call, Winner::FirstNotNull)
}

fn extreme(call: &CallTypes, winner: Winner) -> Box<dyn Accumulator> {
    match call.result.layout() {
        Layout::Integer => extreme_number(winner, |x: i64| x),
        Layout::Wide => extreme_number(winner, |x: i128| x),
        // The word of a double sorts as SQL wants, with NaN after every number.
        Layout::Double => extreme_number(winner, double_word),
        _ => pick(call, winner),
    }
}

fn extreme_number<T: Number, K: Ord>(
    winner: Winner,
    sort_key: impl Fn(T) -> K + Send + 'static,
) -> Box<dyn Accumulator> {
    operator(move |best: T, next: T| {
        let next_wins = (sort_key(next) < sort_key(best)) == (winner == Winner::Least);
        // In a small group either may win, so a branch would often be mispredicted.
        select_unpredictable(next_wins, next, best)
    })
}

fn pick(call: &CallTypes, winner: Winner) -> Box<dyn Accumulator> {
    let pick = Pick {
        winner,
        result: data_type(&call.result),
        heap_bytes: 0,
    };
    pick.into_accumulator()
}

/// Keeps the first argument of the winning row.
struct Pick {
    winner: Winner,
    result: DataType,
    /// An estimate, from each group's first value.
    heap_bytes: usize,
}

/// The row that leads so far.
#[derive(Clone)]
struct Picked {
    /// Its [`Key`], which is an integer or a text whatever the argument's type. It is never NULL.
    key: Value,
    value: Value,
}

/// Where keys play no part, any one will do.
fn key_at(keys: Option<&Key>, row: usize) -> Value {
    match keys {
        Some(Key::Words(words)) => Value::Integer(words.value(row)),
        Some(Key::Text(texts)) => Value::Text(texts.value(row).to_owned()),
        None => Value::Integer(0),
    }
}

/// Compares a row's key where it lies, so that only a winning key is copied.
#[inline]
fn compare_row(keys: Option<&Key>, row: usize, best: &Value) -> Ordering {
    match (keys, best) {
        (Some(Key::Words(words)), Value::Integer(best)) => words.value(row).cmp(best),
        (Some(Key::Text(texts)), Value::Text(best)) => texts.value(row).cmp(best),
        _ => Ordering::Equal,
    }
}

fn compare_keys(key: &Value, best: &Value) -> Ordering {
    match (key, best) {
        (Value::Integer(key), Value::Integer(best)) => key.cmp(best),
        (Value::Text(key), Value::Text(best)) => key.cmp(best),
        _ => Ordering::Equal,
    }
}

fn heap_bytes(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Binary(bytes) => bytes.len(),
        Value::List(parts) | Value::Struct(parts) => {
            parts.len() * size_of::<Value>() + parts.iter().map(heap_bytes).sum::<usize>()
        }
        _ => 0,
    }
}

/// One part of each state as a column, with NULL for a group that has no state.
fn column_of(
    states: &[Option<Picked>],
    part: impl Fn(&Picked) -> &Value,
    layout: &DataType,
) -> Result<ArrayRef> {
    let values = states.iter().map(|state| match state {
        Some(picked) => part(picked),
        None => &Value::Null,
    });
    from_values(values, layout)
}

impl Fold for Pick {
    type State = Picked;

    fn add(
        &mut self,
        states: &mut [Option<Picked>],
        groups: &[u32],
        args: &[ArrayRef],
    ) -> Result<()> {
        let winner = self.winner;
        let keys = if winner.compares_keys() {
            Some(Key::whole(&args[args.len() - 1])?)
        } else {
            None
        };
        let keys = keys.as_ref();
        let skipped = if winner.skips_nulls() {
            any_null(args)
        } else {
            None
        };

        for (row, &group) in groups.iter().enumerate() {
            if skipped.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                continue;
            }
            let state = &mut states[group as usize];
            if let Some(best) = state
                && !winner.is_later_row(|| compare_row(keys, row, &best.key))
            {
                continue;
            }
            let picked = Picked {
                key: key_at(keys, row),
                value: value_at(&args[0], row),
            };
            if state.is_none() {
                self.heap_bytes += heap_bytes(&picked.key) + heap_bytes(&picked.value);
            }
            *state = Some(picked);
        }
        Ok(())
    }

    fn merge(&mut self, state: &mut Picked, later: &Picked) {
        let order = || compare_keys(&later.key, &state.key);
        if self.winner.is_later_row(order) {
            state.clone_from(later);
        }
    }

    /// Both kinds of key get a field, of which one stays NULL, so that the states have the same
    /// layout even in a task that saw no row.
    fn save(&mut self, states: Vec<Option<Picked>>) -> Result<ArrayRef> {
        let integer_keys = column_of(&states, |picked| &picked.key, &DataType::Int64)?;
        let text_keys = column_of(&states, |picked| &picked.key, &DataType::Utf8View)?;
        let values = self.finish(states)?;
        Ok(nested::structure(
            vec![integer_keys, text_keys, values],
            None,
        ))
    }

    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<Picked>>> {
        let (key_fields, value_field) = column.as_struct().columns().split_at(2);
        let state = |row| {
            let keys = key_fields.iter().find(|keys| keys.is_valid(row))?;
            Some(Picked {
                key: value_at(keys, row),
                value: value_at(&value_field[0], row),
            })
        };
        Ok((0..column.len()).map(state).collect())
    }

    fn finish(&mut self, states: Vec<Option<Picked>>) -> Result<ArrayRef> {
        self.heap_bytes = 0;
        column_of(&states, |picked| &picked.value, &self.result)
    }

    fn heap_bytes(&self) -> usize {
        self.heap_bytes
    }
}
