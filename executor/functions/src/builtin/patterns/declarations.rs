//! The table of functions that match patterns.

use super::{like, regexp};
use crate::declaration::{Declaration, fallible, formula, scalar};

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    scalar("like(s text, pattern text, escape text?) -> boolean", like::like)
        .help(
            "`s LIKE pattern [ESCAPE escape]`: `%` is any text and `_` any one character.",
            "'reduce' LIKE 'r_d%'", "true",
        ),
    scalar("ilike(s text, pattern text, escape text?) -> boolean", like::like_in_any_case)
        .help("`LIKE` in any letter case.", "'Reduce' ILIKE 'RED%'", "true"),
    scalar(
        "regexp_matches|regexp_like(s text, pattern text, options text?) -> boolean",
        regexp::matches_part,
    )
    .help(
        "Whether the pattern occurs. Options: `i` any case, `s` dot matches line breaks, `m` \
         lines, `l` literal.",
        "regexp_matches('GET /a', '^[A-Z]+ /')", "true",
    ),
    scalar(
        "regexp_full_match(s text, pattern text, options text?) -> boolean",
        regexp::matches_whole,
    )
    .help(
        "Whether the whole text matches; also `s ~ pattern` and `SIMILAR TO`.",
        "regexp_full_match('ab', 'a')", "false",
    ),
    fallible(
        "regexp_extract(s text, pattern text, number bigint?, options text?) -> text",
        regexp::extract,
    )
    .help(
        "The first match, or its group with this number. The empty text if there is none. A \
         list of names gives a struct of the groups.",
        "regexp_extract('id=42', 'id=(\\d+)', 1)", "42",
    ),
    fallible(
        "regexp_extract_all(s text, pattern text, number bigint?, options text?) -> text[]",
        regexp::extract_all,
    )
    .help(
        "Every match, or its group with this number.",
        "regexp_extract_all('a1b22', '\\d+')", "[1, 22]",
    ),
    scalar(
        "regexp_replace(s text, pattern text, new text, options text?) -> text",
        regexp::replace,
    )
    .help(
        "Replaces the first match, or with option `g` all. `\\1` is a group.",
        "regexp_replace('a-b-c', '(\\w)-', '\\1+', 'g')", "a+b+c",
    ),
    scalar(
        "regexp_split_to_array|string_split_regex|str_split_regex(s text, pattern text, options \
         text?) -> text[]",
        regexp::split,
    )
    .help("The parts between matches.", "regexp_split_to_array('a  b c', ' +')", "[a, b, c]"),
    scalar("_split_as_java(s text, pattern text, most bigint) -> text[]", regexp::split_as_java),
    formula("regexp_count(s text, pattern text) -> bigint", "len(regexp_extract_all(s, pattern))")
        .help("How many matches there are.", "regexp_count('a1b22', '\\d')", "3"),
    scalar("regexp_escape(s text) -> text", |args| args.map1(regex::escape))
        .help("A pattern that matches just this text.", "regexp_escape('a.b')", "a\\.b"),
];
