//! One representation for values that are equal but stored differently.
//!
//! - `-0.0` equals `0.0`. Every NaN equals every other, and follows all numbers.
//! - Intervals are equal when they are equally long, with a month as 30 days and a day as 24
//!   hours.
//! - Lists and structs are equal when their elements or fields are.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};

use crate::layout::INTERVAL;
use crate::nested;

/// A column whose rows have the same bits exactly where those of `column` are equal.
/// Intervals become their lengths; all other values keep their type.
pub(crate) fn normalized(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::Float64 => {
            let numbers = column.as_primitive::<Float64Type>();
            Arc::new(numbers.unary::<_, Float64Type>(normal_double))
        }
        layout if *layout == INTERVAL => {
            let intervals = column.as_primitive::<Decimal128Type>();
            Arc::new(intervals.unary::<_, Int64Type>(interval_length))
        }
        _ => nested::map_children(column, normalized),
    }
}

#[inline]
fn normal_double(number: f64) -> f64 {
    if number.is_nan() {
        return f64::NAN;
    }
    // The sum of -0.0 and 0.0 is 0.0, and any other number stays as it is.
    number + 0.0
}

/// A packed interval's length in microseconds, which is its upper half. The lower half holds
/// the months and days as a signed number, so it may have borrowed one from the length; adding
/// half of its range pays that back.
#[inline]
fn interval_length(packed: i128) -> i64 {
    (packed.wrapping_add(1 << 63) >> 64) as i64
}

/// An integer that compares with others as the double does in SQL.
#[inline]
pub fn double_word(number: f64) -> i64 {
    flip_if_negative(normal_double(number).to_bits() as i64)
}

/// Undoes [`double_word`].
#[inline]
pub(super) fn double_of_word(word: i64) -> f64 {
    f64::from_bits(flip_if_negative(word) as u64)
}

/// A double is a sign and a magnitude, so as integers the negative ones sort backwards.
/// Flipping all their bits but the sign turns them round. Doing so twice changes nothing.
#[inline]
fn flip_if_negative(bits: i64) -> i64 {
    let all_ones_if_negative = bits >> 63;
    bits ^ (all_ones_if_negative & i64::MAX)
}

#[cfg(test)]
mod tests {
    use mrsql_planner::Interval;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn zeros_are_equal_and_so_are_nans_which_come_last() {
        assert_eq!(double_word(-0.0), double_word(0.0));
        assert_eq!(double_word(-f64::NAN), double_word(f64::NAN));
        assert!(double_word(-f64::NAN) > double_word(f64::INFINITY));
    }

    proptest! {
        #![proptest_config(mrsql_base::seeded!(1_000))]

        #[test]
        fn words_order_as_doubles_do(left: f64, right: f64) {
            let order = double_word(left).cmp(&double_word(right));
            prop_assert_eq!(Some(order), left.partial_cmp(&right));
            prop_assert_eq!(double_of_word(double_word(left)), left);
        }

        #[test]
        fn the_length_is_read_whatever_the_signs(months: i16, days: i16, micros: i32) {
            let interval = Interval {
                months: months.into(),
                days: days.into(),
                micros: micros.into(),
            };
            prop_assert_eq!(interval.pack().map(interval_length), interval.length());
        }
    }
}
