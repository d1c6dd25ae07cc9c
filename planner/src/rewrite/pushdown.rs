//! Moves each filter term as near to the scans as it can go, and makes join conditions of those between tables.

use super::simplify::{as_condition, fold_all, implied_for, rejects_nulls};
use crate::estimate::join_key;
use crate::expr::{ColumnSet, Comparison, Op, Substitution, renaming};
use crate::plan::{JoinKind, Node, Plan};
use crate::{Catalog, Column, Expr};

pub fn push_filters(plan: Plan, catalog: &dyn Catalog) -> Plan {
    Pushdown { catalog }.push(plan, vec![])
}

struct Pushdown<'a> {
    catalog: &'a dyn Catalog,
}

/// Takes the terms that pass the test. One that can fail must stay above whatever drops rows.
fn take_safe(terms: &mut Vec<Expr>, test: impl Fn(&Expr) -> bool) -> Vec<Expr> {
    terms
        .extract_if(.., |term| !term.can_fail() && test(term))
        .collect()
}

impl Pushdown<'_> {
    fn push(&self, mut plan: Plan, mut terms: Vec<Expr>) -> Plan {
        if terms.contains(&Expr::boolean(false)) {
            return Node::Values {
                columns: plan.columns().into_iter().collect(),
                rows: vec![],
            }
            .into();
        }
        // What each of the operator's columns is below it, for those that a term can be tested on there.
        let mut below = Substitution::new();
        let mut opaque: ColumnSet = plan.node.defined().into_iter().collect();
        match &mut plan.node {
            Node::Filter(own) => {
                own.append(&mut terms);
                let terms = std::mem::take(own);
                return self.push(plan.take_input(), terms);
            }
            Node::Join { .. } => return self.push_into_join(plan, terms),
            Node::Union { columns, sources } if !terms.iter().any(Expr::is_volatile) => {
                for (input, source) in plan.inputs.iter_mut().zip(sources.iter()) {
                    let own = self.rewritten(terms.clone(), &renaming(&*columns, source));
                    *input = self.push(std::mem::take(input), own);
                }
                return plan;
            }
            Node::Sort(_) | Node::Distribute { .. } => {
                return plan.map_inputs(|input| self.push(input, std::mem::take(&mut terms)));
            }
            Node::Compute(columns) => {
                let is_join = matches!(plan.inputs[0].node, Node::Join { .. });
                let is_cheap = |value: &Expr| value.args.is_empty() || is_join;
                below.extend(
                    columns
                        .iter()
                        .filter(|(_, value)| is_cheap(value) && !value.is_volatile())
                        .cloned(),
                );
            }
            Node::Aggregate(grouping) if !grouping.keys.is_empty() => {
                below.extend(
                    grouping
                        .keys
                        .iter()
                        .filter(|(_, key)| !key.is_volatile())
                        .cloned(),
                );
            }
            Node::Window(window) => {
                opaque.extend(plan.inputs[0].columns());
                below.extend(
                    window
                        .partition
                        .iter()
                        .filter_map(|key| Some((key.as_column()?.clone(), key.clone()))),
                );
            }
            Node::Unnest(_) | Node::Expand { .. } => {}
            _ => {
                return plan
                    .map_inputs(|input| self.push(input, vec![]))
                    .filter(terms);
            }
        }
        opaque.retain(|column| !below.contains_key(column));
        let keeps_rows = matches!(plan.node, Node::Compute(_));
        let passing = match keeps_rows && !terms.iter().any(|term| term.uses_any(&opaque)) {
            true => std::mem::take(&mut terms),
            false => take_safe(&mut terms, |term| !term.uses_any(&opaque)),
        };
        let input = self.push(plan.take_input(), self.rewritten(passing, &below));
        input.then(plan.node).filter(terms)
    }

    fn rewritten(&self, terms: Vec<Expr>, substitution: &Substitution) -> Vec<Expr> {
        let has_constant = substitution
            .values()
            .any(|value| value.as_literal().is_some());
        let all = Expr::all(terms).substituted(substitution);
        // A column may have taken the place of the one that it was equal to.
        let plain = |mut term: Expr| match term.op == Op::Compare(Comparison::Equal)
            && term.args[0] == term.args[1]
            && !term.is_volatile()
        {
            true => !term.args.remove(0).is_null(),
            false => term,
        };
        if has_constant {
            as_condition(fold_all(all, self.catalog))
        } else {
            all
        }
        .conjuncts()
        .into_iter()
        .map(plain)
        .collect()
    }

    fn push_into_join(&self, mut plan: Plan, mut terms: Vec<Expr>) -> Plan {
        let (left, right) = plan.take_sides();
        let Node::Join {
            kind,
            mut conditions,
        } = plan.node
        else {
            return plan;
        };
        let (ours, theirs) = (left.columns(), right.columns());
        if let JoinKind::Mark(mark) = &kind
            && let Some(found) = demanded_mark(mark, &terms)
        {
            let known = Substitution::from([(mark.clone(), Expr::boolean(found))]);
            let join = left.join(
                right,
                if found {
                    JoinKind::Semi
                } else {
                    JoinKind::Anti
                },
                conditions,
            );
            return self
                .push(join, self.rewritten(terms, &known))
                .compute(known.into_iter().collect());
        }
        let kind = narrowed(kind, &terms, &ours, &theirs);
        if kind == JoinKind::Inner {
            terms.splice(0..0, std::mem::take(&mut conditions));
        }
        // A term above goes into a side that is never padded with NULLs.
        let mut sides = [(&ours, vec![]), (&theirs, vec![])];
        let padded = [
            matches!(kind, JoinKind::Right | JoinKind::Full),
            matches!(kind, JoinKind::Left | JoinKind::Full),
        ];
        let given = [kind.gives_left(), kind.gives_right()];
        for at in (0..2).filter(|at| given[*at] && !padded[*at]) {
            let (columns, pushed) = &mut sides[at];
            *pushed = take_safe(&mut terms, |term| term.uses_only(columns));
        }
        if kind == JoinKind::Inner {
            let is_condition = |term: &mut Expr| {
                !term.can_fail() || (!term.is_volatile() && join_key(term, &theirs).is_some())
            };
            conditions = terms.extract_if(.., is_condition).collect();
        }
        // A condition goes into a side whose unmatched rows are dropped anyway.
        for ((columns, pushed), kept) in sides
            .iter_mut()
            .zip([kind.keeps_lone_left(), kind.keeps_lone_right()])
        {
            if !kept {
                pushed.extend(take_safe(&mut conditions, |condition| {
                    condition.uses_only(columns)
                }));
                pushed.extend(
                    conditions
                        .iter()
                        .filter_map(|condition| implied_for(condition, columns)),
                );
            }
        }
        let [(_, left_terms), (_, right_terms)] = sides;
        self.push(left, left_terms)
            .join(self.push(right, right_terms), kind, conditions)
            .filter(terms)
    }
}

/// The value that the terms require a mark to have.
fn demanded_mark(mark: &Column, terms: &[Expr]) -> Option<bool> {
    terms.iter().find_map(|term| {
        let (tested, found) = if term.op == Op::Not {
            (&term.args[0], false)
        } else {
            (term, true)
        };
        (tested.as_column() == Some(mark)).then_some(found)
    })
}

/// An outer join need not pad a side with NULLs that the terms above would drop.
fn narrowed(kind: JoinKind, terms: &[Expr], left: &ColumnSet, right: &ColumnSet) -> JoinKind {
    let needs = |columns| terms.iter().any(|term| rejects_nulls(term, columns));
    match kind {
        JoinKind::Left | JoinKind::Right | JoinKind::Full => {
            match (
                kind.keeps_lone_left() && !needs(right),
                kind.keeps_lone_right() && !needs(left),
            ) {
                (true, true) => JoinKind::Full,
                (true, false) => JoinKind::Left,
                (false, true) => JoinKind::Right,
                (false, false) => JoinKind::Inner,
            }
        }
        other => other,
    }
}
