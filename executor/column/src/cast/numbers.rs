//! Conversions to numbers. A value that is out of its new type's range becomes NULL.
//!
//! Integers and decimals are both *exact*: digits at a scale, which for an integer is 0. So there
//! are just two ways to a number type, by way of such digits or by way of a double.

use std::ops::RangeInclusive;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_planner::{Layout, Type};

use super::rows::each;
use crate::rounding::{double_digits, power_of_ten, rescale};
use crate::typed::Element;

/// More than any integer type holds, and far less than 128 bits do.
const BEYOND_INTEGERS: f64 = 1e19;

/// Ten to this power is exact as a double, and dividing 128 bits by it leaves more than 55.
const MOST_QUICK_SCALE: u8 = 21;

/// Converts integers or decimals to a number type or to booleans.
pub(super) fn from_exact(column: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
    if from.layout() == Layout::Wide {
        from_digits::<i128>(column, from.scale(), to)
    } else {
        from_digits::<i64>(column, from.scale(), to)
    }
}

fn from_digits<'a, A: Element<'a> + Into<i128>>(
    column: &'a ArrayRef,
    scale: u8,
    to: &Type,
) -> Result<ArrayRef> {
    let is_exact = to.digits().is_some();
    if is_exact {
        let rescaled = rescale(scale, to.scale());
        return by_way_of_digits(column, to, |digits: A| rescaled(digits.into()));
    }
    let divisor = power_of_ten(scale) as f64;
    let most_quick_digits = match scale {
        0 => u64::MAX,
        1..=MOST_QUICK_SCALE => 1 << f64::MANTISSA_DIGITS,
        _ => 0,
    };
    by_way_of_double(column, to, |digits: A| {
        let digits: i128 = digits.into();
        // If doubles hold both numbers exactly, only the division rounds.
        Some(match i64::try_from(digits) {
            Ok(short) if short.unsigned_abs() <= most_quick_digits => short as f64 / divisor,
            _ => nearest_double(digits, scale),
        })
    })
}

/// The double nearest to a decimal. Converting its digits and then dividing would round twice,
/// and make 485.165 of 485.16499999999996.
///
/// It is out of line, or the compiler would do this slow work for every row and then choose.
#[inline(never)]
fn nearest_double(digits: i128, scale: u8) -> f64 {
    if scale > MOST_QUICK_SCALE {
        let numeral = format!("{digits}e-{scale}");
        return numeral.parse().expect("this is a numeral");
    }
    let unit = power_of_ten(scale).unsigned_abs();
    let shift = digits.unsigned_abs().leading_zeros().min(u128::BITS - 1);
    let dividend = digits.unsigned_abs() << shift;
    // The quotient has more bits than a double keeps. Its last one stands for any remainder,
    // which tells a half from a little more.
    let quotient = (dividend / unit) | u128::from(!dividend.is_multiple_of(unit));
    let magnitude = quotient as f64 / (1_u128 << shift) as f64;
    if digits < 0 { -magnitude } else { magnitude }
}

/// Converts to an integer or decimal type, given each value's digits at that type's scale.
pub(super) fn by_way_of_digits<'a, A: Element<'a>>(
    column: &'a ArrayRef,
    to: &Type,
    digits_of: impl Fn(A) -> Option<i128>,
) -> Result<ArrayRef> {
    let range = range_of_digits(to);
    let digits_in_range = |value| digits_of(value).filter(|digits| range.contains(digits));
    if to.layout() == Layout::Wide {
        each(column, digits_in_range)
    } else {
        each(column, |value| Some(digits_in_range(value)? as i64))
    }
}

fn range_of_digits(ty: &Type) -> RangeInclusive<i128> {
    match ty {
        Type::TinyInt => i8::MIN.into()..=i8::MAX.into(),
        Type::SmallInt => i16::MIN.into()..=i16::MAX.into(),
        Type::Integer => i32::MIN.into()..=i32::MAX.into(),
        Type::Decimal(precision, _) => {
            let greatest = power_of_ten(*precision) - 1;
            -greatest..=greatest
        }
        _ => i64::MIN.into()..=i64::MAX.into(),
    }
}

/// Converts to a number type or to booleans, given each value as a double.
pub(super) fn by_way_of_double<'a, A: Element<'a>>(
    column: &'a ArrayRef,
    to: &Type,
    double_of: impl Fn(A) -> Option<f64>,
) -> Result<ArrayRef> {
    match to {
        Type::Boolean => each(column, |value| Some(double_of(value)? != 0.0)),
        Type::Double => each(column, double_of),
        Type::Float => each(column, |value| nearest_float(double_of(value)?)),
        Type::Decimal(_, scale) => {
            let factor = power_of_ten(*scale) as f64;
            by_way_of_digits(column, to, |value| {
                double_digits(double_of(value)?, factor, *scale)
            })
        }
        _ => by_way_of_digits(column, to, |value| nearest_integer(double_of(value)?)),
    }
}

/// A `FLOAT` is held as the double with the same value.
#[inline]
fn nearest_float(number: f64) -> Option<f64> {
    let float = number as f32;
    if float.is_infinite() && number.is_finite() {
        return None;
    }
    Some(float.into())
}

/// Unlike all other rounding, this takes halves to the even neighbour, as PostgreSQL does.
#[inline]
fn nearest_integer(number: f64) -> Option<i128> {
    if number.abs() < BEYOND_INTEGERS {
        Some(number.round_ties_even() as i128)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::nearest_double;

    proptest! {
        #![proptest_config(mrsql_base::seeded!(20_000))]

        #[test]
        fn a_decimal_becomes_the_double_that_its_numeral_does(
            bits in any::<i128>(),
            dropped_bits in 1_u32..128,
            scale in 0_u8..=38,
        ) {
            let digits = bits >> dropped_bits;
            let read: f64 = format!("{digits}e-{scale}").parse().unwrap();
            prop_assert_eq!(nearest_double(digits, scale), read);
        }
    }
}
