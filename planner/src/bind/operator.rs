//! Infix and prefix operators, `BETWEEN` and `IN`.

use sqlparser::ast::{self, BinaryOperator as Infix, Expr as Sql, UnaryOperator as Prefix};

use super::Binder;
use super::coerce::refuse_doubtful;
use crate::expr::{Comparison, Op};
use crate::{Error, Expr, Result, Type, Value};

/// Up to this many comparisons are quicker than a hash lookup.
const LONGEST_COMPARED_LIST: usize = 3;

pub fn comparison_of(operator: &Infix) -> Option<Comparison> {
    Some(match operator {
        Infix::Eq => Comparison::Equal,
        Infix::NotEq => Comparison::NotEqual,
        Infix::Lt => Comparison::Less,
        Infix::LtEq => Comparison::LessOrEqual,
        Infix::Gt => Comparison::Greater,
        Infix::GtEq => Comparison::GreaterOrEqual,
        Infix::Spaceship => Comparison::NotDistinct,
        _ => return None,
    })
}

/// The function that an operator calls, and whether its result is negated.
fn function_of(operator: &Infix) -> Option<(&'static str, bool)> {
    let function = match operator {
        Infix::Plus => "+",
        Infix::Minus => "-",
        Infix::Multiply => "*",
        Infix::Divide => "/",
        Infix::DuckIntegerDivide | Infix::MyIntegerDivide => "//",
        Infix::Modulo => "%",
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
    };
    Some((
        function,
        matches!(
            operator,
            Infix::PGRegexNotMatch | Infix::PGNotLikeMatch | Infix::PGNotILikeMatch
        ),
    ))
}

fn is_exact_fraction(args: &[Expr]) -> bool {
    args.iter().all(|arg| arg.ty.digits().is_some()) && !args.iter().all(|arg| arg.ty.is_integer())
}

impl Binder<'_> {
    pub fn binary(&mut self, left: &Sql, operator: &Infix, right: &Sql) -> Result<Expr> {
        if matches!(operator, Infix::And | Infix::Or) {
            return self.connective(left, operator, right);
        }
        if let Some(comparison) = comparison_of(operator) {
            return self.comparison(left, comparison, right);
        }
        let (function, negated) =
            function_of(operator).ok_or_else(|| Error::unsupported(format!("\"{operator}\"")))?;
        let mut args = self.exprs([left, right])?;
        let result = match operator {
            Infix::StringConcat if self.language.is_hive() => self.hive_call("concat", args)?,
            Infix::Plus | Infix::Minus
                if self.language.is_hive()
                    && [&args[0].ty, &args[1].ty] == [&Type::Date, &Type::Interval] =>
            {
                let span = if *operator == Infix::Minus {
                    self.call("-", args.split_off(1))?
                } else {
                    args.remove(1)
                };
                self.call("_day_plus", vec![args.remove(0), span])?
            }
            Infix::Multiply if self.language.is_hive() && is_exact_fraction(&args) => {
                let digits: u8 = args.iter().filter_map(|arg| Some(arg.ty.digits()?.0)).sum();
                self.call(
                    if digits < Type::MAX_PRECISION {
                        "_product"
                    } else {
                        "_wide_product"
                    },
                    args,
                )?
            }
            Infix::BitwiseXor if self.language.is_hive() => self.call("xor", args)?,
            _ => self.call(function, args)?,
        };
        Ok(if negated { !result } else { result })
    }

    /// Walks a chain of `AND` or of `OR` without recursion, since generated SQL has very long ones.
    fn connective(&mut self, left: &Sql, operator: &Infix, right: &Sql) -> Result<Expr> {
        let (mut unvisited, mut terms) = (vec![right, left], vec![]);
        while let Some(term) = unvisited.pop() {
            match term {
                Sql::BinaryOp { left, op, right } if op == operator => {
                    unvisited.extend([&**right, left])
                }
                Sql::Nested(inner) => unvisited.push(inner),
                _ => terms.push(self.boolean(term)?),
            }
        }
        Ok(self.fold(if *operator == Infix::And {
            Expr::all(terms)
        } else {
            Expr::any(terms)
        }))
    }

    pub fn comparison(&mut self, left: &Sql, comparison: Comparison, right: &Sql) -> Result<Expr> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        self.compare(left, comparison, right)
    }

    pub fn unary(&mut self, operator: &Prefix, operand: &Sql) -> Result<Expr> {
        let function = match (operator, operand) {
            (Prefix::Not, _) => return self.boolean(operand).map(|operand| self.fold(!operand)),
            (
                Prefix::Minus,
                Sql::Value(ast::ValueWithSpan {
                    value: ast::Value::Number(digits, long),
                    ..
                }),
            ) => {
                return self.literal(&ast::Value::Number(format!("-{digits}"), *long));
            }
            (Prefix::Minus, _) => "-",
            (Prefix::Plus, _) => "+",
            (Prefix::BitwiseNot, _) => "~",
            _ => return Err(Error::unsupported(format!("\"{operator}\""))),
        };
        let operand = self.expr(operand)?;
        self.call(function, vec![operand])
    }

    pub fn between(&mut self, value: &Sql, low: &Sql, high: &Sql) -> Result<Expr> {
        let (value, low, high) = (self.expr(value)?, self.expr(low)?, self.expr(high)?);
        let value = self.reusable(value);
        let above = self.compare(value.clone(), Comparison::GreaterOrEqual, low)?;
        let below = self.compare(value, Comparison::LessOrEqual, high)?;
        Ok(self.fold(Expr::all([above, below])))
    }

    pub fn membership(&mut self, value: &Sql, target: &ast::InTarget) -> Result<Expr> {
        let value = self.expr(value)?;
        let items = match target {
            ast::InTarget::Subquery(query) => {
                return self.any_of_subquery(value, Comparison::Equal, query);
            }
            ast::InTarget::List(items) => self.exprs(items)?,
            other => return Err(Error::unsupported(format!("IN {other}"))),
        };
        match items.as_slice() {
            [list] if matches!(list.ty, Type::List(_)) && !matches!(value.ty, Type::List(_)) => {
                self.call("list_contains", vec![list.clone(), value])
            }
            _ => self.one_of(value, items),
        }
    }

    fn one_of(&mut self, value: Expr, items: Vec<Expr>) -> Result<Expr> {
        let mut items = self.as_members([vec![value], items].concat())?;
        let value = items.remove(0);
        let value = self.reusable(value);
        let is_known = |item: &Expr| item.as_literal().is_some_and(|value| *value != Value::Null);
        let known = || items.iter().filter(|item| is_known(item));
        let mut terms = vec![];
        if known().count() > LONGEST_COMPARED_LIST
            && let Ok(ty) = self.common_type([&value].into_iter().chain(known()))
            && !matches!(ty, Type::Interval | Type::Struct(_))
            && value.ty != Type::Float
        {
            if ty != Type::Text {
                refuse_doubtful(&value)?;
            }
            let converted = items.extract_if(.., |item| is_known(item)).map(|item| {
                let item = self.coerce(item, &ty)?;
                self.catalog.evaluate(&item)
            });
            let values = converted.collect::<Result<_>>()?;
            terms.push(self.fold(Expr::new(
                Op::In(values),
                vec![self.coerce(value.clone(), &ty)?],
                Type::Boolean,
            )));
        }
        for item in items {
            terms.push(self.compare(value.clone(), Comparison::Equal, item)?);
        }
        Ok(self.fold(Expr::any(terms)))
    }
}
