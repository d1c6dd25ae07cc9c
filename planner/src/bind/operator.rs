//! Infix and prefix operators, `BETWEEN` and `IN`.
//!
//! `AND`, `OR`, `NOT` and the comparisons are forms of [`Expr`] that the rewrites understand. Every
//! other operator is a call of a function, often one named by its symbol.

use sqlparser::ast::{self, BinaryOperator as Infix, Expr as Sql, UnaryOperator as Prefix};

use super::binder::Binder;
use super::coerce::refuse_doubtful;
use super::compare::comparison_of;
use crate::expr::{Comparison, Op};
use crate::{Error, Expr, Result, Type, Value};

/// Up to this many comparisons are quicker than a lookup in a hash set.
const LONGEST_COMPARED_LIST: usize = 3;

/// The function that an operator calls, or whose opposite it gives if it [`is_negated`].
fn function_of(operator: &Infix) -> Option<&'static str> {
    Some(match operator {
        Infix::Plus => "+",
        Infix::Minus => "-",
        Infix::Multiply => "*",
        Infix::Divide => "/",
        Infix::DuckIntegerDivide | Infix::MyIntegerDivide => "//",
        Infix::Modulo => "%",
        // The parser calls `^` an exclusive or, which it is only in HiveQL.
        Infix::BitwiseXor | Infix::PGExp => "pow",
        Infix::StringConcat => "||",
        Infix::BitwiseAnd => "&",
        Infix::BitwiseOr => "|",
        Infix::PGBitwiseShiftLeft => "<<",
        Infix::PGBitwiseShiftRight => ">>",
        Infix::Arrow => "json_extract",
        Infix::LongArrow => "json_extract_string",
        Infix::AtArrow => "list_has_all",
        Infix::PGRegexMatch | Infix::PGRegexNotMatch => "regexp_full_match",
        Infix::PGLikeMatch | Infix::PGNotLikeMatch => "like",
        Infix::PGILikeMatch | Infix::PGNotILikeMatch => "ilike",
        _ => return None,
    })
}

/// `!~`, `!~~` and `!~~*`
fn is_negated(operator: &Infix) -> bool {
    matches!(
        operator,
        Infix::PGRegexNotMatch | Infix::PGNotLikeMatch | Infix::PGNotILikeMatch
    )
}

/// Whether the item of an `IN` list can go into a hash set.
fn is_known_value(item: &Expr) -> bool {
    item.as_literal().is_some_and(|value| *value != Value::Null)
}

impl Binder<'_> {
    /// Binds `left operator right`.
    pub(super) fn bind_infix(&mut self, left: &Sql, operator: &Infix, right: &Sql) -> Result<Expr> {
        if matches!(operator, Infix::And | Infix::Or) {
            return self.bind_connective(left, operator, right);
        }
        if let Some(comparison) = comparison_of(operator) {
            return self.bind_comparison(left, comparison, right);
        }
        let Some(function) = function_of(operator) else {
            return Err(Error::unsupported(format!("\"{operator}\"")));
        };
        let left = self.bind_expr(left)?;
        let right = self.bind_expr(right)?;
        if self.language.is_hive()
            && let Some(result) = self.hive_operator(&left, operator, &right)?
        {
            return Ok(result);
        }
        let result = self.call(function, vec![left, right])?;
        if is_negated(operator) {
            return Ok(!result);
        }
        Ok(result)
    }

    /// Binds a whole chain of `AND`, or of `OR`. Generated SQL has very long ones, so the tree is
    /// walked with a stack of its own and not by recursion.
    fn bind_connective(&mut self, left: &Sql, operator: &Infix, right: &Sql) -> Result<Expr> {
        let mut terms = vec![];
        let mut unvisited = vec![right, left];
        while let Some(term) = unvisited.pop() {
            match term {
                Sql::BinaryOp { left, op, right } if op == operator => {
                    unvisited.push(right);
                    unvisited.push(left);
                }
                Sql::Nested(inner) => unvisited.push(inner),
                _ => terms.push(self.bind_boolean(term)?),
            }
        }
        let connected = match operator {
            Infix::And => Expr::all(terms),
            _ => Expr::any(terms),
        };
        Ok(self.fold(connected))
    }

    /// Binds `left comparison right`.
    pub(super) fn bind_comparison(
        &mut self,
        left: &Sql,
        comparison: Comparison,
        right: &Sql,
    ) -> Result<Expr> {
        let left = self.bind_expr(left)?;
        let right = self.bind_expr(right)?;
        self.compare(left, comparison, right)
    }

    /// Binds `operator operand`.
    pub(super) fn bind_prefix(&mut self, operator: &Prefix, operand: &Sql) -> Result<Expr> {
        let function = match operator {
            Prefix::Not => {
                let operand = self.bind_boolean(operand)?;
                return Ok(self.fold(!operand));
            }
            // The sign is part of the numeral: the least BIGINT has no positive counterpart.
            Prefix::Minus if let Some(negative) = negated_numeral(operand) => {
                return self.bind_literal(&negative);
            }
            Prefix::Minus => "-",
            Prefix::Plus => "+",
            Prefix::BitwiseNot => "~",
            _ => return Err(Error::unsupported(format!("\"{operator}\""))),
        };
        self.bind_call_of(function, [operand])
    }

    /// Binds `value BETWEEN low AND high` as two comparisons.
    pub(super) fn bind_between(&mut self, value: &Sql, low: &Sql, high: &Sql) -> Result<Expr> {
        let value = self.bind_expr(value)?;
        let low = self.bind_expr(low)?;
        let high = self.bind_expr(high)?;
        let value = self.reusable(value);
        let above = self.compare(value.clone(), Comparison::GreaterOrEqual, low)?;
        let below = self.compare(value, Comparison::LessOrEqual, high)?;
        Ok(self.fold(Expr::all([above, below])))
    }

    /// Binds `value IN (a, b)`, `value IN list` or `value IN (query)`.
    pub(super) fn bind_in(&mut self, value: &Sql, target: &ast::InTarget) -> Result<Expr> {
        let value = self.bind_expr(value)?;
        let items = match target {
            ast::InTarget::List(items) => self.bind_exprs(items)?,
            ast::InTarget::Subquery(query) => {
                return self.bind_any_of_subquery(value, Comparison::Equal, query);
            }
            other => return Err(Error::unsupported(format!("IN {other}"))),
        };
        let is_list = |expr: &Expr| matches!(expr.ty, Type::List(_));
        if let [only] = items.as_slice()
            && is_list(only)
            && !is_list(&value)
        {
            return self.call("list_contains", vec![only.clone(), value]);
        }
        self.equals_any(value, items)
    }

    /// `value = a OR value = b OR ...`, in which many literals become one lookup in a hash set.
    /// NULLs and other expressions are always compared, so that they keep their three-valued logic.
    fn equals_any(&mut self, value: Expr, mut items: Vec<Expr>) -> Result<Expr> {
        items.insert(0, value);
        let mut items = self.coerce_for_membership(items)?;
        let value = items.remove(0);
        let value = self.reusable(value);

        let mut terms = vec![];
        if let Some(ty) = self.hash_set_type(&value, &items) {
            let literals = items.extract_if(.., |item| is_known_value(item)).collect();
            terms.push(self.is_in_hash_set(value.clone(), literals, &ty)?);
        }
        for item in items {
            terms.push(self.compare(value.clone(), Comparison::Equal, item)?);
        }
        Ok(self.fold(Expr::any(terms)))
    }

    /// The type in which to look `value` up among the literals, if that pays and means the same.
    fn hash_set_type(&self, value: &Expr, items: &[Expr]) -> Option<Type> {
        let mut members: Vec<&Expr> = items.iter().filter(|item| is_known_value(item)).collect();
        if members.len() <= LONGEST_COMPARED_LIST {
            return None;
        }
        members.insert(0, value);
        let ty = self.common_type(members).ok()?;
        // `compare` has rules of its own for these, which equality of stored values would miss.
        let needs_comparing =
            matches!(ty, Type::Interval | Type::Struct(_)) || value.ty == Type::Float;
        if needs_comparing { None } else { Some(ty) }
    }

    fn is_in_hash_set(&self, value: Expr, literals: Vec<Expr>, ty: &Type) -> Result<Expr> {
        if *ty != Type::Text {
            refuse_doubtful(&value)?;
        }
        let mut members = Vec::with_capacity(literals.len());
        for literal in literals {
            let converted = self.coerce(literal, ty)?;
            members.push(self.catalog.evaluate(&converted)?);
        }
        let value = self.coerce(value, ty)?;
        let lookup = Expr::new(Op::In(members.into()), vec![value], Type::Boolean);
        Ok(self.fold(lookup))
    }
}

/// The numeral with a minus sign before it, if `operand` is a numeral.
fn negated_numeral(operand: &Sql) -> Option<ast::ValueWithSpan> {
    let Sql::Value(ast::ValueWithSpan {
        value: ast::Value::Number(digits, has_long_suffix),
        span,
    }) = operand
    else {
        return None;
    };
    Some(ast::Value::Number(format!("-{digits}"), *has_long_suffix).with_span(*span))
}
