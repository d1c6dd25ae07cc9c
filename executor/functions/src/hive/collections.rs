//! Arrays, which count from 0, and maps.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::is_not_null;
use mrsql_base::{Error, Result};
use mrsql_column::nested::{self, Lists};
use mrsql_column::take;
use mrsql_column::typed::values;
use mrsql_planner::Type;

use crate::aggregates::composed;
use crate::{Args, Declaration, formula, scalar};

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    formula("get|list_extract(l T[], n bigint) -> T", "l[CASE WHEN n >= 0 THEN n + 1 END]"),
    formula("element_at(l T[], n bigint) -> T", "l[n]"),
    formula("element_at(m map<K;V>, wanted K) -> V", "m[wanted]"),
    formula("size(l T[]) -> bigint", "coalesce(len(l), -1)"),
    formula("size(m map<K;V>) -> bigint", "coalesce(cardinality(m), -1)"),
    formula("array_size(l T[]) -> bigint", "len(l)"),
    formula("array_contains(l T[], wanted T) -> boolean",
        "CASE WHEN wanted IS NULL THEN NULL WHEN list_contains(l, wanted) THEN true WHEN list_count(l) = len(l) THEN false END"),
    formula("array_position(l T[], wanted T) -> bigint", "CASE WHEN l IS NOT NULL AND wanted IS NOT NULL THEN coalesce(list_position(l, wanted), 0) END"),
    formula("sort_array(l T[]) -> T[]", "list_transform(list_sort(list_transform(l, lambda e: (e IS NOT NULL, hive._ranked(e), e))), lambda ranked: ranked[3])"),
    formula("sort_array(l T[], rises boolean) -> T[]", "CASE WHEN rises THEN hive.sort_array(l) ELSE list_reverse(hive.sort_array(l)) END"),
    scalar("_ranked(x any) -> any", |args| ranked(&args.column(0)?, args.types[0])).typed_by(|args| Ok(ranked_type(&args[0].ty))),
    formula("array_sort(l T[]) -> T[]", "list_sort(l)"),
    formula("array_distinct(l T[]) -> T[]", "list_filter(l, lambda e, i: list_position(l, e) = i)"),
    formula("array_union(a T[], b T[]) -> T[]", "hive.array_distinct(a || b)"),
    formula("array_intersect(a T[], b T[]) -> T[]", "CASE WHEN b IS NOT NULL THEN list_filter(hive.array_distinct(a), lambda e: list_position(b, e) > 0) END"),
    formula("array_except(a T[], b T[]) -> T[]", "CASE WHEN b IS NOT NULL THEN list_filter(hive.array_distinct(a), lambda e: list_position(b, e) IS NULL) END"),
    formula("array_remove(l T[], unwanted T) -> T[]", "CASE WHEN unwanted IS NOT NULL THEN list_filter(l, lambda e: e IS DISTINCT FROM unwanted) END"),
    formula("array_max(l T[]) -> T", "list_last(hive.sort_array(l))"),
    formula("array_min(l T[]) -> T", "list_first(hive.sort_array(list_filter(l, lambda e: e IS NOT NULL)))"),
    formula("array_join(l text[], separator text) -> text", "CASE WHEN l IS NOT NULL AND separator IS NOT NULL THEN coalesce(array_to_string(l, separator), '') END"),
    formula("array_join(l text[], separator text, missing text) -> text", "hive.array_join(list_transform(l, lambda e: coalesce(e, missing)), separator)"),
    formula("slice(l T[], start bigint, length bigint) -> T[]",
        "list_slice(l, start, CASE WHEN start > 0 THEN start + length - 1 WHEN -start > len(l) THEN 0 ELSE len(l) + start + length END)"),
    formula("sequence(first bigint, last bigint) -> bigint[]", "generate_series(first, last, CASE WHEN last < first THEN -1 ELSE 1 END)"),
    formula("sequence(first bigint, last bigint, step bigint) -> bigint[]", "generate_series(first, last, step)"),
    formula("transform(l T[], results U[]) -> U[]", "results"),
    formula("filter(l T[], tests boolean[]) -> T[]", "list_filter(l, tests)"),
    formula("_field_of_each(l T[], name text) -> any", "list_transform(l, lambda e: struct_extract(e, name))"),
    formula("map_from_arrays(names K[], items V[]) -> map<K;V>", "map(names, items)"),
    formula("map_contains_key(m map<K;V>, wanted K) -> boolean", "map_contains(m, wanted)"),
    scalar("_last_wins(pairs text[][]) -> map<text;text>", last_wins),
    composed("collect_list|array_agg(x T) -> T[]", "coalesce(list(x) FILTER (WHERE x IS NOT NULL), [])"),
    composed("collect_set(x T) -> T[]", "coalesce(list(DISTINCT x) FILTER (WHERE x IS NOT NULL), [])"),
];

/// A value that sorts as Spark sorts this one: before each field and element stands whether it is known, so that NULL
/// comes first there too.
fn ranked(column: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    let flagged = |part: &ArrayRef, ty| {
        Ok::<_, Error>([Arc::new(is_not_null(part)?) as ArrayRef, ranked(part, ty)?])
    };
    match ty {
        Type::Struct(fields) => {
            let parts = fields
                .iter()
                .enumerate()
                .map(|(at, (_, ty))| flagged(&nested::field(column, at)?, ty));
            Ok(nested::structure(
                parts.collect::<Result<Vec<_>>>()?.concat(),
                column.nulls().cloned(),
            ))
        }
        Type::List(element) => {
            let lists = Lists::of(column);
            Ok(lists.around(nested::structure(
                flagged(&lists.elements, element)?.into(),
                None,
            )))
        }
        _ => Ok(column.clone()),
    }
}

fn ranked_type(ty: &Type) -> Type {
    let flagged = |ty| [Type::Boolean, ranked_type(ty)].map(|ty| (String::new(), ty));
    match ty {
        Type::Struct(fields) => {
            Type::Struct(fields.iter().flat_map(|(_, ty)| flagged(ty)).collect())
        }
        Type::List(element) => Type::list(Type::Struct(flagged(element).into())),
        _ => ty.clone(),
    }
}

/// A map from lists of a key and perhaps a value. A key that is repeated has its last value.
fn last_wins(args: &Args) -> Result<ArrayRef> {
    let maps = args.lists(0)?;
    let pairs = Lists::of(&maps.elements);
    let part = |at: usize| {
        take(
            &pairs.elements,
            &pairs
                .iter()
                .map(|pair| Some(pair?.nth(at)? as u32))
                .collect(),
        )
    };
    let (keys, items) = (part(0)?, part(1)?);
    let names: Vec<Option<&str>> = values(&keys).collect();
    let entries = Lists::of(&maps.around(nested::structure(vec![keys.clone(), items], None)));
    let mut seen = std::collections::HashMap::<_, _, foldhash::fast::RandomState>::default();
    entries.pick(|_, span, out| {
        seen.clear();
        for at in span {
            let place = *seen.entry(names[at]).or_insert_with(|| {
                out.push(0);
                out.len() - 1
            });
            out[place] = at as u32;
        }
        Some(())
    })
}
