//! `time_bucket`, which cuts time into buckets of one width, counted from an origin.

use mrsql_base::{Error, Result};
use mrsql_planner::Interval;
use mrsql_planner::spelling::MICROS_PER_DAY;

use super::calendar::{month_number, start_of_month};
use crate::builtin::arithmetic::in_range;
use crate::kernel::Optional;

/// 2000-01-03. Weeks then start on a Monday, and quarters and years in January.
const DEFAULT_ORIGIN: i64 = 10_959 * MICROS_PER_DAY;

pub(super) fn bucket_start(
    width: i128,
    timestamp: i64,
    Optional(origin): Optional<i64>,
) -> Result<i64> {
    let width = Interval::unpack(width);
    let origin = origin.unwrap_or(DEFAULT_ORIGIN);
    if width.months == 0
        && let Some(micros @ 1..) = width.length()
    {
        return in_range(round_down(timestamp, origin, micros));
    }
    if width.months > 0 && width.days == 0 && width.micros == 0 {
        return in_range(round_down_to_months(timestamp, origin, width.months.into()));
    }
    Err(Error::value(
        "a bucket must be longer than nothing, and be either months or days and time",
    ))
}

/// The greatest number up to `value` that is a whole number of widths from `origin`.
fn round_down(value: i64, origin: i64, width: i64) -> Option<i64> {
    let into_bucket = value.checked_sub(origin)?.rem_euclid(width);
    value.checked_sub(into_bucket)
}

/// Of the origin, only its month counts.
fn round_down_to_months(timestamp: i64, origin: i64, width: i64) -> Option<i64> {
    let first_month = round_down(month_number(timestamp)?, month_number(origin)?, width)?;
    start_of_month(first_month)
}
