//! Casts. Each is written once, as one that gives NULL where it fails; the strict cast then looks for such rows.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use mrsql_base::error::excerpt;
use mrsql_base::time::{self, Clock};
use mrsql_base::{Error, Result};
use mrsql_planner::spelling::MICROS_PER_DAY;
use mrsql_planner::{Layout, Type, names};

use crate::nested::{self, Lists, Shape};
use crate::parse::{self, DayOrder, nested as syntax};
use crate::spell::{Speller, spelled};
use crate::typed::{Element, Outcome, collect, values};
use crate::{json, nulls};

pub fn cast(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    Caster {
        strict: true,
        clock,
    }
    .cast(column, from, to)
}

pub fn try_cast(column: &ArrayRef, from: &Type, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    Caster {
        strict: false,
        clock,
    }
    .cast(column, from, to)
}

#[inline]
pub fn power_of_ten(exponent: u8) -> i128 {
    10_i128.pow(exponent.into())
}

/// A decimal's digits at another scale, with halves rounded away from zero.
#[inline]
pub fn rescale(from: u8, to: u8) -> impl Fn(i128) -> Option<i128> {
    let factor = power_of_ten(from.abs_diff(to));
    move |digits| match i64::try_from(digits) {
        _ if from == to => Some(digits),
        Ok(short) if to > from && to - from <= Type::NARROW_PRECISION => {
            Some(i128::from(short) * factor)
        }
        _ if to > from => digits.checked_mul(factor),
        _ => Some((digits + digits.signum() * (factor / 2)) / factor),
    }
}

pub fn each<'a, A: Element<'a>, B: Outcome>(
    column: &'a ArrayRef,
    convert: impl Fn(A) -> Option<B>,
) -> Result<ArrayRef> {
    collect(values(column).map(|value| value.and_then(&convert)))
}

/// Converts to an integer or decimal type, given each value's digits at that type's scale.
fn each_exact<'a, A: Element<'a>>(
    column: &'a ArrayRef,
    to: &Type,
    digits: impl Fn(A) -> Option<i128>,
) -> Result<ArrayRef> {
    let range = match to {
        Type::TinyInt => i8::MIN.into()..=i8::MAX.into(),
        Type::SmallInt => i16::MIN.into()..=i16::MAX.into(),
        Type::Integer => i32::MIN.into()..=i32::MAX.into(),
        Type::Decimal(precision, _) => 1 - power_of_ten(*precision)..=power_of_ten(*precision) - 1,
        _ => i64::MIN.into()..=i64::MAX.into(),
    };
    let fitting = |value| digits(value).filter(|digits| range.contains(digits));
    if to.layout() == Layout::Wide {
        each(column, fitting)
    } else {
        each(column, |value| Some(fitting(value)? as i64))
    }
}

/// Converts to a number type or to a boolean, given each value as a double.
fn each_double<'a, A: Element<'a>>(
    column: &'a ArrayRef,
    to: &Type,
    number: impl Fn(A) -> Option<f64>,
) -> Result<ArrayRef> {
    match to {
        Type::Boolean => each(column, |value| Some(number(value)? != 0.0)),
        Type::Double => each(column, number),
        Type::Float => each(column, |value| {
            number(value)
                .map(|wide| (wide, f64::from(wide as f32)))
                .filter(|(wide, narrow)| narrow.is_finite() == wide.is_finite())
                .map(|both| both.1)
        }),
        Type::Decimal(_, scale) => {
            let factor = power_of_ten(*scale) as f64;
            each_exact(column, to, |value| {
                double_digits(number(value)?, factor, *scale)
            })
        }
        _ => each_exact(column, to, |value| {
            number(value)
                .filter(|number| number.abs() < 1e19)
                .map(|number| number.round_ties_even() as i128)
        }),
    }
}

#[inline]
pub fn double_digits(number: f64, factor: f64, scale: u8) -> Option<i128> {
    let scaled = number * factor;
    if scaled.abs() < 1e12 && (scaled.fract().abs() - 0.5).abs() > 1e-3 {
        return Some((scaled.round() as i64).into());
    }
    // Near a half, or past what the product holds exactly, the digits that are printed decide: 1.005 rounds to 1.01.
    parse::decimal(zmij::Buffer::new().format(number), scale)
}

#[derive(Clone, Copy)]
struct Caster<'a> {
    strict: bool,
    clock: &'a Clock,
}

impl Caster<'_> {
    fn cast(self, column: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        if from.fits_unchanged(to) {
            return Ok(column.clone());
        }
        if *from == Type::Json && *to != Type::Text {
            return self.cast(
                &each(column, |value| json::unquoted(value).ok()?)?,
                &Type::Text,
                to,
            );
        }
        let converted = self.convert(column, from, to)?;
        let failed =
            || (0..column.len()).find(|row| column.is_valid(*row) && converted.is_null(*row));
        let Some(row) = (self.strict && converted.null_count() > column.null_count())
            .then(failed)
            .flatten()
        else {
            return Ok(converted);
        };
        let value = Speller::new(column, from, self.clock).text(row);
        let problem = match from {
            Type::Text => format!("{} cannot be cast to {to}", excerpt(&value)),
            _ => format!("{value} is out of range for {to}"),
        };
        Err(Error::value(problem).with_hint("TRY_CAST gives NULL for such values"))
    }

    fn convert(self, column: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        let clock = self.clock;
        match (from, to) {
            (Type::Null, _) | (_, Type::Null) => Ok(nulls(to, column.len())),
            (Type::Json, Type::Text) => Ok(column.clone()),
            (Type::Text, Type::Json) => each(column, |text| json::checked(text).ok()),
            (_, Type::Json) => spelled(column, from, clock, Speller::write_json),
            (_, Type::Text) => spelled(column, from, clock, Speller::write),
            (Type::Text, _) => self.parse(column, to),
            (Type::List(_) | Type::Map(..), _) => {
                let (lists, element) = (Lists::of(column), |ty: &Type| {
                    ty.element().unwrap_or(Type::Null)
                });
                Ok(lists.around(self.cast(&lists.elements, &element(from), &element(to))?))
            }
            (Type::Struct(from), Type::Struct(to)) => {
                let fields = Type::field_sources(from, to)
                    .into_iter()
                    .zip(to.iter())
                    .map(|(source, (_, ty))| match source {
                        Some(at) => self.cast(&nested::field(column, at)?, &from[at].1, ty),
                        None => Ok(nulls(ty, column.len())),
                    });
                Ok(nested::structure(
                    fields.collect::<Result<_>>()?,
                    column.nulls().cloned(),
                ))
            }
            (Type::Boolean, _) => each_double(column, to, |value: bool| Some(f64::from(value))),
            (Type::Float | Type::Double, _) => each_double(column, to, Some),
            _ if from.is_instant() => each(column, |value: i64| {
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
            }),
            _ if from.layout() == Layout::Wide => convert_exact::<i128>(column, from, to),
            _ => convert_exact::<i64>(column, from, to),
        }
    }

    fn parse(self, column: &ArrayRef, to: &Type) -> Result<ArrayRef> {
        let moment = |text: &str| parse::moment(text.trim(), DayOrder::Unknown);
        match to {
            Type::Boolean => each(column, |text: &str| parse::boolean(text.trim())),
            Type::Float | Type::Double => {
                each_double(column, to, |text: &str| parse::double(text.trim()))
            }
            Type::Binary => each(column, parse::binary),
            Type::Date => each(column, |text| Some(moment(text)?.days)),
            Type::Time => each(column, |text: &str| {
                parse::time_of_day(text.trim()).or_else(|| moment(text)?.time)
            }),
            Type::Timestamp => each(column, |text| moment(text)?.local()),
            Type::TimestampTz => each(column, |text| moment(text)?.instant(self.clock)),
            Type::Interval => each(column, |text: &str| parse::interval(text.trim())),
            Type::List(_) | Type::Map(..) => self.parse_lists(column, to),
            Type::Struct(fields) => self.parse_structs(column, fields),
            _ => each_exact(column, to, |text: &str| match text.parse::<i64>() {
                Ok(integer) if to.scale() == 0 => Some(integer.into()),
                _ => parse::decimal(text.trim(), to.scale()),
            }),
        }
    }

    fn parse_items(self, items: &[Option<Cow<str>>], to: &Type) -> Result<ArrayRef> {
        self.cast(
            &collect(items.iter().map(Option::as_deref))?,
            &Type::Text,
            to,
        )
    }

    fn parse_lists(self, column: &ArrayRef, to: &Type) -> Result<ArrayRef> {
        let (mut shape, mut keys, mut items) = (Shape::new(column.len()), vec![], vec![]);
        for text in values::<&str>(column) {
            let entries = text.and_then(|text| match to {
                Type::Map(..) => {
                    pairs(text).filter(|pairs| pairs.iter().all(|(key, _)| key.is_some()))
                }
                Type::List(element) if **element == Type::Json => json::elements(text)
                    .map(|item| Some((None, Some(item.ok()?.into()))))
                    .collect(),
                _ => Some(
                    syntax::items(text, '[', ']')?
                        .into_iter()
                        .map(|item| (None, syntax::unquoted(item)))
                        .collect(),
                ),
            });
            match &entries {
                Some(entries) => shape.push(entries.len())?,
                None => shape.push_null(),
            }
            for (key, item) in entries.into_iter().flatten() {
                keys.push(key);
                items.push(item);
            }
        }
        Ok(shape.around(match to {
            Type::Map(key, value) => {
                let keys = Caster {
                    strict: true,
                    ..self
                }
                .parse_items(&keys, key)?;
                nested::structure(vec![keys, self.parse_items(&items, value)?], None)
            }
            _ => self.parse_items(&items, &to.element().unwrap_or(Type::Null))?,
        }))
    }

    fn parse_structs(self, column: &ArrayRef, fields: &[(String, Type)]) -> Result<ArrayRef> {
        let rows: Vec<_> = values::<&str>(column).map(|text| pairs(text?)).collect();
        let columns = fields.iter().map(|(name, ty)| {
            let is_named = |pair: &&Pair| pair.0.as_ref().is_some_and(|key| names::same(key, name));
            let items: Vec<_> = rows
                .iter()
                .map(|row| {
                    row.as_ref()?
                        .iter()
                        .find(is_named)?
                        .1
                        .as_deref()
                        .map(Cow::from)
                })
                .collect();
            self.parse_items(&items, ty)
        });
        let nulls: NullBuffer = rows.iter().map(Option::is_some).collect();
        Ok(nested::structure(
            columns.collect::<Result<_>>()?,
            Some(nulls),
        ))
    }
}

type Pair<'a> = (Option<Cow<'a, str>>, Option<Cow<'a, str>>);

fn pairs(text: &str) -> Option<Vec<Pair<'_>>> {
    let pair = |item| {
        syntax::split_once(item, b":=")
            .map(|(key, value)| (syntax::unquoted(key), syntax::unquoted(value)))
    };
    syntax::items(text, '{', '}')?
        .into_iter()
        .map(pair)
        .collect()
}

/// Converts an integer or a decimal.
fn convert_exact<'a, A: Element<'a> + Into<i128>>(
    column: &'a ArrayRef,
    from: &Type,
    to: &Type,
) -> Result<ArrayRef> {
    if to.digits().is_some() {
        let rescaled = rescale(from.scale(), to.scale());
        return each_exact(column, to, |digits: A| rescaled(digits.into()));
    }
    let divisor = power_of_ten(from.scale()) as f64;
    // Converting 128 bits is a library call, and converting 64 is one instruction.
    let as_double =
        |digits: i128| i64::try_from(digits).map_or_else(|_| digits as f64, |short| short as f64);
    each_double(column, to, |digits: A| {
        Some(as_double(digits.into()) / divisor)
    })
}
