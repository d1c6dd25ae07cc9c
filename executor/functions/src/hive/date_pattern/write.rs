//! Writes a timestamp by a Java date pattern. A field is a number, a word, or the zone.

use chrono::{Datelike, NaiveDateTime, Timelike};
use mrsql_base::time::{self, Clock};
use mrsql_column::spell::write_padded;

use super::names::{month_name, weekday_names};
use super::pattern::{DatePattern, Field, Item};

impl DatePattern {
    /// `local` is what the session's clocks show. It gives `None` if that is outside the calendar.
    pub fn write(&self, local: i64, clock: &Clock, out: &mut String) -> Option<()> {
        let moment = time::moment(local)?;
        for item in &self.items {
            let field = match item {
                Item::Text(text) => {
                    out.push_str(text);
                    continue;
                }
                Item::Field(field) => *field,
            };
            if let Some(number) = as_number(field, &moment) {
                write_padded(out, number, field.length);
            } else if let Some(word) = as_word(field, &moment) {
                out.push_str(word);
            } else {
                write_zone(field, local, clock, out)?;
            }
        }
        Some(())
    }
}

#[inline]
fn as_number(Field { letter, length }: Field, moment: &NaiveDateTime) -> Option<u32> {
    Some(match letter {
        'y' if length == 2 => moment.year().rem_euclid(100) as u32,
        'y' => moment.year().unsigned_abs(),
        'M' | 'L' if length <= 2 => moment.month(),
        'd' => moment.day(),
        'D' => moment.ordinal(),
        'Q' | 'q' if length <= 2 => moment.quarter(),
        // Midnight is 0 by `H` and `K`, 24 by `k`, and 12 by `h`.
        'H' => moment.hour(),
        'K' => moment.hour() % 12,
        'k' => (moment.hour() + 23) % 24 + 1,
        'h' => (moment.hour() + 11) % 12 + 1,
        'm' => moment.minute(),
        's' => moment.second(),
        'S' => moment.nanosecond() / 10_u32.pow(9 - length as u32),
        _ => return None,
    })
}

fn as_word(Field { letter, length }: Field, moment: &NaiveDateTime) -> Option<&'static str> {
    Some(match letter {
        'M' | 'L' => month_name(moment.month() as u8, length)?,
        'E' => weekday_names(length)[moment.weekday().num_days_from_monday() as usize],
        'Q' | 'q' => ["Q1", "Q2", "Q3", "Q4"][moment.quarter() as usize - 1],
        'a' if moment.hour() < 12 => "AM",
        'a' => "PM",
        _ => return None,
    })
}

fn write_zone(
    Field { letter, length }: Field,
    local: i64,
    clock: &Clock,
    out: &mut String,
) -> Option<()> {
    let instant = clock.to_instant(local)?;
    let is_utc = instant == local;
    let chrono_format = match letter {
        'X' if is_utc => "Z",
        // +02
        'X' | 'x' if length == 1 => "%:::z",
        // +02:00
        'X' | 'x' if length > 2 => "%:z",
        // CEST
        'z' => "%Z",
        // +0200
        _ => "%z",
    };
    let zoned = clock.zoned(instant)?;
    zoned.format(chrono_format).write_to(out).ok()
}
