//! Arithmetic, in which a division by zero is NULL, and the aggregates of numbers.

use arrow::array::ArrayRef;
use arrow::datatypes::i256;
use mrsql_base::{Error, Result};
use mrsql_column::Vector;
use mrsql_column::cast::{cast, double_digits, power_of_ten};
use mrsql_planner::{self as planner, Expr, Type};

use crate::aggregates::composed;
use crate::arithmetic::digits;
use crate::{Args, Declaration, Given, formula, scalar};

const FEWEST_PLACES: u8 = 6;

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    formula("_product(a decimal, b decimal) -> decimal", "a * b").typed_by(product_type),
    scalar("_wide_product(a decimal, b decimal) -> decimal", multiply).typed_by(product_type),
    formula("/(a bigint, b bigint) -> double", "a / nullif(b, 0)"),
    scalar("/(a decimal, b decimal) -> decimal", divide).typed_by(quotient_type),
    formula("/(a double, b double) -> double", "a / nullif(b, 0)"),
    formula("//(a bigint, b bigint) -> bigint", "a // nullif(b, 0)"),
    formula("//(a decimal, b decimal) -> bigint", "trunc(hive._quotient(a - a % nullif(b, 0), b))::BIGINT"),
    scalar("_quotient(a decimal, b decimal) -> decimal", divide).typed_by(quotient_type),
    formula("%|mod(a bigint, b bigint) -> bigint", "a % nullif(b, 0)"),
    formula("%(a decimal, b decimal) -> decimal", "a % nullif(b, 0)"),
    formula("%(a double, b double) -> double", "a % nullif(b, 0)"),
    formula("pmod(a bigint, b bigint) -> bigint", "CASE WHEN hive.mod(a, b) < 0 THEN (a % b + b) % b ELSE hive.mod(a, b) END"),
    formula("pmod(a decimal, b decimal) -> decimal", "CASE WHEN hive.mod(a, b) < 0 THEN (a % b + b) % b ELSE hive.mod(a, b) END"),
    formula("pmod(a double, b double) -> double", "CASE WHEN hive.mod(a, b) < 0 THEN (a % b + b) % b ELSE hive.mod(a, b) END"),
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
    formula("nanvl(x double, fallback double) -> double", "CASE WHEN isnan(x) THEN fallback ELSE x END"),
    formula("factorial(n bigint) -> bigint", "CASE WHEN n BETWEEN 0 AND 20 THEN factorial(n)::BIGINT END"),
    formula("shiftleft(x bigint, bits bigint) -> bigint", "x << bits"),
    formula("shiftright(x bigint, bits bigint) -> bigint", "x >> bits"),
    formula("bin(n bigint) -> text", "bin(n)"),
    scalar("conv(numeral text, base bigint, new_base bigint) -> text", |args| args.map3(convert_base)),
    formula("rand|random(seed bigint?) -> double", "random()"),

    composed("sum(x bigint) -> bigint", "sum(x)::BIGINT"),
    composed("sum(x decimal) -> decimal", "sum(x)").typed_by(|args| Ok(widened(&args[0], 10, 0))),
    composed("sum(x double) -> double", "sum(x)"),
    composed("avg|mean(x bigint) -> double", "avg(x)"),
    composed("avg(x decimal) -> decimal", "hive._mean(sum(x), count(x))").typed_by(|args| Ok(widened(&args[0], 4, 4))),
    composed("avg(x double) -> double", "avg(x)"),
    scalar("_mean(total decimal, count decimal) -> decimal", divide).typed_by(|args| Ok(widened(&args[0], 4, 4))),
    composed("std(x double) -> double", "stddev_samp(x)"),
    composed("some|any(test boolean) -> boolean", "bool_or(test)"),
    composed("percentile(x double, share double) -> double", "quantile_cont(x, share)"),
    composed("percentile(x double, shares double[]) -> double[]", "quantile_cont(x, shares)"),
    composed("percentile_approx|approx_percentile(x O, share double, accuracy bigint?) -> O", "quantile_disc(x, share)"),
    composed("percentile_approx(x O, shares double[], accuracy bigint?) -> O[]", "quantile_disc(x, shares)"),
];

/// The type with so many more digits, of which so many are decimals.
fn widened(number: &Expr, digits: u8, places: u8) -> Type {
    let (precision, scale) = number.ty.digits().unwrap_or((1, 0));
    Type::Decimal(
        (precision + digits).min(Type::MAX_PRECISION),
        (scale + places).min(Type::MAX_PRECISION),
    )
}

/// The whole digits and the decimals of each argument.
fn places(args: &[Expr]) -> [(u8, u8); 2] {
    let of = |arg: &Expr| {
        if arg.ty == Type::BigInt && arg.as_literal().is_none() {
            (20, 0)
        } else {
            digits(arg)
        }
    };
    [of(&args[0]), of(&args[1])].map(|(precision, scale)| (precision - scale, scale))
}

/// By Spark's rule, which gives up decimals before whole digits.
fn fitted(whole: u8, scale: u8) -> planner::Result<Type> {
    let scale = scale.min(Type::MAX_PRECISION.saturating_sub(whole).max(FEWEST_PLACES));
    Ok(Type::Decimal(
        (whole + scale).min(Type::MAX_PRECISION),
        scale,
    ))
}

fn product_type(args: &[Expr]) -> planner::Result<Type> {
    let [(w1, s1), (w2, s2)] = places(args);
    fitted(w1 + w2 + 1, s1 + s2)
}

fn quotient_type(args: &[Expr]) -> planner::Result<Type> {
    let [(w1, s1), (w2, s2)] = places(args);
    fitted(w1 + s2, FEWEST_PLACES.max(s1 + w2 + s2 + 1))
}

/// `tenths` is given both numbers' digits, and gives the result's with one place more, by which it is rounded.
fn in_256_bits(args: &Args, tenths: impl Fn(i256, i256) -> Option<i256>) -> Result<ArrayRef> {
    let wide = |ty: &Type| Type::Decimal(Type::MAX_PRECISION, ty.scale());
    let widen = |(arg, ty): (&Vector, &&Type)| {
        Ok(Vector {
            array: cast(&arg.array, ty, &wide(ty), args.clock)?,
            ..*arg
        })
    };
    let values = args
        .values
        .iter()
        .zip(args.types)
        .map(widen)
        .collect::<Result<Vec<_>>>()?;
    let results = Args {
        values: &values,
        ..*args
    }
    .map2(|a: i128, b: i128| {
        let rounded =
            |tenths: i256| ((tenths + tenths.signum() * i256::from(5)) / i256::from(10)).to_i128();
        let fitting = |tenths| {
            rounded(tenths).filter(|digits| digits.abs() < power_of_ten(Type::MAX_PRECISION))
        };
        let overflow = || {
            Error::value(format!(
                "overflow: a result is out of range for {}",
                args.result
            ))
        };
        tenths(i256::from_i128(a), i256::from_i128(b))
            .map(|tenths| fitting(tenths).ok_or_else(overflow))
    })?;
    cast(&results, &wide(args.result), args.result, args.clock)
}

/// What to multiply and to divide by, to go from so many places to the result's and one more.
fn factors(args: &Args, places: i32) -> [i256; 2] {
    let shift = i32::from(args.result.scale()) + 1 - places;
    [shift, -shift].map(|power| {
        i256::from(10)
            .checked_pow(power.max(0) as u32)
            .unwrap_or(i256::MAX)
    })
}

fn multiply(args: &Args) -> Result<ArrayRef> {
    let [up, down] = factors(
        args,
        i32::from(args.types[0].scale() + args.types[1].scale()),
    );
    in_256_bits(args, |a, b| {
        Some((a * b).checked_mul(up).unwrap_or(i256::MAX / i256::from(2)) / down)
    })
}

fn divide(args: &Args) -> Result<ArrayRef> {
    let [up, down] = factors(
        args,
        i32::from(args.types[0].scale()) - i32::from(args.types[1].scale()),
    );
    in_256_bits(args, |a, b| {
        a.checked_mul(up)
            .unwrap_or(i256::MAX / i256::from(2))
            .checked_div(b.checked_mul(down)?)
    })
}

/// The digits that are printed decide, so 1.005 rounds to 1.01.
fn round(x: f64, Given(places): Given<i64>) -> f64 {
    let places = places.unwrap_or(0).clamp(-22, 22);
    let unit = power_of_ten(places.unsigned_abs() as u8) as f64;
    match u8::try_from(places) {
        Ok(places) => double_digits(x, unit, places)
            .filter(|digits| digits.abs() < 1 << 53)
            .map_or(x, |digits| digits as f64 / unit),
        Err(_) => (x / unit).round() * unit,
    }
}

/// The numeral ends at its first odd digit. A negative one wraps around, unless the new base is negative.
fn convert_base(numeral: &str, base: i64, new_base: i64) -> Option<String> {
    let [from, to] = [base, new_base.saturating_abs()].map(|base| {
        u32::try_from(base)
            .ok()
            .filter(|base| (2..=36).contains(base))
    });
    let (from, to, numeral) = (
        from?,
        to?,
        Some(numeral.trim()).filter(|numeral| !numeral.is_empty())?,
    );
    let digits = numeral
        .trim_start_matches('-')
        .chars()
        .map_while(|digit| digit.to_digit(from));
    let magnitude = digits.fold(0_u64, |all, digit| {
        all.saturating_mul(from.into()).saturating_add(digit.into())
    });
    let number = if numeral.starts_with('-') {
        magnitude.wrapping_neg()
    } else {
        magnitude
    };
    let is_signed = new_base < 0 && (number as i64) < 0;
    let first = Some(if is_signed {
        number.wrapping_neg()
    } else {
        number
    });
    let rests = std::iter::successors(first, |rest| {
        Some(rest / u64::from(to)).filter(|rest| *rest > 0)
    });
    let digits = rests.filter_map(|rest| char::from_digit((rest % u64::from(to)) as u32, to));
    Some(
        digits
            .chain(is_signed.then_some('-'))
            .collect::<String>()
            .to_uppercase()
            .chars()
            .rev()
            .collect(),
    )
}
