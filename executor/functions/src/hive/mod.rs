//! The functions of the Hive dialect, with the meaning that Spark SQL gives them. A formula here is in our own SQL, in
//! which `hive.name(...)` calls one of these.

pub mod cast;
mod collections;
mod date_pattern;
mod dates;
mod moments;
mod numbers;
mod patterns;
mod strings;

use super::general::BOUND_DIRECTLY;
use super::{Declaration, formula, scalar};
use crate::hive::cast::cast;

pub use patterns::java_regex;

pub(crate) const FAMILIES: [&[Declaration]; 6] = [
    GENERAL,
    numbers::FUNCTIONS,
    strings::FUNCTIONS,
    patterns::FUNCTIONS,
    dates::FUNCTIONS,
    collections::FUNCTIONS,
];

/// Our own functions that mean the same there.
pub const SAME: &str = "abs any_value approx_count_distinct array atan atan2 bit_and bit_or bit_xor bool_and bool_or \
    cardinality cbrt char_length character_length coalesce concat_ws contains corr cos cosh cot count count_if covar_pop \
    covar_samp crc32 cume_dist current_date degrees dense_rank every exp first first_value flatten greatest grouping \
    grouping_id if ifnull instr lag last last_value lcase lead least length levenshtein lower map_entries \
    map_from_entries map_keys map_values max max_by md5 median min min_by mode nth_value ntile nullif nvl octet_length \
    percent_rank pi radians rank regr_intercept regr_r2 regr_slope repeat row_number sha1 sin sinh stddev stddev_pop \
    stddev_samp tan tanh translate trim ucase upper uuid var_pop var_samp variance";

#[rustfmt::skip]
const GENERAL: &[Declaration] = &[
    scalar("_cast(value any, example any) -> any", |args| cast(&args.column(0)?, args.types[0], args.result, args.clock))
        .typed_by(|args| Ok(args[1].ty.clone())),
    formula("nvl2(test any, yes T, no T) -> T", "CASE WHEN test IS NULL THEN no ELSE yes END"),
    formula("isnull(x any) -> boolean", "x IS NULL"),
    formula("isnotnull(x any) -> boolean", "x IS NOT NULL"),
    formula("raise_error(message text) -> any", "error(message)"),
    formula("assert_true(test boolean) -> any", "CASE WHEN test THEN NULL ELSE error('assert_true failed') END"),
    formula("concat(first any, rest any...) -> any", BOUND_DIRECTLY),
    formula("printf|format_string(format text, values any...) -> text", BOUND_DIRECTLY),
    formula("map(keys_and_values any...) -> any", BOUND_DIRECTLY),
    formula("struct(first any, rest any...) -> struct", BOUND_DIRECTLY),
    formula("named_struct(name text, value any, rest any...) -> struct", BOUND_DIRECTLY),
];
