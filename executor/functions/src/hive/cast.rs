//! The casts that Spark does differently with ANSI mode off.
//!
//! Text that is no such value gives NULL, fractions are cut off and not rounded, and a timestamp is
//! a number of seconds. A number that does not fit is still an error, where Spark would wrap it
//! around. Whatever is the same in both dialects is left to our own casts.

use arrow::array::{Array, ArrayRef};
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::cast::{cast as builtin_cast, each, try_cast};
use mrsql_column::nested::{self, Lists};
use mrsql_column::parse;
use mrsql_column::rounding::power_of_ten;
use mrsql_column::spell::{Speller, spelled};
use mrsql_planner::Type;
use mrsql_planner::spelling::MICROS_PER_SECOND;

use super::moments;

/// Seconds with six places. Its digits are microseconds, just as an instant's are.
const SECONDS: Type = Type::Decimal(Type::NARROW_PRECISION, 6);

pub(super) fn cast(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    match (from, to) {
        _ if from == to => Ok(column.clone()),
        (Type::Text, _) => parsed(column, to, trim_as_java, clock),
        (Type::Binary, Type::Text) => each(column, |bytes| Some(String::from_utf8_lossy(bytes))),
        (_, Type::Text) => spelled(column, from, clock, Speller::write_as_spark),
        (Type::List(_), Type::List(_)) | (Type::Map(..), Type::Map(..)) => {
            cast_elements(column, from, to, clock)
        }
        (Type::Struct(from), Type::Struct(to)) if from.len() == to.len() => {
            cast_fields(column, from, to, clock)
        }
        (Type::Timestamp, _) if to.is_number() => timestamp_to_seconds(column, to, clock),
        (_, Type::Timestamp) if from.is_number() => {
            let instants = builtin_cast(column, from, &SECONDS, clock)?;
            each(&instants, |instant| clock.to_local(instant))
        }
        (Type::Float | Type::Double, _) if to.is_integer() => {
            let whole_parts = each(column, |number| Some(whole_part(number)))?;
            builtin_cast(&whole_parts, from, to, clock)
        }
        (Type::Decimal(..), _) if to.is_integer() => decimal_to_integer(column, from, to, clock),
        (_, Type::Decimal(..)) => try_cast(column, from, to, clock),
        _ if from.casts_to(to) => builtin_cast(column, from, to, clock),
        _ => Err(Error::sql(format!("{from} cannot be cast to {to}"))),
    }
}

fn cast_elements(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    let lists = Lists::of(column);
    let from = from.element().unwrap_or(Type::Null);
    let to = to.element().unwrap_or(Type::Null);
    Ok(lists.around(cast(&lists.elements, &from, &to, clock)?))
}

/// Fields are matched by position, whatever their names.
fn cast_fields(
    column: &ArrayRef,
    from: &[(String, Type)],
    to: &[(String, Type)],
    clock: &Clock,
) -> Result<ArrayRef> {
    let mut fields = vec![];
    for (index, ((_, from), (_, to))) in from.iter().zip(to).enumerate() {
        let field = nested::field(column, index)?;
        fields.push(cast(&field, from, to, clock)?);
    }
    Ok(nested::structure(fields, column.nulls().cloned()))
}

/// An integer gets the second that the timestamp is in, so before 1970 it rounds down and not
/// toward zero.
fn timestamp_to_seconds(column: &ArrayRef, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    let unit = if to.is_integer() {
        MICROS_PER_SECOND
    } else {
        1
    };
    let instants = each(column, |local| {
        let instant = clock.to_instant(local)?;
        Some(instant.div_euclid(unit) * unit)
    })?;
    cast(&instants, &SECONDS, to, clock)
}

/// Java makes 0 of NaN.
fn whole_part(number: f64) -> f64 {
    if number.is_nan() { 0.0 } else { number.trunc() }
}

fn decimal_to_integer(
    column: &ArrayRef,
    from: &Type,
    to: &Type,
    clock: &Clock,
) -> Result<ArrayRef> {
    let wide_type = Type::Decimal(Type::MAX_PRECISION, from.scale());
    let wide = builtin_cast(column, from, &wide_type, clock)?;
    let unit = power_of_ten(from.scale());
    let whole_parts = each(&wide, |digits: i128| Some(digits / unit))?;
    builtin_cast(&whole_parts, &Type::HUGE_INT, to, clock)
}

/// Java trims control characters too.
fn trim_as_java(text: &str) -> &str {
    text.trim_matches(|letter| letter <= ' ')
}

/// Reads text as a type that is not nested, with NULL for what is no such value.
///
/// `trim` gives the part that counts of an integer, a boolean, a date or a timestamp. A cast allows
/// spaces around these, and a table's text file does not.
pub fn parsed(
    column: &ArrayRef,
    to: &Type,
    trim: impl Fn(&str) -> &str,
    clock: &Clock,
) -> Result<ArrayRef> {
    match to {
        _ if to.is_integer() => {
            let integers = each(column, |text| parse_integer(trim(text)))?;
            try_cast(&integers, &Type::BigInt, to, clock)
        }
        Type::Float | Type::Double => {
            let doubles = each(column, parse_double)?;
            try_cast(&doubles, &Type::Double, to, clock)
        }
        Type::Boolean => each(column, |text| parse::boolean(trim(text))),
        Type::Date => each(column, |text| moments::date(trim(text))),
        Type::Timestamp => each(column, |text| moments::timestamp(trim(text), clock)),
        Type::Binary => each(column, |text: &str| Some(text.as_bytes().to_vec())),
        _ => try_cast(column, &Type::Text, to, clock),
    }
}

/// It may have decimals, which are dropped, but no exponent.
fn parse_integer(text: &str) -> Option<i64> {
    if let Ok(integer) = text.parse() {
        return Some(integer);
    }
    let (whole, fraction) = text.split_once('.')?;
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    match whole {
        "" | "-" | "+" => Some(0),
        _ => whole.parse().ok(),
    }
}

/// Java allows spaces around it, and a letter for its type after it, as in `1.5f`.
fn parse_double(text: &str) -> Option<f64> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let text = text.trim();
    let without_type_letter = || text.strip_suffix(['d', 'D', 'f', 'F'])?.parse().ok();
    text.parse().ok().or_else(without_type_letter)
}
