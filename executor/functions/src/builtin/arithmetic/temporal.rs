//! Arithmetic on dates, times and intervals.
//!
//! A date counts days since 1970, a timestamp microseconds, and a time the microseconds since
//! midnight. An interval is its months, days and microseconds, [packed](Interval::pack) into 128
//! bits.

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result, time};
use mrsql_column::parse::scaled;
use mrsql_planner::Interval;
use mrsql_planner::spelling::MICROS_PER_DAY;

use super::checked::{Wide, checked};
use crate::kernel::Args;

/// About 246,000 years on either side of 1970, all of which the calendar can spell.
const CALENDAR_DAYS: u64 = 90_000_000;

/// Makes an error of a calculation with dates or times that overflowed.
pub(crate) fn in_range<T>(value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::value("a date, time or interval is out of range"))
}

#[inline]
pub(super) fn add_days(date: i64, days: i64) -> Result<i64> {
    let sum = date.checked_add(days);
    in_range(sum.filter(|sum| sum.unsigned_abs() < CALENDAR_DAYS))
}

#[inline]
pub(super) fn add_to_timestamp(timestamp: i64, span: i128) -> Result<i64> {
    in_range(time::add_interval(timestamp, Interval::unpack(span)))
}

/// Months and days are counted on the zone's calendar, and the rest in elapsed time.
pub(super) fn add_in_zone(args: &Args) -> Result<ArrayRef> {
    args.map2(|instant, span| in_range(args.clock.add_interval(instant, Interval::unpack(span))))
}

/// A time of day wraps around at midnight, so months and days change nothing.
#[inline]
pub(super) fn add_to_time(time_of_day: i64, span: i128) -> i64 {
    let micros = Interval::unpack(span).micros % MICROS_PER_DAY;
    (time_of_day + micros).rem_euclid(MICROS_PER_DAY)
}

#[inline]
pub(super) fn join_date_and_time(date: i64, time_of_day: i64) -> Result<i64> {
    in_range(time::join(date, time_of_day))
}

/// Packing is linear, so adding packed intervals adds them part by part.
pub(super) fn add_intervals(args: &Args) -> Result<ArrayRef> {
    checked::<Wide, Wide, Wide>(args, "+", i128::overflowing_add)
}

/// The difference of two timestamps or times, in days of 24 hours and a rest.
pub(super) fn elapsed(args: &Args) -> Result<ArrayRef> {
    args.map2(|later: i64, earlier: i64| {
        let micros = in_range(later.checked_sub(earlier))?;
        let span = Interval {
            months: 0,
            days: (micros / MICROS_PER_DAY) as i32,
            micros: micros % MICROS_PER_DAY,
        };
        in_range(span.pack())
    })
}

/// By an integer, each part on its own and exactly.
pub(super) fn multiply_interval(span: i128, factor: i64) -> Result<i128> {
    let span = Interval::unpack(span);
    let multiply_part = |part: i32| {
        let product = i64::from(part).checked_mul(factor)?;
        i32::try_from(product).ok()
    };
    let product = Interval {
        months: in_range(multiply_part(span.months))?,
        days: in_range(multiply_part(span.days))?,
        micros: in_range(span.micros.checked_mul(factor))?,
    };
    in_range(product.pack())
}

/// By a double. A fraction of a month becomes days, and a fraction of a day becomes time.
pub(super) fn scale_interval(span: i128, factor: f64) -> Result<i128> {
    let product = scaled(Interval::unpack(span), factor);
    in_range(product.and_then(Interval::pack))
}
