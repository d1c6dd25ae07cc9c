//! Removes the columns, operators and sorts that the result does not depend on.
//!
//! The plan is walked from the top with a [`Demand`]: the columns that are wanted, and whether the order of the rows
//! can be told. Each operator drops what is not wanted of it, and passes on a demand that includes its own needs. In
//! `SELECT count(*) FROM (SELECT sal * 2 FROM emp ORDER BY ename)` nothing is sorted, nothing is multiplied, and the
//! scan reads no column.

use std::collections::{BTreeMap, BTreeSet};

use crate::column::Column;
use crate::expr::{ColumnSet, columns_of};
use crate::plan::{JoinKind, Node, Plan, Query};

pub(super) fn prune(query: &mut Query) {
    let mut pruner = Pruner::default();
    let plan = std::mem::take(&mut query.plan);
    query.plan = pruner.prune(plan, Demand::of_result(&query.output));
    // Last first, so that all of a shared plan's readers have been seen.
    for (index, shared) in query.shared.iter_mut().enumerate().rev() {
        let plan = std::mem::take(&mut shared.plan);
        let Some(positions) = pruner.shared_reads.remove(&index) else {
            continue;
        };
        let wanted = positions.iter().map(|position| &shared.columns[*position]);
        shared.plan = pruner.prune(plan, Demand::of_result(wanted));
    }
}

/// What the operators above need of a plan.
#[derive(Clone)]
struct Demand {
    columns: ColumnSet,
    is_ordered: bool,
}

impl Demand {
    fn of_result<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Demand {
        Demand {
            columns: columns.into_iter().cloned().collect(),
            is_ordered: true,
        }
    }

    /// Makes this, the demand on an operator, the demand on its inputs.
    fn pass_beneath(&mut self, node: &Node) {
        match node {
            Node::Aggregate(grouping) => {
                self.columns.clear();
                // The functions that have no partial states, such as `list`, are those that can tell the order.
                self.is_ordered = grouping.calls().any(|call| !call.combines);
            }
            Node::Recursion { sources, .. } => {
                self.columns = sources.iter().flatten().cloned().collect();
            }
            Node::Window(_) | Node::Limit(_) | Node::Stream(_) => self.is_ordered = true,
            _ => {}
        }
        self.columns.extend(columns_of(node.exprs()));
    }
}

#[derive(Default)]
struct Pruner {
    /// For each shared plan that is read at all, the positions of the columns that are read.
    shared_reads: BTreeMap<usize, BTreeSet<usize>>,
}

impl Pruner {
    fn prune(&mut self, mut plan: Plan, mut demand: Demand) -> Plan {
        drop_unwanted_columns(&mut plan.node, &demand.columns);
        if is_idle(&plan.node, &demand) {
            return self.prune(plan.take_input(), demand);
        }
        if let Some((index, columns)) = plan.node.as_shared_read() {
            let positions = self.shared_reads.entry(index).or_default();
            positions.extend(columns.iter().map(|(position, _)| *position));
        }
        if let Node::Union { sources, .. } = &plan.node {
            for (input, source) in plan.inputs.iter_mut().zip(sources) {
                let branch_demand = Demand {
                    columns: source.iter().cloned().collect(),
                    is_ordered: demand.is_ordered,
                };
                *input = self.prune(std::mem::take(input), branch_demand);
            }
            return plan;
        }
        demand.pass_beneath(&plan.node);
        plan.map_inputs(|input| self.prune(input, demand.clone()))
    }
}

/// Keys and unnested lists stay, wanted or not, because they decide how many rows there are.
fn drop_unwanted_columns(node: &mut Node, wanted: &ColumnSet) {
    match node {
        Node::Read { columns, .. } => columns.retain(|(_, column)| wanted.contains(column)),
        Node::Compute(computed) => computed.retain(|(column, _)| wanted.contains(column)),
        Node::Window(window) => window.calls.retain(|(column, _)| wanted.contains(column)),
        Node::Aggregate(grouping) => {
            grouping
                .aggregates
                .retain(|(column, _)| wanted.contains(column));
        }
        Node::Expand { columns, variants } => keep_wanted(columns, variants, wanted),
        Node::Union { columns, sources } => keep_wanted(columns, sources, wanted),
        _ => {}
    }
}

/// Drops the unwanted columns, and their entries in each row.
fn keep_wanted<T>(columns: &mut Vec<Column>, rows: &mut [Vec<T>], wanted: &ColumnSet) {
    for row in rows {
        let entries = std::mem::take(row);
        for (column, entry) in columns.iter().zip(entries) {
            if wanted.contains(column) {
                row.push(entry);
            }
        }
    }
    columns.retain(|column| wanted.contains(column));
}

/// Whether the operator's first input would do as well as the operator.
fn is_idle(node: &Node, demand: &Demand) -> bool {
    match node {
        Node::Compute(computed) => computed.is_empty(),
        Node::Window(window) => window.calls.is_empty(),
        Node::Sort(_) => !demand.is_ordered,
        Node::Join {
            kind: JoinKind::Mark(mark),
            ..
        } => !demand.columns.contains(mark),
        _ => false,
    }
}
