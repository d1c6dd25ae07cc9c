//! Reads a timestamp by a Java date pattern.
//!
//! The fields may come in any order, and one may change what another means, as `PM` does the hour.
//! So they are first gathered in [`Fields`], and put together at the end.

use std::ops::RangeInclusive;

use mrsql_base::time::{self, Clock};
use mrsql_column::parse::Cursor;

use super::names::{month_name, weekday_names};
use super::pattern::{DatePattern, Field, Item};
use crate::hive::moments::Zone;

impl DatePattern {
    /// The time as the session's clocks show it, or `None` unless all the text fits.
    pub fn read(&self, text: &str, clock: &Clock) -> Option<i64> {
        let mut cursor = Cursor::new(text);
        let mut fields = Fields::EPOCH;
        for item in &self.items {
            match item {
                Item::Text(expected) => {
                    if !cursor.skip(expected) {
                        return None;
                    }
                }
                Item::Field(field) => fields.read(*field, &mut cursor)?,
            }
        }
        if !cursor.is_at_end() {
            return None;
        }
        fields.timestamp(clock)
    }
}

struct Fields {
    year: i64,
    month: i64,
    day: i64,
    day_of_year: i64,
    hour: i64,
    is_afternoon: bool,
    minute: i64,
    second: i64,
    micros: i64,
    zone: Option<Zone>,
}

impl Fields {
    /// What a field is if the pattern leaves it out.
    const EPOCH: Fields = Fields {
        year: 1970,
        month: 1,
        day: 1,
        day_of_year: 1,
        hour: 0,
        is_afternoon: false,
        minute: 0,
        second: 0,
        micros: 0,
        zone: None,
    };

    /// `None` if the field is not what comes next.
    #[inline]
    fn read(&mut self, Field { letter, length }: Field, cursor: &mut Cursor) -> Option<()> {
        // A number has at least as many digits as its field has letters.
        let mut number = |usual_digits: usize| cursor.number(length, usual_digits.max(length));
        match letter {
            'y' if length == 2 => self.year = 2000 + number(2)?,
            'y' => self.year = number(4)?,
            'M' | 'L' if length <= 2 => self.month = number(2)?,
            'M' | 'L' => self.month = read_month_name(cursor, length)?,
            'd' => self.day = number(2)?,
            'D' => self.day_of_year = within(number(3)?, 1..=366)?,
            'H' => self.hour = number(2)?,
            'k' => self.hour = within(number(2)?, 1..=24)? % 24,
            'K' => self.hour = within(number(2)?, 0..=11)?,
            'h' => self.hour = within(number(2)?, 1..=12)? % 12,
            'm' => self.minute = number(2)?,
            's' => self.second = number(2)?,
            'S' => self.micros = cursor.fraction(1, length)?,
            'a' => self.is_afternoon = read_one_of(cursor, &["AM", "PM"])? == "PM",
            // A weekday must be there, but tells nothing.
            'E' => _ = read_one_of(cursor, &weekday_names(length))?,
            'Q' | 'q' => return None,
            _ => self.zone = Some(Zone::read(cursor)?),
        }
        Some(())
    }

    fn timestamp(&self, clock: &Clock) -> Option<i64> {
        let mut hour = self.hour;
        if self.is_afternoon && hour < 12 {
            hour += 12;
        }
        let days = time::days_of(self.year, self.month, self.day)? + self.day_of_year - 1;
        let time_of_day = time::of_day(hour, self.minute, self.second)? + self.micros;
        let written = time::join(days, time_of_day)?;
        match self.zone {
            Some(zone) => clock.to_local(zone.to_instant(written)?),
            None => Some(written),
        }
    }
}

fn within(number: i64, range: RangeInclusive<i64>) -> Option<i64> {
    range.contains(&number).then_some(number)
}

fn read_one_of<'a>(cursor: &mut Cursor, words: &[&'a str]) -> Option<&'a str> {
    words.iter().copied().find(|word| cursor.skip(word))
}

fn read_month_name(cursor: &mut Cursor, field_length: usize) -> Option<i64> {
    for month in 1..=12 {
        if cursor.skip(month_name(month, field_length)?) {
            return Some(month.into());
        }
    }
    None
}
