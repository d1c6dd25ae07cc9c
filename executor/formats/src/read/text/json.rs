//! Finds the records of a JSON file: one on each line, one after the other, or the elements of one array.

use std::ops::Range;

use mrsql_column::scan::Chunk;
use serde::{Deserialize, Serialize};

use super::cells::{Fault, Records};
use super::format::{Format, Layout};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Framing {
    Lines,
    Values,
    Array,
}

pub fn layout(head: &Chunk) -> Layout {
    let text = head.bytes.trim_ascii_start();
    if text.starts_with(b"[") {
        return Layout::of(
            Format::Json(Framing::Array),
            head.offset + (head.bytes.len() - text.len()) as u64 + 1,
        );
    }
    let lines: Vec<&[u8]> = text
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .take(20)
        .collect();
    let whole = lines
        .iter()
        .filter(|line| line.starts_with(b"{") && value_end(line, 0) == Some(line.len()))
        .count();
    let is_indented = lines.first().is_some_and(|first| first.len() == 1)
        || (2 * whole < lines.len() && value_end(text, 0).is_some());
    Layout::of(
        Format::Json(if is_indented {
            Framing::Values
        } else {
            Framing::Lines
        }),
        head.offset,
    )
}

/// Where the value that starts here ends, judging only by its brackets and quotes.
fn value_end(text: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0;
    loop {
        match *text.get(at)? {
            b'"' => loop {
                at += 1 + memchr::memchr2(b'"', b'\\', text.get(at + 1..)?)?;
                if text[at] == b'"' {
                    break;
                }
                at += 1;
            },
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ if depth == 0 && b",]\n".contains(text.get(at + 1)?) => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

/// Each value's span, and last the start of one that does not end.
fn values(text: &[u8]) -> impl Iterator<Item = Result<Range<usize>, usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?
            + text[next?..]
                .iter()
                .position(|byte| !byte.is_ascii_whitespace() && *byte != b',')?;
        next = value_end(text, start);
        Some(next.map(|end| start..end).ok_or(start))
    })
}

/// The bracket that closes an array is left for the last chunk, which must have it.
pub fn whole_values(text: &[u8]) -> Option<usize> {
    values(text)
        .flatten()
        .filter(|value| text[value.start] != b']')
        .last()
        .map(|value| value.end)
}

pub fn cut_values(text: &str, framing: Framing, ends_file: bool, records: &mut Records) {
    records.reset(1);
    let mut is_closed = framing != Framing::Array;
    for value in values(text.as_bytes()) {
        match value {
            Ok(value) if &text[value.clone()] == "]" && !is_closed => is_closed = true,
            Ok(value) => {
                records.push(value.clone());
                records.set(0, value);
            }
            Err(start) => {
                (records.is_unfinished, is_closed) = (true, true);
                records.faults.push(Fault::new(
                    start..text.len(),
                    "the JSON value that starts here is never closed",
                ));
            }
        }
    }
    if ends_file && !is_closed {
        records.faults.push(Fault::new(
            text.trim_end().len()..text.trim_end().len(),
            "the JSON array is never closed",
        ));
    }
}
