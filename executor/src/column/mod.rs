//! Columns as the engine holds them: Arrow arrays in one of the few layouts of [`mrsql_planner::Layout`].
//!
//! A date, a timestamp and a short decimal are all `Int64` here, and the plan knows which. [`interchange`] converts
//! to and from Arrow's own types at the edges.

mod batch;
pub mod interchange;
pub mod key;
pub mod nested;
pub mod parse;
pub mod spell;
pub mod text;
pub mod time;
pub mod typed;
mod values;
mod vector;
mod wire;

use arrow::array::{ArrayRef, ArrowPrimitiveType, new_null_array};
use arrow::datatypes::{DataType, Decimal128Type};
use mrsql_planner::{Layout, Type};

pub use batch::{Batch, Emit, compact, concat, indices, take};
pub use values::{from_values, repeated, value_at};
pub use vector::{set_rows, test_each, test_pairs, vectorized};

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
