//! Expressions. Each form of the syntax is sent from here to the module that binds it.
//!
//! SQL has dozens of forms, and a bound [`Expr`] has few: columns, literals, calls, casts,
//! comparisons, and the logical and conditional operators. The rest become calls, or are bound as a
//! *formula*, which is SQL text of our own.

use sqlparser::ast::{self, Expr as Sql, Spanned};

use super::binder::Binder;
use super::quantified::Quantifier;
use super::relation::Item;
use super::written::refuse_if;
use crate::expr::{Comparison, Op};
use crate::rewrite::as_condition;
use crate::syntax::{Language, parse_expr};
use crate::{Error, Expr, Result, Type};

impl Binder<'_> {
    /// Binds an expression in the innermost frame. An error is placed at the smallest part that has
    /// it.
    pub(super) fn bind_expr(&mut self, expr: &Sql) -> Result<Expr> {
        self.nested(|binder| binder.bind_form(expr))
            .map_err(|error| error.at(|| expr.span()))
    }

    /// Binds each of several expressions.
    pub(super) fn bind_exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Sql>,
    ) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.bind_expr(expr)).collect()
    }

    /// Binds an expression that must be true, false or NULL.
    pub(super) fn bind_boolean(&mut self, expr: &Sql) -> Result<Expr> {
        let bound = self.bind_expr(expr)?;
        self.coerce_to_boolean(bound)
            .map_err(|error| error.at(|| expr.span()))
    }

    /// Binds a condition that rows are kept by. NULL is then as good as false, which allows a
    /// simpler expression.
    pub(super) fn bind_condition(&mut self, expr: &Sql) -> Result<Expr> {
        Ok(as_condition(self.bind_boolean(expr)?))
    }

    /// Binds SQL text of our own, in which the parameters' names stand for their values.
    pub(super) fn formula(&mut self, text: &str, parameters: Vec<Item>) -> Result<Expr> {
        let mut locals = vec![];
        for Item { name, value } in parameters {
            locals.push(Item::new(name, self.reusable(value)));
        }
        let bound = self.in_language(Language::PLAIN, |binder| {
            let formula = parse_expr(text)?;
            binder.with_locals(locals, |binder| binder.bind_expr(&formula))
        });
        // A place in the formula would mean nothing to the user.
        bound.map_err(Error::unplaced)
    }

    /// Binds the forms that give a value of any type.
    fn bind_form(&mut self, expr: &Sql) -> Result<Expr> {
        match expr {
            Sql::Identifier(name) => self.bind_identifier(std::slice::from_ref(name)),
            Sql::CompoundIdentifier(parts) => self.bind_identifier(parts),
            Sql::CompoundFieldAccess { root, access_chain } => self.bind_access(root, access_chain),
            Sql::Nested(inner) => self.bind_expr(inner),
            Sql::Value(value) => self.bind_literal(value),
            Sql::Interval(interval) => self.bind_interval(interval),
            Sql::TypedString(typed) => self.bind_typed_string(typed),
            Sql::BinaryOp { left, op, right } => self.bind_infix(left, op, right),
            Sql::UnaryOp { op, expr } => self.bind_prefix(op, expr),
            Sql::Function(function) => self.bind_call(function),
            Sql::Subquery(query) => self.bind_scalar_subquery(query),
            Sql::Cast {
                kind,
                expr,
                data_type,
                format,
            } => {
                refuse_if(format.is_some(), "FORMAT in a cast")?;
                self.bind_cast(kind, expr, data_type)
            }
            Sql::Case {
                operand,
                conditions,
                else_result,
                case_token: _,
                end_token: _,
            } => self.bind_case(operand.as_deref(), conditions, else_result.as_deref()),
            _ => self.bind_predicate(expr),
        }
    }

    /// Binds the tests that are spelled with keywords.
    fn bind_predicate(&mut self, expr: &Sql) -> Result<Expr> {
        match expr {
            Sql::IsNull(value) | Sql::IsUnknown(value) => self.bind_is_null(value),
            Sql::IsNotNull(value) | Sql::IsNotUnknown(value) => Ok(!self.bind_is_null(value)?),
            Sql::IsTrue(value) => self.bind_is_true(value),
            Sql::IsNotTrue(value) => Ok(!self.bind_is_true(value)?),
            Sql::IsFalse(value) => self.bind_is_false(value),
            Sql::IsNotFalse(value) => Ok(!self.bind_is_false(value)?),
            Sql::IsNotDistinctFrom(left, right) => {
                self.bind_comparison(left, Comparison::NotDistinct, right)
            }
            Sql::IsDistinctFrom(left, right) => {
                Ok(!self.bind_comparison(left, Comparison::NotDistinct, right)?)
            }
            Sql::Between {
                expr,
                low,
                high,
                negated,
            } => Ok(negate_if(*negated, self.bind_between(expr, low, high)?)),
            Sql::In {
                expr,
                target,
                negated,
                global,
            } => {
                refuse_if(*global, "GLOBAL IN")?;
                Ok(negate_if(*negated, self.bind_in(expr, target)?))
            }
            Sql::Exists { subquery, negated } => {
                Ok(negate_if(*negated, self.bind_exists(subquery)?))
            }
            Sql::AnyOp {
                left,
                compare_op,
                right,
                // `SOME` means `ANY`.
                is_some: _,
            } => self.bind_quantified(left, compare_op, Quantifier::Any, right),
            Sql::AllOp {
                left,
                compare_op,
                right,
            } => self.bind_quantified(left, compare_op, Quantifier::All, right),
            _ => self.bind_pattern_match(expr),
        }
    }

    /// Binds `LIKE` and its kin.
    fn bind_pattern_match(&mut self, written: &Sql) -> Result<Expr> {
        let (matches, negated) = match written {
            Sql::Like {
                expr,
                pattern,
                escape_char,
                negated,
                any,
            } => {
                refuse_if(*any, "LIKE ANY")?;
                (
                    self.bind_like("like", expr, pattern, escape_char.as_deref())?,
                    negated,
                )
            }
            Sql::ILike {
                expr,
                pattern,
                escape_char,
                negated,
                any,
            } => {
                refuse_if(*any, "ILIKE ANY")?;
                (
                    self.bind_like("ilike", expr, pattern, escape_char.as_deref())?,
                    negated,
                )
            }
            Sql::SimilarTo {
                expr,
                pattern,
                escape_char,
                negated,
            } => {
                refuse_if(escape_char.is_some(), "ESCAPE with SIMILAR TO")?;
                let args = [expr.as_ref(), pattern.as_ref()];
                (self.bind_call_of("regexp_full_match", args)?, negated)
            }
            Sql::RLike {
                expr,
                pattern,
                negated,
                // `REGEXP` means `RLIKE`.
                regexp: _,
            } => {
                let args = [expr.as_ref(), pattern.as_ref()];
                (self.bind_call_of("regexp_matches", args)?, negated)
            }
            _ => return self.bind_special_form(written),
        };
        Ok(negate_if(*negated, matches))
    }

    fn bind_like(
        &mut self,
        function: &str,
        text: &Sql,
        pattern: &Sql,
        escape: Option<&Sql>,
    ) -> Result<Expr> {
        let mut args = vec![text, pattern];
        args.extend(escape);
        self.bind_call_of(function, args)
    }

    fn bind_is_null(&mut self, value: &Sql) -> Result<Expr> {
        let value = self.bind_expr(value)?;
        Ok(self.fold(value.is_null()))
    }

    fn bind_is_true(&mut self, value: &Sql) -> Result<Expr> {
        let value = self.bind_boolean(value)?;
        Ok(self.fold(value.or_else(Expr::boolean(false))))
    }

    fn bind_is_false(&mut self, value: &Sql) -> Result<Expr> {
        let opposite = !self.bind_boolean(value)?;
        Ok(self.fold(opposite.or_else(Expr::boolean(false))))
    }

    /// `CASE x WHEN a THEN ...` is bound as `CASE WHEN x = a THEN ...`.
    fn bind_case(
        &mut self,
        operand: Option<&Sql>,
        branches: &[ast::CaseWhen],
        otherwise: Option<&Sql>,
    ) -> Result<Expr> {
        let operand = operand.map(|operand| self.bind_expr(operand)).transpose()?;
        let operand = operand.map(|operand| self.reusable(operand));
        let mut conditions = vec![];
        let mut written_results = vec![];
        for ast::CaseWhen { condition, result } in branches {
            conditions.push(match &operand {
                Some(operand) => {
                    let candidate = self.bind_expr(condition)?;
                    self.compare(operand.clone(), Comparison::Equal, candidate)?
                }
                None => self.bind_condition(condition)?,
            });
            written_results.push(result);
        }
        let mut results = self.bind_exprs(written_results)?;
        results.push(match otherwise {
            Some(otherwise) => self.bind_expr(otherwise)?,
            None => Expr::null(Type::Null),
        });
        let (mut results, ty) = self.unify(results)?;

        let otherwise = results.remove(conditions.len());
        let mut args = vec![];
        for (condition, result) in conditions.into_iter().zip(results) {
            args.push(condition);
            args.push(result);
        }
        args.push(otherwise);
        Ok(self.fold(Expr::new(Op::Case, args, ty)))
    }
}

fn negate_if(negated: bool, test: Expr) -> Expr {
    if negated { !test } else { test }
}
