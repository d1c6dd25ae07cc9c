//! Rows that are read in several places, such as those of a `WITH` query. They become a shared plan if they can.

use std::collections::BTreeSet;

use crate::column::Column;
use crate::estimate;
use crate::plan::{Node, Plan, Shared, Source};

/// Hands out plans that all give the same rows, each with columns of its own.
pub(crate) struct Reusable {
    /// What each reader gets a copy of: a read of the shared plan, or the whole plan if it cannot be shared.
    plan: Plan,
    columns: Vec<Column>,
}

impl Reusable {
    /// Adds the plan to the query's `shared` ones. But a plan that depends on its surroundings cannot be computed just
    /// once, and is copied to each place instead.
    pub fn new(
        columns: Vec<Column>,
        plan: Plan,
        pinned: bool,
        shared: &mut Vec<Shared>,
    ) -> Reusable {
        if !plan.outer_columns().is_empty() || reads_enclosing_recursion(&plan) {
            return Reusable { plan, columns };
        }
        let source = Source::Shared {
            index: shared.len(),
            estimated_rows: estimate::rows(&plan),
        };
        let read_columns: Vec<Column> = columns.iter().map(Column::twin).collect();
        shared.push(Shared {
            plan,
            columns,
            pinned,
        });
        Reusable {
            plan: Plan::read(source, &read_columns),
            columns: read_columns,
        }
    }

    /// A plan for one more reader, and its columns.
    pub fn instance(&self) -> (Plan, Vec<Column>) {
        let (plan, mut twins) = self.plan.duplicate(&self.columns);
        // A twin is named as the plan names it, and the reader knows it by its alias.
        for (twin, column) in twins.iter_mut().zip(&self.columns) {
            *twin = twin.shown_as(column.name());
        }
        (plan, twins)
    }

    /// The same rows, with only the columns at these positions.
    pub(super) fn select(self, positions: impl Iterator<Item = usize>) -> Reusable {
        Reusable {
            columns: positions
                .map(|position| self.columns[position].clone())
                .collect(),
            plan: self.plan,
        }
    }
}

/// Whether the plan reads the rounds of a recursion that is not itself within the plan.
fn reads_enclosing_recursion(plan: &Plan) -> bool {
    let mut unresolved = BTreeSet::new();
    // Inputs are visited first, so a recursion comes after every read of it.
    plan.visit(&mut |node| {
        unresolved.extend(node.recursion_read());
        if let Node::Recursion { id, .. } = node {
            unresolved.remove(id);
        }
    });
    !unresolved.is_empty()
}
