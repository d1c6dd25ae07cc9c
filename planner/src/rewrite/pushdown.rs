//! Moves each filter term as near to the scans as it can go, and makes join conditions of those between tables.
//!
//! The plan is walked from the top, with the *terms* (conditions joined by `AND`) that its rows must meet. Each
//! operator takes on the terms that mean the same beneath it, and the rest become a filter above it. In
//! `FROM emp, dept WHERE emp.deptno = dept.deptno AND loc = 'DALLAS'`, the first term becomes the join's key and the
//! second goes to the scan of `dept`.
//!
//! A term that can fail passes no operator that drops rows. A tentative copy goes on in its stead: see `recheck`.

use super::computed_keys::take_fallible_keys;
use super::conditions::{as_condition, implied_for, rejects_nulls};
use super::fold::fold_all;
use super::recheck::{add_filter, take_early};
use crate::catalog::Catalog;
use crate::column::Column;
use crate::expr::{ColumnSet, Comparison, Expr, Op, Substitution, renaming};
use crate::plan::{JoinKind, Node, Plan};

pub(super) fn push_filters(plan: Plan, catalog: &dyn Catalog) -> Plan {
    Pushdown { catalog }.push(plan, vec![])
}

struct Pushdown<'a> {
    /// Folds the constants that come to light when a column is replaced by its definition.
    catalog: &'a dyn Catalog,
}

impl Pushdown<'_> {
    /// A plan that gives those rows of `plan` that meet all the terms.
    fn push(&self, mut plan: Plan, mut terms: Vec<Expr>) -> Plan {
        if terms.contains(&Expr::boolean(false)) {
            return without_rows(&plan);
        }
        match plan.node {
            Node::Filter(mut written) => {
                written.extend(take_early(&mut terms, |_| true));
                let input = self.push(plan.inputs.remove(0), written);
                add_filter(input, terms)
            }
            Node::Join { kind, conditions } => {
                let join = Join {
                    left: plan.inputs.remove(0),
                    right: plan.inputs.remove(0),
                    kind,
                    conditions,
                };
                self.push_into_join(join, terms)
            }
            Node::Union {
                ref columns,
                ref sources,
            } if !terms.iter().any(Expr::is_volatile) => {
                for (input, source) in plan.inputs.iter_mut().zip(sources) {
                    let renamed = self.substitute(terms.clone(), &renaming(columns, source));
                    *input = self.push(std::mem::take(input), renamed);
                }
                plan
            }
            Node::Sort(_) | Node::Distribute { .. } => {
                let input = self.push(plan.take_input(), terms);
                input.then(plan.node)
            }
            _ => match Passage::through(&plan) {
                Some(passage) => self.push_through(plan, &passage, terms),
                None => {
                    let plan = plan.map_inputs(|input| self.push(input, vec![]));
                    plan.filter(terms)
                }
            },
        }
    }

    fn push_through(&self, mut plan: Plan, passage: &Passage, mut terms: Vec<Expr>) -> Plan {
        let can_pass = |term: &Expr| !term.uses_any(&passage.blocked);
        // A `Compute` drops no rows. If no term stays behind either, even one that can fail sees the same rows beneath it.
        let passing = if matches!(plan.node, Node::Compute(_)) && terms.iter().all(can_pass) {
            std::mem::take(&mut terms)
        } else {
            take_early(&mut terms, can_pass)
        };
        let passing = self.substitute(passing, &passage.definitions);
        let input = self.push(plan.take_input(), passing);
        input.then(plan.node).filter(terms)
    }

    /// The terms with some columns replaced, and simplified where that allows it.
    fn substitute(&self, terms: Vec<Expr>, substitution: &Substitution) -> Vec<Expr> {
        let mut condition = Expr::all(terms).substituted(substitution);
        if substitution
            .values()
            .any(|value| value.as_literal().is_some())
        {
            condition = as_condition(fold_all(condition, self.catalog));
        }
        let terms = condition.conjuncts().into_iter();
        terms.map(simplify_self_equality).collect()
    }

    fn push_into_join(&self, mut join: Join, mut terms: Vec<Expr>) -> Plan {
        if let JoinKind::Mark(mark) = &join.kind
            && let Some(is_matched) = required_mark(mark, &terms)
        {
            let mark = mark.clone();
            return self.push_into_decided_mark(join, mark, is_matched, terms);
        }
        join.drop_needless_padding(&terms);
        if join.kind == JoinKind::Inner {
            join = join.absorb(&mut terms);
        }
        let left_terms = join.take_terms_for(Side::Left, &mut terms);
        let right_terms = join.take_terms_for(Side::Right, &mut terms);
        join.left = self.push(join.left, left_terms);
        join.right = self.push(join.right, right_terms);
        join.into_plan().filter(terms)
    }

    /// `WHERE EXISTS (...)` keeps only rows whose mark is true, and that is a semi join. `NOT EXISTS` is an anti join.
    fn push_into_decided_mark(
        &self,
        mut join: Join,
        mark: Column,
        is_matched: bool,
        terms: Vec<Expr>,
    ) -> Plan {
        join.kind = if is_matched {
            JoinKind::Semi
        } else {
            JoinKind::Anti
        };
        let known = Substitution::from([(mark, Expr::boolean(is_matched))]);
        let terms = self.substitute(terms, &known);
        let plan = self.push(join.into_plan(), terms);
        // Operators above may still use the mark.
        plan.compute(known.into_iter().collect())
    }
}

/// How terms get from above an operator with one input to beneath it.
struct Passage {
    /// A term that uses one of these columns stays above.
    blocked: ColumnSet,
    /// What the operator's other columns are called, or computed from, beneath it.
    definitions: Substitution,
}

impl Passage {
    /// `None` if no term may pass the plan's topmost operator.
    fn through(plan: &Plan) -> Option<Passage> {
        let mut blocked: ColumnSet = plan.node.defined().into_iter().collect();
        let mut definitions = Substitution::new();
        match &plan.node {
            Node::Compute(computed) => {
                // A term that passes repeats the computation. That is free for a copy or a constant, and above a join
                // it is worth it.
                let is_above_join = matches!(plan.inputs[0].node, Node::Join { .. });
                definitions.extend(computed.iter().cloned());
                definitions.retain(|_, value| value.args.is_empty() || is_above_join);
            }
            // A term on the keys drops whole groups. Without keys there is a result row even when no row comes in.
            Node::Aggregate(grouping) if !grouping.keys.is_empty() => {
                definitions.extend(grouping.keys.iter().cloned());
            }
            // A term on the partition's keys drops whole partitions. Any other would change what the functions see.
            Node::Window(window) => {
                blocked.extend(plan.inputs[0].columns());
                for key in window.partition.iter().filter_map(Expr::as_column) {
                    blocked.remove(key);
                }
            }
            Node::Unnest(_) | Node::Expand { .. } => {}
            _ => return None,
        }
        definitions.retain(|_, value| !value.is_volatile());
        blocked.retain(|column| !definitions.contains_key(column));
        Some(Passage {
            blocked,
            definitions,
        })
    }
}

/// A join, taken apart.
struct Join {
    left: Plan,
    right: Plan,
    kind: JoinKind,
    conditions: Vec<Expr>,
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Join {
    fn into_plan(self) -> Plan {
        self.left.join(self.right, self.kind, self.conditions)
    }

    /// An outer join need not pad a side with NULLs that the terms above would drop:
    /// `a LEFT JOIN b ... WHERE b.x > 0` is an inner join.
    fn drop_needless_padding(&mut self, terms: &[Expr]) {
        if !self.kind.pads_left() && !self.kind.pads_right() {
            return;
        }
        let allows_nulls = |side: &Plan| {
            let columns = side.columns();
            !terms.iter().any(|term| rejects_nulls(term, &columns))
        };
        let pads_left = self.kind.pads_left() && allows_nulls(&self.left);
        let pads_right = self.kind.pads_right() && allows_nulls(&self.right);
        self.kind = match (pads_left, pads_right) {
            (true, true) => JoinKind::Full,
            (true, false) => JoinKind::Right,
            (false, true) => JoinKind::Left,
            (false, false) => JoinKind::Inner,
        };
    }

    /// For an inner join, `ON` and `WHERE` mean the same. But joins are reordered and their conditions move with them,
    /// so the join keeps its keys and what cannot fail, and everything else is left in `terms`.
    fn absorb(mut self, terms: &mut Vec<Expr>) -> Join {
        let mut written = std::mem::take(&mut self.conditions);
        let mut product = self.into_plan();
        // A join that has conditions of its own drops rows, which a key made of a term from above would see.
        let keys = if written.is_empty() {
            take_fallible_keys(&mut product, terms)
        } else {
            take_fallible_keys(&mut product, &mut written)
        };
        terms.splice(0..0, written);
        let mut conditions = take_early(terms, |_| true);
        conditions.extend(keys);
        let (left, right) = product.take_sides();
        Join {
            left,
            right,
            kind: JoinKind::Inner,
            conditions,
        }
    }

    /// Takes what can be tested on one side alone, from the terms above the join and from its conditions.
    fn take_terms_for(&mut self, side: Side, terms: &mut Vec<Expr>) -> Vec<Expr> {
        let kind = &self.kind;
        let columns = match side {
            Side::Left => self.left.columns(),
            Side::Right => self.right.columns(),
        };
        let is_given_unpadded = match side {
            Side::Left => kind.gives_left() && !kind.pads_left(),
            Side::Right => kind.gives_right() && !kind.pads_right(),
        };
        let keeps_lone_rows = match side {
            Side::Left => kind.keeps_lone_left(),
            Side::Right => kind.keeps_lone_right(),
        };

        let mut taken = Vec::new();
        // A term above means the same on a side whose rows the join hands on as they are. An inner join has already
        // absorbed all that it can.
        if is_given_unpadded && *kind != JoinKind::Inner {
            taken = take_early(terms, |term| term.uses_only(&columns));
        }
        // A row that fails a condition has no match, and may go if rows without a match go anyway.
        if !keeps_lone_rows {
            let mut implied = Vec::new();
            for condition in &self.conditions {
                if !condition.uses_only(&columns) {
                    implied.extend(implied_for(condition, &columns));
                }
            }
            taken.extend(take_early(&mut self.conditions, |condition| {
                condition.uses_only(&columns)
            }));
            taken.extend(implied);
        }
        taken
    }
}

/// A plan with the same columns and no rows.
fn without_rows(plan: &Plan) -> Plan {
    Plan::from(Node::Values {
        columns: plan.columns().into_iter().collect(),
        rows: vec![],
    })
}

/// `x = x` is `x IS NOT NULL`. It arises when a column is replaced by the one that it was compared with.
fn simplify_self_equality(mut term: Expr) -> Expr {
    let is_self_equality =
        term.op == Op::Compare(Comparison::Equal) && term.args[0] == term.args[1];
    if is_self_equality && !term.is_volatile() {
        return !term.args.remove(0).is_null();
    }
    term
}

/// The value that the terms require a mark to have.
fn required_mark(mark: &Column, terms: &[Expr]) -> Option<bool> {
    for term in terms {
        if term.as_column() == Some(mark) {
            return Some(true);
        }
        if term.op == Op::Not && term.args[0].as_column() == Some(mark) {
            return Some(false);
        }
    }
    None
}
