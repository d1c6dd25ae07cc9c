//! Spans of time: the units, and [`Interval`] with the 128-bit form in which columns hold it.

/// The microseconds in a second.
pub const MICROS_PER_SECOND: i64 = 1_000_000;
/// The microseconds in a minute.
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
/// The microseconds in an hour.
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
/// The microseconds in a day of 24 hours.
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
/// The microseconds in a month of 30 days, which is how intervals are compared.
pub const MICROS_PER_MONTH: i64 = 30 * MICROS_PER_DAY;

/// A span of time. Its parts are kept apart because months differ in length, and days do when the clocks change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// Calendar months. A year is twelve.
    pub months: i32,
    /// Calendar days.
    pub days: i32,
    /// Elapsed microseconds.
    pub micros: i64,
}

impl Interval {
    /// The length in microseconds, with a month as 30 days, if that fits.
    pub fn length(self) -> Option<i64> {
        let of_months = i64::from(self.months).checked_mul(MICROS_PER_MONTH)?;
        let of_days = i64::from(self.days).checked_mul(MICROS_PER_DAY)?;
        of_months.checked_add(of_days)?.checked_add(self.micros)
    }

    /// The interval as the number `length * 2^64 + months * 2^32 + days`.
    ///
    /// The length leads, so packed intervals sort as integers do. The parts are summed, not masked together, so packed
    /// intervals also add as integers do.
    pub fn pack(self) -> Option<i128> {
        let length = i128::from(self.length()?) << 64;
        let months = i128::from(self.months) << 32;
        Some(length + months + i128::from(self.days))
    }

    /// The reverse of [`Interval::pack`].
    pub fn unpack(packed: i128) -> Interval {
        // A negative part has borrowed from the one above it. Subtracting it before the shift pays that back.
        let days = packed as i32;
        let above_days = (packed - i128::from(days)) >> 32;
        let months = above_days as i32;
        let length = (above_days - i128::from(months)) >> 32;

        let of_months = i128::from(months) * i128::from(MICROS_PER_MONTH);
        let of_days = i128::from(days) * i128::from(MICROS_PER_DAY);
        Interval {
            months,
            days,
            micros: (length - of_months - of_days) as i64,
        }
    }
}
