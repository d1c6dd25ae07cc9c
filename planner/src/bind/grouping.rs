//! `GROUP BY`, with grouping sets.

use sqlparser::ast::{self, GroupByExpr, GroupByWithModifier, Spanned};

use super::Binder;
use super::grouping_sets::{Sets, expand_sets, grouping_flags, merge_sets};
use super::select::Output;
use super::select_list::Item;
use crate::expr::{ColumnSet, columns_of};
use crate::names::same;
use crate::plan::{Grouping, Node, Plan, firsts};
use crate::{Column, Error, Expr, Result};

const MAX_SETS: usize = 4_096;

impl Binder<'_> {
    /// The grouping sets, if the query has any. A plain `GROUP BY` is one.
    pub fn group_by(&mut self, group_by: &GroupByExpr, items: &[Item]) -> Result<Option<Sets>> {
        let (written, modifiers) = match group_by {
            GroupByExpr::Expressions(written, _) if written.is_empty() => return Ok(None),
            GroupByExpr::Expressions(written, modifiers) => (written, modifiers),
            GroupByExpr::All(_) => {
                let mut later = self.aggregate_columns();
                later.extend(self.deferred_columns(|node| matches!(node, Node::Window(_))));
                let is_key = |item: &&Item| {
                    item.1.as_literal().is_none()
                        && self.with_dependencies(item.1.columns()).is_disjoint(&later)
                };
                return Ok(Some(vec![
                    items
                        .iter()
                        .filter(is_key)
                        .map(|item| item.1.clone())
                        .collect(),
                ]));
            }
        };
        let each_alone = || written.iter().map(|key| vec![key.clone()]).collect();
        let written = match modifiers.as_slice() {
            [] => written.clone(),
            [GroupByWithModifier::Rollup] => vec![ast::Expr::Rollup(each_alone())],
            [GroupByWithModifier::Cube] => vec![ast::Expr::Cube(each_alone())],
            [GroupByWithModifier::GroupingSets(sets)] => vec![sets.clone()],
            _ => return Err(Error::unsupported(format!("\"{group_by}\""))),
        };
        let mut sets: Sets = vec![vec![]];
        for element in &written {
            let choices = self
                .grouping_element(element, items)
                .map_err(|error| error.at(|| element.span()))?;
            sets = limited(sets.len() * choices.len(), || {
                sets.iter()
                    .flat_map(|set| {
                        choices
                            .iter()
                            .map(move |choice| [set.as_slice(), choice].concat())
                    })
                    .collect()
            })?;
        }
        Ok(Some(sets))
    }

    fn grouping_element(&mut self, element: &ast::Expr, items: &[Item]) -> Result<Sets> {
        let lists = match element {
            ast::Expr::GroupingSets(lists) | ast::Expr::Rollup(lists) | ast::Expr::Cube(lists) => {
                lists.clone()
            }
            ast::Expr::Tuple(keys) => vec![keys.clone()],
            key => vec![vec![key.clone()]],
        };
        let bind = |list: &Vec<ast::Expr>| {
            list.iter()
                .map(|key| self.numbered_item_or_expr(key, items))
                .collect()
        };
        let lists: Sets = lists.iter().map(bind).collect::<Result<_>>()?;
        self.refuse_computed_later(columns_of(lists.iter().flatten()), "in GROUP BY")?;
        match element {
            ast::Expr::Rollup(_) => Ok((0..=lists.len())
                .rev()
                .map(|length| lists[..length].concat())
                .collect()),
            ast::Expr::Cube(_) => limited(1 << lists.len().min(20), || {
                let subset = |mask: usize| {
                    lists
                        .iter()
                        .enumerate()
                        .filter(move |(at, _)| mask >> at & 1 == 0)
                };
                (0..1 << lists.len())
                    .map(|mask| subset(mask).flat_map(|(_, list)| list.clone()).collect())
                    .collect()
            }),
            _ => Ok(lists),
        }
    }

    /// Adds the aggregation, and makes all that follows use its columns.
    pub fn group(&mut self, plan: Plan, sets: Sets, output: &mut Output) -> Result<Plan> {
        let mut keys: Vec<(Column, Expr)> = vec![];
        for key in sets.iter().flatten() {
            if !keys.iter().any(|(_, earlier)| earlier == key) {
                let name = output
                    .items
                    .iter()
                    .find(|item| item.1 == *key)
                    .map_or_else(|| key.to_string(), |item| item.0.clone());
                let kept = key
                    .as_column()
                    .filter(|column| sets.len() == 1 && plan.columns().contains(column));
                keys.push((
                    kept.cloned().unwrap_or_else(|| key.to_column(name)),
                    key.clone(),
                ));
            }
        }
        let mut grouping = Grouping {
            keys: keys.clone(),
            aggregates: std::mem::take(&mut self.frame().aggregates),
        };
        let mut plan = self.attach(plan, columns_of(grouping.exprs()))?;
        let ungrouped = &plan.columns() - &firsts(&keys).collect();
        let mut set_number = Expr::integer(0);
        if sets.len() > 1 {
            let is_plain = plan.outer_columns().is_empty()
                && columns_of(grouping.exprs()).is_subset(&plan.columns());
            let merges = is_plain && grouping.aggregates.iter().all(|(_, call)| call.splits());
            (plan, set_number) =
                if merges { merge_sets } else { expand_sets }(plan, &sets, &mut grouping);
        }
        let calls = std::mem::take(&mut self.frame().groupings);
        let flags = calls
            .into_iter()
            .map(|(column, args)| Ok((column, grouping_flags(&args, &sets, &set_number)?)));
        let plan = plan
            .then(Node::Aggregate(grouping))
            .compute(flags.collect::<Result<_>>()?);
        self.use_keys(&keys, &ungrouped, output)?;
        Ok(plan)
    }

    fn use_keys(
        &mut self,
        keys: &[(Column, Expr)],
        ungrouped: &ColumnSet,
        output: &mut Output,
    ) -> Result<()> {
        let mut key_for = |expr: &Expr| {
            keys.iter()
                .find(|(_, key)| key == expr && key.as_literal().is_none())
                .map(|(column, _)| column.into())
        };
        // A constant key stands only for a whole item: the same constant inside an expression is just a constant.
        for (_, item) in output
            .items
            .iter_mut()
            .filter(|item| item.1.as_literal().is_some())
        {
            keys.iter()
                .find(|(_, key)| key == item)
                .into_iter()
                .for_each(|(column, _)| *item = column.into());
        }
        output
            .exprs_mut()
            .for_each(|expr| expr.replace(&mut key_for));
        for deferred in &mut self.frame().deferred {
            let mut rewrite = |node: &mut Node| {
                node.exprs_mut()
                    .into_iter()
                    .for_each(|expr| expr.replace(&mut key_for))
            };
            rewrite(&mut deferred.node);
            deferred
                .subquery
                .iter_mut()
                .for_each(|subquery| subquery.visit_mut(&mut rewrite));
        }
        // A name that is both an ungrouped column and an alias, as in `sum(x) AS x ... HAVING x > 0`, is the alias.
        let aliased = ungrouped.iter().filter_map(|column| {
            let named = self
                .frames
                .last()?
                .names
                .iter()
                .find(|named| named.column == *column)?;
            let item = output
                .items
                .iter()
                .find(|item| same(&item.0, &named.name) && item.1.ty.fits_unchanged(column.ty()))?;
            Some((column.clone(), item.1.clone()))
        });
        let aliased = aliased.collect();
        let items = std::mem::take(&mut output.items);
        output
            .exprs_mut()
            .for_each(|expr| expr.substitute(&aliased));
        output.items = items;

        let Some(column) = (&self.with_dependencies(output.columns()) & ungrouped).pop_first()
        else {
            return Ok(());
        };
        let error = Error::invalid(format!(
            "column \"{column}\" is neither in GROUP BY nor inside an aggregate"
        ));
        let place = self
            .frame()
            .places
            .get(&column)
            .copied()
            .unwrap_or(crate::Span::empty());
        Err(error
            .hint(format!("add it to GROUP BY, or write any_value({column})"))
            .at(|| place))
    }
}

fn limited(count: usize, sets: impl FnOnce() -> Sets) -> Result<Sets> {
    if count > MAX_SETS {
        Err(Error::invalid(format!(
            "there are more than {MAX_SETS} grouping sets"
        )))
    } else {
        Ok(sets())
    }
}
