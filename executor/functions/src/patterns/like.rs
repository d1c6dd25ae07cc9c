//! `LIKE`. A pattern whose only wildcard is `%` is matched by searching for its parts; any other becomes a regular
//! expression.

use std::rc::Rc;

use arrow::array::ArrayRef;
use memchr::memmem::Finder;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};

use super::{Pattern, WHOLE, cached, with_prepared};
use crate::Args;

enum Matcher {
    Equals(String),
    Parts {
        prefix: String,
        middle: Vec<Finder<'static>>,
        suffix: String,
    },
    Regex(Rc<Pattern>),
}

pub fn like(args: &Args, any_case: bool) -> Result<ArrayRef> {
    with_prepared(
        args,
        2,
        |pattern, escape| Matcher::new(pattern, escape, any_case),
        |matcher, text, _| matcher.matches(text),
    )
}

impl Matcher {
    fn new(pattern: &str, escape: &str, any_case: bool) -> Result<Matcher> {
        if escape.chars().count() > 1 {
            return Err(Error::sql("the escape of LIKE must be one character"));
        }
        let (mut parts, mut part, mut regex, mut is_plain) =
            (vec![], String::new(), String::new(), !any_case);
        let mut letters = pattern.chars();
        while let Some(letter) = letters.next() {
            let literal = match letter {
                _ if escape.starts_with(letter) => letters.next().ok_or_else(|| {
                    Error::sql(format!(
                        "the pattern {} ends with its escape",
                        excerpt(pattern)
                    ))
                })?,
                '%' => {
                    parts.push(std::mem::take(&mut part));
                    regex += ".*";
                    continue;
                }
                '_' => {
                    is_plain = false;
                    regex += ".";
                    continue;
                }
                _ => letter,
            };
            part.push(literal);
            regex += &regex::escape(literal.encode_utf8(&mut [0; 4]));
        }
        Ok(match parts.split_first() {
            // Without a wildcard at either end to match, the matcher can skip ahead to the pattern's literals.
            _ if !is_plain => {
                match regex
                    .strip_prefix(".*")
                    .and_then(|rest| rest.strip_suffix(".*"))
                    .filter(|_| part.is_empty())
                {
                    Some(inner) => {
                        Matcher::Regex(cached(inner, if any_case { "si" } else { "s" })?)
                    }
                    None => Matcher::Regex(cached(
                        &regex,
                        &format!("{WHOLE}s{}", if any_case { "i" } else { "" }),
                    )?),
                }
            }
            None => Matcher::Equals(part),
            Some((prefix, middle)) => {
                let middle = middle
                    .iter()
                    .map(|part| Finder::new(part).into_owned())
                    .collect();
                Matcher::Parts {
                    prefix: prefix.clone(),
                    middle,
                    suffix: part,
                }
            }
        })
    }

    #[inline]
    fn matches(&self, text: &str) -> bool {
        match self {
            Matcher::Equals(expected) => text == expected,
            Matcher::Regex(pattern) => pattern.compiled.is_match(text),
            Matcher::Parts {
                prefix,
                middle,
                suffix,
            } => {
                let inside = if prefix.is_empty() {
                    Some(text)
                } else {
                    text.strip_prefix(prefix.as_str())
                };
                let inside = if suffix.is_empty() {
                    inside
                } else {
                    inside.and_then(|rest| rest.strip_suffix(suffix.as_str()))
                };
                let after = |rest: &'_ [u8], part: &Finder| {
                    part.find(rest).map(|at| at + part.needle().len())
                };
                inside
                    .and_then(|inside| {
                        middle.iter().try_fold(inside.as_bytes(), |rest, part| {
                            Some(&rest[after(rest, part)?..])
                        })
                    })
                    .is_some()
            }
        }
    }
}
