//! Literals and their types.

use sqlparser::ast;

use super::Binder;
use crate::{Error, Expr, Layout, Result, Type, Value};

impl Binder<'_> {
    pub fn literal(&mut self, value: &ast::Value) -> Result<Expr> {
        match value {
            ast::Value::Null => Ok(Expr::null(Type::Null)),
            ast::Value::Boolean(value) => Ok(Expr::boolean(*value)),
            ast::Value::Number(digits, _) => number(&digits.replace('_', ""))
                .ok_or_else(|| Error::invalid(format!("{digits} is out of range"))),
            ast::Value::HexStringLiteral(digits) => self.call("unhex", vec![Expr::text(digits)]),
            ast::Value::Placeholder(text) => {
                Err(Error::unsupported(format!("the placeholder {text}"))
                    .hint("write ${name}, and give its value with --var name=VALUE"))
            }
            text => text
                .clone()
                .into_string()
                .map(Expr::text)
                .ok_or_else(|| Error::unsupported(text)),
        }
    }

    /// `INTERVAL '1 day'`, `INTERVAL 1 DAY` or `INTERVAL (n) DAY`.
    pub fn interval(&mut self, interval: &ast::Interval) -> Result<Expr> {
        let amount = self.expr(&interval.value)?;
        let unit = interval
            .leading_field
            .as_ref()
            .filter(|_| interval.last_field.is_none());
        match (
            unit.map(|unit| unit.to_string().to_lowercase()),
            amount.as_text(),
        ) {
            (None, _) if amount.ty == Type::Text => self.cast(amount, &Type::Interval),
            (Some(unit), Some(text)) => {
                self.cast(Expr::text(format!("{text} {unit}")), &Type::Interval)
            }
            (unit, _) => {
                let one = self.cast(
                    Expr::text(format!("1 {}", unit.as_deref().unwrap_or("second"))),
                    &Type::Interval,
                )?;
                self.call("*", vec![one, amount])
            }
        }
    }
}

/// A numeral as the narrowest type that holds it exactly, or as a double if it has an exponent or too many digits.
pub fn number(numeral: &str) -> Option<Expr> {
    if let Ok(integer) = numeral.parse::<i64>() {
        let ty = if i32::try_from(integer).is_ok() {
            Type::Integer
        } else {
            Type::BigInt
        };
        return Some(Expr::literal(Value::Integer(integer), ty));
    }
    let (whole, fraction) = numeral.split_once('.').unwrap_or((numeral, ""));
    let precision = whole.trim_start_matches(['-', '+', '0']).len() + fraction.len();
    match format!("{whole}{fraction}").parse::<i128>() {
        Ok(digits) if precision <= Type::MAX_PRECISION.into() => {
            let ty = Type::Decimal(precision.max(1) as u8, fraction.len() as u8);
            let value = if ty.layout() == Layout::Wide {
                Value::Wide(digits)
            } else {
                Value::Integer(digits as i64)
            };
            Some(Expr::literal(value, ty))
        }
        _ => Some(Expr::literal(
            Value::double(numeral.parse().ok().filter(|n: &f64| n.is_finite())?),
            Type::Double,
        )),
    }
}
