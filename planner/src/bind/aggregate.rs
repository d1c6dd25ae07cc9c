//! Calls of aggregates and window functions, with their `DISTINCT`, `FILTER`, `ORDER BY` and
//! `OVER`.
//!
//! The clauses are bound into [`Modifiers`], which wait in the binder while the function is
//! resolved. The detour is for formulas: `stddev(x) FILTER (...)` expands to `sqrt(var_samp(x))`,
//! and it is `var_samp` that must take the filter.

use sqlparser::ast::{self, NullTreatment, Spanned};

use super::binder::Binder;
use super::coerce::refuse_doubtful;
use super::modifiers::Modifiers;
use super::overload::Resolved;
use super::placement::Place;
use super::written::{Call, CallClauses, OrderKey, order_key};
use crate::expr::{ColumnSet, SortKey, columns_of};
use crate::plan::Aggregate;
use crate::signature::Role;
use crate::{Column, Error, Expr, Result};

/// The functions that keep NULLs unless told otherwise, and so can honour `RESPECT NULLS`.
const KEEP_NULLS: [&str; 9] = [
    "array_agg",
    "first",
    "first_value",
    "lag",
    "last",
    "last_value",
    "lead",
    "list",
    "nth_value",
];

impl Binder<'_> {
    /// Binds what a call has beside its arguments. `WITHIN GROUP` may add to `args`.
    pub(super) fn bind_modifiers(
        &mut self,
        call: &Call,
        args: &mut Vec<Expr>,
    ) -> Result<Modifiers> {
        let CallClauses {
            distinct,
            order_by,
            within_group,
            null_treatment,
            filter,
            over,
        } = call.clauses;
        let name = call.name.as_str();
        let order = if within_group.is_empty() {
            self.bind_sort_keys(order_by)?
        } else if name == "mode" || name.starts_with("percentile_") {
            self.bind_ordered_set(name, within_group, args)?
        } else {
            self.bind_sort_keys(within_group)?
        };
        check_null_treatment(name, null_treatment, args)?;
        let filter = filter
            .map(|filter| self.bind_condition(filter))
            .transpose()?;
        let over = over.map(|over| self.bind_over(over)).transpose()?;
        Ok(Modifiers {
            distinct,
            filter,
            order,
            ignore_nulls: null_treatment == Some(NullTreatment::IgnoreNulls),
            over,
        })
    }

    /// For `mode` and the percentiles, `WITHIN GROUP (ORDER BY x)` holds the value itself. This
    /// makes `x` the first argument, and gives the order in which the function must see the rows.
    fn bind_ordered_set(
        &mut self,
        name: &str,
        within_group: &[ast::OrderByExpr],
        args: &mut Vec<Expr>,
    ) -> Result<Vec<SortKey>> {
        let [key] = within_group else {
            let message = format!("\"{name}\" takes one key in WITHIN GROUP");
            return Err(Error::invalid(message));
        };
        let OrderKey { expr, options } = order_key(key)?;
        let value = self.bind_expr(expr)?;
        let key = self.sort_key(value.clone(), options);
        let key = key.map_err(|error| error.at(|| expr.span()))?;

        // Of equally common values, `mode` gives the one that it sees first.
        if name == "mode" {
            args.insert(0, value);
            return Ok(vec![key]);
        }
        // A percentile sorts for itself, and counts from the top if its fraction is negative.
        if key.descending {
            let fraction = std::mem::take(args);
            args.push(self.call("_from_top", fraction)?);
        }
        args.insert(0, value);
        Ok(vec![])
    }

    /// Calls an aggregate or a window function with the waiting modifiers, and gives its column.
    pub(super) fn call_aggregate(&mut self, resolved: Resolved) -> Result<Expr> {
        let modifiers = self.modifiers.clone();
        let role = resolved.signature.role;
        let mut call = unmodified_call(resolved)?;
        call.distinct = modifiers.distinct;
        call.filter = modifiers.filter;
        // `sum(x ORDER BY y)` is the same in any order, and is spared the sort.
        if !matches!(role, Role::Aggregate { ordered: false, .. }) {
            call.order = modifiers.order;
        }
        for key in &call.order {
            refuse_doubtful(&key.expr)?;
        }

        if role == Role::Window {
            let name = &call.function.name;
            if modifiers.over.is_none() {
                return Err(Error::invalid(format!("\"{name}\" needs an OVER clause")));
            }
            if call.distinct || call.filter.is_some() || !call.order.is_empty() {
                return Err(Error::invalid(format!(
                    "\"{name}\" takes no DISTINCT, FILTER or ORDER BY among its arguments"
                )));
            }
        } else if modifiers.ignore_nulls
            && let Some(value) = call.args.first()
        {
            call.restrict(!value.clone().is_null());
        }
        match modifiers.over {
            Some(over) => {
                let column = result_column(&call);
                self.defer_window_call(column, call, over, modifiers.ignore_nulls)
            }
            None => self.register_aggregate(call),
        }
    }

    /// An aggregate or a window function, and its column, for a plan that the binder builds itself.
    pub(super) fn plain_aggregate(
        &self,
        name: &str,
        args: Vec<Expr>,
    ) -> Result<(Column, Aggregate)> {
        let call = unmodified_call(self.resolve_overload(name, args)?)?;
        Ok((result_column(&call), call))
    }

    /// Leaves the aggregate with the `SELECT` that computes it. Equal calls share one column.
    fn register_aggregate(&mut self, call: Aggregate) -> Result<Expr> {
        let used = columns_of(call.exprs());
        self.refuse_lambda_parameters(&used)?;
        self.refuse_aggregates_and_windows(&used, Place::Aggregate)?;
        let level = self.owning_level(&used);
        let aggregates = &mut self.frames[level].aggregates;
        if let Some((column, _)) = aggregates.iter().find(|(_, earlier)| *earlier == call) {
            return Ok(Expr::from(column));
        }
        let column = result_column(&call);
        aggregates.push((column.clone(), call));
        Ok(Expr::from(&column))
    }

    /// The frame of the `SELECT` that an aggregate over these columns belongs to: the innermost
    /// that supplies any of them. In `SELECT (SELECT max(t.x)) FROM t`, it is the outer query that
    /// groups.
    fn owning_level(&self, used: &ColumnSet) -> usize {
        let innermost = self.frames.len() - 1;
        let level_of = |column: &Column| {
            let mut frames = self.frames.iter();
            let level = frames.rposition(|frame| frame.named(column).is_some());
            level.unwrap_or(innermost)
        };
        used.iter().map(level_of).max().unwrap_or(innermost)
    }
}

/// Refuses an `IGNORE NULLS` or a `RESPECT NULLS` that the function could not obey.
fn check_null_treatment(name: &str, written: Option<NullTreatment>, args: &[Expr]) -> Result<()> {
    let Some(treatment) = written else {
        return Ok(());
    };
    let is_obeyed = match treatment {
        NullTreatment::IgnoreNulls => !args.is_empty(),
        NullTreatment::RespectNulls => KEEP_NULLS.contains(&name),
    };
    if !is_obeyed {
        return Err(Error::unsupported(format!("{treatment} with \"{name}\"")));
    }
    Ok(())
}

fn unmodified_call(resolved: Resolved) -> Result<Aggregate> {
    let ty = resolved.result_type()?;
    let role = resolved.signature.role;
    let combines = matches!(role, Role::Aggregate { combines: true, .. });
    Ok(Aggregate::new(
        resolved.function,
        resolved.args,
        ty,
        combines,
    ))
}

/// A column for the call's result. If that may be one of a doubtful column's values, it is doubtful
/// too.
fn result_column(call: &Aggregate) -> Column {
    match call.args.first() {
        Some(value) if value.ty == call.ty && value.doubtful().is_some() => {
            value.to_column(call.to_string())
        }
        _ => Column::new(call.to_string(), call.ty.clone()),
    }
}
