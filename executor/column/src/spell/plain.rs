//! The style of results, CSV files and casts to text. A cast from text reads it back.

use std::io::Write;

use arrow::array::StringViewArray;
use mrsql_planner::{Type, spelling};

use super::speller::{BRACES, Field, Punctuation, Speller, Values, are_unnamed, element_span};
use crate::text::{inline_text, is_inline, view_length};

const PARENTHESES: Punctuation = Punctuation::new(b'(', b", ", b')');

/// The characters that mean something inside a list, a map or a struct.
const STRUCTURAL: [char; 11] = [',', '\'', '"', ':', '=', '[', ']', '{', '}', '(', ')'];

impl Speller<'_> {
    /// Writes a row that is not NULL.
    #[inline(always)]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Integer(instants) if matches!(self.ty, Type::TimestampTz) => {
                spelling::write_zoned(out, instants[row], self.clock.offset(instants[row]));
            }
            Values::Integer(values) => spelling::write_integer(out, values[row], &self.ty),
            Values::Wide(values) => spelling::write_wide(out, values[row], &self.ty),
            Values::Double(values) => spelling::write_double(out, values[row], &self.ty),
            Values::Text(values) => write_text(values, row, out),
            Values::Boolean(values) => {
                out.extend_from_slice(if values.value(row) { b"true" } else { b"false" });
            }
            Values::Binary(values) => write_bytes(values.value(row), out),
            Values::List(lists, elements) => {
                let span = element_span(lists, row);
                self.write_list_or_map(elements, span, b"=", Self::write_item, out);
            }
            Values::Struct(fields) => write_struct(fields, row, out),
        }
    }

    /// What [`write`](Speller::write) would write.
    pub fn text(&self, row: usize) -> String {
        let mut bytes = vec![];
        self.write(row, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Writes a row that stands inside a list, a map or a struct.
    #[inline(never)]
    fn write_item(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) {
            out.extend_from_slice(b"NULL");
            return;
        }
        let is_nested = matches!(self.values, Values::List(..) | Values::Struct(_));
        if is_nested || self.ty.is_number() {
            self.write(row, out);
            return;
        }
        let text = self.text(row);
        if needs_quotes(&text) {
            write_quoted(&text, out);
        } else {
            out.extend_from_slice(text.as_bytes());
        }
    }
}

/// A short text is copied from its view as a block of a fixed size, which needs no call.
#[inline(always)]
fn write_text(texts: &StringViewArray, row: usize, out: &mut Vec<u8>) {
    let view = texts.views()[row];
    if is_inline(view) {
        spelling::write_window(out, &inline_text(view).to_le_bytes(), view_length(view));
    } else {
        out.extend_from_slice(texts.value(row).as_bytes());
    }
}

/// Printable ASCII stands for itself, except for quotes and backslashes. All else is `\xNN`.
fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    for byte in bytes {
        if (b' '..=b'~').contains(byte) && !b"\\'\"".contains(byte) {
            out.push(*byte);
        } else {
            // Writing to memory cannot fail.
            let _ = write!(out, "\\x{byte:02X}");
        }
    }
}

/// Writes `{'a': 1, 'b': 2}`, or `(1, 2)` if the fields have no names.
fn write_struct(fields: &[Field], row: usize, out: &mut Vec<u8>) {
    let punctuation = if are_unnamed(fields) {
        PARENTHESES
    } else {
        BRACES
    };
    punctuation.enclose(fields, out, |field, out| {
        if !field.name.is_empty() {
            write_quoted(&field.name, out);
            out.extend_from_slice(b": ");
        }
        field.speller.write_item(row, out);
    });
}

/// Whether an item could be read as something else without quotes.
fn needs_quotes(text: &str) -> bool {
    text.is_empty()
        || text.trim() != text
        || text.eq_ignore_ascii_case("null")
        || text.contains(STRUCTURAL)
        || text.contains('\\')
}

fn write_quoted(text: &str, out: &mut Vec<u8>) {
    let escaped = text.replace('\\', "\\\\").replace('\'', "\\'");
    out.push(b'\'');
    out.extend_from_slice(escaped.as_bytes());
    out.push(b'\'');
}
