//! Checks that grouping, hashing, comparing, sorting and runtime filters all agree with a plain
//! model of SQL's order, on random columns of every layout.

use std::cmp::Ordering;

use arrow::array::ArrayRef;
use fastrand::Rng;
use mrsql_planner::expr::Comparison;
use mrsql_planner::spelling::MICROS_PER_DAY;
use mrsql_planner::{Interval, Type, Value};

use crate::key::{hashes, keys_of};
use crate::runtime_filter::KeyFilter;
use crate::words::{Direction, TIE, Words};
use crate::{GroupKeys, compare, data_type, from_values, value_at};

fn types() -> Vec<Type> {
    let scalars = [
        Type::Boolean,
        Type::BigInt,
        Type::Decimal(38, 0),
        Type::Double,
        Type::Interval,
        Type::Text,
        Type::Binary,
    ];
    let mut types = vec![];
    for scalar in scalars {
        let list = Type::list(scalar.clone());
        let fields = [("a".into(), scalar.clone()), ("b".into(), list.clone())];
        types.extend([scalar, list, Type::Struct(fields.into())]);
    }
    types
}

/// The values come from small sets, so that many are equal, and include each type's extremes.
fn random_value(ty: &Type, random: &mut Rng) -> Value {
    if random.usize(..8) == 0 {
        return Value::Null;
    }
    match ty {
        Type::Boolean => Value::Boolean(random.bool()),
        Type::BigInt => {
            let base = random.choice([i64::MIN, -1, i64::MAX - 2]).unwrap();
            Value::Integer(base + random.i64(0..3))
        }
        Type::Decimal(..) => Value::Wide((random.i128(-2..3) << 63) + random.i128(-1..2)),
        Type::Double => {
            let numbers = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, -1.5, 1.5];
            Value::double(random.choice(numbers).unwrap())
        }
        Type::Interval => {
            let interval = Interval {
                months: random.i32(-1..2),
                days: 30 * random.i32(-1..2),
                micros: 30 * MICROS_PER_DAY * random.i64(-1..2),
            };
            Value::Wide(interval.pack().unwrap())
        }
        Type::Text => {
            let length = random.choice([0, 6, 7, 12, 14]).unwrap();
            Value::Text("a".repeat(length) + random.choice(["", "\0", "a", "é"]).unwrap())
        }
        Type::Binary => Value::Binary(vec![random.choice([0, 255]).unwrap(); random.usize(..3)]),
        Type::List(element) => {
            let length = random.usize(..3);
            Value::List((0..length).map(|_| random_value(element, random)).collect())
        }
        Type::Struct(fields) => {
            let values = fields.iter().map(|(_, ty)| random_value(ty, random));
            Value::Struct(values.collect())
        }
        other => unreachable!("{other} is not among the types"),
    }
}

/// Ascending, with NULL last.
fn model_order(left: &Value, right: &Value, ty: &Type) -> Ordering {
    match (left, right, ty) {
        (Value::Boolean(left), Value::Boolean(right), _) => left.cmp(right),
        (Value::Integer(left), Value::Integer(right), _) => left.cmp(right),
        (Value::Wide(left), Value::Wide(right), Type::Interval) => {
            let length = |packed: &i128| Interval::unpack(*packed).length();
            length(left).cmp(&length(right))
        }
        (Value::Wide(left), Value::Wide(right), _) => left.cmp(right),
        (Value::Double(left), Value::Double(right), _) => {
            let [left, right] = [*left, *right].map(f64::from_bits);
            let nan_last = left.is_nan().cmp(&right.is_nan());
            left.partial_cmp(&right).unwrap_or(nan_last)
        }
        (Value::Text(left), Value::Text(right), _) => left.cmp(right),
        (Value::Binary(left), Value::Binary(right), _) => left.cmp(right),
        (Value::List(left), Value::List(right), Type::List(element)) => {
            first_difference(left, right, std::iter::repeat(&**element))
        }
        (Value::Struct(left), Value::Struct(right), Type::Struct(fields)) => {
            first_difference(left, right, fields.iter().map(|(_, ty)| ty))
        }
        _ => (*left == Value::Null).cmp(&(*right == Value::Null)),
    }
}

fn first_difference<'a>(
    left: &[Value],
    right: &[Value],
    types: impl Iterator<Item = &'a Type>,
) -> Ordering {
    for ((left, right), ty) in left.iter().zip(right).zip(types) {
        let order = model_order(left, right, ty);
        if order.is_ne() {
            return order;
        }
    }
    left.len().cmp(&right.len())
}

/// Random values of one type, and the same as a column.
struct Sample {
    ty: Type,
    values: Vec<Value>,
    column: ArrayRef,
}

impl Sample {
    fn new(ty: &Type, rows: usize, seed: u64) -> Sample {
        let mut random = Rng::with_seed(seed);
        let values: Vec<Value> = (0..rows).map(|_| random_value(ty, &mut random)).collect();
        Sample {
            ty: ty.clone(),
            column: from_values(&values, &data_type(ty)).unwrap(),
            values,
        }
    }

    fn order(&self, left: usize, right: usize, direction: Direction) -> Ordering {
        let [left, right] = [&self.values[left], &self.values[right]];
        let ascending = model_order(left, right, &self.ty);
        let is_reversed = if *left == Value::Null || *right == Value::Null {
            direction.nulls_first
        } else {
            direction.descending
        };
        if is_reversed {
            ascending.reverse()
        } else {
            ascending
        }
    }
}

#[test]
fn rows_share_a_group_and_a_hash_exactly_when_they_are_equal() {
    const ROWS: usize = 150;
    for ty in types() {
        let sample = Sample::new(&ty, ROWS, 1);
        let mut keys = GroupKeys::new([&ty]);
        let mut groups = vec![];
        for start in (0..ROWS).step_by(50) {
            groups.extend(keys.insert(&[sample.column.slice(start, 50)], 50).unwrap());
        }
        let group_values = keys.take_columns().unwrap().remove(0);
        assert_eq!(*group_values.data_type(), data_type(&ty));

        let parts = keys_of(std::slice::from_ref(&sample.column)).unwrap();
        let hashes = hashes(&parts, ROWS);
        for (row, value) in sample.values.iter().enumerate() {
            let shown = value_at(&group_values, groups[row] as usize);
            assert!(model_order(&shown, value, &ty).is_eq(), "{ty}: {value:?}");
            for other in 0..row {
                let is_equal = sample.order(row, other, Direction::default()).is_eq();
                assert_eq!(groups[row] == groups[other], is_equal, "{ty}: {value:?}");
                assert_eq!(hashes[row] == hashes[other], is_equal, "{ty}: {value:?}");
            }
        }
    }
}

#[test]
fn comparisons_follow_the_model() {
    for ty in types() {
        let left = Sample::new(&ty, 300, 1);
        let right = Sample::new(&ty, 300, 2);
        let cases = [
            (Comparison::Equal, Ordering::is_eq as fn(Ordering) -> bool),
            (Comparison::NotEqual, Ordering::is_ne),
            (Comparison::Less, Ordering::is_lt),
            (Comparison::LessOrEqual, Ordering::is_le),
            (Comparison::Greater, Ordering::is_gt),
            (Comparison::GreaterOrEqual, Ordering::is_ge),
        ];
        let operands = [&left, &right].map(|sample| sample.column.clone().into());
        for (comparison, holds) in cases {
            let results = compare(&operands[0], comparison, &operands[1]).unwrap();
            for ((left, right), result) in left.values.iter().zip(&right.values).zip(&results) {
                let is_known = *left != Value::Null && *right != Value::Null;
                let expected = is_known.then(|| holds(model_order(left, right, &ty)));
                assert_eq!(result, expected, "{left:?} {comparison:?} {right:?}");
            }
        }
    }
}

#[test]
fn sorting_follows_the_model_and_keeps_the_order_of_ties() {
    // There are enough rows for the radix sort.
    const ROWS: usize = 1_500;
    let mut random = Rng::with_seed(1);
    let mut random_direction = || Direction {
        descending: random.bool(),
        nulls_first: random.bool(),
    };
    for ty in types() {
        let keys = [
            (Sample::new(&ty, ROWS, 1), random_direction()),
            (Sample::new(&Type::BigInt, ROWS, 2), random_direction()),
        ];
        let orders = |left: u32, right: u32| {
            keys.each_ref()
                .map(|(sample, direction)| sample.order(left as usize, right as usize, *direction))
        };
        let mut expected: Vec<u32> = (0..ROWS as u32).collect();
        expected.sort_by(|left, right| {
            let [first, second] = orders(*left, *right);
            first.then(second)
        });

        let columns = keys.iter().map(|(sample, way)| (&sample.column, *way));
        let sorted = Words::new(columns, ROWS).unwrap().sort();
        assert_eq!(sorted.rows, expected, "{ty}");
        for (pair, differs_at) in expected.windows(2).zip(&sorted.differs_at[1..]) {
            let orders = orders(pair[0], pair[1]);
            let first_differing = orders.iter().position(|order| order.is_ne());
            assert_eq!(*differs_at, first_differing.map_or(TIE, |key| key as u32));
        }
    }
}

#[test]
fn a_runtime_filter_drops_no_row_that_has_a_match() {
    for ty in types() {
        let keys = Sample::new(&ty, 10, 1);
        let rows = Sample::new(&ty, 300, 2);
        let filter = KeyFilter::new(&[keys.column]).unwrap();
        let candidates = filter.candidates(&rows.column).unwrap();
        for (value, is_candidate) in rows.values.iter().zip(&candidates) {
            let is_equal = |key: &Value| model_order(key, value, &ty).is_eq();
            let has_match = keys.values.iter().any(is_equal);
            assert!(is_candidate || !has_match, "{ty}: {value:?}");
        }
    }
}
