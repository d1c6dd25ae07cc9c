//! Values as text: plainly, for CSV, tables and casts, or as JSON.

mod hive;

use std::io::Write;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, ListArray, StringViewArray,
};
use arrow::buffer::NullBuffer;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_planner::{Layout, Type, spelling};

use super::text::{INLINE, TextBuilder};
use super::typed::Element;
use crate::json;

pub use hive::write_as_java;

/// Writes the rows of one column.
pub struct Speller<'a> {
    ty: Type,
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
    clock: &'a Clock,
}

enum Values<'a> {
    Boolean(&'a BooleanArray),
    Integer(&'a [i64]),
    Wide(&'a [i128]),
    Double(&'a [f64]),
    Text(&'a StringViewArray),
    Binary(&'a BinaryViewArray),
    List(&'a ListArray, Box<Speller<'a>>),
    Struct(Vec<(String, Speller<'a>)>),
}

/// The column as text, with each row written by `write`. NULL stays NULL.
pub fn spelled<'a>(
    column: &'a dyn Array,
    ty: &Type,
    clock: &'a Clock,
    write: impl Fn(&Speller<'a>, usize, &mut Vec<u8>),
) -> Result<ArrayRef> {
    let (speller, mut text, mut bytes) = (
        Speller::new(column, ty, clock),
        TextBuilder::new(column.len()),
        vec![],
    );
    for row in 0..column.len() {
        bytes.clear();
        if !speller.is_null(row) {
            write(&speller, row, &mut bytes);
        }
        text.push(str::from_utf8(&bytes).map_err(Error::internal)?);
    }
    Ok(Arc::new(text.finish_with(column.nulls().cloned())))
}

impl<'a> Speller<'a> {
    pub fn new(column: &'a dyn Array, ty: &Type, clock: &'a Clock) -> Self {
        let values = match (ty.layout(), ty) {
            (Layout::Boolean, _) => Values::Boolean(column.as_boolean()),
            (Layout::Integer, _) => Values::Integer(i64::reader(column)),
            (Layout::Wide, _) => Values::Wide(i128::reader(column)),
            (Layout::Double, _) => Values::Double(f64::reader(column)),
            (Layout::Text, _) => Values::Text(column.as_string_view()),
            (Layout::Binary, _) => Values::Binary(column.as_binary_view()),
            (_, Type::Struct(fields)) => {
                let columns = fields.iter().zip(column.as_struct().columns());
                Values::Struct(
                    columns
                        .map(|((name, ty), column)| (name.clone(), Speller::new(column, ty, clock)))
                        .collect(),
                )
            }
            _ => {
                let lists = column.as_list();
                Values::List(
                    lists,
                    Box::new(Speller::new(
                        lists.values(),
                        &ty.element().unwrap_or(Type::Null),
                        clock,
                    )),
                )
            }
        };
        Speller {
            ty: ty.clone(),
            nulls: column.nulls().filter(|nulls| nulls.null_count() > 0),
            values,
            clock,
        }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    /// Writes a row that is not NULL.
    #[inline(always)]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Integer(values) if matches!(self.ty, Type::TimestampTz) => {
                spelling::write_zoned(out, values[row], self.clock.offset(values[row]));
            }
            Values::Integer(values) => spelling::write_integer(out, values[row], &self.ty),
            Values::Wide(values) => spelling::write_wide(out, values[row], &self.ty),
            Values::Double(values) => spelling::write_double(out, values[row], &self.ty),
            Values::Text(values) => match values.views()[row] {
                view if view as u32 as usize <= INLINE => {
                    spelling::write_window(out, &(view >> 32).to_le_bytes(), view as u32 as usize)
                }
                _ => out.extend_from_slice(values.value(row).as_bytes()),
            },
            Values::Boolean(values) => {
                out.extend_from_slice(if values.value(row) { b"true" } else { b"false" })
            }
            Values::Binary(values) => values.value(row).iter().for_each(|byte| match byte {
                b' '..=b'~' if !b"\\'\"".contains(byte) => out.push(*byte),
                _ => drop(write!(out, "\\x{byte:02X}")),
            }),
            Values::List(..) | Values::Struct(_) => self.write_nested(row, out),
        }
    }

    pub fn text(&self, row: usize) -> String {
        let mut bytes = vec![];
        self.write(row, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// A list, or a map with `link` between each key and its value.
    fn write_list(
        &self,
        elements: &Self,
        rows: std::ops::Range<usize>,
        link: &[u8],
        write: impl Fn(&Self, usize, &mut Vec<u8>),
        out: &mut Vec<u8>,
    ) {
        match &elements.values {
            Values::Struct(entry) if matches!(self.ty, Type::Map(..)) => {
                enclose(out, b"{, }", rows, |at, out| {
                    write(&entry[0].1, at, out);
                    out.extend_from_slice(link);
                    write(&entry[1].1, at, out);
                })
            }
            _ => enclose(out, b"[, ]", rows, |at, out| write(elements, at, out)),
        }
    }

    fn write_nested(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::List(lists, elements) => {
                self.write_list(elements, span(lists, row), b"=", Self::write_inside, out)
            }
            Values::Struct(fields) => {
                let brackets = if fields.iter().all(|(name, _)| name.is_empty()) {
                    b"(, )"
                } else {
                    b"{, }"
                };
                enclose(out, brackets, fields, |(name, field), out| {
                    if !name.is_empty() {
                        write_quoted(name, out);
                        out.extend_from_slice(b": ");
                    }
                    field.write_inside(row, out);
                });
            }
            _ => self.write(row, out),
        }
    }

    /// Inside a list or a struct, text is quoted where it could be taken for structure.
    fn write_inside(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) {
            return out.extend_from_slice(b"NULL");
        }
        if matches!(self.values, Values::List(..) | Values::Struct(_)) || self.ty.is_number() {
            return self.write(row, out);
        }
        let text = self.text(row);
        let is_plain =
            !text.is_empty() && text.trim() == text && !text.eq_ignore_ascii_case("null");
        match is_plain && !text.contains([',', '\'', '"', ':', '=', '[', ']', '{', '}', '(', ')']) {
            true => out.extend_from_slice(text.as_bytes()),
            false => write_quoted(&text, out),
        }
    }

    /// Writes any row, NULL or not.
    pub fn write_json(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            _ if self.is_null(row) => out.extend_from_slice(b"null"),
            Values::Text(values) if self.ty == Type::Json => {
                out.extend_from_slice(json::minified(values.value(row)).as_bytes())
            }
            Values::Text(values) => write_json_text(values.value(row), out),
            // JSON has no number for these.
            Values::Double(values) if !values[row].is_finite() => {
                write_json_text(&self.text(row), out)
            }
            Values::Binary(_) => write_json_text(&self.text(row), out),
            Values::List(lists, elements) => match &elements.values {
                Values::Struct(entry) if matches!(self.ty, Type::Map(..)) => {
                    enclose(out, b"{,}", span(lists, row), |at, out| {
                        write_json_text(&entry[0].1.text(at), out);
                        out.push(b':');
                        entry[1].1.write_json(at, out);
                    })
                }
                _ => enclose(out, b"[,]", span(lists, row), |at, out| {
                    elements.write_json(at, out)
                }),
            },
            Values::Struct(fields) if fields.iter().all(|(name, _)| name.is_empty()) => {
                enclose(out, b"[,]", fields, |(_, field), out| {
                    field.write_json(row, out)
                });
            }
            Values::Struct(fields) => enclose(out, b"{,}", fields, |(name, field), out| {
                write_json_text(name, out);
                out.push(b':');
                field.write_json(row, out);
            }),
            _ if self.ty.is_number() || self.ty == Type::Boolean => self.write(row, out),
            _ => enclose(out, b"\"\"", [row], |row, out| self.write(row, out)),
        }
    }
}

fn span(lists: &ListArray, row: usize) -> std::ops::Range<usize> {
    lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize
}

/// `marks` is the opening byte, the separator, and the closing byte.
fn enclose<T>(
    out: &mut Vec<u8>,
    marks: &[u8],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(marks[0]);
    for (at, item) in items.into_iter().enumerate() {
        if at > 0 {
            out.extend_from_slice(&marks[1..marks.len() - 1]);
        }
        write(item, out);
    }
    out.push(marks[marks.len() - 1]);
}

fn write_quoted(text: &str, out: &mut Vec<u8>) {
    let _ = write!(out, "'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"));
}

/// With zeros in front, up to this width.
#[inline]
pub fn write_padded(out: &mut String, number: u32, width: usize) {
    let digit = |value: u32| char::from(b'0' + (value % 10) as u8);
    match number {
        ..100 if width == 2 => out.extend([digit(number / 10), digit(number)]),
        _ => {
            let length = number.checked_ilog10().unwrap_or(0) + 1;
            out.extend(std::iter::repeat_n(
                '0',
                width.saturating_sub(length as usize),
            ));
            out.extend(
                (0..length)
                    .rev()
                    .map(|place| digit(number / 10_u32.pow(place))),
            );
        }
    }
}

pub fn write_json_text(text: &str, out: &mut Vec<u8>) {
    // Writing to memory cannot fail.
    let _ = serde_json::to_writer(out, text);
}
