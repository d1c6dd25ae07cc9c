//! The types, their names, and how their values are held.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::names::comma_separated;

/// The type of a column or an expression. Any value may be NULL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// The type of `NULL`, and of a column in which no value has been seen.
    Null,
    /// True or false.
    Boolean,
    /// An integer that fits in 8 bits.
    TinyInt,
    /// An integer that fits in 16 bits.
    SmallInt,
    /// An integer that fits in 32 bits.
    Integer,
    /// An integer that fits in 64 bits.
    BigInt,
    /// A floating-point number of 32 bits.
    Float,
    /// A floating-point number of 64 bits.
    Double,
    /// An exact number, with its precision (all digits) and its scale (those after the point).
    Decimal(u8, u8),
    /// UTF-8 text of any length.
    Text,
    /// Text that is known to be JSON, and is nested as it is when JSON is written.
    Json,
    /// Bytes.
    Binary,
    /// A day, counted from 1970-01-01.
    Date,
    /// A time of day, in microseconds since midnight.
    Time,
    /// A day and a time in no particular zone, in microseconds since 1970.
    Timestamp,
    /// An instant, in microseconds since 1970 in UTC. It is shown in the session's zone.
    TimestampTz,
    /// Months, days and microseconds.
    Interval,
    /// Any number of values of one type.
    List(Arc<Type>),
    /// Fields with their names. Those of a row such as `(1, 'a')` have empty names.
    Struct(Arc<[(String, Type)]>),
    /// Keys of the first type, each with a value of the second.
    Map(Arc<Type>, Arc<Type>),
}

/// How values are held. Many types share a layout, so that each operator is written for only a few.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One bit.
    Boolean,
    /// 64 bits: integers, decimals of up to 18 digits, days, and microseconds.
    Integer,
    /// 128 bits: longer decimals and intervals.
    Wide,
    /// A 64-bit floating-point number, for `FLOAT` too.
    Double,
    /// UTF-8 bytes.
    Text,
    /// Any bytes.
    Binary,
    /// Lists, and maps as lists of key and value.
    List,
    /// One value for each field.
    Struct,
}

impl Type {
    /// The most digits that always fit in 128 bits, and so the most that a decimal has.
    pub const MAX_PRECISION: u8 = 38;
    /// The most digits that always fit in 64 bits.
    pub const NARROW_PRECISION: u8 = 18;
    /// The widest integer, which is a decimal without a fraction.
    pub const HUGE_INT: Type = Type::Decimal(Self::MAX_PRECISION, 0);

    /// The type of lists of `element`.
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    /// The type with this name, for types that take no parameters.
    ///
    /// An unsigned integer is held in the next wider signed type.
    pub fn named(name: &str) -> Option<Type> {
        let ty = match name.to_ascii_lowercase().as_str() {
            "boolean" | "bool" | "logical" => Type::Boolean,
            "tinyint" | "int1" => Type::TinyInt,
            "smallint" | "int2" | "int16" | "short" | "utinyint" => Type::SmallInt,
            "integer" | "int" | "int4" | "int32" | "signed" | "usmallint" => Type::Integer,
            "bigint" | "int8" | "int64" | "long" | "uinteger" => Type::BigInt,
            "ubigint" => Type::Decimal(20, 0),
            "hugeint" | "int128" => Type::HUGE_INT,
            "float" | "real" | "float4" => Type::Float,
            "double" | "double precision" | "float8" => Type::Double,
            "text" | "varchar" | "string" | "char" | "character" | "character varying"
            | "nvarchar" | "bpchar" | "uuid" => Type::Text,
            "json" | "jsonb" => Type::Json,
            "blob" | "binary" | "varbinary" | "bytea" => Type::Binary,
            "date" => Type::Date,
            "time" | "time without time zone" => Type::Time,
            "timestamp" | "datetime" | "timestamp without time zone" | "timestamp_ntz" => {
                Type::Timestamp
            }
            "timestamptz" | "timestamp with time zone" => Type::TimestampTz,
            "interval" => Type::Interval,
            _ => return None,
        };
        Some(ty)
    }

    /// How this type's values are held.
    pub fn layout(&self) -> Layout {
        match self {
            Type::Boolean => Layout::Boolean,
            Type::Float | Type::Double => Layout::Double,
            Type::Decimal(precision, _) if *precision > Self::NARROW_PRECISION => Layout::Wide,
            Type::Interval => Layout::Wide,
            Type::Text | Type::Json => Layout::Text,
            Type::Binary => Layout::Binary,
            Type::List(_) | Type::Map(..) => Layout::List,
            Type::Struct(_) => Layout::Struct,
            _ => Layout::Integer,
        }
    }

    /// Whether this is `INTERVAL`, or has intervals at any depth. Two such values can be equal and yet behave
    /// differently, as `1 month` and `30 days` do.
    pub fn holds_intervals(&self) -> bool {
        match self {
            Type::Interval => true,
            Type::List(element) => element.holds_intervals(),
            Type::Map(key, value) => key.holds_intervals() || value.holds_intervals(),
            Type::Struct(fields) => fields.iter().any(|(_, ty)| ty.holds_intervals()),
            _ => false,
        }
    }

    /// Whether this is one of the four integer types. A decimal without a fraction is not.
    pub fn is_integer(&self) -> bool {
        matches!(
            self,
            Type::TinyInt | Type::SmallInt | Type::Integer | Type::BigInt
        )
    }

    /// Whether this is `FLOAT` or `DOUBLE`.
    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    /// Whether this is an integer, a decimal or a floating-point type.
    pub fn is_number(&self) -> bool {
        self.is_float() || self.digits().is_some()
    }

    /// Whether this is a date or a timestamp: a point on the calendar.
    pub fn is_instant(&self) -> bool {
        matches!(self, Type::Date | Type::Timestamp | Type::TimestampTz)
    }

    /// Whether this is an instant, a time of day or an interval.
    pub(crate) fn is_temporal(&self) -> bool {
        self.is_instant() || matches!(self, Type::Time | Type::Interval)
    }

    /// The precision and scale of the smallest decimal that holds every value of an exact number type.
    pub fn digits(&self) -> Option<(u8, u8)> {
        match self {
            Type::TinyInt => Some((3, 0)),
            Type::SmallInt => Some((5, 0)),
            Type::Integer => Some((10, 0)),
            Type::BigInt => Some((19, 0)),
            Type::Decimal(precision, scale) => Some((*precision, *scale)),
            _ => None,
        }
    }

    /// A decimal's digits after the point, and 0 for any other type.
    pub fn scale(&self) -> u8 {
        match self {
            Type::Decimal(_, scale) => *scale,
            _ => 0,
        }
    }

    /// What one entry of a list or a map is.
    pub fn element(&self) -> Option<Type> {
        match self {
            Type::List(element) => Some(Type::clone(element)),
            Type::Map(key, value) => {
                let key = ("key".to_owned(), Type::clone(key));
                let value = ("value".to_owned(), Type::clone(value));
                Some(Type::Struct(Arc::new([key, value])))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Null => f.write_str("NULL"),
            Type::Boolean => f.write_str("BOOLEAN"),
            Type::TinyInt => f.write_str("TINYINT"),
            Type::SmallInt => f.write_str("SMALLINT"),
            Type::Integer => f.write_str("INTEGER"),
            Type::BigInt => f.write_str("BIGINT"),
            Type::Float => f.write_str("FLOAT"),
            Type::Double => f.write_str("DOUBLE"),
            Type::Decimal(precision, scale) => write!(f, "DECIMAL({precision},{scale})"),
            Type::Text => f.write_str("VARCHAR"),
            Type::Json => f.write_str("JSON"),
            Type::Binary => f.write_str("BLOB"),
            Type::Date => f.write_str("DATE"),
            Type::Time => f.write_str("TIME"),
            Type::Timestamp => f.write_str("TIMESTAMP"),
            Type::TimestampTz => f.write_str("TIMESTAMP WITH TIME ZONE"),
            Type::Interval => f.write_str("INTERVAL"),
            Type::List(element) => write!(f, "{element}[]"),
            Type::Map(key, value) => write!(f, "MAP({key}, {value})"),
            Type::Struct(fields) => {
                let fields = fields.iter().map(|(name, ty)| field_text(name, ty));
                write!(f, "STRUCT({})", comma_separated(fields))
            }
        }
    }
}

fn field_text(name: &str, ty: &Type) -> String {
    if name.is_empty() {
        ty.to_string()
    } else {
        format!("{name} {ty}")
    }
}
