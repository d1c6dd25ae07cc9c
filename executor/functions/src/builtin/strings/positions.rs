//! Parts of a text, by the positions of its characters.
//!
//! SQL counts from 1. Each function turns its arguments into a range that counts from 0, and leaves
//! it to [`between`] to cut that down to the text.

use arrow::array::ArrayRef;
use mrsql_base::Result;

use crate::kernel::{Args, Optional};

#[inline]
pub(crate) fn char_count(text: &str) -> i64 {
    if text.is_ascii() {
        text.len() as i64
    } else {
        text.chars().count() as i64
    }
}

/// The characters from `start` up to `end`, counting from 0. Either may be out of range.
#[inline]
pub(crate) fn between(text: &str, start: i64, end: i64) -> &str {
    // A text has no more characters than bytes.
    let start = start.clamp(0, text.len() as i64) as usize;
    let end = end.clamp(0, text.len() as i64) as usize;
    if start >= end {
        return "";
    }
    if text.as_bytes()[..end].is_ascii() {
        return &text[start..end];
    }
    &text[byte_offset(text, start)..byte_offset(text, end)]
}

fn byte_offset(text: &str, position: usize) -> usize {
    match text.char_indices().nth(position) {
        Some((offset, _)) => offset,
        None => text.len(),
    }
}

/// A negative start counts from the end, and a negative length takes the characters before the
/// start.
#[inline]
pub(super) fn substring(text: &str, start: i64, Optional(length): Optional<i64>) -> &str {
    let start = if start < 0 {
        char_count(text) + start
    } else {
        start - 1
    };
    let end = length.map_or(i64::MAX, |length| start.saturating_add(length));
    between(text, start.min(end), start.max(end))
}

#[inline]
pub(super) fn left(text: &str, count: i64) -> &str {
    let end = if count < 0 {
        char_count(text) + count
    } else {
        count
    };
    between(text, 0, end)
}

#[inline]
pub(super) fn right(text: &str, count: i64) -> &str {
    let start = if count < 0 {
        count.saturating_neg()
    } else {
        char_count(text) - count
    };
    between(text, start, i64::MAX)
}

/// Positions before the first character hold nothing, but count. A negative count is as good as
/// none: as many characters go as come.
pub(super) fn overlay(args: &Args) -> Result<ArrayRef> {
    let texts = args.reader::<&str>(0);
    let replacements = args.reader::<&str>(1);
    let starts = args.reader::<i64>(2);
    let counts = args.reader::<i64>(3);
    args.each_row(|row| {
        let text = texts(row)?;
        let replacement = replacements(row)?;
        let start = starts(row)?.saturating_sub(1);
        let count = match counts(row)? {
            ..0 => char_count(replacement),
            count => count,
        };
        let before = between(text, 0, start);
        let after = between(text, start.saturating_add(count), i64::MAX);
        Some([before, replacement, after].concat())
    })
}
