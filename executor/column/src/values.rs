//! Between columns and single [`Value`]s.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};
use mrsql_base::Result;
use mrsql_planner::Value;

use super::nested::{self, Shape};
use super::typed::collect;

pub fn value_at(column: &dyn Array, row: usize) -> Value {
    match column.data_type() {
        _ if column.is_null(row) => Value::Null,
        DataType::Boolean => Value::Boolean(column.as_boolean().value(row)),
        DataType::Int64 => Value::Integer(column.as_primitive::<Int64Type>().value(row)),
        DataType::Decimal128(..) => Value::Wide(column.as_primitive::<Decimal128Type>().value(row)),
        DataType::Float64 => Value::double(column.as_primitive::<Float64Type>().value(row)),
        DataType::Utf8View => Value::Text(column.as_string_view().value(row).to_owned()),
        DataType::BinaryView => Value::Binary(column.as_binary_view().value(row).to_owned()),
        DataType::Struct(_) => Value::Struct(
            column
                .as_struct()
                .columns()
                .iter()
                .map(|field| value_at(field, row))
                .collect(),
        ),
        _ => {
            let elements = column.as_list::<i32>().value(row);
            Value::List(
                (0..elements.len())
                    .map(|at| value_at(&elements, at))
                    .collect(),
            )
        }
    }
}

pub fn from_values<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    layout: &DataType,
) -> Result<ArrayRef> {
    let values: Vec<&Value> = values.into_iter().collect();
    macro_rules! each {
        ($variant:ident($inner:ident) => $outcome:expr) => {
            collect(values.iter().map(|value| {
                if let Value::$variant($inner) = value {
                    Some($outcome)
                } else {
                    None
                }
            }))
        };
    }
    match layout {
        DataType::Boolean => each!(Boolean(value) => *value),
        DataType::Int64 => each!(Integer(value) => *value),
        DataType::Decimal128(..) => each!(Wide(value) => *value),
        DataType::Float64 => each!(Double(bits) => f64::from_bits(*bits)),
        DataType::Utf8View => each!(Text(text) => text.as_str()),
        DataType::Struct(fields) => {
            let field = |at: usize| {
                values.iter().map(move |row| {
                    if let Value::Struct(row) = row {
                        &row[at]
                    } else {
                        &Value::Null
                    }
                })
            };
            let columns = fields
                .iter()
                .enumerate()
                .map(|(at, own)| from_values(field(at).collect::<Vec<_>>(), own.data_type()));
            let nulls: NullBuffer = values.iter().map(|value| **value != Value::Null).collect();
            Ok(nested::structure(
                columns.collect::<Result<_>>()?,
                Some(nulls),
            ))
        }
        DataType::List(element) => {
            let (mut shape, mut elements) = (Shape::new(values.len()), vec![]);
            for value in values {
                match value {
                    Value::List(list) => shape.push(list.len()).map(|()| elements.extend(list))?,
                    _ => shape.push_null(),
                }
            }
            Ok(shape.around(from_values(elements, element.data_type())?))
        }
        _ => each!(Binary(bytes) => bytes.clone()),
    }
}

/// The one row of `single`, so many times.
pub fn repeated(single: &ArrayRef, rows: usize) -> Result<ArrayRef> {
    if rows == 1 {
        Ok(single.clone())
    } else {
        super::take(single, &super::indices(vec![0; rows]))
    }
}
