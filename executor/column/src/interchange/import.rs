//! From Arrow's types to the engine's.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray};
use arrow::datatypes::{
    DataType, Date32Type, FieldRef, Fields, Int64Type, IntervalMonthDayNano,
    IntervalMonthDayNanoType, TimeUnit,
};
use mrsql_base::{Error, Result};
use mrsql_planner::{Interval, Type};

use super::export::arrow_type;
use super::retype::{NANOS_PER_MICRO, convert, reinterpret};
use crate::layout::{data_type, element_type, labelled, nulls};
use crate::nested::{self, Lists};
use crate::typed::collect;

/// The SQL type that holds the values of this Arrow type, if there is one.
pub fn sql_type(arrow: &DataType) -> Option<Type> {
    use DataType::*;
    Some(match arrow {
        Null => Type::Null,
        Boolean => Type::Boolean,
        // An unsigned integer needs the next wider signed type.
        Int8 => Type::TinyInt,
        Int16 | UInt8 => Type::SmallInt,
        Int32 | UInt16 => Type::Integer,
        Int64 | UInt32 => Type::BigInt,
        UInt64 => Type::Decimal(20, 0),
        Float16 | Float32 => Type::Float,
        Float64 => Type::Double,
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => decimal_type(*precision, *scale)?,
        Utf8 | LargeUtf8 | Utf8View => Type::Text,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Type::Binary,
        Date32 | Date64 => Type::Date,
        Time32(_) | Time64(_) => Type::Time,
        Timestamp(_, None) => Type::Timestamp,
        Timestamp(_, Some(_)) => Type::TimestampTz,
        Interval(_) | Duration(_) => Type::Interval,
        List(element) | LargeList(element) | FixedSizeList(element, _) => {
            Type::list(sql_type(element.data_type())?)
        }
        Struct(fields) if !fields.is_empty() => struct_type(fields)?,
        Map(entries, _) => map_type(entries)?,
        Dictionary(_, values) => sql_type(values)?,
        _ => return None,
    })
}

/// A precision above the engine's is cut down to it: only a value that needs more is an error.
fn decimal_type(precision: u8, scale: i8) -> Option<Type> {
    let scale = u8::try_from(scale).ok()?;
    if scale > Type::MAX_PRECISION {
        return None;
    }
    Some(Type::Decimal(precision.min(Type::MAX_PRECISION), scale))
}

fn struct_type(fields: &Fields) -> Option<Type> {
    let named_type = |field: &FieldRef| Some((field.name().clone(), sql_type(field.data_type())?));
    let fields = fields.iter().map(named_type).collect::<Option<_>>()?;
    Some(Type::Struct(fields))
}

fn map_type(entries: &FieldRef) -> Option<Type> {
    let Type::Struct(entry) = sql_type(entries.data_type())? else {
        return None;
    };
    let [(_, key), (_, value)] = &entry[..] else {
        return None;
    };
    Some(Type::Map(key.clone().into(), value.clone().into()))
}

/// An Arrow array in the layout of `ty`, which is its [`sql_type`].
pub fn import(column: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    match (ty, column.data_type()) {
        (Type::Null, _) => Ok(nulls(ty, column.len())),
        (Type::Struct(fields), _) => import_structs(column, fields),
        (_, DataType::Map(entry, _)) => import_lists(&maps_as_lists(column, entry), ty),
        (
            _,
            DataType::List(element)
            | DataType::LargeList(element)
            | DataType::FixedSizeList(element, _),
        ) => import_lists(&convert(column, &DataType::List(element.clone()))?, ty),
        (Type::Interval, _) => import_intervals(column),
        (Type::Date, _) => {
            let dates = convert(column, &DataType::Date32)?;
            let days = dates.as_primitive::<Date32Type>();
            Ok(Arc::new(days.unary::<_, Int64Type>(i64::from)))
        }
        (_, DataType::Timestamp(_, zone)) => {
            let in_micros = DataType::Timestamp(TimeUnit::Microsecond, zone.clone());
            reinterpret(&convert(column, &in_micros)?, DataType::Int64)
        }
        (Type::Decimal(precision @ ..=Type::NARROW_PRECISION, scale), _) => {
            let in_64_bits = DataType::Decimal64(*precision, *scale as i8);
            reinterpret(&convert(column, &in_64_bits)?, DataType::Int64)
        }
        (Type::Decimal(..) | Type::Time, _) => {
            reinterpret(&convert(column, &arrow_type(ty))?, data_type(ty))
        }
        _ => convert(column, &data_type(ty)),
    }
}

fn import_structs(structs: &ArrayRef, fields: &[(String, Type)]) -> Result<ArrayRef> {
    let mut columns = Vec::with_capacity(fields.len());
    for (column, (_, ty)) in structs.as_struct().columns().iter().zip(fields) {
        columns.push(import(column, ty)?);
    }
    Ok(nested::structure(columns, structs.nulls().cloned()))
}

fn maps_as_lists(column: &ArrayRef, entry: &FieldRef) -> ListArray {
    let maps = column.as_map();
    let entries = Arc::new(maps.entries().clone());
    let nulls = maps.nulls().cloned();
    ListArray::new(entry.clone(), maps.offsets().clone(), entries, nulls)
}

fn import_lists(column: &dyn Array, ty: &Type) -> Result<ArrayRef> {
    let lists = Lists::of(column);
    let elements = import(&lists.elements, &element_type(ty))?;
    Ok(lists.around(elements))
}

fn import_intervals(column: &ArrayRef) -> Result<ArrayRef> {
    let pack = |theirs: IntervalMonthDayNano| {
        let ours = Interval {
            months: theirs.months,
            days: theirs.days,
            micros: theirs.nanoseconds / NANOS_PER_MICRO,
        };
        let too_long = || Error::value("an interval is too long");
        ours.pack().ok_or_else(too_long)
    };
    let converted = convert(column, &arrow_type(&Type::Interval))?;
    let intervals = converted.as_primitive::<IntervalMonthDayNanoType>();
    let packed = collect(intervals.iter().map(|interval| interval.map(pack)))?;
    Ok(labelled(packed, &Type::Interval))
}
