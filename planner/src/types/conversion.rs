//! Which types convert to which. There are three grades, each within the next:
//!
//! - [`Type::fits_unchanged`]: no work is needed, as from `INTEGER` to `BIGINT`.
//! - [`Type::always_casts_to`]: every value converts, as from `INTEGER` to `DOUBLE`.
//! - [`Type::casts_to`]: `CAST` will try, as from `VARCHAR` to `DATE`.
//!
//! [`Type::common`] chooses the conversions that happen without being asked for.

use super::definition::Type;
use crate::names::same;

/// A struct's field: its name and its type.
type Field = (String, Type);

impl Type {
    /// Whether every value of this type is, bit for bit, the same value of `wider`.
    pub fn fits_unchanged(&self, wider: &Type) -> bool {
        if self == wider || (*self == Type::Float && *wider == Type::Double) {
            return true;
        }
        let Some((precision, scale)) = self.digits() else {
            return false;
        };
        let Some((wider_precision, wider_scale)) = wider.digits() else {
            return false;
        };
        // With equal precision an integer and a decimal differ in range: TINYINT ends at 127, DECIMAL(3,0) at 999.
        self.layout() == wider.layout() && scale == wider_scale && precision < wider_precision
    }

    /// Whether a cast to `target` succeeds for every value.
    pub(crate) fn always_casts_to(&self, target: &Type) -> bool {
        if self.fits_unchanged(target) || *self == Type::Null || *target == Type::Text {
            return true;
        }
        if self.is_instant() {
            return target.is_temporal();
        }
        if *self == Type::Boolean {
            return target.is_integer() || target.is_float();
        }
        let Some(whole_digits) = self.whole_digits() else {
            return false;
        };
        match target.whole_digits() {
            None => target.is_float() || *target == Type::Boolean,
            // An integer type does not use all of its first digit, and rounding can add a digit: 9.99 becomes 10.0.
            Some(room) if target.is_integer() || target.scale() < self.scale() => {
                whole_digits < room
            }
            Some(room) => whole_digits <= room,
        }
    }

    /// Whether `CAST` accepts this pair of types. A value may still fail to convert.
    pub fn casts_to(&self, target: &Type) -> bool {
        use Type::*;
        let is_numeric = |ty: &Type| ty.is_number() || *ty == Boolean;
        match (self, target) {
            (Null | Text | Json, _) | (_, Text | Json) => true,
            (Timestamp | TimestampTz, Time) => true,
            (List(from), List(to)) => from.casts_to(to),
            (Map(from_key, from_value), Map(to_key, to_value)) => {
                from_key.casts_to(to_key) && from_value.casts_to(to_value)
            }
            (Struct(from), Struct(to)) => fields_cast(from, to),
            (from, to) if is_numeric(from) => is_numeric(to),
            (from, to) if from.is_instant() => to.is_instant(),
            (from, to) => from == to,
        }
    }

    /// The type that both convert to when they meet in a comparison, a `CASE` or a `UNION`.
    pub fn common(&self, other: &Type) -> Option<Type> {
        use Type::*;
        let common = match (self, other) {
            (left, right) if left == right => left.clone(),
            (Null, known) | (known, Null) => known.clone(),
            (Text, Json) | (Json, Text) => Text,
            (Boolean, number) | (number, Boolean) if number.is_integer() => number.clone(),
            (left, right) if left.is_number() && right.is_number() => common_number(left, right),
            (TimestampTz, instant) | (instant, TimestampTz) if instant.is_instant() => TimestampTz,
            (left, right) if left.is_instant() && right.is_instant() => Timestamp,
            (List(left), List(right)) => Type::list(left.common(right)?),
            (Map(left_key, left_value), Map(right_key, right_value)) => {
                let key = left_key.common(right_key)?;
                let value = left_value.common(right_value)?;
                Map(key.into(), value.into())
            }
            (Struct(left), Struct(right)) => Struct(common_fields(left, right)?.into()),
            _ => return None,
        };
        Some(common)
    }

    /// Which field of `from` each field of `to` is cast from: by name, or by position if the fields have no names.
    pub fn field_sources(from: &[Field], to: &[Field]) -> Vec<Option<usize>> {
        if !are_unnamed(from) && !are_unnamed(to) {
            let position_of = |name: &str| from.iter().position(|(source, _)| same(name, source));
            return to.iter().map(|(name, _)| position_of(name)).collect();
        }
        if from.len() == to.len() {
            (0..to.len()).map(Some).collect()
        } else {
            vec![None; to.len()]
        }
    }

    /// The digits before the point, in an exact number type.
    fn whole_digits(&self) -> Option<u8> {
        let (precision, scale) = self.digits()?;
        Some(precision - scale)
    }
}

/// The wider of two integer types, a decimal with room for two exact types, or else `DOUBLE`.
fn common_number(left: &Type, right: &Type) -> Type {
    let (Some(left_digits), Some(right_digits)) = (left.whole_digits(), right.whole_digits())
    else {
        return Type::Double;
    };
    if left.is_integer() && right.is_integer() {
        let wider = if left_digits > right_digits {
            left
        } else {
            right
        };
        return wider.clone();
    }
    let scale = left.scale().max(right.scale());
    let precision = left_digits.max(right_digits) + scale;
    Type::Decimal(precision.min(Type::MAX_PRECISION), scale)
}

fn are_unnamed(fields: &[Field]) -> bool {
    fields.iter().all(|(name, _)| name.is_empty())
}

/// A field without a source becomes NULL. But at least one must have a source, or the cast is surely a mistake.
fn fields_cast(from: &[Field], to: &[Field]) -> bool {
    let mut has_source = false;
    for (source, (_, target)) in Type::field_sources(from, to).into_iter().zip(to) {
        let Some(source) = source else {
            continue;
        };
        let (_, ty) = &from[source];
        if !ty.casts_to(target) {
            return false;
        }
        has_source = true;
    }
    has_source
}

/// Every field of either struct. A struct without names takes the other's.
fn common_fields(left: &[Field], right: &[Field]) -> Option<Vec<Field>> {
    if are_unnamed(left) {
        merge_fields(right, left)
    } else {
        merge_fields(left, right)
    }
}

fn merge_fields(base: &[Field], added: &[Field]) -> Option<Vec<Field>> {
    let mut fields = base.to_vec();
    for (position, (name, ty)) in Type::field_sources(base, added).into_iter().zip(added) {
        match position {
            Some(position) => {
                let (_, known) = &mut fields[position];
                *known = known.common(ty)?;
            }
            None if are_unnamed(added) => return None,
            None => fields.push((name.clone(), ty.clone())),
        }
    }
    Some(fields)
}
