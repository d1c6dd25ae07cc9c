//! Pushing the domain, the distinct values of some outer columns, down a subquery's plan.
//!
//! [`Domain::push`] turns a plan that gives the rows for *one* outer row into one that gives the rows for *all* of
//! them, with new columns that say which outer values each row is for. Where the plan no longer uses the outer columns,
//! it is simply paired with every value. Each operator above must then keep the values apart: an aggregation groups by
//! them, a window partitions by them, a join matches them, and a limit applies to each.

use super::reusable::Reusable;
use super::totals::{is_totals, join_totals};
use crate::catalog::Catalog;
use crate::column::Column;
use crate::expr::{ColumnSet, Comparison, Expr, Op, renaming};
use crate::plan::{
    JoinKind, Limit, Node, Plan, Shared, Source, copies, firsts, not_distinct, plain_keys,
};
use crate::types::Type;

/// The outer columns that a subquery uses, and the plan that they come from.
pub(super) struct Domain<'a> {
    /// The left side of the join.
    left: Plan,
    outer: Vec<Column>,
    /// The left side's rows with just the outer columns, once they have been needed.
    outer_rows: Option<Reusable>,
    /// The recursions that the domain has been pushed into.
    recursions: Vec<Recursion>,
    shared: &'a mut Vec<Shared>,
    catalog: &'a dyn Catalog,
}

/// A recursion whose rounds carry the domain's columns after their own.
struct Recursion {
    id: usize,
    first_domain_position: usize,
}

/// A plan that no longer uses the outer columns.
pub(super) struct Pushed {
    pub plan: Plan,
    /// The plan's counterparts of the outer columns.
    pub domain_columns: Vec<Column>,
}

impl<'a> Domain<'a> {
    pub fn new(
        left: Plan,
        mut outer: Vec<Column>,
        shared: &'a mut Vec<Shared>,
        catalog: &'a dyn Catalog,
    ) -> Domain<'a> {
        let spellings = interval_spellings(&outer);
        outer.extend(firsts(&spellings));
        Domain {
            left: left.compute(spellings),
            outer,
            outer_rows: None,
            recursions: vec![],
            shared,
            catalog,
        }
    }

    pub fn outer(&self) -> &[Column] {
        &self.outer
    }

    /// The left side of the join, which by now may read its rows from a shared plan.
    pub fn into_left(self) -> Plan {
        self.left
    }

    /// Makes the plan give its rows for every value of the domain at once.
    pub fn push(&mut self, mut plan: Plan) -> Pushed {
        if !self.affects(&plan) {
            let values = self.values();
            return Pushed {
                plan: plan.join(values.plan, JoinKind::Inner, vec![]),
                domain_columns: values.domain_columns,
            };
        }
        if let Some(equals) = self.local_equals(&plan) {
            return self.replace_with_equals(plan, equals);
        }
        if is_totals(&plan) {
            return self.push_into_totals(plan);
        }
        match plan.node {
            // Only a limit can tell the order of a subquery's rows, and a limit takes its sort along.
            Node::Sort(_) | Node::Distribute { .. } => self.push(plan.take_input()),
            Node::Limit(limit) => self.push_into_limit(plan.take_input(), limit),
            Node::Join { kind, conditions } => {
                let left = plan.inputs.remove(0);
                let right = plan.inputs.remove(0);
                self.push_into_join(left, right, kind, conditions)
            }
            Node::Read { .. } => self.read_from_rounds(plan),
            Node::Union { .. } | Node::Recursion { .. } => self.push_into_branches(plan),
            _ => self.push_through(plan),
        }
    }

    /// Pushes into an operator's one input, and keeps the domain's values apart in the operator.
    pub fn push_through(&mut self, mut plan: Plan) -> Pushed {
        let input = self.push(plan.take_input());
        let domain_columns = input.domain_columns;
        self.rename_outer(plan.node.exprs_mut(), &domain_columns);
        match &mut plan.node {
            Node::Aggregate(grouping) => grouping.keys.extend(plain_keys(&domain_columns)),
            Node::Window(window) => window
                .partition
                .extend(domain_columns.iter().map(Expr::from)),
            _ => {}
        }
        Pushed {
            plan: input.plan.then(plan.node),
            domain_columns,
        }
    }

    /// Whether the plan's rows depend on the outer row.
    fn affects(&self, plan: &Plan) -> bool {
        let outer: ColumnSet = self.outer.iter().cloned().collect();
        plan.contains(&|node| match node.recursion_read() {
            Some(id) => self.recursions.iter().any(|recursion| recursion.id == id),
            None => node.exprs().iter().any(|expr| expr.uses_any(&outer)),
        })
    }

    fn new_columns(&self) -> Vec<Column> {
        self.outer.iter().map(Column::twin).collect()
    }

    fn rename_outer<'e>(&self, exprs: impl IntoIterator<Item = &'e mut Expr>, to: &[Column]) {
        let substitution = renaming(&self.outer, to);
        for expr in exprs {
            expr.substitute(&substitution);
        }
    }

    /// The domain's values, as a plan of their own.
    fn values(&mut self) -> Pushed {
        let outer_rows = match self.outer_rows.take() {
            Some(outer_rows) => outer_rows,
            None => self.share_left(),
        };
        let (plan, domain_columns) = outer_rows.instance();
        self.outer_rows = Some(outer_rows);
        Pushed {
            plan: plan.distinct(&domain_columns),
            domain_columns,
        }
    }

    /// Makes the left side's rows reusable, and the left side itself their first reader.
    fn share_left(&mut self) -> Reusable {
        let columns: Vec<Column> = self.left.columns().into_iter().collect();
        let (body, body_columns) = self.left.duplicate(&columns);
        let pinned = false;
        let rows = Reusable::new(body_columns, body, pinned, self.shared);

        let (reader, read_columns) = rows.instance();
        self.left = reader.compute(copies(&columns, &read_columns));
        let position_of = |outer: &Column| columns.iter().position(|column| column == outer);
        rows.select(self.outer.iter().filter_map(position_of))
    }

    /// For a filter that equates each outer column with a value of its own input, those values.
    fn local_equals(&self, plan: &Plan) -> Option<Vec<Expr>> {
        let Node::Filter(terms) = &plan.node else {
            return None;
        };
        let input = &plan.inputs[0];
        if self.affects(input) {
            return None;
        }
        let local = input.columns();
        self.outer
            .iter()
            .map(|outer| local_equal(outer, terms, &local))
            .collect()
    }

    /// A row that passes `e.deptno = d.deptno` can only be for the outer value `e.deptno`. So the row can say itself
    /// which value it is for, and the left side need not be read at all. Values that no outer row has find no partner.
    fn replace_with_equals(&mut self, mut filter: Plan, equals: Vec<Expr>) -> Pushed {
        let domain_columns = self.new_columns();
        self.rename_outer(filter.node.exprs_mut(), &domain_columns);
        let definitions = domain_columns.iter().cloned().zip(equals).collect();
        let input = filter.take_input().compute(definitions);
        Pushed {
            plan: input.then(filter.node),
            domain_columns,
        }
    }

    fn push_into_totals(&mut self, plan: Plan) -> Pushed {
        let totals = self.push_through(plan);
        let values = self.values();
        let same_values = not_distinct(&values.domain_columns, &totals.domain_columns);
        Pushed {
            plan: join_totals(values.plan, totals.plan, same_values),
            domain_columns: values.domain_columns,
        }
    }

    fn push_into_limit(&mut self, mut input: Plan, limit: Limit) -> Pushed {
        let mut order = Vec::new();
        if let Node::Sort(keys) = input.node {
            order = keys;
            input = input.inputs.remove(0);
        }
        let input = self.push(input);
        let domain_columns = input.domain_columns;
        self.rename_outer(order.iter_mut().map(|key| &mut key.expr), &domain_columns);
        let partition = domain_columns.iter().map(Expr::from).collect();
        Pushed {
            plan: input.plan.limit_each(partition, order, limit, self.catalog),
            domain_columns,
        }
    }

    /// The only read that the domain affects is that of a recursion's rounds, which carry the domain's columns.
    fn read_from_rounds(&self, mut plan: Plan) -> Pushed {
        let domain_columns = self.new_columns();
        if let Node::Read { source, columns } = &mut plan.node
            && let Source::Rounds { id, .. } = source
            && let Some(recursion) = self.recursions.iter().rfind(|known| known.id == *id)
        {
            let positions = recursion.first_domain_position..;
            columns.extend(positions.zip(domain_columns.iter().cloned()));
        }
        Pushed {
            plan,
            domain_columns,
        }
    }

    fn push_into_branches(&mut self, mut plan: Plan) -> Pushed {
        if let Node::Recursion { id, columns, .. } = &plan.node {
            self.recursions.push(Recursion {
                id: *id,
                first_domain_position: columns.len(),
            });
        }
        let domain_columns = self.new_columns();
        if let Node::Union { columns, sources }
        | Node::Recursion {
            columns, sources, ..
        } = &mut plan.node
        {
            columns.extend(domain_columns.iter().cloned());
            for (input, source) in plan.inputs.iter_mut().zip(sources) {
                let branch = self.push(std::mem::take(input));
                *input = branch.plan;
                source.extend(branch.domain_columns);
            }
        }
        Pushed {
            plan,
            domain_columns,
        }
    }

    fn push_into_join(
        &mut self,
        left: Plan,
        right: Plan,
        kind: JoinKind,
        mut conditions: Vec<Expr>,
    ) -> Pushed {
        // A side whose rows can be given without a partner must say itself which value each is for.
        let into_left = self.affects(&left) || kind.keeps_lone_left() || !kind.gives_right();
        let into_right = self.affects(&right) || kind.tracks_right() || !into_left;
        let left = if into_left {
            self.push(left)
        } else {
            Pushed::unchanged(left)
        };
        let right = if into_right {
            self.push(right)
        } else {
            Pushed::unchanged(right)
        };

        let domain_columns = if into_left && !kind.tracks_right() {
            left.domain_columns.clone()
        } else {
            right.domain_columns.clone()
        };
        self.rename_outer(&mut conditions, &domain_columns);
        conditions.extend(not_distinct(&left.domain_columns, &right.domain_columns));
        let is_full = kind == JoinKind::Full;
        let plan = left.plan.join(right.plan, kind, conditions);
        if is_full {
            return self.coalesce_sides(plan, &left.domain_columns, &right.domain_columns);
        }
        Pushed {
            plan,
            domain_columns,
        }
    }

    /// After a full join either side may be padding, and the other then says which value the row is for.
    fn coalesce_sides(&self, join: Plan, left: &[Column], right: &[Column]) -> Pushed {
        let domain_columns = self.new_columns();
        let sides = left.iter().zip(right);
        let values = sides.map(|(left, right)| Expr::from(left).or_else(Expr::from(right)));
        Pushed {
            plan: join.compute(domain_columns.iter().cloned().zip(values).collect()),
            domain_columns,
        }
    }
}

impl Pushed {
    /// A side of a join that does without the domain.
    fn unchanged(plan: Plan) -> Pushed {
        Pushed {
            plan,
            domain_columns: vec![],
        }
    }
}

/// Defines the text of each outer column that holds intervals, to be part of the domain too. `1 month` equals `30 days`,
/// but a subquery may give another result for each, so the domain must keep them apart.
fn interval_spellings(outer: &[Column]) -> Vec<(Column, Expr)> {
    let mut spellings = Vec::new();
    for column in outer.iter().filter(|column| column.ty().holds_intervals()) {
        let text = Expr::new(Op::Cast, vec![Expr::from(column)], Type::Text);
        spellings.push((Column::new(column.name(), Type::Text), text));
    }
    spellings
}

/// An expression over `local` that one of the terms says `outer` equals. It will be computed before the other terms
/// drop any rows, and so must be infallible.
fn local_equal(outer: &Column, terms: &[Expr], local: &ColumnSet) -> Option<Expr> {
    for term in terms {
        if term.op != Op::Compare(Comparison::Equal) {
            continue;
        }
        let other_side = match term.args.as_slice() {
            [left, right] if left.as_column() == Some(outer) => right,
            [left, right] if right.as_column() == Some(outer) => left,
            _ => continue,
        };
        if other_side.uses_only(local) && other_side.is_infallible() {
            return Some(other_side.clone());
        }
    }
    None
}
