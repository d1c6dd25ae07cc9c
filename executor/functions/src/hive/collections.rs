//! Hive's arrays, which count from 0, and its maps.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::is_not_null;
use foldhash::fast::RandomState;
use mrsql_base::Result;
use mrsql_column::nested::{self, Lists};
use mrsql_column::take;
use mrsql_column::typed::values;
use mrsql_planner::Type;

use crate::declaration::{Declaration, composed, formula, scalar};
use crate::kernel::Args;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    formula("get|list_extract(l T[], n bigint) -> T", "l[CASE WHEN n >= 0 THEN n + 1 END]"),
    formula("element_at(l T[], n bigint) -> T", "l[n]"),
    formula("element_at(m map<K;V>, wanted K) -> V", "m[wanted]"),
    formula("size(l T[]) -> bigint", "coalesce(len(l), -1)"),
    formula("size(m map<K;V>) -> bigint", "coalesce(cardinality(m), -1)"),
    formula("array_size(l T[]) -> bigint", "len(l)"),
    formula(
        "array_contains(l T[], wanted T) -> boolean",
        "CASE WHEN wanted IS NULL THEN NULL WHEN list_contains(l, wanted) THEN true WHEN \
         list_count(l) = len(l) THEN false END",
    ),
    formula(
        "array_position(l T[], wanted T) -> bigint",
        "CASE WHEN l IS NOT NULL AND wanted IS NOT NULL THEN coalesce(list_position(l, wanted), \
         0) END",
    ),
    formula(
        "sort_array(l T[]) -> T[]",
        "list_transform(list_sort(list_transform(l, lambda e: (e IS NOT NULL, hive._ranked(e), \
         e))), lambda ranked: ranked[3])",
    ),
    formula(
        "sort_array(l T[], rises boolean) -> T[]",
        "CASE WHEN rises THEN hive.sort_array(l) ELSE list_reverse(hive.sort_array(l)) END",
    ),
    scalar("_ranked(x any) -> any", |args| sort_key(&args.column(0)?, args.types[0]))
        .typed_by(|args| Ok(sort_key_type(&args[0].ty))),
    formula("array_sort(l T[]) -> T[]", "list_sort(l)"),
    formula("array_distinct(l T[]) -> T[]", "list_filter(l, lambda e, i: list_position(l, e) = i)"),
    formula("array_union(a T[], b T[]) -> T[]", "hive.array_distinct(a || b)"),
    formula(
        "array_intersect(a T[], b T[]) -> T[]",
        "CASE WHEN b IS NOT NULL THEN list_filter(hive.array_distinct(a), lambda e: \
         list_position(b, e) > 0) END",
    ),
    formula(
        "array_except(a T[], b T[]) -> T[]",
        "CASE WHEN b IS NOT NULL THEN list_filter(hive.array_distinct(a), lambda e: \
         list_position(b, e) IS NULL) END",
    ),
    formula(
        "array_remove(l T[], unwanted T) -> T[]",
        "CASE WHEN unwanted IS NOT NULL THEN list_filter(l, lambda e: e IS DISTINCT FROM \
         unwanted) END",
    ),
    formula("array_max(l T[]) -> T", "list_last(hive.sort_array(l))"),
    formula(
        "array_min(l T[]) -> T",
        "list_first(hive.sort_array(list_filter(l, lambda e: e IS NOT NULL)))",
    ),
    formula(
        "array_join(l text[], separator text) -> text",
        "CASE WHEN l IS NOT NULL AND separator IS NOT NULL THEN coalesce(array_to_string(l, \
         separator), '') END",
    ),
    formula(
        "array_join(l text[], separator text, missing text) -> text",
        "hive.array_join(list_transform(l, lambda e: coalesce(e, missing)), separator)",
    ),
    formula(
        "slice(l T[], start bigint, length bigint) -> T[]",
        "list_slice(l, start, CASE WHEN start > 0 THEN start + length - 1 WHEN -start > len(l) \
         THEN 0 ELSE len(l) + start + length END)",
    ),
    formula(
        "sequence(first bigint, last bigint) -> bigint[]",
        "generate_series(first, last, CASE WHEN last < first THEN -1 ELSE 1 END)",
    ),
    formula(
        "sequence(first bigint, last bigint, step bigint) -> bigint[]",
        "generate_series(first, last, step)",
    ),
    formula("transform(l T[], results U[]) -> U[]", "results"),
    formula("filter(l T[], tests boolean[]) -> T[]", "list_filter(l, tests)"),
    formula(
        "_field_of_each(l T[], name text) -> any",
        "list_transform(l, lambda e: struct_extract(e, name))",
    ),
    formula("map_from_arrays(names K[], items V[]) -> map<K;V>", "map(names, items)"),
    formula("map_contains_key(m map<K;V>, wanted K) -> boolean", "map_contains(m, wanted)"),
    scalar("_last_wins(pairs text[][]) -> map<text;text>", map_from_pairs),
    composed(
        "collect_list|array_agg(x T) -> T[]",
        "coalesce(list(x) FILTER (WHERE x IS NOT NULL), [])",
    ),
    composed(
        "collect_set(x T) -> T[]",
        "coalesce(list(DISTINCT x) FILTER (WHERE x IS NOT NULL), [])",
    ),
];

/// A value that sorts as Spark sorts this one.
///
/// Spark puts NULL first at every depth, and we put it last. So each field and element is preceded
/// by whether it is known, and false sorts before true: `[1, NULL]` becomes
/// `[(true, 1), (false, NULL)]`.
fn sort_key(column: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    match ty {
        Type::Struct(fields) => {
            let mut key_fields = vec![];
            for (index, (_, field_type)) in fields.iter().enumerate() {
                let field = nested::field(column, index)?;
                key_fields.extend(flag_and_key(&field, field_type)?);
            }
            Ok(nested::structure(key_fields, column.nulls().cloned()))
        }
        Type::List(element_type) => {
            let lists = Lists::of(column);
            let key_fields = flag_and_key(&lists.elements, element_type)?;
            Ok(lists.around(nested::structure(key_fields.into(), None)))
        }
        _ => Ok(column.clone()),
    }
}

fn flag_and_key(column: &ArrayRef, ty: &Type) -> Result<[ArrayRef; 2]> {
    let is_known = Arc::new(is_not_null(column)?);
    Ok([is_known, sort_key(column, ty)?])
}

/// The type of a [`sort_key`].
fn sort_key_type(ty: &Type) -> Type {
    let flag_and_key = |ty| {
        [
            (String::new(), Type::Boolean),
            (String::new(), sort_key_type(ty)),
        ]
    };
    match ty {
        Type::Struct(fields) => {
            let key_fields = fields.iter().flat_map(|(_, ty)| flag_and_key(ty));
            Type::Struct(key_fields.collect())
        }
        Type::List(element) => Type::list(Type::Struct(flag_and_key(element).into())),
        _ => ty.clone(),
    }
}

/// A map from a list of pairs, each a list of a key and perhaps a value. A key that is repeated
/// keeps its first place, and has its last value.
fn map_from_pairs(args: &Args) -> Result<ArrayRef> {
    let mut maps = args.lists(0)?;
    let pairs = Lists::of(&maps.elements);
    let key_column = nth_of_each(&pairs, 0)?;
    let value_column = nth_of_each(&pairs, 1)?;
    maps.elements = nested::structure(vec![key_column.clone(), value_column], None);

    let keys: Vec<Option<&str>> = values(&key_column).collect();
    let mut places: HashMap<Option<&str>, usize, RandomState> = HashMap::default();
    maps.pick(|_, entries, chosen| {
        places.clear();
        for entry in entries {
            match places.entry(keys[entry]) {
                Entry::Occupied(place) => chosen[*place.get()] = entry as u32,
                Entry::Vacant(place) => {
                    place.insert(chosen.len());
                    chosen.push(entry as u32);
                }
            }
        }
        Some(())
    })
}

/// The element at this index of each list, or NULL.
fn nth_of_each(lists: &Lists, index: usize) -> Result<ArrayRef> {
    let positions: UInt32Array = lists
        .iter()
        .map(|span| Some(span?.nth(index)? as u32))
        .collect();
    take(&lists.elements, &positions)
}
