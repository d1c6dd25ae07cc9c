//! From the engine's types to Arrow's.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, IntervalMonthDayNanoArray, ListArray, MapArray, StructArray,
    new_null_array,
};
use arrow::datatypes::{
    DataType, Decimal128Type, Field, FieldRef, Fields, Int64Type, IntervalMonthDayNano,
    IntervalUnit, TimeUnit,
};
use mrsql_base::{Error, Result};
use mrsql_planner::{Interval, Type};

use super::retype::{NANOS_PER_MICRO, convert, reinterpret};
use crate::layout::data_type;
use crate::typed::values;

/// The Arrow type under which other programs expect values of this SQL type.
pub fn arrow_type(ty: &Type) -> DataType {
    match ty {
        Type::Null => DataType::Null,
        Type::TinyInt => DataType::Int8,
        Type::SmallInt => DataType::Int16,
        Type::Integer => DataType::Int32,
        Type::Float => DataType::Float32,
        Type::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
        Type::Date => DataType::Date32,
        Type::Time => DataType::Time64(TimeUnit::Microsecond),
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::TimestampTz => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::Interval => DataType::Interval(IntervalUnit::MonthDayNano),
        Type::List(element) => DataType::new_list(arrow_type(element), true),
        Type::Struct(fields) => struct_type(fields),
        Type::Map(key, value) => map_type(key, value),
        _ => data_type(ty),
    }
}

/// Fields without names, as in `(1, 'a')`, are called `v1`, `v2` and so on.
fn struct_type(fields: &[(String, Type)]) -> DataType {
    let mut arrow_fields = Vec::with_capacity(fields.len());
    for (index, (name, ty)) in fields.iter().enumerate() {
        let name = if name.is_empty() {
            format!("v{}", index + 1)
        } else {
            name.clone()
        };
        arrow_fields.push(Field::new(name, arrow_type(ty), true));
    }
    DataType::Struct(arrow_fields.into())
}

/// The fields have the names that Parquet prescribes.
fn map_type(key: &Type, value: &Type) -> DataType {
    let key = Field::new("key", arrow_type(key), false);
    let value = Field::new("value", arrow_type(value), true);
    let entry = Field::new_struct("key_value", vec![key, value], false);
    DataType::Map(entry.into(), false)
}

/// A column as this Arrow type, which is the [`arrow_type`] of its SQL type.
pub fn export(column: &ArrayRef, arrow: &DataType) -> Result<ArrayRef> {
    match arrow {
        DataType::Null => Ok(new_null_array(arrow, column.len())),
        DataType::Decimal128(..) if *column.data_type() == DataType::Int64 => {
            let short = column.as_primitive::<Int64Type>();
            reinterpret(&short.unary::<_, Decimal128Type>(i128::from), arrow.clone())
        }
        DataType::Decimal128(..) | DataType::Time64(_) | DataType::Timestamp(..) => {
            reinterpret(column, arrow.clone())
        }
        DataType::Date32 => reinterpret(&convert(column, &DataType::Int32)?, arrow.clone()),
        DataType::Interval(_) => export_intervals(column),
        DataType::Struct(fields) => export_structs(column, fields),
        DataType::List(element) => Ok(Arc::new(export_lists(column, element)?)),
        DataType::Map(entry, _) => export_maps(column, entry),
        _ => convert(column, arrow),
    }
}

fn export_intervals(column: &ArrayRef) -> Result<ArrayRef> {
    let unpack = |packed: i128| {
        let ours = Interval::unpack(packed);
        match ours.micros.checked_mul(NANOS_PER_MICRO) {
            Some(nanos) => Ok(IntervalMonthDayNano::new(ours.months, ours.days, nanos)),
            None => Err(Error::value("an interval has too many hours to be stored")),
        }
    };
    let intervals = values::<i128>(column).map(|packed| packed.map(unpack).transpose());
    let intervals: IntervalMonthDayNanoArray = intervals.collect::<Result<_>>()?;
    Ok(Arc::new(intervals))
}

fn export_structs(structs: &ArrayRef, fields: &Fields) -> Result<ArrayRef> {
    let mut columns = Vec::with_capacity(fields.len());
    for (column, field) in structs.as_struct().columns().iter().zip(fields) {
        columns.push(export(column, field.data_type())?);
    }
    let exported = StructArray::try_new(fields.clone(), columns, structs.nulls().cloned())?;
    Ok(Arc::new(exported))
}

fn export_lists(column: &ArrayRef, element: &FieldRef) -> Result<ListArray> {
    let (_, offsets, elements, nulls) = column.as_list::<i32>().clone().into_parts();
    let elements = export(&elements, element.data_type())?;
    let lists = ListArray::try_new(element.clone(), offsets, elements, nulls)?;
    Ok(lists)
}

fn export_maps(column: &ArrayRef, entry: &FieldRef) -> Result<ArrayRef> {
    let (entry, offsets, entries, nulls) = export_lists(column, entry)?.into_parts();
    let keys_are_sorted = false;
    let entries = entries.as_struct().clone();
    let maps = MapArray::try_new(entry, offsets, entries, nulls, keys_are_sorted)?;
    Ok(Arc::new(maps))
}
