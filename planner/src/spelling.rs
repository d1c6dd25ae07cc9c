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
#[inline(always)]
pub fn write_integer(out: &mut Vec<u8>, value: i64, ty: &Type) {
    match ty {
        Type::Decimal(_, scale) => write_decimal(out, value.into(), *scale),
        Type::Date => write_date(out, value),
        Type::Time => write_time(out, value),
        Type::Timestamp => write_timestamp(out, value),
        Type::TimestampTz => write_zoned(out, value, 0),
        _ => {
            write_sign(out, value < 0);
            write_digits(out, value.unsigned_abs());
        }
    }
}

/// Adds the first bytes of a window. A copy of a fixed size needs no call.
#[inline(always)]
pub fn write_window<const N: usize>(out: &mut Vec<u8>, window: &[u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(window);
    out.truncate(end);
}

#[inline(always)]
fn write_sign(out: &mut Vec<u8>, is_negative: bool) {
    write_window(out, b"-", is_negative.into());
}

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The eight digits of a number below 10^8, one in each byte, and the first in the lowest.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((pairs - 10 * tens) << 8)
}

#[inline(always)]
fn write_digits(out: &mut Vec<u8>, number: u64) {
    if number >= 100_000_000 {
        return out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
    let digits = eight_digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    write_window(
        out,
        &((digits | ZEROS) >> (8 * zeros)).to_le_bytes(),
        8 - zeros as usize,
    );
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
    // An amount with a few decimals is written as the integer that it is a part of. No shorter text reads as it.
    let scaled = (value.abs() * 1e4 + 0.5) as u64;
    if *ty == Type::Double
        && (1..1_000_000_000_000).contains(&scaled)
        && scaled as i64 as f64 / 1e4 == value.abs()
    {
        let decimals = (eight_digits(scaled % 10_000) >> 32) as u32;
        write_sign(out, value < 0.0);
        write_digits(out, scaled / 10_000);
        let text = (u64::from(decimals) | ZEROS) << 8 | u64::from(b'.');
        return write_window(
            out,
            &text.to_le_bytes(),
            5 - (decimals | 1).leading_zeros() as usize / 8,
        );
    }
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
    let (whole, fraction) = digits
        .as_bytes()
        .split_at(digits.len().saturating_sub(scale.into()));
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
            let digits = eight_digits(u64::from(
                day.year() as u32 * 10_000 + day.month() * 100 + day.day(),
            ));
            let [a, b, c, d, e, f, g, h] = (digits | ZEROS).to_le_bytes();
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
    let ([a, b], [c, d]) = (
        two_digits((seconds / 60 % 60) as u32),
        two_digits((seconds % 60) as u32),
    );
    out.extend_from_slice(&[b':', a, b, b':', c, d]);
    let fraction = (micros % MICROS_PER_SECOND).abs();
    if fraction > 0 {
        let mut buffer = itoa::Buffer::new();
        out.push(b'.');
        out.extend_from_slice(
            buffer.format(MICROS_PER_SECOND + fraction)[1..]
                .trim_end_matches('0')
                .as_bytes(),
        );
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
    write_timestamp(
        out,
        micros.saturating_add(i64::from(offset) * MICROS_PER_SECOND),
    );
    out.push(if offset < 0 { b'-' } else { b'+' });
    let offset = offset.unsigned_abs();
    out.extend_from_slice(&two_digits(offset / 3600));
    for (rest, part) in [
        (offset % 3600, offset / 60 % 60),
        (offset % 60, offset % 60),
    ] {
        if rest > 0 {
            out.push(b':');
            out.extend_from_slice(&two_digits(part));
        }
    }
}

fn write_interval(out: &mut Vec<u8>, interval: Interval) {
    let start = out.len();
    for (count, unit) in [
        (interval.months / 12, "year"),
        (interval.months % 12, "month"),
        (interval.days, "day"),
    ] {
        if count != 0 {
            let _ = write!(
                out,
                "{count} {unit}{} ",
                if count.unsigned_abs() == 1 { "" } else { "s" }
            );
        }
    }
    if interval.micros != 0 || out.len() == start {
        write_time(out, interval.micros);
    } else {
        out.pop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_the_standard_library_writes_them() {
        for number in (-20_000..20_000).chain((0..40_000).map(|at: i64| at * at * at / 7)) {
            let (mut integer, mut double, amount) = (vec![], vec![], number as f64 / 1e3);
            write_integer(&mut integer, number, &Type::BigInt);
            write_double(&mut double, amount, &Type::Double);
            assert_eq!(
                [integer, double],
                [format!("{number}"), format!("{amount:?}")].map(String::into_bytes)
            );
        }
    }
}
