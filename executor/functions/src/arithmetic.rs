//! The arithmetic operators. Overflow and division by zero are errors.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, PrimitiveArray};
use arrow::datatypes::{Decimal128Type as Wide, Float64Type as Double, Int64Type as Integer};
use mrsql_base::time::{self, add_interval};
use mrsql_base::{Error, Result};
use mrsql_column::parse::scaled;
use mrsql_column::spell::Speller;
use mrsql_planner::signature::Purity::Divides;
use mrsql_planner::spelling::MICROS_PER_DAY;
use mrsql_planner::{Expr, Interval, Layout, Type, Value};

use super::{Args, Declaration, formula, scalar};

const LARGEST_DECIMAL: u128 = 10_u128.pow(Type::MAX_PRECISION as u32) - 1;

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    scalar("+(a bigint, b bigint) -> bigint", |args| checked::<Integer, Integer, Integer>(args, "+", i64::overflowing_add))
        .help("Adds numbers, or a span to a date or a time.", "DATE '2024-02-28' + 2", "2024-03-01"),
    scalar("+(a decimal, b decimal) -> decimal", |args| at_result_scale(args, "+", i64::overflowing_add, i128::overflowing_add)).typed_by(sum_type),
    scalar("+(a double, b double) -> double", |args| floating(args, "+", |a, b| a + b)),
    scalar("+(day date, days bigint) -> date", |args| args.map2(|day: i64, days: i64| in_calendar(day.checked_add(days)))),
    scalar("+(moment timestamp, span interval) -> timestamp", |args| args.map2(|moment, span| in_range(add_interval(moment, Interval::unpack(span))))),
    scalar("+(moment timestamptz, span interval) -> timestamptz", add_in_zone),
    scalar("+(clock time, span interval) -> time", |args| args.map2(|clock: i64, span| (clock + Interval::unpack(span).micros % MICROS_PER_DAY).rem_euclid(MICROS_PER_DAY))),
    scalar("+(day date, clock time) -> timestamp", |args| args.map2(|day, clock| in_range(time::join(day, clock)))),
    scalar("+(a interval, b interval) -> interval", |args| checked::<Wide, Wide, Wide>(args, "+", i128::overflowing_add)),
    formula("+(days bigint, day date) -> date", "day + days"),
    formula("+(span interval, moment timestamp) -> timestamp", "moment + span"),
    formula("+(span interval, moment timestamptz) -> timestamptz", "moment + span"),
    formula("+(x decimal) -> decimal", "x"),
    formula("+(x double) -> double", "x"),

    scalar("-(a bigint, b bigint) -> bigint", |args| checked::<Integer, Integer, Integer>(args, "-", i64::overflowing_sub))
        .help("Subtracts or negates.", "TIMESTAMP '2024-03-02 06:00' - TIMESTAMP '2024-03-01'", "1 day 06:00:00"),
    scalar("-(a decimal, b decimal) -> decimal", |args| at_result_scale(args, "-", i64::overflowing_sub, i128::overflowing_sub)).typed_by(sum_type),
    scalar("-(a double, b double) -> double", |args| floating(args, "-", |a, b| a - b)),
    scalar("-(a date, b date) -> bigint", |args| checked::<Integer, Integer, Integer>(args, "-", i64::overflowing_sub)),
    scalar("-(a timestamp, b timestamp) -> interval", elapsed),
    scalar("-(a timestamptz, b timestamptz) -> interval", elapsed),
    scalar("-(a time, b time) -> interval", elapsed),
    formula("-(day date, days bigint) -> date", "day + -days"),
    formula("-(moment timestamp, span interval) -> timestamp", "moment + -span"),
    formula("-(moment timestamptz, span interval) -> timestamptz", "moment + -span"),
    formula("-(clock time, span interval) -> time", "clock + -span"),
    formula("-(a interval, b interval) -> interval", "a + -b"),
    formula("-(x bigint) -> bigint", "0 - x"),
    formula("-(x decimal) -> decimal", "0 - x"),
    scalar("-(x double) -> double", |args| args.map1(|x: f64| -x)),
    formula("-(span interval) -> interval", "span * -1"),

    scalar("*(a bigint, b bigint) -> bigint", |args| checked::<Integer, Integer, Integer>(args, "*", i64::overflowing_mul))
        .help("Multiplies.", "1.5 * 1.5", "2.25"),
    scalar("*(a decimal, b decimal) -> decimal", multiply_decimals).typed_by(product_type),
    scalar("*(a double, b double) -> double", |args| floating(args, "*", |a, b| a * b)),
    scalar("*(span interval, n bigint) -> interval", |args| args.map2(|span, n| in_range(multiply_interval(Interval::unpack(span), n)))),
    scalar("*(span interval, n double) -> interval", |args| args.map2(|span, n| in_range(scaled(Interval::unpack(span), n).and_then(Interval::pack)))),
    formula("*(n bigint, span interval) -> interval", "span * n"),
    formula("*(n double, span interval) -> interval", "span * n"),

    scalar("/(a double, b double) -> double", divide).purity(Divides).help("Divides, keeping the fraction.", "7 / 2", "3.5"),
    formula("/(span interval, n double) -> interval", "span * (1 / n)"),

    scalar("//|divide(a bigint, b bigint) -> bigint", |args| checked::<Integer, Integer, Integer>(args, "//", |a, b| flagged(a.checked_div(b))))
        .purity(Divides).help("Divides integers, rounding toward zero. Other numbers are divided as by `/`.", "7 // 2", "3"),
    scalar("//(a decimal, b decimal) -> decimal", divide_decimals).purity(Divides)
        .typed_by(|args| Ok(if args.iter().all(|arg| arg.ty.scale() == 0) { Type::HUGE_INT } else { Type::Double })),
    formula("//(a double, b double) -> double", "a / b"),

    scalar("%|mod(a bigint, b bigint) -> bigint", |args| checked::<Integer, Integer, Integer>(args, "%", remainder))
        .purity(Divides).help("The remainder, with the sign of `a`.", "-7 % 3", "-1"),
    scalar("%(a decimal, b decimal) -> decimal", |args| at_result_scale(args, "%", remainder, |a, b| flagged(a.checked_rem(b)))).purity(Divides).typed_by(sum_type),
    scalar("%(a double, b double) -> double", |args| checked::<Double, Double, Double>(args, "%", |a, b| (a % b, b == 0.0))).purity(Divides),

    scalar("&(a bigint, b bigint) -> bigint", |args| args.map2(|a: i64, b: i64| a & b)).help("Bitwise and.", "6 & 3", "2"),
    scalar("|(a bigint, b bigint) -> bigint", |args| args.map2(|a: i64, b: i64| a | b)).help("Bitwise or.", "6 | 3", "7"),
    scalar("xor(a bigint, b bigint) -> bigint", |args| args.map2(|a: i64, b: i64| a ^ b)).help("Bitwise exclusive or.", "xor(6, 3)", "5"),
    scalar("~(x bigint) -> bigint", |args| args.map1(|x: i64| !x)).help("Bitwise not.", "~5", "-6"),
    scalar("<<(x bigint, bits bigint) -> bigint", |args| checked::<Integer, Integer, Integer>(args, "<<", |x, bits| flagged(shift_left(x, bits))))
        .help("Shifts bits to the left.", "1 << 4", "16"),
    scalar(">>(x bigint, bits bigint) -> bigint", |args| args.map2(|x: i64, bits: i64| if (0..64).contains(&bits) { x >> bits } else { 0 }))
        .help("Shifts bits to the right.", "16 >> 2", "4"),
];

pub fn in_range<T>(value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::value("a date, time or interval is out of range"))
}

pub fn in_calendar(days: Option<i64>) -> Result<i64> {
    in_range(days.filter(|days| days.unsigned_abs() < 90_000_000))
}

fn flagged<T: Default>(value: Option<T>) -> (T, bool) {
    value.map_or((T::default(), true), |value| (value, false))
}

fn remainder(a: i64, b: i64) -> (i64, bool) {
    flagged((b != 0).then(|| a.wrapping_rem(b)))
}

fn shift_left(x: i64, bits: i64) -> Option<i64> {
    x.checked_shl(bits.try_into().ok()?)
        .filter(|shifted| shifted >> bits == x)
}

/// Applies an operator that also says whether it failed. The loop has no branch and no regard for NULLs; only after
/// a failure are the rows looked at one by one.
fn checked<A: ArrowPrimitiveType, B: ArrowPrimitiveType, R: ArrowPrimitiveType>(
    args: &Args,
    symbol: &str,
    operator: impl Fn(A::Native, B::Native) -> (R::Native, bool),
) -> Result<ArrayRef> {
    let (left, right) = (&args.values[0], &args.values[1]);
    let (a, b): (&[A::Native], &[B::Native]) = (
        left.array.as_primitive::<A>().values(),
        right.array.as_primitive::<B>().values(),
    );
    let mut failed = false;
    let mut apply = |a, b| {
        let (result, failure) = operator(a, b);
        failed |= failure;
        result
    };
    let results: Vec<R::Native> = match (left.constant, right.constant) {
        (false, false) => a.iter().zip(b).map(|(a, b)| apply(*a, *b)).collect(),
        (false, true) => a.iter().map(|a| apply(*a, b[0])).collect(),
        (true, false) => b.iter().map(|b| apply(a[0], *b)).collect(),
        (true, true) => vec![apply(a[0], b[0]); args.rows],
    };
    let results = PrimitiveArray::<R>::new(results.into(), args.nulls());
    let fails =
        |row: &usize| results.is_valid(*row) && operator(a[row % a.len()], b[row % b.len()]).1;
    let Some(row) = failed.then(|| (0..args.rows).find(fails)).flatten() else {
        return Ok(Arc::new(results));
    };
    let spell = |at: usize| {
        Speller::new(&args.values[at].array, args.types[at], args.clock)
            .text(row % args.values[at].array.len())
    };
    Err(match b[row % b.len()] == B::Native::default() {
        true => Error::value(format!("division by zero in {} {symbol} 0", spell(0)))
            .with_hint("to get NULL instead, divide by nullif(divisor, 0)"),
        false => Error::value(format!(
            "overflow: {} {symbol} {} is out of range for {}",
            spell(0),
            spell(1),
            args.result
        )),
    })
}

#[inline]
fn overflows(a: f64, b: f64, result: f64) -> bool {
    result.is_infinite() & a.is_finite() & b.is_finite()
}

fn floating(args: &Args, symbol: &str, operator: impl Fn(f64, f64) -> f64) -> Result<ArrayRef> {
    checked::<Double, Double, Double>(args, symbol, |a, b| {
        (operator(a, b), overflows(a, b, operator(a, b)))
    })
}

fn divide(args: &Args) -> Result<ArrayRef> {
    checked::<Double, Double, Double>(args, "/", |a, b| {
        (a / b, (b == 0.0) | overflows(a, b, a / b))
    })
}

pub fn digits(arg: &Expr) -> (u8, u8) {
    match arg.as_literal() {
        Some(Value::Integer(value)) if arg.ty.is_integer() => (
            value.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1,
            0,
        ),
        _ => arg.ty.digits().unwrap_or((1, 0)),
    }
}

fn sum_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    let ((p1, s1), (p2, s2)) = (digits(&args[0]), digits(&args[1]));
    Ok(Type::Decimal(
        ((p1 - s1).max(p2 - s2) + s1.max(s2) + 1).min(Type::MAX_PRECISION),
        s1.max(s2),
    ))
}

fn product_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    let ((p1, s1), (p2, s2)) = (digits(&args[0]), digits(&args[1]));
    Ok(if s1 + s2 > Type::MAX_PRECISION {
        Type::Double
    } else {
        Type::Decimal((p1 + p2).min(Type::MAX_PRECISION), s1 + s2)
    })
}

#[inline]
fn within_precision((digits, failed): (i128, bool)) -> (i128, bool) {
    (digits, failed | (digits.unsigned_abs() > LARGEST_DECIMAL))
}

fn at_result_scale(
    args: &Args,
    symbol: &str,
    narrow: impl Fn(i64, i64) -> (i64, bool),
    wide: impl Fn(i128, i128) -> (i128, bool),
) -> Result<ArrayRef> {
    args.cast_to(args.result, |args| match args.result.layout() {
        Layout::Wide => {
            checked::<Wide, Wide, Wide>(args, symbol, |a, b| within_precision(wide(a, b)))
        }
        _ => checked::<Integer, Integer, Integer>(args, symbol, narrow),
    })
}

fn multiply_decimals(args: &Args) -> Result<ArrayRef> {
    // Checking a product of 128 bits is slow, and most values fit in 64.
    let wide = |a: i128, b: i128| match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => (i128::from(a) * i128::from(b), false),
        _ => within_precision(a.overflowing_mul(b)),
    };
    match (
        args.result.layout(),
        args.types[0].layout(),
        args.types[1].layout(),
    ) {
        (Layout::Double, ..) => {
            args.cast_to(&Type::Double, |args| floating(args, "*", |a, b| a * b))
        }
        (Layout::Integer, ..) => {
            checked::<Integer, Integer, Integer>(args, "*", i64::overflowing_mul)
        }
        (_, Layout::Wide, Layout::Wide) => checked::<Wide, Wide, Wide>(args, "*", wide),
        (_, Layout::Wide, _) => checked::<Wide, Integer, Wide>(args, "*", |a, b| wide(a, b.into())),
        (_, _, Layout::Wide) => checked::<Integer, Wide, Wide>(args, "*", |a, b| wide(a.into(), b)),
        _ => checked::<Integer, Integer, Wide>(args, "*", |a, b| wide(a.into(), b.into())),
    }
}

fn divide_decimals(args: &Args) -> Result<ArrayRef> {
    args.cast_to(args.result, |args| match args.result {
        Type::Double => divide(args),
        _ => checked::<Wide, Wide, Wide>(args, "//", |a, b| flagged(a.checked_div(b))),
    })
}

fn multiply_interval(span: Interval, times: i64) -> Option<i128> {
    let part = |count: i32| i32::try_from(i64::from(count).checked_mul(times)?).ok();
    Interval {
        months: part(span.months)?,
        days: part(span.days)?,
        micros: span.micros.checked_mul(times)?,
    }
    .pack()
}

fn elapsed(args: &Args) -> Result<ArrayRef> {
    let in_days = |micros: i64| {
        Interval {
            months: 0,
            days: (micros / MICROS_PER_DAY) as i32,
            micros: micros % MICROS_PER_DAY,
        }
        .pack()
    };
    args.map2(|a: i64, b: i64| in_range(a.checked_sub(b).and_then(in_days)))
}

/// Months and days are counted on the zone's calendar, and the rest in elapsed time.
fn add_in_zone(args: &Args) -> Result<ArrayRef> {
    args.map2(|instant, span| in_range(args.clock.add_interval(instant, Interval::unpack(span))))
}
