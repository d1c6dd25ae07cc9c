//! Turns a join whose right side uses the left side's columns into ordinary joins.
//!
//! The right side is computed once for the *domain*: the distinct values of the outer columns that it uses. The
//! domain is pushed down the right side until nothing below refers to the outer row, and every operator on the
//! way keeps the domain's values apart. The result is joined back on those values. (Neumann and Kemper's method.)

use crate::estimate;
use crate::expr::{ColumnSet, Comparison, Op, columns_of, renaming};
use crate::plan::{JoinKind, Node, Plan, Shared, Source, not_distinct, plain_keys};
use crate::{Catalog, Column, Error, Expr, Result, Type};

/// Rows that are read in several places.
pub struct Reusable {
    plan: Plan,
    columns: Vec<Column>,
}

impl Reusable {
    /// A plan that depends on its surroundings cannot be computed just once, and is copied to each place instead.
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
        let outside: Vec<Column> = columns.iter().map(Column::twin).collect();
        shared.push(Shared {
            plan,
            columns,
            pinned,
        });
        Reusable {
            plan: Plan::read(source, &outside),
            columns: outside,
        }
    }

    pub fn instance(&self) -> (Plan, Vec<Column>) {
        let (plan, twins) = self.plan.duplicate(&self.columns);
        (
            plan,
            twins
                .iter()
                .zip(&self.columns)
                .map(|(twin, column)| twin.shown_as(column.name()))
                .collect(),
        )
    }
}

fn reads_enclosing_recursion(plan: &Plan) -> bool {
    let mut open = std::collections::BTreeSet::new();
    plan.visit(&mut |node| match node {
        Node::Read {
            source: Source::Rounds { id, .. },
            ..
        } => drop(open.insert(*id)),
        Node::Recursion { id, .. } => drop(open.remove(id)),
        _ => {}
    });
    !open.is_empty()
}

pub struct Decorrelator<'a> {
    pub shared: &'a mut Vec<Shared>,
    pub catalog: &'a dyn Catalog,
}

struct Domain {
    /// The left side of the join.
    left: Plan,
    /// The left side's rows, once they are needed a second time.
    rows: Option<Reusable>,
    outer: Vec<Column>,
    /// The recursions being pushed into, each with the position of the domain's first column in its rounds.
    recursions: Vec<(usize, usize)>,
}

/// A plan that no longer uses the outer columns, and its columns that stand for them.
type Pushed = (Plan, Vec<Column>);

impl Domain {
    fn affects(&self, plan: &Plan) -> bool {
        let outer: ColumnSet = self.outer.iter().cloned().collect();
        plan.contains(&|node| match node {
            Node::Read {
                source: Source::Rounds { id, .. },
                ..
            } => self.recursions.iter().any(|own| own.0 == *id),
            _ => node.exprs().iter().any(|expr| expr.uses_any(&outer)),
        })
    }

    fn twins(&self) -> Vec<Column> {
        self.outer.iter().map(Column::twin).collect()
    }
}

impl Decorrelator<'_> {
    pub fn join(
        &mut self,
        left: Plan,
        mut right: Plan,
        kind: JoinKind,
        mut conditions: Vec<Expr>,
    ) -> Result<Plan> {
        let outer: Vec<Column> = right
            .outer_columns()
            .intersection(&left.columns())
            .cloned()
            .collect();
        if outer.is_empty() {
            return Ok(left.join(right, kind, conditions));
        }
        if kind.tracks_right() {
            return Err(Error::invalid(
                "the right side of a RIGHT or FULL join cannot use the left side's columns",
            ));
        }
        // What can be done above the join needs no domain.
        match &mut right.node {
            Node::Filter(terms) => {
                conditions.append(terms);
                return self.join(left, right.take_input(), kind, conditions);
            }
            Node::Compute(columns)
                if !kind.gives_right() && !columns.iter().any(|(_, value)| value.is_volatile()) =>
            {
                let values = columns.drain(..).collect();
                conditions
                    .iter_mut()
                    .for_each(|condition| condition.substitute(&values));
                return self.join(left, right.take_input(), kind, conditions);
            }
            Node::Compute(_) | Node::Unnest(_) | Node::Expand { .. } if kind == JoinKind::Inner => {
                return Ok(self
                    .join(left, right.take_input(), kind, vec![])?
                    .then(right.node)
                    .filter(conditions));
            }
            _ => {}
        }
        let (left, outer) = with_spelled_intervals(left, outer);
        let mut domain = Domain {
            left,
            rows: None,
            outer,
            recursions: vec![],
        };
        if kind == JoinKind::Inner && is_total(&right) {
            let (totals, inner) = self.push_below(right, &mut domain)?;
            return Ok(
                join_totals(domain.left, totals, not_distinct(&domain.outer, &inner))
                    .filter(conditions),
            );
        }
        let (right, inner) = self.push(right, &mut domain)?;
        conditions.extend(not_distinct(&domain.outer, &inner));
        Ok(domain.left.join(right, kind, conditions))
    }

    /// The domain's values, as a plan of their own.
    fn values(&mut self, domain: &mut Domain) -> Pushed {
        let rows = domain.rows.get_or_insert_with(|| {
            let columns: Vec<Column> = domain.left.columns().into_iter().collect();
            let (inside, inside_columns) = domain.left.duplicate(&columns);
            let rows = Reusable::new(inside_columns, inside, false, self.shared);
            let (plan, twins) = rows.instance();
            domain.left = plan.compute(
                columns
                    .iter()
                    .cloned()
                    .zip(twins.iter().map(Expr::from))
                    .collect(),
            );
            let positions = domain
                .outer
                .iter()
                .filter_map(|outer| columns.iter().position(|column| column == outer));
            Reusable {
                columns: positions.map(|at| rows.columns[at].clone()).collect(),
                plan: rows.plan,
            }
        });
        let (plan, columns) = rows.instance();
        (plan.distinct(&columns), columns)
    }

    fn push(&mut self, mut plan: Plan, domain: &mut Domain) -> Result<Pushed> {
        if !domain.affects(&plan) {
            let (values, inner) = self.values(domain);
            return Ok((plan.join(values, JoinKind::Inner, vec![]), inner));
        }
        match &mut plan.node {
            // Where the subquery equates each outer column with a value of its own, those values can be the domain.
            Node::Filter(terms)
                if !domain.affects(&plan.inputs[0])
                    && let Some(equals) =
                        local_equals(terms, &domain.outer, &plan.inputs[0].columns()) =>
            {
                let inner = domain.twins();
                terms
                    .iter_mut()
                    .for_each(|term| term.substitute(&renaming(&domain.outer, &inner)));
                Ok((
                    plan.take_input()
                        .compute(inner.iter().cloned().zip(equals).collect())
                        .then(plan.node),
                    inner,
                ))
            }
            Node::Aggregate(grouping) if grouping.keys.is_empty() => {
                let (totals, inner) = self.push_below(plan, domain)?;
                let (values, all) = self.values(domain);
                Ok((join_totals(values, totals, not_distinct(&all, &inner)), all))
            }
            Node::Sort(_) | Node::Distribute { .. } => self.push(plan.take_input(), domain),
            &mut Node::Limit(limit) => {
                let mut input = plan.take_input();
                let mut order = vec![];
                if let Node::Sort(keys) = &mut input.node {
                    order = std::mem::take(keys);
                    input = input.take_input();
                }
                let (input, inner) = self.push(input, domain)?;
                order
                    .iter_mut()
                    .for_each(|key| key.expr.substitute(&renaming(&domain.outer, &inner)));
                Ok((
                    input.limit_each(
                        inner.iter().map(Expr::from).collect(),
                        order,
                        limit,
                        self.catalog,
                    ),
                    inner,
                ))
            }
            Node::Join { .. } => self.push_into_join(plan, domain),
            Node::Read {
                source: Source::Rounds { id, .. },
                columns,
            } => {
                let first = domain
                    .recursions
                    .iter()
                    .rfind(|own| own.0 == *id)
                    .map_or(0, |own| own.1);
                let inner = domain.twins();
                columns.extend((first..).zip(inner.iter().cloned()));
                Ok((plan, inner))
            }
            Node::Union { .. } | Node::Recursion { .. } => self.push_into_branches(plan, domain),
            _ => self.push_below(plan, domain),
        }
    }

    /// Pushes into an operator's one input, and keeps the domain's values apart in the operator.
    fn push_below(&mut self, mut plan: Plan, domain: &mut Domain) -> Result<Pushed> {
        let (input, inner) = self.push(plan.take_input(), domain)?;
        plan.node
            .exprs_mut()
            .into_iter()
            .for_each(|expr| expr.substitute(&renaming(&domain.outer, &inner)));
        match &mut plan.node {
            Node::Aggregate(grouping) => grouping.keys.extend(plain_keys(&inner)),
            Node::Window(window) => window.partition.extend(inner.iter().map(Expr::from)),
            _ => {}
        }
        Ok((input.then(plan.node), inner))
    }

    fn push_into_branches(&mut self, mut plan: Plan, domain: &mut Domain) -> Result<Pushed> {
        if let Node::Recursion { id, columns, .. } = &plan.node {
            domain.recursions.push((*id, columns.len()));
        }
        let inner = domain.twins();
        if let Node::Union { columns, sources }
        | Node::Recursion {
            columns, sources, ..
        } = &mut plan.node
        {
            columns.extend(inner.iter().cloned());
            for (input, source) in plan.inputs.iter_mut().zip(sources) {
                let (pushed, own) = self.push(std::mem::take(input), domain)?;
                *input = pushed;
                source.extend(own);
            }
        }
        Ok((plan, inner))
    }

    fn push_into_join(&mut self, mut plan: Plan, domain: &mut Domain) -> Result<Pushed> {
        let (mut left, mut right) = plan.take_sides();
        let Node::Join {
            kind,
            mut conditions,
        } = plan.node
        else {
            return self.push(plan, domain);
        };
        let into_left = domain.affects(&left) || kind.keeps_lone_left() || !kind.gives_right();
        let into_right = domain.affects(&right) || kind.tracks_right() || !into_left;
        let (mut ours, mut theirs) = (vec![], vec![]);
        if into_left {
            (left, ours) = self.push(left, domain)?;
        }
        if into_right {
            (right, theirs) = self.push(right, domain)?;
        }
        let inner = if into_left && !kind.tracks_right() {
            ours.clone()
        } else {
            theirs.clone()
        };
        conditions
            .iter_mut()
            .for_each(|condition| condition.substitute(&renaming(&domain.outer, &inner)));
        conditions.extend(not_distinct(&ours, &theirs));
        let joined = left.join(right, kind.clone(), conditions);
        if kind != JoinKind::Full {
            return Ok((joined, inner));
        }
        let either = domain.twins();
        let values = ours
            .iter()
            .zip(&theirs)
            .map(|(ours, theirs)| Expr::from(ours).or_else(theirs.into()));
        Ok((
            joined.compute(either.iter().cloned().zip(values).collect()),
            either,
        ))
    }
}

/// Adds the text of each outer column that holds intervals to the left side, and to the outer
/// columns. `1 month` equals `30 days`, but a subquery may give another result for each, so the
/// domain must keep them apart.
fn with_spelled_intervals(left: Plan, mut outer: Vec<Column>) -> (Plan, Vec<Column>) {
    let mut spellings = vec![];
    for column in outer.iter().filter(|column| column.ty().holds_intervals()) {
        let text = Expr::new(Op::Cast, vec![column.into()], Type::Text);
        spellings.push((Column::new(column.name(), Type::Text), text));
    }
    outer.extend(spellings.iter().map(|(column, _)| column.clone()));
    (left.compute(spellings), outer)
}

fn is_total(plan: &Plan) -> bool {
    matches!(&plan.node, Node::Aggregate(grouping) if grouping.keys.is_empty())
}

/// Joins rows with their totals. A row whose group is empty has none, and its counts must be 0, not NULL.
fn join_totals(rows: Plan, mut totals: Plan, conditions: Vec<Expr>) -> Plan {
    let mut counts = vec![];
    if let Node::Aggregate(grouping) = &mut totals.node {
        for (column, _) in grouping
            .aggregates
            .iter_mut()
            .filter(|(_, call)| call.function.name == "count")
        {
            let outside = std::mem::replace(column, column.twin());
            counts.push((outside, Expr::from(&*column).or_else(Expr::integer(0))));
        }
    }
    rows.join(totals, JoinKind::Left, conditions)
        .compute(counts)
}

/// For each outer column, an expression over `local` that one of the terms says it equals.
fn local_equals(terms: &[Expr], outer: &[Column], local: &ColumnSet) -> Option<Vec<Expr>> {
    let equal_to = |column: &Column| {
        let pairs = terms
            .iter()
            .filter(|term| term.op == Op::Compare(Comparison::Equal));
        let mut sides = pairs.flat_map(|term| {
            [
                (&term.args[0], &term.args[1]),
                (&term.args[1], &term.args[0]),
            ]
        });
        let is_local = |value: &Expr| columns_of([value]).is_subset(local) && !value.can_fail();
        sides
            .find(|(side, value)| side.as_column() == Some(column) && is_local(value))
            .map(|(_, value)| value.clone())
    };
    outer.iter().map(equal_to).collect()
}
