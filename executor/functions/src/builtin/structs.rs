//! Functions of structs and maps.
//!
//! A struct's column knows its fields only by position, and their names are in its type. A map is
//! held as a list of entries, each a struct of a key and a value.

use arrow::array::{ArrayRef, UInt32Array};
use mrsql_base::{Error, Result};
use mrsql_column::nested::{self, Lists};
use mrsql_column::{take, value_at};
use mrsql_planner::{self as planner, Expr, Type, Value, names};

use super::lists::{choose_elements, find_in_each, first_occurrences};
use crate::declaration::{BOUND_DIRECTLY, Declaration, fallible, formula, scalar};
use crate::kernel::Args;

// The fields of a map's entry.
const KEY: usize = 0;
const VALUE: usize = 1;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    formula("struct_pack(fields any...) -> struct", BOUND_DIRECTLY)
        .help(
            "A struct with named fields; also `{'a': 1}`.",
            "struct_pack(a := 1, b := 'x')", "{'a': 1, 'b': x}",
        ),
    scalar("row(first any, rest any...) -> struct", build_row)
        .typed_by(row_type)
        .help("A struct whose fields have no names; also `(a, b)`.", "row(1, 'x')", "(1, x)"),
    scalar("struct_extract(s struct, field any) -> any", extract_field)
        .typed_by(field_type)
        .help(
            "A field, by name or position; also `s.field`.",
            "struct_extract({'a': 1}, 'a')", "1",
        ),
    fallible("map(keys K[], items V[]) -> map<K;V>", build_map)
        .help("A map; also `MAP {'a': 1}`.", "map(['a', 'b'], [1, 2])", "{a=1, b=2}"),
    formula(
        "map_from_entries(entries T[]) -> any",
        "map(list_transform(entries, lambda e: e[1]), list_transform(entries, lambda e: e[2]))",
    )
    .help("A map from a list of pairs.", "map_from_entries([('a', 1)])", "{a=1}"),
    scalar("map_entries(m map<K;V>) -> any", |args| args.column(0))
        .typed_by(entries_type)
        .help(
            "The keys and values as a list of structs.",
            "map_entries(MAP {'a': 1})", "[{'key': a, 'value': 1}]",
        ),
    scalar("map_keys(m map<K;V>) -> K[]", |args| field_of_entries(args, KEY))
        .help("The keys.", "map_keys(MAP {'a': 1})", "[a]"),
    scalar("map_values(m map<K;V>) -> V[]", |args| field_of_entries(args, VALUE))
        .help("The values.", "map_values(MAP {'a': 1})", "[1]"),
    scalar("map_extract_value(m map<K;V>, wanted K) -> V", look_up)
        .help(
            "The key's value, or NULL; also `m[key]`.",
            "map_extract_value(MAP {'a': 1}, 'a')", "1",
        ),
    formula(
        "map_extract|element_at(m map<K;V>, wanted K) -> V[]",
        "list_filter(map_values(m), list_transform(map_keys(m), lambda k: k = wanted))",
    )
    .help(
        "A list of the key's value, or an empty one.",
        "map_extract(MAP {'a': 1}, 'b')", "[]",
    ),
    formula("map_contains(m map<K;V>, wanted K) -> boolean", "list_contains(map_keys(m), wanted)")
        .help("Whether the map has the key.", "map_contains(MAP {'a': 1}, 'a')", "true"),
    formula("cardinality(m map<K;V>) -> bigint", "len(map_keys(m))")
        .help("How many entries or elements there are.", "cardinality(MAP {'a': 1})", "1"),
    formula("cardinality(l T[]) -> bigint", "len(l)"),
];

fn row_type(args: &[Expr]) -> planner::Result<Type> {
    let nameless_fields = args.iter().map(|arg| (String::new(), arg.ty.clone()));
    Ok(Type::Struct(nameless_fields.collect()))
}

fn build_row(args: &Args) -> Result<ArrayRef> {
    Ok(nested::structure(args.columns()?, None))
}

fn fields_of(ty: &Type) -> &[(String, Type)] {
    match ty {
        Type::Struct(fields) => fields,
        _ => &[],
    }
}

/// The index of the field that a name, or a position from 1, chooses.
fn field_index(ty: &Type, choice: &Value) -> planner::Result<usize> {
    let fields = fields_of(ty);
    let field_names = || fields.iter().map(|(name, _)| name);
    match choice {
        Value::Integer(position) if (1..=fields.len() as i64).contains(position) => {
            Ok(*position as usize - 1)
        }
        Value::Text(wanted) => {
            // Fields from JSON may differ only in letter case, so the exact spelling wins.
            let exact = field_names().position(|name| name == wanted);
            let found = exact.or_else(|| field_names().position(|name| names::same(name, wanted)));
            found.ok_or_else(|| planner::Error::unknown("field", wanted, field_names()))
        }
        _ => {
            let problem = format!("a field of {ty} is chosen by a constant name or position");
            Err(planner::Error::invalid(problem))
        }
    }
}

fn field_type(args: &[Expr]) -> planner::Result<Type> {
    let choice = args[1].as_literal().unwrap_or(&Value::Null);
    let index = field_index(&args[0].ty, choice)?;
    let (_, ty) = &fields_of(&args[0].ty)[index];
    Ok(ty.clone())
}

fn extract_field(args: &Args) -> Result<ArrayRef> {
    let choice = value_at(&args.values[1].array, 0);
    let index = field_index(args.types[0], &choice)?;
    nested::field(&args.column(0)?, index)
}

fn entries_type(args: &[Expr]) -> planner::Result<Type> {
    let entry = args[0].ty.element().unwrap_or(Type::Null);
    Ok(Type::list(entry))
}

fn build_map(args: &Args) -> Result<ArrayRef> {
    let given_keys = args.lists(0)?;
    let given_values = args.lists(1)?;
    for spans in given_keys.iter().zip(given_values.iter()) {
        if let (Some(keys), Some(values)) = spans
            && keys.len() != values.len()
        {
            return Err(Error::value("a map needs as many values as keys"));
        }
    }
    let keys = where_partner_is_known(&given_keys, &given_values)?;
    let values = where_partner_is_known(&given_values, &given_keys)?;
    if first_occurrences(&keys)?.contains(&false) {
        return Err(Error::value(
            "the keys of a map must be distinct, and none can be NULL",
        ));
    }
    let entries = nested::structure(vec![keys.elements.clone(), values.elements], None);
    Ok(keys.around(entries))
}

/// The lists, but NULL and without elements where the partner is NULL. Keys and values then line
/// up.
fn where_partner_is_known(lists: &Lists, partners: &Lists) -> Result<Lists> {
    let kept = choose_elements(lists, |row, span| partners.get(row).and(Some(span)))?;
    Ok(Lists::of(&kept))
}

fn field_of_entries(args: &Args, field: usize) -> Result<ArrayRef> {
    let maps = args.lists(0)?;
    Ok(maps.around(nested::field(&maps.elements, field)?))
}

fn look_up(args: &Args) -> Result<ArrayRef> {
    let maps = args.lists(0)?;
    let keys = nested::field(&maps.elements, KEY)?;
    let values = nested::field(&maps.elements, VALUE)?;
    let found = find_in_each(&maps, &keys, &args.column(1)?)?;
    let entries: UInt32Array = found.into_iter().map(|entry| Some(entry? as u32)).collect();
    take(&values, &entries)
}
