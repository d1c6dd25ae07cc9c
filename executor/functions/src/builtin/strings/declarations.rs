//! The table of functions of text.

use mrsql_planner::Type;

use super::{case, characters, formatting, joining, positions, search, similarity};
use crate::declaration::{Declaration, fallible, formula, scalar};

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    scalar(
        "length|len|char_length|character_length|array_length(s text) -> bigint",
        |args| args.map1(positions::char_count),
    )
    .help("How many characters or elements there are.", "length('Zoë')", "3"),
    scalar("strlen|octet_length(s text) -> bigint", |args| args.map1(|s: &str| s.len() as i64))
        .help("How many bytes there are.", "strlen('Zoë')", "4"),
    scalar("strlen(bytes blob) -> bigint", |args| args.map1(|bytes: &[u8]| bytes.len() as i64)),
    formula("bit_length(s text) -> bigint", "8 * strlen(s)")
        .help("How many bits there are.", "bit_length('Zoë')", "32"),
    scalar("strip_accents(s text) -> text", |args| args.map1(case::strip_accents))
        .help("Without accents.", "strip_accents('Kraków')", "Krakow"),
    scalar("nfc_normalize(s text) -> text", |args| args.map1(case::composed))
        .help("In Unicode's composed form.", "length(nfc_normalize('e' || chr(769)))", "1"),
    formula("parse_filename(path text) -> text", "split_part(path, '/', -1)")
        .help("The last part of a path.", "parse_filename('logs/a.log')", "a.log"),
    scalar("upper|ucase(s text) -> text", case::upper)
        .help("In upper case.", "upper('Zoë')", "ZOË"),
    scalar("lower|lcase(s text) -> text", case::lower)
        .help("In lower case.", "lower('ZOË')", "zoë"),
    scalar("initcap(s text) -> text", |args| args.map1(case::capitalize_words))
        .help("With a capital at the start of each word.", "initcap('new YORK')", "New York"),
    scalar("||(a text, b text) -> text", joining::concat_pair)
        .help("Joins text or lists.", "'map' || 'reduce'", "mapreduce"),
    formula(
        "||(a T[], b T[]) -> T[]",
        "CASE WHEN a IS NOT NULL AND b IS NOT NULL THEN list_concat(a, b) END",
    ),
    scalar("||(a blob, b blob) -> blob", |args| args.map2(|a: &[u8], b: &[u8]| [a, b].concat())),
    scalar("||(a any, b any) -> text", |args| args.cast_to(&Type::Text, joining::concat_pair)),
    scalar("concat(first any, rest any...) -> text", joining::concat)
        .help("Joins values as text, skipping NULLs.", "concat('a', NULL, 1)", "a1"),
    scalar(
        "concat_ws(separator text, first any, rest any...) -> text",
        joining::concat_with_separator,
    )
    .help(
        "Joins values, and the elements of lists, with a separator, skipping NULLs.",
        "concat_ws('-', 'a', NULL, 'b')", "a-b",
    ),
    scalar(
        "substr|substring(s text, start bigint, length bigint?) -> text",
        |args| args.map3(positions::substring),
    )
    .help(
        "Part of the text. A negative start counts from the end.",
        "substr('reduce', 3, 2)", "du",
    ),
    scalar("left(s text, n bigint) -> text", |args| args.map2(positions::left))
        .help("The first `n` characters, or all but the last `-n`.", "left('reduce', 3)", "red"),
    scalar("right(s text, n bigint) -> text", |args| args.map2(positions::right))
        .help("The last `n` characters, or all but the first `-n`.", "right('reduce', 3)", "uce"),
    scalar("overlay(s text, new text, start bigint, count bigint) -> text", positions::overlay)
        .help(
            "Replaces characters by position.",
            "overlay('mxxreduce' PLACING 'ap' FROM 2)", "mapreduce",
        ),
    formula(
        "overlay(s text, new text, start bigint) -> text",
        "overlay(s PLACING new FROM start FOR length(new))",
    ),
    scalar("trim|btrim(s text, characters text?) -> text", |args| args.map2(characters::trim))
        .help("Removes spaces, or these characters, from both ends.", "trim('xxmapx', 'x')", "map"),
    scalar("ltrim(s text, characters text?) -> text", |args| args.map2(characters::trim_start))
        .help("Trims the start.", "ltrim('007', '0')", "7"),
    scalar("rtrim(s text, characters text?) -> text", |args| args.map2(characters::trim_end))
        .help("Trims the end.", "rtrim('a//', '/')", "a"),
    scalar(
        "lpad(s text, length bigint, fill text?) -> text",
        |args| args.map3(characters::pad_start),
    )
    .help("Pads the start, or cuts the end, to this length.", "lpad('7', 3, '0')", "007"),
    scalar("rpad(s text, length bigint, fill text?) -> text", |args| args.map3(characters::pad_end))
        .help("Pads or cuts the end to this length.", "rpad('ab', 4, '.')", "ab.."),
    scalar("repeat(s text, n bigint) -> text", |args| args.map2(characters::repeat))
        .help("The text so many times.", "repeat('ab', 3)", "ababab"),
    scalar("reverse(s text) -> text", |args| args.map1(characters::reverse))
        .help("The characters in reverse.", "reverse('map')", "pam"),
    scalar("replace(s text, old text, new text) -> text", |args| args.map3(search::replace))
        .help("Replaces every occurrence.", "replace('a-b-c', '-', '+')", "a+b+c"),
    scalar("translate(s text, old text, new text) -> text", |args| args.map3(search::translate))
        .help(
            "Replaces characters one for one. One without a partner is dropped.",
            "translate('1,5 €', ', €', '.')", "1.5",
        ),
    scalar("strpos|instr(s text, part text) -> bigint", |args| args.map2(search::position))
        .help(
            "Where the part first occurs, or 0; also `position(part IN s)`.",
            "strpos('reduce', 'du')", "3",
        ),
    scalar("contains(s text, part text) -> boolean", |args| args.map2(str::contains::<&str>))
        .help("Whether the part or element occurs.", "contains('reduce', 'du')", "true"),
    formula("contains(l T[], element T) -> boolean", "list_contains(l, element)"),
    scalar(
        "starts_with|prefix(s text, part text) -> boolean",
        |args| args.map2(str::starts_with::<&str>),
    )
    .help("Whether the text starts so.", "starts_with('reduce', 'red')", "true"),
    scalar(
        "ends_with|suffix(s text, part text) -> boolean",
        |args| args.map2(str::ends_with::<&str>),
    )
    .help("Whether the text ends so.", "ends_with('a.csv', '.csv')", "true"),
    scalar(
        "string_split|str_split|split|string_to_array(s text, separator text) -> text[]",
        |args| args.map2(search::split),
    )
    .help("The parts between separators.", "string_split('a,b,c', ',')", "[a, b, c]"),
    scalar(
        "split_part(s text, separator text, n bigint) -> text",
        |args| args.map3(search::split_part),
    )
    .help(
        "One of the parts, or the empty text. A negative `n` counts from the end.",
        "split_part('a,b,c', ',', -1)", "c",
    ),
    scalar("unicode|ord(s text) -> bigint", |args| args.map1(characters::first_code_point))
        .help("The first character's code point, or -1.", "unicode('é')", "233"),
    formula("ascii(s text) -> bigint", "CASE WHEN s = '' THEN 0 ELSE unicode(s) END")
        .help("The first character's code point, or 0.", "ascii('A')", "65"),
    fallible("chr(code bigint) -> text", |args| args.map1(characters::character))
        .help("The character with this code point.", "chr(65)", "A"),
    scalar(
        "levenshtein|editdist3(a text, b text) -> bigint",
        |args| args.map2(similarity::levenshtein),
    )
    .help("How many edits turn one text into the other.", "levenshtein('Smith', 'Smyth')", "1"),
    fallible("hamming|mismatches(a text, b text) -> bigint", |args| args.map2(similarity::hamming))
        .help(
            "In how many places two texts of one length differ.",
            "hamming('Smith', 'Smyth')", "1",
        ),
    scalar(
        "damerau_levenshtein(a text, b text) -> bigint",
        |args| args.map2(similarity::damerau_levenshtein),
    )
    .help(
        "`levenshtein`, with a swap of neighbours as one edit.",
        "damerau_levenshtein('Smith', 'Simth')", "1",
    ),
    scalar(
        "jaro_winkler_similarity(a text, b text) -> double",
        |args| args.map2(similarity::jaro_winkler),
    )
    .help(
        "How alike the texts are, from 0 to 1.",
        "round(jaro_winkler_similarity('Smith', 'Smyth'), 2)", "0.89",
    ),
    fallible("printf(format text, values any...) -> text", formatting::printf)
        .help(
            "Fills `%s`, `%d`, `%f`, `%e` and `%x`, with flags, width and precision.",
            "printf('%05.1f %s', 2.34, 'kg')", "002.3 kg",
        ),
    fallible("format(format text, values any...) -> text", formatting::format)
        .help(
            "Fills `{}`, `{0}` and `{:spec}`.",
            "format('{} earns {:,.2f}', 'Ada', 5100.5)", "Ada earns 5,100.50",
        ),
];
