//! The share of rows that a condition keeps. Values are taken to be spread evenly, and columns to be independent.

use std::collections::BTreeMap;

use crate::column::Column;
use crate::expr::{Comparison, Expr, Op};
use crate::value::Value;

/// For a condition of which nothing is known.
const UNKNOWN: f64 = 0.25;
/// For a function such as `LIKE`, which is usually a search for something rare.
const UNKNOWN_CALL: f64 = 0.125;
/// For `=` or `IS NULL` on a column without statistics.
const UNKNOWN_EQUAL: f64 = 0.05;
/// For `<` and its like on a column without statistics.
const UNKNOWN_RANGE: f64 = 0.5;
/// Nobody writes an `IN` list to keep every row.
const MOST_FOR_LIST: f64 = 0.9;
/// Nor a `<>` to drop most of them.
const LEAST_FOR_NOT_EQUAL: f64 = 0.5;
/// Nor a range to keep none.
const LEAST_FOR_RANGE: f64 = 0.001;

/// The number of different values that an expression has, if statistics tell.
pub(super) fn distinct_values(expr: &Expr) -> Option<f64> {
    match &expr.op {
        Op::Column(column) => column.statistics().distinct,
        Op::Literal(_) => Some(1.0),
        Op::Cast => distinct_values(&expr.args[0]),
        _ => None,
    }
}

/// The share of rows that meet every condition.
///
/// Two bounds on one column make one range, not two independent tests. If `x` runs from 0 to 100, `x >= 40` drops 0.4
/// of the rows and `x < 50` drops another 0.5, which leaves 0.1, and not 0.6 * 0.5.
pub(super) fn selectivity_of_all<'a>(conditions: impl IntoIterator<Item = &'a Expr>) -> f64 {
    let mut ranges: BTreeMap<&Column, f64> = BTreeMap::new();
    let mut of_others = 1.0;
    for condition in conditions {
        match column_bound(condition) {
            Some(bound) => {
                let kept = ranges.entry(bound.column).or_insert(1.0);
                *kept -= 1.0 - bound.selectivity;
            }
            None => of_others *= selectivity(condition),
        }
    }
    let of_ranges: f64 = ranges
        .values()
        .map(|kept| kept.max(LEAST_FOR_RANGE))
        .product();
    of_ranges * of_others
}

fn selectivity(condition: &Expr) -> f64 {
    match &condition.op {
        Op::Literal(Value::Boolean(true)) => 1.0,
        Op::Literal(_) => 0.0,
        Op::And => selectivity_of_all(&condition.args),
        Op::Or => {
            let misses = condition.args.iter().map(|term| 1.0 - selectivity(term));
            1.0 - misses.product::<f64>()
        }
        Op::Not => 1.0 - selectivity(&condition.args[0]),
        Op::Tentative => selectivity(&condition.args[0]),
        Op::IsNull => UNKNOWN_EQUAL,
        Op::In(values) => (share_of_one_value(condition) * values.len() as f64).min(MOST_FOR_LIST),
        Op::Compare(Comparison::Equal | Comparison::NotDistinct) => share_of_one_value(condition),
        Op::Compare(Comparison::NotEqual) => {
            (1.0 - share_of_one_value(condition)).max(LEAST_FOR_NOT_EQUAL)
        }
        Op::Compare(_) => match column_bound(condition) {
            Some(bound) => bound.selectivity,
            None => UNKNOWN_RANGE,
        },
        Op::Call(_) => UNKNOWN_CALL,
        _ => UNKNOWN,
    }
}

/// The share of rows that have any one value of what the condition tests.
fn share_of_one_value(condition: &Expr) -> f64 {
    let mut tested = condition
        .args
        .iter()
        .filter(|arg| arg.as_literal().is_none());
    match tested.find_map(distinct_values) {
        Some(values) => 1.0 / values.max(1.0),
        None => UNKNOWN_EQUAL,
    }
}

/// A condition such as `x < 50`, on a column whose range is known.
struct ColumnBound<'a> {
    column: &'a Column,
    selectivity: f64,
}

fn column_bound(condition: &Expr) -> Option<ColumnBound<'_>> {
    let (column, comparison, value) = condition.as_column_test()?;
    let (least, greatest) = column.statistics().range?;
    let position = (value.as_f64()? - least) / (greatest - least);
    if greatest <= least || !position.is_finite() {
        return None;
    }
    let share_below = position.clamp(0.0, 1.0);
    let selectivity = match comparison {
        Comparison::Less | Comparison::LessOrEqual => share_below,
        Comparison::Greater | Comparison::GreaterOrEqual => 1.0 - share_below,
        Comparison::Equal | Comparison::NotEqual | Comparison::NotDistinct => return None,
    };
    Some(ColumnBound {
        column,
        selectivity,
    })
}
