//! Rounding, for casts and for `round` alike: halves go away from zero.
//!
//! A decimal is an integer, its *digits*, with a *scale* that says how many of them follow the
//! point: 1.25 is 125 at scale 2. A double is rounded on the digits that it prints with, which
//! are the fewest that tell it from its neighbours. So 1.005 rounds to 1.01, as its reader
//! expects, although the nearest double is 1.00499999999999989...

use mrsql_planner::Type;

/// The greatest exponent whose power of ten a double holds exactly.
const EXACT_EXPONENT: u8 = 22;

/// Below this many units, a number of units and a half has at most 15 digits. Each decimal
/// that short has a double of its own, which prints as that decimal.
const MOST_QUICK_UNITS: f64 = 1e14;

/// A double prints with at most 17 digits, so one of this many units has none to lose.
const LEAST_UNROUNDED_UNITS: f64 = 1e17;

/// No double has a digit further than this from the point.
const MOST_PLACES: i64 = 400;

const POWERS_OF_TEN: [f64; EXACT_EXPONENT as usize + 1] = {
    let mut powers = [1.0; EXACT_EXPONENT as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10.0;
        exponent += 1;
    }
    powers
};

/// Ten to an exponent of at most 38.
#[inline]
pub fn power_of_ten(exponent: u8) -> i128 {
    10_i128.pow(exponent.into())
}

/// The whole number nearest to `digits / unit`, where both have at most 38 digits and `unit`
/// is a power of ten.
#[inline]
pub fn divide_rounding(digits: i128, unit: i128) -> i128 {
    (digits + digits.signum() * (unit / 2)) / unit
}

/// A function that moves a decimal's digits to another scale. It gives `None` on overflow.
#[inline]
pub fn rescale(from: u8, to: u8) -> impl Fn(i128) -> Option<i128> {
    let factor = power_of_ten(from.abs_diff(to));
    move |digits| {
        if from == to {
            return Some(digits);
        }
        if to < from {
            return Some(divide_rounding(digits, factor));
        }
        match i64::try_from(digits) {
            // A product of two 64-bit numbers cannot overflow, and checking is slow.
            Ok(short) if to - from <= Type::NARROW_PRECISION => Some(i128::from(short) * factor),
            _ => digits.checked_mul(factor),
        }
    }
}

/// Rounds to so many places after the point, or before it if `places` is negative.
///
/// NaN and the infinities stay as they are. A result too large for a double is infinite.
#[inline]
pub fn round_double(number: f64, places: i64) -> f64 {
    let Some(&power) = POWERS_OF_TEN.get(places.unsigned_abs() as usize) else {
        return round_printed(number, places);
    };
    let to_units = |value: f64| {
        if places < 0 {
            value / power
        } else {
            value * power
        }
    };
    let from_units = |units: f64| {
        if places < 0 {
            units * power
        } else {
            units / power
        }
    };

    let magnitude = number.abs();
    let units = to_units(magnitude);
    if units < MOST_QUICK_UNITS {
        let rounded = nearest_units(magnitude, units, from_units);
        from_units(rounded as f64).copysign(number)
    } else if units >= LEAST_UNROUNDED_UNITS {
        number
    } else {
        round_printed(number, places)
    }
}

/// A double's digits as a decimal of this scale, unless it is not finite or they overflow.
/// `factor` is ten to the `scale`, which the caller works out once for all its rows.
#[inline]
pub fn double_digits(number: f64, factor: f64, scale: u8) -> Option<i128> {
    let magnitude = number.abs();
    let units = magnitude * factor;
    if units < MOST_QUICK_UNITS && scale <= EXACT_EXPONENT {
        let rounded = nearest_units(magnitude, units, |units| units / factor);
        let signed = if number < 0.0 { -rounded } else { rounded };
        return Some(signed.into());
    }
    numeral_digits(zmij::Buffer::new().format(number), scale.into())
}

/// Rounds `magnitude`, which is about so many `units`, as if it had been printed first.
///
/// `units` is itself rounded, so its fraction cannot say on which side of a half the number
/// lies. The half is converted back instead: for 1.005 in hundredths, `100.5 / 100` is the very
/// double that prints as 1.005. Any smaller double prints as less, and any greater one as more.
#[inline]
fn nearest_units(magnitude: f64, units: f64, from_units: impl Fn(f64) -> f64) -> i64 {
    let whole = units as i64;
    let halfway = from_units(whole as f64 + 0.5);
    whole + i64::from(magnitude >= halfway)
}

/// Rounds by printing the number, rounding the text and reading it again.
#[cold]
fn round_printed(number: f64, places: i64) -> f64 {
    let places = places.clamp(-MOST_PLACES, MOST_PLACES);
    let Some(digits) = numeral_digits(zmij::Buffer::new().format(number), places) else {
        // Either it is not finite, or far more digits are to be kept than it has.
        return number;
    };
    let rounded: f64 = format!("{digits}e{}", -places).parse().unwrap_or(number);
    rounded.copysign(number)
}

/// The digits, at this scale, of a numeral such as `-12.345` or `1.5e3`. It gives `None` for
/// any other text, and on overflow.
#[inline]
pub(crate) fn numeral_digits(numeral: &str, scale: i64) -> Option<i128> {
    let is_negative = numeral.starts_with('-');
    let unsigned = numeral.strip_prefix(['-', '+']).unwrap_or(numeral);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }

    let mut digits_to_keep = whole.len() as i64 + i64::from(exponent) + scale;
    let mut magnitude: i128 = 0;
    for byte in whole.bytes().chain(fraction.bytes()) {
        if !byte.is_ascii_digit() {
            return None;
        }
        let digit = i128::from(byte - b'0');
        if digits_to_keep > 0 {
            magnitude = magnitude.checked_mul(10)?.checked_add(digit)?;
        } else if digits_to_keep == 0 {
            // The first digit that is dropped decides the rounding.
            magnitude = magnitude.checked_add(i128::from(digit >= 5))?;
        }
        digits_to_keep -= 1;
    }
    if digits_to_keep > 0 && magnitude != 0 {
        let missing_zeros = 10_i128.checked_pow(digits_to_keep as u32)?;
        magnitude = magnitude.checked_mul(missing_zeros)?;
    }
    Some(if is_negative { -magnitude } else { magnitude })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn doubles_round_on_their_printed_digits() {
        let cases = [
            (1.005, 2, 1.01),
            (-1.005, 2, -1.01),
            (2.5, 0, 3.0),
            (0.285, 2, 0.29),
            (0.499_999_999_999_999_94, 0, 0.0),
            (1_250.0, -2, 1_300.0),
            (1.5e-30, 30, 2e-30),
            (2.5e40, -40, 3e40),
            (0.1, 300, 0.1),
            (123.0, i64::MIN, 0.0),
            (f64::INFINITY, -3, f64::INFINITY),
            (f64::MAX, -308, f64::INFINITY),
        ];
        for (number, places, expected) in cases {
            assert_eq!(round_double(number, places), expected, "{number}, {places}");
        }
        assert!(round_double(f64::NAN, 2).is_nan());
    }

    #[test]
    fn decimals_round_half_away_from_zero() {
        assert_eq!(rescale(2, 1)(125), Some(13));
        assert_eq!(rescale(2, 1)(-125), Some(-13));
        assert_eq!(rescale(2, 1)(124), Some(12));
        assert_eq!(rescale(0, 38)(2), None);
        assert_eq!(numeral_digits("-1.25e1", 0), Some(-13));
        assert_eq!(numeral_digits(".", 0), None);
    }

    proptest! {
        #![proptest_config(mrsql_base::seeded!(20_000))]

        /// The numbers are halves and their neighbours, where a shortcut would go wrong.
        #[test]
        fn the_quick_way_agrees_with_printing(
            units in 0_i64..1_000_000_000_000_000,
            dropped_digits in 0_u32..15,
            places in -22_i64..=22,
            neighbour in -1_i64..=1,
        ) {
            let units = units / 10_i64.pow(dropped_digits);
            let half: f64 = format!("-{units}.5e{}", -places).parse().unwrap();
            let number = f64::from_bits(half.to_bits().wrapping_add_signed(neighbour));
            prop_assert_eq!(round_double(number, places), round_printed(number, places));

            if let Ok(scale) = u8::try_from(places) {
                let quick = double_digits(number, power_of_ten(scale) as f64, scale);
                prop_assert_eq!(quick, numeral_digits(&number.to_string(), places));
            }
        }
    }
}
