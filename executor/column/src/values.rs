//! Between columns and single [`Value`]s, for constants, statistics and aggregates that keep one
//! row. It is too slow for work on every row, which goes through [`typed`](crate::typed).

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Decimal128Type, Fields, Float64Type, Int64Type};
use mrsql_base::Result;
use mrsql_planner::Value;

use crate::nested::{self, Shape};
use crate::typed::collect;

/// What one row of a column holds.
pub fn value_at(column: &dyn Array, row: usize) -> Value {
    if column.is_null(row) {
        return Value::Null;
    }
    match column.data_type() {
        DataType::Boolean => Value::Boolean(column.as_boolean().value(row)),
        DataType::Int64 => Value::Integer(column.as_primitive::<Int64Type>().value(row)),
        DataType::Decimal128(..) => Value::Wide(column.as_primitive::<Decimal128Type>().value(row)),
        DataType::Float64 => Value::double(column.as_primitive::<Float64Type>().value(row)),
        DataType::Utf8View => Value::Text(column.as_string_view().value(row).to_owned()),
        DataType::BinaryView => Value::Binary(column.as_binary_view().value(row).to_owned()),
        DataType::Struct(_) => {
            let fields = column.as_struct().columns().iter();
            Value::Struct(fields.map(|field| value_at(field, row)).collect())
        }
        _ => {
            let elements = column.as_list::<i32>().value(row);
            let values = (0..elements.len()).map(|index| value_at(&elements, index));
            Value::List(values.collect())
        }
    }
}

/// A column of this layout with a row for each value. A value of another layout becomes NULL.
pub fn from_values<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    layout: &DataType,
) -> Result<ArrayRef> {
    let values: Vec<&Value> = values.into_iter().collect();
    column_of(&values, layout)
}

fn column_of(values: &[&Value], layout: &DataType) -> Result<ArrayRef> {
    /// What each value holds if it is of this variant, and otherwise `None`.
    macro_rules! contents {
        ($variant:ident($inner:ident) => $content:expr) => {
            values.iter().map(|value| match value {
                Value::$variant($inner) => Some($content),
                _ => None,
            })
        };
    }
    match layout {
        DataType::Boolean => collect(contents!(Boolean(value) => *value)),
        DataType::Int64 => collect(contents!(Integer(value) => *value)),
        DataType::Decimal128(..) => {
            let wide: Decimal128Array = contents!(Wide(value) => *value).collect();
            Ok(Arc::new(wide.with_data_type(layout.clone())))
        }
        DataType::Float64 => collect(contents!(Double(bits) => f64::from_bits(*bits))),
        DataType::Utf8View => collect(contents!(Text(text) => text.as_str())),
        DataType::Struct(fields) => struct_column_of(values, fields),
        DataType::List(element) => list_column_of(values, element.data_type()),
        _ => collect(contents!(Binary(bytes) => bytes.clone())),
    }
}

fn struct_column_of(structs: &[&Value], fields: &Fields) -> Result<ArrayRef> {
    let mut columns = Vec::with_capacity(fields.len());
    for (index, field) in fields.iter().enumerate() {
        let field_values = structs.iter().map(|value| match value {
            Value::Struct(members) => &members[index],
            _ => &Value::Null,
        });
        columns.push(from_values(field_values, field.data_type())?);
    }
    let nulls: NullBuffer = structs.iter().map(|value| **value != Value::Null).collect();
    Ok(nested::structure(columns, Some(nulls)))
}

fn list_column_of(lists: &[&Value], element_layout: &DataType) -> Result<ArrayRef> {
    let mut shape = Shape::new(lists.len());
    let mut elements = vec![];
    for value in lists {
        if let Value::List(list) = value {
            shape.push(list.len())?;
            elements.extend(list);
        } else {
            shape.push_null();
        }
    }
    Ok(shape.around(column_of(&elements, element_layout)?))
}
