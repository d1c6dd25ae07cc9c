//! Text, bytes, URLs and JSON.

use mrsql_column::json;
use sha2::Digest;

use crate::json::{as_spark_shows, lenient_extract};
use crate::network::Url;
use crate::{Declaration, Given, formula, scalar};

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    formula("_joined(a text, b text) -> text", "a || b"),
    formula("_joined(a T[], b T[]) -> T[]", "a || b"),
    formula("_concat_lists(separator text, lists text[][]) -> text", "hive.array_join(flatten(lists), separator)"),
    scalar("substr|substring(s text, start bigint, length bigint?) -> text", |args| args.map3(substring)),
    formula("left(s text, n bigint) -> text", "hive.substr(s, 1, n)"),
    formula("right(s text, n bigint) -> text", "right(s, CASE WHEN n < 0 THEN 0 ELSE n END)"),
    formula("ltrim(s text) -> text", "ltrim(s)"),
    formula("ltrim(s text, characters text) -> text", "ltrim(s, characters)"),
    formula("rtrim(s text) -> text", "rtrim(s)"),
    formula("rtrim(s text, characters text) -> text", "rtrim(s, characters)"),
    formula("lpad(s text, n bigint) -> text", "lpad(s, n, ' ')"),
    formula("lpad(s text, n bigint, fill text) -> text", "CASE WHEN fill = '' THEN hive.substr(s, 1, n) ELSE lpad(s, n, fill) END"),
    formula("rpad(s text, n bigint) -> text", "rpad(s, n, ' ')"),
    formula("rpad(s text, n bigint, fill text) -> text", "CASE WHEN fill = '' THEN hive.substr(s, 1, n) ELSE rpad(s, n, fill) END"),
    formula("reverse(s text) -> text", "reverse(s)"),
    formula("reverse(l T[]) -> T[]", "list_reverse(l)"),
    formula("replace(s text, old text) -> text", "replace(s, old, '')"),
    formula("replace(s text, old text, new text) -> text", "replace(s, old, new)"),
    formula("locate(part text, s text) -> bigint", "strpos(s, part)"),
    formula("locate(part text, s text, start bigint) -> bigint",
        "CASE WHEN start IS NULL OR start < 1 OR strpos(substr(s, start), part) = 0 THEN 0 ELSE strpos(substr(s, start), part) + start - 1 END"),
    formula("startswith(s text, part text) -> boolean", "starts_with(s, part)"),
    formula("endswith(s text, part text) -> boolean", "ends_with(s, part)"),
    formula("split_part(s text, separator text, n bigint) -> text", "split_part(s, separator, n)"),
    scalar("substring_index(s text, separator text, n bigint) -> text", |args| args.map3(substring_index)),
    formula("find_in_set(item text, items text) -> bigint",
        "CASE WHEN item IS NOT NULL AND items IS NOT NULL THEN coalesce(list_position(string_split(items, ','), item), 0) END"),
    formula("elt(n bigint, choices T[]) -> T", "CASE WHEN n > 0 THEN choices[n] END"),
    formula("field(wanted T, choices T[]) -> bigint", "CASE WHEN wanted IS NULL THEN 0 ELSE coalesce(list_position(choices, wanted), 0) END"),
    formula("space(n bigint) -> text", "repeat(' ', n)"),
    formula("ascii(s text) -> bigint", "CASE WHEN s = '' THEN 0 ELSE unicode(s) END"),
    formula("chr|char(code bigint) -> text", "CASE WHEN code < 0 THEN '' ELSE chr(code % 256) END"),
    formula("initcap(s text) -> text",
        "array_to_string(list_transform(string_split(s, ' '), lambda w: upper(w[1]) || lower(substr(w, 2))), ' ')"),
    scalar("format_number(x double, places bigint) -> text", |args| args.map2(format_number)),
    formula("hex(n bigint) -> text", "hex(n)"),
    formula("hex(s text) -> text", "hex(s)"),
    formula("hex(bytes blob) -> text", "hex(bytes)"),
    formula("unhex(s text) -> blob", "CASE WHEN regexp_full_match(s, '[0-9a-fA-F]*') THEN unhex(repeat('0', length(s) % 2) || s) END"),
    formula("base64(bytes blob) -> text", "to_base64(bytes)"),
    formula("unbase64(s text) -> blob", "from_base64(s)"),
    formula("binary(s text) -> blob", "encode(s)"),
    formula("encode(s text, charset text) -> blob", "CASE WHEN upper(charset) = 'UTF-8' THEN encode(s) ELSE error('encode takes only UTF-8') END"),
    formula("decode(bytes blob, charset text) -> text", "CASE WHEN upper(charset) = 'UTF-8' THEN decode(bytes) ELSE error('decode takes only UTF-8') END"),
    formula("sha(s text) -> text", "sha1(s)"),
    scalar("sha2(bytes blob, bits bigint) -> text", |args| args.map2(sha2)),
    formula("url_decode(s text) -> text", "url_decode(replace(s, '+', ' '))"),
    scalar("parse_url(url text, part text, key text?) -> text", |args| args.map3(|url, part, Given(key)| url_part(url, part, key))),
    scalar("_parse_url_tuple(url text, part text) -> text", |args| {
        args.map2(|url, part: &str| part.strip_prefix("QUERY:").map_or_else(|| url_part(url, part, None), |key| url_part(url, "QUERY", Some(key))))
    }),
    scalar("get_json_object(doc text, path text) -> text", lenient_extract),
    scalar("_json_tuple(doc text, key text) -> text", |args| args.map2(member)),
    formula("json_array_length(doc text) -> bigint", "CASE WHEN json_valid(doc) AND json_type(doc) = 'ARRAY' THEN json_array_length(doc) END"),
    formula("to_json(value any) -> text", "to_json(value)::TEXT"),
];

/// Position 0 is position 1, and a negative one counts from the end.
fn substring(text: &str, start: i64, Given(length): Given<i64>) -> &str {
    let first = if start < 0 {
        start.saturating_add(text.chars().count() as i64)
    } else {
        (start - 1).max(0)
    };
    let end = first.saturating_add(length.unwrap_or(i64::MAX));
    let offset = |count: i64| match usize::try_from(count).unwrap_or(0).min(text.len()) {
        count if text.as_bytes()[..count].is_ascii() => count,
        count => text
            .char_indices()
            .nth(count)
            .map_or(text.len(), |(at, _)| at),
    };
    &text[offset(first)..offset(end.max(first))]
}

fn substring_index<'a>(text: &'a str, separator: &str, count: i64) -> &'a str {
    let skipped = (count.unsigned_abs() as usize).saturating_sub(1);
    match count {
        _ if count == 0 || separator.is_empty() => "",
        1.. => text
            .match_indices(separator)
            .nth(skipped)
            .map_or(text, |(at, _)| &text[..at]),
        _ => text
            .rmatch_indices(separator)
            .nth(skipped)
            .map_or(text, |(at, _)| &text[at + separator.len()..]),
    }
}

fn format_number(number: f64, places: i64) -> Option<String> {
    let plain = format!(
        "{:.*}",
        usize::try_from(places).ok()?.min(340),
        number.abs()
    );
    let (whole, fraction) = plain.split_at(plain.find('.').unwrap_or(plain.len()));
    let groups: Vec<_> = whole
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    Some(format!(
        "{}{}{fraction}",
        if number < 0.0 { "-" } else { "" },
        groups.join(",")
    ))
}

fn sha2(bytes: &[u8], bits: i64) -> Option<String> {
    let digest = match bits {
        224 => sha2::Sha224::digest(bytes).to_vec(),
        0 | 256 => sha2::Sha256::digest(bytes).to_vec(),
        384 => sha2::Sha384::digest(bytes).to_vec(),
        512 => sha2::Sha512::digest(bytes).to_vec(),
        _ => return None,
    };
    Some(digest.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Java takes no URL with a space or a bracket of these kinds in it.
fn url_part<'a>(text: &'a str, part: &str, key: Option<&str>) -> Option<&'a str> {
    let url = Some(Url::of(text))
        .filter(|_| !text.contains([' ', '"', '<', '>', '\\', '^', '`', '{', '|', '}']))?;
    let path_start = url.path.as_ptr().addr() - text.as_ptr().addr();
    match (part, key) {
        ("QUERY", Some(key)) => url
            .query?
            .split('&')
            .find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')),
        (_, Some(_)) => None,
        ("HOST", _) => Some(url.host_and_port()?.0),
        ("PATH", _) => Some(url.path),
        ("QUERY", _) => url.query,
        ("REF", _) => url.fragment,
        ("PROTOCOL", _) => url.scheme,
        ("FILE", _) => text[path_start..].split('#').next(),
        ("AUTHORITY", _) => url.authority,
        ("USERINFO", _) => Some(url.authority?.rsplit_once('@')?.0),
        _ => None,
    }
}

fn member<'a>(doc: &'a str, key: &str) -> Option<std::borrow::Cow<'a, str>> {
    let mut found = None;
    json::for_each_member(doc.trim(), &mut |own, value| {
        found = if own == key { Some(value) } else { found }
    })
    .ok()?;
    as_spark_shows(found?)
}
