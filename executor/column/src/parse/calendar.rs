//! Dates and times in the spellings that people and programs use, without a format to go by.
//!
//! A [`Moment`] is a date, perhaps followed by a time, perhaps followed by an offset from UTC:
//!
//! | Part | Examples |
//! |---|---|
//! | Date | `2021-04-03`, `2021/4/3`, `3.4.2021`, `3 Apr 2021`, `April 3, 2021`, `03/04/2021` |
//! | Time | `9:05`, `09:05:30.25`, `9:05 PM` |
//! | Offset | `Z`, `UTC`, `+02`, `-0330`, `+05:30` |

use mrsql_base::time::{self, Clock};
use mrsql_planner::spelling::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};
use serde::{Deserialize, Serialize};

use super::cursor::{Cursor, number_of_digits};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// How to read `03/04/2021`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DayOrder {
    /// As no date at all, since a guess could be wrong.
    #[default]
    Unknown,
    /// As the third of April.
    DayFirst,
    /// As the fourth of March.
    MonthFirst,
}

/// As much of a date, a time and an offset as a text gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Days since 1970.
    pub days: i64,
    /// Microseconds since midnight.
    pub time: Option<i64>,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
}

impl Moment {
    /// The timestamp as it was written, whatever the offset.
    #[inline]
    pub fn local(self) -> Option<i64> {
        time::join(self.days, self.time.unwrap_or(0))
    }

    /// The timestamp in UTC. A moment without an offset of its own is in the clock's zone.
    #[inline]
    pub fn instant(self, clock: &Clock) -> Option<i64> {
        match self.offset {
            Some(offset) => Some(self.local()? - i64::from(offset) * MICROS_PER_SECOND),
            None => clock.to_instant(self.local()?),
        }
    }
}

/// Reads a date, perhaps with a time, perhaps with an offset.
#[inline]
pub fn moment(text: &str, order: DayOrder) -> Option<Moment> {
    let mut cursor = Cursor::new(text);
    let mut moment = Moment {
        days: read_date(&mut cursor, order)?,
        time: None,
        offset: None,
    };
    // Web servers' logs put a colon there: `03/Apr/2021:09:05:30 +0200`.
    if cursor.skip(", ") || cursor.take_one_of(b" T:").is_some() {
        moment.time = Some(read_time(&mut cursor)?);
        if !cursor.is_at_end() {
            moment.offset = Some(read_offset(&mut cursor)?);
        }
    }
    cursor.is_at_end().then_some(moment)
}

/// Reads a time alone, as microseconds since midnight.
#[inline]
pub fn time_of_day(text: &str) -> Option<i64> {
    let mut cursor = Cursor::new(text);
    let time = read_time(&mut cursor)?;
    cursor.is_at_end().then_some(time)
}

/// Reads a date, as days since 1970.
fn read_date(cursor: &mut Cursor, order: DayOrder) -> Option<i64> {
    let first_digits = cursor.take_while(4, u8::is_ascii_digit);
    if first_digits.is_empty() {
        return read_date_from_month_name(cursor);
    }
    let first = number_of_digits(first_digits);

    let separator = cursor.take_one_of(b"-/. ")?;
    let has_month_name = cursor.peek()?.is_ascii_alphabetic();
    let second = if has_month_name {
        read_month_name(cursor)?
    } else if separator == b' ' {
        // Three numbers with spaces between them could be anything.
        return None;
    } else {
        cursor.number(1, 2)?
    };
    cursor.take_one_of(&[separator])?;

    match first_digits.len() {
        4 => time::days_of(first, second, cursor.number(1, 2)?),
        3 => None,
        _ => {
            let year = cursor.number(4, 4)?;
            // Wherever dates are written with dots, the day comes first.
            if has_month_name || separator == b'.' || order == DayOrder::DayFirst {
                time::days_of(year, second, first)
            } else if order == DayOrder::MonthFirst {
                time::days_of(year, first, second)
            } else {
                None
            }
        }
    }
}

/// Reads `April 3, 2021` or `Apr-03-2021`.
fn read_date_from_month_name(cursor: &mut Cursor) -> Option<i64> {
    let month = read_month_name(cursor)?;
    cursor.take_one_of(b" -")?;
    let day = cursor.number(1, 2)?;
    cursor.skip(",");
    cursor.take_one_of(b" -")?;
    let year = cursor.number(4, 4)?;
    time::days_of(year, month, day)
}

/// Reads three or more letters of a month's English name, and gives its number from 1.
fn read_month_name(cursor: &mut Cursor) -> Option<i64> {
    let word = cursor.take_while("september".len(), u8::is_ascii_alphabetic);
    if word.len() < 3 {
        return None;
    }
    let starts_with_word = |month: &&str| {
        let start = month.as_bytes().get(..word.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let index = MONTHS.iter().position(starts_with_word)?;
    Some(index as i64 + 1)
}

/// Reads a time of day up to `24:00:00`, as microseconds since midnight.
fn read_time(cursor: &mut Cursor) -> Option<i64> {
    let written_hour = cursor.number(1, 2)?;
    cursor.take_one_of(b":")?;
    let minute = cursor.number(2, 2)?;
    let mut second = 0;
    let mut micros = 0;
    if cursor.take_one_of(b":").is_some() {
        second = cursor.number(2, 2)?;
        if cursor.take_one_of(b".,").is_some() {
            micros = cursor.fraction(1, 9)?;
        }
    }
    let hour = read_half_of_day(cursor, written_hour)?;

    let time =
        hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second * MICROS_PER_SECOND + micros;
    let is_valid = minute < 60 && second < 60 && time <= MICROS_PER_DAY;
    is_valid.then_some(time)
}

/// Reads any `AM` or `PM`, and gives the hour on the 24-hour clock.
#[inline]
fn read_half_of_day(cursor: &mut Cursor, hour: i64) -> Option<i64> {
    let first_hour = if cursor.skip(" pm") || cursor.skip("pm") {
        12
    } else if cursor.skip(" am") || cursor.skip("am") {
        0
    } else {
        return Some(hour);
    };
    (1..=12).contains(&hour).then_some(first_hour + hour % 12)
}

/// Reads an offset, as seconds east of UTC.
fn read_offset(cursor: &mut Cursor) -> Option<i32> {
    cursor.skip(" ");
    if cursor.skip("z") || cursor.skip("utc") || cursor.skip("gmt") {
        return Some(0);
    }
    let is_west = cursor.take_one_of(b"+-")? == b'-';
    let hours = cursor.number(2, 2).filter(|hours| *hours < 24)?;
    let minutes = read_sixtieths(cursor)?;
    let seconds = read_sixtieths(cursor)?;
    let offset = ((hours * 60 + minutes) * 60 + seconds) as i32;
    Some(if is_west { -offset } else { offset })
}

/// Reads an offset's minutes or seconds, which are 0 if the text ends before them.
#[inline]
fn read_sixtieths(cursor: &mut Cursor) -> Option<i64> {
    if cursor.is_at_end() {
        return Some(0);
    }
    cursor.skip(":");
    cursor.number(2, 2).filter(|count| *count < 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days(text: &str, order: DayOrder) -> Option<i64> {
        moment(text, order).map(|moment| moment.days)
    }

    #[test]
    fn the_order_of_day_and_month_is_never_guessed() {
        let third_of_april = time::days_of(2021, 4, 3);
        for text in ["2021/4/3", "3.4.2021", "3 Apr 2021", "April 3, 2021"] {
            assert_eq!(days(text, DayOrder::Unknown), third_of_april, "{text}");
        }
        assert_eq!(days("03/04/2021", DayOrder::DayFirst), third_of_april);
        assert_eq!(days("04/03/2021", DayOrder::MonthFirst), third_of_april);
        for text in ["03/04/2021", "2021 4 3", "2021-04/03", "2021-02-30"] {
            assert_eq!(days(text, DayOrder::Unknown), None, "{text}");
        }
    }

    #[test]
    fn times_and_offsets() {
        let logged = moment("03/Apr/2021:09:05:30 -0330", DayOrder::Unknown).unwrap();
        assert_eq!(logged.time, time::of_day(9, 5, 30));
        assert_eq!(logged.offset, Some(-12_600));
        assert_eq!(time_of_day("12:05 AM"), time::of_day(0, 5, 0));
        assert_eq!(time_of_day("9:05pm"), time::of_day(21, 5, 0));
        assert_eq!(time_of_day("13:00 PM"), None);
        assert_eq!(time_of_day("24:00:01"), None);
    }
}
