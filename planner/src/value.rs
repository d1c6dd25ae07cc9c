//! Single values, as plans hold them: in literals, `IN` lists and `VALUES`.

use serde::{Deserialize, Serialize};

/// A value, held as its type's [`Layout`](crate::Layout) says. Only the type tells what it means: `Integer(150)` may be
/// the number 150, the decimal 1.50, or a day in 1970.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    /// The NULL of any type.
    Null,
    /// True or false.
    Boolean(bool),
    /// An integer, a short decimal's digits, a date or a time.
    Integer(i64),
    /// A long decimal's digits, or a [packed](crate::Interval::pack) interval.
    Wide(i128),
    /// The bits of the number, so that equal plans compare equal even when they hold NaN.
    Double(u64),
    /// Text or JSON.
    Text(String),
    /// Bytes.
    Binary(Vec<u8>),
    /// A list's elements, or a map's entries.
    List(Vec<Value>),
    /// A struct's fields, in the order of its type.
    Struct(Vec<Value>),
}

impl Value {
    /// A floating-point value.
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

    /// The text, if the value is one.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }
}
