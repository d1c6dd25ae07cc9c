//! Time zones: between instants and the local times that a zone's clocks show.
//!
//! The offsets come from `chrono-tz`, whose tables end with the year 2099. A zone's summer-time
//! rule goes on after that, so a later time is looked up on the matching day of a year that the
//! tables cover. All look-ups go through [`Clock`] for that reason.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Offset, TimeZone};
use chrono_tz::{Tz, TzOffset};
use mrsql_planner::Interval;
use mrsql_planner::spelling::{MICROS_PER_DAY, MICROS_PER_SECOND};
use mrsql_planner::syntax::Dialect;
use serde::{Deserialize, Serialize};

use super::calendar::{add_interval, moment};
use crate::error::{Error, Result, excerpt};

/// The last year for which `chrono-tz` lists the changes of the clocks.
const LAST_TABULATED_YEAR: i32 = 2099;

/// What expressions know of time. It stays the same throughout a statement.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Clock {
    /// The zone in which instants are read and shown.
    pub zone: Tz,
    /// The instant at which the statement began.
    pub now: i64,
    /// How to read a local time that occurs twice.
    pub repeated_hour: RepeatedHour,
    /// Whether a file holds a plain `TIMESTAMP` as the instant that it is in this zone, as Spark's files do.
    pub stores_instants: bool,
}

/// Which instant a local time stands for when the clocks show it twice, as they do in the hour
/// before and the hour after summer time ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RepeatedHour {
    /// The first, still in summer time, as in Hive and Spark.
    Earlier,
    /// The second, as in PostgreSQL and DuckDB.
    Later,
}

impl Default for Clock {
    fn default() -> Clock {
        Clock::starting_now(Tz::UTC, Dialect::default())
    }
}

impl Clock {
    /// The clock of a statement that begins at this moment.
    pub fn starting_now(zone: Tz, dialect: Dialect) -> Clock {
        let repeated_hour = if dialect == Dialect::Hive {
            RepeatedHour::Earlier
        } else {
            RepeatedHour::Later
        };
        Clock {
            zone,
            now: chrono::Utc::now().timestamp_micros(),
            repeated_hour,
            stores_instants: dialect == Dialect::Hive,
        }
    }

    /// A clock that only serves to convert times, and whose `now` means nothing.
    #[inline]
    pub fn of_zone(zone: Tz, repeated_hour: RepeatedHour) -> Clock {
        Clock {
            zone,
            now: 0,
            repeated_hour,
            stores_instants: false,
        }
    }

    /// How many seconds the zone's clocks are ahead of UTC at this instant.
    #[inline]
    pub fn offset(&self, instant: i64) -> i32 {
        if self.zone == Tz::UTC {
            return 0;
        }
        self.zoned(instant)
            .map_or(0, |zoned| seconds_ahead(zoned.offset()))
    }

    /// The instant with the zone's offset and abbreviation at that time, for `chrono` to format.
    #[inline]
    pub fn zoned(&self, instant: i64) -> Option<DateTime<Tz>> {
        let utc = moment(instant)?;
        let offset = self.zone.offset_from_utc_datetime(&within_tables(utc)?);
        Some(DateTime::from_naive_utc_and_offset(utc, offset))
    }

    /// What the zone's clocks show at this instant.
    #[inline]
    pub fn to_local(self, instant: i64) -> Option<i64> {
        instant.checked_add(i64::from(self.offset(instant)) * MICROS_PER_SECOND)
    }

    /// The instant at which the zone's clocks show this time.
    ///
    /// A time that they skip is read by the clocks as they were before: where 02:00 jumps to
    /// 03:00, 02:30 is the instant shown as 03:30.
    #[inline]
    pub fn to_instant(self, local: i64) -> Option<i64> {
        if self.zone == Tz::UTC {
            return Some(local);
        }
        let shown = within_tables(moment(local)?)?;
        let offsets = self.zone.offset_from_local_datetime(&shown);
        let chosen = match self.repeated_hour {
            RepeatedHour::Earlier => offsets.earliest(),
            RepeatedHour::Later => offsets.latest(),
        };
        let seconds = match chosen {
            Some(offset) => seconds_ahead(&offset),
            None => self.offset(local - MICROS_PER_DAY),
        };
        Some(local - i64::from(seconds) * MICROS_PER_SECOND)
    }

    /// Adds an interval to an instant. Months and days move the zone's calendar, so that noon
    /// plus a day is noon even when the clocks change in between. The rest is elapsed time.
    #[inline]
    pub fn add_interval(self, instant: i64, span: Interval) -> Option<i64> {
        if span.months == 0 && span.days == 0 {
            return instant.checked_add(span.micros);
        }
        let months_and_days = Interval { micros: 0, ..span };
        let local = add_interval(self.to_local(instant)?, months_and_days)?;
        self.to_instant(local)?.checked_add(span.micros)
    }
}

#[inline]
fn seconds_ahead(offset: &TzOffset) -> i32 {
    offset.fix().local_minus_utc()
}

/// A time that the tables cover, and at which every zone has the offset that it has at `time`.
#[inline]
fn within_tables(time: NaiveDateTime) -> Option<NaiveDateTime> {
    if time.year() <= LAST_TABULATED_YEAR {
        return Some(time);
    }
    matching_tabulated_time(time)
}

/// The same time of year, and day of the week, in one of the last years of the tables.
///
/// A rule names a day such as "the last Sunday in March", and every lasting rule names days
/// from March to November. Two years whose March 1 falls on the same day of the week have the
/// same calendar from then until February, and so change their clocks on the same dates. For
/// example, 2105 is looked up as 2093, since March 1 is a Sunday in both.
#[cold]
fn matching_tabulated_time(time: NaiveDateTime) -> Option<NaiveDateTime> {
    let first_of_march = |year| NaiveDate::from_ymd_opt(year, 3, 1);
    let year = if time.month() >= 3 {
        time.year()
    } else {
        time.year() - 1
    };
    let start = first_of_march(year)?;
    // The latest years are tried first: up to 2087 some zones have changes that follow no rule.
    let matching_start = (0..LAST_TABULATED_YEAR)
        .rev()
        .filter_map(first_of_march)
        .find(|candidate| candidate.weekday() == start.weekday())?;
    time.checked_sub_signed(start - matching_start)
}

/// The zone with this name in the IANA database, in any letter case.
pub fn zone_named(name: &str) -> Result<Tz> {
    if let Ok(zone) = name.parse() {
        return Ok(zone);
    }
    let mut zones = chrono_tz::TZ_VARIANTS.into_iter();
    let found = zones.find(|zone| zone.name().eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        Error::sql(format!("{} is not a time zone", excerpt(name)))
            .with_hint("write a name such as UTC or Europe/Berlin")
    })
}

#[cfg(test)]
mod tests {
    use chrono::Weekday;
    use mrsql_planner::spelling::MICROS_PER_HOUR;

    use super::super::calendar::{days, days_of, join};
    use super::*;

    fn timestamp(year: i64, month: i64, day: i64, hour: i64) -> i64 {
        join(days_of(year, month, day).unwrap(), hour * MICROS_PER_HOUR).unwrap()
    }

    /// In the European Union the clocks change at 01:00 UTC on a month's last Sunday.
    fn european_change(year: i32, month: u32) -> i64 {
        let sunday = |nth| NaiveDate::from_weekday_of_month_opt(year, month, Weekday::Sun, nth);
        let last_sunday = sunday(5).or(sunday(4)).unwrap();
        join(days(last_sunday), MICROS_PER_HOUR).unwrap()
    }

    #[test]
    fn summer_time_keeps_its_rule_for_a_whole_cycle_of_the_calendar() {
        let berlin = Clock::of_zone(Tz::Europe__Berlin, RepeatedHour::Later);
        for year in 2090..2510 {
            let start = european_change(year, 3);
            let end = european_change(year, 10);
            let offsets = [start - 1, start, end - 1, end].map(|instant| berlin.offset(instant));
            assert_eq!(offsets, [3_600, 7_200, 7_200, 3_600], "{year}");
        }
    }

    #[test]
    fn southern_summers_span_the_new_year_and_the_leap_day() {
        let sydney = Clock::of_zone(Tz::Australia__Sydney, RepeatedHour::Later);
        assert_eq!(sydney.offset(timestamp(2100, 1, 1, 0)), 11 * 3_600);
        assert_eq!(sydney.offset(timestamp(2100, 7, 1, 0)), 10 * 3_600);
        assert_eq!(sydney.offset(timestamp(2104, 2, 29, 0)), 11 * 3_600);
    }

    #[test]
    fn a_repeated_hour_is_read_as_the_clock_says_and_a_skipped_one_moves_forward() {
        let earlier = Clock::of_zone(Tz::America__New_York, RepeatedHour::Earlier);
        let later = Clock::of_zone(Tz::America__New_York, RepeatedHour::Later);
        for (year, spring_day, autumn_day) in [(2024, 10, 3), (2105, 8, 1)] {
            let autumn = |hour| timestamp(year, 11, autumn_day, hour);
            assert_eq!(earlier.to_instant(autumn(1)), Some(autumn(5)));
            assert_eq!(later.to_instant(autumn(1)), Some(autumn(6)));

            let spring = |hour| timestamp(year, 3, spring_day, hour);
            assert_eq!(earlier.to_instant(spring(2)), Some(spring(7)));
            assert_eq!(later.to_instant(spring(2)), Some(spring(7)));
        }
    }
}
