//! The Hive dialect's two styles: as Spark casts values to text, and as Hive writes them into
//! delimited files.

use std::fmt::{Debug, UpperExp};
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mrsql_planner::Type;

use super::speller::{BRACES, Speller, Values, element_span};

/// Java writes the numbers of these magnitudes without an exponent.
const PLAIN_MAGNITUDES: Range<f64> = 1e-3..1e7;

/// Writes a `DOUBLE` or a `FLOAT` as Java does: `0.5`, `1.0E10`, `-Infinity`.
pub fn write_as_java(number: f64, ty: &Type, out: &mut Vec<u8>) {
    let is_plain = number == 0.0 || PLAIN_MAGNITUDES.contains(&number.abs());
    let text = if !number.is_finite() {
        number.to_string().replace("inf", "Infinity")
    } else if *ty == Type::Float {
        finite_as_java(number as f32, is_plain)
    } else {
        finite_as_java(number, is_plain)
    };
    out.extend_from_slice(text.as_bytes());
}

/// Java always writes a point, also where Rust would write `1E10`.
fn finite_as_java(number: impl Debug + UpperExp, is_plain: bool) -> String {
    if is_plain {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') {
        text
    } else {
        text.replace('E', ".0E")
    }
}

impl Speller<'_> {
    /// Writes any row, NULL or not, as Spark's cast to text does. Nothing is quoted, and a
    /// struct's field names are left out.
    pub fn write_as_spark(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) {
            out.extend_from_slice(b"null");
            return;
        }
        match &self.values {
            Values::Double(values) => write_as_java(values[row], &self.ty, out),
            Values::Binary(values) => {
                out.extend_from_slice(String::from_utf8_lossy(values.value(row)).as_bytes());
            }
            Values::List(lists, elements) => {
                let span = element_span(lists, row);
                self.write_list_or_map(elements, span, b" -> ", Self::write_as_spark, out);
            }
            Values::Struct(fields) => BRACES.enclose(fields, out, |field, out| {
                field.speller.write_as_spark(row, out);
            }),
            _ => self.write(row, out),
        }
    }

    /// Writes any row, NULL or not, as a field of one of Hive's text files.
    ///
    /// There are no brackets: each level of nesting separates its items by the next of the
    /// `delimiters`. NULL is written as `null_text`.
    ///
    /// `protect` is called after each single value, to escape or refuse any delimiter in it. It is
    /// given `out`, where the value starts there, and how many delimiters are left for deeper levels.
    pub fn write_delimited<E>(
        &self,
        row: usize,
        (delimiters, null_text): (&[u8], &str),
        out: &mut Vec<u8>,
        protect: &impl Fn(&mut Vec<u8>, usize, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.is_null(row) {
            out.extend_from_slice(null_text.as_bytes());
            return Ok(());
        }
        let write_item = |index: usize, item: &Speller, row: usize, out: &mut Vec<u8>| {
            let (delimiter, deeper) = delimiters.split_first().unwrap_or((&0, &[]));
            if index > 0 {
                out.push(*delimiter);
            }
            item.write_delimited(row, (deeper, null_text), out, protect)
        };
        match &self.values {
            Values::List(lists, elements) => {
                for (index, element) in element_span(lists, row).enumerate() {
                    write_item(index, elements, element, out)?;
                }
            }
            Values::Struct(fields) => {
                for (index, field) in fields.iter().enumerate() {
                    write_item(index, &field.speller, row, out)?;
                }
            }
            Values::Binary(values) => {
                out.extend_from_slice(BASE64_STANDARD.encode(values.value(row)).as_bytes());
            }
            _ => {
                let start = out.len();
                self.write_as_spark(row, out);
                protect(out, start, delimiters.len())?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_look_as_in_java() {
        let cases = [
            (0.0, Type::Double, "0.0"),
            (1e7, Type::Double, "1.0E7"),
            (-1.25e-4, Type::Double, "-1.25E-4"),
            (f64::from(0.1_f32), Type::Float, "0.1"),
            (f64::NEG_INFINITY, Type::Float, "-Infinity"),
            (f64::NAN, Type::Double, "NaN"),
        ];
        for (number, ty, expected) in cases {
            let mut text = vec![];
            write_as_java(number, &ty, &mut text);
            assert_eq!(text, expected.as_bytes());
        }
    }
}
