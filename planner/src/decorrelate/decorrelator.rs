//! The join of an outer query with a subquery that may use its columns.
//!
//! Whatever can be done above the join needs no domain. That settles most subqueries: in
//! `EXISTS (FROM emp e WHERE e.deptno = d.deptno)` the filter becomes the join's condition, and what is left of the
//! subquery no longer uses `d`.

use super::domain::Domain;
use super::totals::{is_totals, join_totals};
use crate::catalog::Catalog;
use crate::column::Column;
use crate::error::{Error, Result};
use crate::expr::{Expr, Substitution};
use crate::plan::{JoinKind, Node, Plan, Shared, not_distinct};

/// Builds joins for the binder.
pub(crate) struct Decorrelator<'a> {
    /// The query's shared plans. A left side that is read again for its domain is added to them.
    pub shared: &'a mut Vec<Shared>,
    pub catalog: &'a dyn Catalog,
}

impl Decorrelator<'_> {
    /// A plan for the join in which no right side uses a column of its left side.
    pub fn join(
        &mut self,
        left: Plan,
        mut right: Plan,
        kind: JoinKind,
        mut conditions: Vec<Expr>,
    ) -> Result<Plan> {
        let outer: Vec<Column> = (&right.outer_columns() & &left.columns())
            .into_iter()
            .collect();
        if outer.is_empty() {
            return Ok(left.join(right, kind, conditions));
        }
        if kind.tracks_right() {
            return Err(Error::invalid(
                "the right side of a RIGHT or FULL join cannot use the left side's columns",
            ));
        }
        match &mut right.node {
            Node::Filter(terms) => {
                conditions.append(terms);
                self.join(left, right.take_input(), kind, conditions)
            }
            // Only the conditions can use these columns, and they may as well compute them.
            Node::Compute(computed)
                if !kind.gives_right()
                    && !computed.iter().any(|(_, value)| value.is_volatile()) =>
            {
                let definitions: Substitution = computed.drain(..).collect();
                for condition in &mut conditions {
                    condition.substitute(&definitions);
                }
                self.join(left, right.take_input(), kind, conditions)
            }
            // These treat each row by itself, so they can as well treat the pairs.
            Node::Compute(_) | Node::Unnest(_) | Node::Expand { .. } if kind == JoinKind::Inner => {
                let pairs = self.join(left, right.take_input(), kind, vec![])?;
                Ok(pairs.then(right.node).filter(conditions))
            }
            _ => {
                let domain = Domain::new(left, outer, self.shared, self.catalog);
                Ok(join_through_domain(domain, right, kind, conditions))
            }
        }
    }
}

fn join_through_domain(
    mut domain: Domain,
    right: Plan,
    kind: JoinKind,
    mut conditions: Vec<Expr>,
) -> Plan {
    // Each left row has exactly one row of totals, so the left side itself can bring back the values that found nothing.
    if kind == JoinKind::Inner && is_totals(&right) {
        let totals = domain.push_through(right);
        let same_values = not_distinct(domain.outer(), &totals.domain_columns);
        let joined = join_totals(domain.into_left(), totals.plan, same_values);
        return joined.filter(conditions);
    }
    let right = domain.push(right);
    conditions.extend(not_distinct(domain.outer(), &right.domain_columns));
    domain.into_left().join(right.plan, kind, conditions)
}
