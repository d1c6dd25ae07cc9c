//! Makes columns of the fields of Hive's text.
//!
//! A nested value is read one level at a time. With the marks `,` and `:`, the maps `a:1,b:2` and `c:3` are first cut
//! into the entries `a:1`, `b:2`, `c:3`, and those into a column of keys and a column of values.

use arrow::array::{Array, ArrayRef};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mrsql_base::error::excerpt;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::cast::each;
use mrsql_column::nested::{self, Shape};
use mrsql_column::typed::collect;
use mrsql_functions::hive::cast;
use mrsql_planner::Type;

use super::definition::Serde;

/// A field as it is written, or `None` if the row lacks it.
type Field<'a> = Option<&'a [u8]>;

/// Reads columns from the fields of one file.
pub(crate) struct ValueReader<'a> {
    /// How they are written.
    pub serde: &'a Serde,
    /// The session's time zone.
    pub clock: &'a Clock,
    /// The file's name, for errors.
    pub file: &'a str,
    /// How many fields were made NULL because they did not parse.
    pub unreadable_fields: usize,
}

/// What a value with members is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Composite {
    /// A struct. Members that it lacks are NULL, and extra ones are dropped.
    Struct,
    /// An entry of a map. It is never NULL, and its value takes all that follows its key.
    MapEntry,
}

impl ValueReader<'_> {
    /// One field of each row, as values of its column's type.
    pub fn column(&mut self, fields: &[Field], ty: &Type) -> Result<ArrayRef> {
        self.values(fields, ty, 0)
    }

    /// `depth` is the number of values that these lie inside.
    fn values(&mut self, fields: &[Field], ty: &Type, depth: usize) -> Result<ArrayRef> {
        match ty {
            Type::List(_) | Type::Map(..) => self.collections(fields, ty, depth),
            Type::Struct(members) => self.composites(fields, members, Composite::Struct, depth),
            _ => self.scalars(fields, ty),
        }
    }

    fn unless_null<'f>(&self, field: Field<'f>) -> Field<'f> {
        let null = self.serde.null.as_deref().map(str::as_bytes);
        if field == null { None } else { field }
    }

    /// Lists or maps. An empty field is one with no items.
    fn collections(&mut self, fields: &[Field], ty: &Type, depth: usize) -> Result<ArrayRef> {
        let mut shape = Shape::new(fields.len());
        let mut items = vec![];
        for &field in fields {
            let Some(field) = self.unless_null(field) else {
                shape.push_null();
                continue;
            };
            let before = items.len();
            if !field.is_empty() {
                self.serde
                    .for_each_item(field, depth, |item| items.push(Some(&field[item])));
            }
            shape.push(items.len() - before)?;
        }
        let element = ty.element().unwrap_or(Type::Text);
        let values = match (ty, &element) {
            (Type::Map(..), Type::Struct(members)) => {
                self.composites(&items, members, Composite::MapEntry, depth + 1)?
            }
            _ => self.values(&items, &element, depth + 1)?,
        };
        Ok(shape.around(values))
    }

    fn composites(
        &mut self,
        fields: &[Field],
        members: &[(String, Type)],
        kind: Composite,
        depth: usize,
    ) -> Result<ArrayRef> {
        let mut fields_by_member = vec![vec![None; fields.len()]; members.len()];
        let mut validity = Vec::with_capacity(fields.len());
        for (row, &field) in fields.iter().enumerate() {
            let field = match kind {
                Composite::Struct => self.unless_null(field),
                Composite::MapEntry => field,
            };
            validity.push(field.is_some());
            let Some(field) = field else { continue };
            let mut member = 0;
            self.serde.for_each_item(field, depth, |mut span| {
                if kind == Composite::MapEntry && member == 1 {
                    span.end = field.len();
                }
                if let Some(member_fields) = fields_by_member.get_mut(member) {
                    member_fields[row] = Some(&field[span]);
                }
                member += 1;
            });
        }
        let mut columns = vec![];
        for (member_fields, (_, ty)) in fields_by_member.iter().zip(members) {
            columns.push(self.values(member_fields, ty, depth + 1)?);
        }
        Ok(nested::structure(
            columns,
            Some(validity.into_iter().collect()),
        ))
    }

    fn scalars(&mut self, fields: &[Field], ty: &Type) -> Result<ArrayRef> {
        let text = self.texts(fields)?;
        let values = match ty {
            Type::Text => return Ok(text),
            Type::Boolean => each(&text, |word: &str| {
                word.to_ascii_lowercase().parse::<bool>().ok()
            })?,
            // Hive writes Base64, and takes anything else for the bytes themselves.
            Type::Binary => each(&text, |text: &str| {
                Some(BASE64_STANDARD.decode(text).unwrap_or(text.into()))
            })?,
            _ => cast::parsed(&text, ty, |text| text, self.clock)?,
        };
        if values.null_count() > text.null_count() {
            for (row, &field) in fields.iter().enumerate() {
                let has_text = self
                    .unless_null(field)
                    .is_some_and(|field| !field.is_empty());
                if has_text && values.is_null(row) {
                    self.unreadable_fields += 1;
                }
            }
        }
        Ok(values)
    }

    fn texts(&self, fields: &[Field]) -> Result<ArrayRef> {
        let mut undecodable = None;
        let texts = collect(fields.iter().map(|&field| {
            let field = self.unless_null(field)?;
            let text = self.serde.text_of(field);
            if text.is_none() {
                undecodable.get_or_insert(field);
            }
            text
        }))?;
        // This happens only with binary marks. Any other table's lines have been checked whole.
        if let Some(field) = undecodable {
            let problem = format!("{} is not UTF-8", excerpt(&String::from_utf8_lossy(field)));
            let hint = "a delimiter beyond ASCII is a single byte; if it is a character of UTF-8, declare MultiDelimitSerDe";
            return Err(Error::data(self.file, problem).with_hint(hint));
        }
        Ok(texts)
    }
}
