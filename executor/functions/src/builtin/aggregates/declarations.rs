//! The table of aggregate functions.
//!
//! Many are formulas over a few others: `avg` is a sum and a count, so it combines because they do.

use super::monoid::operator;
use super::{collect, count, moments, pick, quantile, sketch, sum};
use crate::declaration::{
    BOUND_DIRECTLY, Declaration, combining, composed, formula, holistic, scalar,
};

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    combining("count|count_star(x any?) -> bigint", count::count)
        .help("How many values are not NULL; `count(*)` counts rows.", "count(DISTINCT x)", "3"),
    composed("count_if|countif(test boolean) -> bigint", "count(CASE WHEN test THEN test END)")
        .help("How many are true.", "count_if(x > 1)", "3"),
    combining("sum|fsum(x decimal) -> decimal", sum::sum)
        .typed_by(sum::exact_sum_type)
        .help("The sum: exact for integers and decimals, compensated for doubles.", "sum(x)", "12"),
    combining("sum(x bigint) -> hugeint", sum::sum),
    combining("sum(x double) -> double", sum::sum),
    combining("sum(x interval) -> interval", sum::sum),
    composed("sum(x boolean) -> hugeint", "sum(x::BIGINT)"),
    composed("avg|mean|favg(x bigint) -> double", "sum(x) / count(x)")
        .help("The mean. For a decimal of more than 15 digits it is a decimal.", "avg(x)", "3.0"),
    combining("avg(x decimal) -> double", sum::decimal_mean)
        .typed_by(sum::decimal_mean_type),
    composed("avg(x double) -> double", "sum(x) / count(x)"),
    composed("avg(x interval) -> interval", "sum(x) / count(x)"),
    composed(
        "avg(x timestamp) -> timestamp",
        "make_timestamp((sum(epoch_us(x)) // count(x))::BIGINT)",
    ),
    combining("product(x double) -> double", |_| operator(|a: f64, b| a * b))
        .help("The product.", "product(x)", "28.0"),
    composed("geomean(x double) -> double", "exp(avg(ln(x)))")
        .help("The geometric mean.", "round(geomean(x), 2)", "2.3"),
    combining("min(x O) -> O", pick::min)
        .help("The least value, or a list of the `n` least.", "min(k)", "a"),
    composed(
        "min(x O, n bigint) -> O[]",
        "list_slice(list_sort(list_filter(list(x), lambda v: v IS NOT NULL)), 1, n)",
    ),
    combining("max(x O) -> O", pick::max)
        .help("The greatest value, or a list of the `n` greatest.", "max(x)", "7"),
    composed(
        "max(x O, n bigint) -> O[]",
        "list_slice(list_reverse_sort(list_filter(list(x), lambda v: v IS NOT NULL)), 1, n)",
    ),
    combining("arg_min|argmin|min_by(value T, rank O) -> T", pick::arg_min)
        .help("The value in a row where `rank` is least.", "arg_min(k, x)", "a"),
    combining("arg_max|argmax|max_by(value T, rank O) -> T", pick::arg_max)
        .help("The value in a row where `rank` is greatest.", "arg_max(k, x)", "d"),
    combining("any_value(x T) -> T", pick::any_value)
        .order_sensitive()
        .help("One of the values.", "any_value(x ORDER BY k)", "1"),
    holistic("first|arbitrary(x T) -> T", pick::first)
        .order_sensitive()
        .help("The first value, NULL or not.", "first(k ORDER BY x DESC)", "d"),
    holistic("last(x T) -> T", pick::last)
        .order_sensitive()
        .help("The last value, NULL or not.", "last(k)", "d"),
    composed("bool_and|every(test boolean) -> boolean", "min(test)")
        .help("Whether all are true.", "bool_and(x > 1)", "false"),
    composed("bool_or(test boolean) -> boolean", "max(test)")
        .help("Whether any is true.", "bool_or(x > 1)", "true"),
    combining("bit_and(x bigint) -> bigint", |_| operator(|a: i64, b| a & b))
        .help("Bitwise and.", "bit_and(x)", "0"),
    combining("bit_or(x bigint) -> bigint", |_| operator(|a: i64, b| a | b))
        .help("Bitwise or.", "bit_or(x)", "7"),
    combining("bit_xor(x bigint) -> bigint", |_| operator(|a: i64, b| a ^ b))
        .help("Bitwise exclusive or.", "bit_xor(x)", "6"),
    combining("var_samp|variance(x double) -> double", moments::sample_variance)
        .help("The sample variance.", "round(var_samp(x), 2)", "7.33"),
    combining("var_pop(x double) -> double", moments::population_variance)
        .help("The population variance.", "var_pop(x)", "5.5"),
    composed("stddev_samp|stddev(x double) -> double", "sqrt(var_samp(x))")
        .help("The sample standard deviation.", "round(stddev(x), 2)", "2.71"),
    composed("stddev_pop(x double) -> double", "sqrt(var_pop(x))")
        .help("The population standard deviation.", "round(stddev_pop(x), 2)", "2.35"),
    combining("covar_samp(y double, x double) -> double", moments::sample_covariance)
        .help("The sample covariance.", "round(covar_samp(x, -x), 2)", "-7.33"),
    combining("covar_pop(y double, x double) -> double", moments::population_covariance)
        .help("The population covariance.", "covar_pop(x, -x)", "-5.5"),
    combining("corr(y double, x double) -> double", moments::correlation)
        .help("The correlation coefficient.", "round(corr(x, -x), 2)", "-1.0"),
    combining("regr_slope(y double, x double) -> double", moments::slope)
        .help("The slope of the least-squares line.", "round(regr_slope(2 * x + 1, x), 2)", "2.0"),
    combining("regr_intercept(y double, x double) -> double", moments::intercept)
        .help("Where that line meets the y axis.", "round(regr_intercept(2 * x + 1, x), 2)", "1.0"),
    composed("regr_count(y double, x double) -> bigint", "count(y + x)")
        .help("How many pairs have no NULL.", "regr_count(x, x)", "4"),
    composed("regr_avgx(y double, x double) -> double", "avg(CASE WHEN y IS NOT NULL THEN x END)")
        .help("The mean of `x` over those pairs.", "regr_avgx(1, x)", "3.0"),
    composed("regr_avgy(y double, x double) -> double", "regr_avgx(x, y)")
        .help("The mean of `y` over those pairs.", "regr_avgy(1, x)", "1.0"),
    combining("regr_r2(y double, x double) -> double", moments::explained_share)
        .help(
            "The share of variance that the line explains.",
            "round(regr_r2(2 * x, x), 2)", "1.0",
        ),
    composed("median(x double) -> double", "quantile_cont(x, 0.5)")
        .help("The middle value, between two if need be.", "median(x)", "2.0"),
    composed("median(x timestamp) -> timestamp", "quantile_cont(x, 0.5)"),
    composed("median(x interval) -> interval", "INTERVAL 1 SECOND * median(epoch(x))"),
    composed("median(x text) -> text", "quantile_disc(x, 0.5)"),
    holistic(
        "quantile_cont|percentile_cont(x double, share double) -> double",
        quantile::continuous,
    )
    .typed_by(quantile::result_type)
    .help(
        "The exact quantile, interpolated. A list of shares gives a list.",
        "quantile_cont(x, [0.25, 0.75])", "[1.75, 3.25]",
    ),
    holistic("quantile_cont(x double, shares double[]) -> double[]", quantile::continuous)
        .typed_by(quantile::result_type),
    composed(
        "quantile_cont(x timestamp, share double) -> timestamp",
        "make_timestamp(quantile_cont(epoch_us(x), share)::BIGINT)",
    ),
    holistic("quantile_disc|quantile|percentile_disc(x O, share double) -> O", quantile::discrete)
        .typed_by(quantile::result_type)
        .help(
            "The exact quantile, as one of the values.",
            "percentile_disc(0.75) WITHIN GROUP (ORDER BY x)", "2",
        ),
    holistic("quantile_disc(x O, shares double[]) -> O[]", quantile::discrete)
        .typed_by(quantile::result_type),
    scalar("_from_top(share double) -> double", |args| args.map1(|share: f64| -share)),
    scalar("_from_top(shares double[]) -> double[]", quantile::negated_shares),
    composed("approx_quantile|percentile_approx(x O, share any) -> O", "quantile_disc(x, share)")
        .help("`quantile_disc`.", "approx_quantile(x, 0.5)", "2"),
    composed("approx_count_distinct(x any) -> bigint", "coalesce(_sketch(x), 0)")
        .help(
            "How many distinct values there are: exact up to 512, and within about 2% above.",
            "approx_count_distinct(x)", "3",
        ),
    combining("_sketch(x any) -> bigint", sketch::distinct_count),
    holistic("mode(x T) -> T", collect::mode)
        .order_sensitive()
        .help("The commonest value, or the first of those.", "mode(x)", "2"),
    holistic("histogram(x T) -> map<T;bigint>", collect::histogram)
        .help("How often each value occurs.", "histogram(x)", "{1=1, 2=2, 7=1}"),
    holistic("list|array_agg(x T) -> T[]", collect::list)
        .order_sensitive()
        .help("The values, NULLs included.", "list(k ORDER BY x DESC, k)", "[d, b, c, a]"),
    composed("string_agg|group_concat|listagg(x any) -> text", "string_agg(x, ',')")
        .help(
            "Joins the values with a separator, or a comma.",
            "string_agg(k, '-' ORDER BY k)", "a-b-c-d",
        ),
    composed("string_agg(x any, separator text) -> text", "_string_agg(x::TEXT, separator)"),
    composed("json_group_array(x any) -> json", "to_json(list(x))")
        .help("The values as a JSON array.", "json_group_array(x ORDER BY k)", "[1,2,2,7]"),
    composed(
        "json_group_object(key any, x any) -> json",
        "('{' || string_agg(to_json(key::TEXT) || ':' || coalesce(to_json(x), 'null'), ',') || \
         '}')::JSON",
    )
    .help(
        "The pairs as a JSON object.",
        "json_group_object(k, x ORDER BY k)", r#"{"a":1,"b":2,"c":2,"d":7}"#,
    ),
    holistic("_string_agg(x text, separator text) -> text", collect::string_agg)
        .order_sensitive(),
    formula("grouping|grouping_id(first any, rest any...) -> bigint", BOUND_DIRECTLY)
        .help(
            "With grouping sets, one bit for each argument, set where the row's set leaves it out.",
            "(SELECT max(g) FROM (SELECT grouping(k, x) AS g FROM t GROUP BY ROLLUP (k, x)))", "3",
        ),
];
