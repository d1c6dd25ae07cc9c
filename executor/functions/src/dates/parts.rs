//! The parts of a date or a time: taking one out, rounding down to one, and counting them.

use arrow::array::ArrayRef;
use chrono::{Datelike, NaiveDate};
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result, time};
use mrsql_column::parse;
use mrsql_column::typed::Element;
use mrsql_planner::Interval;
use mrsql_planner::spelling::*;

use crate::Args;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// A unit of so many months.
    Months(i64),
    Week,
    Day,
    /// A unit of so many microseconds.
    Micros(i64),
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    IsoYear,
}

/// Remembers the last name, which is nearly always the same for every row.
#[derive(Default)]
pub struct Lookup<'a>(Option<(&'a str, Part)>);

impl<'a> Lookup<'a> {
    #[inline]
    pub fn part(&mut self, name: &'a str) -> Result<Part> {
        match self.0 {
            Some((known, part)) if std::ptr::eq(known, name) || known == name => Ok(part),
            _ => Ok(self.0.insert((name, Part::named(name)?)).1),
        }
    }
}

pub fn with_part<'a, T: Element<'a>>(
    args: &Args<'a>,
    kernel: impl Fn(Part, T) -> Result<i64>,
) -> Result<ArrayRef> {
    let mut lookup = Lookup::default();
    args.map2(|name, value| kernel(lookup.part(name)?, value))
}

pub fn month_number(day: NaiveDate) -> i64 {
    i64::from(day.year()) * 12 + i64::from(day.month0())
}

/// 1970-01-01 was a Thursday.
fn days_since_monday(days: i64) -> i64 {
    (days + 3).rem_euclid(7)
}

impl Part {
    pub fn named(name: &str) -> Result<Part> {
        Ok(
            match (name.to_ascii_lowercase().as_str(), parse::unit(name)) {
                ("dow" | "dayofweek" | "weekday", _) => Part::DayOfWeek,
                ("isodow", _) => Part::IsoDayOfWeek,
                ("doy" | "dayofyear", _) => Part::DayOfYear,
                ("isoyear", _) => Part::IsoYear,
                ("weekofyear", _) | (_, Some(Interval { days: 7, .. })) => Part::Week,
                (_, Some(Interval { days: 1, .. })) => Part::Day,
                (
                    _,
                    Some(Interval {
                        months: 0, micros, ..
                    }),
                ) => Part::Micros(micros),
                (_, Some(Interval { months, .. })) => Part::Months(months.into()),
                _ => {
                    let error = Error::sql(format!("{} is not a part of a date", excerpt(name)));
                    return Err(error
                    .with_hint("choose from year, quarter, month, week, day, dow, isodow, doy, hour, minute, second"));
                }
            },
        )
    }

    pub fn is_of_calendar(self) -> bool {
        !matches!(self, Part::Micros(_))
    }

    #[inline]
    pub fn of_moment(self, moment: i64) -> Option<i64> {
        let (days, micros) = time::split(moment);
        let date = || calendar_day(days);
        Some(match self {
            Part::Micros(unit) => within_next_unit(micros, unit),
            Part::DayOfWeek => (days_since_monday(days) + 1) % 7,
            Part::IsoDayOfWeek => days_since_monday(days) + 1,
            Part::Day => date()?.day().into(),
            Part::DayOfYear => date()?.ordinal().into(),
            Part::Week => date()?.iso_week().week().into(),
            Part::IsoYear => date()?.iso_week().year().into(),
            Part::Months(1) => date()?.month().into(),
            Part::Months(3) => date()?.quarter().into(),
            Part::Months(12) => date()?.year().into(),
            Part::Months(120) => (date()?.year() / 10).into(),
            // The first century and the first millennium began with the year 1.
            Part::Months(months) => i64::from(date()?.year() - 1).div_euclid(months / 12) + 1,
        })
    }

    pub fn of_interval(self, span: Interval) -> Result<i64> {
        let months = i64::from(span.months);
        Ok(match self {
            Part::Months(1) => months % 12,
            Part::Months(3) => months % 12 / 3 + 1,
            Part::Months(unit) => months / unit,
            Part::Day => span.days.into(),
            Part::Micros(unit) => within_next_unit(span.micros, unit),
            _ => {
                return Err(Error::sql(
                    "an interval has no weeks and no days of the week or the year",
                ));
            }
        })
    }

    #[inline]
    pub fn truncate(self, moment: i64) -> Option<i64> {
        let days = time::split(moment).0;
        let start = match self {
            Part::Micros(unit) => return moment.checked_sub(moment.rem_euclid(unit)),
            Part::Week => days - days_since_monday(days),
            Part::Months(unit) => {
                let month = month_number(calendar_day(days)?).div_euclid(unit) * unit;
                time::days_of(month.div_euclid(12), month.rem_euclid(12) + 1, 1)?
            }
            Part::IsoYear => time::days(NaiveDate::from_isoywd_opt(
                calendar_day(days)?.iso_week().year(),
                1,
                chrono::Weekday::Mon,
            )?),
            _ => days,
        };
        time::join(start, 0)
    }

    pub fn boundaries(self, first: i64, last: i64) -> Option<i64> {
        let number = |moment: i64| match self {
            Part::Micros(unit) => Some(moment.div_euclid(unit)),
            Part::Months(unit) => {
                Some(month_number(calendar_day(time::split(moment).0)?).div_euclid(unit))
            }
            Part::IsoYear => self.of_moment(moment),
            _ => Some(time::split(moment).0),
        };
        Some(number(last)?.checked_sub(number(first)?)? / if self == Part::Week { 7 } else { 1 })
    }

    pub fn whole_units(self, first: i64, last: i64) -> Option<i64> {
        let months = |unit: i64| {
            let (early, late) = (first.min(last), first.max(last));
            let months = Part::Months(1).boundaries(early, late)?;
            let reached = time::add_interval(
                early,
                Interval {
                    months: months.try_into().ok()?,
                    ..Interval::default()
                },
            )?;
            Some((months - i64::from(reached > late)) / unit * if last < first { -1 } else { 1 })
        };
        match self {
            Part::Months(unit) => months(unit),
            Part::IsoYear => months(12),
            Part::Micros(unit) => Some(last.checked_sub(first)? / unit),
            Part::Week => Some(last.checked_sub(first)? / (7 * MICROS_PER_DAY)),
            _ => Some(last.checked_sub(first)? / MICROS_PER_DAY),
        }
    }
}

/// Minutes are counted within their hour, and anything shorter within its minute.
#[inline]
fn within_next_unit(micros: i64, unit: i64) -> i64 {
    match unit {
        MICROS_PER_HOUR => micros / MICROS_PER_HOUR,
        MICROS_PER_MINUTE => micros % MICROS_PER_HOUR / MICROS_PER_MINUTE,
        _ => micros % MICROS_PER_MINUTE / unit,
    }
}

/// Subtracts part by part, borrowing days from the earlier month.
pub fn age(later: i64, earlier: i64) -> Option<Interval> {
    if later < earlier {
        return age(earlier, later).map(|span| Interval {
            months: -span.months,
            days: -span.days,
            micros: -span.micros,
        });
    }
    let ((late_days, late_time), (early_days, early_time)) =
        (time::split(later), time::split(earlier));
    let (late, early) = (calendar_day(late_days)?, calendar_day(early_days)?);
    let days = late.day() as i32 - early.day() as i32 - i32::from(late_time < early_time);
    Some(Interval {
        months: (month_number(late) - month_number(early)) as i32 - i32::from(days < 0),
        days: if days < 0 {
            days + i32::from(early.num_days_in_month())
        } else {
            days
        },
        micros: (late_time - early_time).rem_euclid(MICROS_PER_DAY),
    })
}
