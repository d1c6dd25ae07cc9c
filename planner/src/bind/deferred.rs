//! Parts of expressions that need an operator of their own: subqueries, window functions and
//! `unnest`.
//!
//! Binding one gives a column, and leaves a [`Deferred`] operator in the frame. The operator is
//! *attached* to the plan when a clause first needs that column. This puts it at the right height
//! with no further rule: a subquery of `WHERE` lands below the grouping, and one of `HAVING` above.

use super::binder::Binder;
use super::frame::{Deferred, provided_by};
use crate::expr::{ColumnSet, columns_of};
use crate::plan::{Node, Plan};
use crate::{Error, Expr, Result};

/// An expression of more nodes than this is computed once and not copied. Otherwise a chain of
/// formulas or aliases, each using the last one twice, would double in size at every step.
const LARGEST_COPY: usize = 500;
/// Each deferred operator nests the plan one level deeper.
const MAX_DEFERRED: usize = 2_500;

/// The name of the column that stands for a lambda's parameter. It tells such a column from others.
pub(super) fn lambda_column_name(parameter: &str) -> String {
    format!("${parameter}")
}

impl Binder<'_> {
    /// Leaves an operator in the frame until its columns are needed. A join comes with its right
    /// side.
    pub(super) fn defer(&mut self, node: Node, subquery: Option<Plan>) -> Result<()> {
        let deferred = Deferred::new(node, subquery);
        self.refuse_lambda_parameters(&deferred.uses())?;
        if self.frame().deferred.len() >= MAX_DEFERRED {
            return Err(Error::invalid(format!(
                "a SELECT has more than {MAX_DEFERRED} subqueries and window functions"
            )));
        }
        self.frame_mut().deferred.push(deferred);
        Ok(())
    }

    /// Fails if `used` has a lambda's parameter, which exists only while its lambda is evaluated.
    /// No operator can read one.
    pub(super) fn refuse_lambda_parameters(&self, used: &ColumnSet) -> Result<()> {
        for local in &self.locals {
            if let Some(column) = local.value.as_column()
                && used.contains(column)
                && column.name() == lambda_column_name(&local.name)
            {
                let message = format!("lambda parameter \"{}\" cannot be used here", local.name);
                return Err(Error::invalid(message));
            }
        }
        Ok(())
    }

    /// An expression with the same value that may be written more than once.
    ///
    /// `random() BETWEEN a AND b` must draw one number for both comparisons, so the draw becomes a
    /// column. Most expressions are simply copied, which keeps them visible to the rewrites.
    pub(super) fn reusable(&mut self, expr: Expr) -> Expr {
        if !expr.is_volatile() && expr.size() <= LARGEST_COPY {
            return expr;
        }
        let column = expr.to_column("computed");
        let compute = Node::Compute(vec![(column.clone(), expr.clone())]);
        match self.defer(compute, None) {
            Ok(()) => Expr::from(&column),
            // It uses a lambda's parameter, or the frame is full.
            Err(_) => expr,
        }
    }

    /// Adds to the plan the deferred operators that make any of `wanted`, and those that they need.
    ///
    /// They are added in rounds. Those of one round do not depend on each other, so some can be
    /// merged.
    pub(super) fn attach(&mut self, mut plan: Plan, wanted: ColumnSet) -> Result<Plan> {
        let frame = self.frame_mut();
        let wanted = frame.with_dependencies(wanted);
        let is_wanted = |deferred: &mut Deferred| !deferred.provides.is_disjoint(&wanted);
        let mut waiting: Vec<Deferred> = frame.deferred.extract_if(.., is_wanted).collect();
        while !waiting.is_empty() {
            for deferred in merged(take_next_round(&mut waiting)) {
                plan = match (deferred.node, deferred.subquery) {
                    (Node::Join { kind, conditions }, Some(subquery)) => {
                        self.decorrelator().join(plan, subquery, kind, conditions)?
                    }
                    (node, _) => plan.then(node),
                };
            }
        }
        Ok(plan)
    }

    /// Filters by a condition. Its plain terms come first, so that its subqueries run for fewer
    /// rows.
    pub(super) fn filter(&mut self, plan: Plan, condition: Expr) -> Result<Plan> {
        let deferred_columns = self.frame().deferred_columns();
        let (late_terms, plain_terms): (Vec<Expr>, Vec<Expr>) = condition
            .conjuncts()
            .into_iter()
            .partition(|term| term.uses_any(&deferred_columns));
        let narrowed = plan.filter(plain_terms);
        let with_subqueries = self.attach(narrowed, columns_of(&late_terms))?;
        Ok(with_subqueries.filter(late_terms))
    }
}

/// Removes the operators that need nothing from one that is still waiting.
///
/// The lists of one `SELECT` are unnested side by side, which takes a single operator. So an unnest
/// is held back for as long as anything else is ready, in case that makes another unnest ready.
fn take_next_round(waiting: &mut Vec<Deferred>) -> Vec<Deferred> {
    let missing = provided_by(waiting.iter());
    let is_ready = |deferred: &Deferred| {
        let needed = &deferred.uses() - &deferred.provides;
        needed.is_disjoint(&missing)
    };
    let is_unnest = |deferred: &Deferred| matches!(deferred.node, Node::Unnest(_));
    let others: Vec<Deferred> = waiting
        .extract_if(.., |deferred| !is_unnest(deferred) && is_ready(deferred))
        .collect();
    if !others.is_empty() {
        return others;
    }
    waiting
        .extract_if(.., |deferred| is_ready(deferred))
        .collect()
}

/// Makes one operator of all the unnests, and one of the window functions that sort alike.
fn merged(round: Vec<Deferred>) -> Vec<Deferred> {
    let mut merged: Vec<Deferred> = vec![];
    for mut next in round {
        let mut earlier = merged.iter_mut();
        let is_absorbed = earlier.any(|earlier| absorb(&mut earlier.node, &mut next.node));
        if !is_absorbed {
            merged.push(next);
        }
    }
    merged
}

/// Moves the work of `other` into `node` if one operator can do both, and says whether it did.
fn absorb(node: &mut Node, other: &mut Node) -> bool {
    match (node, other) {
        (Node::Unnest(lists), Node::Unnest(more_lists)) => {
            lists.append(more_lists);
            true
        }
        (Node::Window(window), Node::Window(other))
            if window.partition == other.partition && window.order == other.order =>
        {
            window.calls.append(&mut other.calls);
            true
        }
        _ => false,
    }
}
