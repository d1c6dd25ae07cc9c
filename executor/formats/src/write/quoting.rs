//! Puts quotes around the fields of delimited text that would otherwise read as something else.
//!
//! Few fields need them, and looking at every byte of every field would take longer than writing it. So a quick test
//! of a whole column first finds the [suspects](Quoting::suspects), and only those are [looked at](Quoting::protect).

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use arrow::buffer::BooleanBuffer;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::test_each;
use mrsql_column::text::INLINE;
use mrsql_planner::{Layout, Type};

/// No number, date or boolean is spelled with one of these.
const USUAL_DELIMITERS: &[u8] = b",;|\t\x01";

/// Text is searched this many bytes at a time, which is one vector instruction for each byte sought.
const WINDOW: usize = 16;

/// The marks of one kind of delimited text.
pub(super) struct Quoting<'a> {
    pub(super) delimiter: u8,
    quote: Option<u8>,
    /// What stands for NULL. A value that is spelled the same needs quotes.
    pub(super) null: &'a [u8],
    /// For each byte, whether a field that holds it needs quotes.
    is_special: [bool; 256],
}

impl<'a> Quoting<'a> {
    pub(super) fn new(delimiter: u8, quote: Option<u8>, null: &'a str) -> Quoting<'a> {
        let mut is_special = [false; 256];
        for byte in [delimiter, b'\n', b'\r'].into_iter().chain(quote) {
            is_special[usize::from(byte)] = true;
        }
        Quoting {
            delimiter,
            quote,
            null: null.as_bytes(),
            is_special,
        }
    }

    /// The rows of a column that may need quotes, or `None` if no value of its type can.
    pub(super) fn suspects(&self, values: &ArrayRef, ty: &Type) -> Option<BooleanBuffer> {
        let has_usual_marks = USUAL_DELIMITERS.contains(&self.delimiter)
            && self.quote.is_none_or(|quote| quote == b'"')
            && self.null.is_empty();
        match ty.layout() {
            Layout::Boolean | Layout::Integer | Layout::Wide | Layout::Double
                if has_usual_marks =>
            {
                None
            }
            Layout::Text if has_usual_marks => {
                Some(suspect_texts(values.as_string_view(), self.delimiter))
            }
            _ => Some(BooleanBuffer::new_set(values.len())),
        }
    }

    /// Quotes the field that `out` holds from `start` on, if it needs that.
    #[inline]
    pub(super) fn protect(&self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let field = &out[start..];
        let mut has_special = false;
        for byte in field {
            has_special |= self.is_special[usize::from(*byte)];
        }
        if has_special || field == self.null {
            self.enclose(out, start)
        } else {
            Ok(())
        }
    }

    /// Puts the field in quotes, and doubles each quote inside it.
    fn enclose(&self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let Some(quote) = self.quote else {
            return refuse_unless_empty(&out[start..]);
        };
        let mut searched = start;
        while let Some(offset) = out[searched..].iter().position(|byte| *byte == quote) {
            out.insert(searched + offset, quote);
            searched += offset + 2;
        }
        out.insert(start, quote);
        out.push(quote);
        Ok(())
    }
}

/// In a format without quotes an empty field is just an empty line or cell. Any other that needs quotes breaks its row.
fn refuse_unless_empty(field: &[u8]) -> Result<()> {
    if field.is_empty() {
        return Ok(());
    }
    let shown = excerpt(&String::from_utf8_lossy(field));
    let problem = format!("{shown} cannot be written without quotes");
    Err(Error::value(problem).with_hint("write CSV or Parquet instead"))
}

/// The rows that are empty or have the delimiter, a quote or a line break, and perhaps a few others.
///
/// It reads Arrow's views directly. A view's low 32 bits are the text's length. A short text follows in the view
/// itself; of a longer one, the top 64 bits say which buffer it is in and where.
fn suspect_texts(column: &StringViewArray, delimiter: u8) -> BooleanBuffer {
    let has_special = |window: &[u8; WINDOW]| {
        // Without a branch, so that it compiles to vector instructions.
        let mut found = 0;
        for byte in window {
            let is_break = (*byte == b'\n') | (*byte == b'\r');
            found |= u8::from((*byte == delimiter) | (*byte == b'"') | is_break);
        }
        found != 0
    };
    let buffers = column.data_buffers();
    test_each(column.views(), |view| match view as u32 as usize {
        0 => true,
        1..=INLINE => has_special(&(view >> 32).to_le_bytes()),
        length => {
            let buffer = &buffers[(view >> 64) as u32 as usize];
            let from_text = &buffer[(view >> 96) as usize..];
            // The last window overlaps the one before. A text shorter than a window is searched with what follows it.
            let last_start = length.saturating_sub(WINDOW);
            (0..length).step_by(WINDOW).any(|start| {
                let window = from_text[start.min(last_start)..].first_chunk();
                window.is_none_or(has_special)
            })
        }
    })
}
