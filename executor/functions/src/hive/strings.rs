//! Hive's functions of text and bytes. The table also has those of URLs and JSON.

use sha2::{Sha224, Sha256, Sha384, Sha512};

use super::{json, urls};
use crate::builtin::hashes::hex_digest;
use crate::builtin::strings::{between, char_count, insert_thousands_separators};
use crate::declaration::{Declaration, formula, scalar};
use crate::kernel::Optional;

/// Java writes no more places of a double than this.
const MOST_PLACES: usize = 340;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    formula("_joined(a text, b text) -> text", "a || b"),
    formula("_joined(a T[], b T[]) -> T[]", "a || b"),
    formula(
        "_concat_lists(separator text, lists text[][]) -> text",
        "hive.array_join(flatten(lists), separator)",
    ),
    scalar(
        "substr|substring(s text, start bigint, length bigint?) -> text",
        |args| args.map3(substring),
    ),
    formula("left(s text, n bigint) -> text", "hive.substr(s, 1, n)"),
    formula("right(s text, n bigint) -> text", "right(s, CASE WHEN n < 0 THEN 0 ELSE n END)"),
    formula("ltrim(s text) -> text", "ltrim(s)"),
    formula("ltrim(s text, characters text) -> text", "ltrim(s, characters)"),
    formula("rtrim(s text) -> text", "rtrim(s)"),
    formula("rtrim(s text, characters text) -> text", "rtrim(s, characters)"),
    formula("lpad(s text, n bigint) -> text", "lpad(s, n, ' ')"),
    formula(
        "lpad(s text, n bigint, fill text) -> text",
        "CASE WHEN fill = '' THEN hive.substr(s, 1, n) ELSE lpad(s, n, fill) END",
    ),
    formula("rpad(s text, n bigint) -> text", "rpad(s, n, ' ')"),
    formula(
        "rpad(s text, n bigint, fill text) -> text",
        "CASE WHEN fill = '' THEN hive.substr(s, 1, n) ELSE rpad(s, n, fill) END",
    ),
    formula("reverse(s text) -> text", "reverse(s)"),
    formula("reverse(l T[]) -> T[]", "list_reverse(l)"),
    formula("replace(s text, old text) -> text", "replace(s, old, '')"),
    formula("replace(s text, old text, new text) -> text", "replace(s, old, new)"),
    formula("locate(part text, s text) -> bigint", "strpos(s, part)"),
    formula(
        "locate(part text, s text, start bigint) -> bigint",
        "CASE WHEN start IS NULL OR start < 1 OR strpos(substr(s, start), part) = 0 THEN 0 ELSE \
         strpos(substr(s, start), part) + start - 1 END",
    ),
    formula("startswith(s text, part text) -> boolean", "starts_with(s, part)"),
    formula("endswith(s text, part text) -> boolean", "ends_with(s, part)"),
    formula("split_part(s text, separator text, n bigint) -> text", "split_part(s, separator, n)"),
    scalar(
        "substring_index(s text, separator text, n bigint) -> text",
        |args| args.map3(substring_index),
    ),
    formula(
        "find_in_set(item text, items text) -> bigint",
        "CASE WHEN item IS NOT NULL AND items IS NOT NULL THEN \
         coalesce(list_position(string_split(items, ','), item), 0) END",
    ),
    formula("elt(n bigint, choices T[]) -> T", "CASE WHEN n > 0 THEN choices[n] END"),
    formula(
        "field(wanted T, choices T[]) -> bigint",
        "CASE WHEN wanted IS NULL THEN 0 ELSE coalesce(list_position(choices, wanted), 0) END",
    ),
    formula("space(n bigint) -> text", "repeat(' ', n)"),
    formula("ascii(s text) -> bigint", "CASE WHEN s = '' THEN 0 ELSE unicode(s) END"),
    formula("chr|char(code bigint) -> text", "CASE WHEN code < 0 THEN '' ELSE chr(code % 256) END"),
    formula(
        "initcap(s text) -> text",
        "array_to_string(list_transform(string_split(s, ' '), lambda w: upper(w[1]) || \
         lower(substr(w, 2))), ' ')",
    ),
    scalar("format_number(x double, places bigint) -> text", |args| args.map2(format_number)),
    formula("hex(n bigint) -> text", "hex(n)"),
    formula("hex(s text) -> text", "hex(s)"),
    formula("hex(bytes blob) -> text", "hex(bytes)"),
    formula(
        "unhex(s text) -> blob",
        "CASE WHEN regexp_full_match(s, '[0-9a-fA-F]*') THEN unhex(repeat('0', length(s) % 2) || \
         s) END",
    ),
    formula("base64(bytes blob) -> text", "to_base64(bytes)"),
    formula("unbase64(s text) -> blob", "from_base64(s)"),
    formula("binary(s text) -> blob", "encode(s)"),
    formula(
        "encode(s text, charset text) -> blob",
        "CASE WHEN upper(charset) = 'UTF-8' THEN encode(s) ELSE error('encode takes only UTF-8') \
         END",
    ),
    formula(
        "decode(bytes blob, charset text) -> text",
        "CASE WHEN upper(charset) = 'UTF-8' THEN decode(bytes) ELSE error('decode takes only \
         UTF-8') END",
    ),
    formula("sha(s text) -> text", "sha1(s)"),
    scalar("sha2(bytes blob, bits bigint) -> text", |args| args.map2(sha2)),
    formula("url_decode(s text) -> text", "url_decode(replace(s, '+', ' '))"),
    scalar("parse_url(url text, part text, key text?) -> text", |args| args.map3(urls::part)),
    scalar("_parse_url_tuple(url text, part text) -> text", |args| args.map2(urls::part_of_tuple)),
    scalar("get_json_object(doc text, path text) -> text", json::extract),
    scalar("_json_tuple(doc text, key text) -> text", |args| args.map2(json::member)),
    formula(
        "json_array_length(doc text) -> bigint",
        "CASE WHEN json_valid(doc) AND json_type(doc) = 'ARRAY' THEN json_array_length(doc) END",
    ),
    formula("to_json(value any) -> text", "to_json(value)::TEXT"),
];

/// Position 0 is position 1, and a negative one counts from the end. A negative length gives
/// nothing.
fn substring(text: &str, position: i64, Optional(length): Optional<i64>) -> &str {
    let start = if position < 0 {
        char_count(text) + position
    } else {
        (position - 1).max(0)
    };
    let end = start.saturating_add(length.unwrap_or(i64::MAX));
    between(text, start, end)
}

/// What precedes the nth separator, or for a negative count what follows the nth from the end. A
/// text with fewer separators stays whole.
fn substring_index<'a>(text: &'a str, separator: &str, count: i64) -> &'a str {
    if count == 0 || separator.is_empty() {
        return "";
    }
    let skipped = count.unsigned_abs() as usize - 1;
    if count > 0 {
        let found = text.match_indices(separator).nth(skipped);
        found.map_or(text, |(offset, _)| &text[..offset])
    } else {
        let found = text.rmatch_indices(separator).nth(skipped);
        found.map_or(text, |(offset, _)| &text[offset + separator.len()..])
    }
}

/// As `1,234.50`, or NULL for a negative number of places.
fn format_number(number: f64, places: i64) -> Option<String> {
    let places = usize::try_from(places).ok()?.min(MOST_PLACES);
    let sign = if number < 0.0 { "-" } else { "" };
    let mut numeral = format!("{sign}{:.places$}", number.abs());
    insert_thousands_separators(&mut numeral);
    Some(numeral)
}

fn sha2(bytes: &[u8], bits: i64) -> Option<String> {
    Some(match bits {
        224 => hex_digest::<Sha224, _>(bytes),
        0 | 256 => hex_digest::<Sha256, _>(bytes),
        384 => hex_digest::<Sha384, _>(bytes),
        512 => hex_digest::<Sha512, _>(bytes),
        _ => return None,
    })
}
