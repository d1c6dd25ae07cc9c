//! The tokenizer that takes any delimited text, one record at a time, and so defines what such text means.
//!
//! A quote opens a field only at its start, so the one in `5" disk` is just a character. A record ends at LF, CRLF or a
//! lone CR outside quotes.

use std::ops::Range;

use super::dialect::Dialect;
use crate::read::text::cells::{Fault, Records};

/// How a record ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// At a line break, as it should.
    Line,
    /// At a line break too, but a quote inside a quoted field was not escaped.
    StrayQuote,
    /// The text ran out first, as it does when a quote is never closed.
    Unfinished,
}

/// Reads the records of a text in turn.
pub(crate) struct RecordReader<'a> {
    dialect: &'a Dialect,
    text: &'a [u8],
    /// Where the next record starts.
    pub position: usize,
}

impl<'a> RecordReader<'a> {
    /// The text must start with a record.
    pub fn new(dialect: &'a Dialect, text: &'a [u8]) -> RecordReader<'a> {
        RecordReader {
            dialect,
            text,
            position: 0,
        }
    }

    /// Whether all the text has been read.
    pub fn is_at_end(&self) -> bool {
        self.position >= self.text.len()
    }

    /// Reads a record, and puts where its fields are in `fields`. A comment has none, and neither has a blank line,
    /// except in a file of one column.
    pub fn read(&mut self, fields: &mut Vec<Range<usize>>) -> Ending {
        fields.clear();
        if self
            .dialect
            .comment
            .is_some_and(|mark| self.peek() == Some(mark))
        {
            return self.skip_comment();
        }
        let delimiter = self.dialect.delimiter;
        let mut ending = Ending::Line;
        loop {
            let start = self.position;
            let quote = self.opening_quote();
            if let Some(opening) = quote {
                let Some(closed) = self.after_closing_quote(opening) else {
                    return Ending::Unfinished;
                };
                self.position = self.after_spaces(closed);
            }
            let ends_field = |byte: &u8| matches!(byte, b'\n' | b'\r') || *byte == delimiter;
            let Some(unquoted_length) = self.text[self.position..].iter().position(ends_field)
            else {
                return Ending::Unfinished;
            };
            if quote.is_some() && unquoted_length > 0 {
                ending = Ending::StrayQuote;
            }
            self.position += unquoted_length;
            fields.push(start..self.position);
            if self.text[self.position] != delimiter {
                break;
            }
            self.position += 1;
        }
        self.skip_line_break();
        let is_blank = fields.len() == 1 && self.text[fields[0].clone()].trim_ascii().is_empty();
        if is_blank && self.dialect.fields != 1 {
            fields.clear();
        }
        ending
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.position).copied()
    }

    fn skip_comment(&mut self) -> Ending {
        let Some(length) = memchr::memchr2(b'\n', b'\r', &self.text[self.position..]) else {
            return Ending::Unfinished;
        };
        self.position += length;
        self.skip_line_break();
        Ending::Line
    }

    fn skip_line_break(&mut self) {
        let is_crlf = self.text[self.position..].starts_with(b"\r\n");
        self.position += if is_crlf { 2 } else { 1 };
    }

    /// The position after any spaces at `start`, unless spaces are what parts the fields.
    fn after_spaces(&self, start: usize) -> usize {
        if self.dialect.delimiter == b' ' {
            return start;
        }
        start
            + self.text[start..]
                .iter()
                .take_while(|byte| **byte == b' ')
                .count()
    }

    /// The position of the quote that opens the next field, if one does.
    fn opening_quote(&self) -> Option<usize> {
        let quote = self.dialect.quote?;
        let start = if self.dialect.skips_space {
            self.after_spaces(self.position)
        } else {
            self.position
        };
        (self.text.get(start) == Some(&quote)).then_some(start)
    }

    /// The position after the quote that closes the one at `opening`.
    fn after_closing_quote(&self, opening: usize) -> Option<usize> {
        let quote = self.text[opening];
        let escape = self.dialect.escape;
        let mut position = opening + 1;
        loop {
            position += memchr::memchr2(quote, escape, &self.text[position..])?;
            let found = self.text[position];
            position += 1;
            let next = self.text.get(position).copied();
            if found == escape && (next == Some(quote) || next == Some(escape)) {
                position += 1;
            } else if found == quote {
                return Some(position);
            }
        }
    }
}

/// Where the last whole record ends, or 0 if there is none.
pub(super) fn last_record_end(dialect: &Dialect, text: &[u8]) -> usize {
    // A last carriage return may be half of a line break.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let mut reader = RecordReader::new(dialect, text);
    let mut fields = vec![];
    let mut end = 0;
    while reader.read(&mut fields) != Ending::Unfinished {
        end = reader.position;
    }
    end
}

/// Makes each record of a chunk a row or a fault.
pub(super) fn cut(dialect: &Dialect, text: &[u8], records: &mut Records) {
    records.reset(dialect.fields);
    let mut reader = RecordReader::new(dialect, text);
    let mut fields = vec![];
    while !reader.is_at_end() {
        let start = reader.position;
        let ending = reader.read(&mut fields);
        let record = start..fields.last().map_or(start, |last| last.end);
        let fits =
            fields.len() == dialect.fields || (dialect.pads && fields.len() < dialect.fields);
        match ending {
            Ending::Line if fields.is_empty() => {}
            Ending::Line if fits => {
                records.push(record);
                for (index, field) in fields.drain(..).enumerate() {
                    records.set(index, field);
                }
            }
            Ending::Line => records
                .faults
                .push(wrong_width(record, fields.len(), dialect.fields)),
            Ending::StrayQuote => records.faults.push(stray_quote(record)),
            Ending::Unfinished => {
                records.is_unfinished = true;
                records.faults.push(unclosed_quote(start..text.len()));
                return;
            }
        }
    }
}

fn wrong_width(record: Range<usize>, fields: usize, columns: usize) -> Fault {
    let problem = format!("the row has {fields} fields, and the file has {columns} columns");
    let fault = Fault::new(record, problem);
    if fields < columns {
        fault.with_hint("if short rows are meant, say null_padding => true")
    } else {
        fault
    }
}

fn stray_quote(record: Range<usize>) -> Fault {
    Fault::new(record, "a quoted field has text after its closing quote").with_hint(
        "name the file's own escape => '...', or say quote => '' if quotes mean nothing here",
    )
}

fn unclosed_quote(record: Range<usize>) -> Fault {
    Fault::new(record, "a quote is never closed")
        .with_hint("if quotes mean nothing here, say quote => ''")
}
