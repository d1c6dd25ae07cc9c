//! Arithmetic on integers and on doubles.

use arrow::array::ArrayRef;
use mrsql_base::Result;

use super::checked::{Double, Flagged, Integer, checked, flagged};
use crate::kernel::Args;

pub(super) fn on_integers(
    args: &Args,
    symbol: &str,
    operator: impl Fn(i64, i64) -> Flagged<i64>,
) -> Result<ArrayRef> {
    checked::<Integer, Integer, Integer>(args, symbol, operator)
}

pub(super) fn add_integers(args: &Args) -> Result<ArrayRef> {
    on_integers(args, "+", i64::overflowing_add)
}

pub(super) fn subtract_integers(args: &Args) -> Result<ArrayRef> {
    on_integers(args, "-", i64::overflowing_sub)
}

pub(super) fn multiply_integers(args: &Args) -> Result<ArrayRef> {
    on_integers(args, "*", i64::overflowing_mul)
}

pub(super) fn divide_integers(args: &Args) -> Result<ArrayRef> {
    on_integers(args, "//", |a, b| flagged(a.checked_div(b)))
}

pub(super) fn remainder_of_integers(args: &Args) -> Result<ArrayRef> {
    on_integers(args, "%", remainder)
}

/// `checked_rem` would also refuse `i64::MIN % -1`, which is simply 0.
#[inline]
pub(super) fn remainder(a: i64, b: i64) -> Flagged<i64> {
    flagged((b != 0).then(|| a.wrapping_rem(b)))
}

pub(super) fn shift_left(args: &Args) -> Result<ArrayRef> {
    on_integers(args, "<<", |x, bits| flagged(shift_left_exactly(x, bits)))
}

/// `None` if a bit or the sign would be lost, which shifting back shows.
fn shift_left_exactly(x: i64, bits: i64) -> Option<i64> {
    let shifted = x.checked_shl(bits.try_into().ok()?)?;
    (shifted >> bits == x).then_some(shifted)
}

pub(super) fn shift_right(x: i64, bits: i64) -> i64 {
    let is_within_word = (0..i64::from(i64::BITS)).contains(&bits);
    if is_within_word { x >> bits } else { 0 }
}

/// An infinite result is an overflow only if both operands were finite. `&` makes no branch, as
/// `&&` may.
#[inline]
fn overflowed(a: f64, b: f64, result: f64) -> bool {
    result.is_infinite() & a.is_finite() & b.is_finite()
}

fn on_doubles(args: &Args, symbol: &str, operator: impl Fn(f64, f64) -> f64) -> Result<ArrayRef> {
    checked::<Double, Double, Double>(args, symbol, |a, b| {
        let result = operator(a, b);
        (result, overflowed(a, b, result))
    })
}

pub(super) fn add_doubles(args: &Args) -> Result<ArrayRef> {
    on_doubles(args, "+", |a, b| a + b)
}

pub(super) fn subtract_doubles(args: &Args) -> Result<ArrayRef> {
    on_doubles(args, "-", |a, b| a - b)
}

pub(super) fn multiply_doubles(args: &Args) -> Result<ArrayRef> {
    on_doubles(args, "*", |a, b| a * b)
}

pub(super) fn divide_doubles(args: &Args) -> Result<ArrayRef> {
    checked::<Double, Double, Double>(args, "/", |a, b| {
        let quotient = a / b;
        (quotient, (b == 0.0) | overflowed(a, b, quotient))
    })
}

pub(super) fn remainder_of_doubles(args: &Args) -> Result<ArrayRef> {
    checked::<Double, Double, Double>(args, "%", |a, b| (a % b, b == 0.0))
}
