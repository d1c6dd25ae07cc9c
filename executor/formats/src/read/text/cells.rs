//! Where a chunk's records and fields are. Every text format is cut into these, and only then into values.
//!
//! A tokenizer fills [`Records`] with offsets into the chunk's [`SharedText`], and notes a [`Fault`] for each record
//! that it cannot cut. A converter then takes one field of all the records, as [`Cells`], and makes a column of it.
//! No text is copied on the way, and a field that the query does not use is never looked at again.

use std::ops::Range;

use arrow::buffer::Buffer;

use super::token::{Syntax, Token};

/// The length that [`Cells::place`] gives for a field that its record does not have.
pub(crate) const MISSING: usize = usize::MAX;

/// A chunk that is known to be UTF-8, so that a column can point into it instead of copying from it.
#[derive(Clone, Copy)]
pub(crate) struct SharedText<'a> {
    text: &'a str,
    /// The same bytes, in a form that a column can keep alive.
    pub buffer: &'a Buffer,
}

impl<'a> SharedText<'a> {
    /// `None` unless the bytes are UTF-8.
    pub fn new(buffer: &'a Buffer) -> Option<Self> {
        let text = simdutf8::basic::from_utf8(buffer).ok()?;
        Some(SharedText { text, buffer })
    }

    /// The whole chunk.
    #[inline]
    pub fn as_str(self) -> &'a str {
        self.text
    }
}

/// A record that cannot be read.
pub(crate) struct Fault {
    /// Where the record is in its chunk.
    pub record: Range<usize>,
    /// The column to blame, if it is one value that is wrong.
    pub column: Option<String>,
    /// What is wrong, as the user is told.
    pub problem: String,
    /// A better way out than setting the record aside.
    pub hint: Option<&'static str>,
}

impl Fault {
    /// A fault of the record as a whole.
    pub fn new(record: Range<usize>, problem: impl Into<String>) -> Fault {
        Fault {
            record,
            column: None,
            problem: problem.into(),
            hint: None,
        }
    }

    /// The same fault, with a way out.
    pub fn with_hint(mut self, hint: &'static str) -> Fault {
        self.hint = Some(hint);
        self
    }
}

/// The records of one chunk. The value is used again for the next chunk, which saves allocating.
///
/// A field is known by two neighbouring bounds: its start, and one past the byte that follows it. That second bound is
/// where the next field of delimited text starts, so such fields can be *packed*, with one bound each. Otherwise a
/// record has a pair of bounds for itself and then a pair for each field, which is `0, 0` if the field is missing.
///
/// ```text
/// text      a,bc\nd,e\n
/// packed    0 2 5 7 9
/// in pairs  0 5  0 2  2 5    5 9  5 7  7 9
/// ```
#[derive(Default)]
pub(crate) struct Records {
    /// Offsets into the chunk, laid out as above.
    pub bounds: Vec<u32>,
    /// How many fields each record has room for.
    pub fields: usize,
    /// How many records there are, not counting the faulty ones.
    pub rows: usize,
    /// Whether neighbouring fields share a bound.
    pub is_packed: bool,
    /// The records that could not be cut.
    pub faults: Vec<Fault>,
    /// Whether the text ends inside a record.
    pub is_unfinished: bool,
    /// How many rows were kept although they have too few fields or too many.
    pub ragged_rows: usize,
}

impl Records {
    /// Starts afresh, for records of so many fields whose bounds come in pairs.
    pub fn reset(&mut self, fields: usize) {
        self.bounds.clear();
        self.faults.clear();
        self.fields = fields;
        self.rows = 0;
        self.is_packed = false;
        self.is_unfinished = false;
        self.ragged_rows = 0;
    }

    /// Adds a record whose fields are all missing.
    #[inline]
    pub fn push(&mut self, record: Range<usize>) {
        self.bounds.extend(bounds_of(record));
        self.bounds.resize(self.bounds.len() + 2 * self.fields, 0);
        self.rows += 1;
    }

    /// Adds a record that is all one field.
    #[inline]
    pub fn push_whole(&mut self, record: Range<usize>) {
        self.push(record.clone());
        self.set(0, record);
    }

    /// Sets a field of the last record.
    #[inline]
    pub fn set(&mut self, field: usize, span: Range<usize>) {
        let pair = self.pair_in_last_record(field);
        self.bounds[pair..pair + 2].copy_from_slice(&bounds_of(span));
    }

    /// Whether the last record has this field.
    pub fn is_set(&self, field: usize) -> bool {
        self.bounds[self.pair_in_last_record(field) + 1] > 0
    }

    /// Takes the last record back.
    pub fn pop(&mut self) {
        self.rows -= 1;
        self.bounds.truncate(self.rows * self.stride());
    }

    /// Where a record is in the chunk.
    pub fn record(&self, row: usize) -> Range<usize> {
        let first = row * self.stride();
        let last = if self.is_packed {
            first + self.fields
        } else {
            first + 1
        };
        let start = self.bounds[first] as usize;
        let end = self.bounds[last] as usize - 1;
        start..end
    }

    /// One field of every record. `text` is the chunk that was cut.
    pub fn cells<'a>(&'a self, field: usize, text: SharedText<'a>, syntax: Syntax) -> Cells<'a> {
        let first = if self.is_packed { field } else { 2 * field + 2 };
        Cells {
            text,
            rows: self.rows,
            syntax,
            bounds: self.bounds.get(first..).unwrap_or_default(),
            stride: self.stride(),
            ends_line: self.is_packed && field + 1 == self.fields,
        }
    }

    /// How many bounds lie between one record's first and the next one's.
    fn stride(&self) -> usize {
        if self.is_packed {
            self.fields
        } else {
            2 * self.fields + 2
        }
    }

    #[inline]
    fn pair_in_last_record(&self, field: usize) -> usize {
        self.bounds.len() - 2 * (self.fields - field)
    }
}

#[inline]
fn bounds_of(span: Range<usize>) -> [u32; 2] {
    [span.start as u32, span.end as u32 + 1]
}

/// One field of each record.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    /// The chunk that holds them.
    pub text: SharedText<'a>,
    /// How many there are.
    pub rows: usize,
    /// How they are quoted.
    pub syntax: Syntax,
    /// The records' bounds, from this field of the first record on.
    bounds: &'a [u32],
    stride: usize,
    /// Whether the bounds may take in the carriage return of a CRLF, as those of the last packed field do.
    ends_line: bool,
}

impl<'a> Cells<'a> {
    /// The field's start and length. A missing field's bounds of `0, 0` wrap round to the length [`MISSING`], so that
    /// the converters' loops need no branch for it.
    #[inline(always)]
    pub fn place(&self, row: usize) -> (usize, usize) {
        let pair = &self.bounds[row * self.stride..][..2];
        let start = pair[0] as usize;
        let end = (pair[1] as usize).wrapping_sub(1);
        let has_return =
            self.ends_line && end > start && self.text.as_str().as_bytes()[end - 1] == b'\r';
        (start, end - start - usize::from(has_return))
    }

    /// Where the field is in the chunk, unless it is missing.
    #[inline]
    pub fn span(&self, row: usize) -> Option<Range<usize>> {
        let (start, length) = self.place(row);
        (length != MISSING).then(|| start..start + length)
    }

    /// The field as the file spells it, unless it is missing.
    pub fn raw(&self, row: usize) -> Option<&'a str> {
        let span = self.span(row)?;
        Some(&self.text.as_str()[span])
    }

    /// The field without its quotes and escapes.
    pub fn token(&self, row: usize) -> Token<'a> {
        match self.raw(row) {
            Some(raw) => self.syntax.token(raw),
            None => Token::Missing,
        }
    }
}

/// Where a slice of a text lies in it.
#[inline]
pub(crate) fn span_of(slice: &str, text: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}
