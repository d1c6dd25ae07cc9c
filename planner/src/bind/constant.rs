//! Expressions whose values are needed while binding: limits, frame offsets, and the arguments of
//! table functions.

use sqlparser::ast::{self, Spanned};

use super::binder::Binder;
use super::frame::Frame;
use super::relation::Relation;
use crate::plan::Plan;
use crate::{Error, Expr, Result, Type, Value};

impl Binder<'_> {
    /// Evaluates an expression that uses no column, and gives its value as a literal.
    ///
    /// It may have subqueries, as in `LIMIT (SELECT count(*) FROM t)`. These are run at once.
    pub(super) fn bind_constant(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let (subqueries, bound) = self.in_frame(Frame::default(), |binder| {
            let bound = binder.bind_expr(expr)?;
            let subqueries = binder.attach(Plan::default(), bound.columns())?;
            Ok((subqueries, bound))
        })?;
        let place = |error: Error| error.at(|| expr.span());
        let ty = bound.ty.clone();
        if bound.columns().is_empty() {
            let value = self.catalog.evaluate(&bound).map_err(place)?;
            return Ok(Expr::literal(value, ty));
        }
        let column = bound.to_column("value");
        let plan = subqueries.compute(vec![(column.clone(), bound)]);
        if !plan.outer_columns().is_empty() {
            return Err(place(Error::invalid("this must be a constant")));
        }
        let query = self.finish(Relation::new(plan, &[column]));
        let first_cell = self.catalog.rows(query)?.into_iter().flatten().next();
        Ok(Expr::literal(first_cell.unwrap_or(Value::Null), ty))
    }

    /// [`Self::bind_constant`] for each of several expressions.
    pub(super) fn bind_constants(&mut self, exprs: &[&ast::Expr]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.bind_constant(expr)).collect()
    }

    /// Evaluates a constant that counts something, which an error calls `what`. NULL gives `None`.
    pub(super) fn bind_count(&mut self, expr: &ast::Expr, what: &str) -> Result<Option<usize>> {
        let constant = self.bind_constant(expr)?;
        match self.cast(constant, &Type::BigInt)?.as_literal() {
            Some(Value::Null) => Ok(None),
            Some(Value::Integer(count @ 0..)) => Ok(Some(*count as usize)),
            _ => {
                let message = format!("{what} must be a whole number, 0 or more");
                Err(Error::invalid(message).at(|| expr.span()))
            }
        }
    }
}
