//! Dates and times in the spellings that people and programs use.

use chrono::format::{Fixed, Item, Parsed};
use mrsql_base::time::{self, Clock};
use mrsql_planner::spelling::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};
use serde::{Deserialize, Serialize};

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
    /// Not at all.
    #[default]
    Unknown,
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub days: i64,
    pub time: Option<i64>,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
}

impl Moment {
    /// What the clock showed, whatever the offset.
    #[inline]
    pub fn local(self) -> Option<i64> {
        time::join(self.days, self.time.unwrap_or(0))
    }

    /// Without an offset of its own, the moment is in the clock's zone.
    #[inline]
    pub fn instant(self, clock: &Clock) -> Option<i64> {
        match self.offset {
            Some(offset) => Some(self.local()? - i64::from(offset) * MICROS_PER_SECOND),
            None => clock.to_instant(self.local()?),
        }
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let (first, rest) = self
            .0
            .split_first()
            .filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(*first)
    }

    fn run(&mut self, most: usize, belongs: fn(&u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.0) = self.0.split_at(
            self.0
                .iter()
                .take(most)
                .take_while(|byte| belongs(byte))
                .count(),
        );
        run
    }

    /// A number, and how many digits it has.
    fn digits(&mut self, most: usize) -> Option<(i64, usize)> {
        let digits = self.run(most, u8::is_ascii_digit);
        (!digits.is_empty()).then(|| {
            (
                digits
                    .iter()
                    .fold(0, |number, digit| number * 10 + i64::from(digit - b'0')),
                digits.len(),
            )
        })
    }

    fn exactly(&mut self, count: usize) -> Option<i64> {
        self.digits(count)
            .filter(|(_, found)| *found == count)
            .map(|(number, _)| number)
    }

    fn word(&mut self, expected: &str) -> bool {
        let found = self
            .0
            .get(..expected.len())
            .is_some_and(|word| word.eq_ignore_ascii_case(expected.as_bytes()));
        self.0 = &self.0[if found { expected.len() } else { 0 }..];
        found
    }

    fn month_name(&mut self) -> Option<i64> {
        let word = self.run(9, u8::is_ascii_alphabetic);
        let is_month = |month: &&str| {
            word.len() >= 3
                && month
                    .as_bytes()
                    .get(..word.len())
                    .is_some_and(|m| m.eq_ignore_ascii_case(word))
        };
        MONTHS.iter().position(is_month).map(|at| at as i64 + 1)
    }

    fn date(&mut self, order: DayOrder) -> Option<i64> {
        let Some((first, length)) = self.digits(4) else {
            let month = self.month_name()?;
            self.eat(b" -")?;
            let (day, _) = self.digits(2)?;
            self.eat(b",");
            self.eat(b" -")?;
            return time::days_of(self.exactly(4)?, month, day);
        };
        let separator = self.eat(b"-/. ")?;
        let named = self.0.first()?.is_ascii_alphabetic();
        let second = if named {
            self.month_name()?
        } else {
            self.digits(2).filter(|_| separator != b' ')?.0
        };
        self.eat(&[separator])?;
        match (length, order) {
            (4, _) => time::days_of(first, second, self.digits(2)?.0),
            (3, _) => None,
            _ if named || separator == b'.' || order == DayOrder::DayFirst => {
                time::days_of(self.exactly(4)?, second, first)
            }
            (_, DayOrder::MonthFirst) => time::days_of(self.exactly(4)?, first, second),
            _ => None,
        }
    }

    fn time(&mut self) -> Option<i64> {
        let (mut hour, _) = self.digits(2)?;
        self.eat(b":")?;
        let (minute, mut second, mut micros) = (self.exactly(2)?, 0, 0);
        if self.eat(b":").is_some() {
            second = self.exactly(2)?;
            if self.eat(b".,").is_some() {
                let (fraction, length) = self.digits(9)?;
                micros = fraction * 10_i64.pow(9 - length as u32) / 1_000;
            }
        }
        let afternoon = self.word(" pm") || self.word("pm");
        if afternoon || self.word(" am") || self.word("am") {
            hour =
                Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + 12 * i64::from(afternoon);
        }
        let time = hour * MICROS_PER_HOUR
            + minute * MICROS_PER_MINUTE
            + second * MICROS_PER_SECOND
            + micros;
        (minute < 60 && second < 60 && time <= MICROS_PER_DAY).then_some(time)
    }

    fn offset(&mut self) -> Option<i32> {
        self.eat(b" ");
        if self.word("z") || self.word("utc") || self.word("gmt") {
            return Some(0);
        }
        let sign = if self.eat(b"+-")? == b'-' { -1 } else { 1 };
        let mut seconds = self.exactly(2).filter(|hours| *hours < 24)? * 3600;
        for unit in [60, 1] {
            if self.eat(b":").is_some() || !self.0.is_empty() {
                seconds += self.exactly(2).filter(|count| *count < 60)? * unit;
            }
        }
        Some(sign * seconds as i32)
    }
}

/// A date, perhaps with a time, perhaps with an offset.
#[inline]
pub fn moment(text: &str, order: DayOrder) -> Option<Moment> {
    let mut cursor = Cursor(text.as_bytes());
    let mut moment = Moment {
        days: cursor.date(order)?,
        time: None,
        offset: None,
    };
    if cursor.word(", ") || cursor.eat(b" T:").is_some() {
        moment.time = Some(cursor.time()?);
        if !cursor.0.is_empty() {
            moment.offset = Some(cursor.offset()?);
        }
    }
    cursor.0.is_empty().then_some(moment)
}

#[inline]
pub fn time_of_day(text: &str) -> Option<i64> {
    let mut cursor = Cursor(text.as_bytes());
    cursor.time().filter(|_| cursor.0.is_empty())
}

/// Reads by a format of `chrono`'s. What the format leaves out is the start of the year 1900, of its month or of its day.
pub fn formatted_moment(text: &str, format: &[Item]) -> Option<Moment> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, format.iter()).ok()?;
    if let Some(seconds) = parsed.timestamp() {
        let (days, time) = time::split(seconds.checked_mul(MICROS_PER_SECOND)?);
        return Some(Moment {
            days,
            time: Some(time),
            offset: None,
        });
    }
    if parsed.year_mod_100() == Some(69) {
        // POSIX starts the century of two-digit years here, and `chrono` a year later.
        let _ = parsed.set_year_div_100(19);
    }
    let date = parsed.to_naive_date().ok().or_else(|| {
        // A field that is already set refuses another value, and so keeps its own.
        let _ = (
            parsed
                .year_mod_100()
                .is_none()
                .then(|| parsed.set_year(1900)),
            parsed.set_month(1),
            parsed.set_day(1),
        );
        parsed.to_naive_date().ok()
    })?;
    let hour = parsed.hour_div_12().unwrap_or(0) * 12 + parsed.hour_mod_12().unwrap_or(0);
    let seconds = (hour * 60 + parsed.minute().unwrap_or(0)) * 60 + parsed.second().unwrap_or(0);
    let micros = i64::from(seconds) * MICROS_PER_SECOND
        + i64::from(parsed.nanosecond().unwrap_or(0) / 1_000);
    let moment = Moment {
        days: time::days(date),
        time: Some(micros),
        offset: parsed.offset(),
    };
    // `chrono` passes over a zone's name.
    let Some(at) = format
        .iter()
        .position(|item| *item == Item::Fixed(Fixed::TimezoneName))
        .filter(|_| moment.offset.is_none())
    else {
        return Some(moment);
    };
    let rest =
        chrono::format::parse_and_remainder(&mut Parsed::new(), text, format[..at].iter()).ok()?;
    let clock = Clock {
        zone: rest.split_whitespace().next()?.parse().ok()?,
        now: 0,
    };
    Some(Moment {
        offset: Some(((moment.local()? - moment.instant(&clock)?) / MICROS_PER_SECOND) as i32),
        ..moment
    })
}
