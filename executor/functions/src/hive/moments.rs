//! Dates and timestamps in the spellings that Spark's casts take: `yyyy[-m[-d[ h[:m[:s[.f]]][zone]]]]`.

use mrsql_base::time::{self, Clock};
use mrsql_planner::spelling::MICROS_PER_SECOND;

/// What is left of a text that is being read.
pub struct Cursor<'a>(pub &'a str);

impl Cursor<'_> {
    /// A number of at least `least` digits, taking at most `most`.
    pub fn number(&mut self, least: usize, most: usize) -> Option<i64> {
        let length = self
            .0
            .bytes()
            .take(most)
            .take_while(u8::is_ascii_digit)
            .count();
        let digits;
        (digits, self.0) = self.0.split_at(length);
        (length >= least).then(|| {
            digits
                .bytes()
                .fold(0, |number, digit| 10 * number + i64::from(digit - b'0'))
        })
    }

    /// Decimals of a second, as microseconds.
    pub fn fraction(&mut self, least: usize, most: usize) -> Option<i64> {
        let before = self.0.len();
        let digits = self.number(least, most)?;
        Some(digits * 10_i64.pow(9 - (before - self.0.len()) as u32) / 1_000)
    }

    pub fn skip(&mut self, text: &str) -> bool {
        let is_next = self
            .0
            .get(..text.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(text));
        self.0 = &self.0[if is_next { text.len() } else { 0 }..];
        is_next
    }

    /// The instant at which the zone or the offset that comes next shows this time.
    pub fn instant(&mut self, local: i64) -> Option<i64> {
        let length = self
            .0
            .find(|letter: char| !letter.is_ascii_alphabetic() && !"/_".contains(letter));
        let name;
        (name, self.0) = self.0.split_at(length.unwrap_or(self.0.len()));
        let sign = if self.skip("+") {
            1
        } else {
            -i64::from(self.skip("-"))
        };
        if sign == 0 {
            let zone = if name == "Z" {
                chrono_tz::UTC
            } else {
                name.parse().ok()?
            };
            return Clock::of_zone(zone, time::RepeatedHour::Earlier).to_instant(local);
        }
        let hours = self
            .number(1, 2)
            .filter(|hours| *hours <= 18 && ["", "UTC", "GMT"].contains(&name))?;
        self.skip(":");
        Some(local - sign * (hours * 60 + self.number(0, 2)?) * 60 * MICROS_PER_SECOND)
    }

    fn date(&mut self) -> Option<i64> {
        let year = self.number(4, 6)?;
        let mut part = || {
            if self.skip("-") {
                self.number(1, 2)
            } else {
                self.0.is_empty().then_some(1)
            }
        };
        time::days_of(year, part()?, part()?)
    }
}

/// Anything may follow the day, after a space or a `T`.
pub fn date(text: &str) -> Option<i64> {
    let mut rest = Cursor(text);
    rest.date()
        .filter(|_| rest.0.is_empty() || rest.0.starts_with([' ', 'T']))
}

/// As the session's clocks show it.
pub fn timestamp(text: &str, clock: &Clock) -> Option<i64> {
    let mut rest = Cursor(text);
    let (day, mut parts, mut micros) = (rest.date()?, [0; 3], 0);
    if rest.skip(" ") || rest.skip("T") {
        for (at, part) in parts.iter_mut().enumerate() {
            *part = if at == 0 || rest.skip(":") {
                rest.number(1, 2)?
            } else {
                rest.0.is_empty().then_some(0)?
            };
        }
        micros = if rest.skip(".") {
            rest.fraction(0, 9)?
        } else {
            0
        };
    } else if !rest.0.is_empty() {
        return None;
    }
    let local = time::join(day, time::of_day(parts[0], parts[1], parts[2])? + micros)?;
    rest.0 = rest.0.trim_start();
    if rest.0.is_empty() {
        Some(local)
    } else {
        clock.to_local(rest.instant(local).filter(|_| rest.0.is_empty())?)
    }
}
