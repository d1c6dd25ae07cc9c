//! `LIKE` and regular expressions.

mod like;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::typed::{List, Outcome};
use regex::{CaptureLocations, Regex, RegexBuilder};
use regex_automata::dfa::onepass;
use regex_automata::util::{captures::Captures, prefilter::Prefilter, syntax};
use regex_automata::{Anchored, Input, MatchKind};

use super::{Args, Declaration, formula, partial, scalar};

const CACHED_PATTERNS: usize = 256;

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    scalar("like(s text, pattern text, escape text?) -> boolean", |args| like::like(args, false))
        .help("`s LIKE pattern [ESCAPE escape]`: `%` is any text and `_` any one character.", "'reduce' LIKE 'r_d%'", "true"),
    scalar("ilike(s text, pattern text, escape text?) -> boolean", |args| like::like(args, true)).help("`LIKE` in any letter case.", "'Reduce' ILIKE 'RED%'", "true"),
    scalar("regexp_matches|regexp_like(s text, pattern text, options text?) -> boolean", |args| with_regex(args, 2, "", |regex, s, _| regex.compiled.is_match(s)))
        .help("Whether the pattern occurs. Options: `i` any case, `s` dot matches line breaks, `m` lines, `l` literal.", "regexp_matches('GET /a', '^[A-Z]+ /')", "true"),
    scalar("regexp_full_match(s text, pattern text, options text?) -> boolean", |args| with_regex(args, 2, WHOLE, |regex, s, _| regex.compiled.is_match(s)))
        .help("Whether the whole text matches; also `s ~ pattern` and `SIMILAR TO`.", "regexp_full_match('ab', 'a')", "false"),
    partial("regexp_extract(s text, pattern text, number bigint?, options text?) -> text", extract)
        .help("The first match, or its group with this number. The empty text if there is none. A list of names gives a struct of the groups.", "regexp_extract('id=42', 'id=(\\d+)', 1)", "42"),
    partial("regexp_extract_all(s text, pattern text, number bigint?, options text?) -> text[]", extract_all)
        .help("Every match, or its group with this number.", "regexp_extract_all('a1b22', '\\d+')", "[1, 22]"),
    scalar("regexp_replace(s text, pattern text, new text, options text?) -> text", replace)
        .help("Replaces the first match, or with option `g` all. `\\1` is a group.", "regexp_replace('a-b-c', '(\\w)-', '\\1+', 'g')", "a+b+c"),
    scalar("regexp_split_to_array|string_split_regex|str_split_regex(s text, pattern text, options text?) -> text[]", |args| split(args, 2, false, |_| 0))
        .help("The parts between matches.", "regexp_split_to_array('a  b c', ' +')", "[a, b, c]"),
    scalar("_split_as_java(s text, pattern text, most bigint) -> text[]", |args| split(args, 3, true, group_numbers(args))),
    formula("regexp_count(s text, pattern text) -> bigint", "len(regexp_extract_all(s, pattern))").help("How many matches there are.", "regexp_count('a1b22', '\\d')", "3"),
    scalar("regexp_escape(s text) -> text", |args| args.map1(regex::escape)).help("A pattern that matches just this text.", "regexp_escape('a.b')", "a\\.b"),
];

/// An option of our own: the pattern must match the whole text.
const WHOLE: &str = "^";

struct Pattern {
    compiled: Regex,
    groups: RefCell<CaptureLocations>,
    shortcut: Option<RefCell<Shortcut>>,
}

/// For a pattern that starts with a literal: the literal is searched for, and the groups are then read in one pass.
/// The general matcher takes three.
struct Shortcut {
    start: Prefilter,
    matcher: onepass::DFA,
    cache: onepass::Cache,
    groups: Captures,
}

impl Shortcut {
    fn new(pattern: &str) -> Option<Shortcut> {
        let start =
            Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &syntax::parse(pattern).ok()?)
                .filter(Prefilter::is_fast)?;
        let matcher = onepass::DFA::new(pattern).ok()?;
        Some(Shortcut {
            start,
            cache: matcher.create_cache(),
            groups: matcher.create_captures(),
            matcher,
        })
    }

    /// `None` if the literal's first place is no match, which leaves the question open.
    fn find(&mut self, text: &str, start: usize, group: usize) -> Option<Option<Found>> {
        let Some(literal) = self.start.find(text.as_bytes(), (start..text.len()).into()) else {
            return Some(None);
        };
        self.matcher
            .try_search(
                &mut self.cache,
                &Input::new(text)
                    .range(literal.start..)
                    .anchored(Anchored::Yes),
                &mut self.groups,
            )
            .ok()?;
        Some(Some((
            self.groups.get_match()?.range(),
            self.groups.get_group(group).map(|group| group.range()),
        )))
    }
}

/// The place of a match, and of one of its groups.
type Found = (Range<usize>, Option<Range<usize>>);

impl Pattern {
    /// The first match from `start` on.
    fn find(&self, text: &str, start: usize, group: i64) -> Result<Option<Found>> {
        let mut groups = self.groups.borrow_mut();
        match usize::try_from(group)
            .ok()
            .filter(|group| *group < groups.len())
        {
            None => Err(Error::value(format!(
                "the pattern {} has no group {group}",
                excerpt(self.compiled.as_str())
            ))),
            Some(group)
                if let Some(found) = self
                    .shortcut
                    .as_ref()
                    .and_then(|shortcut| shortcut.borrow_mut().find(text, start, group)) =>
            {
                Ok(found)
            }
            Some(0) => Ok(self
                .compiled
                .find_at(text, start)
                .map(|found| (found.range(), Some(found.range())))),
            Some(group) => {
                let found = self.compiled.captures_read_at(&mut groups, text, start);
                Ok(found.map(|found| {
                    (
                        found.range(),
                        groups.get(group).map(|(start, end)| start..end),
                    )
                }))
            }
        }
    }
}

/// RE2's syntax in the `regex` crate's. `\d`, `\w`, `\s` and `\b` are ASCII, which also keeps the matcher on its fast
/// path. Classes neither nest nor have operators, and a brace that starts no count is plain.
fn translated(pattern: &str) -> String {
    let (mut out, mut letters, mut class_start) = (String::new(), pattern.chars(), None);
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        let until = |end: &str| rest.split_once(end).map(|(inside, _)| inside);
        let is_count = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_digit())
                && text.chars().all(|c| c.is_ascii_digit() || c == ',')
        };
        match (letter == '\\').then(|| letters.next()).flatten() {
            None => match (letter, class_start) {
                ('[', None) => {
                    out.push('[');
                    class_start = Some(out.len());
                }
                ('[', Some(_))
                    if let Some(name) = until(":]").filter(|name| name.starts_with(':')) =>
                {
                    out.push('[');
                    out.extend(letters.by_ref().take(name.chars().count() + 2));
                }
                (']', Some(start)) if !matches!(&out[start..], "" | "^") => {
                    out.push(']');
                    class_start = None;
                }
                ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', letter]),
                ('-', Some(start)) if out.ends_with('-') || start == out.len() => out += "\\-",
                ('{', None) if !until("}").is_some_and(is_count) => out += "\\{",
                _ => out.push(letter),
            },
            Some(kind @ ('p' | 'P' | 'x'))
                if let Some(name) = until("}").filter(|name| name[1..].starts_with('{')) =>
            {
                out.extend(
                    ['\\', kind]
                        .into_iter()
                        .chain(letters.by_ref().take(name.chars().count())),
                );
            }
            Some('d') => out += "[0-9]",
            Some('D') => out += "[^0-9]",
            Some('w') => out += "[0-9A-Za-z_]",
            Some('W') => out += "[^0-9A-Za-z_]",
            Some('s') => out += "[\\t\\n\\f\\r ]",
            Some('S') => out += "[^\\t\\n\\f\\r ]",
            Some(boundary @ ('b' | 'B')) => out += &format!("(?-u:\\{boundary})"),
            Some(bracket @ ('<' | '>')) => out.push(bracket),
            Some(escaped) => out.extend([letter, escaped]),
        }
    }
    out
}

pub fn compile(pattern: &str, options: &str) -> Result<Regex> {
    if let Some(unknown) = options
        .chars()
        .find(|option| !"cilmnpsg^".contains(*option))
    {
        return Err(Error::sql(format!(
            "\"{unknown}\" is not an option of a regular expression"
        )));
    }
    let text = if options.contains('l') {
        regex::escape(pattern)
    } else {
        translated(pattern)
    };
    let mut builder = RegexBuilder::new(&if options.contains(WHOLE) {
        format!("\\A(?:{text})\\z")
    } else {
        text
    });
    builder
        .case_insensitive(options.contains('i'))
        .dot_matches_new_line(options.contains('s'))
        .multi_line(options.contains('m'));
    builder.build().map_err(|error| {
        let reason = error.to_string();
        let reason = reason
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Error::sql(format!(
            "the pattern {} is not valid: {reason}",
            excerpt(pattern)
        ))
    })
}

/// Each thread has its own copies, so that no lock is shared while matching.
fn cached(pattern: &str, options: &str) -> Result<Rc<Pattern>> {
    thread_local!(static CACHE: RefCell<HashMap<(String, String), Rc<Pattern>>> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        let key = (pattern.to_owned(), options.to_owned());
        if let Some(known) = cache.get(&key) {
            return Ok(known.clone());
        }
        if cache.len() >= CACHED_PATTERNS {
            cache.clear();
        }
        let compiled = compile(pattern, options)?;
        let shortcut = (options.is_empty() && compiled.captures_len() > 1)
            .then(|| Shortcut::new(compiled.as_str()))
            .flatten()
            .map(RefCell::new);
        Ok(cache
            .entry(key)
            .or_insert(Rc::new(Pattern {
                groups: compiled.capture_locations().into(),
                compiled,
                shortcut,
            }))
            .clone())
    })
}

/// Calls `kernel` with each row's text and with what `prepare` made of its pattern and of the argument at `options_at`.
fn with_prepared<'a, P, R: Outcome>(
    args: &Args<'a>,
    options_at: usize,
    prepare: impl Fn(&str, &str) -> Result<P>,
    mut kernel: impl FnMut(&P, &'a str, usize) -> R,
) -> Result<ArrayRef> {
    let (texts, patterns) = (args.reader::<&str>(0), args.reader::<&str>(1));
    let options = (options_at < args.values.len()).then(|| args.reader::<&str>(options_at));
    let is_constant = args.values[1].constant
        && args
            .values
            .get(options_at)
            .is_none_or(|options| options.constant);
    let mut last: Option<((&str, &str), P)> = None;
    args.each_row(|row| {
        let key = || {
            (
                patterns(row).unwrap_or_default(),
                options
                    .as_ref()
                    .and_then(|options| options(row))
                    .unwrap_or_default(),
            )
        };
        let prepared = match &last {
            Some((known, prepared)) if is_constant || *known == key() => prepared,
            _ => &last.insert((key(), prepare(key().0, key().1)?)).1,
        };
        Ok(kernel(prepared, texts(row).unwrap_or_default(), row))
    })
}

fn with_regex<'a, R: Outcome>(
    args: &Args<'a>,
    options_at: usize,
    own_options: &str,
    mut kernel: impl FnMut(&Pattern, &'a str, usize) -> R,
) -> Result<ArrayRef> {
    let prepare =
        |pattern: &str, options: &str| cached(pattern, &format!("{own_options}{options}"));
    with_prepared(args, options_at, prepare, |pattern, text, row| {
        kernel(pattern, text, row)
    })
}

fn group_numbers<'a>(args: &Args<'a>) -> impl Fn(usize) -> i64 + use<'a> {
    let numbers = (args.values.len() > 2).then(|| args.reader::<i64>(2));
    move |row| {
        numbers
            .as_ref()
            .and_then(|numbers| numbers(row))
            .unwrap_or(0)
    }
}

fn extract(args: &Args) -> Result<ArrayRef> {
    let groups = group_numbers(args);
    with_regex(args, 3, "", |pattern, text, row| {
        pattern.find(text, 0, groups(row)).map(|found| {
            found
                .and_then(|(_, group)| group)
                .map_or("", |group| &text[group])
        })
    })
}

fn extract_all(args: &Args) -> Result<ArrayRef> {
    let groups = group_numbers(args);
    with_regex(args, 3, "", |pattern, text, row| {
        let (mut parts, mut start) = (vec![], 0);
        while let Some((whole, group)) = (start <= text.len())
            .then(|| pattern.find(text, start, groups(row)))
            .transpose()?
            .flatten()
        {
            parts.push(group.map(|group| &text[group]));
            start = whole.end
                + if whole.is_empty() {
                    text[whole.end..].chars().next().map_or(1, char::len_utf8)
                } else {
                    0
                };
        }
        Ok(List(parts))
    })
}

/// `most` is each row's limit on its parts, if that is above 0. Java also cuts at an empty match at the end.
fn split(
    args: &Args,
    options_at: usize,
    as_java: bool,
    most: impl Fn(usize) -> i64,
) -> Result<ArrayRef> {
    with_regex(args, options_at, "", |pattern, text, row| {
        let end = text.len() + usize::from(as_java && !pattern.compiled.as_str().is_empty());
        let separators = pattern
            .compiled
            .find_iter(text)
            .filter(|found| !found.is_empty() || (1..end).contains(&found.start()));
        let (mut parts, mut start) = (vec![], 0);
        for separator in
            separators.take(usize::try_from(most(row).saturating_sub(1)).unwrap_or(usize::MAX))
        {
            parts.push(&text[std::mem::replace(&mut start, separator.end())..separator.start()]);
        }
        parts.push(&text[start..]);
        List(parts)
    })
}

/// SQL's `\1` as the `${1}` that the matcher expects.
fn template(replacement: &str) -> String {
    let (mut out, mut letters) = (String::new(), replacement.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\')
            .then(|| letters.next())
            .flatten()
            .map_or((letter, false), |escaped| (escaped, true))
        {
            (digit @ '0'..='9', true) => out += &format!("${{{digit}}}"),
            ('$', _) => out += "$$",
            (other, _) => out.push(other),
        }
    }
    out
}

fn replace(args: &Args) -> Result<ArrayRef> {
    let replacements = args.reader::<&str>(2);
    let prepare = |pattern: &str, options: &str| {
        Ok((
            cached(pattern, options)?,
            usize::from(!options.contains('g')),
        ))
    };
    let mut last = ("", String::new());
    with_prepared(args, 3, prepare, |(pattern, limit), text, row| {
        let replacement = replacements(row).unwrap_or_default();
        if replacement != last.0 {
            last = (replacement, template(replacement));
        }
        pattern.compiled.replacen(text, *limit, last.1.as_str())
    })
}
