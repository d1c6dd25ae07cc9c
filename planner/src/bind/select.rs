//! One `SELECT`, in the order in which its clauses take effect.

use sqlparser::ast::{self, Spanned};

use super::Binder;
use super::grouping_sets::Sets;
use super::scope::{Frame, Named, Relation};
use super::select_list::{Item, aliases};
use crate::expr::{ColumnSet, SortKey, columns_of};
use crate::names::same;
use crate::plan::{Limit, Node, Plan};
use crate::{Column, Error, Expr, Result};

/// The expressions that are evaluated after any grouping.
#[derive(Default)]
pub struct Output {
    pub items: Vec<Item>,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
    pub distinct_on: Vec<Expr>,
    pub distribute_by: Vec<Expr>,
    pub order: Vec<SortKey>,
}

impl Output {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let (items, order) = (
            self.items.iter_mut().map(|item| &mut item.1),
            self.order.iter_mut().map(|key| &mut key.expr),
        );
        let keys = self
            .distinct_on
            .iter_mut()
            .chain(&mut self.distribute_by)
            .chain(order);
        items
            .chain(&mut self.having)
            .chain(&mut self.qualify)
            .chain(keys)
    }

    pub fn columns(&mut self) -> ColumnSet {
        columns_of(self.exprs_mut().map(|expr| &*expr))
    }
}

impl Binder<'_> {
    pub fn select(
        &mut self,
        select: &ast::Select,
        order_by: Option<&ast::OrderBy>,
    ) -> Result<Relation> {
        let refused = [
            (select.into.is_some(), "SELECT INTO"),
            (select.top.is_some(), "TOP"),
            (
                !select.lateral_views.is_empty(),
                "LATERAL VIEW without --dialect hive",
            ),
        ];
        if let Some((_, clause)) = refused.iter().find(|(present, _)| *present) {
            return Err(Error::unsupported(clause).at(|| select.select_token.0.span));
        }
        let Relation { plan, names } = self.from(&select.from)?;
        let frame = Frame {
            names,
            aliases: aliases(&select.projection)
                .into_iter()
                .chain(self.hive_aliases(&select.group_by))
                .collect(),
            windows: select.named_window.clone(),
            ..Frame::default()
        };
        self.in_frame(frame, |binder| binder.clauses(plan, select, order_by))
    }

    fn clauses(
        &mut self,
        mut plan: Plan,
        select: &ast::Select,
        order_by: Option<&ast::OrderBy>,
    ) -> Result<Relation> {
        if let Some(written) = &select.selection {
            let condition = self.condition(written)?;
            self.refuse_computed_later(condition.columns(), "in WHERE")
                .map_err(|error| error.at(|| written.span()))?;
            plan = self.filter(plan, condition)?;
        }
        let mut output = Output {
            items: self.select_list(&select.projection)?,
            ..Output::default()
        };
        let sets = self.group_by(&select.group_by, &output.items)?;
        output.having = select
            .having
            .as_ref()
            .map(|having| self.having(having, &output.items, &sets))
            .transpose()?;
        self.refuse_windows(columns_of(&output.having), "in HAVING")?;
        output.qualify = select
            .qualify
            .as_ref()
            .map(|qualify| self.condition(qualify))
            .transpose()?;
        let mut keys = |written: &[ast::Expr]| -> Result<Vec<Expr>> {
            written
                .iter()
                .map(|key| self.item_or_expr(key, &output.items))
                .collect()
        };
        if let Some(ast::Distinct::On(written)) = &select.distinct {
            output.distinct_on = keys(written)?;
        }
        let clustered = keys(&select.cluster_by)?;
        output.distribute_by = [keys(&select.distribute_by)?, clustered.clone()].concat();
        output.order = self.output_sort_keys(&select.sort_by, &output.items)?;
        let nulls_first = self.language.is_hive();
        output
            .order
            .extend(clustered.into_iter().map(|key| SortKey {
                nulls_first,
                ..SortKey::ascending(key)
            }));
        let distributes = !output.distribute_by.is_empty() || !output.order.is_empty();
        if let Some(order_by) = order_by {
            if distributes {
                return Err(Error::invalid(
                    "ORDER BY cannot go with DISTRIBUTE BY, SORT BY or CLUSTER BY",
                ));
            }
            output.order = self.order_by(order_by, &output.items)?;
        }
        if sets.is_some() || output.having.is_some() || !self.aggregate_columns().is_empty() {
            plan = self.group(plan, sets.unwrap_or(vec![vec![]]), &mut output)?;
        }
        self.project(
            plan,
            output,
            select.distinct == Some(ast::Distinct::Distinct),
            distributes,
        )
    }

    /// In `sum(x) AS x ... HAVING x > 0`, `x` is the sum, since the column is gone once the rows are grouped.
    fn having(&mut self, having: &ast::Expr, items: &[Item], sets: &Option<Sets>) -> Result<Expr> {
        let (aggregates, keys) = (
            self.aggregate_columns(),
            columns_of(sets.iter().flatten().flatten()),
        );
        let names = self.frame().names.clone();
        let hides_a_column = |(name, value): &&Item| {
            value.uses_any(&aggregates)
                && names
                    .iter()
                    .any(|named| same(&named.name, name) && !keys.contains(&named.column))
        };
        let aliases = items.iter().filter(hides_a_column).cloned().collect();
        // Within an aggregate, it can only be the column.
        self.with_locals(aliases, |binder| binder.condition(having))
            .or_else(|_| self.condition(having))
    }

    pub fn project(
        &mut self,
        mut plan: Plan,
        mut output: Output,
        distinct: bool,
        distributes: bool,
    ) -> Result<Relation> {
        if let Some(having) = output.having.take() {
            plan = self.filter(plan, having)?;
        }
        // Every window function sees all the rows, whichever of them QUALIFY uses.
        let used = output.columns();
        let windows = &self.with_dependencies(used.clone())
            & &self.deferred_columns(|node| matches!(node, Node::Window(_)));
        plan = self.attach(plan, windows)?;
        if let Some(qualify) = output.qualify.take() {
            plan = self.filter(plan, qualify)?;
        }
        plan = self.attach(plan, used)?;

        let (available, mut names, mut computed) =
            (plan.columns(), vec![], Vec::<(Column, Expr)>::new());
        for (name, value) in std::mem::take(&mut output.items) {
            let column = value
                .as_column()
                .filter(|column| available.contains(column))
                .cloned()
                .unwrap_or_else(|| {
                    computed.push((value.to_column(&name), value.clone()));
                    computed[computed.len() - 1].0.clone()
                });
            names.push(Named::new(name, column));
        }
        let already_computed = |expr: &Expr| {
            computed
                .iter()
                .find(|(_, value)| value == expr)
                .map(|(column, _)| column.into())
        };
        output.exprs_mut().for_each(|expr| {
            expr.replace(&mut |part| {
                part.as_literal()
                    .map_or_else(|| already_computed(part), |_| None)
            })
        });
        let mut relation = Relation {
            plan: plan.compute(computed),
            names,
        };

        let columns = relation.columns();
        let hidden_keys =
            &(&output.columns() - &columns.iter().cloned().collect()) & &relation.plan.columns();
        if distinct && hidden_keys.is_empty() {
            relation.plan = relation.plan.distinct(&columns);
        } else if distinct || !output.distinct_on.is_empty() {
            let keys = if distinct {
                columns.iter().map(Expr::from).collect()
            } else {
                output.distinct_on
            };
            let first = Limit {
                offset: 0,
                count: Some(1),
            };
            relation.plan =
                relation
                    .plan
                    .limit_each(keys, output.order.clone(), first, self.catalog);
        }
        if distributes {
            relation.plan = relation.plan.then(Node::Distribute {
                keys: output.distribute_by,
                order: output.order,
            });
        } else if !output.order.is_empty() {
            relation.plan = relation.plan.then(Node::Sort(output.order));
        }
        Ok(relation)
    }
}
