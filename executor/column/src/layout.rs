//! The Arrow type that holds each SQL type.

use arrow::array::{ArrayRef, ArrowPrimitiveType, new_null_array};
use arrow::datatypes::{DataType, Decimal128Type};
use mrsql_planner::{Layout, Type};

use crate::nested;

pub fn data_type(ty: &Type) -> DataType {
    match (ty.layout(), ty) {
        (Layout::Boolean, _) => DataType::Boolean,
        (Layout::Integer, _) => DataType::Int64,
        (Layout::Wide, _) => Decimal128Type::DATA_TYPE,
        (Layout::Double, _) => DataType::Float64,
        (Layout::Text, _) => DataType::Utf8View,
        (Layout::Binary, _) => DataType::BinaryView,
        (_, Type::Struct(fields)) => {
            DataType::Struct(nested::fields(fields.iter().map(|(_, ty)| data_type(ty))))
        }
        _ => DataType::new_list(data_type(&ty.element().unwrap_or(Type::Null)), true),
    }
}

pub fn nulls(ty: &Type, rows: usize) -> ArrayRef {
    new_null_array(&data_type(ty), rows)
}
