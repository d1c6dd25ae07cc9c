//! Dates and timestamps in the spellings that Spark's casts take:
//! `yyyy[-m[-d[ h[:m[:s[.f]]][zone]]]]`.
//!
//! The text may stop after any part, and the rest is then the start of that period: `2024-5` is the
//! first of May.

use chrono_tz::Tz;
use mrsql_base::time::{self, Clock, RepeatedHour};
use mrsql_column::parse::Cursor;
use mrsql_planner::spelling::{MICROS_PER_HOUR, MICROS_PER_MINUTE};

/// Java knows no greater offset.
const MOST_OFFSET_HOURS: i64 = 18;

/// Anything may follow the day, after a space or a `T`.
pub(super) fn date(text: &str) -> Option<i64> {
    let mut cursor = Cursor::new(text);
    let days = read_date(&mut cursor)?;
    matches!(cursor.peek(), None | Some(b' ' | b'T')).then_some(days)
}

/// The time as the session's clocks show it.
pub(super) fn timestamp(text: &str, clock: &Clock) -> Option<i64> {
    let mut cursor = Cursor::new(text);
    let days = read_date(&mut cursor)?;
    if cursor.is_at_end() {
        return time::join(days, 0);
    }
    cursor.take_one_of(b" Tt")?;
    let local = time::join(days, read_time(&mut cursor)?)?;
    match cursor.rest().trim_start() {
        "" => Some(local),
        zone => clock.to_local(Zone::parse(zone)?.to_instant(local)?),
    }
}

fn read_date(cursor: &mut Cursor) -> Option<i64> {
    let year = cursor.number(4, 6)?;
    let month = read_part(cursor, "-", 1)?;
    let day = read_part(cursor, "-", 1)?;
    time::days_of(year, month, day)
}

fn read_time(cursor: &mut Cursor) -> Option<i64> {
    let hour = cursor.number(1, 2)?;
    let minute = read_part(cursor, ":", 0)?;
    let second = read_part(cursor, ":", 0)?;
    let micros = if cursor.skip(".") {
        cursor.fraction(0, 9)?
    } else {
        0
    };
    Some(time::of_day(hour, minute, second)? + micros)
}

/// A separator and one or two digits, or `default` if the text has ended.
#[inline]
fn read_part(cursor: &mut Cursor, separator: &str, default: i64) -> Option<i64> {
    if cursor.skip(separator) {
        return cursor.number(1, 2);
    }
    cursor.is_at_end().then_some(default)
}

/// A time zone as Java spells it: `Europe/Berlin`, `Z`, `+02:00`, `-0530` or `GMT+2`.
#[derive(Clone, Copy)]
pub(super) enum Zone {
    Named(Clock),
    /// So many microseconds ahead of UTC.
    Offset(i64),
}

impl Zone {
    /// The whole text must be the zone.
    pub fn parse(text: &str) -> Option<Zone> {
        let mut cursor = Cursor::new(text);
        let zone = Zone::read(&mut cursor)?;
        cursor.is_at_end().then_some(zone)
    }

    pub fn read(cursor: &mut Cursor) -> Option<Zone> {
        let name = cursor.take_text(|letter| letter.is_ascii_alphabetic() || "/_".contains(letter));
        let Some(sign) = cursor.take_one_of(b"+-") else {
            let zone = if name == "Z" {
                Tz::UTC
            } else {
                name.parse().ok()?
            };
            return Some(Zone::named(zone));
        };
        let hours = cursor.number(1, 2)?;
        if hours > MOST_OFFSET_HOURS || !matches!(name, "" | "UTC" | "GMT") {
            return None;
        }
        cursor.skip(":");
        let minutes = cursor.number(0, 2)?;
        let offset = hours * MICROS_PER_HOUR + minutes * MICROS_PER_MINUTE;
        Some(Zone::Offset(if sign == b'-' { -offset } else { offset }))
    }

    /// Java reads a time that the clocks show twice as the earlier one.
    pub fn named(zone: Tz) -> Zone {
        Zone::Named(Clock::of_zone(zone, RepeatedHour::Earlier))
    }

    pub fn to_instant(self, local: i64) -> Option<i64> {
        match self {
            Zone::Named(clock) => clock.to_instant(local),
            Zone::Offset(offset) => local.checked_sub(offset),
        }
    }

    pub fn to_local(self, instant: i64) -> Option<i64> {
        match self {
            Zone::Named(clock) => clock.to_local(instant),
            Zone::Offset(offset) => instant.checked_add(offset),
        }
    }
}
