//! The table of functions of lists.
//!
//! The binder applies a lambda itself, so that `list_transform` and `list_filter` get a list of its
//! results.

use super::series::End::{Excluded, Included};
use super::{elements, folding, searching, series, sorting};
use crate::builtin::strings::join_elements;
use crate::declaration::{BOUND_DIRECTLY, Declaration, fallible, formula, scalar};

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    scalar("list_value|list_pack|array(elements T...) -> T[]", elements::build)
        .help("A list; also `[a, b]`.", "list_value(1, 2)", "[1, 2]"),
    formula("unnest(l T[]) -> T", BOUND_DIRECTLY)
        .help(
            "One row for each element, in a select list or in `FROM`.",
            "(SELECT sum(x) FROM unnest([1, 2]) AS u(x))", "3",
        ),
    scalar("length(l T[]) -> bigint", elements::length),
    scalar("list_extract|list_element|array_extract(l T[], n bigint) -> T", elements::extract)
        .help("An element; also `l[n]`. A negative `n` counts from the end.", "[4, 5, 6][-1]", "6"),
    formula("list_extract(s text, n bigint) -> text", "substr(s, n, 1)"),
    scalar("list_slice|array_slice(l T[], first bigint, last bigint) -> T[]", elements::slice)
        .help(
            "The elements from one position to another; also `l[first:last]`.",
            "[4, 5, 6][2:]", "[5, 6]",
        ),
    scalar(
        "list_slice(s text, first bigint, last bigint) -> text",
        |args| args.map3(elements::slice_text),
    ),
    formula("list_first(l T[]) -> T", "l[1]")
        .help("The first element.", "list_first([4, 5])", "4"),
    formula("list_last(l T[]) -> T", "l[-1]")
        .help("The last element.", "list_last([4, 5])", "5"),
    scalar(
        "list_position|list_indexof|array_position(l T[], element T) -> bigint",
        searching::position,
    )
    .help("Where the element first occurs, or NULL.", "list_position([4, 5], 5)", "2"),
    formula(
        "list_contains|list_has|array_contains|array_has(l T[], element T) -> boolean",
        "CASE WHEN l IS NOT NULL AND element IS NOT NULL THEN list_position(l, element) IS NOT \
         NULL END",
    )
    .help("Whether the element occurs.", "list_contains([4, 5], 6)", "false"),
    formula("list_has_any|array_has_any(a T[], b T[]) -> boolean", "len(list_intersect(a, b)) > 0")
        .help("Whether the lists share an element.", "list_has_any([1, 2], [2, 3])", "true"),
    formula(
        "list_has_all|array_has_all(a T[], b T[]) -> boolean",
        "len(list_intersect(b, a)) = list_unique(b)",
    )
    .help("Whether `a` has every element of `b`.", "list_has_all([1, 2], [2])", "true"),
    formula(
        "list_intersect|array_intersect(a T[], b T[]) -> T[]",
        "CASE WHEN b IS NOT NULL THEN list_distinct(list_filter(a, lambda x: list_contains(b, \
         x))) END",
    )
    .help("The elements that both have.", "list_intersect([1, 2], [2, 3])", "[2]"),
    formula("list_concat|list_cat|array_concat|array_cat(a T[], b T[]) -> T[]", "flatten([a, b])")
        .help("Joins lists. NULL counts as empty.", "list_concat([1], [2])", "[1, 2]"),
    formula("list_append|array_append(l T[], element T) -> T[]", "list_concat(l, [element])")
        .help("Adds an element at the end.", "list_append([1], 2)", "[1, 2]"),
    formula("list_prepend|array_prepend(element T, l T[]) -> T[]", "list_concat([element], l)")
        .help("Adds an element at the start.", "list_prepend(0, [1])", "[0, 1]"),
    scalar("flatten(l T[][]) -> T[]", elements::flatten)
        .help("Joins a list of lists.", "flatten([[1], [2, 3]])", "[1, 2, 3]"),
    scalar("list_reverse|array_reverse(l T[]) -> T[]", elements::reverse)
        .help("The elements in reverse.", "list_reverse([1, 2])", "[2, 1]"),
    fallible("list_sort|array_sort(l T[], direction text?, nulls text?) -> T[]", sorting::sort)
        .help(
            "Sorts, `'ASC'` or `'DESC'`, with `'NULLS LAST'` or `'NULLS FIRST'`.",
            "list_sort([3, NULL, 1])", "[1, 3, NULL]",
        ),
    formula("list_reverse_sort|array_reverse_sort(l T[]) -> T[]", "list_sort(l, 'DESC')")
        .help("Sorts descending.", "list_reverse_sort([1, 3])", "[3, 1]"),
    scalar("list_distinct|array_distinct(l T[]) -> T[]", searching::distinct)
        .help(
            "Each element once, without NULL.",
            "list_sort(list_distinct([2, 1, 2, NULL]))", "[1, 2]",
        ),
    formula("list_unique|array_unique(l T[]) -> bigint", "len(list_distinct(l))")
        .help("How many distinct elements there are.", "list_unique([2, 1, 2])", "2"),
    formula(
        "list_transform|list_apply|array_transform|apply(l T[], results U[]) -> U[]",
        "results",
    )
    .help(
        "Applies a lambda to each element. A second parameter is its position.",
        "list_transform([1, 2], lambda x: x * 10)", "[10, 20]",
    ),
    scalar(
        "list_filter|array_filter|filter|list_where(l T[], tests boolean[]) -> T[]",
        elements::filter,
    )
    .help(
        "The elements for which a lambda is true.",
        "list_filter([1, 2, 3], lambda x: x > 1)", "[2, 3]",
    ),
    formula(
        "_any_true(tests boolean[]) -> boolean",
        "list_contains(tests, true) OR (list_count(tests) < len(tests) AND NULL)",
    ),
    scalar("array_to_string|list_string_agg(l any, separator text?) -> text", join_elements)
        .typed_by(folding::joined_type)
        .help("Joins the elements that are not NULL.", "array_to_string([1, 2], '-')", "1-2"),
    formula("list_aggregate|list_aggr(l T[], name text, more any...) -> any", BOUND_DIRECTLY)
        .help("Calls `list_<name>`.", "list_aggregate([1, 2], 'sum')", "3"),
    formula("list_count(l T[]) -> bigint", "len(list_filter(l, lambda x: x IS NOT NULL))")
        .help("How many elements are not NULL.", "list_count([1, NULL])", "1"),
    scalar("list_sum(l any) -> decimal", folding::sum)
        .typed_by(folding::sum_type)
        .help("The sum of the elements.", "list_sum([1.5, 2])", "3.5"),
    formula("list_avg(l T[]) -> double", "list_sum(l) / list_count(l)")
        .help("The mean of the elements.", "list_avg([1, 2])", "1.5"),
    scalar("list_min(l T[]) -> T", folding::min)
        .help("The least element.", "list_min([4, 2])", "2"),
    scalar("list_max(l T[]) -> T", folding::max)
        .help("The greatest element.", "list_max([4, 2])", "4"),
    formula("range(stop bigint) -> bigint[]", "range(0, stop)")
        .help(
            "A series that stops short of its end. In `FROM`, its rows.",
            "range(1, 7, 2)", "[1, 3, 5]",
        ),
    fallible(
        "range(start bigint, stop bigint, step bigint?) -> bigint[]",
        |args| series::integers(args, Excluded),
    ),
    fallible(
        "range(start timestamp, stop timestamp, step interval) -> timestamp[]",
        |args| series::timestamps(args, Excluded),
    ),
    fallible(
        "range(start timestamptz, stop timestamptz, step interval) -> timestamptz[]",
        |args| series::timestamps(args, Excluded),
    ),
    formula("generate_series(stop bigint) -> bigint[]", "generate_series(0, stop)")
        .help(
            "A series that includes its end. In `FROM`, its rows.",
            "generate_series(1, 7, 2)", "[1, 3, 5, 7]",
        ),
    fallible(
        "generate_series(start bigint, stop bigint, step bigint?) -> bigint[]",
        |args| series::integers(args, Included),
    ),
    fallible(
        "generate_series(start timestamp, stop timestamp, step interval) -> timestamp[]",
        |args| series::timestamps(args, Included),
    ),
    fallible(
        "generate_series(start timestamptz, stop timestamptz, step interval) -> timestamptz[]",
        |args| series::timestamps(args, Included),
    ),
];
