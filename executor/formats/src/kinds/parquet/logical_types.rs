//! Gives each of Parquet's types its meaning, where the library's own reading would lose something.
//!
//! | Stored as | The library would give | Here it is |
//! |---|---|---|
//! | `INTERVAL` | An interval without its months | The whole interval |
//! | `UUID`, `ENUM` | Bytes | Text |
//! | `INT96` | Nanoseconds that wrap around outside 1677 to 2262, or microseconds cut in silence | Exact, or an error |
//!
//! For `INTERVAL` and `INT96` the library is shown a [schema](schema_to_decode) that calls them twelve plain bytes.
//! That is how both are stored, so it hands those bytes over, and [`Meaning::restore`] makes values of them.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, FixedSizeBinaryArray, IntervalMonthDayNanoArray, TimestampMicrosecondArray,
};
use arrow::datatypes::{DataType, Field, FieldRef, IntervalMonthDayNano};
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_planner::Type;
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, Type as Node, TypePtr};
use serde::{Deserialize, Serialize};

use crate::options::Options;
use crate::read::nanoseconds::{NANOS_PER_MICRO, Nanoseconds};
use crate::read::uuids::uuids_as_text;

/// The size of an `INTERVAL`, and of an `INT96`.
const TWELVE_BYTES: i32 = 12;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;
const MICROS_PER_DAY: i64 = 86_400_000_000;
const NANOS_PER_MILLI: i64 = 1_000_000;

/// The choices in how a table's files are understood.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Interpretation {
    /// Whether bytes that have no label are text, as some old writers meant them.
    binary_as_text: bool,
    nanoseconds: Nanoseconds,
    pub(super) instants: Instants,
}

/// How the timestamps are read that stand for an instant.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Instants {
    /// As `TIMESTAMPTZ`. An `INT96` has no label to say that it is one, and is a plain `TIMESTAMP`.
    Zoned,
    /// As Spark reads them: as a `TIMESTAMP` on the clocks of the session's zone. An `INT96` is one too.
    WallClock,
    /// The same where the zone is UTC, so that no value changes, and the stored bounds hold.
    WallClockInUtc,
}

impl Interpretation {
    pub(super) fn new(options: &mut Options, clock: &Clock) -> Result<Interpretation> {
        let instants = if !clock.stores_instants {
            Instants::Zoned
        } else if clock.zone.name() == "UTC" {
            Instants::WallClockInUtc
        } else {
            Instants::WallClock
        };
        Ok(Interpretation {
            binary_as_text: options.switch("binary_as_string")?.unwrap_or(false),
            nanoseconds: Nanoseconds::from_options(options)?,
            instants,
        })
    }

    /// The field in the Arrow type that is quickest to decode to. `leaves` gives its stored columns, and those after.
    pub(super) fn field_to_decode<'a>(
        self,
        field: &Field,
        leaves: &mut impl Iterator<Item = &'a ColumnDescPtr>,
    ) -> Field {
        let mut child = |child: &FieldRef| Arc::new(self.field_to_decode(child, leaves));
        let data_type = match field.data_type() {
            DataType::List(element) => DataType::List(child(element)),
            DataType::Map(entries, is_sorted) => DataType::Map(child(entries), *is_sorted),
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(child).collect()),
            flat => match leaves.next() {
                Some(leaf) => self.leaf_to_decode(flat, leaf),
                None => flat.clone(),
            },
        };
        field.clone().with_data_type(data_type)
    }

    fn leaf_to_decode(self, data_type: &DataType, leaf: &ColumnDescriptor) -> DataType {
        let is_enum = leaf.converted_type() == ConvertedType::ENUM;
        let is_integer = matches!(leaf.physical_type(), Physical::INT32 | Physical::INT64);
        match data_type {
            DataType::Utf8 => DataType::Utf8View,
            DataType::Binary if is_enum || self.binary_as_text => DataType::Utf8View,
            DataType::Binary => DataType::BinaryView,
            DataType::Decimal128(precision, scale) if is_integer => {
                DataType::Decimal64(*precision, *scale)
            }
            other => other.clone(),
        }
    }
}

/// The type with `to` wherever it has `from`, at any depth.
pub(super) fn replaced(ty: &Type, from: &Type, to: &Type) -> Type {
    let inner = |inner: &Type| replaced(inner, from, to);
    match ty {
        Type::List(element) => Type::list(inner(element)),
        Type::Map(key, value) => Type::Map(inner(key).into(), inner(value).into()),
        Type::Struct(fields) => {
            let field = |(name, ty): &(String, Type)| (name.clone(), inner(ty));
            Type::Struct(fields.iter().map(field).collect())
        }
        _ if ty == from => to.clone(),
        _ => ty.clone(),
    }
}

/// What the values are that the library decodes from one stored column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// What their Arrow type says.
    AsDecoded,
    /// Sixteen bytes.
    Uuid,
    /// Months, days and milliseconds, in four bytes each.
    Interval,
    /// The nanoseconds into a day in eight bytes, and the Julian day in four.
    Int96,
}

impl Meaning {
    pub(super) fn of(leaf: &Node) -> Meaning {
        let info = leaf.get_basic_info();
        if leaf.get_physical_type() == Physical::INT96 {
            Meaning::Int96
        } else if info.converted_type() == ConvertedType::INTERVAL {
            Meaning::Interval
        } else if info.logical_type_ref() == Some(&LogicalType::Uuid) {
            Meaning::Uuid
        } else {
            Meaning::AsDecoded
        }
    }

    /// Whether the library must be told that the column is plain bytes. The order of those means nothing.
    pub(super) fn is_disguised(self) -> bool {
        matches!(self, Meaning::Interval | Meaning::Int96)
    }

    /// Decoded values, in the Arrow type that says what they mean.
    pub(super) fn restore(self, values: &ArrayRef, choices: Interpretation) -> Result<ArrayRef> {
        let restored = match (self, values.as_fixed_size_binary_opt()) {
            (Meaning::Uuid, Some(stored)) => uuids_as_text(stored),
            (Meaning::Interval, Some(stored)) => intervals(stored),
            (Meaning::Int96, Some(stored)) => int96_timestamps(stored, choices)?,
            _ => choices.nanoseconds.to_microseconds(values)?,
        };
        match restored.data_type() {
            DataType::Timestamp(unit, Some(_)) if choices.instants == Instants::WallClockInUtc => {
                let unzoned = restored.to_data().into_builder();
                let unzoned = unzoned
                    .data_type(DataType::Timestamp(*unit, None))
                    .build()?;
                Ok(arrow::array::make_array(unzoned))
            }
            _ => Ok(restored),
        }
    }
}

/// The schema with each [disguised](Meaning::is_disguised) column as plain bytes.
pub(super) fn schema_to_decode(node: &TypePtr) -> parquet::errors::Result<TypePtr> {
    match node.as_ref() {
        Node::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(schema_to_decode);
            Ok(Arc::new(Node::GroupType {
                basic_info: basic_info.clone(),
                fields: fields.collect::<parquet::errors::Result<_>>()?,
            }))
        }
        leaf if Meaning::of(leaf).is_disguised() => {
            let bytes = Node::primitive_type_builder(leaf.name(), Physical::FIXED_LEN_BYTE_ARRAY)
                .with_length(TWELVE_BYTES)
                .with_repetition(leaf.get_basic_info().repetition());
            Ok(Arc::new(bytes.build()?))
        }
        _ => Ok(node.clone()),
    }
}

/// The `N` bytes from `start` on, which the schema has promised are there.
#[inline]
fn bytes_at<const N: usize>(value: &[u8], start: usize) -> [u8; N] {
    *value[start..].first_chunk().unwrap_or(&[0; N])
}

fn intervals(stored: &FixedSizeBinaryArray) -> ArrayRef {
    let interval = |value: &[u8]| {
        let months = i32::from_le_bytes(bytes_at(value, 0));
        let days = i32::from_le_bytes(bytes_at(value, 4));
        let millis = u32::from_le_bytes(bytes_at(value, 8));
        IntervalMonthDayNano::new(months, days, i64::from(millis) * NANOS_PER_MILLI)
    };
    Arc::new(IntervalMonthDayNanoArray::from_unary(stored, interval))
}

fn int96_timestamps(stored: &FixedSizeBinaryArray, choices: Interpretation) -> Result<ArrayRef> {
    let nanos_of_day = |value: &[u8]| i64::from_le_bytes(bytes_at(value, 0));
    // Spark drops an INT96's last digits, and so they are dropped wherever instants are read its way.
    if choices.instants == Instants::Zoned {
        let all_nanos = stored.iter().flatten().map(nanos_of_day);
        choices.nanoseconds.check(all_nanos)?;
    }

    // Spark lets the farthest times overflow as it writes them, and wrapping here undoes that.
    let micros = |value: &[u8]| {
        let day = i64::from(i32::from_le_bytes(bytes_at(value, 8))) - JULIAN_DAY_OF_1970;
        let midnight = day.wrapping_mul(MICROS_PER_DAY);
        midnight.wrapping_add(nanos_of_day(value) / NANOS_PER_MICRO)
    };
    let timestamps = TimestampMicrosecondArray::from_unary(stored, micros);
    if choices.instants == Instants::WallClock {
        return Ok(Arc::new(timestamps.with_timezone("UTC")));
    }
    Ok(Arc::new(timestamps))
}
