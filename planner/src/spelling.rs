//! How numbers, dates and intervals are written, in results and in plans alike.

use std::io::Write;

use chrono::{Datelike, NaiveDate};

use crate::{Interval, Type};

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
pub const MICROS_PER_MONTH: i64 = 30 * MICROS_PER_DAY;

/// The calendar day that many days after 1970-01-01.
#[inline]
pub fn calendar_day(days: i64) -> Option<NaiveDate> {
    NaiveDate::from_epoch_days(days.try_into().ok()?)
}

/// Writes a value of any type with the integer layout. A timestamp with time zone is written in UTC.
#[inline]
pub fn write_integer(out: &mut Vec<u8>, value: i64, ty: &Type) {
    match ty {
        Type::Decimal(_, scale) => write_decimal(out, value.into(), *scale),
        Type::Date => write_date(out, value),
        Type::Time => write_time(out, value),
        Type::Timestamp => write_timestamp(out, value),
        Type::TimestampTz => write_zoned(out, value, 0),
        _ => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
    }
}

/// Writes a value of any type with the wide layout.
pub fn write_wide(out: &mut Vec<u8>, value: i128, ty: &Type) {
    match ty {
        Type::Interval => write_interval(out, Interval::unpack(value)),
        _ => write_decimal(out, value, ty.scale()),
    }
}

/// Writes the fewest digits that read back as the same number.
#[inline]
pub fn write_double(out: &mut Vec<u8>, value: f64, ty: &Type) {
    let mut buffer = zmij::Buffer::new();
    let text = match ty {
        _ if value.is_nan() => "nan",
        Type::Float => buffer.format(value as f32),
        _ => buffer.format(value),
    };
    out.extend_from_slice(text.as_bytes());
}

fn write_decimal(out: &mut Vec<u8>, value: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let magnitude = value.unsigned_abs();
    let digits = match u64::try_from(magnitude) {
        Ok(short) => buffer.format(short),
        Err(_) => buffer.format(magnitude),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale.into()));
    if value < 0 {
        out.push(b'-');
    }
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(scale) - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

#[inline]
fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

#[inline]
fn write_date(out: &mut Vec<u8>, days: i64) {
    match calendar_day(days) {
        Some(day) if (0..10_000).contains(&day.year()) => {
            let year = day.year() as u32;
            let ([a, b], [c, d]) = (two_digits(year / 100), two_digits(year % 100));
            let ([e, f], [g, h]) = (two_digits(day.month()), two_digits(day.day()));
            out.extend_from_slice(&[a, b, c, d, b'-', e, f, b'-', g, h]);
        }
        Some(day) => out.extend_from_slice(day.to_string().trim_start_matches('+').as_bytes()),
        // Other tools store their infinite dates as the ends of the integer range.
        None => out.extend_from_slice(if days < 0 { b"-infinity" } else { b"infinity" }),
    }
}

/// Writes a time of day, or a longer span in hours.
fn write_time(out: &mut Vec<u8>, micros: i64) {
    if micros < 0 {
        out.push(b'-');
    }
    let seconds = (micros / MICROS_PER_SECOND).unsigned_abs();
    match seconds / 3600 {
        hours @ ..100 => out.extend_from_slice(&two_digits(hours as u32)),
        hours => out.extend_from_slice(itoa::Buffer::new().format(hours).as_bytes()),
    }
    let ([a, b], [c, d]) = (two_digits((seconds / 60 % 60) as u32), two_digits((seconds % 60) as u32));
    out.extend_from_slice(&[b':', a, b, b':', c, d]);
    let fraction = (micros % MICROS_PER_SECOND).abs();
    if fraction > 0 {
        let mut buffer = itoa::Buffer::new();
        out.push(b'.');
        out.extend_from_slice(buffer.format(MICROS_PER_SECOND + fraction)[1..].trim_end_matches('0').as_bytes());
    }
}

fn write_timestamp(out: &mut Vec<u8>, micros: i64) {
    write_date(out, micros.div_euclid(MICROS_PER_DAY));
    if out.last().is_some_and(u8::is_ascii_digit) {
        out.push(b' ');
        write_time(out, micros.rem_euclid(MICROS_PER_DAY));
    }
}

/// Writes an instant as the clocks show it `offset` seconds east of UTC.
pub fn write_zoned(out: &mut Vec<u8>, micros: i64, offset: i32) {
    write_timestamp(out, micros.saturating_add(i64::from(offset) * MICROS_PER_SECOND));
    out.push(if offset < 0 { b'-' } else { b'+' });
    let offset = offset.unsigned_abs();
    out.extend_from_slice(&two_digits(offset / 3600));
    for (rest, part) in [(offset % 3600, offset / 60 % 60), (offset % 60, offset % 60)] {
        if rest > 0 {
            out.push(b':');
            out.extend_from_slice(&two_digits(part));
        }
    }
}

fn write_interval(out: &mut Vec<u8>, interval: Interval) {
    let start = out.len();
    for (count, unit) in [(interval.months / 12, "year"), (interval.months % 12, "month"), (interval.days, "day")] {
        if count != 0 {
            let _ = write!(out, "{count} {unit}{} ", if count.unsigned_abs() == 1 { "" } else { "s" });
        }
    }
    if interval.micros != 0 || out.len() == start {
        write_time(out, interval.micros);
    } else {
        out.pop();
    }
}
