//! Removes the columns, operators and sorts that the result does not depend on.

use std::collections::BTreeSet;

use crate::expr::{ColumnSet, columns_of};
use crate::plan::{JoinKind, Node, Plan, Query, Source};

pub fn prune(query: &mut Query) {
    let mut pruner = Pruner {
        shared: vec![None; query.shared.len()],
    };
    query.plan = pruner.prune(
        std::mem::take(&mut query.plan),
        query.output.iter().cloned().collect(),
        true,
    );
    // Last first, so that all of a shared plan's readers have been seen.
    for (index, shared) in query.shared.iter_mut().enumerate().rev() {
        let plan = std::mem::take(&mut shared.plan);
        if let Some(positions) = pruner.shared[index].take() {
            shared.plan = pruner.prune(
                plan,
                positions
                    .iter()
                    .map(|at| shared.columns[*at].clone())
                    .collect(),
                true,
            );
        }
    }
}

struct Pruner {
    /// The positions that are read of each shared plan, if it is read at all.
    shared: Vec<Option<BTreeSet<usize>>>,
}

impl Pruner {
    /// `ordered` says whether anything above can tell the order of the rows.
    fn prune(&mut self, mut plan: Plan, mut wanted: ColumnSet, mut ordered: bool) -> Plan {
        let mut is_idle = false;
        match &mut plan.node {
            Node::Read { source, columns } => {
                columns.retain(|(_, column)| wanted.contains(column));
                if let Source::Shared { index, .. } = source {
                    self.shared[*index]
                        .get_or_insert_default()
                        .extend(columns.iter().map(|(at, _)| *at));
                }
            }
            Node::Compute(columns) => {
                columns.retain(|(column, _)| wanted.contains(column));
                is_idle = columns.is_empty();
            }
            Node::Window(window) => {
                window.calls.retain(|(column, _)| wanted.contains(column));
                (is_idle, ordered) = (window.calls.is_empty(), ordered || !window.calls.is_empty());
            }
            Node::Aggregate(grouping) => {
                grouping
                    .aggregates
                    .retain(|(column, _)| wanted.contains(column));
                ordered = grouping.aggregates.iter().any(|(_, call)| !call.combines);
                wanted.clear();
            }
            Node::Expand { columns, variants } => keep_wanted(columns, variants, &wanted),
            Node::Union { columns, sources } => {
                keep_wanted(columns, sources, &wanted);
                wanted = sources.iter().flatten().cloned().collect();
            }
            Node::Recursion { sources, .. } => wanted = sources.iter().flatten().cloned().collect(),
            Node::Join {
                kind: JoinKind::Mark(mark),
                ..
            } => is_idle = !wanted.contains(mark),
            Node::Sort(_) => is_idle = !ordered,
            Node::Limit(_) | Node::Stream(_) => ordered = true,
            Node::Values { .. }
            | Node::Filter(_)
            | Node::Unnest(_)
            | Node::Join { .. }
            | Node::Distribute { .. } => {}
        }
        if is_idle {
            return self.prune(plan.take_input(), wanted, ordered);
        }
        wanted.extend(columns_of(plan.node.exprs()));
        if let Node::Union { sources, .. } = &plan.node {
            let mut sources = sources.clone().into_iter();
            return plan.map_inputs(|input| {
                self.prune(
                    input,
                    sources.next().into_iter().flatten().collect(),
                    ordered,
                )
            });
        }
        plan.map_inputs(|input| self.prune(input, wanted.clone(), ordered))
    }
}

/// Drops the unwanted columns, and their entries in each row.
fn keep_wanted<T>(columns: &mut Vec<crate::Column>, rows: &mut [Vec<T>], wanted: &ColumnSet) {
    for row in rows {
        let mut columns = columns.iter();
        row.retain(|_| columns.next().is_some_and(|column| wanted.contains(column)));
    }
    columns.retain(|column| wanted.contains(column));
}
