//! `round`, `round_even`, `trunc`, `floor` and `ceil`.
//!
//! A decimal is rounded exactly, by dividing its digits. A double is rounded on the digits that it
//! prints with, so `trunc(0.29, 2)` is 0.29 although the nearest double is a hair less.
//! [`round_double`] does that for halves away from zero, and the other two ways are corrections of
//! its result.

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result};
use mrsql_column::rounding::{divide_rounding, power_of_ten, round_double};
use mrsql_planner::{self as planner, Expr, Type, Value};

use crate::kernel::{Args, Optional};

/// No number has a digit further than this from its point.
const MOST_PLACES: i64 = 400;

/// The place to round to: after the point, or before it if it is negative.
#[inline]
fn places_or_zero(Optional(places): Optional<i64>) -> i64 {
    places.unwrap_or(0).clamp(-MOST_PLACES, MOST_PLACES)
}

fn out_of_range() -> Error {
    Error::value("the result of rounding is out of range")
}

/// Rounding the very greatest doubles up may overflow.
#[inline]
fn unless_overflowed(x: f64, rounded: f64) -> Result<f64> {
    if rounded.is_infinite() && x.is_finite() {
        return Err(out_of_range());
    }
    Ok(rounded)
}

/// Halves go away from zero.
#[inline]
pub(crate) fn round(x: f64, places: Optional<i64>) -> Result<f64> {
    unless_overflowed(x, round_double(x, places_or_zero(places)))
}

/// Toward zero.
#[inline]
pub(super) fn truncate(x: f64, places: Optional<i64>) -> f64 {
    let places = places_or_zero(places);
    if places == 0 {
        return x.trunc();
    }
    let nearest = round_double(x, places);
    if nearest.abs() <= x.abs() {
        return nearest;
    }
    neighbour_toward_zero(x, places)
}

/// Halves go to the even neighbour: 0.125 to 0.12, and 0.135 to 0.14.
#[inline]
pub(super) fn round_even(x: f64, places: Optional<i64>) -> Result<f64> {
    let places = places_or_zero(places);
    if places == 0 {
        return Ok(x.round_ties_even());
    }
    let nearest = round_double(x, places);
    let unit = unit_of(places);
    let ends_in_next_place = || round_double(x, places + 1) == x;
    // The gap is then a whole number of tenths of a unit, and a half is five of them.
    let is_half = (nearest.abs() - x.abs()) / unit > 0.45 && ends_in_next_place();
    if is_half && (nearest / unit).round() % 2.0 != 0.0 {
        return Ok(neighbour_toward_zero(x, places));
    }
    unless_overflowed(x, nearest)
}

/// The value of a 1 in this place.
fn unit_of(places: i64) -> f64 {
    10_f64.powi(-places as i32)
}

/// The other neighbour of a number that rounds away from zero.
///
/// Such a number lies from a half to a whole unit past that neighbour. Three quarters of a unit
/// back, it is within a quarter of it, and rounds to it whatever small error the subtraction makes.
fn neighbour_toward_zero(x: f64, places: i64) -> f64 {
    let near_neighbour = x.abs() - 0.75 * unit_of(places);
    round_double(near_neighbour, places).copysign(x)
}

/// The type of a rounded decimal. A constant number of places becomes its scale.
pub(super) fn result_type(args: &[Expr]) -> planner::Result<Type> {
    let Type::Decimal(precision, scale) = args[0].ty else {
        return Ok(Type::BigInt);
    };
    let kept_places = match args.get(1) {
        None => 0,
        Some(places) => match places.as_literal() {
            Some(Value::Integer(places)) => (*places).clamp(0, scale.into()) as u8,
            _ => scale,
        },
    };
    // 9.9 may become 10.
    let whole_digits = precision - scale + 1;
    let precision = (whole_digits + kept_places).min(Type::MAX_PRECISION);
    Ok(Type::Decimal(precision, kept_places))
}

pub(super) fn round_decimal(args: &Args) -> Result<ArrayRef> {
    round_digits(args, divide_rounding)
}

pub(super) fn truncate_decimal(args: &Args) -> Result<ArrayRef> {
    round_digits(args, |digits, unit| digits / unit)
}

pub(super) fn floor_decimal(args: &Args) -> Result<ArrayRef> {
    round_digits(args, i128::div_euclid)
}

pub(super) fn ceil_decimal(args: &Args) -> Result<ArrayRef> {
    round_digits(args, |digits, unit| -(-digits).div_euclid(unit))
}

/// Divides a decimal's digits into whole units, rounding as `divide` does, and gives those the
/// result's scale. To round 1234.56 to -2 places: 123456 is 12 units of 10000, and 12 becomes 1200.
fn round_digits(args: &Args, divide: impl Fn(i128, i128) -> i128) -> Result<ArrayRef> {
    let scale = i64::from(args.types[0].scale());
    let result_scale = i64::from(args.result.scale());
    let ten_to = |exponent: i64| power_of_ten(exponent.clamp(0, Type::MAX_PRECISION.into()) as u8);
    args.with_wide_decimals(1, |args| {
        args.map2(|digits: i128, places| {
            let places = places_or_zero(places).min(scale);
            let units = divide(digits, ten_to(scale - places));
            let rounded = units.checked_mul(ten_to(result_scale - places));
            rounded.ok_or_else(out_of_range)
        })
    })
}
