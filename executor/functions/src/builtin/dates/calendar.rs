//! Dates and times from numbers, and months as numbers.
//!
//! Months differ in length, so they cannot be counted in days. A *month number* counts them from
//! January of the year 0 instead, which makes quarters, years and buckets of months plain division.

use chrono::{Datelike, NaiveDate};
use mrsql_base::{Error, Result, time};
use mrsql_planner::Interval;
use mrsql_planner::spelling::{
    MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, calendar_day,
};

use crate::builtin::arithmetic::in_range;

pub(super) const MONTHS_PER_YEAR: i64 = 12;

/// The day that a timestamp falls on, counted from 1970.
#[inline]
pub(super) fn day_number(timestamp: i64) -> i64 {
    let (days, _time_of_day) = time::split(timestamp);
    days
}

/// `None` outside the calendar.
#[inline]
pub(super) fn date_of(timestamp: i64) -> Option<NaiveDate> {
    calendar_day(day_number(timestamp))
}

#[inline]
pub(super) fn month_number(timestamp: i64) -> Option<i64> {
    let date = date_of(timestamp)?;
    Some(i64::from(date.year()) * MONTHS_PER_YEAR + i64::from(date.month0()))
}

/// The timestamp at which the month with this number starts.
#[inline]
pub(super) fn start_of_month(month_number: i64) -> Option<i64> {
    let year = month_number.div_euclid(MONTHS_PER_YEAR);
    let month = month_number.rem_euclid(MONTHS_PER_YEAR) + 1;
    time::join(time::days_of(year, month, 1)?, 0)
}

pub(super) fn make_date(year: i64, month: i64, day: i64) -> Result<i64> {
    let date = time::days_of(year, month, day);
    date.ok_or_else(|| Error::value(format!("{year}-{month}-{day} is not a date")))
}

pub(super) fn make_time(hour: i64, minute: i64, seconds: f64) -> Result<i64> {
    if !(0..24).contains(&hour) || !(0..60).contains(&minute) || !(0.0..60.0).contains(&seconds) {
        return Err(Error::value(format!(
            "{hour}:{minute}:{seconds} is not a time"
        )));
    }
    let micros = (seconds * MICROS_PER_SECOND as f64).round() as i64;
    Ok(hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + micros)
}

/// With 30 days to a month.
pub(super) fn interval_micros(span: i128) -> Result<i64> {
    in_range(Interval::unpack(span).length())
}
