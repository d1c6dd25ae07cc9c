//! Subqueries in expressions. Each becomes a join, which the [`Decorrelator`] frees of the outer row.

use sqlparser::ast;

use super::Binder;
use super::operator::comparison_of;
use super::scope::Relation;
use crate::decorrelate::{Decorrelator, Reusable};
use crate::expr::{Comparison, Op};
use crate::plan::{Aggregate, Grouping, JoinKind, Node, Plan};
use crate::{Column, Error, Expr, Result, Type, Value};

impl Binder<'_> {
    pub fn decorrelator(&mut self) -> Decorrelator<'_> {
        Decorrelator {
            shared: &mut self.shared,
            catalog: self.catalog,
        }
    }

    fn subquery(&mut self, query: &ast::Query, width: Option<usize>) -> Result<Relation> {
        let enclosing = self.modifiers.take();
        let relation = self.query(query);
        self.modifiers = enclosing;
        match (relation?, width) {
            (relation, Some(width)) if relation.names.len() != width => {
                Err(Error::invalid(format!(
                    "this subquery gives {} columns, and must give {width}",
                    relation.names.len()
                )))
            }
            (relation, _) => Ok(relation),
        }
    }

    /// A column that says whether the plan has a row that meets the conditions.
    fn mark(&mut self, plan: Plan, conditions: Vec<Expr>) -> Result<Expr> {
        let mark = Column::new("matched", Type::Boolean);
        self.defer(
            Node::Join {
                kind: JoinKind::Mark(mark.clone()),
                conditions,
            },
            Some(plan),
        )?;
        Ok(Expr::from(&mark))
    }

    /// The results of aggregates over all the plan's rows.
    fn totals(&mut self, plan: Plan, aggregates: Vec<(Column, Aggregate)>) -> Result<Vec<Expr>> {
        let results = aggregates.iter().map(|(column, _)| column.into()).collect();
        let totals = plan.then(Node::Aggregate(Grouping {
            keys: vec![],
            aggregates,
        }));
        self.defer(
            Node::Join {
                kind: JoinKind::Inner,
                conditions: vec![],
            },
            Some(totals),
        )?;
        Ok(results)
    }

    pub fn exists(&mut self, query: &ast::Query) -> Result<Expr> {
        let mut plan = self.subquery(query, None)?.plan;
        while matches!(&plan.node, Node::Sort(_) | Node::Compute(_))
            || matches!(&plan.node, Node::Limit(limit) if limit.offset == 0 && limit.count != Some(0))
        {
            plan = plan.take_input();
        }
        if plan.outer_columns().is_empty() {
            plan = plan.then(Node::Limit(crate::plan::Limit {
                offset: 0,
                count: Some(1),
            }));
        }
        self.mark(plan, vec![])
    }

    pub fn scalar_subquery(&mut self, query: &ast::Query) -> Result<Expr> {
        let Relation { mut plan, names } = self.subquery(query, Some(1))?;
        // What the subquery computes last is computed outside it, and so only for the rows that need it.
        let mut value = Expr::from(&names[0].column);
        let mut below = &plan;
        while let Node::Compute(columns) = &below.node {
            value.substitute(&columns.iter().cloned().collect());
            below = &below.inputs[0];
        }
        let has_one_row = match &below.node {
            Node::Aggregate(grouping) => grouping.keys.is_empty(),
            Node::Values { rows, .. } => rows.len() == 1,
            _ => false,
        };
        if has_one_row && !value.is_volatile() {
            plan = below.clone();
            self.defer(
                Node::Join {
                    kind: JoinKind::Inner,
                    conditions: vec![],
                },
                Some(plan),
            )?;
            return Ok(value);
        }
        let value = self.plain_aggregate("any_value", vec![Expr::from(&names[0].column)])?;
        let totals = self.totals(plan, vec![value, self.plain_aggregate("count", vec![])?])?;
        let formula = "CASE WHEN n > 1 THEN error('a subquery used as a value gave more than one row') ELSE v END";
        self.formula(formula, ["v", "n"].into_iter().zip(totals).collect())
    }

    /// `ARRAY(SELECT ...)`
    pub fn list_subquery(&mut self, query: &ast::Query) -> Result<Expr> {
        let Relation { mut plan, names } = self.subquery(query, Some(1))?;
        let mut list = self.plain_aggregate("list", vec![Expr::from(&names[0].column)])?;
        let sorted = if matches!(plan.node, Node::Limit(_)) {
            &plan.inputs[0]
        } else {
            &plan
        };
        if let Node::Sort(keys) = &sorted.node {
            list.1.order = keys.clone();
        }
        if matches!(plan.node, Node::Sort(_)) {
            plan = plan.take_input();
        }
        let empty = Expr::literal(Value::List(vec![]), list.0.ty().clone());
        Ok(self.totals(plan, vec![list])?.remove(0).or_else(empty))
    }

    /// `value op ANY (...)`, or `ALL`, over a subquery or a list.
    pub fn quantified(
        &mut self,
        value: &ast::Expr,
        op: &ast::BinaryOperator,
        set: &ast::Expr,
        all: bool,
    ) -> Result<Expr> {
        let comparison = comparison_of(op)
            .and_then(|op| op.negated().map(|negated| if all { negated } else { op }));
        let comparison =
            comparison.ok_or_else(|| Error::unsupported(format!("\"{op}\" with ANY or ALL")))?;
        let value = self.expr(value)?;
        let any = match set {
            ast::Expr::Subquery(query) => self.any_of_subquery(value, comparison, query)?,
            list => {
                let parameters = vec![("v", value), ("l", self.expr(list)?)];
                self.formula(
                    &format!("_any_true(list_transform(l, lambda x: v {comparison} x))"),
                    parameters,
                )?
            }
        };
        Ok(if all { !any } else { any })
    }

    /// True if some row compares so; otherwise NULL if some comparison is NULL; otherwise false.
    pub fn any_of_subquery(
        &mut self,
        value: Expr,
        comparison: Comparison,
        query: &ast::Query,
    ) -> Result<Expr> {
        let values = match (&value.op, &value.ty, value.as_literal()) {
            (Op::Call(function), ..) if function.name == "row" => value.args,
            (_, Type::Struct(fields), Some(Value::Struct(values)))
                if fields.iter().all(|field| field.0.is_empty()) =>
            {
                values
                    .iter()
                    .zip(fields.iter())
                    .map(|(value, field)| Expr::literal(value.clone(), field.1.clone()))
                    .collect()
            }
            _ => vec![value],
        };
        let values: Vec<Expr> = values
            .into_iter()
            .map(|value| self.reusable(value))
            .collect();
        let relation = self.subquery(query, Some(values.len()))?;
        let rows = Reusable::new(relation.columns(), relation.plan, false, &mut self.shared);
        let (found, unknown) = match (values.as_slice(), comparison) {
            ([value], Comparison::Equal) => (
                self.any_row(&values, &rows, false)?,
                self.any_null(value, &rows)?,
            ),
            ([value], _) => (
                self.any_by_extremes(value, comparison, &rows)?,
                self.any_null(value, &rows)?,
            ),
            (_, Comparison::Equal) => (
                self.any_row(&values, &rows, false)?,
                self.any_row(&values, &rows, true)?,
            ),
            _ => {
                return Err(Error::invalid(
                    "several columns can be compared with a subquery only by IN",
                ));
            }
        };
        Ok(Expr::any([
            found,
            Expr::all([unknown, Expr::null(Type::Boolean)]),
        ]))
    }

    /// Whether some row equals `values` or, if `unknown`, may or may not.
    fn any_row(&mut self, values: &[Expr], rows: &Reusable, unknown: bool) -> Result<Expr> {
        let (plan, columns) = rows.instance();
        let pairs = values.iter().zip(&columns).map(|(value, column)| {
            let mut pair = self.as_members(vec![value.clone(), column.into()])?;
            self.compare(pair.remove(0), Comparison::Equal, pair.remove(0))
        });
        let equal = pairs.collect::<Result<Vec<_>>>()?;
        if !unknown {
            return self.mark(plan, equal);
        }
        // Only a row with a NULL can compare as unknown. Saying so keeps most rows out of the nested loops.
        let has_null = |exprs: Vec<Expr>| Expr::any(exprs.into_iter().map(Expr::is_null));
        let (ours, theirs) = (
            has_null(values.to_vec()),
            has_null(columns.iter().map(Expr::from).collect()),
        );
        let is_unknown = Expr::all(equal).is_null();
        let (copy, twins) = plan.duplicate(&columns);
        let in_copy = is_unknown
            .clone()
            .substituted(&crate::expr::renaming(&columns, &twins));
        Ok(Expr::any([
            self.mark(plan.filter(vec![theirs]), vec![is_unknown])?,
            self.mark(copy, vec![ours, in_copy])?,
        ]))
    }

    fn any_by_extremes(
        &mut self,
        value: &Expr,
        comparison: Comparison,
        rows: &Reusable,
    ) -> Result<Expr> {
        let (plan, columns) = rows.instance();
        let column = self.coerce(
            Expr::from(&columns[0]),
            &self.common_type([value, &Expr::from(&columns[0])])?,
        )?;
        let extremes = vec![
            self.plain_aggregate("min", vec![column.clone()])?,
            self.plain_aggregate("max", vec![column])?,
        ];
        let tests = self
            .totals(plan, extremes)?
            .into_iter()
            .map(|extreme| self.compare(value.clone(), comparison, extreme));
        Ok(Expr::any(tests.collect::<Result<Vec<_>>>()?).or_else(Expr::boolean(false)))
    }

    fn any_null(&mut self, value: &Expr, rows: &Reusable) -> Result<Expr> {
        let (plan, columns) = rows.instance();
        let counts = vec![
            self.plain_aggregate("count", vec![])?,
            self.plain_aggregate("count", vec![Expr::from(&columns[0])])?,
        ];
        let counts = self.totals(plan, counts)?;
        let parameters = ["total", "known", "v"]
            .into_iter()
            .zip(counts.into_iter().chain([value.clone()]));
        self.formula(
            "total > known OR (total > 0 AND v IS NULL)",
            parameters.collect(),
        )
    }
}
