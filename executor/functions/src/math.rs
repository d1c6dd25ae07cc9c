//! Functions of numbers.

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result};
use mrsql_column::Vector;
use mrsql_column::cast::{cast, power_of_ten};
use mrsql_planner::{Expr, Layout, Type, Value};

use super::{Args, Declaration, Given, formula, partial, scalar};

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    scalar("abs(x bigint) -> bigint", |args| args.map1(|x: i64| in_range(x.checked_abs(), "abs"))).help("The number without its sign.", "abs(-4.5)", "4.5"),
    scalar("abs(x decimal) -> decimal", |args| if args.result.layout() == Layout::Wide { args.map1(i128::abs) } else { args.map1(i64::abs) }).typed_by(|args| Ok(args[0].ty.clone())),
    scalar("abs(x double) -> double", |args| args.map1(f64::abs)),
    formula("sign(x double) -> bigint", "CASE WHEN x < 0 THEN -1 WHEN x = 0 OR isnan(x) THEN 0 WHEN x > 0 THEN 1 END").help("-1, 0 or 1.", "sign(-7)", "-1"),
    scalar("round(x decimal, places bigint?) -> decimal", |args| round_exact(args, |digits, unit| (digits + digits.signum() * (unit / 2)) / unit))
        .typed_by(rounded_type).help("Rounds to so many decimal places, halves away from zero.", "round(2.345, 2)", "2.35"),
    scalar("round(x double, places bigint?) -> double", |args| round_double(args, f64::round)),
    scalar("round_even(x double, places bigint?) -> double", |args| round_double(args, f64::round_ties_even)).help("Rounds halves to the even neighbour.", "round_even(2.5, 0)", "2.0"),
    scalar("trunc(x decimal, places bigint?) -> decimal", |args| round_exact(args, |digits, unit| digits / unit)).typed_by(rounded_type).help("Rounds toward zero.", "trunc(-2.7)", "-2"),
    scalar("trunc(x double, places bigint?) -> double", |args| round_double(args, f64::trunc)),
    scalar("floor(x decimal) -> decimal", |args| round_exact(args, i128::div_euclid)).typed_by(rounded_type).help("Rounds down.", "floor(-2.1)", "-3"),
    scalar("floor(x double) -> double", |args| args.map1(f64::floor)),
    scalar("ceil|ceiling(x decimal) -> decimal", |args| round_exact(args, |digits, unit| -(-digits).div_euclid(unit))).typed_by(rounded_type).help("Rounds up.", "ceil(2.1)", "3"),
    scalar("ceil(x double) -> double", |args| args.map1(f64::ceil)),
    partial("sqrt(x double) -> double", |args| real(args, "sqrt", f64::sqrt)).help("The square root.", "sqrt(9)", "3.0"),
    scalar("cbrt(x double) -> double", |args| args.map1(f64::cbrt)).help("The cube root.", "cbrt(8)", "2.0"),
    partial("pow|power(x double, y double) -> double", |args| args.map2(|x: f64, y: f64| finite(x.powf(y), x + y, || format!("pow({x}, {y})"))))
        .help("`x` to the power `y`; also `x ^ y` and `x ** y`.", "pow(2, 10)", "1024.0"),
    scalar("exp(x double) -> double", |args| real(args, "exp", f64::exp)).help("e to the power `x`.", "exp(0)", "1.0"),
    partial("ln(x double) -> double", |args| real(args, "ln", f64::ln)).help("The natural logarithm.", "ln(1)", "0.0"),
    partial("log10(x double) -> double", |args| real(args, "log10", f64::log10)).help("The logarithm to base 10.", "log10(1000)", "3.0"),
    partial("log2(x double) -> double", |args| real(args, "log2", f64::log2)).help("The logarithm to base 2.", "log2(8)", "3.0"),
    formula("log(x double) -> double", "log10(x)").help("The logarithm, to base 10 unless one is given.", "log(2, 64)", "6.0"),
    formula("log(base double, x double) -> double", "log10(x) / log10(base)"),
    formula("pi() -> double", "3.141592653589793e0").help("π.", "pi()", "3.141592653589793"),
    scalar("degrees(x double) -> double", |args| args.map1(f64::to_degrees)).help("Radians to degrees.", "degrees(pi())", "180.0"),
    scalar("radians(x double) -> double", |args| args.map1(f64::to_radians)).help("Degrees to radians.", "radians(180) = pi()", "true"),
    scalar("sin(x double) -> double", |args| args.map1(f64::sin)).help("The sine.", "sin(0)", "0.0"),
    scalar("cos(x double) -> double", |args| args.map1(f64::cos)).help("The cosine.", "cos(0)", "1.0"),
    scalar("tan(x double) -> double", |args| args.map1(f64::tan)).help("The tangent.", "tan(0)", "0.0"),
    formula("cot(x double) -> double", "1 / tan(x)").help("The cotangent.", "round(cot(pi() / 4), 3)", "1.0"),
    partial("asin(x double) -> double", |args| real(args, "asin", f64::asin)).help("The inverse sine.", "asin(0)", "0.0"),
    partial("acos(x double) -> double", |args| real(args, "acos", f64::acos)).help("The inverse cosine.", "acos(1)", "0.0"),
    scalar("atan(x double) -> double", |args| args.map1(f64::atan)).help("The inverse tangent.", "atan(0)", "0.0"),
    scalar("atan2(y double, x double) -> double", |args| args.map2(f64::atan2)).help("The angle of the point (x, y).", "atan2(0, 1)", "0.0"),
    scalar("sinh(x double) -> double", |args| args.map1(f64::sinh)).help("The hyperbolic sine.", "sinh(0)", "0.0"),
    scalar("cosh(x double) -> double", |args| args.map1(f64::cosh)).help("The hyperbolic cosine.", "cosh(0)", "1.0"),
    scalar("tanh(x double) -> double", |args| args.map1(f64::tanh)).help("The hyperbolic tangent.", "tanh(0)", "0.0"),
    scalar("isnan(x double) -> boolean", |args| args.map1(f64::is_nan)).help("Whether the number is NaN.", "isnan('nan'::DOUBLE)", "true"),
    scalar("isinf(x double) -> boolean", |args| args.map1(f64::is_infinite)).help("Whether the number is infinite.", "isinf(1)", "false"),
    scalar("isfinite(x double) -> boolean", |args| args.map1(f64::is_finite)).help("Whether the number is neither infinite nor NaN.", "isfinite(1)", "true"),
    scalar("gcd(a bigint, b bigint) -> bigint", |args| args.map2(|a: i64, b: i64| in_range(i64::try_from(gcd(a.unsigned_abs(), b.unsigned_abs())).ok(), "gcd")))
        .help("The greatest common divisor.", "gcd(12, 18)", "6"),
    formula("lcm(a bigint, b bigint) -> bigint", "CASE WHEN a = 0 THEN 0 * b ELSE abs(a // gcd(a, b) * b) END").help("The least common multiple.", "lcm(4, 6)", "12"),
    partial("factorial(n bigint) -> hugeint", |args| args.map1(|n: i64| in_range((1..=i128::from(n)).try_fold(1, i128::checked_mul).filter(|_| n >= 0), "factorial")))
        .help("The product of 1 to `n`.", "factorial(5)", "120"),
    scalar("bit_count(x bigint) -> bigint", |args| args.map1(|x: i64| i64::from(x.count_ones()))).help("How many of the 64 bits are set.", "bit_count(7)", "3"),
];

fn in_range<T>(value: Option<T>, function: &str) -> Result<T> {
    value.ok_or_else(|| Error::value(format!("the result of {function} is out of range")))
}

/// Refuses a result that is not finite although the input is.
#[inline]
fn finite(result: f64, input: f64, call: impl FnOnce() -> String) -> Result<f64> {
    if result.is_finite() || !input.is_finite() {
        Ok(result)
    } else {
        Err(Error::value(format!("{} is out of range", call())))
    }
}

fn real(args: &Args, name: &str, function: fn(f64) -> f64) -> Result<ArrayRef> {
    args.map1(|x| finite(function(x), x, || format!("{name}({x})")))
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn round_double(args: &Args, round: impl Fn(f64) -> f64) -> Result<ArrayRef> {
    let mut last = (0, 1.0);
    args.map2(|x: f64, Given(places): Given<i64>| {
        let places = places.unwrap_or(0).clamp(-400, 400) as i32;
        if places != last.0 {
            last = (places, 10_f64.powi(places.abs()));
        }
        let rounded = if places < 0 {
            round(x / last.1) * last.1
        } else {
            round(x * last.1) / last.1
        };
        if rounded.is_finite() || !x.is_finite() && places < 0 {
            rounded
        } else if places < 0 {
            0.0
        } else {
            x
        }
    })
}

/// A constant number of places becomes the scale.
fn rounded_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    let Type::Decimal(precision, scale) = args[0].ty else {
        return Ok(Type::BigInt);
    };
    let kept = match args.get(1).map(Expr::as_literal) {
        None => 0,
        Some(Some(Value::Integer(places))) => (*places).clamp(0, scale.into()) as u8,
        Some(_) => scale,
    };
    Ok(Type::Decimal(
        (precision - scale + kept + 1).min(Type::MAX_PRECISION),
        kept,
    ))
}

/// `divide` says how many units there are in a number's digits.
fn round_exact(args: &Args, divide: impl Fn(i128, i128) -> i128) -> Result<ArrayRef> {
    let wide = |ty: &Type| Type::Decimal(Type::MAX_PRECISION, ty.scale());
    let mut values = args.values.to_vec();
    values[0] = Vector {
        array: cast(
            &values[0].array,
            args.types[0],
            &wide(args.types[0]),
            args.clock,
        )?,
        ..values[0]
    };
    let (scale, kept) = (
        i64::from(args.types[0].scale()),
        i64::from(args.result.scale()),
    );
    let unit = |places: i64| power_of_ten(places.clamp(0, Type::MAX_PRECISION.into()) as u8);
    let rounded = Args {
        values: &values,
        ..*args
    }
    .map2(|digits: i128, Given(places): Given<i64>| {
        let places = places.unwrap_or(0).clamp(-100, scale);
        in_range(
            divide(digits, unit(scale - places)).checked_mul(unit(kept - places)),
            "rounding",
        )
    })?;
    cast(&rounded, &wide(args.result), args.result, args.clock)
}
