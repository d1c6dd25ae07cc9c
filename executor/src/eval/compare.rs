//! Comparisons of two columns with one layout.

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::compute::kernels::cmp;
use arrow::datatypes::DataType;
use mrsql_planner::expr::Comparison;

use super::Vector;
use crate::Result;
use crate::column::key::{Key, normalized};

pub fn compare(left: &Vector, comparison: Comparison, right: &Vector) -> Result<BooleanArray> {
    let kernel = match comparison {
        Comparison::Equal => cmp::eq,
        Comparison::NotEqual => cmp::neq,
        Comparison::Less => cmp::lt,
        Comparison::LessOrEqual => cmp::lt_eq,
        Comparison::Greater => cmp::gt,
        Comparison::GreaterOrEqual => cmp::gt_eq,
        Comparison::NotDistinct => cmp::not_distinct,
    };
    let comparable = |side: &Vector| Ok::<_, crate::Error>(Vector { array: comparable(&side.array)?, ..*side });
    Ok(kernel(&comparable(left)?, &comparable(right)?)?)
}

/// A column that Arrow's kernels compare as SQL does.
fn comparable(column: &ArrayRef) -> Result<ArrayRef> {
    match column.data_type() {
        DataType::List(_) | DataType::Struct(_) => Key::whole(column)?.restore(&DataType::Utf8View),
        _ => Ok(normalized(column)),
    }
}
