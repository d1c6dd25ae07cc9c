//! Writing dates, times and intervals: `2024-06-03`, `17:45:10.5`, `2024-06-03 17:45:10+02`, `1 year 2 days 03:00:00`.

use std::io::Write;

use chrono::{Datelike, NaiveDate};

use super::numbers::{ASCII_ZEROS, eight_digits};
use crate::interval::{Interval, MICROS_PER_DAY, MICROS_PER_SECOND};

/// The calendar day that many days after 1970-01-01, unless it is out of the calendar's range.
#[inline]
pub fn calendar_day(days: i64) -> Option<NaiveDate> {
    let days = i32::try_from(days).ok()?;
    NaiveDate::from_epoch_days(days)
}

#[inline]
fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

#[inline]
pub(super) fn write_date(out: &mut Vec<u8>, days: i64) {
    match calendar_day(days) {
        Some(day) if (0..10_000).contains(&day.year()) => {
            let yyyymmdd = day.year() as u32 * 10_000 + day.month() * 100 + day.day();
            let text = eight_digits(yyyymmdd.into()) | ASCII_ZEROS;
            let [y1, y2, y3, y4, m1, m2, d1, d2] = text.to_le_bytes();
            out.extend_from_slice(&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]);
        }
        Some(day) => {
            let text = day.to_string();
            out.extend_from_slice(text.trim_start_matches('+').as_bytes());
        }
        // Other tools store their infinite dates as the ends of the integer range.
        None if days < 0 => out.extend_from_slice(b"-infinity"),
        None => out.extend_from_slice(b"infinity"),
    }
}

/// Writes a time of day, or a longer span in hours.
pub(super) fn write_time(out: &mut Vec<u8>, micros: i64) {
    if micros < 0 {
        out.push(b'-');
    }
    let seconds = (micros / MICROS_PER_SECOND).unsigned_abs();
    let hours = seconds / 3600;
    if hours < 100 {
        out.extend_from_slice(&two_digits(hours as u32));
    } else {
        out.extend_from_slice(itoa::Buffer::new().format(hours).as_bytes());
    }
    let [m1, m2] = two_digits((seconds / 60 % 60) as u32);
    let [s1, s2] = two_digits((seconds % 60) as u32);
    out.extend_from_slice(&[b':', m1, m2, b':', s1, s2]);

    let fraction = (micros % MICROS_PER_SECOND).abs();
    if fraction > 0 {
        write_fraction_of_second(out, fraction);
    }
}

fn write_fraction_of_second(out: &mut Vec<u8>, micros: i64) {
    // A leading 1 keeps the zeros: 50 microseconds is 1000050, and so `.00005`.
    let mut buffer = itoa::Buffer::new();
    let six_digits = &buffer.format(MICROS_PER_SECOND + micros)[1..];
    out.push(b'.');
    out.extend_from_slice(six_digits.trim_end_matches('0').as_bytes());
}

pub(super) fn write_timestamp(out: &mut Vec<u8>, micros: i64) {
    write_date(out, micros.div_euclid(MICROS_PER_DAY));
    let is_finite = out.last().is_some_and(u8::is_ascii_digit);
    if is_finite {
        out.push(b' ');
        write_time(out, micros.rem_euclid(MICROS_PER_DAY));
    }
}

/// Writes an instant as the clocks show it `offset` seconds east of UTC, then that offset: `+02`, or `+05:30`.
pub fn write_zoned(out: &mut Vec<u8>, micros: i64, offset: i32) {
    let local = micros.saturating_add(i64::from(offset) * MICROS_PER_SECOND);
    write_timestamp(out, local);
    out.push(if offset < 0 { b'-' } else { b'+' });

    let offset = offset.unsigned_abs();
    let minutes = offset / 60 % 60;
    let seconds = offset % 60;
    out.extend_from_slice(&two_digits(offset / 3600));
    if minutes > 0 || seconds > 0 {
        out.push(b':');
        out.extend_from_slice(&two_digits(minutes));
    }
    if seconds > 0 {
        out.push(b':');
        out.extend_from_slice(&two_digits(seconds));
    }
}

/// Writes the parts that are not zero. An empty interval is `00:00:00`.
pub(super) fn write_interval(out: &mut Vec<u8>, interval: Interval) {
    write_unit(out, interval.months / 12, "year");
    write_unit(out, interval.months % 12, "month");
    write_unit(out, interval.days, "day");
    let has_units = interval.months != 0 || interval.days != 0;
    if interval.micros != 0 || !has_units {
        write_time(out, interval.micros);
    } else {
        // The space after the last unit.
        out.pop();
    }
}

/// Writes a count, its unit and a space, unless the count is zero.
fn write_unit(out: &mut Vec<u8>, count: i32, unit: &str) {
    // Writing to a vector cannot fail.
    let _ = match count {
        0 => Ok(()),
        1 | -1 => write!(out, "{count} {unit} "),
        _ => write!(out, "{count} {unit}s "),
    };
}
