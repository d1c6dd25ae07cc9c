//! A whole query: its main plan, its output, and the plans that it reads from several places.

use super::node::Node;
use super::tree::Plan;
use crate::column::Column;

/// What the binder makes of a `SELECT`.
#[derive(Clone, Debug)]
pub struct Query {
    /// The plan that gives the result's rows.
    pub plan: Plan,
    /// The result's columns, each shown under its output name.
    pub output: Vec<Column>,
    /// Subplans that are computed once and read from several places. Each reads only earlier ones.
    pub shared: Vec<Shared>,
    /// Whether the query takes whatever columns a table has, as `*` does.
    pub open_ended: bool,
}

/// A plan whose result is stored, such as that of a `WITH` query.
#[derive(Clone, Debug)]
pub struct Shared {
    /// The plan that gives the rows.
    pub plan: Plan,
    /// The columns that readers can ask for, by position.
    pub columns: Vec<Column>,
    /// Whether it must be computed once, even if repeating it looks cheaper: `AS MATERIALIZED`.
    pub pinned: bool,
}

impl Query {
    /// The shared plans, then the main one.
    pub(crate) fn plans(&self) -> impl Iterator<Item = &Plan> {
        let shared = self.shared.iter().map(|shared| &shared.plan);
        shared.chain([&self.plan])
    }

    /// The shared plans, then the main one, to be changed in place.
    pub fn plans_mut(&mut self) -> impl Iterator<Item = &mut Plan> {
        let shared = self.shared.iter_mut().map(|shared| &mut shared.plan);
        shared.chain([&mut self.plan])
    }

    /// Whether the query has a `TRANSFORM`.
    pub fn runs_programs(&self) -> bool {
        let is_stream = |node: &Node| matches!(node, Node::Stream(_));
        self.plans().any(|plan| plan.contains(&is_stream))
    }

    /// Puts what `change` makes of each plan in its place.
    pub(crate) fn change_plans(&mut self, mut change: impl FnMut(Plan) -> Plan) {
        for plan in self.plans_mut() {
            *plan = change(std::mem::take(plan));
        }
    }
}
