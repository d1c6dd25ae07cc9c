//! Functions of structs and maps. A map is held as a list of keys and values.

use arrow::array::{ArrayRef, UInt32Array};
use mrsql_base::{Error, Result};
use mrsql_column::nested::{self, Lists};
use mrsql_column::{take, value_at};
use mrsql_planner::{self as planner, Expr, Type, Value, names};

use super::general::BOUND_DIRECTLY;
use super::lists::{distinct_in, find};
use super::{Args, Declaration, formula, partial, scalar};

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    formula("struct_pack(fields any...) -> struct", BOUND_DIRECTLY).help("A struct with named fields; also `{'a': 1}`.", "struct_pack(a := 1, b := 'x')", "{'a': 1, 'b': x}"),
    scalar("row(first any, rest any...) -> struct", |args| Ok(nested::structure(args.columns()?, None)))
        .typed_by(|args| Ok(Type::Struct(args.iter().map(|arg| (String::new(), arg.ty.clone())).collect())))
        .help("A struct whose fields have no names; also `(a, b)`.", "row(1, 'x')", "(1, x)"),
    scalar("struct_extract(s struct, field any) -> any", extract).typed_by(field_type).help("A field, by name or position; also `s.field`.", "struct_extract({'a': 1}, 'a')", "1"),
    partial("map(keys K[], items V[]) -> map<K;V>", build_map).help("A map; also `MAP {'a': 1}`.", "map(['a', 'b'], [1, 2])", "{a=1, b=2}"),
    formula("map_from_entries(entries T[]) -> any", "map(list_transform(entries, lambda e: e[1]), list_transform(entries, lambda e: e[2]))")
        .help("A map from a list of pairs.", "map_from_entries([('a', 1)])", "{a=1}"),
    scalar("map_entries(m map<K;V>) -> any", |args| args.column(0)).typed_by(|args| Ok(Type::list(args[0].ty.element().unwrap_or(Type::Null))))
        .help("The keys and values as a list of structs.", "map_entries(MAP {'a': 1})", "[{'key': a, 'value': 1}]"),
    scalar("map_keys(m map<K;V>) -> K[]", |args| side(args, 0)).help("The keys.", "map_keys(MAP {'a': 1})", "[a]"),
    scalar("map_values(m map<K;V>) -> V[]", |args| side(args, 1)).help("The values.", "map_values(MAP {'a': 1})", "[1]"),
    scalar("map_extract_value(m map<K;V>, wanted K) -> V", lookup).help("The key's value, or NULL; also `m[key]`.", "map_extract_value(MAP {'a': 1}, 'a')", "1"),
    formula("map_extract|element_at(m map<K;V>, wanted K) -> V[]", "list_filter(map_values(m), list_transform(map_keys(m), lambda k: k = wanted))")
        .help("A list of the key's value, or an empty one.", "map_extract(MAP {'a': 1}, 'b')", "[]"),
    formula("map_contains(m map<K;V>, wanted K) -> boolean", "list_contains(map_keys(m), wanted)").help("Whether the map has the key.", "map_contains(MAP {'a': 1}, 'a')", "true"),
    formula("cardinality(m map<K;V>) -> bigint", "len(map_keys(m))").help("How many entries or elements there are.", "cardinality(MAP {'a': 1})", "1"),
    formula("cardinality(l T[]) -> bigint", "len(l)"),
];

fn field_position(ty: &Type, field: &Value) -> planner::Result<usize> {
    let fields = if let Type::Struct(fields) = ty {
        fields.as_ref()
    } else {
        &[]
    };
    match field {
        Value::Integer(position) if (1..=fields.len() as i64).contains(position) => {
            Ok(*position as usize - 1)
        }
        Value::Text(name) => {
            let exact = fields.iter().position(|field| field.0 == *name);
            let found =
                exact.or_else(|| fields.iter().position(|field| names::same(&field.0, name)));
            found.ok_or_else(|| {
                planner::Error::unknown("field", name, fields.iter().map(|field| &field.0))
            })
        }
        _ => Err(planner::Error::invalid(format!(
            "a field of {ty} is chosen by a constant name or position"
        ))),
    }
}

fn field_type(args: &[Expr]) -> planner::Result<Type> {
    let at = field_position(&args[0].ty, args[1].as_literal().unwrap_or(&Value::Null))?;
    Ok(if let Type::Struct(fields) = &args[0].ty {
        fields[at].1.clone()
    } else {
        Type::Null
    })
}

fn extract(args: &Args) -> Result<ArrayRef> {
    nested::field(
        &args.column(0)?,
        field_position(args.types[0], &value_at(&args.values[1].array, 0))?,
    )
}

fn build_map(args: &Args) -> Result<ArrayRef> {
    let (keys, items) = (args.lists(0)?, args.lists(1)?);
    if keys.iter().zip(items.iter()).any(|(keys, items)| {
        keys.zip(items)
            .is_some_and(|(keys, items)| keys.len() != items.len())
    }) {
        return Err(Error::value("a map needs as many values as keys"));
    }
    let paired = |lists: &Lists, other: &Lists| {
        lists
            .pick(|row, span, out| other.get(row).map(|_| out.extend(span.map(|at| at as u32))))
            .map(|lists| Lists::of(&lists))
    };
    let (keys, items) = (paired(&keys, &items)?, paired(&items, &keys)?);
    if distinct_in(&keys, &keys.elements)?.contains(&false) {
        return Err(Error::value(
            "the keys of a map must be distinct, and none can be NULL",
        ));
    }
    Ok(keys.around(nested::structure(
        vec![keys.elements.clone(), items.elements],
        None,
    )))
}

fn side(args: &Args, at: usize) -> Result<ArrayRef> {
    let entries = args.lists(0)?;
    Ok(entries.around(nested::field(&entries.elements, at)?))
}

fn lookup(args: &Args) -> Result<ArrayRef> {
    let entries = args.lists(0)?;
    let found = find(
        &entries,
        &nested::field(&entries.elements, 0)?,
        &args.column(1)?,
    )?;
    let found: UInt32Array = found.into_iter().map(|at| at.map(|at| at as u32)).collect();
    take(&nested::field(&entries.elements, 1)?, &found)
}
