//! Between instants and what a zone's clocks show.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::{Clock, zone_named};
use mrsql_planner::spelling::MICROS_PER_SECOND;

use crate::builtin::arithmetic::in_range;
use crate::kernel::{Args, LastParsed};

/// `timezone(zone, moment)`, in either direction.
pub(super) fn convert(args: &Args, direction: fn(Clock, i64) -> Option<i64>) -> Result<ArrayRef> {
    let mut zones = LastParsed::new();
    args.map2(|zone_name, moment| {
        let zone = *zones.get(zone_name, zone_named)?;
        let clock = Clock {
            zone,
            ..*args.clock
        };
        in_range(direction(clock, moment))
    })
}

/// The instant at which a period starts, such as a day or a bucket. The arguments are an instant
/// within the period, and what the session's clocks show at its start.
pub(super) fn start_of_period(args: &Args) -> Result<ArrayRef> {
    args.map2(|within, local_start| in_range(start_instant(args.clock, within, local_start)))
}

#[inline]
fn start_instant(clock: &Clock, within: i64, local_start: i64) -> Option<i64> {
    // When the clocks go back, they show a time twice. Each of the two hours starts with its own
    // offset.
    let offset = i64::from(clock.offset(within)) * MICROS_PER_SECOND;
    let with_same_offset = local_start.checked_sub(offset)?;
    if clock.to_local(with_same_offset) == Some(local_start) {
        return Some(with_same_offset);
    }
    let start = clock.to_instant(local_start)?;
    // When they go forward, they may skip the start. It is then read as so much later as they
    // jumped.
    let jump = clock.to_local(start)? - local_start;
    if jump > 0 {
        return Some(moment_of_jump(clock, start - jump, start));
    }
    Some(start)
}

/// The first instant with the offset of `after`, by bisection.
fn moment_of_jump(clock: &Clock, mut before: i64, mut after: i64) -> i64 {
    let new_offset = clock.offset(after);
    while after - before > 1 {
        let middle = before.midpoint(after);
        if clock.offset(middle) == new_offset {
            after = middle;
        } else {
            before = middle;
        }
    }
    after
}
