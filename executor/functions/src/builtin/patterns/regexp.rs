//! The kernels of the `regexp_` functions.

use std::rc::Rc;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::typed::List;
use regex::Regex;

use super::pattern::Pattern;
use super::rows::{PatternArgs, match_rows};
use super::syntax::WHOLE_TEXT;
use crate::kernel::{Args, LastParsed};

fn compiled(given: PatternArgs) -> Result<Rc<Pattern>> {
    Pattern::cached(given.pattern, given.options)
}

fn compiled_for_whole_text(given: PatternArgs) -> Result<Rc<Pattern>> {
    Pattern::cached(given.pattern, &format!("{WHOLE_TEXT}{}", given.options))
}

pub(super) fn matches_part(args: &Args) -> Result<ArrayRef> {
    match_rows(args, 2, compiled, |pattern, text, _| {
        pattern.regex.is_match(text)
    })
}

pub(super) fn matches_whole(args: &Args) -> Result<ArrayRef> {
    match_rows(args, 2, compiled_for_whole_text, |pattern, text, _| {
        pattern.regex.is_match(text)
    })
}

pub(super) fn extract(args: &Args) -> Result<ArrayRef> {
    let groups = args.reader_or(2, 0_i64);
    match_rows(args, 3, compiled, |pattern, text, row| {
        let found = pattern.find(text, 0, groups(row).unwrap_or_default())?;
        Ok(match found.and_then(|found| found.group) {
            Some(group) => &text[group],
            None => "",
        })
    })
}

pub(super) fn extract_all(args: &Args) -> Result<ArrayRef> {
    let groups = args.reader_or(2, 0_i64);
    match_rows(args, 3, compiled, |pattern, text, row| {
        all_matches(pattern, text, groups(row).unwrap_or_default()).map(List)
    })
}

/// One group of each match, or `None` where it took no part.
fn all_matches<'a>(pattern: &Pattern, text: &'a str, group: i64) -> Result<Vec<Option<&'a str>>> {
    let mut matches = vec![];
    let mut start = 0;
    while let Some(found) = pattern.find(text, start, group)? {
        matches.push(found.group.map(|group| &text[group]));
        start = found.whole.end;
        // An empty match would be found again for ever, so step over one character.
        if found.whole.is_empty() {
            let Some(next) = text[start..].chars().next() else {
                break;
            };
            start += next.len_utf8();
        }
    }
    Ok(matches)
}

/// An empty match at either end of the text separates nothing.
pub(super) fn split(args: &Args) -> Result<ArrayRef> {
    match_rows(args, 2, compiled, |pattern, text, _| {
        let separators = pattern.regex.find_iter(text).filter(|found| {
            let is_at_an_end = found.start() == 0 || found.start() == text.len();
            !(found.is_empty() && is_at_an_end)
        });
        parts_between(text, separators)
    })
}

/// Java does cut at an empty match at the end, unless the pattern itself is empty. The third
/// argument limits the number of parts, if it is above 0.
pub(super) fn split_as_java(args: &Args) -> Result<ArrayRef> {
    let limits = args.reader::<i64>(2);
    match_rows(args, 3, compiled, |pattern, text, row| {
        let cuts_at_end = !pattern.regex.as_str().is_empty();
        let separators = pattern.regex.find_iter(text).filter(|found| {
            let may_be_empty = found.start() > 0 && (found.start() < text.len() || cuts_at_end);
            !found.is_empty() || may_be_empty
        });
        let most_separators = match limits(row) {
            Some(most_parts @ 1..) => most_parts as usize - 1,
            _ => usize::MAX,
        };
        parts_between(text, separators.take(most_separators))
    })
}

fn parts_between<'a>(
    text: &'a str,
    separators: impl Iterator<Item = regex::Match<'a>>,
) -> List<Vec<&'a str>> {
    let mut parts = vec![];
    let mut start = 0;
    for separator in separators {
        parts.push(&text[start..separator.start()]);
        start = separator.end();
    }
    parts.push(&text[start..]);
    List(parts)
}

/// A pattern, and how many of its matches are replaced.
struct Replacer {
    pattern: Rc<Pattern>,
    limit: usize,
}

impl Replacer {
    /// What [`Regex::replacen`] takes for no limit.
    const EVERY_MATCH: usize = 0;

    fn new(given: PatternArgs) -> Result<Replacer> {
        let is_global = given.options.contains('g');
        Ok(Replacer {
            pattern: compiled(given)?,
            limit: if is_global { Replacer::EVERY_MATCH } else { 1 },
        })
    }
}

pub(super) fn replace(args: &Args) -> Result<ArrayRef> {
    let replacements = args.reader::<&str>(2);
    let mut templates = LastParsed::new();
    match_rows(args, 3, Replacer::new, |replacer, text, row| {
        let replacement = replacements(row).unwrap_or_default();
        let template = templates.get(replacement, |written| Ok(template(written)))?;
        let regex: &Regex = &replacer.pattern.regex;
        Ok(regex.replacen(text, replacer.limit, template.as_str()))
    })
}

/// A replacement as the `regex` crate spells it: SQL's `\1` is `${1}`, and a plain dollar is
/// doubled.
fn template(replacement: &str) -> String {
    let mut out = String::new();
    let mut letters = replacement.chars();
    while let Some(mut letter) = letters.next() {
        if letter == '\\'
            && let Some(escaped) = letters.next()
        {
            if escaped.is_ascii_digit() {
                out += &format!("${{{escaped}}}");
                continue;
            }
            letter = escaped;
        }
        if letter == '$' {
            out.push('$');
        }
        out.push(letter);
    }
    out
}
