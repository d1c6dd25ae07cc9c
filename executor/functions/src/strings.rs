//! Functions of text. Positions and lengths count characters.

mod formatting;

use std::borrow::Cow;

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result};
use mrsql_column::typed::{List, Written, collect};
use mrsql_planner::Type;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Args, Declaration, Given, formula, partial, scalar};

/// The longest text that a function makes by repeating or padding.
const MAX_BYTES: usize = 1 << 28;

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    scalar("length|len|char_length|character_length|array_length(s text) -> bigint", |args| args.map1(|s| char_count(s) as i64))
        .help("How many characters or elements there are.", "length('Zoë')", "3"),
    scalar("strlen|octet_length(s text) -> bigint", |args| args.map1(|s: &str| s.len() as i64)).help("How many bytes there are.", "strlen('Zoë')", "4"),
    scalar("strlen(bytes blob) -> bigint", |args| args.map1(|bytes: &[u8]| bytes.len() as i64)),
    formula("bit_length(s text) -> bigint", "8 * strlen(s)").help("How many bits there are.", "bit_length('Zoë')", "32"),
    scalar("strip_accents(s text) -> text", |args| args.map1(|s: &str| s.nfd().filter(|letter| !is_combining_mark(*letter)).nfc().collect::<String>()))
        .help("Without accents.", "strip_accents('Kraków')", "Krakow"),
    scalar("nfc_normalize(s text) -> text", |args| args.map1(|s: &str| s.nfc().collect::<String>())).help("In Unicode's composed form.", "length(nfc_normalize('e' || chr(769)))", "1"),
    formula("parse_filename(path text) -> text", "split_part(path, '/', -1)").help("The last part of a path.", "parse_filename('logs/a.log')", "a.log"),
    scalar("upper|ucase(s text) -> text", |args| change_case(args, str::make_ascii_uppercase, char::to_uppercase)).help("In upper case.", "upper('Zoë')", "ZOË"),
    scalar("lower|lcase(s text) -> text", |args| change_case(args, str::make_ascii_lowercase, char::to_lowercase)).help("In lower case.", "lower('ZOË')", "zoë"),
    scalar("initcap(s text) -> text", |args| args.map1(initcap)).help("With a capital at the start of each word.", "initcap('new YORK')", "New York"),
    scalar("||(a text, b text) -> text", concat_pair).help("Joins text or lists.", "'map' || 'reduce'", "mapreduce"),
    formula("||(a T[], b T[]) -> T[]", "CASE WHEN a IS NOT NULL AND b IS NOT NULL THEN list_concat(a, b) END"),
    scalar("||(a blob, b blob) -> blob", |args| args.map2(|a: &[u8], b: &[u8]| [a, b].concat())),
    scalar("||(a any, b any) -> text", |args| args.cast_to(&Type::Text, concat_pair)),
    scalar("concat(first any, rest any...) -> text", |args| args.cast_to(&Type::Text, |args| join(args, 0))).help("Joins values as text, skipping NULLs.", "concat('a', NULL, 1)", "a1"),
    scalar("concat_ws(separator text, first any, rest any...) -> text", |args| args.cast_to(&Type::Text, |args| join(args, 1)))
        .help("Joins values with a separator, skipping NULLs.", "concat_ws('-', 'a', NULL, 'b')", "a-b"),
    scalar("substr|substring(s text, start bigint, length bigint?) -> text", |args| args.map3(substring))
        .help("Part of the text. A negative start counts from the end.", "substr('reduce', 3, 2)", "du"),
    scalar("left(s text, n bigint) -> text", |args| args.map2(|s, n: i64| between(s, 0, if n < 0 { char_count(s) as i64 + n } else { n })))
        .help("The first `n` characters, or all but the last `-n`.", "left('reduce', 3)", "red"),
    scalar("right(s text, n bigint) -> text", |args| args.map2(|s, n: i64| between(s, if n < 0 { n.saturating_neg() } else { char_count(s) as i64 - n }, i64::MAX)))
        .help("The last `n` characters, or all but the first `-n`.", "right('reduce', 3)", "uce"),
    formula("overlay(s text, new text, start bigint, count bigint) -> text", "left(s, start - 1) || new || substr(s, start + count)")
        .help("Replaces characters by position.", "overlay('mxxreduce' PLACING 'ap' FROM 2)", "mapreduce"),
    formula("overlay(s text, new text, start bigint) -> text", "overlay(s PLACING new FROM start FOR length(new))"),
    scalar("trim|btrim(s text, characters text?) -> text", |args| args.map2(|s: &str, set| s.trim_matches(one_of(set)))).help("Removes spaces, or these characters, from both ends.", "trim('xxmapx', 'x')", "map"),
    scalar("ltrim(s text, characters text?) -> text", |args| args.map2(|s: &str, set| s.trim_start_matches(one_of(set)))).help("Trims the start.", "ltrim('007', '0')", "7"),
    scalar("rtrim(s text, characters text?) -> text", |args| args.map2(|s: &str, set| s.trim_end_matches(one_of(set)))).help("Trims the end.", "rtrim('a//', '/')", "a"),
    scalar("lpad(s text, length bigint, fill text?) -> text", |args| args.map3(|s, length, fill| padding(s, length, fill).map(|(kept, pad)| pad + kept)))
        .help("Pads the start, or cuts the end, to this length.", "lpad('7', 3, '0')", "007"),
    scalar("rpad(s text, length bigint, fill text?) -> text", |args| args.map3(|s, length, fill| padding(s, length, fill).map(|(kept, pad)| kept.to_owned() + &pad)))
        .help("Pads or cuts the end to this length.", "rpad('ab', 4, '.')", "ab.."),
    scalar("repeat(s text, n bigint) -> text", |args| args.map2(|s: &str, n: i64| within_limit(s.len(), n).map(|n| s.repeat(n)))).help("The text so many times.", "repeat('ab', 3)", "ababab"),
    scalar("reverse(s text) -> text", |args| args.map1(|s: &str| s.chars().rev().collect::<String>())).help("The characters in reverse.", "reverse('map')", "pam"),
    scalar("replace(s text, old text, new text) -> text", |args| args.map3(replace)).help("Replaces every occurrence.", "replace('a-b-c', '-', '+')", "a+b+c"),
    scalar("translate(s text, old text, new text) -> text", |args| args.map3(translate)).help("Replaces characters one for one. One without a partner is dropped.", "translate('1,5 €', ', €', '.')", "1.5"),
    scalar("strpos|instr(s text, part text) -> bigint", |args| args.map2(|s: &str, part: &str| find(s, part).map_or(0, |at| char_count(&s[..at]) as i64 + 1)))
        .help("Where the part first occurs, or 0; also `position(part IN s)`.", "strpos('reduce', 'du')", "3"),
    scalar("contains(s text, part text) -> boolean", |args| args.map2(|s: &str, part: &str| s.contains(part))).help("Whether the part or element occurs.", "contains('reduce', 'du')", "true"),
    formula("contains(l T[], element T) -> boolean", "list_contains(l, element)"),
    scalar("starts_with|prefix(s text, part text) -> boolean", |args| args.map2(|s: &str, part: &str| s.starts_with(part))).help("Whether the text starts so.", "starts_with('reduce', 'red')", "true"),
    scalar("ends_with|suffix(s text, part text) -> boolean", |args| args.map2(|s: &str, part: &str| s.ends_with(part))).help("Whether the text ends so.", "ends_with('a.csv', '.csv')", "true"),
    scalar("string_split|str_split|split|string_to_array(s text, separator text) -> text[]", |args| args.map2(|s, separator| List(parts(s, separator))))
        .help("The parts between separators.", "string_split('a,b,c', ',')", "[a, b, c]"),
    scalar("split_part(s text, separator text, n bigint) -> text", |args| args.map3(split_part))
        .help("One of the parts, or the empty text. A negative `n` counts from the end.", "split_part('a,b,c', ',', -1)", "c"),
    scalar("unicode|ord(s text) -> bigint", |args| args.map1(|s: &str| s.chars().next().map_or(-1, |first| first as i64))).help("The first character's code point, or -1.", "unicode('é')", "233"),
    formula("ascii(s text) -> bigint", "CASE WHEN s = '' THEN 0 ELSE unicode(s) END").help("The first character's code point, or 0.", "ascii('A')", "65"),
    partial("chr(code bigint) -> text", |args| args.map1(character)).help("The character with this code point.", "chr(65)", "A"),
    scalar("levenshtein|editdist3(a text, b text) -> bigint", |args| args.map2(|a, b| strsim::levenshtein(a, b) as i64)).help("How many edits turn one text into the other.", "levenshtein('Smith', 'Smyth')", "1"),
    partial("hamming|mismatches(a text, b text) -> bigint", |args| args.map2(|a, b| strsim::hamming(a, b).map(|count| count as i64).map_err(|_| Error::value("hamming takes texts of one length"))))
        .help("In how many places two texts of one length differ.", "hamming('Smith', 'Smyth')", "1"),
    scalar("damerau_levenshtein(a text, b text) -> bigint", |args| args.map2(|a, b| strsim::damerau_levenshtein(a, b) as i64))
        .help("`levenshtein`, with a swap of neighbours as one edit.", "damerau_levenshtein('Smith', 'Simth')", "1"),
    scalar("jaro_winkler_similarity(a text, b text) -> double", |args| args.map2(strsim::jaro_winkler)).help("How alike the texts are, from 0 to 1.", "round(jaro_winkler_similarity('Smith', 'Smyth'), 2)", "0.89"),
    partial("printf(format text, values any...) -> text", formatting::printf).help("Fills `%s`, `%d`, `%f`, `%e` and `%x`, with flags, width and precision.", "printf('%05.1f %s', 2.34, 'kg')", "002.3 kg"),
    partial("format(format text, values any...) -> text", formatting::format).help("Fills `{}`, `{0}` and `{:spec}`.", "format('{} earns {:,.2f}', 'Ada', 5100.5)", "Ada earns 5,100.50"),
];

#[inline]
pub fn char_count(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().count()
    }
}

/// The characters from position `start` up to `end`, counting from 0. Either may be out of range.
#[inline]
pub fn between(text: &str, start: i64, end: i64) -> &str {
    let (start, end) = (
        start.clamp(0, text.len() as i64) as usize,
        end.clamp(0, text.len() as i64) as usize,
    );
    if start >= end {
        return "";
    }
    if text.as_bytes()[..end].is_ascii() {
        return &text[start..end];
    }
    let offset = |position| {
        text.char_indices()
            .nth(position)
            .map_or(text.len(), |(offset, _)| offset)
    };
    &text[offset(start)..offset(end)]
}

fn substring(text: &str, start: i64, Given(length): Given<i64>) -> &str {
    let start = if start < 0 {
        char_count(text) as i64 + start
    } else {
        start - 1
    };
    let end = length.map_or(i64::MAX, |length| start.saturating_add(length));
    between(text, start.min(end), start.max(end))
}

/// Maps each character on its own, and leaves one that would become several.
fn change_case<I: ExactSizeIterator<Item = char>>(
    args: &Args,
    ascii: impl Fn(&mut str),
    unicode: fn(char) -> I,
) -> Result<ArrayRef> {
    // Unicode's tables are slow to search, and a column has few distinct letters.
    let known = [const { std::cell::Cell::new(('\0', '\0')) }; 256];
    let changed = |letter: char| {
        let slot = &known[letter as usize % known.len()];
        if slot.get().0 != letter {
            slot.set((
                letter,
                Some(unicode(letter))
                    .filter(|all| all.len() == 1)
                    .and_then(|mut all| all.next())
                    .unwrap_or(letter),
            ));
        }
        slot.get().1
    };
    args.map1(|text: &str| {
        Written(|out: &mut String| {
            if text.is_ascii() {
                out.push_str(text);
                ascii(out);
            } else {
                out.extend(text.chars().map(changed));
            }
            Ok(())
        })
    })
}

fn initcap(text: &str) -> String {
    let mut out = String::new();
    for word in text.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
        let mut letters = word.chars();
        out.extend(
            letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters.flat_map(char::to_lowercase)),
        );
    }
    out
}

fn concat_pair(args: &Args) -> Result<ArrayRef> {
    args.map2(|a: &str, b: &str| {
        Written(move |out: &mut String| {
            out.extend([a, b]);
            Ok(())
        })
    })
}

/// Joins the arguments from `first` on. An argument before that is the separator.
fn join(args: &Args, first: usize) -> Result<ArrayRef> {
    let readers: &Vec<_> = &(0..args.values.len())
        .map(|at| args.reader::<&str>(at))
        .collect();
    collect((0..args.rows).map(|row| {
        let separator = if first > 0 { readers[0](row)? } else { "" };
        Some(Written(move |out: &mut String| {
            for (at, part) in readers[first..]
                .iter()
                .filter_map(|reader| reader(row))
                .enumerate()
            {
                out.extend([if at > 0 { separator } else { "" }, part]);
            }
            Ok(())
        }))
    }))
}

fn one_of(Given(set): Given<&str>) -> impl Fn(char) -> bool {
    move |letter| {
        set.map_or(
            letter == ' ' || letter.is_whitespace() && !letter.is_control(),
            |set| set.contains(letter),
        )
    }
}

fn within_limit(bytes: usize, times: i64) -> Result<usize> {
    let times =
        Some(times.max(0) as usize).filter(|times| bytes.saturating_mul(*times) <= MAX_BYTES);
    times.ok_or_else(|| {
        Error::resources(format!(
            "a text value would be longer than {MAX_BYTES} bytes"
        ))
    })
}

/// What is kept of the text, and the padding that brings it to this length.
fn padding<'a>(text: &'a str, length: i64, Given(fill): Given<&str>) -> Result<(&'a str, String)> {
    let missing = within_limit(1, length)?.saturating_sub(char_count(text));
    Ok((
        between(text, 0, length),
        fill.unwrap_or(" ").chars().cycle().take(missing).collect(),
    ))
}

#[inline]
fn find(text: &str, part: &str) -> Option<usize> {
    match part.as_bytes() {
        [byte] => {
            // Most parts are short, and end within the first word.
            const ONES: u128 = u128::from_le_bytes([1; 16]);
            let Some(window) = text.as_bytes().first_chunk() else {
                return text.bytes().position(|other| other == *byte);
            };
            let others = u128::from_le_bytes(*window) ^ (ONES * u128::from(*byte));
            match others.wrapping_sub(ONES) & !others & (ONES << 7) {
                0 => memchr::memchr(*byte, text.as_bytes()),
                found => Some(found.trailing_zeros() as usize / 8),
            }
        }
        bytes => memchr::memmem::find(text.as_bytes(), bytes),
    }
}

/// An empty separator separates every character.
#[inline]
fn parts<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = if separator.is_empty() {
            text.char_indices().nth(1).map(|(at, _)| at)
        } else {
            find(text, separator)
        };
        rest = end.map(|end| &text[end + separator.len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

fn split_part<'a>(text: &'a str, separator: &'a str, position: i64) -> &'a str {
    let at = if position < 0 {
        parts(text, separator).count() as i64 + position
    } else {
        position - 1
    };
    usize::try_from(at)
        .ok()
        .and_then(|at| parts(text, separator).nth(at))
        .unwrap_or_default()
}

fn replace<'a>(text: &'a str, old: &'a str, new: &str) -> Cow<'a, str> {
    if old.is_empty() || find(text, old).is_none() {
        text.into()
    } else {
        text.replace(old, new).into()
    }
}

fn translate(text: &str, old: &str, new: &str) -> String {
    let translated = |letter| {
        old.chars()
            .position(|other| other == letter)
            .map_or(Some(letter), |at| new.chars().nth(at))
    };
    text.chars().filter_map(translated).collect()
}

fn character(code: i64) -> Result<String> {
    let letter = u32::try_from(code).ok().and_then(char::from_u32);
    letter
        .map(String::from)
        .ok_or_else(|| Error::value(format!("{code} is not the code of a character")))
}
