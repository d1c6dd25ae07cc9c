//! Where a chunk's records and fields are. Every text format is cut into these, and only then into values.

use std::borrow::Cow;
use std::ops::Range;

use arrow::buffer::Buffer;
use mrsql_column::json;

/// A chunk that is known to be UTF-8, so that a column can point into it instead of copying from it.
#[derive(Clone, Copy)]
pub struct SharedText<'a> {
    text: &'a str,
    pub buffer: &'a Buffer,
}

impl<'a> SharedText<'a> {
    pub fn new(buffer: &'a Buffer) -> Option<Self> {
        Some(SharedText {
            text: simdutf8::basic::from_utf8(buffer).ok()?,
            buffer,
        })
    }

    #[inline]
    pub fn as_str(self) -> &'a str {
        self.text
    }
}

/// How a field spells its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// As it is.
    Raw,
    /// Perhaps in quotes, within which `escape` goes before a quote. An empty field is NULL.
    Quoted {
        quote: Option<u8>,
        escape: u8,
        skips_space: bool,
    },
    Json,
}

pub enum Token<'a> {
    Missing,
    Bare(&'a str),
    Quoted(Cow<'a, str>),
    Object(&'a str),
    Array(&'a str),
}

/// A record that cannot be read.
pub struct Fault {
    pub record: Range<usize>,
    pub column: Option<String>,
    pub problem: String,
    pub hint: Option<&'static str>,
}

impl Fault {
    pub fn new(record: Range<usize>, problem: impl Into<String>) -> Fault {
        Fault {
            record,
            column: None,
            problem: problem.into(),
            hint: None,
        }
    }
}

/// A field is known by two neighbouring bounds: its start, and one past the byte that follows it. So delimited fields
/// can be `packed`, each sharing a bound with the next. Otherwise each has its own two, and the record's come first.
#[derive(Default)]
pub struct Records {
    pub bounds: Vec<u32>,
    pub fields: usize,
    pub rows: usize,
    pub packed: bool,
    pub faults: Vec<Fault>,
    /// Whether the text ends inside a record.
    pub is_unfinished: bool,
    /// How many rows were kept although they have too few fields or too many.
    pub ragged: usize,
}

impl Records {
    pub fn reset(&mut self, fields: usize) {
        self.bounds.clear();
        self.faults.clear();
        (
            self.fields,
            self.rows,
            self.packed,
            self.is_unfinished,
            self.ragged,
        ) = (fields, 0, false, false, 0);
    }

    /// Adds a record whose fields are all missing.
    #[inline]
    pub fn push(&mut self, record: Range<usize>) {
        self.bounds
            .extend([record.start as u32, record.end as u32 + 1]);
        self.bounds.resize(self.bounds.len() + 2 * self.fields, 0);
        self.rows += 1;
    }

    /// Sets a field of the last record.
    #[inline]
    pub fn set(&mut self, field: usize, span: Range<usize>) {
        let at = self.bounds.len() - 2 * (self.fields - field);
        self.bounds[at..at + 2].copy_from_slice(&[span.start as u32, span.end as u32 + 1]);
    }

    pub fn is_set(&self, field: usize) -> bool {
        self.bounds[self.bounds.len() - 2 * (self.fields - field) + 1] > 0
    }

    pub fn pop(&mut self) {
        self.rows -= 1;
        self.bounds.truncate(self.rows * self.stride());
    }

    fn stride(&self) -> usize {
        if self.packed {
            self.fields
        } else {
            2 * self.fields + 2
        }
    }

    pub fn record(&self, row: usize) -> Range<usize> {
        let at = row * self.stride();
        self.bounds[at] as usize
            ..self.bounds[at + if self.packed { self.fields } else { 1 }] as usize - 1
    }

    pub fn cells<'a>(&'a self, field: usize, text: SharedText<'a>, syntax: Syntax) -> Cells<'a> {
        let first = if self.packed { field } else { 2 * field + 2 };
        let (bounds, ends_line) = (
            self.bounds.get(first..).unwrap_or_default(),
            self.packed && field + 1 == self.fields,
        );
        Cells {
            text,
            bounds,
            stride: self.stride(),
            rows: self.rows,
            syntax,
            ends_line,
        }
    }
}

/// One field of each record.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub text: SharedText<'a>,
    pub rows: usize,
    pub syntax: Syntax,
    bounds: &'a [u32],
    stride: usize,
    /// Whether a carriage return may follow the field's text.
    ends_line: bool,
}

/// Where a part of a text lies in it.
#[inline]
pub fn span_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

impl<'a> Cells<'a> {
    /// The field's start and length. A missing field's length is `usize::MAX`.
    #[inline(always)]
    pub fn place(&self, row: usize) -> (usize, usize) {
        let pair = &self.bounds[row * self.stride..][..2];
        let (start, end) = (pair[0] as usize, (pair[1] as usize).wrapping_sub(1));
        let has_return =
            self.ends_line && end > start && self.text.as_str().as_bytes()[end - 1] == b'\r';
        (start, end - start - usize::from(has_return))
    }

    pub fn raw(&self, row: usize) -> Option<&'a str> {
        let (start, length) = self.place(row);
        (length != usize::MAX).then(|| &self.text.as_str()[start..start + length])
    }

    pub fn token(&self, row: usize) -> Token<'a> {
        self.raw(row)
            .map_or(Token::Missing, |raw| self.syntax.token(raw))
    }
}

impl Syntax {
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
                match quote.and_then(|quote| {
                    raw.strip_prefix(char::from(quote))?
                        .trim_end_matches(' ')
                        .strip_suffix(char::from(quote))
                }) {
                    Some(inside) => Token::Quoted(unescaped(
                        inside,
                        quote.unwrap_or(escape).into(),
                        escape.into(),
                    )),
                    None => Token::Bare(raw),
                }
            }
            Syntax::Json => match raw.as_bytes().first() {
                Some(b'{') => Token::Object(raw),
                Some(b'[') => Token::Array(raw),
                // A string that is no valid Unicode stays as it is spelled.
                Some(b'"') => Token::Quoted(
                    json::unquoted(raw)
                        .ok()
                        .flatten()
                        .unwrap_or_else(|| raw[1..raw.len() - 1].into()),
                ),
                Some(b'n') => Token::Missing,
                _ => Token::Bare(raw),
            },
        }
    }
}

fn unescaped(text: &str, quote: char, escape: char) -> Cow<'_, str> {
    if !text.contains(escape) {
        return text.into();
    }
    let mut letters = text.chars().peekable();
    let next = || {
        letters.next().map(|letter| {
            letters
                .next_if(|next| letter == escape && [quote, escape].contains(next))
                .unwrap_or(letter)
        })
    };
    std::iter::from_fn(next).collect()
}
