//! Text to values, for casts and for text files alike. Each function gives `None` for text that is no such value.

mod calendar;
pub mod nested;

use mrsql_planner::Interval;
use mrsql_planner::spelling::*;

pub use mrsql_base::boolean;

pub use calendar::{DayOrder, Moment, formatted_moment, moment, time_of_day};

#[inline]
pub fn double(text: &str) -> Option<f64> {
    // Digits that overflow are no way to spell infinity.
    text.parse().ok().filter(|number: &f64| {
        !number.is_infinite() || !text.bytes().any(|byte| byte.is_ascii_digit())
    })
}

/// The number times ten to the `scale`, with halves rounded away from zero.
#[inline]
pub fn decimal(text: &str, scale: u8) -> Option<i128> {
    let (negative, text) = text
        .strip_prefix('-')
        .map_or((false, text.strip_prefix('+').unwrap_or(text)), |rest| {
            (true, rest)
        });
    let (digits, exponent) = match text.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut wanted = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let mut magnitude: i128 = 0;
    for byte in whole.bytes().chain(fraction.bytes()) {
        let digit = byte.is_ascii_digit().then(|| i128::from(byte - b'0'))?;
        match wanted {
            1.. => magnitude = magnitude.checked_mul(10)?.checked_add(digit)?,
            0 => magnitude = magnitude.checked_add(i128::from(digit >= 5))?,
            _ => {}
        }
        wanted -= 1;
    }
    if wanted > 0 && magnitude != 0 {
        magnitude = magnitude.checked_mul(10_i128.checked_pow(wanted as u32)?)?;
    }
    (whole.len() + fraction.len() > 0).then_some(if negative { -magnitude } else { magnitude })
}

/// The interval that a unit's name stands for.
pub fn unit(name: &str) -> Option<Interval> {
    let name = name.to_ascii_lowercase();
    let (months, days, micros) = match name
        .strip_suffix('s')
        .filter(|stem| stem.len() > 1)
        .unwrap_or(&name)
    {
        "millennium" | "millennia" => (12_000, 0, 0),
        "century" | "centurie" => (1_200, 0, 0),
        "decade" => (120, 0, 0),
        "year" | "yr" | "y" => (12, 0, 0),
        "quarter" => (3, 0, 0),
        "month" | "mon" => (1, 0, 0),
        "week" | "w" => (0, 7, 0),
        "day" | "d" | "dayofmonth" => (0, 1, 0),
        "hour" | "hr" | "h" => (0, 0, MICROS_PER_HOUR),
        "minute" | "min" | "m" => (0, 0, MICROS_PER_MINUTE),
        "second" | "sec" | "s" => (0, 0, MICROS_PER_SECOND),
        "millisecond" | "msec" | "ms" => (0, 0, 1_000),
        "microsecond" | "usec" | "us" => (0, 0, 1),
        _ => return None,
    };
    Some(Interval {
        months,
        days,
        micros,
    })
}

/// An interval times a number. A fraction of a month becomes days, and a fraction of a day becomes hours.
pub fn scaled(interval: Interval, factor: f64) -> Option<Interval> {
    let months = f64::from(interval.months) * factor;
    let days = f64::from(interval.days) * factor + (months.fract() * 30.0 * 1e6).round() / 1e6;
    let micros = (interval.micros as f64 * factor + days.fract() * MICROS_PER_DAY as f64).round();
    let fits = months.abs().max(days.abs()) < f64::from(i32::MAX) && micros.abs() < i64::MAX as f64;
    fits.then_some(Interval {
        months: months as i32,
        days: days as i32,
        micros: micros as i64,
    })
}

/// Such as `1 year 2 months`, `90min`, `3 days 04:05:06` or `2 hours ago`. Gives it packed.
pub fn interval(text: &str) -> Option<i128> {
    let (mut rest, sign) = text
        .strip_suffix(" ago")
        .map_or((text, 1), |rest| (rest, -1));
    let mut total = None;
    while !rest.is_empty() {
        let (amount, after) = rest.split_at(
            rest.find(|c: char| c == ' ' || c.is_alphabetic())
                .unwrap_or(rest.len()),
        );
        let after = after.trim_start();
        let (name, after) = after.split_at(
            after
                .find(|c: char| !c.is_alphabetic())
                .unwrap_or(after.len()),
        );
        let part = match amount.split_once(':') {
            Some((hours, minutes)) if name.is_empty() => {
                let within_hour = time_of_day(&format!("00:{minutes}"))?;
                let micros = hours
                    .parse::<i64>()
                    .ok()?
                    .checked_abs()?
                    .checked_mul(MICROS_PER_HOUR)?
                    .checked_add(within_hour)?;
                Interval {
                    months: 0,
                    days: 0,
                    micros: if hours.starts_with('-') {
                        -micros
                    } else {
                        micros
                    },
                }
            }
            _ => scaled(
                unit(if name.is_empty() && total.is_none() {
                    "second"
                } else {
                    name
                })?,
                amount.parse().ok()?,
            )?,
        };
        total = Some(part.pack()?.checked_add(total.unwrap_or(0))?);
        rest = after.trim_start_matches([' ', ',']);
    }
    total?.checked_mul(sign)
}

/// Bytes, with `\xNN` for any that is not plain ASCII.
pub fn binary(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split("\\x");
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
        bytes.extend_from_slice(&part.as_bytes()[2..]);
    }
    Some(bytes)
}
