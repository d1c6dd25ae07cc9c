//! Values as JSON, without spaces. What JSON has no value for, such as a date or NaN, is a string
//! in the plain style.

use mrsql_planner::Type;

use super::speller::{Field, Punctuation, Speller, Values, are_unnamed, element_span};
use crate::json::minified;

const ARRAY: Punctuation = Punctuation::new(b'[', b",", b']');
const OBJECT: Punctuation = Punctuation::new(b'{', b",", b'}');

impl Speller<'_> {
    /// Writes any row, NULL or not, as JSON.
    pub fn write_json(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) {
            out.extend_from_slice(b"null");
            return;
        }
        match &self.values {
            Values::Text(values) if self.ty == Type::Json => {
                out.extend_from_slice(minified(values.value(row)).as_bytes());
            }
            Values::Text(values) => write_json_text(values.value(row), out),
            Values::Binary(_) => write_json_text(&self.text(row), out),
            Values::Double(values) if !values[row].is_finite() => self.write_in_quotes(row, out),
            Values::List(lists, elements) => {
                let span = element_span(lists, row);
                match self.map_entries() {
                    Some(entries) => OBJECT.enclose(span, out, |entry, out| {
                        write_member(&entries.keys.text(entry), entries.values, entry, out);
                    }),
                    None => ARRAY.enclose(span, out, |element, out| {
                        elements.write_json(element, out);
                    }),
                }
            }
            Values::Struct(fields) => write_struct(fields, row, out),
            _ if self.ty.is_number() || self.ty == Type::Boolean => self.write(row, out),
            _ => self.write_in_quotes(row, out),
        }
    }

    /// For values whose plain spelling has nothing to escape.
    fn write_in_quotes(&self, row: usize, out: &mut Vec<u8>) {
        out.push(b'"');
        self.write(row, out);
        out.push(b'"');
    }
}

/// Writes an object, or an array if the fields have no names.
fn write_struct(fields: &[Field], row: usize, out: &mut Vec<u8>) {
    if are_unnamed(fields) {
        ARRAY.enclose(fields, out, |field, out| field.speller.write_json(row, out));
    } else {
        OBJECT.enclose(fields, out, |field, out| {
            write_member(&field.name, &field.speller, row, out);
        });
    }
}

fn write_member(key: &str, values: &Speller, row: usize, out: &mut Vec<u8>) {
    write_json_text(key, out);
    out.push(b':');
    values.write_json(row, out);
}

/// Writes a text as a JSON string, with its quotes and escapes.
pub fn write_json_text(text: &str, out: &mut Vec<u8>) {
    // Writing to memory cannot fail.
    let _ = serde_json::to_writer(out, text);
}
