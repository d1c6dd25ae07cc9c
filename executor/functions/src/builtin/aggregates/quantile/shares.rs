//! From the shares that a call asks for, such as `[0.25, 0.75]`, to ranks and then to results.
//!
//! [`Shares`] says at which ranks a group's quantiles lie. [`Quantiles`] is told, group by group,
//! which rows have those ranks, and makes the result column from them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Float64Array, UInt32Array};
use mrsql_base::Result;
use mrsql_column::nested::Shape;
use mrsql_column::typed::{Element, collect, values};
use mrsql_column::{take, value_at};
use mrsql_planner::{self as planner, Expr, Type, Value};

use crate::kernel::{Args, CallTypes};

/// What a quantile is when it falls between two values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// A number in between: the median of 1 and 2 is 1.5.
    Continuous,
    /// The first value with that share of the values at or below it: the median of 1 and 2 is 1.
    Discrete,
}

/// The quantiles that one call asks for.
pub(super) struct Shares {
    method: Method,
    /// Each from 0 to 1. A negative one counts from the top, which is how `ORDER BY x DESC`
    /// arrives.
    shares: Vec<f64>,
    gives_list: bool,
}

impl Shares {
    pub fn new(call: &CallTypes, method: Method) -> Shares {
        Shares {
            method,
            shares: vec![],
            gives_list: matches!(call.args[1], Type::List(_)),
        }
    }

    /// The shares are a constant, but an accumulator meets it only as a column of its rows.
    pub fn read_from(&mut self, column: &ArrayRef) {
        if self.shares.is_empty() && !column.is_empty() {
            self.shares = valid_shares(&value_at(column, 0)).unwrap_or_default();
        }
    }

    /// The rank of each quantile among `count` values, from 0. A fraction lies between two values.
    pub fn ranks(&self, count: usize) -> impl Iterator<Item = f64> {
        self.shares
            .iter()
            .map(move |&share| self.rank(share, count))
    }

    fn rank(&self, share: f64, count: usize) -> f64 {
        let last = (count - 1) as f64;
        let rank = match self.method {
            Method::Continuous => share.abs() * last,
            Method::Discrete => {
                // A product that should be whole may come out a hair above, and must not round up.
                let covered = share.abs() * count as f64 * (1.0 - f64::EPSILON);
                (covered.ceil() - 1.0).max(0.0)
            }
        };
        if share.is_sign_negative() {
            last - rank
        } else {
            rank
        }
    }
}

/// `None` unless the value is a share or a list of them.
fn valid_shares(value: &Value) -> Option<Vec<f64>> {
    let values = match value {
        Value::List(values) => values,
        single => std::slice::from_ref(single),
    };
    let share = |value: &Value| value.as_f64().filter(|share| share.abs() <= 1.0);
    values.iter().map(share).collect()
}

pub(crate) fn result_type(args: &[Expr]) -> planner::Result<Type> {
    if args[1].as_literal().and_then(valid_shares).is_none() {
        return Err(planner::Error::invalid(
            "a quantile must be a constant from 0 to 1",
        ));
    }
    let value_type = args[0].ty.clone();
    Ok(match args[1].ty {
        Type::List(_) => Type::list(value_type),
        _ => value_type,
    })
}

/// Makes each share of a list count from the top.
pub(crate) fn negated_shares(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let negated = values::<f64>(&lists.elements).map(|share| Some(-share?));
    Ok(lists.around(collect(negated)?))
}

/// Where one quantile lies.
#[derive(Clone, Copy)]
struct Between {
    low_row: u32,
    high_row: u32,
    /// How far it is from the low value toward the high one, from 0 to 1.
    weight: f64,
}

impl Between {
    fn interpolate(self, numbers: &[f64]) -> f64 {
        let low = numbers[self.low_row as usize];
        let high = numbers[self.high_row as usize];
        // Between two infinities the formula would give NaN.
        if low == high {
            return low;
        }
        low + (high - low) * self.weight
    }
}

/// The results of some groups, so far as rows.
pub(super) struct Quantiles<'a> {
    shares: &'a Shares,
    /// One for each share of each group. `None` gives NULL.
    found: Vec<Option<Between>>,
    /// The lists that the results form, if the call gives lists.
    shape: Shape,
}

impl<'a> Quantiles<'a> {
    pub fn new(shares: &'a Shares) -> Quantiles<'a> {
        Quantiles {
            shares,
            found: vec![],
            shape: Shape::new(0),
        }
    }

    /// Adds a group of `count` values, given a way to find the row that has a rank.
    pub fn add_group(
        &mut self,
        count: usize,
        mut row_with_rank: impl FnMut(usize) -> u32,
    ) -> Result<()> {
        if count == 0 {
            if self.shares.gives_list {
                self.shape.push_null();
            } else {
                self.found.push(None);
            }
            return Ok(());
        }
        for rank in self.shares.ranks(count) {
            self.found.push(Some(Between {
                low_row: row_with_rank(rank as usize),
                high_row: row_with_rank(rank.ceil() as usize),
                weight: rank.fract(),
            }));
        }
        self.shape.push(self.shares.shares.len())
    }

    /// The result of each group, given the column that the rows are in.
    pub fn finish(self, column: &ArrayRef) -> Result<ArrayRef> {
        let found = self.found.into_iter();
        let results = match self.shares.method {
            Method::Continuous => {
                let numbers = f64::reader(column);
                let results = found.map(|between| Some(between?.interpolate(numbers)));
                Arc::new(results.collect::<Float64Array>())
            }
            Method::Discrete => {
                let rows: UInt32Array = found.map(|between| Some(between?.low_row)).collect();
                take(column, &rows)?
            }
        };
        if self.shares.gives_list {
            return Ok(self.shape.around(results));
        }
        Ok(results)
    }
}
