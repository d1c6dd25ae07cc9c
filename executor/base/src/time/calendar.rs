//! Calendar arithmetic that needs no time zone. Each function gives `None` for a result that
//! is no date, or is out of range.

use chrono::{DateTime, Months, NaiveDate, NaiveDateTime};
use mrsql_planner::Interval;
use mrsql_planner::spelling::{MICROS_PER_DAY, MICROS_PER_SECOND, calendar_day};

/// A timestamp as `chrono` holds it.
#[inline]
pub fn moment(micros: i64) -> Option<NaiveDateTime> {
    DateTime::from_timestamp_micros(micros).map(|moment| moment.naive_utc())
}

/// The days from 1970-01-01 to one of `chrono`'s dates.
#[inline]
pub fn days(day: NaiveDate) -> i64 {
    day.to_epoch_days().into()
}

/// The days from 1970-01-01 to this date. Months and days count from 1.
#[inline]
pub fn days_of(year: i64, month: i64, day: i64) -> Option<i64> {
    let year = year.try_into().ok()?;
    let month = month.try_into().ok()?;
    let day = day.try_into().ok()?;
    NaiveDate::from_ymd_opt(year, month, day).map(days)
}

/// The microseconds from midnight to this time. None of the parts may be negative.
#[inline]
pub fn of_day(hour: i64, minute: i64, second: i64) -> Option<i64> {
    if hour >= 24 || minute >= 60 || second >= 60 {
        return None;
    }
    let seconds = (hour * 60 + minute) * 60 + second;
    Some(seconds * MICROS_PER_SECOND)
}

/// A timestamp's date, and the microseconds from that date's midnight.
#[inline]
pub fn split(micros: i64) -> (i64, i64) {
    let day = micros.div_euclid(MICROS_PER_DAY);
    let time_of_day = micros.rem_euclid(MICROS_PER_DAY);
    (day, time_of_day)
}

/// The timestamp that is so many microseconds after a date's midnight. Undoes [`split`].
#[inline]
pub fn join(days: i64, micros: i64) -> Option<i64> {
    days.checked_mul(MICROS_PER_DAY)?.checked_add(micros)
}

/// Adds an interval's months, then its days, then its microseconds.
///
/// The order matters: January 31 plus a month and a day is March 1, by way of February's last.
#[inline]
pub fn add_interval(micros: i64, interval: Interval) -> Option<i64> {
    let (mut day, time_of_day) = split(micros);
    if interval.months != 0 {
        day = add_months(day, interval.months)?;
    }
    day += i64::from(interval.days);
    join(day, time_of_day)?.checked_add(interval.micros)
}

/// The same day of another month, or that month's last day if it is too short.
#[inline]
fn add_months(day: i64, months: i32) -> Option<i64> {
    let date = calendar_day(day)?;
    let distance = Months::new(months.unsigned_abs());
    let moved = if months > 0 {
        date.checked_add_months(distance)
    } else {
        date.checked_sub_months(distance)
    };
    moved.map(days)
}
