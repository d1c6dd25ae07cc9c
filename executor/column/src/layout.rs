//! The Arrow type that holds each SQL type inside the engine.
//!
//! Many SQL types share one Arrow type, since kernels need only know how values are stored.
//! Intervals are the exception. They are stored as 128-bit integers, like long decimals, but are
//! equal by another rule: `1 day` equals `24 hours`. So a column of intervals carries a type of
//! its own, by which [keys](crate::key) recognise it at any depth of a list or a struct.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, AsArray, new_null_array};
use arrow::datatypes::{DataType, Decimal128Type};
use mrsql_planner::{Layout, Type};

use crate::nested::{self, Lists};

/// The type of [packed](mrsql_planner::Interval::pack) intervals. The scale is only a label:
/// no decimal that mrsql reads or makes has a negative one.
pub(crate) const INTERVAL: DataType = DataType::Decimal128(38, -1);

/// The Arrow type of the engine's columns of this SQL type.
pub fn data_type(ty: &Type) -> DataType {
    match (ty.layout(), ty) {
        (_, Type::Interval) => INTERVAL,
        (Layout::Boolean, _) => DataType::Boolean,
        (Layout::Integer, _) => DataType::Int64,
        (Layout::Wide, _) => Decimal128Type::DATA_TYPE,
        (Layout::Double, _) => DataType::Float64,
        (Layout::Text, _) => DataType::Utf8View,
        (Layout::Binary, _) => DataType::BinaryView,
        (_, Type::Struct(fields)) => {
            let field_types = fields.iter().map(|(_, ty)| data_type(ty));
            DataType::Struct(nested::fields(field_types))
        }
        _ => DataType::new_list(data_type(&element_type(ty)), true),
    }
}

/// The type of a list's elements, or of a map's entries.
pub(crate) fn element_type(ty: &Type) -> Type {
    ty.element().unwrap_or(Type::Null)
}

/// A column of this type in which every row is NULL.
pub fn nulls(ty: &Type, rows: usize) -> ArrayRef {
    new_null_array(&data_type(ty), rows)
}

/// Gives a kernel's result the [`data_type`] of its SQL type. No value is copied.
///
/// A kernel builds intervals as plain 128-bit integers. Whoever calls the kernel knows what they
/// are, and must label them before they meet other columns.
pub fn labelled(column: ArrayRef, ty: &Type) -> ArrayRef {
    if !ty.holds_intervals() {
        return column;
    }
    match ty {
        Type::Interval => {
            let packed = column.as_primitive::<Decimal128Type>().clone();
            Arc::new(packed.with_data_type(INTERVAL))
        }
        Type::Struct(fields) => {
            let children = column.as_struct().columns().iter().zip(fields.iter());
            let children = children.map(|(child, (_, ty))| labelled(child.clone(), ty));
            nested::structure(children.collect(), column.nulls().cloned())
        }
        _ => {
            let lists = Lists::of(&column);
            lists.around(labelled(lists.elements.clone(), &element_type(ty)))
        }
    }
}
