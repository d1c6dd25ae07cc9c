//! *Totals* are aggregates without `GROUP BY`, which give one row even from none.
//!
//! Grouped by the domain, they give no row for a value that finds nothing. A left join brings those values back, with
//! NULL for every aggregate. That is right for `sum` and `max`, but a `count` must be 0.

use crate::expr::Expr;
use crate::plan::{JoinKind, Node, Plan};

/// Whether the plan ends in an aggregation without keys.
pub(super) fn is_totals(plan: &Plan) -> bool {
    matches!(&plan.node, Node::Aggregate(grouping) if grouping.keys.is_empty())
}

/// Joins rows with their totals, which have been grouped by the domain.
pub(super) fn join_totals(rows: Plan, mut totals: Plan, conditions: Vec<Expr>) -> Plan {
    let mut counts = Vec::new();
    if let Node::Aggregate(grouping) = &mut totals.node {
        for (column, call) in &mut grouping.aggregates {
            if call.function.name != "count" {
                continue;
            }
            // The operators above keep their column, which is computed from a new one.
            let nullable = column.twin();
            let count = Expr::from(&nullable).or_else(Expr::integer(0));
            counts.push((std::mem::replace(column, nullable), count));
        }
    }
    rows.join(totals, JoinKind::Left, conditions)
        .compute(counts)
}
