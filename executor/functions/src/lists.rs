//! Functions of lists.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, UInt32Array};
use mrsql_base::{Error, Result, time};
use mrsql_column::cast::cast;
use mrsql_column::key::keys_of;
use mrsql_column::key_table::KeyTable;
use mrsql_column::nested::{Lists, Shape};
use mrsql_column::typed::{List, Written, collect, values};
use mrsql_column::words::{Direction, Words};
use mrsql_column::{self as column, compare, indices, take};
use mrsql_planner::expr::Comparison;
use mrsql_planner::{Expr, Interval, Type};

use super::aggregates::{self, Call, Groups};
use super::general::BOUND_DIRECTLY;
use super::strings::{between, char_count};
use super::{Args, Declaration, Given, formula, partial, scalar};

const LONGEST_SERIES: usize = 10_000_000;

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    scalar("list_value|list_pack|array(elements T...) -> T[]", build).help("A list; also `[a, b]`.", "list_value(1, 2)", "[1, 2]"),
    formula("unnest(l T[]) -> T", BOUND_DIRECTLY).help("One row for each element, in a select list or in `FROM`.", "(SELECT sum(x) FROM unnest([1, 2]) AS u(x))", "3"),
    scalar("length(l T[]) -> bigint", |args| collect(args.lists(0)?.iter().map(|span| span.map(|span| span.len() as i64)))),
    scalar("list_extract|list_element|array_extract(l T[], n bigint) -> T", extract).help("An element; also `l[n]`. A negative `n` counts from the end.", "[4, 5, 6][-1]", "6"),
    formula("list_extract(s text, n bigint) -> text", "substr(s, n, 1)"),
    scalar("list_slice|array_slice(l T[], first bigint, last bigint) -> T[]", slice).help("The elements from one position to another; also `l[first:last]`.", "[4, 5, 6][2:]", "[5, 6]"),
    scalar("list_slice(s text, first bigint, last bigint) -> text", |args| args.map3(|s, first, last| {
        let kept = sliced(char_count(s), first, last);
        between(s, kept.start as i64, kept.end as i64)
    })),
    formula("list_first(l T[]) -> T", "l[1]").help("The first element.", "list_first([4, 5])", "4"),
    formula("list_last(l T[]) -> T", "l[-1]").help("The last element.", "list_last([4, 5])", "5"),
    scalar("list_position|list_indexof|array_position(l T[], element T) -> bigint", position).help("Where the element first occurs, or NULL.", "list_position([4, 5], 5)", "2"),
    formula("list_contains|list_has|array_contains|array_has(l T[], element T) -> boolean",
        "CASE WHEN l IS NOT NULL AND element IS NOT NULL THEN list_position(l, element) IS NOT NULL END").help("Whether the element occurs.", "list_contains([4, 5], 6)", "false"),
    formula("list_has_any|array_has_any(a T[], b T[]) -> boolean", "len(list_intersect(a, b)) > 0").help("Whether the lists share an element.", "list_has_any([1, 2], [2, 3])", "true"),
    formula("list_has_all|array_has_all(a T[], b T[]) -> boolean", "len(list_intersect(b, a)) = list_unique(b)").help("Whether `a` has every element of `b`.", "list_has_all([1, 2], [2])", "true"),
    formula("list_intersect|array_intersect(a T[], b T[]) -> T[]", "CASE WHEN b IS NOT NULL THEN list_distinct(list_filter(a, lambda x: list_contains(b, x))) END")
        .help("The elements that both have.", "list_intersect([1, 2], [2, 3])", "[2]"),
    formula("list_concat|list_cat|array_concat|array_cat(a T[], b T[]) -> T[]", "flatten([a, b])").help("Joins lists. NULL counts as empty.", "list_concat([1], [2])", "[1, 2]"),
    formula("list_append|array_append(l T[], element T) -> T[]", "list_concat(l, [element])").help("Adds an element at the end.", "list_append([1], 2)", "[1, 2]"),
    formula("list_prepend|array_prepend(element T, l T[]) -> T[]", "list_concat([element], l)").help("Adds an element at the start.", "list_prepend(0, [1])", "[0, 1]"),
    scalar("flatten(l T[][]) -> T[]", flatten).help("Joins a list of lists.", "flatten([[1], [2, 3]])", "[1, 2, 3]"),
    scalar("list_reverse|array_reverse(l T[]) -> T[]", |args| args.lists(0)?.pick(|_, span, out| add(out, span.rev()))).help("The elements in reverse.", "list_reverse([1, 2])", "[2, 1]"),
    partial("list_sort|array_sort(l T[], direction text?, nulls text?) -> T[]", sort).help("Sorts, `'ASC'` or `'DESC'`, with `'NULLS LAST'` or `'NULLS FIRST'`.", "list_sort([3, NULL, 1])", "[1, 3, NULL]"),
    formula("list_reverse_sort|array_reverse_sort(l T[]) -> T[]", "list_sort(l, 'DESC')").help("Sorts descending.", "list_reverse_sort([1, 3])", "[3, 1]"),
    scalar("list_distinct|array_distinct(l T[]) -> T[]", distinct).help("Each element once, without NULL.", "list_sort(list_distinct([2, 1, 2, NULL]))", "[1, 2]"),
    formula("list_unique|array_unique(l T[]) -> bigint", "len(list_distinct(l))").help("How many distinct elements there are.", "list_unique([2, 1, 2])", "2"),
    formula("list_transform|list_apply|array_transform|apply(l T[], results U[]) -> U[]", "results")
        .help("Applies a lambda to each element. A second parameter is its position.", "list_transform([1, 2], lambda x: x * 10)", "[10, 20]"),
    scalar("list_filter|array_filter|filter|list_where(l T[], tests boolean[]) -> T[]", filter).help("The elements for which a lambda is true.", "list_filter([1, 2, 3], lambda x: x > 1)", "[2, 3]"),
    formula("_any_true(tests boolean[]) -> boolean", "list_contains(tests, true) OR (list_count(tests) < len(tests) AND NULL)"),
    scalar("array_to_string|list_string_agg(l any, separator text?) -> text", join).typed_by(|args| element_type(args).map(|_| Type::Text))
        .help("Joins the elements that are not NULL.", "array_to_string([1, 2], '-')", "1-2"),
    formula("list_aggregate|list_aggr(l T[], name text, more any...) -> any", BOUND_DIRECTLY).help("Calls `list_<name>`.", "list_aggregate([1, 2], 'sum')", "3"),
    formula("list_count(l T[]) -> bigint", "len(list_filter(l, lambda x: x IS NOT NULL))").help("How many elements are not NULL.", "list_count([1, NULL])", "1"),
    scalar("list_sum(l any) -> decimal", |args| fold(args, aggregates::sum)).typed_by(sum_type).help("The sum of the elements.", "list_sum([1.5, 2])", "3.5"),
    formula("list_avg(l T[]) -> double", "list_sum(l) / list_count(l)").help("The mean of the elements.", "list_avg([1, 2])", "1.5"),
    scalar("list_min(l T[]) -> T", |args| fold(args, aggregates::min)).help("The least element.", "list_min([4, 2])", "2"),
    scalar("list_max(l T[]) -> T", |args| fold(args, aggregates::max)).help("The greatest element.", "list_max([4, 2])", "4"),
    formula("range(stop bigint) -> bigint[]", "range(0, stop)").help("A series that stops short of its end. In `FROM`, its rows.", "range(1, 7, 2)", "[1, 3, 5]"),
    partial("range(start bigint, stop bigint, step bigint?) -> bigint[]", |args| numbers(args, false)),
    partial("range(start timestamp, stop timestamp, step interval) -> timestamp[]", |args| moments(args, false)),
    partial("range(start timestamptz, stop timestamptz, step interval) -> timestamptz[]", |args| moments(args, false)),
    formula("generate_series(stop bigint) -> bigint[]", "generate_series(0, stop)").help("A series that includes its end. In `FROM`, its rows.", "generate_series(1, 7, 2)", "[1, 3, 5, 7]"),
    partial("generate_series(start bigint, stop bigint, step bigint?) -> bigint[]", |args| numbers(args, true)),
    partial("generate_series(start timestamp, stop timestamp, step interval) -> timestamp[]", |args| moments(args, true)),
    partial("generate_series(start timestamptz, stop timestamptz, step interval) -> timestamptz[]", |args| moments(args, true)),
];

fn add(out: &mut Vec<u32>, positions: impl Iterator<Item = usize>) -> Option<()> {
    out.extend(positions.map(|at| at as u32));
    Some(())
}

fn build(args: &Args) -> Result<ArrayRef> {
    let (columns, mut shape) = (args.columns()?, Shape::new(args.rows));
    (0..args.rows).try_for_each(|_| shape.push(columns.len()))?;
    if columns.is_empty() {
        return Ok(shape.around(column::nulls(&Type::Null, 0)));
    }
    let places: Vec<_> = (0..args.rows)
        .flat_map(|row| (0..columns.len()).map(move |at| (at, row)))
        .collect();
    Ok(shape.around(arrow::compute::interleave(
        &columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        &places,
    )?))
}

fn extract(args: &Args) -> Result<ArrayRef> {
    let (lists, positions) = (args.lists(0)?, args.reader::<i64>(1));
    let chosen = lists
        .iter()
        .enumerate()
        .map(|(row, span)| match positions(row)? {
            0 => None,
            position @ 1.. => span?.nth(position as usize - 1),
            position => span?.nth_back(position.unsigned_abs() as usize - 1),
        });
    take(
        &lists.elements,
        &chosen
            .map(|at| at.map(|at| at as u32))
            .collect::<UInt32Array>(),
    )
}

fn sliced(length: usize, first: i64, last: i64) -> Range<usize> {
    let from_start = |position: i64| {
        if position < 0 {
            length as i64 + position + 1
        } else {
            position
        }
    };
    let end = from_start(last).clamp(0, length as i64);
    (from_start(first) - 1).clamp(0, end) as usize..end as usize
}

fn slice(args: &Args) -> Result<ArrayRef> {
    let (firsts, lasts) = (args.reader::<i64>(1), args.reader::<i64>(2));
    args.lists(0)?.pick(|row, span, out| {
        add(
            out,
            sliced(span.len(), firsts(row)?, lasts(row)?).map(|at| span.start + at),
        )
    })
}

/// For each list, the position among all elements of its first one that equals the row's `wanted`.
pub fn find(lists: &Lists, elements: &ArrayRef, wanted: &ArrayRef) -> Result<Vec<Option<usize>>> {
    let wanted = take(wanted, &indices(lists.owners()))?;
    let equal = compare(
        &elements.clone().into(),
        Comparison::NotDistinct,
        &wanted.into(),
    )?;
    Ok(lists
        .iter()
        .map(|span| span?.find(|at| equal.value(*at)))
        .collect())
}

fn position(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let found = find(&lists, &lists.elements, &args.column(1)?)?;
    collect(
        lists
            .iter()
            .zip(found)
            .map(|(span, at)| Some((at? - span?.start + 1) as i64)),
    )
}

fn flatten(args: &Args) -> Result<ArrayRef> {
    let outer = args.lists(0)?;
    let inner = Lists::of(&outer.elements);
    Lists {
        elements: inner.elements.clone(),
        ..outer
    }
    .pick(|_, span, out| add(out, span.filter_map(|at| inner.get(at)).flatten()))
}

fn filter(args: &Args) -> Result<ArrayRef> {
    let tests = args.lists(1)?;
    let truths = tests.elements.as_boolean();
    args.lists(0)?.pick(|row, span, out| {
        add(
            out,
            span.zip(tests.get(row)?)
                .filter(|(_, at)| truths.is_valid(*at) && truths.value(*at))
                .map(|(at, _)| at),
        )
    })
}

fn owners(lists: &Lists) -> ArrayRef {
    std::sync::Arc::new(Int64Array::from_iter_values(
        lists.owners().into_iter().map(i64::from),
    ))
}

fn sort(args: &Args) -> Result<ArrayRef> {
    let mut direction = Direction::default();
    for word in (1..args.values.len()).filter_map(|at| args.reader::<&str>(at)(0)) {
        match word.to_uppercase().as_str() {
            _ if args.values[1..].iter().any(|arg| !arg.constant) => {
                return Err(Error::sql("the order of list_sort must be a constant"));
            }
            "ASC" | "NULLS LAST" => {}
            "DESC" => direction.descending = true,
            "NULLS FIRST" => direction.nulls_first = true,
            _ => {
                return Err(Error::sql(
                    "the order of list_sort is 'ASC' or 'DESC', then 'NULLS FIRST' or 'NULLS LAST'",
                ));
            }
        }
    }
    let lists = args.lists(0)?;
    let sorted = Words::new(
        [
            (&owners(&lists), Direction::default()),
            (&lists.elements, direction),
        ],
        lists.elements.len(),
    )?
    .sort();
    Ok(lists.around(take(&lists.elements, &indices(sorted.rows))?))
}

pub fn distinct_in(lists: &Lists, elements: &ArrayRef) -> Result<Vec<bool>> {
    let mut table = KeyTable::default();
    let numbers = table.insert(
        &keys_of(&[owners(lists), elements.clone()])?,
        elements.len(),
    );
    let mut seen = vec![false; table.len()];
    Ok(numbers
        .iter()
        .enumerate()
        .map(|(at, number)| {
            !std::mem::replace(&mut seen[*number as usize], true) && elements.is_valid(at)
        })
        .collect())
}

fn distinct(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let is_first = distinct_in(&lists, &lists.elements)?;
    lists.pick(|_, span, out| add(out, span.filter(|at| is_first[*at])))
}

fn element_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    args[0].ty.element().ok_or_else(|| {
        mrsql_planner::Error::mistyped(format!("{} is {}, not a list", args[0], args[0].ty))
    })
}

fn sum_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    match element_type(args)? {
        element if element.is_float() => Ok(Type::Double),
        element if element.is_number() || element == Type::Null => {
            Ok(Type::Decimal(Type::MAX_PRECISION, element.scale()))
        }
        other => Err(mrsql_planner::Error::mistyped(format!(
            "a list of {other} has no sum"
        ))),
    }
}

/// Aggregates each list as a group.
fn fold(args: &Args, aggregate: fn(&Call) -> Box<dyn aggregates::Accumulator>) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let mut accumulator = aggregate(&Call {
        types: args.types[0].element().into_iter().collect(),
        result: args.result.clone(),
    });
    accumulator.update(
        Groups {
            ids: &lists.owners(),
            count: args.rows,
        },
        std::slice::from_ref(&lists.elements),
    )?;
    let results = accumulator.finish(args.rows)?;
    Ok(arrow::compute::nullif(
        &results,
        &arrow::compute::is_null(&args.column(0)?)?,
    )?)
}

fn join(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let texts = cast(
        &lists.elements,
        &args.types[0].element().unwrap_or(Type::Null),
        &Type::Text,
        args.clock,
    )?;
    let texts: &Vec<Option<&str>> = &values(&texts).collect();
    let separators = (args.values.len() > 1).then(|| args.reader::<&str>(1));
    collect(lists.iter().enumerate().map(|(row, span)| {
        let (span, separator) = (
            span?,
            separators
                .as_ref()
                .map_or(Some(","), |separators| separators(row))?,
        );
        Some(Written(move |out: &mut String| {
            texts[span]
                .iter()
                .flatten()
                .enumerate()
                .for_each(|(at, text)| out.extend([if at > 0 { separator } else { "" }, text]));
            Ok(())
        }))
    }))
}

fn series(
    start: i64,
    stop: i64,
    direction: i64,
    inclusive: bool,
    next: impl Fn(i64) -> Option<i64>,
) -> Result<List<Vec<i64>>> {
    let before_stop = |value: &i64| {
        direction != 0 && (stop.cmp(value) as i64 == direction || (inclusive && *value == stop))
    };
    let all: Vec<i64> = std::iter::successors(Some(start), |value| next(*value))
        .take_while(before_stop)
        .take(LONGEST_SERIES + 1)
        .collect();
    if all.len() > LONGEST_SERIES {
        Err(Error::resources(format!(
            "a series has more than {LONGEST_SERIES} elements"
        )))
    } else {
        Ok(List(all))
    }
}

fn numbers(args: &Args, inclusive: bool) -> Result<ArrayRef> {
    args.map3(|start, stop, Given(step): Given<i64>| {
        let step = step.unwrap_or(1);
        series(start, stop, step.signum(), inclusive, |value| {
            value.checked_add(step)
        })
    })
}

fn moments(args: &Args, inclusive: bool) -> Result<ArrayRef> {
    args.map3(|start, stop, step: i128| {
        series(
            start,
            stop,
            step.signum() as i64,
            inclusive,
            |moment| match args.types[0] {
                Type::TimestampTz => args.clock.add_interval(moment, Interval::unpack(step)),
                _ => time::add_interval(moment, Interval::unpack(step)),
            },
        )
    })
}
