//! Functions of numbers.
//!
//! Outside its domain a function fails, and does not give NaN or an infinity: see `sqrt(-1)` and
//! `ln(0)`.

pub(crate) mod rounding;

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result};
use mrsql_planner::Layout;

use crate::declaration::{Declaration, fallible, formula, scalar};
use crate::kernel::Args;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    scalar("abs(x bigint) -> bigint", |args| args.map1(abs_of_integer))
        .help("The number without its sign.", "abs(-4.5)", "4.5"),
    scalar("abs(x decimal) -> decimal", abs_of_decimal)
        .typed_by(|args| Ok(args[0].ty.clone())),
    scalar("abs(x double) -> double", |args| args.map1(f64::abs)),
    formula(
        "sign(x double) -> bigint",
        "CASE WHEN x < 0 THEN -1 WHEN x = 0 OR isnan(x) THEN 0 WHEN x > 0 THEN 1 END",
    )
    .help("-1, 0 or 1.", "sign(-7)", "-1"),
    scalar("round(x decimal, places bigint?) -> decimal", rounding::round_decimal)
        .typed_by(rounding::result_type)
        .help(
            "Rounds to so many decimal places, halves away from zero.",
            "round(2.345, 2)", "2.35",
        ),
    scalar("round(x double, places bigint?) -> double", |args| args.map2(rounding::round)),
    scalar(
        "round_even(x double, places bigint?) -> double",
        |args| args.map2(rounding::round_even),
    )
    .help("Rounds halves to the even neighbour.", "round_even(2.5, 0)", "2.0"),
    scalar("trunc(x decimal, places bigint?) -> decimal", rounding::truncate_decimal)
        .typed_by(rounding::result_type)
        .help("Rounds toward zero.", "trunc(-2.7)", "-2"),
    scalar("trunc(x double, places bigint?) -> double", |args| args.map2(rounding::truncate)),
    scalar("floor(x decimal) -> decimal", rounding::floor_decimal)
        .typed_by(rounding::result_type)
        .help("Rounds down.", "floor(-2.1)", "-3"),
    scalar("floor(x double) -> double", |args| args.map1(f64::floor)),
    scalar("ceil|ceiling(x decimal) -> decimal", rounding::ceil_decimal)
        .typed_by(rounding::result_type)
        .help("Rounds up.", "ceil(2.1)", "3"),
    scalar("ceil(x double) -> double", |args| args.map1(f64::ceil)),
    fallible("sqrt(x double) -> double", |args| map_finite(args, "sqrt", f64::sqrt))
        .help("The square root.", "sqrt(9)", "3.0"),
    scalar("cbrt(x double) -> double", |args| args.map1(f64::cbrt))
        .help("The cube root.", "cbrt(8)", "2.0"),
    fallible("pow|power(x double, y double) -> double", |args| args.map2(power))
        .help("`x` to the power `y`; also `x ^ y` and `x ** y`.", "pow(2, 10)", "1024.0"),
    scalar("exp(x double) -> double", |args| map_finite(args, "exp", f64::exp))
        .help("e to the power `x`.", "exp(0)", "1.0"),
    fallible("ln(x double) -> double", |args| map_finite(args, "ln", f64::ln))
        .help("The natural logarithm.", "ln(1)", "0.0"),
    fallible("log10(x double) -> double", |args| map_finite(args, "log10", f64::log10))
        .help("The logarithm to base 10.", "log10(1000)", "3.0"),
    fallible("log2(x double) -> double", |args| map_finite(args, "log2", f64::log2))
        .help("The logarithm to base 2.", "log2(8)", "3.0"),
    formula("log(x double) -> double", "log10(x)")
        .help("The logarithm, to base 10 unless one is given.", "log(2, 64)", "6.0"),
    formula("log(base double, x double) -> double", "log10(x) / log10(base)"),
    formula("pi() -> double", "3.141592653589793e0")
        .help("π.", "pi()", "3.141592653589793"),
    scalar("degrees(x double) -> double", |args| args.map1(f64::to_degrees))
        .help("Radians to degrees.", "degrees(pi())", "180.0"),
    scalar("radians(x double) -> double", |args| args.map1(f64::to_radians))
        .help("Degrees to radians.", "radians(180) = pi()", "true"),
    scalar("sin(x double) -> double", |args| args.map1(f64::sin))
        .help("The sine.", "sin(0)", "0.0"),
    scalar("cos(x double) -> double", |args| args.map1(f64::cos))
        .help("The cosine.", "cos(0)", "1.0"),
    scalar("tan(x double) -> double", |args| args.map1(f64::tan))
        .help("The tangent.", "tan(0)", "0.0"),
    formula("cot(x double) -> double", "1 / tan(x)")
        .help("The cotangent.", "round(cot(pi() / 4), 3)", "1.0"),
    fallible("asin(x double) -> double", |args| map_finite(args, "asin", f64::asin))
        .help("The inverse sine.", "asin(0)", "0.0"),
    fallible("acos(x double) -> double", |args| map_finite(args, "acos", f64::acos))
        .help("The inverse cosine.", "acos(1)", "0.0"),
    scalar("atan(x double) -> double", |args| args.map1(f64::atan))
        .help("The inverse tangent.", "atan(0)", "0.0"),
    scalar("atan2(y double, x double) -> double", |args| args.map2(f64::atan2))
        .help("The angle of the point (x, y).", "atan2(0, 1)", "0.0"),
    scalar("sinh(x double) -> double", |args| args.map1(f64::sinh))
        .help("The hyperbolic sine.", "sinh(0)", "0.0"),
    scalar("cosh(x double) -> double", |args| args.map1(f64::cosh))
        .help("The hyperbolic cosine.", "cosh(0)", "1.0"),
    scalar("tanh(x double) -> double", |args| args.map1(f64::tanh))
        .help("The hyperbolic tangent.", "tanh(0)", "0.0"),
    scalar("isnan(x double) -> boolean", |args| args.map1(f64::is_nan))
        .help("Whether the number is NaN.", "isnan('nan'::DOUBLE)", "true"),
    scalar("isinf(x double) -> boolean", |args| args.map1(f64::is_infinite))
        .help("Whether the number is infinite.", "isinf(1)", "false"),
    scalar("isfinite(x double) -> boolean", |args| args.map1(f64::is_finite))
        .help("Whether the number is neither infinite nor NaN.", "isfinite(1)", "true"),
    scalar("gcd(a bigint, b bigint) -> bigint", |args| args.map2(greatest_common_divisor))
        .help("The greatest common divisor.", "gcd(12, 18)", "6"),
    formula(
        "lcm(a bigint, b bigint) -> bigint",
        "CASE WHEN a = 0 THEN 0 * b ELSE abs(a // gcd(a, b) * b) END",
    )
    .help("The least common multiple.", "lcm(4, 6)", "12"),
    fallible("factorial(n bigint) -> hugeint", |args| args.map1(factorial))
        .help("The product of 1 to `n`.", "factorial(5)", "120"),
    scalar("bit_count(x bigint) -> bigint", |args| args.map1(bit_count))
        .help("How many of the 64 bits are set.", "bit_count(7)", "3"),
];

fn out_of_range(function: &str) -> Error {
    Error::value(format!("the result of {function} is out of range"))
}

fn abs_of_integer(x: i64) -> Result<i64> {
    x.checked_abs().ok_or_else(|| out_of_range("abs"))
}

/// A decimal's range is symmetric, so this cannot overflow.
fn abs_of_decimal(args: &Args) -> Result<ArrayRef> {
    if args.result.layout() == Layout::Wide {
        args.map1(i128::abs)
    } else {
        args.map1(i64::abs)
    }
}

/// Applies a function, and refuses a result that is not finite although the argument is.
fn map_finite(args: &Args, name: &str, function: fn(f64) -> f64) -> Result<ArrayRef> {
    args.map1(|x: f64| {
        let result = function(x);
        if !result.is_finite() && x.is_finite() {
            return Err(Error::value(format!("{name}({x}) is out of range")));
        }
        Ok(result)
    })
}

#[inline]
fn power(x: f64, y: f64) -> Result<f64> {
    let result = x.powf(y);
    if !result.is_finite() && x.is_finite() && y.is_finite() {
        return Err(Error::value(format!("pow({x}, {y}) is out of range")));
    }
    Ok(result)
}

/// By Euclid's algorithm. Only 2^63, the size of the least integer, is too large a result.
fn greatest_common_divisor(a: i64, b: i64) -> Result<i64> {
    let mut divisor = a.unsigned_abs();
    let mut remainder = b.unsigned_abs();
    while remainder != 0 {
        let next = divisor % remainder;
        divisor = remainder;
        remainder = next;
    }
    i64::try_from(divisor).map_err(|_| out_of_range("gcd"))
}

fn factorial(n: i64) -> Result<i128> {
    if n < 0 {
        return Err(out_of_range("factorial"));
    }
    let product = (1..=i128::from(n)).try_fold(1, i128::checked_mul);
    product.ok_or_else(|| out_of_range("factorial"))
}

fn bit_count(x: i64) -> i64 {
    x.count_ones().into()
}
