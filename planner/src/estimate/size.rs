//! How many rows a plan gives, worked out from the scans upward, and how many bytes a row takes.

use super::join::join_rows;
use super::selectivity::{distinct_values, selectivity_of_all};
use crate::column::Column;
use crate::expr::Expr;
use crate::plan::{Grouping, JoinKind, Node, Plan, Source};
use crate::types::Layout;

/// The elements that a list is taken to have.
const LIST_LENGTH: f64 = 8.0;
/// The rounds that a recursion is taken to run.
const RECURSION_ROUNDS: f64 = 8.0;
/// The rows that one round of a recursion is taken to read.
const ROWS_PER_ROUND: f64 = 10_000.0;
/// A key without statistics is taken to have `rows` to this power different values: 63,000 in a million rows.
const UNKNOWN_KEY_EXPONENT: f64 = 0.8;
/// Keeps a product of many estimates finite.
const MOST_ROWS: f64 = 1e30;

/// The bytes that a text takes besides its characters.
const TEXT_HEADER_BYTES: f64 = 16.0;
/// The length of a text without statistics.
const TEXT_BYTES: f64 = 20.0;
/// The size of a list or a struct.
const NESTED_BYTES: f64 = 64.0;

/// The rows that the plan gives. It is never below 1, which would make any product of estimates vanish.
pub(crate) fn rows(plan: &Plan) -> f64 {
    let input_rows = || rows(&plan.inputs[0]);
    let estimate = match &plan.node {
        Node::Read { source, .. } => source_rows(source),
        Node::Values { rows, .. } => rows.len() as f64,
        Node::Filter(conditions) => filtered_rows(conditions, &plan.inputs[0]),
        Node::Unnest(_) => input_rows() * LIST_LENGTH,
        Node::Expand { variants, .. } => input_rows() * variants.len() as f64,
        Node::Aggregate(grouping) => groups(grouping, input_rows()),
        Node::Limit(limit) => match limit.count {
            Some(count) => input_rows().min(count as f64),
            None => input_rows(),
        },
        Node::Union { .. } => plan.inputs.iter().map(rows).sum(),
        Node::Recursion { .. } => input_rows() * RECURSION_ROUNDS,
        Node::Join { kind, conditions } => {
            joined_rows(kind, conditions, &plan.inputs[0], &plan.inputs[1])
        }
        Node::Compute(_)
        | Node::Window(_)
        | Node::Sort(_)
        | Node::Distribute { .. }
        | Node::Stream(_) => input_rows(),
    };
    estimate.clamp(1.0, MOST_ROWS)
}

fn source_rows(source: &Source) -> f64 {
    match source {
        Source::Table(table) => table.estimated_rows,
        Source::Shared { estimated_rows, .. } => *estimated_rows,
        Source::Rounds { .. } => ROWS_PER_ROUND,
    }
}

/// A condition whose tentative copy has run already drops next to nothing more.
fn filtered_rows(conditions: &[Expr], input: &Plan) -> f64 {
    let is_recheck = |condition: &Expr| {
        let has_copy = |node: &Node| {
            node.exprs()
                .iter()
                .any(|expr| expr.is_tentative_copy_of(condition))
        };
        !condition.is_infallible() && input.contains(&has_copy)
    };
    let first_tests = conditions.iter().filter(|condition| !is_recheck(condition));
    rows(input) * selectivity_of_all(first_tests)
}

/// Every combination of the keys' values is taken to occur, as far as there are rows for them.
fn groups(grouping: &Grouping, input_rows: f64) -> f64 {
    let mut combinations = 1.0;
    for (_, key) in &grouping.keys {
        combinations *= distinct_values(key).unwrap_or(input_rows.powf(UNKNOWN_KEY_EXPONENT));
    }
    combinations.min(input_rows)
}

fn joined_rows(kind: &JoinKind, conditions: &[Expr], left: &Plan, right: &Plan) -> f64 {
    let left_rows = rows(left);
    let right_rows = rows(right);
    let pairs = join_rows(left_rows, right_rows, &right.columns(), conditions);
    match kind {
        JoinKind::Inner => pairs,
        JoinKind::Left => pairs.max(left_rows),
        JoinKind::Right => pairs.max(right_rows),
        JoinKind::Full => pairs.max(left_rows + right_rows),
        JoinKind::Semi => pairs.min(left_rows),
        JoinKind::RightSemi => pairs.min(right_rows),
        JoinKind::Anti => left_rows / 2.0,
        JoinKind::RightAnti => right_rows / 2.0,
        JoinKind::Mark(_) => left_rows,
    }
}

/// The bytes that one row of these columns takes.
pub(crate) fn width<'a>(columns: impl IntoIterator<Item = &'a Column>) -> f64 {
    let bytes: f64 = columns.into_iter().map(value_bytes).sum();
    bytes.max(1.0)
}

fn value_bytes(column: &Column) -> f64 {
    match column.ty().layout() {
        Layout::Boolean => 1.0,
        Layout::Integer | Layout::Double => 8.0,
        Layout::Wide => 16.0,
        Layout::Text | Layout::Binary => {
            TEXT_HEADER_BYTES + column.statistics().bytes.unwrap_or(TEXT_BYTES)
        }
        Layout::List | Layout::Struct => NESTED_BYTES,
    }
}
