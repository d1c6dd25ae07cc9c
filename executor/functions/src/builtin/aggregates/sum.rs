//! `sum`, and `avg` of decimals.
//!
//! Integers, decimals and intervals are added exactly, in 128 bits. Doubles are added with
//! compensation, so that the order of the rows hardly matters.

use mrsql_base::{Error, Result};
use mrsql_column::rounding::power_of_ten;
use mrsql_column::typed::Outcome;
use mrsql_planner::{self as planner, Expr, Layout, Type};

use super::monoid::monoid;
use crate::builtin::arithmetic::LARGEST_DECIMAL;
use crate::kernel::{Accumulator, CallTypes};

/// Marks a sum that has overflowed. No decimal is this large.
const OVERFLOWED: i128 = i128::MAX;

/// The most digits of a decimal that a double keeps.
const DOUBLE_DIGITS: u8 = 15;

/// How many more places the mean of a wide decimal has than its argument, if there is room.
const EXTRA_MEAN_PLACES: u8 = 10;

/// Extra places stop here, which leaves 20 digits before the point.
const MOST_MEAN_PLACES: u8 = 18;

pub(super) fn exact_sum_type(args: &[Expr]) -> planner::Result<Type> {
    Ok(Type::Decimal(Type::MAX_PRECISION, args[0].ty.scale()))
}

pub(crate) fn sum(call: &CallTypes) -> Box<dyn Accumulator> {
    match call.args[0].layout() {
        Layout::Double => monoid(
            |[x]: [f64; 1]| [x, 0.0],
            add_compensated,
            finish_compensated,
        ),
        Layout::Wide => monoid(|[x]: [i128; 1]| x, add_wide, within_precision),
        // It would take 2^64 rows to overflow this.
        _ => monoid(
            |[x]: [i64; 1]| i128::from(x),
            i128::wrapping_add,
            within_precision,
        ),
    }
}

/// An overflow sticks until the end, where it is reported. The loop thus has no error to handle.
#[inline]
fn add_wide(a: i128, b: i128) -> i128 {
    if a == OVERFLOWED || b == OVERFLOWED {
        return OVERFLOWED;
    }
    a.checked_add(b).unwrap_or(OVERFLOWED)
}

fn overflow() -> Error {
    Error::value("overflow: a sum has more than 38 digits")
}

#[inline]
fn within_precision(digits: i128) -> Result<i128> {
    if digits.unsigned_abs() > LARGEST_DECIMAL {
        return Err(overflow());
    }
    Ok(digits)
}

/// Adds two sums, each of which carries what rounding has lost of it (Knuth's two-sum).
///
/// `1e16 + 1` rounds to `1e16`. Subtracting again shows how much of each operand arrived in the
/// sum, and the rest, here 1, is exactly the error.
#[inline]
fn add_compensated([a, a_lost]: [f64; 2], [b, b_lost]: [f64; 2]) -> [f64; 2] {
    let sum = a + b;
    let b_arrived = sum - a;
    let a_arrived = sum - b_arrived;
    let newly_lost = (a - a_arrived) + (b - b_arrived);
    [sum, a_lost + (b_lost + newly_lost)]
}

/// What an infinite sum has lost is NaN, and must not be added.
fn finish_compensated([sum, lost]: [f64; 2]) -> f64 {
    if sum.is_finite() { sum + lost } else { sum }
}

/// A double, unless that would lose digits of the argument and a decimal has room for more places.
pub(super) fn decimal_mean_type(args: &[Expr]) -> planner::Result<Type> {
    let Type::Decimal(precision, scale) = args[0].ty else {
        return Ok(Type::Double);
    };
    if precision <= DOUBLE_DIGITS || args[0].ty == Type::HUGE_INT {
        return Ok(Type::Double);
    }
    let places = if scale == 0 {
        EXTRA_MEAN_PLACES.min(Type::MAX_PRECISION - precision)
    } else {
        (scale + EXTRA_MEAN_PLACES).min(MOST_MEAN_PLACES).max(scale)
    };
    Ok(Type::Decimal(Type::MAX_PRECISION, places))
}

pub(super) fn decimal_mean(call: &CallTypes) -> Box<dyn Accumulator> {
    let scale = call.args[0].scale();
    if call.result == Type::Double {
        let unit = power_of_ten(scale) as f64;
        return sum_and_count(call, move |[sum, count]| {
            within_precision(sum).map(|sum| sum as f64 / (count as f64 * unit))
        });
    }
    let factor = power_of_ten(call.result.scale() - scale);
    sum_and_count(call, move |[sum, count]| exact_mean(sum, count, factor))
}

fn sum_and_count<R: Outcome>(
    call: &CallTypes,
    finish: impl Fn([i128; 2]) -> R + Send + 'static,
) -> Box<dyn Accumulator> {
    if call.args[0].layout() == Layout::Wide {
        let merge = |a: [i128; 2], b: [i128; 2]| [add_wide(a[0], b[0]), a[1] + b[1]];
        monoid(|[x]: [i128; 1]| [x, 1], merge, finish)
    } else {
        let merge = |a: [i128; 2], b: [i128; 2]| [a[0] + b[0], a[1] + b[1]];
        monoid(|[x]: [i64; 1]| [x.into(), 1], merge, finish)
    }
}

/// The digits of `sum * factor / count`. It divides first, since the product may not fit.
fn exact_mean(sum: i128, count: i128, factor: i128) -> Result<i128> {
    let quotient = within_precision(sum)? / count;
    let whole = quotient.checked_mul(factor).ok_or_else(overflow)?;
    let remainder = (sum % count).checked_mul(factor).ok_or_else(overflow)?;
    let fraction = if factor > 1 {
        // Further digits are cut off, so that a cast back to the argument's type rounds just once.
        remainder / count
    } else {
        // There are no further places, so this is that one rounding: 1 from a half on, or -1.
        2 * remainder / count
    };
    within_precision(whole + fraction)
}
