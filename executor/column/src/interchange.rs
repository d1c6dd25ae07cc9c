//! Between the engine's layouts and Arrow's own types, for Parquet files and for programs that embed mrsql.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::*;
use mrsql_base::{Error, Result};
use mrsql_planner::{Interval, Type};

use super::nested::{self, Lists};
use super::typed::{collect, values};
use super::{data_type, nulls};

fn cast(column: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    cast_with_options(
        column,
        to,
        &CastOptions {
            safe: false,
            ..CastOptions::default()
        },
    )
    .map_err(|error| Error::value(error.to_string()))
}

/// The same buffers under another type of the same width.
fn relabeled(column: &dyn Array, to: DataType) -> Result<ArrayRef> {
    Ok(make_array(
        column.to_data().into_builder().data_type(to).build()?,
    ))
}

/// The type that holds values of this Arrow type, if there is one.
pub fn sql_type(arrow: &DataType) -> Option<Type> {
    use DataType::*;
    Some(match arrow {
        Null => Type::Null,
        Boolean => Type::Boolean,
        Int8 => Type::TinyInt,
        Int16 | UInt8 => Type::SmallInt,
        Int32 | UInt16 => Type::Integer,
        Int64 | UInt32 => Type::BigInt,
        UInt64 => Type::Decimal(20, 0),
        Float16 | Float32 => Type::Float,
        Float64 => Type::Double,
        Decimal32(p, s) | Decimal64(p, s) | Decimal128(p, s) | Decimal256(p, s) => Type::Decimal(
            *p.min(&Type::MAX_PRECISION),
            u8::try_from(*s)
                .ok()
                .filter(|scale| *scale <= Type::MAX_PRECISION)?,
        ),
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
        Struct(fields) if !fields.is_empty() => Type::Struct(
            fields
                .iter()
                .map(|field| Some((field.name().clone(), sql_type(field.data_type())?)))
                .collect::<Option<_>>()?,
        ),
        Map(entries, _) => match sql_type(entries.data_type())? {
            Type::Struct(entry) if entry.len() == 2 => {
                Type::Map(entry[0].1.clone().into(), entry[1].1.clone().into())
            }
            _ => return None,
        },
        Dictionary(_, values) => sql_type(values)?,
        _ => return None,
    })
}

/// An Arrow array in the layout of `ty`, which is its [`sql_type`].
pub fn import(column: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    match (ty, column.data_type()) {
        (Type::Null, _) => Ok(nulls(ty, column.len())),
        (Type::Struct(fields), _) => {
            let columns = column
                .as_struct()
                .columns()
                .iter()
                .zip(fields.iter())
                .map(|(column, field)| import(column, &field.1));
            Ok(nested::structure(
                columns.collect::<Result<_>>()?,
                column.nulls().cloned(),
            ))
        }
        (_, DataType::Map(entries, _)) => {
            let map = column.as_map();
            let lists = ListArray::new(
                entries.clone(),
                map.offsets().clone(),
                Arc::new(map.entries().clone()),
                map.nulls().cloned(),
            );
            import(&(Arc::new(lists) as ArrayRef), ty)
        }
        (
            _,
            DataType::List(element)
            | DataType::LargeList(element)
            | DataType::FixedSizeList(element, _),
        ) => {
            let lists = Lists::of(&cast(column, &DataType::List(element.clone()))?);
            Ok(lists.around(import(
                &lists.elements,
                &ty.element().unwrap_or(Type::Null),
            )?))
        }
        (Type::Interval, _) => {
            let intervals = cast(column, &arrow_type(ty))?;
            let pack = |own: IntervalMonthDayNano| {
                Interval {
                    months: own.months,
                    days: own.days,
                    micros: own.nanoseconds / 1_000,
                }
                .pack()
            };
            collect(
                intervals
                    .as_primitive::<IntervalMonthDayNanoType>()
                    .iter()
                    .map(|own| own.and_then(pack)),
            )
        }
        (Type::Date, _) => Ok(Arc::new(
            cast(column, &DataType::Date32)?
                .as_primitive::<Date32Type>()
                .unary::<_, Int64Type>(i64::from),
        )),
        (_, DataType::Timestamp(_, zone)) => relabeled(
            &cast(
                column,
                &DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
            )?,
            DataType::Int64,
        ),
        (Type::Decimal(precision @ ..=Type::NARROW_PRECISION, scale), _) => relabeled(
            &cast(column, &DataType::Decimal64(*precision, *scale as i8))?,
            DataType::Int64,
        ),
        (Type::Decimal(..) | Type::Time, _) => {
            relabeled(&cast(column, &arrow_type(ty))?, data_type(ty))
        }
        _ => cast(column, &data_type(ty)),
    }
}

pub fn arrow_type(ty: &Type) -> DataType {
    match ty {
        Type::TinyInt => DataType::Int8,
        Type::SmallInt => DataType::Int16,
        Type::Integer => DataType::Int32,
        Type::Null => DataType::Null,
        Type::Float => DataType::Float32,
        Type::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
        Type::Date => DataType::Date32,
        Type::Time => DataType::Time64(TimeUnit::Microsecond),
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::TimestampTz => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::Interval => DataType::Interval(IntervalUnit::MonthDayNano),
        Type::List(element) => DataType::new_list(arrow_type(element), true),
        Type::Struct(fields) => {
            let name = |at: usize, name: &str| {
                if name.is_empty() {
                    format!("v{}", at + 1)
                } else {
                    name.to_owned()
                }
            };
            DataType::Struct(
                fields
                    .iter()
                    .enumerate()
                    .map(|(at, own)| Field::new(name(at, &own.0), arrow_type(&own.1), true))
                    .collect(),
            )
        }
        Type::Map(key, value) => {
            let entry = [
                Field::new("key", arrow_type(key), false),
                Field::new("value", arrow_type(value), true),
            ];
            DataType::Map(
                Field::new_struct("key_value", entry.to_vec(), false).into(),
                false,
            )
        }
        _ => data_type(ty),
    }
}

/// A column as this Arrow type, which is its [`arrow_type`].
pub fn export(column: &ArrayRef, arrow: &DataType) -> Result<ArrayRef> {
    match arrow {
        DataType::Null => Ok(new_null_array(arrow, column.len())),
        DataType::Decimal128(..) if *column.data_type() == DataType::Int64 => relabeled(
            &column
                .as_primitive::<Int64Type>()
                .unary::<_, Decimal128Type>(i128::from),
            arrow.clone(),
        ),
        DataType::Decimal128(..) | DataType::Time64(_) | DataType::Timestamp(..) => {
            relabeled(column, arrow.clone())
        }
        DataType::Date32 => relabeled(&cast(column, &DataType::Int32)?, arrow.clone()),
        DataType::Interval(_) => {
            let unpack = |Interval {
                              months,
                              days,
                              micros,
                          }| match micros.checked_mul(1_000) {
                Some(nanos) => Ok(IntervalMonthDayNano::new(months, days, nanos)),
                None => Err(Error::value("an interval has too many hours to be stored")),
            };
            let intervals = values::<i128>(column)
                .map(|packed| packed.map(Interval::unpack).map(unpack).transpose());
            Ok(Arc::new(
                intervals.collect::<Result<IntervalMonthDayNanoArray>>()?,
            ))
        }
        DataType::Struct(fields) => {
            let columns = column
                .as_struct()
                .columns()
                .iter()
                .zip(fields)
                .map(|(column, field)| export(column, field.data_type()));
            Ok(Arc::new(StructArray::try_new(
                fields.clone(),
                columns.collect::<Result<_>>()?,
                column.nulls().cloned(),
            )?))
        }
        DataType::List(element) | DataType::Map(element, _) => {
            let (_, offsets, elements, nulls) = column.as_list::<i32>().clone().into_parts();
            let elements = export(&elements, element.data_type())?;
            Ok(match arrow {
                DataType::List(_) => Arc::new(ListArray::try_new(
                    element.clone(),
                    offsets,
                    elements,
                    nulls,
                )?),
                _ => Arc::new(MapArray::try_new(
                    element.clone(),
                    offsets,
                    elements.as_struct().clone(),
                    nulls,
                    false,
                )?),
            })
        }
        _ => cast(column, arrow),
    }
}
