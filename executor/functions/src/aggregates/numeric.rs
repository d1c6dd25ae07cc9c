//! Counts, sums, means and moments.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array};
use mrsql_base::{Error, Result};
use mrsql_column::cast::power_of_ten;
use mrsql_column::typed::{Element, collect};
use mrsql_planner::{Expr, Layout, Type};

use super::fold::monoid;
use super::{Accumulator, Call, Groups};
use crate::windows::Counted;

/// The most digits of a decimal that a double keeps.
const DOUBLE_DIGITS: u8 = 15;

#[derive(Default)]
struct Count(Vec<i64>);

pub fn count(_: &Call) -> Box<dyn Accumulator> {
    Box::new(Count::default())
}

impl Accumulator for Count {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.0.resize(groups.count, 0);
        match (
            args.first().and_then(|arg| arg.nulls()),
            self.0.as_mut_slice(),
        ) {
            (nulls, [only]) => {
                *only += (groups.ids.len() - nulls.map_or(0, |nulls| nulls.null_count())) as i64
            }
            (Some(nulls), counts) => nulls
                .valid_indices()
                .for_each(|row| counts[groups.ids[row] as usize] += 1),
            (None, counts) => groups
                .ids
                .iter()
                .for_each(|group| counts[*group as usize] += 1),
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups, states: &ArrayRef) -> Result<()> {
        self.0.resize(groups.count, 0);
        groups
            .ids
            .iter()
            .zip(i64::reader(states))
            .for_each(|(group, count)| self.0[*group as usize] += count);
        Ok(())
    }

    fn states(&mut self, count: usize) -> Result<ArrayRef> {
        self.finish(count)
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.0.resize(count, 0);
        Ok(Arc::new(Int64Array::from(std::mem::take(&mut self.0))))
    }

    fn bytes(&self) -> usize {
        8 * self.0.capacity()
    }

    fn slide(
        &mut self,
        args: &[ArrayRef],
        _: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        let counted = Counted::new(
            args.first()
                .and_then(|arg| arg.nulls())
                .map(|nulls| nulls.inner()),
        );
        Some(collect(
            frames
                .iter()
                .map(|frame| counted.within(frame).len() as i64),
        ))
    }
}

pub fn exact_sum_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    Ok(Type::Decimal(Type::MAX_PRECISION, args[0].ty.scale()))
}

/// A sum that has overflowed stays at the top of the range, which no decimal reaches.
#[inline]
fn add_wide(a: i128, b: i128) -> i128 {
    a.checked_add(b)
        .filter(|_| a != i128::MAX && b != i128::MAX)
        .unwrap_or(i128::MAX)
}

fn fitting(digits: Option<i128>) -> Result<i128> {
    const LIMIT: u128 = 10_u128.pow(Type::MAX_PRECISION as u32);
    digits
        .filter(|digits| digits.unsigned_abs() < LIMIT)
        .ok_or_else(|| Error::value("overflow: a sum has more than 38 digits"))
}

pub fn sum(call: &Call) -> Box<dyn Accumulator> {
    let exact = |sums: Vec<Option<i128>>| {
        collect(
            sums.into_iter()
                .map(|sum| sum.map(|sum| fitting(Some(sum)))),
        )
    };
    match call.types[0].layout() {
        Layout::Double => monoid(
            |[x]: [f64; 1]| [x, 0.0],
            add_compensated,
            |sums| {
                collect(sums.into_iter().map(|sum| {
                    sum.map(|[sum, lost]| if sum.is_finite() { sum + lost } else { sum })
                }))
            },
        ),
        Layout::Wide => monoid(|[x]: [i128; 1]| x, add_wide, exact),
        // It would take 2^64 rows to overflow this.
        _ => monoid(|[x]: [i64; 1]| i128::from(x), i128::wrapping_add, exact),
    }
}

/// Adds two sums, and keeps what rounding lost beside the result (Knuth's two-sum).
#[inline]
fn add_compensated([a, a_lost]: [f64; 2], [b, b_lost]: [f64; 2]) -> [f64; 2] {
    let sum = a + b;
    let b_part = sum - a;
    [
        sum,
        a_lost + (b_lost + ((a - (sum - b_part)) + (b - b_part))),
    ]
}

pub fn decimal_mean_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    Ok(match args[0].ty {
        Type::Decimal(precision, scale) if precision > DOUBLE_DIGITS && scale > 0 => {
            Type::Decimal(Type::MAX_PRECISION, (scale + 10).min(18).max(scale))
        }
        Type::Decimal(precision, 0)
            if precision > DOUBLE_DIGITS && precision < Type::MAX_PRECISION =>
        {
            Type::Decimal(
                Type::MAX_PRECISION,
                (Type::MAX_PRECISION - precision).min(10),
            )
        }
        _ => Type::Double,
    })
}

pub fn decimal_mean(call: &Call) -> Box<dyn Accumulator> {
    let (scale, result) = (call.types[0].scale(), call.result.clone());
    let finish = move |states: Vec<Option<[i128; 2]>>| {
        let states = states.into_iter();
        if result == Type::Double {
            let unit = power_of_ten(scale) as f64;
            return collect(states.map(|state| {
                state.map(|[sum, count]| {
                    fitting(Some(sum)).map(|sum| sum as f64 / (count as f64 * unit))
                })
            }));
        }
        // Further digits are cut off and not rounded, so that a cast back rounds just once.
        let unit = power_of_ten(result.scale() - scale);
        let mean = |[sum, count]: [i128; 2]| {
            let rest = (sum % count).checked_mul(unit).map(|rest| {
                if unit > 1 {
                    rest / count
                } else {
                    2 * rest / count
                }
            });
            fitting(
                (fitting(Some(sum))? / count)
                    .checked_mul(unit)
                    .zip(rest)
                    .map(|(whole, rest)| whole + rest),
            )
        };
        collect(states.map(|state| state.map(mean)))
    };
    match call.types[0].layout() {
        Layout::Wide => monoid(
            |[x]: [i128; 1]| [x, 1],
            |a, b| [add_wide(a[0], b[0]), a[1] + b[1]],
            finish,
        ),
        _ => monoid(
            |[x]: [i64; 1]| [x.into(), 1],
            |a: [i128; 2], b| [a[0] + b[0], a[1] + b[1]],
            finish,
        ),
    }
}

pub fn product(_: &Call) -> Box<dyn Accumulator> {
    monoid(
        |[x]: [f64; 1]| x,
        |a, b| a * b,
        |states| collect(states.into_iter()),
    )
}

pub fn integers(merge: impl Fn(i64, i64) -> i64 + Send + 'static) -> Box<dyn Accumulator> {
    monoid(
        |[x]: [i64; 1]| x,
        merge,
        |states| collect(states.into_iter()),
    )
}

/// `finish` gets the count and the sum of squared deviations. States merge by Chan's formula, which loses no digits
/// to a large mean.
pub fn moments(finish: fn(f64, f64) -> Option<f64>) -> Box<dyn Accumulator> {
    let merge = |[n1, mean1, squares1]: [f64; 3], [n2, mean2, squares2]: [f64; 3]| {
        let (share, gap) = (n2 / (n1 + n2), mean2 - mean1);
        [
            n1 + n2,
            mean1 + gap * share,
            squares1 + squares2 + gap * gap * n1 * share,
        ]
    };
    monoid(
        |[x]: [f64; 1]| [1.0, x, 0.0],
        merge,
        move |states| {
            collect(
                states
                    .into_iter()
                    .map(|state| state.and_then(|[n, _, squares]| finish(n, squares))),
            )
        },
    )
}

/// The count, the means, and the sums of products of deviations.
pub struct Comoments {
    pub n: f64,
    pub mean_x: f64,
    pub mean_y: f64,
    pub xx: f64,
    pub yy: f64,
    pub xy: f64,
}

pub fn comoments(finish: fn(Comoments) -> Option<f64>) -> Box<dyn Accumulator> {
    let named = |[n, mean_x, mean_y, xx, yy, xy]: [f64; 6]| Comoments {
        n,
        mean_x,
        mean_y,
        xx,
        yy,
        xy,
    };
    let merge = move |a, b| {
        let (a, b) = (named(a), named(b));
        let (share, dx, dy) = (b.n / (a.n + b.n), b.mean_x - a.mean_x, b.mean_y - a.mean_y);
        let weight = a.n * share;
        let (mean_x, mean_y) = (a.mean_x + dx * share, a.mean_y + dy * share);
        [
            a.n + b.n,
            mean_x,
            mean_y,
            a.xx + b.xx + dx * dx * weight,
            a.yy + b.yy + dy * dy * weight,
            a.xy + b.xy + dx * dy * weight,
        ]
    };
    monoid(
        |[y, x]: [f64; 2]| [1.0, x, y, 0.0, 0.0, 0.0],
        merge,
        move |states| {
            collect(
                states
                    .into_iter()
                    .map(|state| state.map(named).and_then(finish)),
            )
        },
    )
}
