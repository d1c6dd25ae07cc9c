//! One `SELECT`, in the order in which its clauses take effect.
//!
//! `FROM` and `WHERE` go straight into the plan. All later clauses are first bound into an
//! [`Output`], since an aggregate in any of them, even in `ORDER BY`, makes the query a grouping.
//! Then the grouping is added if there is one, and the output is projected on top.

use sqlparser::ast::{self, Spanned};

use super::binder::Binder;
use super::frame::Frame;
use super::grouping_sets::GroupingSet;
use super::output::{Distinct, Output};
use super::placement::Place;
use super::relation::{Item, Relation};
use super::select_list::aliases;
use super::window::check_window_names;
use super::written::Select;
use crate::expr::{SortKey, columns_of};
use crate::names::same;
use crate::plan::Plan;
use crate::{Error, Expr, Result};

impl Binder<'_> {
    /// Binds a `SELECT`, with the `ORDER BY` of the query whose body it is.
    pub(super) fn bind_select(
        &mut self,
        select: &ast::Select,
        order_by: Option<&ast::OrderByKind>,
    ) -> Result<Relation> {
        let select = Select::new(select)?;
        check_window_names(select.windows)?;
        let Relation { plan, columns } = self.bind_from(select.from)?;
        let mut frame = Frame {
            columns,
            aliases: aliases(select.items),
            windows: select.windows.to_vec(),
            ..Frame::default()
        };
        if let Some(grouping_id) = self.hive_grouping_id(select.group_by) {
            frame.aliases.push(grouping_id);
        }
        self.in_frame(frame, |binder| binder.bind_clauses(plan, &select, order_by))
    }

    /// Binds all that follows `FROM`, whose rows `plan` gives.
    fn bind_clauses(
        &mut self,
        mut plan: Plan,
        select: &Select,
        order_by: Option<&ast::OrderByKind>,
    ) -> Result<Relation> {
        if let Some(filter) = select.filter {
            plan = self.bind_where(plan, filter)?;
        }
        let mut output = Output::new(self.bind_select_list(select.items)?);
        let mut sets = self.bind_group_by(select.group_by, &output.items)?;
        if let Some(having) = select.having {
            output.having = Some(self.bind_having(having, &output.items, &sets)?);
        }
        if let Some(qualify) = select.qualify {
            output.qualify = Some(self.bind_condition(qualify)?);
        }
        output.distinct = self.bind_distinct(select.distinct, &output.items)?;
        self.bind_distribution(select, &mut output)?;
        if let Some(order_by) = order_by {
            if output.distribution.is_some() {
                return Err(Error::invalid(
                    "ORDER BY cannot go with DISTRIBUTE BY, SORT BY or CLUSTER BY",
                ));
            }
            output.order = self.bind_order_by(order_by, &output.items)?;
        }

        // Aggregates without `GROUP BY` make one group of all the rows: a set with no keys.
        let aggregates = output.having.is_some() || !self.frame().aggregate_columns().is_empty();
        if sets.is_empty() && aggregates {
            sets.push(GroupingSet::new());
        }
        if !sets.is_empty() {
            plan = self.group(plan, &sets, &mut output)?;
        }
        self.project(plan, output)
    }

    fn bind_where(&mut self, plan: Plan, written: &ast::Expr) -> Result<Plan> {
        let condition = self.bind_condition(written)?;
        self.refuse_aggregates_and_windows(&condition.columns(), Place::Where)
            .map_err(|error| error.at(|| written.span()))?;
        self.filter(plan, condition)
    }

    /// Binds `HAVING`, where an aggregate's alias hides an ungrouped column of the same name.
    ///
    /// In `SELECT sum(x) AS x ... HAVING x > 0`, `x` is the sum, since the column is gone once the
    /// rows are grouped. In `HAVING max(x) > 0` it can only be the column. So the aliases are tried
    /// first, and the columns if that fails.
    fn bind_having(
        &mut self,
        written: &ast::Expr,
        items: &[Item],
        sets: &[GroupingSet],
    ) -> Result<Expr> {
        let frame = self.frame();
        let aggregates = frame.aggregate_columns();
        let keys = columns_of(sets.iter().flatten());
        let is_ungrouped_column = |name: &str| {
            let mut columns = frame.columns.iter();
            columns.any(|named| same(&named.name, name) && !keys.contains(&named.column))
        };
        let hiding_aliases = items
            .iter()
            .filter(|item| item.value.uses_any(&aggregates) && is_ungrouped_column(&item.name))
            .cloned()
            .collect();

        let with_aliases =
            self.with_locals(hiding_aliases, |binder| binder.bind_condition(written));
        let condition = with_aliases.or_else(|_| self.bind_condition(written))?;
        self.refuse_windows(&condition.columns(), Place::Having)?;
        Ok(condition)
    }

    fn bind_distinct(
        &mut self,
        written: Option<&ast::Distinct>,
        items: &[Item],
    ) -> Result<Distinct> {
        Ok(match written {
            None | Some(ast::Distinct::All) => Distinct::No,
            Some(ast::Distinct::Distinct) => Distinct::Rows,
            Some(ast::Distinct::On(keys)) => {
                if keys.is_empty() {
                    return Err(Error::invalid("DISTINCT ON needs at least one key"));
                }
                Distinct::On(self.bind_output_keys(keys, items)?)
            }
        })
    }

    /// Binds `DISTRIBUTE BY`, `SORT BY`, and `CLUSTER BY`, which adds its keys to both.
    fn bind_distribution(&mut self, select: &Select, output: &mut Output) -> Result<()> {
        let cluster_keys = self.bind_output_keys(select.cluster_by, &output.items)?;
        let mut keys = self.bind_output_keys(select.distribute_by, &output.items)?;
        let mut order = self.bind_output_sort_keys(select.sort_by, &output.items)?;
        for key in cluster_keys {
            keys.push(key.clone());
            order.push(SortKey {
                expr: key,
                descending: false,
                nulls_first: self.language.is_hive(),
            });
        }
        if !keys.is_empty() || !order.is_empty() {
            output.distribution = Some(keys);
            output.order = order;
        }
        Ok(())
    }
}
