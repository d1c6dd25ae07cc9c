//! Turns a type as users write it into one of ours.
//!
//! Some written types hold fewer values than the [`Type`] that stores them: a `UTINYINT` is kept in
//! a `SMALLINT`, and an `INTEGER[3]` in a list of any length. A [`DeclaredType`] keeps the
//! difference as a condition, which a cast tests and a table gains as a `CHECK`. Where nothing would
//! test it, [`resolve_type`] refuses the type.

use sqlparser::ast::{
    ArrayElemTypeDef, DataType, ExactNumberInfo, MapBracketKind, StructField, TimezoneInfo,
};

use super::builder::{TokenBuilder, quoted_name, sql};
use super::printer::print_tokens;
use super::tokens::Tokens;
use crate::{Error, Result, Type};

/// The types that are offered in place of an unknown one.
const COMMON_TYPES: [&str; 9] = [
    "boolean",
    "integer",
    "bigint",
    "double",
    "decimal",
    "varchar",
    "date",
    "time",
    "timestamp",
];

/// The unsigned integer types, each with its greatest value.
const UNSIGNED_TYPES: [(&str, u64); 4] = [
    ("utinyint", u8::MAX as u64),
    ("usmallint", u16::MAX as u64),
    ("uinteger", u32::MAX as u64),
    ("ubigint", u64::MAX),
];

/// What `DECIMAL` means without a precision, as in DuckDB.
const DEFAULT_DECIMAL: Type = Type::Decimal(18, 3);

/// Times count microseconds.
const SECOND_DIGITS: u64 = 6;

/// The bits in the significand of a `FLOAT`, and of a `DOUBLE`.
const FLOAT_BITS: u64 = f32::MANTISSA_DIGITS as u64;
const DOUBLE_BITS: u64 = f64::MANTISSA_DIGITS as u64;

/// A written type: how its values are stored, and which of those it allows.
pub struct DeclaredType {
    /// The type that stores the values.
    pub ty: Type,
    restriction: Option<Restriction>,
}

/// What a value must satisfy, beyond fitting the type that stores it.
enum Restriction {
    /// An integer lies between 0 and this.
    Unsigned(u64),
    /// A list has this length, if one is given, and each element satisfies its own restriction.
    List {
        length: Option<u64>,
        element: Option<Box<Restriction>>,
    },
}

/// The type that a name stands for, where no value will be tested against it.
pub fn resolve_type(written: &DataType) -> Result<Type> {
    let declared = DeclaredType::resolve(written)?;
    if declared.restriction.is_some() {
        let error = Error::invalid(format!(
            "{written} is supported only in a cast and as the type of a table's column"
        ));
        return Err(error.hint(format!("write {}", declared.ty)));
    }
    Ok(declared.ty)
}

impl DeclaredType {
    /// Fails for an unknown type, and for a precision or other detail that would not be honoured.
    pub fn resolve(written: &DataType) -> Result<DeclaredType> {
        if let DataType::Array(array) = written {
            return DeclaredType::list(array, written);
        }
        let ty = stored_type(written)?;
        let name = written.to_string().to_lowercase();
        let unsigned = UNSIGNED_TYPES.iter().find(|(known, _)| *known == name);
        let restriction = unsigned.map(|(_, greatest)| Restriction::Unsigned(*greatest));
        Ok(DeclaredType { ty, restriction })
    }

    fn list(array: &ArrayElemTypeDef, written: &DataType) -> Result<DeclaredType> {
        let (element, length) = match array {
            ArrayElemTypeDef::AngleBracket(element) | ArrayElemTypeDef::Parenthesis(element) => {
                (element, None)
            }
            ArrayElemTypeDef::SquareBracket(element, length)
            | ArrayElemTypeDef::Qualified(element, length) => (element, *length),
            ArrayElemTypeDef::None | ArrayElemTypeDef::ParenthesisNotNull(_) => {
                return Err(unsupported(written));
            }
        };
        let DeclaredType { ty, restriction } = DeclaredType::resolve(element)?;
        let element = restriction.map(Box::new);
        let is_restricted = length.is_some() || element.is_some();
        Ok(DeclaredType {
            ty: Type::list(ty),
            restriction: is_restricted.then_some(Restriction::List { length, element }),
        })
    }

    /// SQL that is false if the column of this name has a value that the written type does not
    /// allow. There is none if the written type allows all that [`DeclaredType::ty`] does.
    pub fn condition(&self, column: &str) -> Option<String> {
        let restriction = self.restriction.as_ref()?;
        Some(print_tokens(&restriction.condition(column)))
    }
}

impl Restriction {
    fn condition(&self, name: &str) -> Tokens {
        let (length, element) = match self {
            Restriction::Unsigned(greatest) => {
                let range = quoted_name(name).sql("BETWEEN 0 AND").number(*greatest);
                return range.finish();
            }
            Restriction::List { length, element } => (length, element),
        };
        let mut terms = vec![];
        if let Some(length) = length {
            terms.push(sql("len(").name(name).sql(") =").number(*length).finish());
        }
        if let Some(element) = element {
            let none_fails = sql("len(list_filter(")
                .name(name)
                .sql(", lambda element: NOT (")
                .tokens(&element.condition("element"))
                .sql("))) = 0");
            terms.push(none_fails.finish());
        }
        TokenBuilder::default().separated("AND", terms).finish()
    }
}

/// The type that stores the values of a written type other than a list.
fn stored_type(written: &DataType) -> Result<Type> {
    match written {
        DataType::Decimal(digits) | DataType::Numeric(digits) | DataType::Dec(digits) => {
            decimal(digits)
        }
        DataType::Float(ExactNumberInfo::Precision(bits)) => float(*bits),
        DataType::Time(digits, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => {
            in_microseconds(Type::Time, *digits)
        }
        DataType::Timestamp(digits, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone)
        | DataType::TimestampNtz(digits)
        | DataType::Datetime(digits) => in_microseconds(Type::Timestamp, *digits),
        DataType::Timestamp(digits, TimezoneInfo::Tz | TimezoneInfo::WithTimeZone) => {
            in_microseconds(Type::TimestampTz, *digits)
        }
        DataType::Map(key, value, MapBracketKind::Parentheses | MapBracketKind::AngleBrackets) => {
            let key = resolve_type(key)?;
            let value = resolve_type(value)?;
            Ok(Type::Map(key.into(), value.into()))
        }
        DataType::Struct(fields, _brackets) => {
            let fields = fields.iter().map(struct_field);
            Ok(Type::Struct(fields.collect::<Result<_>>()?))
        }
        _ => named_type(written),
    }
}

/// A type that is known by its name alone.
///
/// A number may follow the name where it says nothing about the values: the length in `VARCHAR(20)`,
/// which limits nothing in DuckDB either, and the display width in MySQL's `INT(11)`.
fn named_type(written: &DataType) -> Result<Type> {
    let text = written.to_string();
    let (name, size) = match text.split_once('(') {
        Some((name, size)) if size.ends_with(')') => (name, Some(size)),
        _ => (text.as_str(), None),
    };
    let ty = Type::named(name).ok_or_else(|| Error::unknown("type", name, COMMON_TYPES))?;
    let is_unsigned = UNSIGNED_TYPES
        .iter()
        .any(|(known, _)| name.eq_ignore_ascii_case(known));
    let takes_size = matches!(ty, Type::Text | Type::Binary) || (ty.is_integer() && !is_unsigned);
    if size.is_some() && !takes_size {
        return Err(unsupported(written));
    }
    Ok(ty)
}

fn struct_field(field: &StructField) -> Result<(String, Type)> {
    let StructField {
        field_name,
        field_type,
        options,
    } = field;
    if options.is_some() {
        return Err(Error::unsupported("OPTIONS on a struct's field"));
    }
    let name = field_name.as_ref().map(|name| name.value.clone());
    Ok((name.unwrap_or_default(), resolve_type(field_type)?))
}

fn decimal(digits: &ExactNumberInfo) -> Result<Type> {
    let (precision, scale) = match *digits {
        ExactNumberInfo::None => return Ok(DEFAULT_DECIMAL),
        ExactNumberInfo::Precision(precision) => (precision, 0),
        ExactNumberInfo::PrecisionAndScale(precision, scale) => (precision, scale),
    };
    if let Ok(precision @ 1..=Type::MAX_PRECISION) = u8::try_from(precision)
        && let Ok(scale) = u8::try_from(scale)
        && scale <= precision
    {
        return Ok(Type::Decimal(precision, scale));
    }
    Err(Error::invalid(
        "a DECIMAL has 1 to 38 digits, and a scale no greater than that",
    ))
}

/// `FLOAT(bits)` is the smallest floating-point type that has so many bits of precision.
fn float(bits: u64) -> Result<Type> {
    match bits {
        1..=FLOAT_BITS => Ok(Type::Float),
        _ if (FLOAT_BITS..=DOUBLE_BITS).contains(&bits) => Ok(Type::Double),
        _ => Err(Error::invalid(format!(
            "a FLOAT has 1 to {DOUBLE_BITS} bits of precision"
        ))),
    }
}

/// Refuses a number of digits after the second that is not the one we keep.
fn in_microseconds(ty: Type, digits: Option<u64>) -> Result<Type> {
    match digits {
        None | Some(SECOND_DIGITS) => Ok(ty),
        Some(digits) => {
            let error = Error::unsupported(format!("{ty} with precision {digits}"));
            Err(error.hint("times count microseconds: leave the precision out"))
        }
    }
}

fn unsupported(written: &DataType) -> Error {
    Error::unsupported(format!("the type {written}"))
}
