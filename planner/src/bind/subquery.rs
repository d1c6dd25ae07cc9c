//! Subqueries that give one value: a scalar, `EXISTS`, or `ARRAY`.
//!
//! Each becomes a deferred join that adds columns to the outer row and never adds or drops a row.
//! Two kinds of join do that: a *mark* join, which adds whether there is a match, and an inner join
//! with a plan that has exactly one row, such as an aggregation without keys. If the subquery is
//! correlated, the decorrelator later makes that hold for each outer row.

use sqlparser::ast;

use super::binder::Binder;
use super::modifiers::Modifiers;
use super::relation::{Item, Relation};
use crate::plan::{Aggregate, Grouping, JoinKind, Limit, Node, Plan};
use crate::{Column, Error, Expr, Result, Type, Value};

const ONLY_VALUE: &str =
    "CASE WHEN n > 1 THEN error('a subquery used as a value gave more than one row') ELSE v END";

impl Binder<'_> {
    /// Binds a query inside an expression. Its aggregates take no modifiers from a call around it.
    fn bind_subquery(&mut self, query: &ast::Query) -> Result<Relation> {
        self.with_modifiers(Modifiers::default(), |binder| binder.bind_query(query))
    }

    /// Binds a subquery that must give `width` columns.
    pub(super) fn bind_subquery_of_width(
        &mut self,
        query: &ast::Query,
        width: usize,
    ) -> Result<Relation> {
        let relation = self.bind_subquery(query)?;
        let given = relation.columns.len();
        if given != width {
            let message = format!("this subquery gives {given} columns, and must give {width}");
            return Err(Error::invalid(message));
        }
        Ok(relation)
    }

    /// A column that says whether the plan has a row that meets the conditions. It is never NULL.
    pub(super) fn has_match(&mut self, plan: Plan, conditions: Vec<Expr>) -> Result<Expr> {
        let mark = Column::new("matched", Type::Boolean);
        let kind = JoinKind::Mark(mark.clone());
        self.defer(Node::Join { kind, conditions }, Some(plan))?;
        Ok(Expr::from(&mark))
    }

    /// The results of aggregates over all the plan's rows.
    pub(super) fn totals<const N: usize>(
        &mut self,
        plan: Plan,
        aggregates: [(Column, Aggregate); N],
    ) -> Result<[Expr; N]> {
        let results = aggregates.each_ref().map(|(column, _)| Expr::from(column));
        let one_row = plan.then(Node::Aggregate(Grouping {
            keys: vec![],
            aggregates: aggregates.into(),
        }));
        self.join_single_row(one_row)?;
        Ok(results)
    }

    fn join_single_row(&mut self, one_row: Plan) -> Result<()> {
        let cross_join = Node::Join {
            kind: JoinKind::Inner,
            conditions: vec![],
        };
        self.defer(cross_join, Some(one_row))
    }

    /// Binds `EXISTS (query)`.
    pub(super) fn bind_exists(&mut self, query: &ast::Query) -> Result<Expr> {
        let mut plan = self.bind_subquery(query)?.plan;
        while keeps_some_row(&plan.node) {
            plan = plan.take_input();
        }
        // The answer is the same for every outer row, and the first row gives it.
        if plan.outer_columns().is_empty() {
            plan = plan.then(Node::Limit(Limit {
                offset: 0,
                count: Some(1),
            }));
        }
        self.has_match(plan, vec![])
    }

    /// Binds `(query)` as a value: that of its only row, NULL if it has none, and an error if more.
    pub(super) fn bind_scalar_subquery(&mut self, query: &ast::Query) -> Result<Expr> {
        let Relation { plan, columns } = self.bind_subquery_of_width(query, 1)?;
        let result = columns[0].value();

        // What the subquery computes last is computed outside it, and so only for the rows that
        // need it. A guarded `CASE WHEN ... THEN (SELECT 1 / count(*) ...)` then cannot fail for
        // others.
        let (below, value) = inline_top_computes(&plan, result.clone());
        if has_exactly_one_row(&below.node) && !value.is_volatile() {
            self.join_single_row(below.clone())?;
            return Ok(value);
        }

        let any_value = self.plain_aggregate("any_value", vec![result])?;
        let count = self.plain_aggregate("count", vec![])?;
        let [value, count] = self.totals(plan, [any_value, count])?;
        self.formula(
            ONLY_VALUE,
            vec![Item::new("v", value), Item::new("n", count)],
        )
    }

    /// Binds `ARRAY(query)`: the list of its values, in its order.
    pub(super) fn bind_list_subquery(&mut self, query: &ast::Query) -> Result<Expr> {
        let Relation { mut plan, columns } = self.bind_subquery_of_width(query, 1)?;
        let (column, mut list) = self.plain_aggregate("list", vec![columns[0].value()])?;
        // Rows reach an aggregate in no particular order, so the aggregate must do the sorting. A
        // sort under a limit stays too, since it decides which rows there are.
        match &plan.node {
            Node::Sort(keys) => {
                list.order = keys.clone();
                plan = plan.take_input();
            }
            Node::Limit(_) if let Node::Sort(keys) = &plan.inputs[0].node => {
                list.order = keys.clone();
            }
            _ => {}
        }
        let empty = Expr::literal(Value::List(vec![]), column.ty().clone());
        let [list] = self.totals(plan, [(column, list)])?;
        Ok(list.or_else(empty))
    }
}

/// Whether the operator gives a row exactly when its input has one, so that `EXISTS` can do without
/// it.
fn keeps_some_row(node: &Node) -> bool {
    match node {
        Node::Sort(_) | Node::Compute(_) => true,
        Node::Limit(limit) => limit.offset == 0 && limit.count != Some(0),
        _ => false,
    }
}

/// The plan below its topmost `Compute` operators, and `value` as an expression over that plan.
fn inline_top_computes(mut plan: &Plan, mut value: Expr) -> (&Plan, Expr) {
    while let Node::Compute(computed) = &plan.node {
        value.substitute(&computed.iter().cloned().collect());
        plan = &plan.inputs[0];
    }
    (plan, value)
}

fn has_exactly_one_row(node: &Node) -> bool {
    match node {
        Node::Aggregate(grouping) => grouping.keys.is_empty(),
        Node::Values { rows, .. } => rows.len() == 1,
        _ => false,
    }
}
