//! Finds the records of a JSON file: one on each line, one after the other, or the elements of one array.
//!
//! Only brackets and quotes are followed here, to find where each record ends. The `keyed` module parses its inside.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cells::{Fault, Records};

/// How many lines are looked at to tell whether each is a record.
const LINES_SAMPLED: usize = 20;

/// How the records of a file are parted.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Framing {
    /// Each line is one, so the file can be read from any place.
    Lines,
    /// They follow each other, and may take several lines.
    Values,
    /// They are the elements of one array.
    Array,
}

impl Framing {
    /// The framing of a file whose text, after any white space, starts so.
    pub fn detect(text: &[u8]) -> Framing {
        if text.starts_with(b"[") {
            return Framing::Array;
        }
        let trimmed = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        let lines: Vec<&[u8]> = trimmed
            .filter(|line| !line.is_empty())
            .take(LINES_SAMPLED)
            .collect();
        let is_object =
            |line: &[u8]| line.starts_with(b"{") && value_end(line, 0) == Some(line.len());
        let objects = lines.iter().filter(|line| is_object(line)).count();

        // A printer that indents puts the first brace on a line of its own.
        let opens_alone = lines.first().is_some_and(|first| first.len() == 1);
        let most_span_lines = 2 * objects < lines.len() && value_end(text, 0).is_some();
        if opens_alone || most_span_lines {
            Framing::Values
        } else {
            Framing::Lines
        }
    }
}

/// Where the last whole value ends. The bracket that closes an array is left for the last chunk, which must have it.
pub(crate) fn last_value_end(text: &[u8]) -> Option<usize> {
    let mut end = None;
    for value in Values::new(text) {
        if let Value::Whole(span) = value
            && text[span.start] != b']'
        {
            end = Some(span.end);
        }
    }
    end
}

/// Makes each value of a chunk a record of one field. The bracket that opens an array is not part of any chunk.
pub(crate) fn cut_values(text: &str, framing: Framing, ends_file: bool, records: &mut Records) {
    records.reset(1);
    let mut is_in_array = framing == Framing::Array;
    for value in Values::new(text.as_bytes()) {
        match value {
            Value::Whole(span) if is_in_array && &text[span.clone()] == "]" => is_in_array = false,
            Value::Whole(span) => records.push_whole(span),
            Value::Unclosed { start } => {
                records.is_unfinished = true;
                let problem = "the JSON value that starts here is never closed";
                records.faults.push(Fault::new(start..text.len(), problem));
                return;
            }
        }
    }
    if ends_file && is_in_array {
        let end = text.trim_end().len();
        records
            .faults
            .push(Fault::new(end..end, "the JSON array is never closed"));
    }
}

enum Value {
    Whole(Range<usize>),
    /// The text ends before the value does.
    Unclosed {
        start: usize,
    },
}

/// The outermost values of a text, between which there may be white space and commas.
struct Values<'a> {
    text: &'a [u8],
    position: usize,
}

impl Values<'_> {
    fn new(text: &[u8]) -> Values<'_> {
        Values { text, position: 0 }
    }
}

impl Iterator for Values<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let starts_value = |byte: &u8| !byte.is_ascii_whitespace() && *byte != b',';
        let start = self.position + self.text[self.position..].iter().position(starts_value)?;
        let Some(end) = value_end(self.text, start) else {
            self.position = self.text.len();
            return Some(Value::Unclosed { start });
        };
        self.position = end;
        Some(Value::Whole(start..end))
    }
}

/// Where the value that starts at `index` ends, judging only by its brackets and quotes.
fn value_end(text: &[u8], mut index: usize) -> Option<usize> {
    let mut depth = 0;
    loop {
        match *text.get(index)? {
            b'"' => index = closing_quote(text, index)?,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return Some(index + 1),
            b'}' | b']' => depth -= 1,
            // A number or a word outside all brackets ends where the next byte parts values.
            _ if depth == 0 && b",]\n".contains(text.get(index + 1)?) => return Some(index + 1),
            _ => {}
        }
        index += 1;
    }
}

/// The index of the quote that closes the string opened at `index`.
#[inline]
fn closing_quote(text: &[u8], mut index: usize) -> Option<usize> {
    loop {
        index += 1 + memchr::memchr2(b'"', b'\\', text.get(index + 1..)?)?;
        if text[index] == b'"' {
            return Some(index);
        }
        // Whatever follows a backslash is escaped.
        index += 1;
    }
}
