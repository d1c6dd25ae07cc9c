//! Calendar arithmetic on days and microseconds since 1970, and the session's clock.

use chrono::{DateTime, Months, NaiveDate, NaiveDateTime, Offset, TimeZone};
use chrono_tz::Tz;
use mrsql_planner::Interval;
use mrsql_planner::spelling::{MICROS_PER_DAY, MICROS_PER_SECOND, calendar_day};

use serde::{Deserialize, Serialize};

use crate::error::excerpt;
use crate::{Error, Result};

/// What expressions know of time. It stays the same throughout a statement.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Clock {
    pub zone: Tz,
    /// When the statement began.
    pub now: i64,
}

impl Default for Clock {
    fn default() -> Clock {
        Clock {
            zone: Tz::UTC,
            now: chrono::Utc::now().timestamp_micros(),
        }
    }
}

impl Clock {
    /// How many seconds the zone's clocks are ahead of UTC at this instant.
    #[inline]
    pub fn offset(&self, instant: i64) -> i32 {
        if self.zone == Tz::UTC {
            return 0;
        }
        moment(instant).map_or(0, |moment| {
            self.zone
                .offset_from_utc_datetime(&moment)
                .fix()
                .local_minus_utc()
        })
    }

    #[inline]
    pub fn to_local(self, instant: i64) -> Option<i64> {
        instant.checked_add(i64::from(self.offset(instant)) * MICROS_PER_SECOND)
    }

    /// A time that the clocks show twice is the later one. One that they skip is read by the clocks as they were.
    #[inline]
    pub fn to_instant(self, local: i64) -> Option<i64> {
        if self.zone == Tz::UTC {
            return Some(local);
        }
        let offset = match self
            .zone
            .offset_from_local_datetime(&moment(local)?)
            .latest()
        {
            Some(offset) => offset.fix().local_minus_utc(),
            None => self.offset(local - MICROS_PER_DAY),
        };
        Some(local - i64::from(offset) * MICROS_PER_SECOND)
    }

    /// Months and days move the calendar in this zone, and the rest is elapsed time.
    #[inline]
    pub fn add_interval(self, instant: i64, span: Interval) -> Option<i64> {
        let calendar = Interval { micros: 0, ..span };
        let moved = match calendar == Interval::default() {
            true => instant,
            false => self.to_instant(add_interval(self.to_local(instant)?, calendar)?)?,
        };
        moved.checked_add(span.micros)
    }
}

pub fn zone_named(name: &str) -> Result<chrono_tz::Tz> {
    let any_case = || {
        chrono_tz::TZ_VARIANTS
            .into_iter()
            .find(|zone| zone.name().eq_ignore_ascii_case(name))
    };
    let unknown = || {
        Error::sql(format!("{} is not a time zone", excerpt(name)))
            .with_hint("write a name such as UTC or Europe/Berlin")
    };
    name.parse().ok().or_else(any_case).ok_or_else(unknown)
}

#[inline]
pub fn moment(micros: i64) -> Option<NaiveDateTime> {
    DateTime::from_timestamp_micros(micros).map(|moment| moment.naive_utc())
}

#[inline]
pub fn days(day: NaiveDate) -> i64 {
    day.to_epoch_days().into()
}

#[inline]
pub fn days_of(year: i64, month: i64, day: i64) -> Option<i64> {
    NaiveDate::from_ymd_opt(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    )
    .map(days)
}

/// In microseconds. The parts are not negative.
#[inline]
pub fn of_day(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then_some(((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND)
}

/// The day, and the microseconds into it.
#[inline]
pub fn split(micros: i64) -> (i64, i64) {
    (
        micros.div_euclid(MICROS_PER_DAY),
        micros.rem_euclid(MICROS_PER_DAY),
    )
}

#[inline]
pub fn join(days: i64, micros: i64) -> Option<i64> {
    days.checked_mul(MICROS_PER_DAY)?.checked_add(micros)
}

/// Months first, staying within the month that they lead to; then days; then the rest.
#[inline]
pub fn add_interval(micros: i64, interval: Interval) -> Option<i64> {
    let (mut day, time) = split(micros);
    if interval.months != 0 {
        let (date, months) = (
            calendar_day(day)?,
            Months::new(interval.months.unsigned_abs()),
        );
        day = days(if interval.months > 0 {
            date.checked_add_months(months)
        } else {
            date.checked_sub_months(months)
        }?);
    }
    join(day + i64::from(interval.days), time)?.checked_add(interval.micros)
}
