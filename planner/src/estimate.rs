//! Guesses at sizes, for ordering joins and choosing partition counts. No result depends on them.

use crate::expr::{ColumnSet, Comparison, Op};
use crate::plan::{JoinKind, Node, Plan, Source};
use crate::{Column, Expr, Layout, Value};

/// The share of rows that a condition is taken to keep when nothing is known.
const UNKNOWN_SHARE: f64 = 0.25;
const UNKNOWN_EQUAL_SHARE: f64 = 0.05;
const LIST_LENGTH: f64 = 8.0;
const RECURSION_ROWS: f64 = 10_000.0;
const TEXT_BYTES: f64 = 20.0;

pub fn rows(plan: &Plan) -> f64 {
    let input = |at: usize| rows(&plan.inputs[at]);
    let rows = match &plan.node {
        Node::Read {
            source: Source::Table(table),
            ..
        } => table.estimated_rows,
        Node::Read {
            source: Source::Shared { estimated_rows, .. },
            ..
        } => *estimated_rows,
        Node::Read {
            source: Source::Rounds { .. },
            ..
        } => RECURSION_ROWS,
        Node::Values { rows, .. } => rows.len() as f64,
        Node::Filter(conditions) => input(0) * share_of_all(conditions),
        Node::Unnest(_) => input(0) * LIST_LENGTH,
        Node::Expand { variants, .. } => input(0) * variants.len() as f64,
        Node::Aggregate(grouping) => {
            let input = input(0);
            let values = grouping
                .keys
                .iter()
                .map(|(_, key)| distinct(key).unwrap_or(input.powf(0.8)));
            values.product::<f64>().min(input)
        }
        Node::Limit(limit) => input(0).min(limit.count.map_or(f64::MAX, |count| count as f64)),
        Node::Union { .. } => plan.inputs.iter().map(rows).sum(),
        Node::Recursion { .. } => input(0) * LIST_LENGTH,
        Node::Join { kind, conditions } => {
            let (left, right) = (input(0), input(1));
            let pairs = join_rows(left, right, &plan.inputs[1].columns(), conditions.iter());
            match kind {
                JoinKind::Inner => pairs,
                JoinKind::Left => pairs.max(left),
                JoinKind::Right => pairs.max(right),
                JoinKind::Full => pairs.max(left + right),
                JoinKind::Semi => pairs.min(left),
                JoinKind::RightSemi => pairs.min(right),
                JoinKind::Anti => left / 2.0,
                JoinKind::RightAnti => right / 2.0,
                JoinKind::Mark(_) => left,
            }
        }
        _ => input(0),
    };
    rows.clamp(1.0, 1e30)
}

/// The bytes that one row of these columns takes.
pub fn width<'a>(columns: impl IntoIterator<Item = &'a Column>) -> f64 {
    let bytes = |column: &Column| match column.ty().layout() {
        Layout::Boolean => 1.0,
        Layout::Integer | Layout::Double => 8.0,
        Layout::Wide => 16.0,
        Layout::Text | Layout::Binary => 16.0 + column.statistics().bytes.unwrap_or(TEXT_BYTES),
        Layout::List | Layout::Struct => 64.0,
    };
    columns.into_iter().map(bytes).sum::<f64>().max(1.0)
}

/// The sides of an equality between the two inputs of a join: the left input's, then the right's.
pub fn join_key<'a>(
    condition: &'a Expr,
    right_columns: &ColumnSet,
) -> Option<(&'a Expr, &'a Expr)> {
    let Op::Compare(Comparison::Equal | Comparison::NotDistinct) = condition.op else {
        return None;
    };
    let (a, b) = (&condition.args[0], &condition.args[1]);
    [(a, b), (b, a)].into_iter().find(|(left, right)| {
        let (ours, theirs) = (left.columns(), right.columns());
        !ours.is_empty()
            && !theirs.is_empty()
            && ours.is_disjoint(right_columns)
            && theirs.is_subset(right_columns)
    })
}

pub fn join_rows<'a>(
    left: f64,
    right: f64,
    right_columns: &ColumnSet,
    conditions: impl Iterator<Item = &'a Expr>,
) -> f64 {
    let (keys, others): (Vec<_>, Vec<_>) =
        conditions.partition(|condition| join_key(condition, right_columns).is_some());
    let (ours, theirs): (Vec<_>, Vec<_>) = keys
        .iter()
        .filter_map(|key| join_key(key, right_columns))
        .unzip();
    // Each value of the side with fewer values is taken to occur on the other side. A key cannot have more
    // values than the smaller table has rows if, as is usual, it is that table's own.
    let table_rows = |keys: &[&Expr], rows: f64| {
        let tables = keys.iter().map(|key| {
            key.as_column()
                .and_then(|column| column.statistics().table_rows)
        });
        tables
            .map(|table| table.unwrap_or(rows))
            .fold(1.0, f64::max)
    };
    let smaller_table = table_rows(&ours, left).min(table_rows(&theirs, right));
    let values = ours
        .iter()
        .zip(&theirs)
        .map(|(a, b)| match (distinct(a), distinct(b)) {
            (Some(a), Some(b)) => a.max(b).min(smaller_table.max(a.min(b))),
            (a, b) => a.or(b).unwrap_or(smaller_table),
        });
    let values: Vec<f64> = values.collect();
    let combinations = values
        .iter()
        .product::<f64>()
        .min(values.iter().copied().fold(smaller_table, f64::max));
    (left * right / combinations.max(1.0) * 0.5_f64.powi(others.len() as i32)).max(1.0)
}

fn distinct(expr: &Expr) -> Option<f64> {
    match &expr.op {
        Op::Column(column) => column.statistics().distinct,
        Op::Literal(_) => Some(1.0),
        Op::Cast => distinct(&expr.args[0]),
        _ => None,
    }
}

fn share_of_all(conditions: &[Expr]) -> f64 {
    // Two bounds on one column make one range, not two independent tests.
    let mut ranges = std::collections::BTreeMap::<&Column, f64>::new();
    let mut kept = 1.0;
    for condition in conditions {
        match (condition.as_column_test(), range_share(condition)) {
            (Some((column, ..)), Some(share)) => {
                *ranges.entry(column).or_insert(1.0) -= 1.0 - share
            }
            _ => kept *= share(condition),
        }
    }
    ranges
        .values()
        .map(|share| share.max(0.001))
        .product::<f64>()
        * kept
}

fn range_share(condition: &Expr) -> Option<f64> {
    let (column, comparison, value) = condition.as_column_test().filter(|test| test.1.orders())?;
    let (least, greatest) = column
        .statistics()
        .range
        .filter(|range| range.1 > range.0)?;
    let below = Some((value.as_f64()? - least) / (greatest - least))
        .filter(|share| share.is_finite())?
        .clamp(0.0, 1.0);
    Some(
        if matches!(comparison, Comparison::Less | Comparison::LessOrEqual) {
            below
        } else {
            1.0 - below
        },
    )
}

pub fn share(condition: &Expr) -> f64 {
    let one_value = || {
        condition
            .args
            .iter()
            .filter(|arg| arg.as_literal().is_none())
            .find_map(distinct)
            .map_or(UNKNOWN_EQUAL_SHARE, |values| 1.0 / values.max(1.0))
    };
    match &condition.op {
        Op::Literal(value) => f64::from(*value == Value::Boolean(true)),
        Op::And => share_of_all(&condition.args),
        Op::Or => {
            1.0 - condition
                .args
                .iter()
                .map(|term| 1.0 - share(term))
                .product::<f64>()
        }
        Op::Not => 1.0 - share(&condition.args[0]),
        Op::IsNull => UNKNOWN_EQUAL_SHARE,
        Op::In(values) => (one_value() * values.len() as f64).min(0.9),
        Op::Compare(Comparison::Equal | Comparison::NotDistinct) => one_value(),
        Op::Compare(Comparison::NotEqual) => 1.0 - one_value().min(0.5),
        Op::Compare(_) => range_share(condition).unwrap_or(0.5),
        Op::Call(_) => UNKNOWN_SHARE / 2.0,
        _ => UNKNOWN_SHARE,
    }
}
