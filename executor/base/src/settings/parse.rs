//! Reads the values that `SET` is given. Each error says what kind of value was expected.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use mrsql_planner::Rewrites;

use crate::boolean::boolean;
use crate::error::{Error, Result, excerpt};
use crate::limits::{MB, SMALLEST_LIMIT};

/// A larger size of split or partition is cut down to this, so that its multiples cannot overflow.
const LARGEST_SIZE: usize = 1 << 40;

fn expected(what: &str, value: &str) -> Error {
    Error::sql(format!("{} is not {what}", excerpt(value)))
}

/// `auto`, or Hadoop's `-1`, is `None`. Anything else is read by `parse`.
pub(super) fn or_auto(value: &str, parse: fn(&str) -> Result<usize>) -> Result<Option<usize>> {
    if value.eq_ignore_ascii_case("auto") || value == "-1" {
        return Ok(None);
    }
    parse(value).map(Some)
}

pub(super) fn count(value: &str, range: RangeInclusive<usize>) -> Result<usize> {
    match value.parse() {
        Ok(count) if range.contains(&count) => Ok(count),
        _ => {
            let what = format!("a whole number from {} to {}", range.start(), range.end());
            Err(expected(&what, value))
        }
    }
}

/// `on`, `off`, or any word for true or false.
pub(super) fn switch(value: &str) -> Result<bool> {
    match value.to_ascii_lowercase().as_str() {
        "on" => Ok(true),
        "off" => Ok(false),
        word => boolean(word).ok_or_else(|| expected("true or false", value)),
    }
}

/// A switch for all rewrites, or `except` and the names of those to leave out.
pub(super) fn rewrites(value: &str) -> Result<Rewrites> {
    if let Some(names) = value.strip_prefix("except ") {
        return Ok(Rewrites::except(names)?);
    }
    if switch(value)? {
        Ok(Rewrites::ALL)
    } else {
        Ok(Rewrites::NONE)
    }
}

pub(super) fn share(value: &str) -> Result<f64> {
    match value.parse() {
        Ok(share) if (0.0..=1.0).contains(&share) => Ok(share),
        _ => Err(expected("a number from 0 to 1", value)),
    }
}

/// The folder is made at once, so that a wrong path fails here and not in the middle of a job.
pub(super) fn directory(value: &str) -> Result<PathBuf> {
    std::fs::create_dir_all(value).map_err(Error::io(value))?;
    Ok(value.into())
}

/// Reads a size such as `256MB`. MB is 10^6 bytes, and MiB is 2^20.
pub fn bytes(value: &str) -> Result<usize> {
    let unit_start = value.find(char::is_alphabetic).unwrap_or(value.len());
    let (amount, unit) = value.split_at(unit_start);
    if let Ok(amount) = amount.trim().parse::<f64>()
        && amount >= 0.0
        && let Some(unit_bytes) = bytes_in_unit(unit)
    {
        return Ok((amount * unit_bytes) as usize);
    }
    Err(expected("a size such as 256MB", value))
}

fn bytes_in_unit(unit: &str) -> Option<f64> {
    let unit = unit.to_lowercase();
    let base: f64 = if unit.contains('i') { 1_024.0 } else { 1_000.0 };
    let exponent = match unit.trim_end_matches('b').trim_end_matches('i') {
        "" => 0,
        "k" => 1,
        "m" => 2,
        "g" => 3,
        "t" => 4,
        _ => return None,
    };
    Some(base.powi(exponent))
}

/// A number of MiB, without a unit.
pub(super) fn mebibytes(value: &str) -> Result<usize> {
    bytes(&format!("{value}MiB"))
}

pub(super) fn positive_bytes(value: &str) -> Result<usize> {
    match bytes(value)? {
        0 => Err(expected("a size above 0", value)),
        size => Ok(size.min(LARGEST_SIZE)),
    }
}

pub(super) fn memory_limit(value: &str) -> Result<usize> {
    let limit = bytes(value)?;
    if limit < SMALLEST_LIMIT {
        let least = SMALLEST_LIMIT / MB;
        let problem = format!("a memory limit of {value} is too small: the least is {least}MB");
        return Err(Error::sql(problem));
    }
    Ok(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_have_decimal_and_binary_units() {
        let cases = [
            ("12", 12),
            ("256MB", 256_000_000),
            ("1.5 k", 1_500),
            ("2GiB", 2 << 30),
        ];
        for (text, expected) in cases {
            assert_eq!(bytes(text).unwrap(), expected, "{text}");
        }
        for text in ["", "MB", "-1MB", "5 apples"] {
            assert!(bytes(text).is_err(), "{text}");
        }
    }
}
