//! Expressions as SQL text, for `EXPLAIN` and for messages, with no more parentheses than they need.

use std::fmt::{self, Display, Formatter};

use super::tree::{Expr, Op, SortKey};
use crate::names::{comma_separated, string_literal};
use crate::spelling;
use crate::types::Type;
use crate::value::Value;

/// A longer `IN` list would drown the rest of its line.
const LONGEST_LIST_SHOWN: usize = 10;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    Concatenation,
    Sum,
    Product,
    /// A name, a literal, or something with its own brackets, such as a call.
    Atom,
}

impl Expr {
    fn precedence(&self) -> Precedence {
        match &self.op {
            Op::Or => Precedence::Or,
            Op::And => Precedence::And,
            Op::Not => Precedence::Not,
            Op::Compare(_) | Op::IsNull | Op::In(_) => Precedence::Comparison,
            Op::Call(function) if self.args.len() == 2 => match function.name.as_str() {
                "like" | "ilike" => Precedence::Comparison,
                "||" => Precedence::Concatenation,
                "+" | "-" => Precedence::Sum,
                "*" | "/" | "//" | "%" => Precedence::Product,
                _ => Precedence::Atom,
            },
            _ => Precedence::Atom,
        }
    }

    /// An argument's text. Operators group from the left, so `a - (b - c)` keeps its parentheses.
    fn operand(&self, position: usize) -> String {
        let operand = &self.args[position];
        let needs_parentheses = if position == 0 {
            operand.precedence() < self.precedence()
        } else {
            operand.precedence() <= self.precedence()
        };
        if needs_parentheses {
            format!("({operand})")
        } else {
            operand.to_string()
        }
    }

    fn write_infix(&self, f: &mut Formatter, operator: impl Display) -> fmt::Result {
        f.write_str(&self.operand(0))?;
        for position in 1..self.args.len() {
            write!(f, " {operator} {}", self.operand(position))?;
        }
        Ok(())
    }

    fn write_in_list(&self, f: &mut Formatter, values: &[Value]) -> fmt::Result {
        let ty = &self.args[0].ty;
        let shown = values.iter().take(LONGEST_LIST_SHOWN);
        let mut list = comma_separated(shown.map(|value| literal_text(value, ty)));
        if values.len() > LONGEST_LIST_SHOWN {
            list.push_str(", ...");
        }
        write!(f, "{} IN ({list})", self.operand(0))
    }

    fn write_case(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("CASE")?;
        for branch in self.args.chunks(2) {
            match branch {
                [condition, result] => write!(f, " WHEN {condition} THEN {result}")?,
                _ => write!(f, " ELSE {}", branch[0])?,
            }
        }
        f.write_str(" END")
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let args = &self.args;
        match &self.op {
            Op::Column(column) => column.fmt(f),
            Op::Literal(value) => f.write_str(&literal_text(value, &self.ty)),
            Op::Call(function) if self.precedence() == Precedence::Atom => {
                write!(f, "{}({})", function.name, comma_separated(args))
            }
            Op::Call(operator) => self.write_infix(f, operator.name.to_uppercase()),
            Op::Cast => write!(f, "CAST({} AS {})", args[0], self.ty),
            Op::TryCast => write!(f, "TRY_CAST({} AS {})", args[0], self.ty),
            Op::Compare(comparison) => self.write_infix(f, comparison),
            Op::And => self.write_infix(f, "AND"),
            Op::Or => self.write_infix(f, "OR"),
            Op::Not if args[0].op == Op::IsNull => write!(f, "{} IS NOT NULL", args[0].operand(0)),
            Op::Not => write!(f, "NOT {}", self.operand(0)),
            Op::IsNull => write!(f, "{} IS NULL", self.operand(0)),
            Op::In(values) => self.write_in_list(f, values),
            Op::Case => self.write_case(f),
            Op::Coalesce => write!(f, "coalesce({})", comma_separated(args)),
            Op::Tentative => write!(f, "tentative({})", args[0]),
            Op::Each { element, .. } => {
                write!(f, "list_transform({}, {element} -> {})", args[0], args[1])
            }
        }
    }
}

impl Display for SortKey {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.expr)?;
        if self.descending {
            f.write_str(" desc")?;
        }
        if self.nulls_first {
            f.write_str(" nulls first")?;
        }
        Ok(())
    }
}

/// A constant as one would write it in a query: `1.50`, `'abc'`, `DATE '2024-03-01'`, `[1, 2]`.
fn literal_text(value: &Value, ty: &Type) -> String {
    let mut spelled = Vec::new();
    match value {
        Value::Null => return "NULL".to_owned(),
        Value::Boolean(value) => return value.to_string(),
        Value::Text(text) => return string_literal(text),
        Value::Binary(bytes) => return format!("BLOB '{}'", bytes.escape_ascii()),
        Value::List(parts) | Value::Struct(parts) => return nested_text(parts, ty),
        Value::Integer(value) => spelling::write_integer(&mut spelled, *value, ty),
        Value::Wide(value) => spelling::write_wide(&mut spelled, *value, ty),
        Value::Double(bits) => spelling::write_double(&mut spelled, f64::from_bits(*bits), ty),
    }
    let spelled = String::from_utf8_lossy(&spelled);
    if ty.is_number() {
        spelled.into_owned()
    } else {
        format!("{ty} '{spelled}'")
    }
}

/// The fields of a struct, or the elements of a list or a map.
fn nested_text(parts: &[Value], ty: &Type) -> String {
    if let Type::Struct(fields) = ty {
        let typed = parts.iter().zip(fields.iter());
        let texts = typed.map(|(value, (_, ty))| literal_text(value, ty));
        return format!("({})", comma_separated(texts));
    }
    let element = ty.element().unwrap_or(Type::Null);
    let texts = parts.iter().map(|value| literal_text(value, &element));
    format!("[{}]", comma_separated(texts))
}
