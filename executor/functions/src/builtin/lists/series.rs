//! `range` and `generate_series` as lists.

use std::cmp::Ordering;

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result, time};
use mrsql_column::typed::List;
use mrsql_planner::{Interval, Type};

use crate::kernel::{Args, Optional};

/// A list must fit in memory, so a series stops here with an error.
const LONGEST_SERIES: usize = 10_000_000;

/// Whether a series includes its stop, if it meets it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Included,
    Excluded,
}

struct Series {
    start: i64,
    stop: i64,
    end: End,
    /// How the step compares with zero. A step of zero gives an empty series.
    direction: Ordering,
}

impl Series {
    fn has_room_for(&self, value: i64) -> bool {
        if self.direction.is_eq() {
            return false;
        }
        match self.stop.cmp(&value) {
            Ordering::Equal => self.end == End::Included,
            side_of_stop => side_of_stop == self.direction,
        }
    }

    /// `step` gives the value after one, or `None` if that overflows, which ends the series too.
    fn values(&self, step: impl Fn(i64) -> Option<i64>) -> Result<List<Vec<i64>>> {
        let mut values = vec![];
        let mut next = Some(self.start);
        while let Some(value) = next
            && self.has_room_for(value)
        {
            if values.len() == LONGEST_SERIES {
                let problem = format!("a series has more than {LONGEST_SERIES} elements");
                return Err(Error::resources(problem));
            }
            values.push(value);
            next = step(value);
        }
        Ok(List(values))
    }
}

pub(super) fn integers(args: &Args, end: End) -> Result<ArrayRef> {
    args.map3(|start, stop, Optional(step): Optional<i64>| {
        let step = step.unwrap_or(1);
        let direction = step.cmp(&0);
        let series = Series {
            start,
            stop,
            end,
            direction,
        };
        series.values(|value| value.checked_add(step))
    })
}

pub(super) fn timestamps(args: &Args, end: End) -> Result<ArrayRef> {
    let has_zone = *args.types[0] == Type::TimestampTz;
    args.map3(|start, stop, packed_step: i128| {
        // A packed interval has the sign of its length.
        let direction = packed_step.cmp(&0);
        let step = Interval::unpack(packed_step);
        let series = Series {
            start,
            stop,
            end,
            direction,
        };
        if has_zone {
            series.values(|instant| args.clock.add_interval(instant, step))
        } else {
            series.values(|timestamp| time::add_interval(timestamp, step))
        }
    })
}
