//! Values as Spark casts them to text, and as Hive writes them into delimited files.

use std::io::Write;

use base64::Engine;
use mrsql_planner::Type;

use super::{Speller, Values, enclose, span};

pub fn write_as_java(number: f64, ty: &Type, out: &mut Vec<u8>) {
    let is_plain = number == 0.0 || (1e-3..1e7).contains(&number.abs());
    let text = match (is_plain, *ty == Type::Float) {
        _ if !number.is_finite() => number.to_string().replace("inf", "Infinity"),
        (true, true) => format!("{:?}", number as f32),
        (true, false) => format!("{number:?}"),
        (false, true) => format!("{:E}", number as f32),
        (false, false) => format!("{number:E}"),
    };
    let _ = match text
        .split_once('E')
        .filter(|(digits, _)| !digits.contains('.'))
    {
        Some((digit, exponent)) => write!(out, "{digit}.0E{exponent}"),
        None => out.write_all(text.as_bytes()),
    };
}

impl Speller<'_> {
    pub fn write_as_spark(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            _ if self.is_null(row) => out.extend_from_slice(b"null"),
            Values::Double(values) => write_as_java(values[row], &self.ty, out),
            Values::Binary(values) => {
                out.extend_from_slice(String::from_utf8_lossy(values.value(row)).as_bytes())
            }
            Values::List(lists, elements) => self.write_list(
                elements,
                span(lists, row),
                b" -> ",
                Self::write_as_spark,
                out,
            ),
            Values::Struct(fields) => enclose(out, b"{, }", fields, |(_, field), out| {
                field.write_as_spark(row, out)
            }),
            _ => self.write(row, out),
        }
    }

    /// Each level of nesting takes the next of the `marks`. `protect` is given where each plain value starts in `out`,
    /// and how many marks are left below it.
    pub fn write_delimited<E>(
        &self,
        row: usize,
        (marks, null): (&[u8], &str),
        out: &mut Vec<u8>,
        protect: &impl Fn(&mut Vec<u8>, usize, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mark, deeper) = marks
            .split_first()
            .map_or((0, marks), |(mark, deeper)| (*mark, deeper));
        let part = |is_first: bool, speller: &Speller, row, out: &mut Vec<u8>| {
            out.extend((!is_first).then_some(mark));
            speller.write_delimited(row, (deeper, null), out, protect)
        };
        let start = out.len();
        match &self.values {
            _ if self.is_null(row) => out.extend_from_slice(null.as_bytes()),
            Values::List(lists, elements) => {
                span(lists, row)
                    .enumerate()
                    .try_for_each(|(count, at)| part(count == 0, elements, at, out))?;
            }
            Values::Struct(fields) => fields
                .iter()
                .enumerate()
                .try_for_each(|(at, (_, field))| part(at == 0, field, row, out))?,
            Values::Binary(values) => out.extend(
                base64::prelude::BASE64_STANDARD
                    .encode(values.value(row))
                    .bytes(),
            ),
            _ => {
                self.write_as_spark(row, out);
                protect(out, start, marks.len())?;
            }
        }
        Ok(())
    }
}
