//! `=`, `<` and the other comparisons, of two operands with one layout.
//!
//! Arrow's kernels compare bits, so they are given values in the form that [keys](crate::key)
//! have. The commonest comparisons have loops of their own, which use wider instructions.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::kernels::cmp;
use arrow::datatypes::DataType;
use mrsql_base::Result;
use mrsql_planner::expr::Comparison;

use crate::key::{Key, normalized};
use crate::simd::{test_each, test_pairs};
use crate::text::is_inline;
use crate::typed::Element;
use crate::vector::Vector;

/// Compares row by row. The result has one row if both operands are constants.
pub fn compare(left: &Vector, comparison: Comparison, right: &Vector) -> Result<BooleanArray> {
    let quick = if left.constant {
        compare_quickly(right, comparison.mirrored(), left)
    } else {
        compare_quickly(left, comparison, right)
    };
    if let Some(result) = quick {
        return Ok(result);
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
    Ok(kernel(&comparable(left)?, &comparable(right)?)?)
}

/// An operand that Arrow's kernels compare as SQL compares this one.
fn comparable(operand: &Vector) -> Result<Vector> {
    let array: ArrayRef = match operand.array.data_type() {
        DataType::List(_) | DataType::Struct(_) => match Key::whole(&operand.array)? {
            Key::Words(words) => Arc::new(words),
            Key::Text(text) => Arc::new(text),
        },
        _ => normalized(&operand.array),
    };
    Ok(Vector {
        array,
        constant: operand.constant,
    })
}

/// The tests that have loops. Each comparison is one of them or its negation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Equal,
    Less,
    Greater,
}

/// Compares a column of integers with any operand, or a column of text for equality with a short
/// constant. It gives `None` for all else.
fn compare_quickly(
    column: &Vector,
    comparison: Comparison,
    other: &Vector,
) -> Option<BooleanArray> {
    if column.constant || (other.constant && other.array.is_null(0)) {
        return None;
    }
    let (test, is_negated) = match comparison {
        Comparison::Equal => (Test::Equal, false),
        Comparison::NotEqual => (Test::Equal, true),
        Comparison::Less => (Test::Less, false),
        Comparison::GreaterOrEqual => (Test::Less, true),
        Comparison::Greater => (Test::Greater, false),
        Comparison::LessOrEqual => (Test::Greater, true),
        Comparison::NotDistinct => return None,
    };
    let bits = match column.array.data_type() {
        DataType::Int64 => {
            test_integers(i64::reader(&column.array), test, i64::reader(&other.array))
        }
        DataType::Utf8View if test == Test::Equal && other.constant => {
            equals_short_text(&column.array, &other.array)?
        }
        _ => return None,
    };
    let bits = if is_negated { !&bits } else { bits };
    let nulls = if other.constant {
        column.array.nulls().cloned()
    } else {
        NullBuffer::union(column.array.nulls(), other.array.nulls())
    };
    Some(BooleanArray::new(bits, nulls))
}

/// `right` has a value for each row of `left`, or one for all.
fn test_integers(left: &[i64], test: Test, right: &[i64]) -> BooleanBuffer {
    match (test, right) {
        (Test::Equal, &[constant]) => test_each(left, |value| value == constant),
        (Test::Less, &[constant]) => test_each(left, |value| value < constant),
        (Test::Greater, &[constant]) => test_each(left, |value| value > constant),
        (Test::Equal, _) => test_pairs(left, right, |left, right| left == right),
        (Test::Less, _) => test_pairs(left, right, |left, right| left < right),
        (Test::Greater, _) => test_integers(right, Test::Less, left),
    }
}

/// A short text lies wholly in its view, so only the views need be compared.
fn equals_short_text(column: &ArrayRef, constant: &ArrayRef) -> Option<BooleanBuffer> {
    let wanted = constant.as_string_view().views()[0];
    if !is_inline(wanted) {
        return None;
    }
    let views = column.as_string_view().views();
    Some(test_each(views, |view| view == wanted))
}
