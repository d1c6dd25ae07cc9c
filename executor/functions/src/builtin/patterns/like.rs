//! `LIKE` and `ILIKE`.
//!
//! Most patterns have no wildcard but `%`, and are matched by searching for the texts between:
//! `ab%cd%ef` needs the prefix `ab`, the suffix `ef`, and `cd` in what is left. Taking each part at
//! its first occurrence is never wrong, since that leaves the most room for the next. Any other
//! pattern becomes a regular expression.

use std::rc::Rc;

use arrow::array::ArrayRef;
use memchr::memmem::Finder;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};

use super::pattern::Pattern;
use super::rows::{PatternArgs, match_rows};
use super::syntax::WHOLE_TEXT;
use crate::kernel::Args;

#[derive(Clone, Copy, PartialEq, Eq)]
enum LetterCase {
    Exact,
    Any,
}

pub(super) fn like(args: &Args) -> Result<ArrayRef> {
    match_like(args, LetterCase::Exact)
}

pub(super) fn like_in_any_case(args: &Args) -> Result<ArrayRef> {
    match_like(args, LetterCase::Any)
}

fn match_like(args: &Args, case: LetterCase) -> Result<ArrayRef> {
    let prepare = |given: PatternArgs| Matcher::new(&tokens(given.pattern, given.options)?, case);
    match_rows(args, 2, prepare, |matcher, text, _| matcher.matches(text))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    /// `%`
    AnyText,
    /// `_`
    AnyLetter,
    Letter(char),
}

/// `escape` is the character that makes the next one plain, or is empty.
fn tokens(pattern: &str, escape: &str) -> Result<Vec<Token>> {
    if escape.chars().count() > 1 {
        return Err(Error::sql("the escape of LIKE must be one character"));
    }
    let mut tokens = vec![];
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        let token = match letter {
            _ if escape.starts_with(letter) => {
                let Some(escaped) = letters.next() else {
                    let problem = format!("the pattern {} ends with its escape", excerpt(pattern));
                    return Err(Error::sql(problem));
                };
                Token::Letter(escaped)
            }
            '%' => Token::AnyText,
            '_' => Token::AnyLetter,
            _ => Token::Letter(letter),
        };
        tokens.push(token);
    }
    Ok(tokens)
}

enum Matcher {
    Equals(String),
    Parts(Parts),
    Regex(Rc<Pattern>),
}

/// The texts before, between and after the `%` signs.
struct Parts {
    prefix: String,
    middle: Vec<Finder<'static>>,
    suffix: String,
}

impl Matcher {
    fn new(tokens: &[Token], case: LetterCase) -> Result<Matcher> {
        if case == LetterCase::Any || tokens.contains(&Token::AnyLetter) {
            return Ok(Matcher::Regex(as_regex(tokens, case)?));
        }
        let mut texts = tokens
            .split(|&token| token == Token::AnyText)
            .map(letters_of);
        let prefix = texts.next().unwrap_or_default();
        let Some(suffix) = texts.next_back() else {
            return Ok(Matcher::Equals(prefix));
        };
        let middle = texts.map(|text| Finder::new(&text).into_owned()).collect();
        Ok(Matcher::Parts(Parts {
            prefix,
            middle,
            suffix,
        }))
    }

    #[inline]
    fn matches(&self, text: &str) -> bool {
        match self {
            Matcher::Equals(expected) => text == expected,
            Matcher::Parts(parts) => parts.matches(text),
            Matcher::Regex(pattern) => pattern.regex.is_match(text),
        }
    }
}

impl Parts {
    #[inline]
    fn matches(&self, text: &str) -> bool {
        let Some(mut rest) = self.between_ends(text.as_bytes()) else {
            return false;
        };
        for part in &self.middle {
            let Some(start) = part.find(rest) else {
                return false;
            };
            rest = &rest[start + part.needle().len()..];
        }
        true
    }

    /// An end is often empty, and testing for that saves a call of `memcmp`.
    #[inline]
    fn between_ends<'a>(&self, mut text: &'a [u8]) -> Option<&'a [u8]> {
        if !self.prefix.is_empty() {
            text = text.strip_prefix(self.prefix.as_bytes())?;
        }
        if !self.suffix.is_empty() {
            text = text.strip_suffix(self.suffix.as_bytes())?;
        }
        Some(text)
    }
}

fn letters_of(tokens: &[Token]) -> String {
    let letter = |token: &Token| match token {
        Token::Letter(letter) => Some(*letter),
        _ => None,
    };
    tokens.iter().filter_map(letter).collect()
}

fn as_regex(tokens: &[Token], case: LetterCase) -> Result<Rc<Pattern>> {
    // A wildcard matches line breaks too.
    let mut options = String::from("s");
    if case == LetterCase::Any {
        options.push('i');
    }
    let tokens = match tokens {
        // A search for the inner part alone can skip ahead to its letters.
        [Token::AnyText, inner @ .., Token::AnyText] => inner,
        all => {
            options += WHOLE_TEXT;
            all
        }
    };
    let mut regex = String::new();
    for token in tokens {
        match token {
            Token::AnyText => regex += ".*",
            Token::AnyLetter => regex += ".",
            Token::Letter(letter) => regex += &regex::escape(&letter.to_string()),
        }
    }
    Pattern::cached(&regex, &options)
}
