//! Single values, held as their type's [`Layout`](crate::Layout) says.

use serde::{Deserialize, Serialize};

use crate::spelling::{MICROS_PER_DAY, MICROS_PER_MONTH};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Wide(i128),
    /// The bits of the number, so that equal plans compare equal even when they hold NaN.
    Double(u64),
    Text(String),
    Binary(Vec<u8>),
    List(Vec<Value>),
    Struct(Vec<Value>),
}

impl Value {
    pub fn double(number: f64) -> Value {
        Value::Double(number.to_bits())
    }

    /// The number that is stored, without a decimal's scale.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Value::Integer(number) => Some(*number as f64),
            Value::Wide(number) => Some(*number as f64),
            Value::Double(bits) => Some(f64::from_bits(*bits)),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

impl Interval {
    /// The length in microseconds, with a month as 30 days.
    pub fn length(self) -> Option<i64> {
        let months = i64::from(self.months).checked_mul(MICROS_PER_MONTH)?;
        months
            .checked_add(i64::from(self.days).checked_mul(MICROS_PER_DAY)?)?
            .checked_add(self.micros)
    }

    /// The length leads, so packed intervals sort as integers do. They also add as integers do.
    pub fn pack(self) -> Option<i128> {
        Some(
            (i128::from(self.length()?) << 64)
                + (i128::from(self.months) << 32)
                + i128::from(self.days),
        )
    }

    pub fn unpack(packed: i128) -> Interval {
        let days = packed as i32;
        let rest = (packed - i128::from(days)) >> 32;
        let months = rest as i32;
        let length = (rest - i128::from(months)) >> 32;
        let whole = i128::from(months) * i128::from(MICROS_PER_MONTH)
            + i128::from(days) * i128::from(MICROS_PER_DAY);
        Interval {
            months,
            days,
            micros: (length - whole) as i64,
        }
    }
}
