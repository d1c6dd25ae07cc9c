//! Chooses the conversion for each pair of types, and follows lists and structs down to their
//! elements and fields. The binder has already refused the pairs that have none.

use arrow::array::{Array, ArrayRef};
use mrsql_base::error::excerpt;
use mrsql_base::time::{self, Clock};
use mrsql_base::{Error, Result};
use mrsql_planner::Type;
use mrsql_planner::spelling::MICROS_PER_DAY;

use super::from_text::{parse_scalars, split_lists, split_maps, split_structs};
use super::numbers::{by_way_of_double, from_exact};
use super::rows::each;
use crate::json;
use crate::layout::{element_type, nulls};
use crate::nested::{self, Lists};
use crate::spell::{Speller, spelled};

/// Converts a column. A value that cannot be converted is an error.
pub fn cast(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    let on_failure = OnFailure::Error;
    Caster { on_failure, clock }.cast(column, from, to)
}

/// Converts a column. A value that cannot be converted becomes NULL.
pub fn try_cast(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    let on_failure = OnFailure::Null;
    Caster { on_failure, clock }.cast(column, from, to)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum OnFailure {
    Error,
    Null,
}

#[derive(Clone, Copy)]
struct Caster<'a> {
    on_failure: OnFailure,
    clock: &'a Clock,
}

impl Caster<'_> {
    fn cast(self, column: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        if from.fits_unchanged(to) {
            return Ok(column.clone());
        }
        if *from == Type::Json && *to != Type::Text {
            // JSON's `null` becomes NULL here, before failures are looked for.
            let texts = each(column, |value| json::unquoted(value).ok()?)?;
            return self.cast(&texts, &Type::Text, to);
        }
        let converted = self.convert(column, from, to)?;
        if self.on_failure == OnFailure::Error
            && let Some(row) = first_failure(column, &converted)
        {
            let value = Speller::new(column, from, self.clock).text(row);
            return Err(failure(&value, from, to));
        }
        Ok(converted)
    }

    /// Converts, with NULL for each value that fails.
    fn convert(self, column: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        match (from, to) {
            (Type::Null, _) | (_, Type::Null) => Ok(nulls(to, column.len())),
            (Type::Json, Type::Text) => Ok(column.clone()),
            (Type::Text, Type::Json) => each(column, |text| json::checked(text).ok()),
            (_, Type::Json) => spelled(column, from, self.clock, Speller::write_json),
            (_, Type::Text) => spelled(column, from, self.clock, Speller::write),
            (Type::Text, Type::List(element)) => {
                self.cast_elements(&split_lists(column, element)?, &Type::Text, element)
            }
            (Type::Text, Type::Map(key, value)) => self.parse_maps(column, key, value),
            (Type::Text, Type::Struct(fields)) => self.parse_structs(column, fields),
            (Type::Text, _) => parse_scalars(column, to, self.clock),
            (Type::List(_) | Type::Map(..), _) => {
                self.cast_elements(column, &element_type(from), &element_type(to))
            }
            (Type::Struct(from), Type::Struct(to)) => self.cast_fields(column, from, to),
            (Type::Boolean, _) => {
                by_way_of_double(column, to, |value: bool| Some(f64::from(value)))
            }
            (Type::Float | Type::Double, _) => by_way_of_double(column, to, Some),
            _ if from.is_instant() => convert_times(column, from, to, self.clock),
            _ => from_exact(column, from, to),
        }
    }

    /// `from` and `to` are the types of the lists' elements.
    fn cast_elements(self, column: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        let lists = Lists::of(column);
        Ok(lists.around(self.cast(&lists.elements, from, to)?))
    }

    /// A new field that no old one corresponds to is NULL.
    fn cast_fields(
        self,
        structs: &ArrayRef,
        from: &[(String, Type)],
        to: &[(String, Type)],
    ) -> Result<ArrayRef> {
        let mut fields = Vec::with_capacity(to.len());
        for (source, (_, new_type)) in Type::field_sources(from, to).into_iter().zip(to) {
            fields.push(match source {
                Some(index) => {
                    let (_, old_type) = &from[index];
                    self.cast(&nested::field(structs, index)?, old_type, new_type)?
                }
                None => nulls(new_type, structs.len()),
            });
        }
        Ok(nested::structure(fields, structs.nulls().cloned()))
    }

    fn parse_maps(self, column: &ArrayRef, key: &Type, value: &Type) -> Result<ArrayRef> {
        let maps = Lists::of(&split_maps(column)?);
        let key_texts = nested::field(&maps.elements, 0)?;
        let value_texts = nested::field(&maps.elements, 1)?;
        // A key cannot be NULL, so a bad one is an error even in `TRY_CAST`.
        let keys = cast(&key_texts, &Type::Text, key, self.clock)?;
        let values = self.cast(&value_texts, &Type::Text, value)?;
        Ok(maps.around(nested::structure(vec![keys, values], None)))
    }

    fn parse_structs(self, column: &ArrayRef, fields: &[(String, Type)]) -> Result<ArrayRef> {
        let texts = split_structs(column, fields)?;
        let mut columns = Vec::with_capacity(fields.len());
        for (index, (_, ty)) in fields.iter().enumerate() {
            columns.push(self.cast(&nested::field(&texts, index)?, &Type::Text, ty)?);
        }
        Ok(nested::structure(columns, texts.nulls().cloned()))
    }
}

/// Converts dates and timestamps, by way of what the session's clocks show.
fn convert_times(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    each(column, |value: i64| {
        let local = match from {
            Type::Date => value.checked_mul(MICROS_PER_DAY)?,
            Type::TimestampTz => clock.to_local(value)?,
            _ => value,
        };
        match to {
            Type::Date => Some(time::split(local).0),
            Type::Time => Some(time::split(local).1),
            Type::TimestampTz => clock.to_instant(local),
            _ => Some(local),
        }
    })
}

/// The first row that had a value, and is NULL after the conversion.
fn first_failure(original: &ArrayRef, converted: &ArrayRef) -> Option<usize> {
    if converted.null_count() <= original.null_count() {
        return None;
    }
    (0..original.len()).find(|row| original.is_valid(*row) && converted.is_null(*row))
}

fn failure(value: &str, from: &Type, to: &Type) -> Error {
    let problem = match from {
        Type::Text => format!("{} cannot be cast to {to}", excerpt(value)),
        _ => format!("{value} is out of range for {to}"),
    };
    Error::value(problem).with_hint("TRY_CAST gives NULL for such values")
}
