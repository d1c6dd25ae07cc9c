//! Literals and their types.

use sqlparser::ast::{self, DateTimeField};

use super::binder::Binder;
use super::written::refuse_if;
use crate::{Error, Expr, Layout, Result, Type, Value};

/// The units that `INTERVAL '...' first TO last` may span. It cannot cross from one row to the
/// other.
const UNIT_RANGES: [&[&str]; 2] = [&["year", "month"], &["day", "hour", "minute", "second"]];

impl Binder<'_> {
    /// Binds a number, a string, a boolean or NULL.
    pub(super) fn bind_literal(&mut self, literal: &ast::ValueWithSpan) -> Result<Expr> {
        let ast::ValueWithSpan { value, span: _ } = literal;
        match value {
            ast::Value::Null => Ok(Expr::null(Type::Null)),
            ast::Value::Boolean(value) => Ok(Expr::boolean(*value)),
            ast::Value::Number(numeral, has_long_suffix) => {
                let number = parse_number(&numeral.replace('_', ""))
                    .ok_or_else(|| Error::invalid(format!("{numeral} is out of range")))?;
                if *has_long_suffix {
                    return as_bigint(number);
                }
                Ok(number)
            }
            ast::Value::SingleQuotedString(text)
            | ast::Value::DoubleQuotedString(text)
            | ast::Value::EscapedStringLiteral(text)
            | ast::Value::UnicodeStringLiteral(text)
            | ast::Value::NationalStringLiteral(text)
            | ast::Value::DollarQuotedString(ast::DollarQuotedString {
                value: text,
                tag: _,
            }) => Ok(Expr::text(text)),
            ast::Value::HexStringLiteral(digits) => self.call("unhex", vec![Expr::text(digits)]),
            ast::Value::Placeholder(text) => {
                Err(Error::unsupported(format!("the placeholder {text}"))
                    .hint("write ${name}, and give its value with --var name=VALUE"))
            }
            other => Err(Error::unsupported(other)),
        }
    }

    /// Binds `INTERVAL '1 day'`, `INTERVAL (n) DAY` or `INTERVAL '1:30' HOUR TO MINUTE`.
    pub(super) fn bind_interval(&mut self, interval: &ast::Interval) -> Result<Expr> {
        let ast::Interval {
            value,
            leading_field,
            last_field,
            leading_precision,
            fractional_seconds_precision,
        } = interval;
        let has_precision = leading_precision.is_some() || fractional_seconds_precision.is_some();
        refuse_if(has_precision, "a precision in an INTERVAL")?;
        let amount = self.bind_expr(value)?;
        let first_unit = leading_field.as_ref().map(unit_name);
        let last_unit = last_field.as_ref().map(unit_name);

        let spelled_out = match (first_unit, last_unit) {
            (Some(first), Some(last)) => amount
                .as_text()
                .and_then(|text| spell_out_range(text, &first, &last))
                .ok_or_else(|| misfit_range(&amount, &first, &last))?,
            (Some(unit), None) => match amount.as_text() {
                Some(text) => format!("{text} {unit}"),
                None => return self.multiple_of(&unit, amount),
            },
            (None, _) if amount.ty == Type::Text => return self.cast(amount, &Type::Interval),
            (None, _) => return self.multiple_of("second", amount),
        };
        self.cast(Expr::text(spelled_out), &Type::Interval)
    }

    fn multiple_of(&mut self, unit: &str, amount: Expr) -> Result<Expr> {
        let one_unit = self.cast(Expr::text(format!("1 {unit}")), &Type::Interval)?;
        self.call("*", vec![one_unit, amount])
    }
}

fn unit_name(field: &DateTimeField) -> String {
    field.to_string().to_lowercase()
}

/// Gives each number of the text its unit: `-1:30` from `minute` to `second` is
/// `-1 minute -30 second`. `None` if there is not exactly one number for each unit.
fn spell_out_range(text: &str, first: &str, last: &str) -> Option<String> {
    let units = UNIT_RANGES.into_iter().find_map(|range| {
        let start = range.iter().position(|unit| *unit == first)?;
        let end = range.iter().position(|unit| *unit == last)?;
        range.get(start..=end)
    })?;
    let text = text.trim();
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let numbers: Vec<&str> = unsigned.split([' ', '-', ':']).collect();
    if numbers.len() != units.len() {
        return None;
    }
    let mut parts = vec![];
    for (number, unit) in numbers.into_iter().zip(units) {
        parse_number(number)?;
        parts.push(format!("{sign}{number} {unit}"));
    }
    Some(parts.join(" "))
}

fn misfit_range(amount: &Expr, first: &str, last: &str) -> Error {
    Error::invalid(format!(
        "{amount} is not an interval from {first} to {last}"
    ))
    .hint("write a number for each unit, as in INTERVAL '1 12:30' DAY TO MINUTE")
}

/// `1L` is a BIGINT, however small.
fn as_bigint(mut number: Expr) -> Result<Expr> {
    if !number.ty.is_integer() {
        return Err(Error::invalid(format!("{number}L is not a BIGINT")));
    }
    number.ty = Type::BigInt;
    Ok(number)
}

/// A numeral as an INTEGER, a BIGINT or a DECIMAL, whichever is the first to hold it exactly. One
/// with an exponent or too many digits is a DOUBLE. `None` if it is no numeral, or too large even
/// for that.
pub(super) fn parse_number(numeral: &str) -> Option<Expr> {
    parse_integer(numeral)
        .or_else(|| parse_decimal(numeral))
        .or_else(|| parse_double(numeral))
}

fn parse_integer(numeral: &str) -> Option<Expr> {
    let integer: i64 = numeral.parse().ok()?;
    let ty = match i32::try_from(integer) {
        Ok(_) => Type::Integer,
        Err(_) => Type::BigInt,
    };
    Some(Expr::literal(Value::Integer(integer), ty))
}

/// `12.50` is the digits 1250, as a DECIMAL(4, 2).
fn parse_decimal(numeral: &str) -> Option<Expr> {
    let (whole, fraction) = numeral.split_once('.').unwrap_or((numeral, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let significant_whole = whole.trim_start_matches(['-', '+', '0']);
    let precision = significant_whole.len() + fraction.len();
    if precision > usize::from(Type::MAX_PRECISION) {
        return None;
    }
    let ty = Type::Decimal(precision.max(1) as u8, fraction.len() as u8);
    let value = match ty.layout() {
        Layout::Wide => Value::Wide(digits),
        _ => Value::Integer(digits as i64),
    };
    Some(Expr::literal(value, ty))
}

fn parse_double(numeral: &str) -> Option<Expr> {
    let number: f64 = numeral.parse().ok()?;
    if !number.is_finite() {
        return None;
    }
    Some(Expr::literal(Value::double(number), Type::Double))
}
