//! Types as users write them.

use sqlparser::ast::{ArrayElemTypeDef, DataType, ExactNumberInfo};

use crate::{Error, Result, Type};

pub fn resolve_type(written: &DataType) -> Result<Type> {
    Ok(match written {
        DataType::Decimal(digits) | DataType::Numeric(digits) | DataType::Dec(digits) => {
            decimal(digits)?
        }
        DataType::Array(
            ArrayElemTypeDef::AngleBracket(element)
            | ArrayElemTypeDef::SquareBracket(element, _)
            | ArrayElemTypeDef::Parenthesis(element),
        ) => Type::list(resolve_type(element)?),
        DataType::Map(key, value, _) => {
            Type::Map(resolve_type(key)?.into(), resolve_type(value)?.into())
        }
        DataType::Struct(fields, _) => {
            let fields = fields.iter().map(|field| {
                let name = field.field_name.as_ref().map(|name| name.value.clone());
                Ok((name.unwrap_or_default(), resolve_type(&field.field_type)?))
            });
            Type::Struct(fields.collect::<Result<_>>()?)
        }
        _ => {
            // A length, as in VARCHAR(20) or TIMESTAMP(3), is no part of the type.
            let written = written.to_string();
            let name: String = written.split(['(', ')']).step_by(2).collect();
            let known = [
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
            Type::named(&name).ok_or_else(|| Error::unknown("type", &name, known))?
        }
    })
}

fn decimal(digits: &ExactNumberInfo) -> Result<Type> {
    let (precision, scale) = match *digits {
        ExactNumberInfo::None => (18, 3),
        ExactNumberInfo::Precision(precision) => (precision, 0),
        ExactNumberInfo::PrecisionAndScale(precision, scale) => (precision, scale),
    };
    match (u8::try_from(precision), u8::try_from(scale)) {
        (Ok(precision @ 1..=Type::MAX_PRECISION), Ok(scale)) if scale <= precision => {
            Ok(Type::Decimal(precision, scale))
        }
        _ => Err(Error::invalid(
            "a DECIMAL has 1 to 38 digits, and a scale no greater than that",
        )),
    }
}
