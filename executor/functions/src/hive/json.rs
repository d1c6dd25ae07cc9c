//! `get_json_object` and `json_tuple`. They give NULL for what is not JSON, and for what is no
//! path.

use std::borrow::Cow;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::json;
use mrsql_column::spell::write_as_java;
use mrsql_planner::Type;

use crate::builtin::json::Path;
use crate::kernel::{Args, LastParsed};

pub(super) fn extract(args: &Args) -> Result<ArrayRef> {
    let mut paths = LastParsed::new();
    args.map2(|document: &str, path| {
        let path = paths.get(path, |path| Ok(parse_path(path)))?;
        Ok(path
            .as_ref()
            .and_then(|path| extract_from(document.trim(), path)))
    })
}

/// A path starts with `$`, and may write a key as `['key']`.
fn parse_path(text: &str) -> Option<Path> {
    if !text.starts_with('$') {
        return None;
    }
    Path::parse(&text.replace("['", ".\"").replace("']", "\""))
}

/// Several values are given as an array.
fn extract_from<'a>(document: &'a str, path: &Path) -> Option<Cow<'a, str>> {
    match path.find_in(document).ok()?[..] {
        [] => None,
        // A string that `[*]` finds keeps its quotes, even when it is the only one.
        [only] if only.starts_with('"') && path.has_element_wildcard() => Some(only.into()),
        [only] => as_spark_shows(only),
        ref several => Some(format!("[{}]", json::minified(&several.join(","))).into()),
    }
}

/// Of members with the same key, the last counts.
pub(super) fn member<'a>(document: &'a str, wanted_key: &str) -> Option<Cow<'a, str>> {
    let mut found = None;
    let walked = json::for_each_member(document.trim(), &mut |key, value| {
        if key == wanted_key {
            found = Some(value);
        }
    });
    walked.ok()?;
    as_spark_shows(found?)
}

/// A string is given without its quotes, and a number with a fraction as Java writes a double.
fn as_spark_shows(value: &str) -> Option<Cow<'_, str>> {
    if let Ok(number) = value.parse()
        && value.contains(['.', 'e', 'E'])
    {
        let mut numeral = vec![];
        write_as_java(number, &Type::Double, &mut numeral);
        return String::from_utf8(numeral).ok().map(Cow::from);
    }
    json::unquoted(value).ok()?
}
