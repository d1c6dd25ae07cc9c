//! Orders inner joins greedily, smallest result first, and puts the smaller side of every join on the right.

use std::collections::BTreeSet;

use crate::Expr;
use crate::estimate::{self, join_key, join_rows};
use crate::expr::ColumnSet;
use crate::plan::{JoinKind, Node, Plan};

/// Exchanging the sides of an outer or semi join costs a shuffle, so it takes this much difference in size.
const MIRROR_RATIO: f64 = 3.0;

struct Part {
    plan: Plan,
    columns: ColumnSet,
    rows: f64,
}

pub fn order_joins(plan: Plan) -> Plan {
    if !matches!(
        plan.node,
        Node::Join {
            kind: JoinKind::Inner,
            ..
        }
    ) {
        return with_smaller_right(plan.map_inputs(order_joins));
    }
    let (mut parts, mut conditions) = (vec![], vec![]);
    flatten(plan, &mut parts, &mut conditions);
    let mut conditions: Vec<(ColumnSet, Expr)> = conditions
        .into_iter()
        .map(|term| (term.columns(), term))
        .collect();
    while parts.len() > 1 {
        let (first, second, rows) = best_pair(&parts, &conditions);
        let (later, earlier) = (parts.remove(second), parts.remove(first));
        let (left, right) = if later.rows > earlier.rows {
            (later, earlier)
        } else {
            (earlier, later)
        };
        let columns = &left.columns | &right.columns;
        let met = conditions
            .extract_if(.., |(used, _)| used.is_subset(&columns))
            .map(|(_, term)| term)
            .collect();
        parts.insert(
            first,
            Part {
                plan: left.plan.join(right.plan, JoinKind::Inner, met),
                columns,
                rows,
            },
        );
    }
    parts.remove(0).plan
}

fn flatten(mut plan: Plan, parts: &mut Vec<Part>, all: &mut Vec<Expr>) {
    if let Node::Join {
        kind: JoinKind::Inner,
        conditions,
    } = &mut plan.node
    {
        all.append(conditions);
        plan.inputs
            .into_iter()
            .for_each(|input| flatten(input, parts, all));
    } else {
        let plan = order_joins(plan);
        parts.push(Part {
            columns: plan.columns(),
            rows: estimate::rows(&plan),
            plan,
        });
    }
}

/// The positions of the two parts to join next, and the rows that gives.
fn best_pair(parts: &[Part], conditions: &[(ColumnSet, Expr)]) -> (usize, usize, f64) {
    let touched = |used: &ColumnSet| {
        (0..parts.len())
            .filter(|at| !used.is_disjoint(&parts[*at].columns))
            .collect()
    };
    let touched: Vec<Vec<usize>> = conditions.iter().map(|(used, _)| touched(used)).collect();
    let mut pairs: BTreeSet<Vec<usize>> = touched
        .iter()
        .filter(|parts| parts.len() == 2)
        .cloned()
        .collect();
    if pairs.is_empty() {
        let mut by_size: Vec<usize> = (0..parts.len()).collect();
        by_size.sort_by(|a, b| parts[*a].rows.total_cmp(&parts[*b].rows));
        pairs.insert(vec![by_size[0].min(by_size[1]), by_size[0].max(by_size[1])]);
    }
    let candidates = pairs.iter().map(|pair| {
        let (left, right) = (&parts[pair[0]], &parts[pair[1]]);
        let between = || {
            conditions
                .iter()
                .zip(&touched)
                .filter(|(_, parts)| *parts == pair)
                .map(|((_, term), _)| term)
        };
        let rows = join_rows(left.rows, right.rows, &right.columns, between());
        let has_key = between().any(|term| join_key(term, &right.columns).is_some());
        (
            if has_key {
                rows
            } else {
                left.rows * right.rows
            },
            (pair[0], pair[1], rows),
        )
    });
    candidates
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or((0, 1, 1.0), |(_, best)| best)
}

fn with_smaller_right(mut plan: Plan) -> Plan {
    if let Node::Join { kind, conditions } = &mut plan.node
        && let Some(mirrored) = kind.mirrored()
    {
        let (left, right) = (
            estimate::rows(&plan.inputs[0]),
            estimate::rows(&plan.inputs[1]),
        );
        let right_columns = plan.inputs[1].columns();
        let has_key = conditions
            .iter()
            .any(|term| join_key(term, &right_columns).is_some());
        let pays = match (kind.tracks_right(), mirrored.tracks_right()) {
            (false, _) => has_key && right > left * MIRROR_RATIO && right > 100_000.0,
            (true, false) => !has_key || left < right * MIRROR_RATIO,
            (true, true) => right > left,
        };
        if pays {
            *kind = mirrored;
            plan.inputs.reverse();
        }
    }
    plan
}
