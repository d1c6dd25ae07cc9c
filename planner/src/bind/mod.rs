//! Syntax to plan: resolves names, checks types, and turns subqueries into joins.

mod aggregate;
mod as_of;
mod call;
mod coerce;
mod cte;
mod deferred;
mod expr;
mod from;
mod grouping;
mod grouping_sets;
mod hive;
mod insert;
mod join;
mod literal;
mod operator;
mod overload;
mod pivot;
mod query;
mod scope;
mod select;
mod select_list;
mod set_operation;
mod subquery;
mod window;
mod written_cast;

use sqlparser::ast;

use crate::plan::{Query, Shared};
use crate::syntax::{Language, MAX_DEPTH, too_deep};
use crate::{Catalog, Error, Expr, Result};
use scope::{Frame, Relation};

pub use hive::PREFIX as HIVE_PREFIX;
pub use insert::bind_insert;

pub fn bind(query: &ast::Query, language: &Language, catalog: &dyn Catalog) -> Result<Query> {
    let mut binder = Binder::new(language, catalog);
    let relation = binder.query(query)?;
    Ok(binder.finish(relation))
}

/// Evaluates an expression that uses no table, and gives it as a literal.
pub fn bind_constant(expr: &ast::Expr, language: &Language, catalog: &dyn Catalog) -> Result<Expr> {
    Binder::new(language, catalog).constant(expr)
}

struct Binder<'a> {
    catalog: &'a dyn Catalog,
    /// Of the text being bound, which may be a view's or a formula's.
    language: Language,
    /// One for each enclosing `SELECT`, innermost last.
    frames: Vec<Frame>,
    ctes: Vec<cte::Cte>,
    shared: Vec<Shared>,
    /// The parameters of the enclosing lambdas and formulas.
    locals: Vec<(String, Expr)>,
    /// What the call of an aggregate formula asks of each aggregate in it.
    modifiers: Option<aggregate::Modifiers>,
    /// The views being expanded.
    views: Vec<String>,
    depth: usize,
    recursions: usize,
    open_ended: bool,
}

impl<'a> Binder<'a> {
    fn new(language: &Language, catalog: &'a dyn Catalog) -> Self {
        Binder {
            catalog,
            language: language.clone(),
            frames: vec![],
            ctes: vec![],
            shared: vec![],
            locals: vec![],
            modifiers: None,
            views: vec![],
            depth: 0,
            recursions: 0,
            open_ended: false,
        }
    }

    fn finish(&self, relation: Relation) -> Query {
        let output = relation
            .visible()
            .map(|named| named.column.shown_as(&named.name))
            .collect();
        Query {
            plan: relation.plan,
            output,
            shared: self.shared.clone(),
            open_ended: self.open_ended,
        }
    }

    /// Runs `bind` one level deeper, within the limit that keeps the stack safe.
    fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let bound = bind(self);
        self.depth -= 1;
        bound
    }

    fn speaking<T>(&mut self, language: Language, bind: impl FnOnce(&mut Self) -> T) -> T {
        let enclosing = std::mem::replace(&mut self.language, language);
        let bound = bind(self);
        self.language = enclosing;
        bound
    }

    fn constant(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let (plan, bound) = self.in_frame(Frame::default(), |binder| {
            let bound = binder.expr(expr)?;
            Ok((binder.attach(Default::default(), bound.columns())?, bound))
        })?;
        let place = |error: Error| error.at(|| ast::Spanned::span(expr));
        let (ty, column) = (bound.ty.clone(), bound.to_column("value"));
        if bound.columns().is_empty() {
            return Ok(Expr::literal(
                self.catalog.evaluate(&bound).map_err(place)?,
                ty,
            ));
        }
        let plan = plan.compute(vec![(column.clone(), bound)]);
        if !plan.outer_columns().is_empty() {
            return Err(place(Error::invalid("this must be a constant")));
        }
        let rows = self
            .catalog
            .rows(self.finish(Relation::of(plan, &[column])))?;
        Ok(Expr::literal(
            rows.into_iter()
                .flatten()
                .next()
                .unwrap_or(crate::Value::Null),
            ty,
        ))
    }

    /// A constant that counts something. NULL gives `None`.
    fn count(&mut self, expr: &ast::Expr, what: &str) -> Result<Option<usize>> {
        let bound = self.constant(expr)?;
        match self.cast(bound, &crate::Type::BigInt)?.as_literal() {
            Some(crate::Value::Null) => Ok(None),
            Some(crate::Value::Integer(count @ 0..)) => Ok(Some(*count as usize)),
            _ => Err(
                Error::invalid(format!("{what} must be a whole number, 0 or more"))
                    .at(|| ast::Spanned::span(expr)),
            ),
        }
    }
}

/// A name of several parts as one.
fn dotted(name: &ast::ObjectName) -> String {
    let parts: Vec<&str> = name
        .0
        .iter()
        .filter_map(|part| Some(part.as_ident()?.value.as_str()))
        .collect();
    parts.join(".")
}
