//! Hive's lenient conversions: a cast that fails gives NULL, and text and numbers convert to each
//! other without being asked.

use crate::bind::binder::Binder;
use crate::expr::Op;
use crate::{Expr, Layout, Result, Type};

fn is_nested(ty: &Type) -> bool {
    matches!(ty.layout(), Layout::List | Layout::Struct)
}

/// Whether these all become text when they meet in a `CASE` or a list. They do if one is text and
/// the rest are numbers, dates or times.
pub fn meet_as_text<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> bool {
    let mut has_text = false;
    for expr in exprs {
        if is_nested(&expr.ty) || matches!(expr.ty.layout(), Layout::Boolean | Layout::Binary) {
            return false;
        }
        has_text |= expr.ty == Type::Text;
    }
    has_text
}

/// The cost of converting an argument that fits an overload in no usual way.
///
/// Each is dearer than any usual conversion, and the order among them is Hive's preference. So text
/// in arithmetic is a double, and anything becomes text only as a last resort.
pub fn conversion_cost(from: &Type, to: &Type) -> Option<u32> {
    Some(match (from, to) {
        (Type::Text, Type::Double) => 9,
        (Type::Timestamp | Type::TimestampTz, Type::Date) => 12,
        (Type::Text, Type::Timestamp) => 14,
        (Type::Text, Type::BigInt | Type::Binary) => 15,
        (Type::Text, Type::Date) => 16,
        (_, Type::BigInt) if from.is_number() => 17,
        (_, Type::Text) if !is_nested(from) => 20,
        _ => return None,
    })
}

/// Whether Hive's cast between these types can give another value than ours.
fn cast_differs(from: &Type, to: &Type) -> bool {
    if from == to {
        return false;
    }
    match (from, to) {
        // Hive reads text by its own rules, and spells some values its own way.
        (Type::Text, _) => !matches!(to, Type::Interval | Type::Json) && !is_nested(to),
        (_, Type::Text) => {
            is_nested(from) || matches!(from.layout(), Layout::Double | Layout::Binary)
        }
        (Type::List(from), Type::List(to)) => cast_differs(from, to),
        (Type::Map(from_key, from_value), Type::Map(to_key, to_value)) => {
            cast_differs(from_key, to_key) || cast_differs(from_value, to_value)
        }
        // Fields correspond by position, and not by name.
        (Type::Struct(from), Type::Struct(to)) => from.len() == to.len(),
        // A number is seconds since 1970.
        (Type::Timestamp, other) | (other, Type::Timestamp) => other.is_number(),
        // A fraction is cut off, and not rounded.
        _ => to.is_integer() && (from.is_float() || from.scale() > 0),
    }
}

impl Binder<'_> {
    /// Hive's cast, or `None` if the usual one means the same.
    pub(in crate::bind) fn hive_cast(&self, expr: &Expr, to: &Type) -> Result<Option<Expr>> {
        if cast_differs(&expr.ty, to) {
            // The second argument is there only to carry the type.
            let args = vec![expr.clone(), Expr::null(to.clone())];
            return self.call_scalar("hive._cast", args).map(Some);
        }
        let may_overflow = matches!(to, Type::Decimal(..))
            && expr.ty.is_number()
            && expr.ty.common(to).as_ref() != Some(to);
        if may_overflow {
            let or_null = Expr::new(Op::TryCast, vec![expr.clone()], to.clone());
            return Ok(Some(self.fold(or_null)));
        }
        Ok(None)
    }

    /// One side of a comparison with a value of type `other`. Text is read as such a value.
    pub(in crate::bind) fn hive_comparand(&self, side: Expr, other: &Type) -> Result<Expr> {
        if side.ty != Type::Text {
            return Ok(side);
        }
        match other {
            Type::Null | Type::Json => Ok(side),
            Type::Decimal(..) => self.cast(side, &Type::Double),
            // Spark would take the narrower type, and lose the numbers that do not fit it.
            _ if other.is_integer() => self.cast(side, &Type::BigInt),
            _ => self.cast(side, other),
        }
    }

    /// Converts a value and the items that `IN` looks for it among. In HiveQL, unlike in its `=`,
    /// they all become text if one is. Our own dialect leaves them as they are.
    pub(in crate::bind) fn coerce_for_membership(&self, values: Vec<Expr>) -> Result<Vec<Expr>> {
        if self.language.is_hive() && meet_as_text(&values) {
            return self.coerce_all(values, &Type::Text);
        }
        Ok(values)
    }

    /// What a value is put in order by: itself, except for a struct or an array in HiveQL, within
    /// which NULL must come first.
    pub(in crate::bind) fn ranked(&self, value: Expr) -> Result<Expr> {
        if self.language.is_hive() && matches!(value.ty, Type::Struct(_) | Type::List(_)) {
            return self.call_scalar("hive._ranked", vec![value]);
        }
        Ok(value)
    }

    /// Calls a function that is known to be scalar, which leaves the binder unchanged.
    fn call_scalar(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        let call = self.resolve_overload(name, args)?.into_scalar_call()?;
        Ok(self.fold(call))
    }
}
