//! `GROUP BY`: which sets of keys it asks for, and the aggregation that computes them.
//!
//! The clauses after a grouping are bound against the ungrouped rows, like any others. Once the
//! aggregation is planned, each part of them that equals a key is replaced by that key's column:
//! under `GROUP BY a + b`, `(a + b) * 2` becomes `key * 2`. If an input column is still used after
//! that, it was neither grouped nor aggregated, and the query is wrong.

use sqlparser::ast::{self, GroupByExpr, GroupByWithModifier, Spanned};

use super::binder::Binder;
use super::grouping_sets::{GroupingSet, grouping_flags, tag_rows_by_set};
use super::output::Output;
use super::placement::Place;
use super::relation::Item;
use super::written::refuse_if;
use crate::expr::{ColumnSet, Substitution, columns_of};
use crate::names::same;
use crate::plan::{Grouping, Node, Plan, firsts};
use crate::{Column, Error, Expr, Result, Span};

/// As many as a `CUBE` of twelve keys has. Each set is one more copy of the rows or of the groups.
const MAX_SETS: usize = 4_096;

impl Binder<'_> {
    /// The grouping sets that the clause asks for: none if it is absent, and one if it is plain.
    pub(super) fn bind_group_by(
        &mut self,
        group_by: &GroupByExpr,
        items: &[Item],
    ) -> Result<Vec<GroupingSet>> {
        let elements = match group_by {
            GroupByExpr::All(modifiers) => {
                refuse_if(!modifiers.is_empty(), &format!("\"{group_by}\""))?;
                return Ok(vec![self.implied_keys(items)]);
            }
            GroupByExpr::Expressions(keys, modifiers) => standard_elements(keys, modifiers)
                .ok_or_else(|| Error::unsupported(format!("\"{group_by}\"")))?,
        };
        if elements.is_empty() {
            return Ok(vec![]);
        }
        let mut sets = vec![GroupingSet::new()];
        for element in &elements {
            let choices = self.bind_grouping_element(element, items);
            let choices = choices.map_err(|error| error.at(|| element.span()))?;
            sets = cross_product(&sets, &choices)?;
        }
        Ok(sets)
    }

    /// The keys of `GROUP BY ALL`: the items that can be computed before the grouping, and vary.
    fn implied_keys(&self, items: &[Item]) -> GroupingSet {
        let frame = self.frame();
        let computed_later = &frame.aggregate_columns() | &frame.window_columns();
        let mut keys = vec![];
        for Item { name: _, value } in items {
            let needed = frame.with_dependencies(value.columns());
            if value.as_literal().is_none() && needed.is_disjoint(&computed_later) {
                keys.push(value.clone());
            }
        }
        keys
    }

    /// The sets that one of the comma-separated elements of `GROUP BY` stands for.
    fn bind_grouping_element(
        &mut self,
        element: &ast::Expr,
        items: &[Item],
    ) -> Result<Vec<GroupingSet>> {
        match element {
            ast::Expr::GroupingSets(lists) => self.bind_key_lists(lists, items),
            ast::Expr::Rollup(lists) => Ok(rollup(&self.bind_key_lists(lists, items)?)),
            ast::Expr::Cube(lists) => cube(&self.bind_key_lists(lists, items)?),
            ast::Expr::Tuple(keys) => Ok(vec![self.bind_keys(keys, items)?]),
            key => Ok(vec![self.bind_keys(std::slice::from_ref(key), items)?]),
        }
    }

    fn bind_key_lists(
        &mut self,
        lists: &[Vec<ast::Expr>],
        items: &[Item],
    ) -> Result<Vec<GroupingSet>> {
        lists
            .iter()
            .map(|keys| self.bind_keys(keys, items))
            .collect()
    }

    fn bind_keys(&mut self, written: &[ast::Expr], items: &[Item]) -> Result<GroupingSet> {
        let mut keys = vec![];
        for key in written {
            keys.push(self.bind_numbered_key(key, items)?);
        }
        self.refuse_aggregates_and_windows(&columns_of(&keys), Place::GroupBy)?;
        Ok(keys)
    }

    /// Adds the aggregation of the frame's aggregates by `sets`, and makes `output` use its
    /// columns.
    pub(super) fn group(
        &mut self,
        plan: Plan,
        sets: &[GroupingSet],
        output: &mut Output,
    ) -> Result<Plan> {
        let keys = key_columns(&plan, sets, &output.items);
        let mut grouping = Grouping {
            keys: keys.clone(),
            aggregates: std::mem::take(&mut self.frame_mut().aggregates),
        };
        let input = self.attach(plan, columns_of(grouping.exprs()))?;
        let ungrouped = &input.columns() - &firsts(&keys).collect();

        let tagged = tag_rows_by_set(input, sets, &mut grouping);
        let mut flags = vec![];
        for (column, args) in std::mem::take(&mut self.frame_mut().grouping_calls) {
            flags.push((column, grouping_flags(&args, sets, &tagged.set_number)?));
        }
        let grouped = tagged.plan.then(Node::Aggregate(grouping)).compute(flags);

        self.replace_keys_by_columns(&keys, output);
        self.replace_ungrouped_by_aliases(&ungrouped, output);
        self.refuse_ungrouped(&ungrouped, output)?;
        Ok(grouped)
    }

    /// Makes all that runs after the aggregation read each key from its column.
    fn replace_keys_by_columns(&mut self, keys: &[(Column, Expr)], output: &mut Output) {
        let column_of = |expr: &Expr| {
            let (column, _) = keys.iter().find(|(_, key)| key == expr)?;
            Some(Expr::from(column))
        };
        // A constant key is NULL in the sets that lack it. It stands only for a whole item, though:
        // the same constant inside an expression is just a constant.
        for item in &mut output.items {
            if item.value.as_literal().is_some()
                && let Some(column) = column_of(&item.value)
            {
                item.value = column;
            }
        }
        let mut column_of_part = |part: &Expr| match part.as_literal() {
            Some(_) => None,
            None => column_of(part),
        };
        for expr in output.exprs_mut() {
            expr.replace(&mut column_of_part);
        }
        let mut rewrite_node = |node: &mut Node| {
            for expr in node.exprs_mut() {
                expr.replace(&mut column_of_part);
            }
        };
        for deferred in &mut self.frame_mut().deferred {
            rewrite_node(&mut deferred.node);
            if let Some(subquery) = &mut deferred.subquery {
                subquery.visit_mut(&mut rewrite_node);
            }
        }
    }

    /// Outside the select list, a name that is both an ungrouped column and an alias means the
    /// alias, as in `SELECT sum(x) AS x ... ORDER BY x + 1`.
    fn replace_ungrouped_by_aliases(&self, ungrouped: &ColumnSet, output: &mut Output) {
        let mut aliases = Substitution::new();
        for column in ungrouped {
            let Some(named) = self.frame().named(column) else {
                continue;
            };
            // What uses the column was typed for it, so the alias's value must pass for that type.
            let can_stand_in = |item: &&Item| {
                same(&item.name, &named.name) && item.value.ty.fits_unchanged(column.ty())
            };
            if let Some(item) = output.items.iter().find(can_stand_in) {
                aliases.insert(column.clone(), item.value.clone());
            }
        }
        for expr in output.clause_exprs_mut() {
            expr.substitute(&aliases);
        }
    }

    fn refuse_ungrouped(&self, ungrouped: &ColumnSet, output: &mut Output) -> Result<()> {
        let frame = self.frame();
        let needed = frame.with_dependencies(output.used_columns());
        let Some(column) = needed.intersection(ungrouped).next() else {
            return Ok(());
        };
        let message = format!("column \"{column}\" is neither in GROUP BY nor inside an aggregate");
        let hint = format!("add it to GROUP BY, or write any_value({column})");
        let last_use = frame.last_uses.get(column).copied();
        Err(Error::invalid(message)
            .hint(hint)
            .at(|| last_use.unwrap_or(Span::empty())))
    }
}

/// Rewrites Hive's `a, b WITH ROLLUP` as the standard's `ROLLUP (a, b)`, and likewise its kin.
/// Gives `None` for any other modifier.
fn standard_elements(
    keys: &[ast::Expr],
    modifiers: &[GroupByWithModifier],
) -> Option<Vec<ast::Expr>> {
    let each_alone = || keys.iter().map(|key| vec![key.clone()]).collect();
    match modifiers {
        [] => Some(keys.to_vec()),
        [GroupByWithModifier::Rollup] => Some(vec![ast::Expr::Rollup(each_alone())]),
        [GroupByWithModifier::Cube] => Some(vec![ast::Expr::Cube(each_alone())]),
        // In `a, b GROUPING SETS (...)` the keys only order the bits of `GROUPING__ID`.
        [GroupByWithModifier::GroupingSets(sets)] => Some(vec![sets.clone()]),
        _ => None,
    }
}

/// Each set joined with each choice: `a, ROLLUP (b)` is `(a)` crossed with `(b), ()`.
fn cross_product(sets: &[GroupingSet], choices: &[GroupingSet]) -> Result<Vec<GroupingSet>> {
    check_set_count(sets.len() * choices.len())?;
    let mut product = vec![];
    for set in sets {
        for choice in choices {
            product.push([set.as_slice(), choice].concat());
        }
    }
    Ok(product)
}

/// Every prefix, longest first: `ROLLUP (a, b)` is `(a, b), (a), ()`.
fn rollup(lists: &[GroupingSet]) -> Vec<GroupingSet> {
    let lengths = (0..=lists.len()).rev();
    lengths.map(|length| lists[..length].concat()).collect()
}

/// Every subset: `CUBE (a, b)` is `(a, b), (b), (a), ()`.
fn cube(lists: &[GroupingSet]) -> Result<Vec<GroupingSet>> {
    let mut sets = vec![GroupingSet::new()];
    for list in lists {
        let with_list = cross_product(&sets, std::slice::from_ref(list))?;
        sets = [with_list, sets].concat();
        check_set_count(sets.len())?;
    }
    Ok(sets)
}

fn check_set_count(count: usize) -> Result<()> {
    if count > MAX_SETS {
        let message = format!("there are more than {MAX_SETS} grouping sets");
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// Each distinct key of any set, with the column that holds it after the aggregation.
fn key_columns(input: &Plan, sets: &[GroupingSet], items: &[Item]) -> Vec<(Column, Expr)> {
    let available = input.columns();
    let mut keys: Vec<(Column, Expr)> = vec![];
    for key in sets.iter().flatten() {
        if keys.iter().any(|(_, earlier)| earlier == key) {
            continue;
        }
        let column = match key.as_column() {
            // With several sets a key is NULL in some groups, and so is another column than before.
            Some(column) if sets.len() == 1 && available.contains(column) => column.clone(),
            _ => match items.iter().find(|item| item.value == *key) {
                Some(item) => key.to_column(&item.name),
                None => key.to_column(key.to_string()),
            },
        };
        keys.push((column, key.clone()));
    }
    keys
}
