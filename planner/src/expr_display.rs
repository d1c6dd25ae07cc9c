//! Expressions as SQL text, for `EXPLAIN` and for messages.

use std::fmt::{self, Display, Formatter};

use crate::expr::{Comparison, Expr, Op, SortKey};
use crate::names::{comma_separated, string_literal};
use crate::plan::{Aggregate, Bound, WindowCall};
use crate::{Type, Value, spelling};

const LONGEST_LIST_SHOWN: usize = 10;

impl Expr {
    /// How tightly the outermost operator binds.
    fn precedence(&self) -> u8 {
        match &self.op {
            Op::Or => 1,
            Op::And => 2,
            Op::Not => 3,
            Op::Compare(_) | Op::IsNull | Op::In(_) => 4,
            Op::Call(function) if self.args.len() == 2 => match function.name.as_str() {
                "like" | "ilike" => 4,
                "||" => 5,
                "+" | "-" => 6,
                "*" | "/" | "//" | "%" => 7,
                _ => u8::MAX,
            },
            _ => u8::MAX,
        }
    }

    fn operand(&self, position: usize) -> String {
        let operand = &self.args[position];
        let (outer, inner) = (self.precedence(), operand.precedence());
        if inner < outer || (inner == outer && position > 0) {
            format!("({operand})")
        } else {
            operand.to_string()
        }
    }

    fn infix(&self, f: &mut Formatter, operator: impl Display) -> fmt::Result {
        let operands: Vec<String> = (0..self.args.len())
            .map(|position| self.operand(position))
            .collect();
        f.write_str(&operands.join(&format!(" {operator} ")))
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let args = &self.args;
        match &self.op {
            Op::Column(column) => column.fmt(f),
            Op::Literal(value) => f.write_str(&literal(value, &self.ty)),
            Op::Call(function) if self.precedence() < u8::MAX => {
                self.infix(f, function.name.to_uppercase())
            }
            Op::Call(function) => write!(f, "{}({})", function.name, comma_separated(args)),
            Op::Cast => write!(f, "CAST({} AS {})", args[0], self.ty),
            Op::TryCast => write!(f, "TRY_CAST({} AS {})", args[0], self.ty),
            Op::Compare(comparison) => self.infix(f, comparison),
            Op::And => self.infix(f, "AND"),
            Op::Or => self.infix(f, "OR"),
            Op::Not if args[0].op == Op::IsNull => write!(f, "{} IS NOT NULL", args[0].operand(0)),
            Op::Not => write!(f, "NOT {}", self.operand(0)),
            Op::IsNull => write!(f, "{} IS NULL", self.operand(0)),
            Op::In(values) => {
                let shown = values
                    .iter()
                    .take(LONGEST_LIST_SHOWN)
                    .map(|value| literal(value, &args[0].ty));
                let more = (values.len() > LONGEST_LIST_SHOWN).then(|| "...".to_owned());
                write!(
                    f,
                    "{} IN ({})",
                    self.operand(0),
                    comma_separated(shown.chain(more))
                )
            }
            Op::Case => {
                f.write_str("CASE")?;
                for branch in args.chunks(2) {
                    match branch {
                        [condition, result] => write!(f, " WHEN {condition} THEN {result}")?,
                        _ => write!(f, " ELSE {}", branch[0])?,
                    }
                }
                f.write_str(" END")
            }
            Op::Coalesce => write!(f, "coalesce({})", comma_separated(args)),
            Op::Tentative => write!(f, "tentative({})", args[0]),
            Op::Each { element, .. } => {
                write!(f, "list_transform({}, {element} -> {})", args[0], args[1])
            }
        }
    }
}

fn literal(value: &Value, ty: &Type) -> String {
    let mut spelled = Vec::new();
    match (value, ty) {
        (Value::Null, _) => return "NULL".to_owned(),
        (Value::Boolean(value), _) => return value.to_string(),
        (Value::Text(text), _) => return string_literal(text),
        (Value::Binary(bytes), _) => return format!("BLOB '{}'", bytes.escape_ascii()),
        (Value::Struct(values), Type::Struct(fields)) => {
            return format!(
                "({})",
                comma_separated(
                    values
                        .iter()
                        .zip(fields.iter())
                        .map(|(v, f)| literal(v, &f.1))
                )
            );
        }
        (Value::List(values) | Value::Struct(values), _) => {
            let element = ty.element().unwrap_or(Type::Null);
            return format!(
                "[{}]",
                comma_separated(values.iter().map(|value| literal(value, &element)))
            );
        }
        (Value::Integer(value), _) => spelling::write_integer(&mut spelled, *value, ty),
        (Value::Wide(value), _) => spelling::write_wide(&mut spelled, *value, ty),
        (Value::Double(bits), _) => spelling::write_double(&mut spelled, f64::from_bits(*bits), ty),
    }
    let spelled = String::from_utf8_lossy(&spelled);
    if ty.is_number() {
        spelled.into_owned()
    } else {
        format!("{ty} '{spelled}'")
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "=",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::NotDistinct => "IS NOT DISTINCT FROM",
        })
    }
}

impl Display for SortKey {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let direction = if self.descending { " desc" } else { "" };
        write!(
            f,
            "{}{direction}{}",
            self.expr,
            if self.nulls_first { " nulls first" } else { "" }
        )
    }
}

impl Display for Aggregate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let args = if self.args.is_empty() {
            "*".to_owned()
        } else {
            comma_separated(&self.args)
        };
        write!(
            f,
            "{}({}{args}",
            self.function.name,
            if self.distinct { "DISTINCT " } else { "" }
        )?;
        if !self.order.is_empty() {
            write!(f, " ORDER BY {}", comma_separated(&self.order))?;
        }
        f.write_str(")")?;
        self.filter
            .iter()
            .try_for_each(|filter| write!(f, " FILTER ({filter})"))
    }
}

impl Display for WindowCall {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.call.args.is_empty() && self.call.function.name != "count" {
            true => write!(f, "{}()", self.call.function.name)?,
            false => self.call.fmt(f)?,
        }
        if self.ignore_nulls {
            f.write_str(" IGNORE NULLS")?;
        }
        let spell = |bound: &Bound, side: &str| match bound {
            Bound::Unbounded => format!("UNBOUNDED {side}"),
            Bound::Peers => "CURRENT ROW".to_owned(),
            Bound::Rows(count) => format!("{count:+} ROWS"),
            Bound::Groups(count) => format!("{count:+} GROUPS"),
            Bound::Value(limit) => limit.to_string(),
        };
        match &self.frame {
            [Bound::Unbounded, Bound::Peers] => Ok(()),
            [start, end] => write!(
                f,
                " BETWEEN {} AND {}",
                spell(start, "PRECEDING"),
                spell(end, "FOLLOWING")
            ),
        }
    }
}
