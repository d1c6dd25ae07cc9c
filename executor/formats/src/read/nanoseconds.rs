//! Times that a file stores in nanoseconds. mrsql's own have microseconds.
//!
//! Most such files hold whole microseconds, because pandas stores every time in nanoseconds, and they read exactly.
//! Where digits would really be lost, two times that differ would come out equal. That is an error, unless the user
//! has asked for the digits to be dropped.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, PrimitiveArray};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, DurationMicrosecondType, DurationNanosecondType,
    IntervalMonthDayNanoType, IntervalUnit, Time64MicrosecondType, Time64NanosecondType, TimeUnit,
    TimestampMicrosecondType, TimestampNanosecondType,
};
use mrsql_base::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::options::Options;

pub(crate) const NANOS_PER_MICRO: i64 = 1_000;

/// What happens to a time that has digits past its microseconds.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Nanoseconds {
    Refuse,
    /// The digits are dropped, as they would be from the printed time.
    Truncate,
}

impl Nanoseconds {
    pub(crate) fn from_options(options: &mut Options) -> Result<Nanoseconds> {
        match options.switch("truncate_nanoseconds")? {
            Some(true) => Ok(Nanoseconds::Truncate),
            Some(false) | None => Ok(Nanoseconds::Refuse),
        }
    }

    /// Values of any flat type, with those that count nanoseconds made ready to be read as microseconds.
    pub(crate) fn to_microseconds(self, values: &ArrayRef) -> Result<ArrayRef> {
        Ok(match values.data_type() {
            DataType::Timestamp(TimeUnit::Nanosecond, zone) => {
                let micros =
                    self.divide::<TimestampNanosecondType, TimestampMicrosecondType>(values)?;
                Arc::new(micros.with_timezone_opt(zone.clone()))
            }
            DataType::Time64(TimeUnit::Nanosecond) => {
                Arc::new(self.divide::<Time64NanosecondType, Time64MicrosecondType>(values)?)
            }
            DataType::Duration(TimeUnit::Nanosecond) => {
                Arc::new(self.divide::<DurationNanosecondType, DurationMicrosecondType>(values)?)
            }
            // Arrow has no such interval in microseconds, so this one is only checked.
            DataType::Interval(IntervalUnit::MonthDayNano) => {
                let intervals = values.as_primitive::<IntervalMonthDayNanoType>();
                self.check(intervals.iter().flatten().map(|span| span.nanoseconds))?;
                values.clone()
            }
            _ => values.clone(),
        })
    }

    /// Fails if one of these counts of nanoseconds would lose digits that it may not.
    pub(crate) fn check(self, mut counts: impl Iterator<Item = i64>) -> Result<()> {
        if self == Nanoseconds::Truncate || counts.all(|nanos| nanos % NANOS_PER_MICRO == 0) {
            return Ok(());
        }
        let error = Error::value("it has nanoseconds, and mrsql keeps times in microseconds");
        Err(error
            .with_hint("drop the last three digits with the option truncate_nanoseconds => true"))
    }

    fn divide<Nanos, Micros>(self, values: &ArrayRef) -> Result<PrimitiveArray<Micros>>
    where
        Nanos: ArrowPrimitiveType<Native = i64>,
        Micros: ArrowPrimitiveType<Native = i64>,
    {
        let counts = values.as_primitive::<Nanos>();
        self.check(counts.iter().flatten())?;
        // Rounding down keeps a time before 1970 in its own second.
        Ok(counts.unary(|nanos| nanos.div_euclid(NANOS_PER_MICRO)))
    }
}
