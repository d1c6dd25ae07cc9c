//! Many types are held as integers. The type says how such an integer is written.

use super::numbers::{write_decimal, write_whole_number};
use super::times::{write_date, write_interval, write_time, write_timestamp, write_zoned};
use crate::interval::Interval;
use crate::types::Type;

/// Writes a value of any type with the integer layout. A timestamp with time zone is written in UTC.
#[inline(always)]
pub fn write_integer(out: &mut Vec<u8>, value: i64, ty: &Type) {
    match ty {
        Type::Decimal(_, scale) => write_decimal(out, value.into(), *scale),
        Type::Date => write_date(out, value),
        Type::Time => write_time(out, value),
        Type::Timestamp => write_timestamp(out, value),
        Type::TimestampTz => write_zoned(out, value, 0),
        _ => write_whole_number(out, value),
    }
}

/// Writes a value of any type with the wide layout.
pub fn write_wide(out: &mut Vec<u8>, value: i128, ty: &Type) {
    match ty {
        Type::Interval => write_interval(out, Interval::unpack(value)),
        _ => write_decimal(out, value, ty.scale()),
    }
}
