//! Functions of JSON.

use std::borrow::Cow;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::json;
use mrsql_column::spell::{Speller, spelled, write_json_text};
use mrsql_column::typed::{List, collect};
use mrsql_planner::{Expr, Type};

use super::{Args, Declaration, formula, partial, scalar};

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    partial("json_extract|json_extract_path(doc text, path text) -> json", |args| extract(args, |value| Ok(Some(json::minified(value))))).typed_by(|args| Ok(extracted_type(args, Type::Json)))
        .help("The JSON at a key or at a path such as `$.a[0]`, `$.a[#-1]` or `/a/0`; also `doc -> path`. A path with `*` gives a list.", "json_extract('{\"a\": {\"b\": [5, 6]}}', '$.a.b')", "[5,6]"),
    formula("json_extract(doc text, n bigint) -> json", "json_extract(doc, '$[' || n || ']')"),
    partial("json_extract_string|json_extract_path_text|get_json_object(doc text, path text) -> text", |args| extract(args, json::unquoted)).typed_by(|args| Ok(extracted_type(args, Type::Text)))
        .help("Like `json_extract`, but a string loses its quotes; also `doc ->> path`.", "'{\"user\": \"ada\"}' ->> 'user'", "ada"),
    formula("json_extract_string(doc text, n bigint) -> text", "json_extract_string(doc, '$[' || n || ']')"),
    formula("json_exists(doc text, path text) -> boolean", "CASE WHEN doc IS NOT NULL THEN json_extract(doc, path) IS NOT NULL END").help("Whether the path leads anywhere.", "json_exists('{\"a\": null}', '$.a')", "true"),
    scalar("json_valid(doc text) -> boolean", |args| args.map1(|doc| json::checked(doc).is_ok())).help("Whether the text is JSON.", "json_valid('{a}')", "false"),
    formula("json(doc text) -> json", "json_extract(doc, '$')").help("The JSON, checked and without spaces.", "json('[1, 2]')", "[1,2]"),
    partial("json_type(doc text) -> text", |args| args.map1(|doc| valid(doc, json::checked(doc)).map(kind))).help("What kind of value it is.", "json_type('{\"a\": []}', '$.a')", "ARRAY"),
    formula("json_type(doc text, path text) -> text", "json_type(json_extract(doc, path))"),
    formula("json_array_length(doc text) -> bigint", "len(json_extract(doc, '$[*]'))").help("How many elements an array has.", "json_array_length('[1, 2]')", "2"),
    formula("json_array_length(doc text, path text) -> bigint", "json_array_length(json_extract(doc, path))"),
    partial("json_keys(doc text) -> text[]", |args| args.map1(keys)).help("An object's keys.", "json_keys('{\"a\": 1, \"b\": 2}')", "[a, b]"),
    formula("json_keys(doc text, path text) -> text[]", "json_keys(json_extract(doc, path))"),
    scalar("to_json|row_to_json|array_to_json(value any) -> json", |args| spelled(&args.column(0)?, args.types[0], args.clock, Speller::write_json))
        .help("Any value as JSON.", "to_json({'a': [1, 2]})", "{\"a\":[1,2]}"),
    scalar("json_array(elements any...) -> json", |args| assemble(args, false)).help("A JSON array.", "json_array(1, 'a', NULL)", "[1,\"a\",null]"),
    partial("json_object(pairs any...) -> json", |args| assemble(args, true)).help("A JSON object from keys and values in turn.", "json_object('a', 1)", "{\"a\":1}"),
];

enum Step {
    Key(String),
    /// A negative one counts from the end.
    Index(i64),
    /// A pointer's part, which is a key or an index as the value demands.
    Either(String),
    EveryElement,
    EveryMember,
}

fn steps(path: &str) -> Option<Vec<Step>> {
    if let Some(pointer) = path.strip_prefix('/') {
        return Some(
            pointer
                .split('/')
                .map(|part| Step::Either(part.replace("~1", "/").replace("~0", "~")))
                .collect(),
        );
    }
    let Some(mut rest) = path.strip_prefix('$') else {
        return Some(vec![Step::Key(path.to_owned())]);
    };
    let mut steps = vec![];
    while !rest.is_empty() {
        let part;
        steps.push(if let Some(quoted) = rest.strip_prefix(".\"") {
            (part, rest) = quoted.split_once('"')?;
            Step::Key(part.to_owned())
        } else if let Some(key) = rest.strip_prefix('.') {
            (part, rest) = key.split_at(key.find(['.', '[']).unwrap_or(key.len()));
            if part == "*" {
                Step::EveryMember
            } else {
                Step::Key(part.to_owned())
            }
        } else {
            (part, rest) = rest.strip_prefix('[')?.split_once(']')?;
            if part == "*" {
                Step::EveryElement
            } else {
                Step::Index(part.trim_start_matches('#').parse().ok()?)
            }
        });
    }
    Some(steps)
}

fn extracted_type(args: &[Expr], one: Type) -> Type {
    let steps = args[1].as_text().and_then(steps).unwrap_or_default();
    let has_wildcard = steps
        .iter()
        .any(|step| matches!(step, Step::EveryElement | Step::EveryMember));
    if has_wildcard { Type::list(one) } else { one }
}

fn follow<'a>(value: &'a str, path: &[Step], found: &mut Vec<&'a str>) -> json::Result<()> {
    let Some((step, rest)) = path.split_first() else {
        found.push(value);
        return Ok(());
    };
    if value.starts_with('{') {
        let (mut outcome, mut is_open) = (Ok(()), true);
        json::for_each_member(value, &mut |key, value| {
            let is_named =
                matches!(step, Step::Key(wanted) | Step::Either(wanted) if key == *wanted);
            if is_open && (is_named || matches!(step, Step::EveryMember)) {
                outcome = follow(value, rest, found);
                is_open = !is_named && outcome.is_ok();
            }
        })?;
        outcome?;
    } else if value.starts_with('[') {
        let elements = json::elements(value).collect::<json::Result<Vec<_>>>()?;
        let at = match step {
            Step::EveryElement => {
                return elements
                    .into_iter()
                    .try_for_each(|element| follow(element, rest, found));
            }
            Step::Index(at @ ..0) => usize::try_from(elements.len() as i64 + at).ok(),
            Step::Index(at) => Some(*at as usize),
            Step::Either(part) => part.parse().ok(),
            _ => None,
        };
        at.and_then(|at| elements.get(at))
            .into_iter()
            .try_for_each(|element| follow(element, rest, found))?;
    }
    Ok(())
}

fn valid<T>(doc: &str, outcome: json::Result<T>) -> Result<T> {
    outcome.map_err(|reason| {
        Error::value(format!("{} is not JSON: {reason}", excerpt(doc)))
            .with_hint("test it with json_valid")
    })
}

fn extract<'a>(
    args: &Args<'a>,
    spell: fn(&'a str) -> json::Result<Option<Cow<'a, str>>>,
) -> Result<ArrayRef> {
    let mut last = ("$", vec![]);
    let mut find = |doc: &'a str, path: &'a str| {
        if path != last.0 {
            last = (
                path,
                steps(path)
                    .ok_or_else(|| Error::sql(format!("{} is not a JSON path", excerpt(path))))?,
            );
        }
        let mut found = vec![];
        // Walking an object checks it.
        let value = if doc.starts_with('{') && !last.1.is_empty() {
            Ok(doc)
        } else {
            json::checked(doc)
        };
        valid(
            doc,
            value.and_then(|value| follow(value, &last.1, &mut found)),
        )?;
        Ok::<_, Error>(found.into_iter().map(move |value| valid(doc, spell(value))))
    };
    match args.result {
        Type::Text | Type::Json => {
            args.map2(|doc, path| find(doc, path).map(|mut found| found.next()))
        }
        _ => args.map2(|doc, path| find(doc, path).map(List)),
    }
}

/// As Hive's `get_json_object`: NULL for what is not JSON or no path, and an array of several matches.
pub fn lenient_extract(args: &Args) -> Result<ArrayRef> {
    let mut last = ("", None);
    args.map2(|doc: &str, path: &str| {
        if path != last.0 {
            last = (
                path,
                path.starts_with('$')
                    .then(|| steps(&path.replace("['", ".\"").replace("']", "\"")))
                    .flatten(),
            );
        }
        let (doc, path, mut found) = (doc.trim(), last.1.as_ref()?, vec![]);
        let value = if doc.starts_with('{') && !path.is_empty() {
            doc
        } else {
            json::checked(doc).ok()?
        };
        follow(value, path, &mut found).ok()?;
        match found.as_slice() {
            [] => None,
            [one]
                if one.starts_with('"')
                    && path.iter().any(|step| matches!(step, Step::EveryElement)) =>
            {
                Some((*one).into())
            }
            [one] => as_spark_shows(one),
            all => Some(format!("[{}]", json::minified(&all.join(","))).into()),
        }
    })
}

/// A string is given without its quotes, and a fraction as Java writes a double.
pub fn as_spark_shows(value: &str) -> Option<Cow<'_, str>> {
    let Some(fraction) = value
        .parse()
        .ok()
        .filter(|_| value.contains(['.', 'e', 'E']))
    else {
        return json::unquoted(value).ok()?;
    };
    let mut text = vec![];
    mrsql_column::spell::write_as_java(fraction, &Type::Double, &mut text);
    String::from_utf8(text).ok().map(Cow::from)
}

fn kind(value: &str) -> &'static str {
    match value.as_bytes()[0] {
        b'{' => "OBJECT",
        b'[' => "ARRAY",
        b'"' => "VARCHAR",
        b't' | b'f' => "BOOLEAN",
        b'n' => "NULL",
        _ if value.parse::<u64>().is_ok() => "UBIGINT",
        _ if value.parse::<i64>().is_ok() => "BIGINT",
        _ => "DOUBLE",
    }
}

fn keys(doc: &str) -> Result<List<Vec<Cow<'_, str>>>> {
    let object = Some(valid(doc, json::checked(doc))?).filter(|value| value.starts_with('{'));
    valid(
        doc,
        object
            .into_iter()
            .flat_map(json::members)
            .map(|member| Ok(member?.0))
            .collect(),
    )
    .map(List)
}

fn assemble(args: &Args, is_object: bool) -> Result<ArrayRef> {
    let columns = args.columns()?;
    let spellers: Vec<_> = columns
        .iter()
        .zip(args.types)
        .map(|(column, ty)| Speller::new(column, ty, args.clock))
        .collect();
    collect((0..args.rows).map(|row| {
        let mut out = vec![];
        for (at, item) in spellers.chunks(1 + usize::from(is_object)).enumerate() {
            out.extend((at > 0).then_some(b','));
            match item {
                [key, _] if !key.is_null(row) => write_json_text(&key.text(row), &mut out),
                _ if is_object => {
                    return Err(Error::value(
                        "json_object needs a key that is not NULL before each value",
                    ));
                }
                _ => {}
            }
            out.extend(is_object.then_some(b':'));
            item[item.len() - 1].write_json(row, &mut out);
        }
        let inside = String::from_utf8_lossy(&out);
        Ok(if is_object {
            format!("{{{inside}}}")
        } else {
            format!("[{inside}]")
        })
    }))
}
