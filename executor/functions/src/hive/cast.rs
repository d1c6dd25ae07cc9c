//! The casts that Spark does differently with ANSI mode off. Text that is no such value gives NULL, and fractions are
//! cut off. A number that does not fit is still an error.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::cast::{each, power_of_ten};
use mrsql_column::nested::{self, Lists};
use mrsql_column::parse;
use mrsql_column::spell::{Speller, spelled};
use mrsql_planner::Type;
use mrsql_planner::spelling::MICROS_PER_SECOND;

use super::moments;

const MICROSECONDS: Type = Type::Decimal(Type::NARROW_PRECISION, 6);

pub fn cast(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    match (from, to) {
        _ if from == to => Ok(column.clone()),
        (Type::Text, _) => parsed(
            column,
            to,
            |text| text.trim_matches(|letter| letter <= ' '),
            clock,
        ),
        (Type::Binary, Type::Text) => {
            each(column, |bytes: &[u8]| Some(String::from_utf8_lossy(bytes)))
        }
        (_, Type::Text) => spelled(column, from, clock, Speller::write_as_spark),
        (Type::List(_), Type::List(_)) | (Type::Map(..), Type::Map(..)) => {
            let (lists, element) = (Lists::of(column), |ty: &Type| {
                ty.element().unwrap_or(Type::Null)
            });
            Ok(lists.around(cast(&lists.elements, &element(from), &element(to), clock)?))
        }
        (Type::Struct(from), Type::Struct(to)) if from.len() == to.len() => {
            let fields = (0..to.len())
                .map(|at| cast(&nested::field(column, at)?, &from[at].1, &to[at].1, clock));
            Ok(nested::structure(
                fields.collect::<Result<_>>()?,
                column.nulls().cloned(),
            ))
        }
        (Type::Timestamp, _) if to.is_number() => {
            let whole = if to.is_integer() {
                MICROS_PER_SECOND
            } else {
                1
            };
            let instants = each(column, |local| {
                Some(clock.to_instant(local)?.div_euclid(whole) * whole)
            })?;
            cast(&instants, &MICROSECONDS, to, clock)
        }
        (_, Type::Timestamp) if from.is_number() => each(
            &mrsql_column::cast::cast(column, from, &MICROSECONDS, clock)?,
            |instant| clock.to_local(instant),
        ),
        (Type::Float | Type::Double, _) if to.is_integer() => mrsql_column::cast::cast(
            &each(column, |number: f64| {
                Some(if number.is_nan() { 0.0 } else { number.trunc() })
            })?,
            from,
            to,
            clock,
        ),
        (Type::Decimal(_, scale), _) if to.is_integer() => {
            let wide = mrsql_column::cast::cast(
                column,
                from,
                &Type::Decimal(Type::MAX_PRECISION, *scale),
                clock,
            )?;
            let unit = power_of_ten(*scale);
            mrsql_column::cast::cast(
                &each(&wide, |digits: i128| Some(digits / unit))?,
                &Type::HUGE_INT,
                to,
                clock,
            )
        }
        (_, Type::Decimal(..)) => mrsql_column::cast::try_cast(column, from, to, clock),
        _ if from.casts_to(to) => mrsql_column::cast::cast(column, from, to, clock),
        _ => Err(mrsql_base::Error::sql(format!(
            "{from} cannot be cast to {to}"
        ))),
    }
}

/// Reads text as a plain type. `trimmed` leaves what counts of an integer, a boolean or a date.
pub fn parsed(
    column: &ArrayRef,
    to: &Type,
    trimmed: impl Fn(&str) -> &str,
    clock: &Clock,
) -> Result<ArrayRef> {
    match to {
        _ if to.is_integer() => mrsql_column::cast::try_cast(
            &each(column, |text| integer(trimmed(text)))?,
            &Type::BigInt,
            to,
            clock,
        ),
        Type::Float | Type::Double => {
            mrsql_column::cast::try_cast(&each(column, double)?, &Type::Double, to, clock)
        }
        Type::Boolean => each(column, |text| parse::boolean(trimmed(text))),
        Type::Date => each(column, |text| moments::date(trimmed(text))),
        Type::Timestamp => each(column, |text| moments::timestamp(trimmed(text), clock)),
        Type::Binary => each(column, |text: &str| Some(text.as_bytes().to_vec())),
        _ => mrsql_column::cast::try_cast(column, &Type::Text, to, clock),
    }
}

/// It may have decimals, which are dropped, but no exponent.
fn integer(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| {
        let (whole, _) = text
            .split_once('.')
            .filter(|(_, fraction)| fraction.bytes().all(|byte| byte.is_ascii_digit()))?;
        if ["", "-", "+"].contains(&whole) {
            Some(0)
        } else {
            whole.parse().ok()
        }
    })
}

/// As Java reads it, with a letter for its type perhaps.
fn double(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| {
        let text = text.trim();
        text.parse()
            .ok()
            .or_else(|| text.strip_suffix(['d', 'D', 'f', 'F'])?.parse().ok())
    })
}
