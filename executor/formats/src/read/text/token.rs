//! Takes the quotes and escapes off a field. A format's [`Syntax`] turns the field's raw text into a [`Token`].

use std::borrow::Cow;

use mrsql_column::json;

/// How a field spells its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// The field is the text itself, as in a log.
    Raw,
    /// The field may be in quotes, as in CSV. An empty one is NULL.
    Quoted {
        /// `None` if quotes mean nothing in this file.
        quote: Option<u8>,
        /// What goes before a quote within quotes. It is usually a second quote.
        escape: u8,
        /// Whether the spaces around a field are no part of it.
        skips_space: bool,
    },
    /// The field is a JSON value.
    Json,
}

/// What a field holds, before it is given a type.
pub(crate) enum Token<'a> {
    /// The record has no such field, or it is JSON's `null`.
    Missing,
    /// Text that was not in quotes.
    Bare(&'a str),
    /// Text that was in quotes, without them and with its escapes undone.
    Quoted(Cow<'a, str>),
    /// A JSON object, with its braces.
    Object(&'a str),
    /// A JSON array, with its brackets.
    Array(&'a str),
}

impl Token<'_> {
    /// The text of a single value, whether or not it was in quotes.
    pub fn scalar_text(&self) -> Option<&str> {
        match self {
            Token::Bare(text) => Some(text),
            Token::Quoted(text) => Some(text),
            Token::Missing | Token::Object(_) | Token::Array(_) => None,
        }
    }
}

impl Syntax {
    /// What a field holds. Text is copied only if it has an escape.
    pub fn token(self, raw: &str) -> Token<'_> {
        match self {
            Syntax::Raw => Token::Bare(raw),
            Syntax::Quoted {
                quote,
                escape,
                skips_space,
            } => {
                let raw = if skips_space {
                    raw.trim_matches(' ')
                } else {
                    raw
                };
                if let Some(quote) = quote
                    && let Some(inside) = between_quotes(raw, quote.into())
                {
                    return Token::Quoted(unescaped(inside, quote.into(), escape.into()));
                }
                Token::Bare(raw)
            }
            Syntax::Json => json_token(raw),
        }
    }
}

/// The tokenizer has checked the value, so its first byte tells its kind.
fn json_token(raw: &str) -> Token<'_> {
    match raw.as_bytes().first() {
        Some(b'{') => Token::Object(raw),
        Some(b'[') => Token::Array(raw),
        Some(b'"') => match json::unquoted(raw) {
            Ok(Some(text)) => Token::Quoted(text),
            // A string whose escapes are no valid Unicode stays as it is spelled.
            _ => Token::Quoted(raw[1..raw.len() - 1].into()),
        },
        Some(b'n') => Token::Missing,
        _ => Token::Bare(raw),
    }
}

/// Spaces may follow the closing quote.
fn between_quotes(raw: &str, quote: char) -> Option<&str> {
    let opened = raw.strip_prefix(quote)?;
    opened.trim_end_matches(' ').strip_suffix(quote)
}

/// Drops each escape that stands before a quote or another escape. Any other stays, as in `C:\temp`.
fn unescaped(text: &str, quote: char, escape: char) -> Cow<'_, str> {
    if !text.contains(escape) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter == escape
            && let Some(escaped) = letters.next_if(|&next| next == quote || next == escape)
        {
            plain.push(escaped);
        } else {
            plain.push(letter);
        }
    }
    plain.into()
}
