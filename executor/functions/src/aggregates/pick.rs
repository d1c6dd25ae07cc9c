//! Aggregates that keep one row's value: the least, the greatest, the first or the last.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use mrsql_base::Result;
use mrsql_column::key::{Key, double_word};
use mrsql_column::typed::{Element, Outcome, collect};
use mrsql_column::{data_type, from_values, nested, value_at};
use mrsql_planner::{Layout, Value};

use super::fold::{Fold, Numbers, monoid};
use super::{Accumulator, Call};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    Least,
    Greatest,
    First,
    Last,
    /// The first that is not NULL.
    FirstKnown,
}

/// `min` or `max`.
pub fn extreme(call: &Call, rank: Rank) -> Box<dyn Accumulator> {
    fn numbers<T, K: Ord>(rank: Rank, key: impl Fn(T) -> K + Send + 'static) -> Box<dyn Accumulator>
    where
        T: Numbers + Outcome + for<'a> Element<'a>,
    {
        let better = move |a, b| {
            std::hint::select_unpredictable((key(b) < key(a)) == (rank == Rank::Least), b, a)
        };
        monoid(
            |[x]: [T; 1]| x,
            better,
            |states| collect(states.into_iter()),
        )
    }
    match call.result.layout() {
        Layout::Integer => numbers(rank, |x: i64| x),
        Layout::Wide => numbers(rank, |x: i128| x),
        Layout::Double => numbers(rank, double_word),
        _ => pick(call, rank),
    }
}

/// Keeps the first argument of the row that ranks best by the last.
pub fn pick(call: &Call, rank: Rank) -> Box<dyn Accumulator> {
    Pick {
        rank,
        layout: data_type(&call.result),
        heap_bytes: 0,
    }
    .boxed()
}

struct Pick {
    rank: Rank,
    layout: DataType,
    heap_bytes: usize,
}

#[derive(Clone)]
struct Picked {
    key: Value,
    value: Value,
}

impl Pick {
    /// Whether a later row wins, given how its key compares with the earlier one's.
    #[inline]
    fn wins(&self, order: impl FnOnce() -> Ordering) -> bool {
        match self.rank {
            Rank::Least => order().is_lt(),
            Rank::Greatest => order().is_gt(),
            Rank::Last => true,
            Rank::First | Rank::FirstKnown => false,
        }
    }
}

fn heap_bytes(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Binary(bytes) => bytes.len(),
        Value::List(values) | Value::Struct(values) => values
            .iter()
            .map(|value| size_of::<Value>() + heap_bytes(value))
            .sum(),
        _ => 0,
    }
}

impl Fold for Pick {
    type State = Picked;

    fn add(
        &mut self,
        states: &mut [Option<Picked>],
        groups: &[u32],
        args: &[ArrayRef],
    ) -> Result<()> {
        let (values, ranks) = (&args[0], &args[args.len() - 1]);
        let keys = matches!(self.rank, Rank::Least | Rank::Greatest)
            .then(|| Key::whole(ranks))
            .transpose()?;
        let keeps_nulls = matches!(self.rank, Rank::First | Rank::Last);
        let nulls = arrow::buffer::NullBuffer::union(values.nulls(), ranks.nulls())
            .filter(|_| !keeps_nulls);
        for (row, group) in groups
            .iter()
            .enumerate()
            .filter(|(row, _)| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(*row)))
        {
            let state = &mut states[*group as usize];
            let order = |best: &Picked| match (&keys, &best.key) {
                (Some(Key::Words(words)), Value::Integer(best)) => words.value(row).cmp(best),
                (Some(Key::Text(text)), Value::Text(best)) => text.value(row).cmp(best),
                _ => Ordering::Equal,
            };
            if state.as_ref().is_none_or(|best| self.wins(|| order(best))) {
                let key = match &keys {
                    Some(Key::Words(words)) => Value::Integer(words.value(row)),
                    Some(Key::Text(text)) => Value::Text(text.value(row).to_owned()),
                    None => Value::Integer(0),
                };
                let picked = Picked {
                    key,
                    value: value_at(values, row),
                };
                self.heap_bytes += if state.is_none() {
                    heap_bytes(&picked.key) + heap_bytes(&picked.value)
                } else {
                    0
                };
                *state = Some(picked);
            }
        }
        Ok(())
    }

    fn merge(&mut self, state: &mut Picked, later: &Picked) {
        let order = || match (&later.key, &state.key) {
            (Value::Integer(later), Value::Integer(best)) => later.cmp(best),
            (Value::Text(later), Value::Text(best)) => later.cmp(best),
            _ => Ordering::Equal,
        };
        if self.wins(order) {
            state.clone_from(later);
        }
    }

    /// Both kinds of key get a field, so that every task's states have one layout.
    fn save(&mut self, states: Vec<Option<Picked>>) -> Result<ArrayRef> {
        let keys = || {
            states
                .iter()
                .map(|state| state.as_ref().map_or(&Value::Null, |state| &state.key))
        };
        let (words, texts) = (
            from_values(keys(), &DataType::Int64)?,
            from_values(keys(), &DataType::Utf8View)?,
        );
        Ok(nested::structure(
            vec![words, texts, self.finish(states)?],
            None,
        ))
    }

    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<Picked>>> {
        let fields = column.as_struct().columns();
        let state = |row| {
            let key = fields[..2].iter().find(|keys| keys.is_valid(row))?;
            Some(Picked {
                key: value_at(key, row),
                value: value_at(&fields[2], row),
            })
        };
        Ok((0..column.len()).map(state).collect())
    }

    fn finish(&mut self, states: Vec<Option<Picked>>) -> Result<ArrayRef> {
        self.heap_bytes = 0;
        from_values(
            states
                .iter()
                .map(|state| state.as_ref().map_or(&Value::Null, |state| &state.value)),
            &self.layout,
        )
    }

    fn heap_bytes(&self) -> usize {
        self.heap_bytes
    }
}
