//! How a condition that can fail is tested early without failing early.
//!
//! In `FROM a JOIN b USING (k) WHERE a.n::INT > 0`, the cast must not fail on a row of `a` that has no partner, so the
//! condition stays above the join. Yet most of its use lies in dropping rows before the join. So a *tentative* copy
//! goes down to the scan: it drops the rows for which the condition is plainly not true, and where it fails it drops
//! nothing. The original then *rechecks* the rows that the join gives, and raises the error if the bad row is among them.
//!
//! When the copy ends up right beneath its recheck it has gained nothing, and the two are merged again.

use crate::expr::Expr;
use crate::join_keys::has_key;
use crate::plan::{JoinKind, Node, Plan};

/// Of the terms that `applies` accepts, takes what may be tested beneath an operator that drops rows: an infallible
/// term itself, and a tentative copy of any other. A volatile term must be evaluated once, and where it is written.
pub(super) fn take_early(terms: &mut Vec<Expr>, applies: impl Fn(&Expr) -> bool) -> Vec<Expr> {
    let mut early = Vec::new();
    for term in std::mem::take(terms) {
        if !applies(&term) || term.is_volatile() {
            terms.push(term);
        } else if term.is_infallible() {
            early.push(term);
        } else {
            early.push(term.clone().tentative());
            terms.push(term);
        }
    }
    early
}

/// Filters a plan. If it ends in a filter already, the terms join that one and replace their tentative copies.
///
/// The terms of one filter guard each other: one that fails is tried again on the rows that the others leave.
pub(super) fn add_filter(mut plan: Plan, terms: Vec<Expr>) -> Plan {
    let Node::Filter(existing) = &mut plan.node else {
        return plan.filter(terms);
    };
    existing.retain(|term| !is_tentative_copy(term, &terms));
    existing.extend(terms);
    plan
}

/// Merges each filter with the tentative copies of its terms in an inner join right beneath it.
pub(super) fn merge_into_joins(plan: Plan) -> Plan {
    plan.transform_up(&mut merge_into_join)
}

fn merge_into_join(mut plan: Plan) -> Plan {
    let Node::Filter(terms) = &mut plan.node else {
        return plan;
    };
    let join = &mut plan.inputs[0];
    let Node::Join {
        kind: JoinKind::Inner,
        conditions,
    } = &mut join.node
    else {
        return plan;
    };
    if !conditions.iter().any(|term| is_tentative_copy(term, terms)) {
        return plan;
    }
    conditions.retain(|term| !is_tentative_copy(term, terms));
    // A join tests its conditions on the pairs that its keys find, which are the rows that the filter would see. But a
    // term that became a key would be computed for every row of a side.
    let right_columns = join.inputs[1].columns();
    if has_key(terms.iter(), &right_columns) || terms.iter().any(Expr::is_volatile) {
        return plan;
    }
    conditions.append(terms);
    plan.take_input()
}

fn is_tentative_copy(term: &Expr, originals: &[Expr]) -> bool {
    originals
        .iter()
        .any(|original| term.is_tentative_copy_of(original))
}
