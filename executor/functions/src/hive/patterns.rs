//! Java's regular expressions and replacements, in the syntax that our own functions take.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};

use crate::{Declaration, formula, partial};

const POSIX_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank",
    "Cntrl", "XDigit", "Space",
];

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    partial("_regex(pattern text) -> text", |args| args.map1(java_regex)),
    partial("_replacement(new text) -> text", |args| args.map1(replacement)),
    formula("like(s text, pattern text) -> boolean", "s LIKE pattern ESCAPE '\\'"),
    formula("like(s text, pattern text, mark text) -> boolean", "s LIKE pattern ESCAPE mark"),
    formula("regexp_like|rlike|regexp|regexp_matches(s text, pattern text) -> boolean", "regexp_matches(s, hive._regex(pattern))"),
    formula("regexp_extract(s text, pattern text) -> text", "regexp_extract(s, hive._regex(pattern), 1)"),
    formula("regexp_extract(s text, pattern text, n bigint) -> text", "regexp_extract(s, hive._regex(pattern), n)"),
    formula("regexp_extract_all(s text, pattern text) -> text[]", "hive.regexp_extract_all(s, pattern, 1)"),
    formula("regexp_extract_all(s text, pattern text, n bigint) -> text[]",
        "list_transform(regexp_extract_all(s, hive._regex(pattern), n), lambda found: coalesce(found, ''))"),
    formula("regexp_count(s text, pattern text) -> bigint", "regexp_count(s, hive._regex(pattern))"),
    formula("regexp_replace(s text, pattern text, new text) -> text", "regexp_replace(s, hive._regex(pattern), hive._replacement(new), 'g')"),
    formula("split(s text, pattern text) -> text[]", "hive.split(s, pattern, -1)"),
    formula("split(s text, pattern text, most bigint) -> text[]", "_split_as_java(s, hive._regex(pattern), most)"),
    formula("str_to_map(s text) -> map<text;text>", "hive.str_to_map(s, ',', ':')"),
    formula("str_to_map(s text, between_pairs text) -> map<text;text>", "hive.str_to_map(s, between_pairs, ':')"),
    formula("str_to_map(s text, between_pairs text, after_key text) -> map<text;text>",
        "hive._last_wins(list_transform(hive.split(s, between_pairs), lambda pair: hive.split(pair, after_key, 2)))"),
];

/// What would mean something else to our matcher is refused.
pub fn java_regex(pattern: &str) -> Result<String> {
    let refused = |what: &str| {
        Err(Error::sql(format!(
            "the pattern {} has {what}, which is not supported",
            excerpt(pattern)
        )))
    };
    let (mut out, mut rest, mut is_in_class) = (String::new(), pattern, false);
    while let Some(first) = rest.chars().next() {
        let posix = rest
            .strip_prefix("\\p{")
            .and_then(|after| after.split_once('}'))
            .filter(|(name, _)| POSIX_CLASSES.contains(name));
        let escaped = rest
            .strip_prefix('\\')
            .and_then(|after| after.chars().next());
        let mut length = escaped.map_or(first.len_utf8(), |escaped| 1 + escaped.len_utf8());
        let next = rest[length..].chars().next();
        match (first, escaped) {
            _ if let Some((name, _)) = posix => {
                let class = format!("[:{}:]", name.to_lowercase());
                out += &if is_in_class {
                    class
                } else {
                    format!("[{class}]")
                };
                length = name.len() + 4;
            }
            (_, Some('Q')) => {
                let (text, after) = rest[2..].split_once("\\E").unwrap_or((&rest[2..], ""));
                out += &regex::escape(text);
                length = rest.len() - after.len();
            }
            (_, Some('0')) => {
                length += rest[2..]
                    .bytes()
                    .take(3)
                    .take_while(|digit| (b'0'..=b'7').contains(digit))
                    .count();
                out += &format!(
                    "\\x{{{:x}}}",
                    u32::from_str_radix(&rest[1..length], 8).unwrap_or(0)
                );
            }
            (_, Some('1'..='9' | 'k')) => return refused("a backreference"),
            (_, Some(mark)) if !mark.is_ascii() => out.push(mark),
            ('[', None) if is_in_class => return refused("a class within a class"),
            ('&', None) if is_in_class && next == Some('&') => {
                return refused("an intersection of classes");
            }
            ('*' | '+' | '?', None) if !is_in_class && next == Some('+') => {
                return refused("a possessive quantifier");
            }
            ('(', None)
                if !is_in_class
                    && ["(?=", "(?!", "(?<=", "(?<!"]
                        .iter()
                        .any(|mark| rest.starts_with(mark)) =>
            {
                return refused("look-around");
            }
            _ => {
                is_in_class = first == '[' || (is_in_class && first != ']');
                out += &rest[..length];
            }
        }
        rest = &rest[length..];
    }
    Ok(out)
}

/// `$1` is a group, and a backslash makes the next character plain.
fn replacement(new: &str) -> Result<String> {
    let (mut out, mut letters) = (String::new(), new.chars());
    while let Some(letter) = letters.next() {
        match (
            letter,
            if matches!(letter, '$' | '\\') {
                letters.next()
            } else {
                None
            },
        ) {
            ('$', Some(group @ '0'..='9')) => out.extend(['\\', group]),
            ('\\', Some('\\')) => out += "\\\\",
            ('\\', Some(plain)) => out.push(plain),
            ('$' | '\\', _) => {
                return Err(Error::sql(format!(
                    "the replacement {} has a lone {letter}",
                    excerpt(new)
                )));
            }
            _ => out.push(letter),
        }
    }
    Ok(out)
}
