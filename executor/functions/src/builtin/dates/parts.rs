//! The parts of a date or a time, such as `'month'`: taking one out, and rounding down to one.

use arrow::array::ArrayRef;
use chrono::{Datelike, NaiveDate, Weekday};
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result, time};
use mrsql_column::parse;
use mrsql_planner::Interval;
use mrsql_planner::spelling::{MICROS_PER_HOUR, MICROS_PER_MINUTE, calendar_day};

use super::calendar::{MONTHS_PER_YEAR, date_of, day_number, month_number, start_of_month};
use crate::builtin::arithmetic::in_range;
use crate::kernel::{Args, LastParsed};

pub(super) const DAYS_PER_WEEK: i64 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// A unit of so many months, from a month to a millennium.
    Months(i64),
    Week,
    Day,
    /// A unit of so many microseconds, up to an hour.
    Micros(i64),
    /// From 0 for Sunday.
    DayOfWeek,
    /// From 1 for Monday.
    IsoDayOfWeek,
    DayOfYear,
    /// The year that the ISO week belongs to.
    IsoYear,
}

const MONTH: Part = Part::Months(1);
const QUARTER: Part = Part::Months(3);
const YEAR: Part = Part::Months(MONTHS_PER_YEAR);
const DECADE: Part = Part::Months(10 * MONTHS_PER_YEAR);

pub(super) fn part_of_timestamp(args: &Args) -> Result<ArrayRef> {
    let mut parts = LastParsed::new();
    args.map2(|name, timestamp| in_range(parts.get(name, Part::named)?.of_timestamp(timestamp)))
}

pub(super) fn part_of_interval(args: &Args) -> Result<ArrayRef> {
    let mut parts = LastParsed::new();
    args.map2(|name, span| {
        parts
            .get(name, Part::named)?
            .of_interval(Interval::unpack(span))
    })
}

pub(super) fn truncate(args: &Args) -> Result<ArrayRef> {
    let mut parts = LastParsed::new();
    args.map2(|name, timestamp| in_range(parts.get(name, Part::named)?.truncate(timestamp)))
}

/// Whether the part is a day or longer, and so depends on the time zone's calendar.
pub(super) fn is_calendar_part(name: &str) -> Result<bool> {
    Ok(!matches!(Part::named(name)?, Part::Micros(_)))
}

impl Part {
    /// Every unit of an interval names a part too, with all its spellings.
    pub fn named(name: &str) -> Result<Part> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "dow" | "dayofweek" | "weekday" => Part::DayOfWeek,
            "isodow" => Part::IsoDayOfWeek,
            "doy" | "dayofyear" => Part::DayOfYear,
            "isoyear" => Part::IsoYear,
            "weekofyear" => Part::Week,
            _ => Part::of_unit(parse::unit(name).ok_or_else(|| unknown_part(name))?),
        })
    }

    fn of_unit(unit: Interval) -> Part {
        match i64::from(unit.days) {
            DAYS_PER_WEEK => Part::Week,
            1 => Part::Day,
            _ if unit.months == 0 => Part::Micros(unit.micros),
            _ => Part::Months(unit.months.into()),
        }
    }

    /// `None` outside the calendar.
    #[inline]
    pub fn of_timestamp(self, timestamp: i64) -> Option<i64> {
        let (days, time_of_day) = time::split(timestamp);
        let date = || calendar_day(days);
        Some(match self {
            Part::Micros(unit) => within_larger_unit(time_of_day, unit),
            Part::DayOfWeek => (days_since_monday(days) + 1) % DAYS_PER_WEEK,
            Part::IsoDayOfWeek => days_since_monday(days) + 1,
            Part::Day => date()?.day().into(),
            Part::DayOfYear => date()?.ordinal().into(),
            Part::Week => date()?.iso_week().week().into(),
            Part::IsoYear => date()?.iso_week().year().into(),
            MONTH => date()?.month().into(),
            QUARTER => date()?.quarter().into(),
            YEAR => date()?.year().into(),
            DECADE => (date()?.year() / 10).into(),
            Part::Months(unit) => {
                // The first century and the first millennium began with the year 1.
                let earlier_years = i64::from(date()?.year() - 1);
                earlier_years.div_euclid(unit / MONTHS_PER_YEAR) + 1
            }
        })
    }

    fn of_interval(self, span: Interval) -> Result<i64> {
        let months = i64::from(span.months);
        match self {
            MONTH => Ok(months % MONTHS_PER_YEAR),
            QUARTER => Ok(months % MONTHS_PER_YEAR / 3 + 1),
            Part::Months(unit) => Ok(months / unit),
            Part::Day => Ok(span.days.into()),
            Part::Micros(unit) => Ok(within_larger_unit(span.micros, unit)),
            _ => Err(Error::sql(
                "an interval has no weeks and no days of the week or the year",
            )),
        }
    }

    /// The start of the unit that the timestamp is in.
    #[inline]
    fn truncate(self, timestamp: i64) -> Option<i64> {
        let midnight_of = |days| time::join(days, 0);
        let days = day_number(timestamp);
        match self {
            Part::Micros(unit) => timestamp.checked_sub(timestamp.rem_euclid(unit)),
            Part::Week => midnight_of(days - days_since_monday(days)),
            Part::Months(unit) => start_of_month(month_number(timestamp)?.div_euclid(unit) * unit),
            Part::IsoYear => {
                let year = date_of(timestamp)?.iso_week().year();
                let first_monday = NaiveDate::from_isoywd_opt(year, 1, Weekday::Mon)?;
                midnight_of(time::days(first_monday))
            }
            Part::Day | Part::DayOfWeek | Part::IsoDayOfWeek | Part::DayOfYear => midnight_of(days),
        }
    }
}

fn unknown_part(name: &str) -> Error {
    let choices = "year, quarter, month, week, day, dow, isodow, doy, hour, minute, second";
    Error::sql(format!("{} is not a part of a date", excerpt(name)))
        .with_hint(format!("choose from {choices}"))
}

/// The day 0, 1970-01-01, was a Thursday.
#[inline]
fn days_since_monday(days: i64) -> i64 {
    (days + 3).rem_euclid(DAYS_PER_WEEK)
}

/// Minutes are counted within their hour, and anything shorter within its minute.
#[inline]
fn within_larger_unit(micros: i64, unit: i64) -> i64 {
    match unit {
        MICROS_PER_HOUR => micros / MICROS_PER_HOUR,
        MICROS_PER_MINUTE => micros % MICROS_PER_HOUR / MICROS_PER_MINUTE,
        _ => micros % MICROS_PER_MINUTE / unit,
    }
}
