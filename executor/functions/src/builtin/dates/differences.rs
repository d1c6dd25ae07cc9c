//! Three ways to measure the time between two timestamps. From 31 January to 1 February:
//!
//! | Function | Counts | In months |
//! |---|---|---|
//! | `date_diff` | The boundaries that are crossed | 1 |
//! | `date_sub` | The whole units that fit | 0 |
//! | `age` | Months, days and time together | 0, and 1 day |

use arrow::array::ArrayRef;
use chrono::Datelike;
use mrsql_base::{Result, time};
use mrsql_planner::Interval;
use mrsql_planner::spelling::MICROS_PER_DAY;

use super::calendar::{MONTHS_PER_YEAR, date_of, day_number, month_number};
use super::parts::{DAYS_PER_WEEK, Part};
use crate::builtin::arithmetic::in_range;
use crate::kernel::{Args, LastParsed};

pub(super) fn boundaries_crossed(args: &Args) -> Result<ArrayRef> {
    count_by_part(args, count_boundaries)
}

pub(super) fn whole_units(args: &Args) -> Result<ArrayRef> {
    count_by_part(args, count_whole_units)
}

fn count_by_part(args: &Args, count: impl Fn(Part, i64, i64) -> Option<i64>) -> Result<ArrayRef> {
    let mut parts = LastParsed::new();
    args.map3(|name, first, last| {
        let part = *parts.get(name, Part::named)?;
        in_range(count(part, first, last))
    })
}

/// Numbers the units from some fixed start, and subtracts. Weeks alone are not counted by their
/// boundaries, but as each seven days, as DuckDB does.
fn count_boundaries(part: Part, first: i64, last: i64) -> Option<i64> {
    let unit_number = |timestamp: i64| match part {
        Part::Micros(unit) => Some(timestamp.div_euclid(unit)),
        Part::Months(unit) => Some(month_number(timestamp)?.div_euclid(unit)),
        Part::IsoYear => part.of_timestamp(timestamp),
        _ => Some(day_number(timestamp)),
    };
    let count = unit_number(last)?.checked_sub(unit_number(first)?)?;
    if part == Part::Week {
        return Some(count / DAYS_PER_WEEK);
    }
    Some(count)
}

fn count_whole_units(part: Part, first: i64, last: i64) -> Option<i64> {
    let unit_micros = match part {
        Part::Months(unit) => return Some(whole_months(first, last)? / unit),
        Part::IsoYear => return Some(whole_months(first, last)? / MONTHS_PER_YEAR),
        Part::Micros(unit) => unit,
        Part::Week => DAYS_PER_WEEK * MICROS_PER_DAY,
        _ => MICROS_PER_DAY,
    };
    Some(last.checked_sub(first)? / unit_micros)
}

/// The most months that can be added to `first` without passing `last`.
fn whole_months(first: i64, last: i64) -> Option<i64> {
    if last < first {
        return Some(-whole_months(last, first)?);
    }
    let months = month_number(last)? - month_number(first)?;
    let span = Interval {
        months: months.try_into().ok()?,
        ..Interval::default()
    };
    let overshoots = time::add_interval(first, span)? > last;
    Some(months - i64::from(overshoots))
}

pub(super) fn age(later: i64, earlier: i64) -> Result<i128> {
    if later < earlier {
        // Negating a packed interval negates each part.
        return Ok(-age(earlier, later)?);
    }
    in_range(subtract_by_parts(later, earlier).and_then(Interval::pack))
}

/// As on paper: a part that comes out negative borrows from the next. A borrowed month has as many
/// days as the earlier timestamp's month.
fn subtract_by_parts(later: i64, earlier: i64) -> Option<Interval> {
    let earlier_date = date_of(earlier)?;
    let mut span = Interval {
        months: (month_number(later)? - month_number(earlier)?) as i32,
        days: date_of(later)?.day() as i32 - earlier_date.day() as i32,
        micros: later.rem_euclid(MICROS_PER_DAY) - earlier.rem_euclid(MICROS_PER_DAY),
    };
    if span.micros < 0 {
        span.micros += MICROS_PER_DAY;
        span.days -= 1;
    }
    if span.days < 0 {
        span.days += i32::from(earlier_date.num_days_in_month());
        span.months -= 1;
    }
    Some(span)
}
