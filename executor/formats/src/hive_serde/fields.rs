//! Cuts a line into fields, or a nested value into items, and takes the quotes and escapes off each.

use std::borrow::Cow;
use std::ops::Range;

use super::definition::Serde;

impl Serde {
    /// Gives where each field of a line is.
    #[inline]
    pub(crate) fn for_each_field(&self, line: &[u8], visit: impl FnMut(Range<usize>)) {
        self.split(line, &self.delimiter, visit);
    }

    /// Gives where each item of a value is that lies inside `depth` others.
    #[inline]
    pub(super) fn for_each_item(
        &self,
        value: &[u8],
        depth: usize,
        visit: impl FnMut(Range<usize>),
    ) {
        let mark = self.nested_marks.get(depth).copied().unwrap_or(0);
        self.split(value, &[mark], visit);
    }

    /// Gives the stretches between those marks that are neither escaped nor in quotes.
    #[inline]
    fn split(&self, text: &[u8], mark: &[u8], mut visit: impl FnMut(Range<usize>)) {
        let quote = self.quote();
        let mark_start = mark[0];
        let candidates = memchr::memchr3_iter(
            mark_start,
            self.escape.unwrap_or(mark_start),
            quote.unwrap_or(mark_start),
            text,
        );
        let mut field_start = 0;
        // Bytes before this have been dealt with: they were escaped, or were the rest of a long mark.
        let mut resume_at = 0;
        let mut is_quoted = false;
        for index in candidates {
            if index < resume_at {
                continue;
            }
            let byte = text[index];
            // In CSV only quotes can protect a delimiter.
            let is_escape = Some(byte) == self.escape
                && (quote.is_none() || text.get(index + 1) != Some(&mark_start));
            if is_escape {
                resume_at = index + 2;
            } else if Some(byte) == quote {
                is_quoted = !is_quoted;
            } else if !is_quoted
                && byte == mark_start
                && (mark.len() == 1 || text[index..].starts_with(mark))
            {
                visit(field_start..index);
                field_start = index + mark.len();
                resume_at = field_start;
            }
        }
        visit(field_start..text.len());
    }

    /// The text that a field stands for, unless that is not UTF-8.
    pub(super) fn text_of<'a>(&self, field: &'a [u8]) -> Option<Cow<'a, str>> {
        match (self.quote(), self.escape) {
            (Some(quote), Some(escape)) => {
                let field = str::from_utf8(field).ok()?;
                Some(unquoted(field, quote.into(), escape.into()))
            }
            (None, Some(escape)) if field.contains(&escape) => {
                String::from_utf8(unescaped(field, escape))
                    .ok()
                    .map(Cow::Owned)
            }
            _ => str::from_utf8(field).ok().map(Cow::Borrowed),
        }
    }
}

/// A field of delimited text, in which an escape makes the next byte stand for itself, except in `\n` and `\r`.
fn unescaped(field: &[u8], escape: u8) -> Vec<u8> {
    let mut plain = Vec::with_capacity(field.len());
    let mut bytes = field.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != escape {
            plain.push(byte);
            continue;
        }
        plain.push(match bytes.next() {
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(escaped) => escaped,
            None => escape,
        });
    }
    plain
}

/// A field of CSV. A doubled quote stands for one. An escape keeps a quote or an escape after it, and is itself dropped
/// wherever it stands.
fn unquoted(field: &str, quote: char, escape: char) -> Cow<'_, str> {
    let opened = field.trim_start().strip_prefix(quote);
    let inside = opened
        .and_then(|rest| rest.strip_suffix(quote))
        .unwrap_or(field);
    if !inside.contains([quote, escape]) {
        return inside.into();
    }
    let mut plain = String::with_capacity(inside.len());
    let mut letters = inside.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter == quote {
            letters.next_if_eq(&quote);
            plain.push(quote);
        } else if letter != escape {
            plain.push(letter);
        } else if let Some(escaped) = letters.next_if(|&next| next == quote || next == escape) {
            plain.push(escaped);
        }
    }
    plain.into()
}
