//! Dates and times as numbers, and the arithmetic on them.
//!
//! A date is a count of days since 1970-01-01, and a timestamp a count of microseconds since
//! that day's midnight. A timestamp is either an *instant*, counted in UTC, or a *local* time:
//! what a clock on the wall shows. The functions here know only the calendar, and a [`Clock`]
//! converts between instants and the local times of one zone.

mod calendar;
mod clock;

pub use calendar::{add_interval, days, days_of, join, moment, of_day, split};
pub use clock::{Clock, RepeatedHour, zone_named};
