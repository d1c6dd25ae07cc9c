//! Dates and times in a format that the user gives, as for `strptime`.
//!
//! `chrono` reads the fields. This module fills in those that the format leaves out, so that
//! `%H:%M` or `%Y-%m` alone make a timestamp too.

use chrono::format::{Fixed, Item, Parsed};
use chrono::{NaiveDate, Weekday};
use mrsql_base::time::{self, Clock, RepeatedHour};
use mrsql_planner::spelling::MICROS_PER_SECOND;

use super::calendar::Moment;

/// The year of a text that names none, as in C's `strptime`.
const DEFAULT_YEAR: i64 = 1900;

/// Reads by a format of `chrono`'s. What the format leaves out is taken from midnight on
/// January 1, 1900.
pub fn formatted_moment(text: &str, format: &[Item]) -> Option<Moment> {
    let mut fields = Parsed::new();
    chrono::format::parse(&mut fields, text, format.iter()).ok()?;
    if let Some(seconds) = fields.timestamp() {
        let (days, time) = time::split(seconds.checked_mul(MICROS_PER_SECOND)?);
        return Some(Moment {
            days,
            time: Some(time),
            offset: None,
        });
    }

    let mut moment = Moment {
        days: time::days(complete_date(&mut fields)?),
        time: Some(complete_time(&fields)),
        offset: fields.offset(),
    };
    let is_zone_name = |item: &Item| *item == Item::Fixed(Fixed::TimezoneName);
    if moment.offset.is_none()
        && let Some(position) = format.iter().position(is_zone_name)
    {
        moment.offset = Some(offset_of_named_zone(moment, text, &format[..position])?);
    }
    Some(moment)
}

/// A field that is already set refuses another value and keeps its own. That is wanted here,
/// so the setters' errors are ignored.
fn complete_date(fields: &mut Parsed) -> Option<NaiveDate> {
    if fields.year_mod_100() == Some(69) {
        // POSIX reads two-digit years as 1969 to 2068, and `chrono` as 1970 to 2069.
        let _ = fields.set_year_div_100(19);
    }
    if let Ok(date) = fields.to_naive_date() {
        return Some(date);
    }
    let has_iso_year = fields.isoyear().is_some() || fields.isoyear_mod_100().is_some();
    if fields.year_mod_100().is_none() && !has_iso_year {
        let _ = fields.set_year(DEFAULT_YEAR);
    }
    if fields.day().is_none() && fields.ordinal().is_none() {
        choose_first_day(fields);
    } else if fields.ordinal().is_none() {
        let _ = fields.set_month(1);
    }
    fields.to_naive_date().ok()
}

/// The first day of the week that the text names, or else of its month or its year.
fn choose_first_day(fields: &mut Parsed) {
    if fields.week_from_sun().is_some() {
        let _ = fields.set_weekday(Weekday::Sun);
    } else if fields.week_from_mon().is_some() || fields.isoweek().is_some() {
        let _ = fields.set_weekday(Weekday::Mon);
    } else {
        let _ = fields.set_month(1);
        let _ = fields.set_day(1);
    }
}

/// The microseconds since midnight.
fn complete_time(fields: &Parsed) -> i64 {
    let or_zero = |field: Option<u32>| i64::from(field.unwrap_or(0));
    let hours = or_zero(fields.hour_div_12()) * 12 + or_zero(fields.hour_mod_12());
    let minutes = hours * 60 + or_zero(fields.minute());
    let seconds = minutes * 60 + or_zero(fields.second());
    seconds * MICROS_PER_SECOND + or_zero(fields.nanosecond()) / 1_000
}

/// The offset at `moment` of the zone that the text names. `chrono` passes over such a name,
/// so it is found by reading the items before it once more.
fn offset_of_named_zone(moment: Moment, text: &str, items_before: &[Item]) -> Option<i32> {
    let rest = chrono::format::parse_and_remainder(&mut Parsed::new(), text, items_before.iter());
    let name = rest.ok()?.split_whitespace().next()?;
    let clock = Clock::of_zone(name.parse().ok()?, RepeatedHour::Later);
    let ahead = moment.local()? - moment.instant(&clock)?;
    Some((ahead / MICROS_PER_SECOND) as i32)
}
