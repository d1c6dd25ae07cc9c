//! The full rules for reading one number or one date as its column's type. Each gives `None` if the text does not fit.
//!
//! A guessed type takes only the values that it keeps intact, so that any other makes the column wider. A declared type
//! takes whatever plainly means one of its values: `007` and `7.0` are the integer 7 if the user says so.

use std::borrow::Cow;

use mrsql_base::time::Clock;
use mrsql_column::parse::{self, DayOrder};
use mrsql_column::rounding::power_of_ten;
use mrsql_planner::Type;

use crate::read::text::conventions::Conventions;
use crate::read::text::logs::yearless_timestamp;
use crate::read::text::numerals::{
    MAX_EXACT_IN_DOUBLE, Marks, has_fraction_or_exponent, is_code, numeral, special_double,
};
use crate::read::text::reading::Reading;
use crate::read::text::token::Syntax;

/// How one column's numbers are read.
pub(super) struct NumberRules {
    /// The mark before decimals, if it is known.
    pub marks: Option<Marks>,
    is_declared: bool,
}

impl NumberRules {
    /// JSON's numbers have a decimal point, whatever the reading says.
    pub fn new(reading: &Reading, syntax: Syntax) -> NumberRules {
        let marks = if syntax == Syntax::Json {
            Some(Marks::Point)
        } else {
            reading.marks
        };
        NumberRules {
            marks,
            is_declared: reading.is_declared,
        }
    }

    /// A `BIGINT`.
    pub fn integer(&self, text: &str) -> Option<i64> {
        let plain = self.plain(text)?;
        match plain.parse() {
            Ok(integer) => Some(integer),
            Err(_) if self.is_declared => whole_value(&plain)?.try_into().ok(),
            Err(_) => None,
        }
    }

    /// A `DOUBLE`.
    pub fn double(&self, text: &str) -> Option<f64> {
        // Most numbers that get here are long ones in SQL's own spelling, which need not be taken apart.
        if self.marks == Some(Marks::Point)
            && !is_code(text)
            && let Some(double) = self.plain_double(text)
        {
            return Some(double);
        }
        special_double(text).or_else(|| self.plain_double(&self.plain(text)?))
    }

    /// The digits of a decimal with so many after the point.
    pub fn decimal(&self, text: &str, scale: u8) -> Option<i128> {
        let plain = self.plain(text)?;
        let digits = if scale > 0 {
            parse::decimal(&plain, scale)?
        } else if self.is_declared || !has_fraction_or_exponent(&plain) {
            whole_value(&plain)?
        } else {
            return None;
        };
        (digits.abs() < power_of_ten(Type::MAX_PRECISION)).then_some(digits)
    }

    /// The number as SQL spells it.
    fn plain<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        if !self.is_declared && is_code(text) {
            return None;
        }
        match self.marks {
            Some(marks) => numeral(text, marks),
            None if text.contains(['.', ',']) => None,
            None => numeral(text, Marks::Point),
        }
    }

    fn plain_double(&self, plain: &str) -> Option<f64> {
        let double = parse::double(plain)?;
        (self.is_declared || suits_double(plain)).then_some(double)
    }
}

/// A fraction is taken to be approximate. An integer may be an id, and must not be rounded to its neighbour.
fn suits_double(plain: &str) -> bool {
    let is_exact = |integer: i64| integer.unsigned_abs() <= MAX_EXACT_IN_DOUBLE;
    has_fraction_or_exponent(plain) || plain.parse().is_ok_and(is_exact)
}

/// The integer that a numeral is, also when it is spelled as `7.0` or `7e2`.
fn whole_value(plain: &str) -> Option<i128> {
    let rounded = parse::decimal(plain, 0)?;
    let is_whole = !has_fraction_or_exponent(plain)
        || plain.parse::<f64>().is_ok_and(|value| value.fract() == 0.0);
    is_whole.then_some(rounded)
}

/// How one column's dates and timestamps are read.
pub(super) struct DateRules<'a> {
    /// The user's formats.
    pub conventions: &'a Conventions,
    /// The session's time zone.
    pub clock: &'a Clock,
    /// Whether the day or the month comes first.
    pub order: DayOrder,
    /// Whether the type was given and not guessed.
    pub is_declared: bool,
    /// When the file was last written, if it is a syslog.
    pub syslog_modified: Option<i64>,
}

impl DateRules<'_> {
    /// A `DATE`. A declared one may be written with the time of midnight.
    pub fn date(&self, text: &str) -> Option<i64> {
        let moment = self.conventions.moment(text, self.order)?;
        match moment.time {
            None => Some(moment.days),
            Some(0) if self.is_declared => Some(moment.days),
            Some(_) => None,
        }
    }

    /// A `TIMESTAMP`. A declared one may be marked as UTC.
    pub fn timestamp(&self, text: &str) -> Option<i64> {
        let Some(moment) = self.conventions.moment(text, self.order) else {
            return yearless_timestamp(text, self.syslog_modified?);
        };
        match moment.offset {
            None => moment.local(),
            // Syslog's column has one type for both of its stamps, so one with an offset becomes local time.
            Some(_) if self.syslog_modified.is_some() => {
                self.clock.to_local(moment.instant(self.clock)?)
            }
            Some(0) if self.is_declared => moment.local(),
            Some(_) => None,
        }
    }

    /// A `TIMESTAMPTZ`.
    pub fn instant(&self, text: &str) -> Option<i64> {
        self.conventions
            .moment(text, self.order)?
            .instant(self.clock)
    }
}
