//! Parts of expressions that need an operator of their own: subqueries, window functions and `unnest`.
//!
//! Binding one gives a column. Its operator joins the plan when a clause first needs that column.

use super::Binder;
use crate::expr::{ColumnSet, columns_of};
use crate::plan::{Node, Plan};
use crate::{Column, Error, Expr, Result};

/// Past this many nodes an expression is computed once, so that formulas and aliases cannot grow without bound.
const LARGEST_COPY: usize = 500;
const MAX_DEFERRED: usize = 2_500;

pub struct Deferred {
    pub node: Node,
    /// The right side, if `node` is a join.
    pub subquery: Option<Plan>,
    provides: ColumnSet,
}

impl Deferred {
    pub fn uses(&self) -> ColumnSet {
        let mut used = columns_of(self.node.exprs());
        used.extend(self.subquery.iter().flat_map(Plan::outer_columns));
        used
    }
}

impl Binder<'_> {
    pub fn defer(&mut self, node: Node, subquery: Option<Plan>) -> Result<()> {
        let provides = node
            .defined()
            .into_iter()
            .chain(subquery.iter().flat_map(Plan::columns))
            .collect();
        let deferred = Deferred {
            node,
            subquery,
            provides,
        };
        self.refuse_lambda_parameters(&deferred.uses())?;
        if self.frame().deferred.len() >= MAX_DEFERRED {
            return Err(Error::invalid(format!(
                "a SELECT has more than {MAX_DEFERRED} subqueries and window functions"
            )));
        }
        self.frame().deferred.push(deferred);
        Ok(())
    }

    pub fn refuse_lambda_parameters(&self, used: &ColumnSet) -> Result<()> {
        let is_parameter = |(name, local): &&(String, Expr)| {
            local
                .as_column()
                .is_some_and(|column| used.contains(column) && column.name() == lambda_name(name))
        };
        match self.locals.iter().find(is_parameter) {
            Some((name, _)) => Err(Error::invalid(format!(
                "lambda parameter \"{name}\" cannot be used here"
            ))),
            None => Ok(()),
        }
    }

    /// An expression with the same value that may be written more than once.
    pub fn reusable(&mut self, expr: Expr) -> Expr {
        if !expr.is_volatile() && expr.size() <= LARGEST_COPY {
            return expr;
        }
        let column = expr.to_column("computed");
        match self.defer(Node::Compute(vec![(column.clone(), expr.clone())]), None) {
            Ok(()) => Expr::from(&column),
            Err(_) => expr,
        }
    }

    /// The columns that the deferred operators of some kind will make.
    pub fn deferred_columns(&mut self, is_kind: impl Fn(&Node) -> bool) -> ColumnSet {
        let chosen = self
            .frame()
            .deferred
            .iter()
            .filter(|deferred| is_kind(&deferred.node));
        chosen
            .flat_map(|deferred| deferred.provides.iter().cloned())
            .collect()
    }

    /// `columns`, and all that the deferred operators which make them use.
    pub fn with_dependencies(&mut self, mut columns: ColumnSet) -> ColumnSet {
        for deferred in self.frame().deferred.iter().rev() {
            if !deferred.provides.is_disjoint(&columns) {
                columns.extend(deferred.uses());
            }
        }
        columns
    }

    /// Adds the operators that make any of `wanted` to the plan.
    pub fn attach(&mut self, mut plan: Plan, wanted: ColumnSet) -> Result<Plan> {
        let wanted = self.with_dependencies(wanted);
        let is_wanted = |deferred: &mut Deferred| !deferred.provides.is_disjoint(&wanted);
        let mut waiting: Vec<Deferred> = self.frame().deferred.extract_if(.., is_wanted).collect();
        while !waiting.is_empty() {
            let unmade: ColumnSet = waiting
                .iter()
                .flat_map(|deferred| deferred.provides.iter().cloned())
                .collect();
            let is_ready =
                |deferred: &Deferred| (&deferred.uses() - &deferred.provides).is_disjoint(&unmade);
            // The lists of one SELECT are unnested side by side, so they wait for each other.
            let is_unnest = |deferred: &Deferred| matches!(deferred.node, Node::Unnest(_));
            let unnesting = !waiting
                .iter()
                .any(|deferred| !is_unnest(deferred) && is_ready(deferred));
            let ready = waiting.extract_if(.., |deferred| {
                is_unnest(deferred) == unnesting && is_ready(deferred)
            });
            for Deferred { node, subquery, .. } in merged(ready.collect()) {
                plan = match (node, subquery) {
                    (Node::Join { kind, conditions }, Some(subquery)) => {
                        self.decorrelator().join(plan, subquery, kind, conditions)?
                    }
                    (node, _) => plan.then(node),
                };
            }
        }
        Ok(plan)
    }

    /// Filters by a condition. Its plain terms come first, so that subqueries run for fewer rows.
    pub fn filter(&mut self, plan: Plan, condition: Expr) -> Result<Plan> {
        let unmade = self.deferred_columns(|_| true);
        let (late, early): (Vec<Expr>, Vec<Expr>) = condition
            .conjuncts()
            .into_iter()
            .partition(|term| term.uses_any(&unmade));
        Ok(self
            .attach(plan.filter(early), columns_of(&late))?
            .filter(late))
    }
}

/// The name of the column that stands for a lambda's parameter.
pub fn lambda_name(parameter: &str) -> String {
    format!("${parameter}")
}

/// Makes one operator of all the unnests, and one of the window functions that share a window.
fn merged(independent: Vec<Deferred>) -> Vec<Deferred> {
    let mut merged: Vec<Deferred> = vec![];
    for mut next in independent {
        let absorbed = merged
            .iter_mut()
            .any(|earlier| match (&mut earlier.node, &mut next.node) {
                (Node::Unnest(all), Node::Unnest(more)) => {
                    all.append(more);
                    true
                }
                (Node::Window(all), Node::Window(more))
                    if all.partition == more.partition && all.order == more.order =>
                {
                    all.calls.append(&mut more.calls);
                    true
                }
                _ => false,
            });
        if !absorbed {
            merged.push(next);
        }
    }
    merged
}

/// Shows a deferred operator's column under the alias that the user gave it.
pub fn rename(deferred: &mut [Deferred], renamed: &Column) {
    for Deferred { node, .. } in deferred {
        node.named_mut()
            .into_iter()
            .filter(|column| *column == renamed)
            .for_each(|column| *column = renamed.clone());
    }
}
