//! Hive's arithmetic, in which a division by zero is NULL, and its aggregates of numbers.

use super::decimals;
use crate::builtin::math::rounding::round;
use crate::declaration::{Declaration, composed, formula, scalar};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    formula("_product(a decimal, b decimal) -> decimal", "a * b")
        .typed_by(decimals::product_type),
    scalar("_wide_product(a decimal, b decimal) -> decimal", decimals::multiply)
        .typed_by(decimals::product_type),
    formula("/(a bigint, b bigint) -> double", "a / nullif(b, 0)"),
    scalar("/(a decimal, b decimal) -> decimal", decimals::divide)
        .typed_by(decimals::quotient_type),
    formula("/(a double, b double) -> double", "a / nullif(b, 0)"),
    formula("//(a bigint, b bigint) -> bigint", "a // nullif(b, 0)"),
    formula(
        "//(a decimal, b decimal) -> bigint",
        "trunc(hive._quotient(a - a % nullif(b, 0), b))::BIGINT",
    ),
    scalar("_quotient(a decimal, b decimal) -> decimal", decimals::divide)
        .typed_by(decimals::quotient_type),
    formula("%|mod(a bigint, b bigint) -> bigint", "a % nullif(b, 0)"),
    formula("%(a decimal, b decimal) -> decimal", "a % nullif(b, 0)"),
    formula("%(a double, b double) -> double", "a % nullif(b, 0)"),
    formula(
        "pmod(a bigint, b bigint) -> bigint",
        "CASE WHEN hive.mod(a, b) < 0 THEN (a % b + b) % b ELSE hive.mod(a, b) END",
    ),
    formula(
        "pmod(a decimal, b decimal) -> decimal",
        "CASE WHEN hive.mod(a, b) < 0 THEN (a % b + b) % b ELSE hive.mod(a, b) END",
    ),
    formula(
        "pmod(a double, b double) -> double",
        "CASE WHEN hive.mod(a, b) < 0 THEN (a % b + b) % b ELSE hive.mod(a, b) END",
    ),
    formula("round(x decimal) -> decimal", "round(x)"),
    formula("round(x decimal, places bigint) -> decimal", "round(x, places)"),
    scalar("round(x double, places bigint?) -> double", |args| args.map2(round)),
    formula("bround(x double) -> double", "round_even(x)"),
    formula("bround(x double, places bigint) -> double", "round_even(x, places)"),
    formula("floor(x decimal) -> decimal", "floor(x)"),
    formula("floor(x double) -> bigint", "floor(x)::BIGINT"),
    formula("ceil|ceiling(x decimal) -> decimal", "ceil(x)"),
    formula("ceil(x double) -> bigint", "ceil(x)::BIGINT"),
    scalar("sqrt(x double) -> double", |args| args.map1(f64::sqrt)),
    scalar("asin(x double) -> double", |args| args.map1(f64::asin)),
    scalar("acos(x double) -> double", |args| args.map1(f64::acos)),
    scalar("pow|power(x double, y double) -> double", |args| args.map2(f64::powf)),
    formula("ln(x double) -> double", "CASE WHEN x > 0 THEN ln(x) END"),
    formula("log2(x double) -> double", "CASE WHEN x > 0 THEN log2(x) END"),
    formula("log10(x double) -> double", "CASE WHEN x > 0 THEN log10(x) END"),
    formula("log(x double) -> double", "hive.ln(x)"),
    formula("log(base double, x double) -> double", "hive.ln(x) / nullif(hive.ln(base), 0)"),
    formula("e() -> double", "exp(1)"),
    formula("sign|signum(x double) -> double", "sign(x)::DOUBLE"),
    formula("negative(x any) -> any", "-x"),
    formula("positive(x any) -> any", "+x"),
    formula("isnan(x double) -> boolean", "coalesce(isnan(x), false)"),
    formula(
        "nanvl(x double, fallback double) -> double",
        "CASE WHEN isnan(x) THEN fallback ELSE x END",
    ),
    formula(
        "factorial(n bigint) -> bigint",
        "CASE WHEN n BETWEEN 0 AND 20 THEN factorial(n)::BIGINT END",
    ),
    formula("shiftleft(x bigint, bits bigint) -> bigint", "x << bits"),
    formula("shiftright(x bigint, bits bigint) -> bigint", "x >> bits"),
    formula("bin(n bigint) -> text", "bin(n)"),
    scalar(
        "conv(numeral text, base bigint, new_base bigint) -> text",
        |args| args.map3(convert_base),
    ),
    formula("rand|random(seed bigint?) -> double", "random()"),

    composed("sum(x bigint) -> bigint", "sum(x)::BIGINT"),
    composed("sum(x decimal) -> decimal", "sum(x)")
        .typed_by(decimals::sum_type),
    composed("sum(x double) -> double", "sum(x)"),
    composed("avg|mean(x bigint) -> double", "avg(x)"),
    composed("avg(x decimal) -> decimal", "hive._mean(sum(x), count(x))")
        .typed_by(decimals::mean_type),
    composed("avg(x double) -> double", "avg(x)"),
    scalar("_mean(total decimal, count decimal) -> decimal", decimals::divide)
        .typed_by(decimals::mean_type),
    composed("std(x double) -> double", "stddev_samp(x)"),
    composed("some|any(test boolean) -> boolean", "bool_or(test)"),
    composed("percentile(x double, share double) -> double", "quantile_cont(x, share)"),
    composed("percentile(x double, shares double[]) -> double[]", "quantile_cont(x, shares)"),
    composed(
        "percentile_approx|approx_percentile(x O, share double, accuracy bigint?) -> O",
        "quantile_disc(x, share)",
    ),
    composed(
        "percentile_approx(x O, shares double[], accuracy bigint?) -> O[]",
        "quantile_disc(x, shares)",
    ),
];

/// `conv`, which reads a numeral as 64 bits without a sign, and writes those in another base. So -1
/// becomes `FFFFFFFFFFFFFFFF`, unless the new base is negative, which asks for a sign.
fn convert_base(numeral: &str, old_base: i64, new_base: i64) -> Option<String> {
    let old_radix = radix(old_base)?;
    let new_radix = radix(new_base.saturating_abs())?;
    let bits = read_numeral(numeral.trim(), old_radix)?;
    let is_negative = new_base < 0 && bits.cast_signed() < 0;
    if is_negative {
        return Some(format!(
            "-{}",
            write_numeral(bits.wrapping_neg(), new_radix)
        ));
    }
    Some(write_numeral(bits, new_radix))
}

/// There are digits and letters for the bases from 2 to 36.
fn radix(base: i64) -> Option<u32> {
    (2..=36).contains(&base).then_some(base as u32)
}

/// The numeral ends at the first character that is no digit. One that is too large stays at the
/// greatest.
fn read_numeral(numeral: &str, radix: u32) -> Option<u64> {
    if numeral.is_empty() {
        return None;
    }
    let letters = numeral.trim_start_matches('-').chars();
    let mut magnitude = 0_u64;
    for digit in letters.map_while(|letter| letter.to_digit(radix)) {
        magnitude = magnitude
            .saturating_mul(radix.into())
            .saturating_add(digit.into());
    }
    if numeral.starts_with('-') {
        return Some(magnitude.wrapping_neg());
    }
    Some(magnitude)
}

fn write_numeral(mut number: u64, radix: u32) -> String {
    const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let radix = u64::from(radix);
    let mut lowest_first = vec![];
    loop {
        lowest_first.push(char::from(DIGITS[(number % radix) as usize]));
        number /= radix;
        if number == 0 {
            return lowest_first.into_iter().rev().collect();
        }
    }
}
