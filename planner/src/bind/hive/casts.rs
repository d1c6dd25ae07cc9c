//! Casts that give NULL where they fail, and that text and numbers need not ask for.

use crate::bind::Binder;
use crate::expr::Op;
use crate::{Expr, Layout, Result, Type};

/// Where text meets other values in a `CASE`, a list or a `UNION`, they all become text.
pub fn common_type<'a>(mut exprs: impl Iterator<Item = &'a Expr> + Clone) -> Option<Type> {
    let is_plain = |expr: &Expr| {
        !matches!(
            expr.ty.layout(),
            Layout::List | Layout::Struct | Layout::Boolean | Layout::Binary
        )
    };
    (exprs.clone().any(|expr| expr.ty == Type::Text) && exprs.all(is_plain)).then_some(Type::Text)
}

/// For an argument that fits no other way. Text in arithmetic is a double.
pub fn conversion_cost(from: &Type, to: &Type) -> Option<u32> {
    Some(match (from, to) {
        (Type::Text, Type::Double) => 9,
        (Type::Timestamp | Type::TimestampTz, Type::Date) => 12,
        (Type::Text, Type::Timestamp) => 14,
        (Type::Text, Type::BigInt | Type::Binary) => 15,
        (Type::Text, Type::Date) => 16,
        (_, Type::BigInt) if from.is_number() => 17,
        (_, Type::Text) if !matches!(from.layout(), Layout::List | Layout::Struct) => 20,
        _ => return None,
    })
}

fn differs(from: &Type, to: &Type) -> bool {
    match (from, to) {
        _ if from == to => false,
        (Type::Text, _) => {
            !matches!(to, Type::Interval | Type::Json)
                && !matches!(to.layout(), Layout::List | Layout::Struct)
        }
        (_, Type::Text) => matches!(
            from.layout(),
            Layout::Double | Layout::Binary | Layout::List | Layout::Struct
        ),
        (Type::List(from), Type::List(to)) => differs(from, to),
        (Type::Map(from_key, from), Type::Map(to_key, to)) => {
            differs(from_key, to_key) || differs(from, to)
        }
        (Type::Struct(from), Type::Struct(to)) => from.len() == to.len(),
        (Type::Timestamp, other) | (other, Type::Timestamp) => other.is_number(),
        _ => to.is_integer() && (from.is_float() || from.scale() > 0),
    }
}

impl Binder<'_> {
    fn scalar(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        let resolved = self.resolve_overload(name, args)?;
        let ty = resolved.result_type()?;
        Ok(self.fold(Expr::new(Op::Call(resolved.function), resolved.args, ty)))
    }

    /// What a value is put in order by. In Hive, NULL comes first also within a struct or an array.
    pub fn ranked(&self, value: Expr) -> Result<Expr> {
        let is_nested = matches!(value.ty, Type::Struct(_) | Type::List(_));
        if self.language.is_hive() && is_nested {
            self.scalar("hive._ranked", vec![value])
        } else {
            Ok(value)
        }
    }

    /// Where text is looked for among other values, or those among text, all become text.
    pub fn as_members(&self, values: Vec<Expr>) -> Result<Vec<Expr>> {
        match common_type(values.iter()).filter(|_| self.language.is_hive()) {
            Some(text) => values
                .into_iter()
                .map(|value| self.coerce(value, &text))
                .collect(),
            None => Ok(values),
        }
    }

    /// The cast, unless the usual one means the same.
    pub fn hive_cast(&self, expr: &Expr, to: &Type) -> Result<Option<Expr>> {
        if differs(&expr.ty, to) {
            return self
                .scalar("hive._cast", vec![expr.clone(), Expr::null(to.clone())])
                .map(Some);
        }
        let may_not_fit = matches!(to, Type::Decimal(..))
            && expr.ty.is_number()
            && expr.ty.common(to).as_ref() != Some(to);
        Ok(may_not_fit.then(|| self.fold(Expr::new(Op::TryCast, vec![expr.clone()], to.clone()))))
    }

    /// Text that is compared with another kind of value is read as one of those.
    pub fn hive_comparands(&self, left: Expr, right: Expr) -> Result<(Expr, Expr)> {
        let read_as = |text: Expr, other: &Type| match other {
            _ if text.ty != Type::Text || matches!(other, Type::Null | Type::Json) => Ok(text),
            Type::Decimal(..) => self.cast(text, &Type::Double),
            // Spark would take the narrower type, and lose the numbers that do not fit it.
            _ if other.is_integer() => self.cast(text, &Type::BigInt),
            other => self.cast(text, other),
        };
        let (left_type, right_type) = (left.ty.clone(), right.ty.clone());
        Ok((read_as(left, &right_type)?, read_as(right, &left_type)?))
    }
}
