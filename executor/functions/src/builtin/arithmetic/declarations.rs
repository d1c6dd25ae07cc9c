//! The table of arithmetic operators.

use mrsql_planner::signature::Purity::Divides;

use super::{decimals, numbers, temporal};
use crate::declaration::{Declaration, formula, scalar};

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    scalar("+(a bigint, b bigint) -> bigint", numbers::add_integers)
        .help(
            "Adds numbers, or a span to a date or a time.",
            "DATE '2024-02-28' + 2", "2024-03-01",
        ),
    scalar("+(a decimal, b decimal) -> decimal", decimals::add)
        .typed_by(decimals::sum_type),
    scalar("+(a double, b double) -> double", numbers::add_doubles),
    scalar("+(day date, days bigint) -> date", |args| args.map2(temporal::add_days)),
    scalar(
        "+(moment timestamp, span interval) -> timestamp",
        |args| args.map2(temporal::add_to_timestamp),
    ),
    scalar("+(moment timestamptz, span interval) -> timestamptz", temporal::add_in_zone),
    scalar("+(clock time, span interval) -> time", |args| args.map2(temporal::add_to_time)),
    scalar("+(day date, clock time) -> timestamp", |args| args.map2(temporal::join_date_and_time)),
    scalar("+(a interval, b interval) -> interval", temporal::add_intervals),
    formula("+(days bigint, day date) -> date", "day + days"),
    formula("+(span interval, moment timestamp) -> timestamp", "moment + span"),
    formula("+(span interval, moment timestamptz) -> timestamptz", "moment + span"),
    formula("+(x decimal) -> decimal", "x"),
    formula("+(x double) -> double", "x"),

    scalar("-(a bigint, b bigint) -> bigint", numbers::subtract_integers)
        .help(
            "Subtracts or negates.",
            "TIMESTAMP '2024-03-02 06:00' - TIMESTAMP '2024-03-01'", "1 day 06:00:00",
        ),
    scalar("-(a decimal, b decimal) -> decimal", decimals::subtract)
        .typed_by(decimals::sum_type),
    scalar("-(a double, b double) -> double", numbers::subtract_doubles),
    scalar("-(a date, b date) -> bigint", numbers::subtract_integers),
    scalar("-(a timestamp, b timestamp) -> interval", temporal::elapsed),
    scalar("-(a timestamptz, b timestamptz) -> interval", temporal::elapsed),
    scalar("-(a time, b time) -> interval", temporal::elapsed),
    formula("-(day date, days bigint) -> date", "day + -days"),
    formula("-(moment timestamp, span interval) -> timestamp", "moment + -span"),
    formula("-(moment timestamptz, span interval) -> timestamptz", "moment + -span"),
    formula("-(clock time, span interval) -> time", "clock + -span"),
    formula("-(a interval, b interval) -> interval", "a + -b"),
    formula("-(x bigint) -> bigint", "0 - x"),
    formula("-(x decimal) -> decimal", "0 - x"),
    scalar("-(x double) -> double", |args| args.map1(|x: f64| -x)),
    formula("-(span interval) -> interval", "span * -1"),

    scalar("*(a bigint, b bigint) -> bigint", numbers::multiply_integers)
        .help("Multiplies.", "1.5 * 1.5", "2.25"),
    scalar("*(a decimal, b decimal) -> decimal", decimals::multiply)
        .typed_by(decimals::product_type),
    scalar("*(a double, b double) -> double", numbers::multiply_doubles),
    scalar("*(span interval, n bigint) -> interval", |args| args.map2(temporal::multiply_interval)),
    scalar("*(span interval, n double) -> interval", |args| args.map2(temporal::scale_interval)),
    formula("*(n bigint, span interval) -> interval", "span * n"),
    formula("*(n double, span interval) -> interval", "span * n"),

    scalar("/(a double, b double) -> double", numbers::divide_doubles)
        .purity(Divides)
        .help("Divides, keeping the fraction.", "7 / 2", "3.5"),
    formula("/(span interval, n double) -> interval", "span * (1 / n)"),

    scalar("//|divide(a bigint, b bigint) -> bigint", numbers::divide_integers)
        .purity(Divides)
        .help(
            "Divides integers, rounding toward zero. Other numbers are divided as by `/`.",
            "7 // 2", "3",
        ),
    scalar("//(a decimal, b decimal) -> decimal", decimals::divide)
        .purity(Divides)
        .typed_by(decimals::quotient_type),
    formula("//(a double, b double) -> double", "a / b"),

    scalar("%|mod(a bigint, b bigint) -> bigint", numbers::remainder_of_integers)
        .purity(Divides)
        .help("The remainder, with the sign of `a`.", "-7 % 3", "-1"),
    scalar("%(a decimal, b decimal) -> decimal", decimals::remainder)
        .purity(Divides)
        .typed_by(decimals::sum_type),
    scalar("%(a double, b double) -> double", numbers::remainder_of_doubles)
        .purity(Divides),

    scalar("&(a bigint, b bigint) -> bigint", |args| args.map2(|a: i64, b: i64| a & b))
        .help("Bitwise and.", "6 & 3", "2"),
    scalar("|(a bigint, b bigint) -> bigint", |args| args.map2(|a: i64, b: i64| a | b))
        .help("Bitwise or.", "6 | 3", "7"),
    scalar("xor(a bigint, b bigint) -> bigint", |args| args.map2(|a: i64, b: i64| a ^ b))
        .help("Bitwise exclusive or.", "xor(6, 3)", "5"),
    scalar("~(x bigint) -> bigint", |args| args.map1(|x: i64| !x))
        .help("Bitwise not.", "~5", "-6"),
    scalar("<<(x bigint, bits bigint) -> bigint", numbers::shift_left)
        .help("Shifts bits to the left.", "1 << 4", "16"),
    scalar(">>(x bigint, bits bigint) -> bigint", |args| args.map2(numbers::shift_right))
        .help("Shifts bits to the right.", "16 >> 2", "4"),
];
