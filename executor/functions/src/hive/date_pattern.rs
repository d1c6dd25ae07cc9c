//! Java's date patterns, such as `dd/MMM/yyyy:HH:mm:ss Z`.

use std::fmt::Write;

use chrono::{Datelike, Month, Timelike, Weekday};
use mrsql_base::error::excerpt;
use mrsql_base::time::{self, Clock};
use mrsql_base::{Error, Result};

use super::moments::Cursor;

const LETTERS: &str = "yMLdDEQqaHkKhmsSZXxz";
const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

enum Item {
    Text(String),
    /// A letter, and how often it is repeated.
    Field(char, usize),
}

#[derive(Default)]
pub struct DatePattern(Vec<Item>);

fn month_name(month: u8) -> &'static str {
    Month::try_from(month).map_or("", |month| month.name())
}

/// In full for four letters, and otherwise the first three.
fn name(full: &str, count: usize) -> &str {
    if count >= 4 { full } else { &full[..3] }
}

impl DatePattern {
    pub fn new(pattern: &str) -> Result<DatePattern> {
        let (mut items, mut rest) = (vec![], pattern);
        let refused = |problem: String| {
            Error::sql(format!("the date pattern {} {problem}", excerpt(pattern)))
        };
        while let Some(first) = rest.chars().next() {
            let run = rest.len() - rest.trim_start_matches(first).len();
            let (item, length) = match first {
                '\'' => match rest[1..]
                    .split_once('\'')
                    .ok_or_else(|| refused("has an open quote".to_owned()))?
                {
                    ("", _) => (Item::Text("'".to_owned()), 2),
                    (text, after) if after.starts_with('\'') => {
                        (Item::Text(format!("{text}'")), text.len() + 2)
                    }
                    (text, _) => (Item::Text(text.to_owned()), text.len() + 2),
                },
                _ if LETTERS.contains(first) && run <= if first == 'S' { 9 } else { 4 } => {
                    (Item::Field(first, run), run)
                }
                _ if first.is_ascii_alphabetic() || "[]{}#".contains(first) => {
                    return Err(refused(format!(
                        "has {}, which is not supported",
                        excerpt(&rest[..run])
                    )));
                }
                _ => (Item::Text(rest[..run].to_owned()), run),
            };
            items.push(item);
            rest = &rest[length..];
        }
        Ok(DatePattern(items))
    }

    /// `None` if the time is outside the calendar.
    pub fn write(&self, local: i64, clock: &Clock, out: &mut String) -> Option<()> {
        let moment = time::moment(local)?;
        for item in &self.0 {
            let (letter, count) = match item {
                Item::Text(text) => {
                    *out += text;
                    continue;
                }
                Item::Field(letter, count) => (*letter, *count),
            };
            let number = match (letter, count) {
                ('y', 2) => moment.year().rem_euclid(100) as u32,
                ('y', _) => moment.year().unsigned_abs(),
                ('M' | 'L', ..=2) => moment.month(),
                ('d', _) => moment.day(),
                ('D', _) => moment.ordinal(),
                ('Q' | 'q', ..=2) => moment.quarter(),
                ('H', _) => moment.hour(),
                ('k', _) => (moment.hour() + 23) % 24 + 1,
                ('K', _) => moment.hour() % 12,
                ('h', _) => moment.hour12().1,
                ('m', _) => moment.minute(),
                ('s', _) => moment.second(),
                ('S', _) => moment.nanosecond() / 10_u32.pow(9 - count as u32),
                _ => {
                    write_word(letter, count, local, clock, out)?;
                    continue;
                }
            };
            mrsql_column::spell::write_padded(out, number, count);
        }
        Some(())
    }

    /// The time as the session's clocks show it. All the text must fit.
    pub fn read(&self, text: &str, clock: &Clock) -> Option<i64> {
        let ([mut year, mut month, mut day], [mut hour, mut minute, mut second, mut micros]) =
            ([1970, 1, 1], [0; 4]);
        let (mut rest, mut ordinal, mut afternoon, mut zone) = (Cursor(text), 1, 0, None);
        for item in &self.0 {
            let (letter, count) = match item {
                Item::Text(text) if rest.skip(text) => continue,
                Item::Text(_) => return None,
                Item::Field(letter, count) => (*letter, *count),
            };
            let mut number = |most: usize| rest.number(count, most.max(count));
            match (letter, count) {
                ('y', 2) => year = 2000 + number(2)?,
                ('y', _) => year = number(4)?,
                ('M' | 'L', ..=2) => month = number(2)?,
                ('M' | 'L', _) => {
                    month = (1..=12)
                        .find(|month| rest.skip(name(month_name(*month), count)))?
                        .into()
                }
                ('d', _) => day = number(2)?,
                ('D', _) => ordinal = number(3).filter(|ordinal| (1..=366).contains(ordinal))?,
                ('H', _) => hour = number(2)?,
                ('k', _) => hour = number(2).filter(|hour| (1..=24).contains(hour))? % 24,
                ('K', _) => hour = number(2).filter(|hour| *hour < 12)?,
                ('h', _) => hour = number(2).filter(|hour| (1..=12).contains(hour))? % 12,
                ('m', _) => minute = number(2)?,
                ('s', _) => second = number(2)?,
                ('S', _) => micros = rest.fraction(1, count)?,
                ('a', _) => {
                    afternoon = ["AM", "PM"].iter().position(|half| rest.skip(half))? as i64
                }
                ('E', _) => drop(
                    WEEKDAYS
                        .iter()
                        .find(|weekday| rest.skip(name(weekday, count)))?,
                ),
                ('Q' | 'q', _) => return None,
                // What the zone means for the time is known only once all of that has been read.
                _ => {
                    zone = Some(rest.0)
                        .filter(|_| rest.instant(0).is_some())
                        .map(Some)?
                }
            }
        }
        let time = time::of_day(
            if hour < 12 {
                hour + 12 * afternoon
            } else {
                hour
            },
            minute,
            second,
        )? + micros;
        let local = time::join(time::days_of(year, month, day)? + ordinal - 1, time)
            .filter(|_| rest.0.is_empty())?;
        zone.map_or(Some(local), |zone| {
            clock.to_local(Cursor(zone).instant(local)?)
        })
    }
}

fn write_word(
    letter: char,
    count: usize,
    local: i64,
    clock: &Clock,
    out: &mut String,
) -> Option<()> {
    let moment = time::moment(local)?;
    let zoned = || clock.zoned(clock.to_instant(local)?);
    match letter {
        'M' | 'L' => out.write_str(name(month_name(moment.month() as u8), count)),
        'E' => out.write_str(name(
            WEEKDAYS[moment.weekday().days_since(Weekday::Mon) as usize],
            count,
        )),
        'Q' | 'q' => write!(out, "Q{}", moment.quarter()),
        'a' => out.write_str(if moment.hour12().0 { "PM" } else { "AM" }),
        'X' if clock.to_instant(local) == Some(local) => out.write_str("Z"),
        'X' | 'x' if count != 2 => write!(
            out,
            "{}",
            zoned()?.format(if count == 1 { "%:::z" } else { "%:z" })
        ),
        'z' => write!(out, "{}", zoned()?.format("%Z")),
        _ => write!(out, "{}", zoned()?.format("%z")),
    }
    .ok()
}
