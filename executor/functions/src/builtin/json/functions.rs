//! The table of JSON functions, and their kernels: those that take documents apart, and then those
//! that build them.

use std::borrow::Cow;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::json;
use mrsql_column::spell::{Speller, spelled, write_json_text};
use mrsql_column::typed::{List, collect};
use mrsql_planner::{Expr, Type};

use super::path::Path;
use crate::declaration::{Declaration, fallible, formula, scalar};
use crate::kernel::{Args, LastParsed};

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    fallible("json_extract|json_extract_path(doc text, path text) -> json", extract_json)
        .typed_by(|args| Ok(extracted_type(args, Type::Json)))
        .help(
            "The JSON at a key or at a path such as `$.a[0]`, `$.a[#-1]` or `/a/0`; also `doc -> \
             path`. A path with `*` gives a list.",
            "json_extract('{\"a\": {\"b\": [5, 6]}}', '$.a.b')", "[5,6]",
        ),
    formula("json_extract(doc text, n bigint) -> json", "json_extract(doc, '$[' || n || ']')"),
    fallible(
        "json_extract_string|json_extract_path_text|get_json_object(doc text, path text) -> text",
        extract_text,
    )
    .typed_by(|args| Ok(extracted_type(args, Type::Text)))
    .help(
        "Like `json_extract`, but a string loses its quotes; also `doc ->> path`.",
        "'{\"user\": \"ada\"}' ->> 'user'", "ada",
    ),
    formula(
        "json_extract_string(doc text, n bigint) -> text",
        "json_extract_string(doc, '$[' || n || ']')",
    ),
    formula(
        "json_exists(doc text, path text) -> boolean",
        "CASE WHEN doc IS NOT NULL THEN json_extract(doc, path) IS NOT NULL END",
    )
    .help("Whether the path leads anywhere.", "json_exists('{\"a\": null}', '$.a')", "true"),
    scalar("json_valid(doc text) -> boolean", |args| args.map1(|doc| json::checked(doc).is_ok()))
        .help("Whether the text is JSON.", "json_valid('{a}')", "false"),
    formula("json(doc text) -> json", "json_extract(doc, '$')")
        .help("The JSON, checked and without spaces.", "json('[1, 2]')", "[1,2]"),
    fallible("json_type(doc text) -> text", |args| args.map1(type_name))
        .help("What kind of value it is.", "json_type('{\"a\": []}', '$.a')", "ARRAY"),
    formula("json_type(doc text, path text) -> text", "json_type(json_extract(doc, path))"),
    formula("json_array_length(doc text) -> bigint", "len(json_extract(doc, '$[*]'))")
        .help("How many elements an array has.", "json_array_length('[1, 2]')", "2"),
    formula(
        "json_array_length(doc text, path text) -> bigint",
        "json_array_length(json_extract(doc, path))",
    ),
    fallible("json_keys(doc text) -> text[]", |args| args.map1(keys))
        .help("An object's keys.", "json_keys('{\"a\": 1, \"b\": 2}')", "[a, b]"),
    formula("json_keys(doc text, path text) -> text[]", "json_keys(json_extract(doc, path))"),
    scalar("to_json|row_to_json|array_to_json(value any) -> json", to_json)
        .help("Any value as JSON.", "to_json({'a': [1, 2]})", "{\"a\":[1,2]}"),
    scalar("json_array(elements any...) -> json", build_array)
        .help("A JSON array.", "json_array(1, 'a', NULL)", "[1,\"a\",null]"),
    fallible("json_object(pairs any...) -> json", build_object)
        .help("A JSON object from keys and values in turn.", "json_object('a', 1)", "{\"a\":1}"),
];

/// Makes an error for the user of a failure to read `document`.
fn or_not_json<T>(document: &str, outcome: json::Result<T>) -> Result<T> {
    outcome.map_err(|reason| {
        Error::value(format!("{} is not JSON: {reason}", excerpt(document)))
            .with_hint("test it with json_valid")
    })
}

/// A constant path with a wildcard gives a list. Any other gives one value.
fn extracted_type(args: &[Expr], value_type: Type) -> Type {
    match args[1].as_text().and_then(Path::parse) {
        Some(path) if path.has_wildcard() => Type::list(value_type),
        _ => value_type,
    }
}

fn parse_path(text: &str) -> Result<Path> {
    Path::parse(text).ok_or_else(|| Error::sql(format!("{} is not a JSON path", excerpt(text))))
}

fn extract_json(args: &Args) -> Result<ArrayRef> {
    extract(args, |value| Ok(Some(json::minified(value))))
}

fn extract_text(args: &Args) -> Result<ArrayRef> {
    extract(args, json::unquoted)
}

/// `spell` makes a result of each value that the path leads to.
fn extract<'a>(
    args: &Args<'a>,
    spell: fn(&'a str) -> json::Result<Option<Cow<'a, str>>>,
) -> Result<ArrayRef> {
    let mut paths = LastParsed::new();
    let mut find = |document: &'a str, path: &'a str| {
        let path = paths.get(path, parse_path)?;
        let found = or_not_json(document, path.find_in(document))?;
        let results = found
            .into_iter()
            .map(move |value| or_not_json(document, spell(value)));
        Ok::<_, Error>(results)
    };
    if matches!(args.result, Type::List(_)) {
        args.map2(|document, path| find(document, path).map(List))
    } else {
        args.map2(|document, path| find(document, path).map(|mut results| results.next()))
    }
}

/// The names are DuckDB's.
fn type_name(document: &str) -> Result<&'static str> {
    let value = or_not_json(document, json::checked(document))?;
    Ok(match value.as_bytes()[0] {
        b'{' => "OBJECT",
        b'[' => "ARRAY",
        b'"' => "VARCHAR",
        b't' | b'f' => "BOOLEAN",
        b'n' => "NULL",
        _ if value.parse::<u64>().is_ok() => "UBIGINT",
        _ if value.parse::<i64>().is_ok() => "BIGINT",
        _ => "DOUBLE",
    })
}

/// Anything but an object has none.
fn keys(document: &str) -> Result<List<Vec<Cow<'_, str>>>> {
    let value = or_not_json(document, json::checked(document))?;
    let mut keys = vec![];
    if value.starts_with('{') {
        for member in json::members(value) {
            let (key, _) = or_not_json(document, member)?;
            keys.push(key);
        }
    }
    Ok(List(keys))
}

fn to_json(args: &Args) -> Result<ArrayRef> {
    spelled(
        &args.column(0)?,
        args.types[0],
        args.clock,
        Speller::write_json,
    )
}

fn build_array(args: &Args) -> Result<ArrayRef> {
    build(args, |elements, row, out| {
        out.push(b'[');
        for (index, element) in elements.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            element.write_json(row, out);
        }
        out.push(b']');
        Ok(())
    })
}

fn build_object(args: &Args) -> Result<ArrayRef> {
    build(args, |keys_and_values, row, out| {
        out.push(b'{');
        for (index, member) in keys_and_values.chunks(2).enumerate() {
            if index > 0 {
                out.push(b',');
            }
            write_member(member, row, out)?;
        }
        out.push(b'}');
        Ok(())
    })
}

fn write_member(member: &[Speller], row: usize, out: &mut Vec<u8>) -> Result<()> {
    match member {
        [key, value] if !key.is_null(row) => {
            write_json_text(&key.text(row), out);
            out.push(b':');
            value.write_json(row, out);
            Ok(())
        }
        _ => Err(Error::value(
            "json_object needs a key that is not NULL before each value",
        )),
    }
}

/// Has `write` make each row's document, given a speller for each argument. NULL arguments reach it
/// too.
fn build(
    args: &Args,
    write: fn(&[Speller], usize, &mut Vec<u8>) -> Result<()>,
) -> Result<ArrayRef> {
    let columns = args.columns()?;
    let spellers: Vec<Speller> = std::iter::zip(&columns, args.types)
        .map(|(column, ty)| Speller::new(column, ty, args.clock))
        .collect();
    collect((0..args.rows).map(|row| {
        let mut document = vec![];
        write(&spellers, row, &mut document)?;
        Ok(String::from_utf8_lossy(&document).into_owned())
    }))
}
