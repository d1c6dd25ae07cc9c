//! Decimals as Spark multiplies and divides them.
//!
//! Spark's quotient is a decimal too, and a result that would need more than 38 digits gives up
//! places and is rounded. The exact result is therefore worked out in 256 bits, with one place more
//! than is wanted, and then rounded by that place: 2 / 3 at scale 2 is first 666, and then 67.

use arrow::array::ArrayRef;
use arrow::datatypes::i256;
use mrsql_base::{Error, Result};
use mrsql_planner::{self as planner, Expr, Type};

use crate::builtin::arithmetic::{Digits, LARGEST_DECIMAL};
use crate::kernel::Args;

/// A quotient has at least so many places, and no result gives up places below this.
const FEWEST_PLACES: u8 = 6;

/// Spark takes a `BIGINT` to have one digit more than it needs.
const BIGINT_DIGITS: Digits = Digits {
    whole: 20,
    scale: 0,
};

const TEN: i256 = i256::from_i128(10);

/// A sum has ten more whole digits than its terms.
pub(super) fn sum_type(args: &[Expr]) -> planner::Result<Type> {
    let mut digits = Digits::of_type(&args[0].ty);
    digits.whole += 10;
    Ok(digits.into_type())
}

/// A mean has four more places than its terms.
pub(super) fn mean_type(args: &[Expr]) -> planner::Result<Type> {
    let mut digits = Digits::of_type(&args[0].ty);
    digits.scale = (digits.scale + 4).min(Type::MAX_PRECISION);
    Ok(digits.into_type())
}

pub(super) fn product_type(args: &[Expr]) -> planner::Result<Type> {
    let left = operand_digits(&args[0]);
    let right = operand_digits(&args[1]);
    Ok(fitted(Digits {
        whole: left.whole + right.whole + 1,
        scale: left.scale + right.scale,
    }))
}

pub(super) fn quotient_type(args: &[Expr]) -> planner::Result<Type> {
    let dividend = operand_digits(&args[0]);
    let divisor = operand_digits(&args[1]);
    Ok(fitted(Digits {
        whole: dividend.whole + divisor.scale,
        scale: FEWEST_PLACES.max(dividend.scale + divisor.whole + divisor.scale + 1),
    }))
}

fn operand_digits(operand: &Expr) -> Digits {
    if operand.ty == Type::BigInt && operand.as_literal().is_none() {
        return BIGINT_DIGITS;
    }
    Digits::of(operand)
}

/// Spark gives up places before whole digits.
fn fitted(mut digits: Digits) -> Type {
    let room_for_places = Type::MAX_PRECISION.saturating_sub(digits.whole);
    digits.scale = digits.scale.min(room_for_places.max(FEWEST_PLACES));
    digits.into_type()
}

/// Moves digits from one scale to that of the result with one more place. One of its factors is 1.
struct Rescaling {
    multiplier: i256,
    divisor: i256,
}

impl Rescaling {
    fn new(scale: i32, result: &Type) -> Rescaling {
        let shift = i32::from(result.scale()) + 1 - scale;
        let ten_to = |exponent: i32| TEN.checked_pow(exponent.max(0) as u32).unwrap_or(i256::MAX);
        Rescaling {
            multiplier: ten_to(shift),
            divisor: ten_to(-shift),
        }
    }

    /// On overflow it gives a number that no decimal holds, but that can still be rounded.
    fn multiplied(&self, digits: i256) -> i256 {
        let too_large = || i256::MAX / i256::from(2);
        digits
            .checked_mul(self.multiplier)
            .unwrap_or_else(too_large)
    }
}

pub(super) fn multiply(args: &Args) -> Result<ArrayRef> {
    let scale = i32::from(args.types[0].scale()) + i32::from(args.types[1].scale());
    let rescaling = Rescaling::new(scale, args.result);
    round_results(args, |a, b| {
        Some(rescaling.multiplied(a * b) / rescaling.divisor)
    })
}

/// A division by zero gives NULL.
pub(super) fn divide(args: &Args) -> Result<ArrayRef> {
    let scale = i32::from(args.types[0].scale()) - i32::from(args.types[1].scale());
    let rescaling = Rescaling::new(scale, args.result);
    round_results(args, |a, b| {
        let divisor = b.checked_mul(rescaling.divisor)?;
        rescaling.multiplied(a).checked_div(divisor)
    })
}

/// `operator` is given the digits of both operands, and gives the result's with one place more.
fn round_results(args: &Args, operator: impl Fn(i256, i256) -> Option<i256>) -> Result<ArrayRef> {
    args.with_wide_decimals(2, |args| {
        args.map2(|a: i128, b: i128| {
            let unrounded = operator(i256::from_i128(a), i256::from_i128(b))?;
            Some(round_last_place(unrounded, args.result))
        })
    })
}

/// Halves go away from zero.
#[inline]
fn round_last_place(digits: i256, result: &Type) -> Result<i128> {
    let half = digits.signum() * i256::from(5);
    match ((digits + half) / TEN).to_i128() {
        Some(rounded) if rounded.unsigned_abs() <= LARGEST_DECIMAL => Ok(rounded),
        _ => Err(Error::value(format!(
            "overflow: a result is out of range for {result}"
        ))),
    }
}
