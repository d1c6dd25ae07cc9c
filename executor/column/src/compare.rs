//! Comparisons of two columns with one layout.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::kernels::cmp;
use arrow::datatypes::DataType;
use mrsql_base::Result;
use mrsql_planner::expr::Comparison;

use super::Vector;
use crate::key::{Key, normalized};
use crate::text::INLINE;
use crate::typed::Element;
use crate::{test_each, test_pairs};

pub fn compare(left: &Vector, comparison: Comparison, right: &Vector) -> Result<BooleanArray> {
    if let Some(bits) =
        quickly(left, comparison, right).or_else(|| quickly(right, comparison.mirrored(), left))
    {
        let nulls = if right.constant {
            left.array.nulls().cloned()
        } else if left.constant {
            right.array.nulls().cloned()
        } else {
            NullBuffer::union(left.array.nulls(), right.array.nulls())
        };
        return Ok(BooleanArray::new(bits, nulls));
    }
    let kernel = match comparison {
        Comparison::Equal => cmp::eq,
        Comparison::NotEqual => cmp::neq,
        Comparison::Less => cmp::lt,
        Comparison::LessOrEqual => cmp::lt_eq,
        Comparison::Greater => cmp::gt,
        Comparison::GreaterOrEqual => cmp::gt_eq,
        Comparison::NotDistinct => cmp::not_distinct,
    };
    let comparable = |side: &Vector| {
        Ok::<_, mrsql_base::Error>(Vector {
            array: comparable(&side.array)?,
            ..*side
        })
    };
    Ok(kernel(&comparable(left)?, &comparable(right)?)?)
}

/// The commonest comparisons, with vector instructions that Arrow's own kernels are not compiled for.
fn quickly(left: &Vector, comparison: Comparison, right: &Vector) -> Option<BooleanBuffer> {
    if left.constant
        || (right.constant && right.array.is_null(0))
        || comparison == Comparison::NotDistinct
    {
        return None;
    }
    let (is_equality, is_negated) = (
        !comparison.orders(),
        matches!(
            comparison,
            Comparison::NotEqual | Comparison::GreaterOrEqual | Comparison::LessOrEqual
        ),
    );
    let is_less = matches!(comparison, Comparison::Less | Comparison::GreaterOrEqual);
    let bits = match left.array.data_type() {
        DataType::Int64 => match (i64::reader(&left.array), i64::reader(&right.array)) {
            (values, &[limit]) if is_equality => test_each(values, |value| value == limit),
            (values, &[limit]) if is_less => test_each(values, |value| value < limit),
            (values, &[limit]) => test_each(values, |value| value > limit),
            (ours, theirs) if is_equality => test_pairs(ours, theirs, |a, b| a == b),
            (ours, theirs) => test_pairs(
                if is_less { ours } else { theirs },
                if is_less { theirs } else { ours },
                |a, b| a < b,
            ),
        },
        DataType::Utf8View if is_equality && right.constant => {
            let wanted = Some(right.array.as_string_view().views()[0])
                .filter(|view| *view as u32 as usize <= INLINE)?;
            test_each(left.array.as_string_view().views(), |view| view == wanted)
        }
        _ => return None,
    };
    Some(if is_negated { !&bits } else { bits })
}

/// A column that Arrow's kernels compare as SQL does.
fn comparable(column: &ArrayRef) -> Result<ArrayRef> {
    match column.data_type() {
        DataType::List(_) | DataType::Struct(_) => Key::whole(column)?.restore(&DataType::Utf8View),
        _ => Ok(normalized(column)),
    }
}
