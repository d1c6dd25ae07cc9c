//! Calls of aggregates, with their `DISTINCT`, `FILTER` and `ORDER BY`.

use sqlparser::ast::{self, FunctionArgumentClause as Clause, Spanned};

use super::Binder;
use super::coerce::refuse_doubtful;
use super::overload::Resolved;
use super::window::Over;
use crate::expr::{ColumnSet, SortKey, columns_of};
use crate::plan::{Aggregate, Node, firsts};
use crate::signature::Role;
use crate::{Column, Error, Expr, Result};

#[derive(Clone, Default)]
pub struct Modifiers {
    distinct: bool,
    filter: Option<Expr>,
    order: Vec<SortKey>,
    ignore_nulls: bool,
    over: Option<Over>,
}

impl Modifiers {
    /// With those that a formula gives one of its aggregates.
    pub fn and(self, own: Modifiers) -> Modifiers {
        let filters: Vec<Expr> = self.filter.into_iter().chain(own.filter).collect();
        Modifiers {
            distinct: self.distinct || own.distinct,
            filter: (!filters.is_empty()).then(|| Expr::all(filters)),
            order: if own.order.is_empty() {
                self.order
            } else {
                own.order
            },
            ignore_nulls: self.ignore_nulls || own.ignore_nulls,
            over: own.over.or(self.over),
        }
    }

    /// Says whether there is a window.
    pub fn for_first_or_last(&mut self, ignores_nulls: bool) -> bool {
        self.ignore_nulls |= ignores_nulls;
        self.over.is_some()
    }
}

impl Binder<'_> {
    /// What a call has beside its arguments, if anything.
    pub fn modifiers_of(
        &mut self,
        call: &ast::Function,
        name: &str,
        args: &mut Vec<Expr>,
    ) -> Result<Option<Modifiers>> {
        let mut modifiers = Modifiers {
            order: self.sort_keys(&call.within_group)?,
            ..Modifiers::default()
        };
        let mut null_treatment = call.null_treatment;
        if let ast::FunctionArguments::List(list) = &call.args {
            modifiers.distinct =
                list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
            for clause in &list.clauses {
                match clause {
                    Clause::OrderBy(keys) => modifiers.order = self.sort_keys(keys)?,
                    Clause::IgnoreOrRespectNulls(treatment) => null_treatment = Some(*treatment),
                    other => return Err(Error::unsupported(format!("\"{other}\""))),
                }
            }
        }
        // For these, WITHIN GROUP holds the value itself. A negative fraction counts from the top.
        if !call.within_group.is_empty() && (name == "mode" || name.starts_with("percentile_")) {
            let key = modifiers.order.remove(0);
            if key.descending && name != "mode" {
                *args = vec![self.call("_from_top", std::mem::take(args))?];
            }
            args.insert(0, key.expr);
        }
        modifiers.ignore_nulls = null_treatment == Some(ast::NullTreatment::IgnoreNulls);
        modifiers.filter = call
            .filter
            .as_ref()
            .map(|filter| self.condition(filter))
            .transpose()?;
        modifiers.over = call.over.as_ref().map(|over| self.over(over)).transpose()?;
        let Modifiers {
            distinct,
            filter,
            order,
            ignore_nulls,
            over,
        } = &modifiers;
        let is_plain =
            !distinct && filter.is_none() && order.is_empty() && !ignore_nulls && over.is_none();
        Ok((!is_plain).then_some(modifiers))
    }

    pub fn sort_keys(&mut self, keys: &[ast::OrderByExpr]) -> Result<Vec<SortKey>> {
        let bind = |key: &ast::OrderByExpr| {
            self.expr(&key.expr)
                .and_then(|bound| self.sort_key(bound, &key.options))
                .map_err(|e| e.at(|| key.span()))
        };
        keys.iter().map(bind).collect()
    }

    pub fn aggregate(&mut self, resolved: Resolved) -> Result<Expr> {
        let Modifiers {
            distinct,
            filter,
            mut order,
            ignore_nulls,
            over,
        } = self.modifiers.clone().unwrap_or_default();
        let role = resolved.signature.role;
        if matches!(role, Role::Aggregate { ordered: false, .. }) {
            order.clear();
        }
        order
            .iter()
            .try_for_each(|key| refuse_doubtful(&key.expr))?;
        let mut call = Aggregate {
            distinct,
            filter,
            order,
            ..plain_call(resolved)?
        };
        if ignore_nulls && role != Role::Window {
            call.args
                .first()
                .cloned()
                .into_iter()
                .for_each(|value| call.restrict(!value.is_null()));
        }
        let name = &call.function.name;
        match over {
            Some(_)
                if role == Role::Window
                    && (call.distinct || call.filter.is_some() || !call.order.is_empty()) =>
            {
                Err(Error::invalid(format!(
                    "\"{name}\" takes no DISTINCT, FILTER or ORDER BY among its arguments"
                )))
            }
            Some(over) => self.window_call(call, over, ignore_nulls),
            None if role == Role::Window => {
                Err(Error::invalid(format!("\"{name}\" needs an OVER clause")))
            }
            None => self.register(call),
        }
    }

    /// An aggregate for a plan that the binder builds itself.
    pub fn plain_aggregate(&self, name: &str, args: Vec<Expr>) -> Result<(Column, Aggregate)> {
        let call = plain_call(self.resolve_overload(name, args)?)?;
        Ok((column_for(&call), call))
    }

    fn register(&mut self, call: Aggregate) -> Result<Expr> {
        let used = columns_of(call.exprs());
        self.refuse_lambda_parameters(&used)?;
        self.refuse_computed_later(used.clone(), "inside an aggregate")?;
        // An aggregate over nothing but an enclosing query's columns belongs to that query.
        let innermost = self.frames.len() - 1;
        let level_of = |column: &Column| {
            self.frames
                .iter()
                .rposition(|f| f.names.iter().any(|n| n.column == *column))
        };
        let level = used
            .iter()
            .map(|column| level_of(column).unwrap_or(innermost))
            .max()
            .unwrap_or(innermost);
        let aggregates = &mut self.frames[level].aggregates;
        let at = aggregates
            .iter()
            .position(|(_, other)| *other == call)
            .unwrap_or_else(|| {
                aggregates.push((column_for(&call), call));
                aggregates.len() - 1
            });
        Ok(Expr::from(&aggregates[at].0))
    }

    pub fn aggregate_columns(&mut self) -> ColumnSet {
        let frame = self.frame();
        firsts(&frame.aggregates)
            .chain(firsts(&frame.groupings))
            .collect()
    }

    /// Refuses aggregates and window functions in a place that is evaluated before them.
    pub fn refuse_computed_later(&mut self, used: ColumnSet, place: &str) -> Result<()> {
        let used = self.with_dependencies(used);
        if !used.is_disjoint(&self.aggregate_columns()) {
            let error = Error::invalid(format!("an aggregate cannot be used {place}"));
            return Err(if place == "in WHERE" {
                error.hint("filter groups with HAVING")
            } else {
                error
            });
        }
        self.refuse_windows(used, place)
    }

    pub fn refuse_windows(&mut self, used: ColumnSet, place: &str) -> Result<()> {
        if self
            .with_dependencies(used)
            .is_disjoint(&self.deferred_columns(|node| matches!(node, Node::Window(_))))
        {
            return Ok(());
        }
        Err(
            Error::invalid(format!("a window function cannot be used {place}"))
                .hint("use QUALIFY or a subquery"),
        )
    }
}

fn plain_call(resolved: Resolved) -> Result<Aggregate> {
    let (ty, combines) = (
        resolved.result_type()?,
        matches!(
            resolved.signature.role,
            Role::Aggregate { combines: true, .. }
        ),
    );
    Ok(Aggregate::new(
        resolved.function,
        resolved.args,
        ty,
        combines,
    ))
}

/// A result that is one of a doubtful column's values is doubtful too.
pub fn column_for(call: &Aggregate) -> Column {
    match call.args.first() {
        Some(value) if value.ty == call.ty && value.doubtful().is_some() => {
            value.to_column(call.to_string())
        }
        _ => Column::new(call.to_string(), call.ty.clone()),
    }
}
