//! The functions of the Hive dialect, with the meaning that Spark SQL gives them.
//!
//! Most are formulas over our own functions. A formula here is in our own SQL, in which
//! `hive.name(...)` calls one of these. A function that means the same in both dialects is not
//! declared again, but named in `SAME_AS_BUILTIN`.

pub mod cast;
mod collections;
mod date_pattern;
mod dates;
mod decimals;
mod general;
mod json;
mod moments;
mod numbers;
mod patterns;
mod strings;
mod urls;

use crate::declaration::Declaration;

pub use patterns::java_regex;

pub(crate) const FAMILIES: [&[Declaration]; 6] = [
    general::FUNCTIONS,
    numbers::FUNCTIONS,
    strings::FUNCTIONS,
    patterns::FUNCTIONS,
    dates::FUNCTIONS,
    collections::FUNCTIONS,
];

/// The names of our own functions that mean the same in Hive.
pub(crate) const SAME_AS_BUILTIN: &str = "\
    abs any_value approx_count_distinct array atan atan2 bit_and bit_or bit_xor bool_and bool_or \
    cardinality cbrt char_length character_length coalesce concat_ws contains corr cos cosh cot \
    count count_if covar_pop covar_samp crc32 cume_dist current_date degrees dense_rank every exp \
    first first_value flatten greatest grouping grouping_id if ifnull instr lag last last_value \
    lcase lead least length levenshtein lower map_entries map_from_entries map_keys map_values max \
    max_by md5 median min min_by mode nth_value ntile nullif nvl octet_length percent_rank pi \
    radians rank regr_intercept regr_r2 regr_slope repeat row_number sha1 sin sinh stddev \
    stddev_pop stddev_samp tan tanh translate trim ucase upper uuid var_pop var_samp variance";
