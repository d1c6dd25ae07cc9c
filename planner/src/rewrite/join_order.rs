//! Orders inner joins, and puts the smaller side of every join on the right, where it is built into a hash table.
//!
//! A tree of inner joins is taken apart into a [`JoinGraph`]: the inputs and the conditions. It is put together again
//! greedily. Each step joins the two inputs, among those that a condition connects, whose result is estimated to be
//! smallest. So a fact table meets its most selective dimension first.

use std::collections::BTreeMap;

use crate::estimate;
use crate::expr::{ColumnSet, Expr};
use crate::join_keys::has_key;
use crate::plan::{JoinKind, Node, Plan};

/// A join that must remember which right rows matched cannot be broadcast. Its shuffle pays only when the right side is
/// this many times smaller than the left.
const MIRROR_RATIO: f64 = 3.0;
/// A right side with fewer rows is cheap to build, however small the left side is.
const CHEAP_BUILD_ROWS: f64 = 100_000.0;

pub(super) fn order_joins(plan: Plan) -> Plan {
    if plan.node.inner_join_conditions().is_none() {
        let mut plan = plan.map_inputs(order_joins);
        mirror_if_cheaper(&mut plan);
        return plan;
    }
    let mut graph = JoinGraph::default();
    graph.add(plan);
    while graph.inputs.len() > 1 {
        let best = graph.best_candidate();
        graph.join(&best);
    }
    graph.inputs.remove(0).plan
}

/// Plans that are still to be joined, and the conditions that are still to be placed.
#[derive(Default)]
struct JoinGraph {
    inputs: Vec<Input>,
    conditions: Vec<Condition>,
}

struct Input {
    plan: Plan,
    columns: ColumnSet,
    rows: f64,
}

struct Condition {
    expr: Expr,
    columns: ColumnSet,
}

/// Two positions in [`JoinGraph::inputs`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    earlier: usize,
    later: usize,
}

/// A join that could be made next.
struct Candidate {
    pair: Pair,
    rows: f64,
    /// The pairs of rows that the join must look at.
    cost: f64,
}

impl JoinGraph {
    /// Adds the inputs and the conditions of a tree of inner joins.
    fn add(&mut self, plan: Plan) {
        let Node::Join {
            kind: JoinKind::Inner,
            conditions,
        } = plan.node
        else {
            let plan = order_joins(plan);
            self.inputs.push(Input {
                columns: plan.columns(),
                rows: estimate::rows(&plan),
                plan,
            });
            return;
        };
        for expr in conditions {
            let columns = expr.columns();
            self.conditions.push(Condition { expr, columns });
        }
        for input in plan.inputs {
            self.add(input);
        }
    }

    fn best_candidate(&self) -> Candidate {
        let connected = self.connected_pairs();
        let candidates = connected
            .iter()
            .map(|(pair, conditions)| self.candidate(*pair, conditions));
        match candidates.min_by(|a, b| a.cost.total_cmp(&b.cost)) {
            Some(cheapest) => cheapest,
            None => self.candidate(self.two_smallest(), &[]),
        }
    }

    /// Each pair of inputs that has conditions over just those two.
    fn connected_pairs(&self) -> BTreeMap<Pair, Vec<&Expr>> {
        let mut pairs: BTreeMap<Pair, Vec<&Expr>> = BTreeMap::new();
        for condition in &self.conditions {
            let is_used = |position: &usize| {
                !condition
                    .columns
                    .is_disjoint(&self.inputs[*position].columns)
            };
            let used: Vec<usize> = (0..self.inputs.len()).filter(is_used).collect();
            if let [earlier, later] = used[..] {
                let between = pairs.entry(Pair { earlier, later }).or_default();
                between.push(&condition.expr);
            }
        }
        pairs
    }

    /// The least harmful cross join.
    fn two_smallest(&self) -> Pair {
        let mut by_size: Vec<usize> = (0..self.inputs.len()).collect();
        by_size.sort_by(|a, b| self.inputs[*a].rows.total_cmp(&self.inputs[*b].rows));
        Pair {
            earlier: by_size[0].min(by_size[1]),
            later: by_size[0].max(by_size[1]),
        }
    }

    fn candidate(&self, pair: Pair, conditions: &[&Expr]) -> Candidate {
        let left = &self.inputs[pair.earlier];
        let right = &self.inputs[pair.later];
        let conditions = conditions.iter().copied();
        let rows = estimate::join_rows(left.rows, right.rows, &right.columns, conditions.clone());
        let cost = if has_key(conditions, &right.columns) {
            rows
        } else {
            left.rows * right.rows
        };
        Candidate { pair, rows, cost }
    }

    /// Replaces two inputs with their join, which takes every condition that it has the columns for.
    fn join(&mut self, candidate: &Candidate) {
        let mut right = self.inputs.remove(candidate.pair.later);
        let mut left = self.inputs.remove(candidate.pair.earlier);
        if right.rows > left.rows {
            std::mem::swap(&mut left, &mut right);
        }
        let columns = &left.columns | &right.columns;
        let ready = self
            .conditions
            .extract_if(.., |condition| condition.columns.is_subset(&columns));
        let conditions = ready.map(|condition| condition.expr).collect();
        let joined = Input {
            plan: left.plan.join(right.plan, JoinKind::Inner, conditions),
            columns,
            rows: candidate.rows,
        };
        self.inputs.insert(candidate.pair.earlier, joined);
    }
}

/// Exchanges the sides of an outer, semi or anti join, if that makes it cheaper.
fn mirror_if_cheaper(plan: &mut Plan) {
    let Node::Join { kind, conditions } = &mut plan.node else {
        return;
    };
    let Some(mirrored) = kind.mirrored() else {
        return;
    };
    let left_rows = estimate::rows(&plan.inputs[0]);
    let right_rows = estimate::rows(&plan.inputs[1]);
    let has_key = has_key(conditions.iter(), &plan.inputs[1].columns());
    let is_cheaper = if !kind.tracks_right() {
        // The mirror image needs a shuffle.
        has_key && right_rows > left_rows * MIRROR_RATIO && right_rows > CHEAP_BUILD_ROWS
    } else if !mirrored.tracks_right() {
        // The mirror image needs none. And without a key, that shuffle would send everything to one task.
        !has_key || left_rows < right_rows * MIRROR_RATIO
    } else {
        right_rows > left_rows
    };
    if is_cheaper {
        *kind = mirrored;
        plan.inputs.reverse();
    }
}
