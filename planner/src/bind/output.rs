//! The part of a `SELECT` that follows its grouping, and the operators that carry it out.
//!
//! An [`Output`] holds those clauses as bound expressions. [`Binder::project`] adds their operators
//! in this order: `HAVING`, window functions, `QUALIFY`, the select list, `DISTINCT`, the sort.

use super::binder::Binder;
use super::relation::{Item, NamedColumn, Relation};
use crate::expr::{ColumnSet, SortKey, columns_of};
use crate::plan::{Limit, Node, Plan};
use crate::{Column, Expr, Result};

/// The expressions of a `SELECT` that are evaluated after any grouping.
pub(super) struct Output {
    /// The select list.
    pub items: Vec<Item>,
    /// The condition on groups.
    pub having: Option<Expr>,
    /// The condition on the results of window functions.
    pub qualify: Option<Expr>,
    /// Which rows count as duplicates.
    pub distinct: Distinct,
    /// If set, rows go to reducers by these keys, and `order` holds only within each reducer.
    pub distribution: Option<Vec<Expr>>,
    /// `ORDER BY` or `SORT BY`
    pub order: Vec<SortKey>,
}

/// Which duplicates a `SELECT` drops.
pub(super) enum Distinct {
    /// None.
    No,
    /// Rows that are equal in every item of the select list.
    Rows,
    /// Rows that are equal in these keys. The first in the query's order is kept.
    On(Vec<Expr>),
}

impl Output {
    /// A select list with no other clause.
    pub fn new(items: Vec<Item>) -> Output {
        Output {
            items,
            having: None,
            qualify: None,
            distinct: Distinct::No,
            distribution: None,
            order: vec![],
        }
    }

    /// Every expression, those of the select list first.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let mut exprs: Vec<&mut Expr> = self.items.iter_mut().map(|item| &mut item.value).collect();
        exprs.extend(&mut self.having);
        exprs.extend(&mut self.qualify);
        if let Distinct::On(keys) = &mut self.distinct {
            exprs.extend(keys);
        }
        if let Some(keys) = &mut self.distribution {
            exprs.extend(keys);
        }
        exprs.extend(self.order.iter_mut().map(|key| &mut key.expr));
        exprs
    }

    /// The expressions outside the select list.
    pub fn clause_exprs_mut(&mut self) -> Vec<&mut Expr> {
        let item_count = self.items.len();
        self.exprs_mut().split_off(item_count)
    }

    /// The columns that any of the expressions use.
    pub fn used_columns(&mut self) -> ColumnSet {
        columns_of(self.exprs_mut().into_iter().map(|expr| &*expr))
    }
}

impl Binder<'_> {
    /// Finishes a `SELECT` whose filtered, and perhaps grouped, rows `plan` gives.
    pub(super) fn project(&mut self, mut plan: Plan, mut output: Output) -> Result<Relation> {
        if let Some(having) = output.having.take() {
            plan = self.filter(plan, having)?;
        }
        // Every window function sees all the rows, even one that `QUALIFY` does not use.
        let used = output.used_columns();
        let needed = self.frame().with_dependencies(used.clone());
        let windows = &needed & &self.frame().window_columns();
        plan = self.attach(plan, windows)?;
        if let Some(qualify) = output.qualify.take() {
            plan = self.filter(plan, qualify)?;
        }
        plan = self.attach(plan, used)?;

        let mut relation = compute_items(plan, &mut output);
        let selected = relation.plan_columns();
        let mut plan = self.drop_duplicates(relation.plan, &selected, &mut output);
        if let Some(keys) = output.distribution {
            let order = output.order;
            plan = plan.then(Node::Distribute { keys, order });
        } else if !output.order.is_empty() {
            plan = plan.then(Node::Sort(output.order));
        }
        relation.plan = plan;
        Ok(relation)
    }

    /// Applies `DISTINCT` to a plan that has computed the `selected` columns.
    ///
    /// Plain `DISTINCT` is a grouping. But a grouping keeps only its keys, and
    /// `SELECT DISTINCT a ... ORDER BY b` needs `b` afterwards. That query is planned as
    /// `DISTINCT ON (a)` is: it keeps the first whole row for each `a`.
    fn drop_duplicates(&self, plan: Plan, selected: &[Column], output: &mut Output) -> Plan {
        let keys = match &output.distinct {
            Distinct::No => return plan,
            Distinct::On(keys) => keys.clone(),
            Distinct::Rows => {
                let needed_later = &output.used_columns() & &plan.columns();
                if needed_later.iter().all(|column| selected.contains(column)) {
                    return plan.distinct(selected);
                }
                selected.iter().map(Expr::from).collect()
            }
        };
        let first_row = Limit {
            offset: 0,
            count: Some(1),
        };
        plan.limit_each(keys, output.order.clone(), first_row, self.catalog)
    }
}

/// Takes the select list out of `output`, and gives each item a column.
///
/// The remaining clauses then read those columns: in `SELECT a + b ... ORDER BY a + b` the sum is
/// computed once.
fn compute_items(plan: Plan, output: &mut Output) -> Relation {
    let available = plan.columns();
    let mut columns = vec![];
    let mut computed: Vec<(Column, Expr)> = vec![];
    for Item { name, value } in std::mem::take(&mut output.items) {
        let column = match value.as_column() {
            // An enclosing query's column is not available, and is copied like any expression.
            Some(column) if available.contains(column) => column.clone(),
            _ => {
                let column = value.to_column(&name);
                computed.push((column.clone(), value));
                column
            }
        };
        columns.push(NamedColumn::new(name, column));
    }

    let mut computed_column = |part: &Expr| {
        // A literal costs nothing, and some functions need their argument to be one.
        if part.as_literal().is_some() {
            return None;
        }
        let (column, _) = computed.iter().find(|(_, value)| value == part)?;
        Some(Expr::from(column))
    };
    for expr in output.exprs_mut() {
        expr.replace(&mut computed_column);
    }
    Relation {
        plan: plan.compute(computed),
        columns,
    }
}
