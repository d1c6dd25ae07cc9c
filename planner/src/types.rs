//! SQL types, and which of them convert to which without being asked.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::names::{comma_separated, same};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// The type of `NULL`, and of a column in which no value has been seen.
    Null,
    Boolean,
    TinyInt,
    SmallInt,
    Integer,
    BigInt,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    Text,
    /// Text that is known to be JSON, and is nested as it is when JSON is written.
    Json,
    Binary,
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Interval,
    List(Arc<Type>),
    Struct(Arc<[(String, Type)]>),
    Map(Arc<Type>, Arc<Type>),
}

/// How values are held. Many types share a layout, so that each operator is written for only a few.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Boolean,
    /// 64 bits: integers, decimals of up to 18 digits, days, and microseconds.
    Integer,
    /// 128 bits: longer decimals and intervals.
    Wide,
    Double,
    Text,
    Binary,
    /// Lists, and maps as lists of key and value.
    List,
    Struct,
}

impl Type {
    pub const MAX_PRECISION: u8 = 38;
    /// The most digits that always fit in 64 bits.
    pub const NARROW_PRECISION: u8 = 18;
    pub const HUGE_INT: Type = Type::Decimal(Self::MAX_PRECISION, 0);

    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    /// The type with this name, for types that take no parameters.
    pub fn named(name: &str) -> Option<Type> {
        Some(match name.to_ascii_lowercase().as_str() {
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
        })
    }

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

    /// Whether this is `INTERVAL`, or has intervals at any depth. Two such values can be equal and
    /// yet behave differently, as `1 month` and `30 days` do.
    pub fn holds_intervals(&self) -> bool {
        match self {
            Type::Interval => true,
            Type::List(element) => element.holds_intervals(),
            Type::Map(key, value) => key.holds_intervals() || value.holds_intervals(),
            Type::Struct(fields) => fields.iter().any(|(_, ty)| ty.holds_intervals()),
            _ => false,
        }
    }

    pub fn is_integer(&self) -> bool {
        matches!(
            self,
            Type::TinyInt | Type::SmallInt | Type::Integer | Type::BigInt
        )
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    pub fn is_number(&self) -> bool {
        self.is_float() || self.digits().is_some()
    }

    pub fn is_instant(&self) -> bool {
        matches!(self, Type::Date | Type::Timestamp | Type::TimestampTz)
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

    pub fn scale(&self) -> u8 {
        self.digits().map_or(0, |(_, scale)| scale)
    }

    /// What one entry of a list or a map is.
    pub fn element(&self) -> Option<Type> {
        match self {
            Type::List(element) => Some(Type::clone(element)),
            Type::Map(key, value) => Some(Type::Struct(
                [
                    ("key".into(), Type::clone(key)),
                    ("value".into(), Type::clone(value)),
                ]
                .into(),
            )),
            _ => None,
        }
    }

    /// Whether every value of this type is, bit for bit, the same value of `wider`.
    pub fn fits_unchanged(&self, wider: &Type) -> bool {
        match (self, wider) {
            (Type::Float, Type::Double) => true,
            _ => match (self.digits(), wider.digits()) {
                (Some(ours), Some(theirs)) => {
                    self.layout() == wider.layout()
                        && ours.1 == theirs.1
                        && (ours.0 < theirs.0
                            || (ours.0 == theirs.0 && self.is_integer() == wider.is_integer()))
                }
                _ => self == wider,
            },
        }
    }

    /// The type that both convert to when they meet in a comparison, a `CASE` or a `UNION`.
    pub fn common(&self, other: &Type) -> Option<Type> {
        use Type::*;
        Some(match (self, other) {
            (a, b) if a == b => a.clone(),
            (Null, other) | (other, Null) => other.clone(),
            (Text, Json) | (Json, Text) => Text,
            (Boolean, number) | (number, Boolean) if number.is_integer() => number.clone(),
            (a, b) if a.is_integer() && b.is_integer() => {
                if a.digits() > b.digits() { a } else { b }.clone()
            }
            (a, b) if a.is_number() && b.is_number() => match (a.digits(), b.digits()) {
                (Some((p1, s1)), Some((p2, s2))) => {
                    let scale = s1.max(s2);
                    Decimal(
                        ((p1 - s1).max(p2 - s2) + scale).min(Self::MAX_PRECISION),
                        scale,
                    )
                }
                _ => Double,
            },
            (TimestampTz, instant) | (instant, TimestampTz) if instant.is_instant() => TimestampTz,
            (a, b) if a.is_instant() && b.is_instant() => Timestamp,
            (List(a), List(b)) => Type::list(a.common(b)?),
            (Map(k1, v1), Map(k2, v2)) => Map(k1.common(k2)?.into(), v1.common(v2)?.into()),
            (Struct(a), Struct(b)) => Struct(common_fields(a, b)?.into()),
            _ => return None,
        })
    }

    /// Whether `CAST` accepts this pair of types. A value may still fail to convert.
    pub fn casts_to(&self, target: &Type) -> bool {
        use Type::*;
        let counts = |ty: &Type| ty.is_number() || *ty == Boolean;
        match (self, target) {
            (Null | Text | Json, _) | (_, Text | Json) => true,
            (Timestamp | TimestampTz, Time) => true,
            (List(a), List(b)) => a.casts_to(b),
            (Map(k1, v1), Map(k2, v2)) => k1.casts_to(k2) && v1.casts_to(v2),
            (Struct(from), Struct(to)) => {
                let sources = Type::field_sources(from, to);
                sources.iter().any(Option::is_some)
                    && sources
                        .iter()
                        .zip(to.iter())
                        .all(|(at, (_, ty))| at.is_none_or(|at| from[at].1.casts_to(ty)))
            }
            (a, b) => a == b || (counts(a) && counts(b)) || (a.is_instant() && b.is_instant()),
        }
    }

    /// Which field of `from` each field of `to` is cast from: by name, or by position if the fields have no names.
    pub fn field_sources(from: &[(String, Type)], to: &[(String, Type)]) -> Vec<Option<usize>> {
        match unnamed(from) || unnamed(to) {
            true => (0..to.len())
                .map(|at| (from.len() == to.len()).then_some(at))
                .collect(),
            false => to
                .iter()
                .map(|(name, _)| from.iter().position(|(other, _)| same(name, other)))
                .collect(),
        }
    }
}

fn unnamed(fields: &[(String, Type)]) -> bool {
    fields.iter().all(|(name, _)| name.is_empty())
}

fn common_fields(a: &[(String, Type)], b: &[(String, Type)]) -> Option<Vec<(String, Type)>> {
    let (a, b) = if unnamed(a) { (b, a) } else { (a, b) };
    let mut fields = a.to_vec();
    for (source, field) in Type::field_sources(a, b).into_iter().zip(b) {
        match source {
            Some(at) => fields[at].1 = fields[at].1.common(&field.1)?,
            None if unnamed(b) => return None,
            None => fields.push(field.clone()),
        }
    }
    Some(fields)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Decimal(precision, scale) => write!(f, "DECIMAL({precision},{scale})"),
            Type::Text => f.write_str("VARCHAR"),
            Type::Binary => f.write_str("BLOB"),
            Type::TimestampTz => f.write_str("TIMESTAMP WITH TIME ZONE"),
            Type::List(element) => write!(f, "{element}[]"),
            Type::Map(key, value) => write!(f, "MAP({key}, {value})"),
            Type::Struct(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, ty)| format!("{name} {ty}").trim_start().to_owned());
                write!(f, "STRUCT({})", comma_separated(fields))
            }
            plain => f.write_str(&format!("{plain:?}").to_uppercase()),
        }
    }
}
