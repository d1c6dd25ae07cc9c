//! A column that is ready to be spelled, and the punctuation that all styles share. Each style
//! adds its own methods, in a module of its own.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, ListArray, StringViewArray,
};
use arrow::buffer::NullBuffer;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_planner::{Layout, Type};

use crate::arrays::actual_nulls;
use crate::layout::element_type;
use crate::text::TextBuilder;
use crate::typed::Element;

/// Writes the rows of one column. The column is downcast once, when the speller is made.
pub struct Speller<'a> {
    pub(super) ty: Type,
    nulls: Option<&'a NullBuffer>,
    pub(super) values: Values<'a>,
    pub(super) clock: &'a Clock,
}

/// A column's values, by layout.
pub(super) enum Values<'a> {
    Boolean(&'a BooleanArray),
    Integer(&'a [i64]),
    Wide(&'a [i128]),
    Double(&'a [f64]),
    Text(&'a StringViewArray),
    Binary(&'a BinaryViewArray),
    /// Lists or maps, and a speller for all their elements or entries.
    List(&'a ListArray, Box<Speller<'a>>),
    Struct(Vec<Field<'a>>),
}

/// One field of a column of structs.
pub(super) struct Field<'a> {
    /// It is empty in a row value such as `(1, 'a')`.
    pub name: String,
    pub speller: Speller<'a>,
}

/// The keys and values of all the entries in a column of maps.
pub(super) struct MapEntries<'s, 'a> {
    pub keys: &'s Speller<'a>,
    pub values: &'s Speller<'a>,
}

impl<'a> Speller<'a> {
    /// A speller for a column of this type. The clock gives the zone of timestamps that have one.
    pub fn new(column: &'a dyn Array, ty: &Type, clock: &'a Clock) -> Self {
        let values = match (ty.layout(), ty) {
            (Layout::Boolean, _) => Values::Boolean(column.as_boolean()),
            (Layout::Integer, _) => Values::Integer(i64::reader(column)),
            (Layout::Wide, _) => Values::Wide(i128::reader(column)),
            (Layout::Double, _) => Values::Double(f64::reader(column)),
            (Layout::Text, _) => Values::Text(column.as_string_view()),
            (Layout::Binary, _) => Values::Binary(column.as_binary_view()),
            (_, Type::Struct(fields)) => {
                let children = fields.iter().zip(column.as_struct().columns());
                let fields = children.map(|((name, ty), child)| Field {
                    name: name.clone(),
                    speller: Speller::new(child, ty, clock),
                });
                Values::Struct(fields.collect())
            }
            _ => {
                let lists = column.as_list();
                let elements = Speller::new(lists.values(), &element_type(ty), clock);
                Values::List(lists, Box::new(elements))
            }
        };
        Speller {
            ty: ty.clone(),
            nulls: actual_nulls(column),
            values,
            clock,
        }
    }

    /// Whether this row is NULL.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    /// The entries, if this is a column of maps.
    pub(super) fn map_entries(&self) -> Option<MapEntries<'_, 'a>> {
        if let Type::Map(..) = self.ty
            && let Values::List(_, entries) = &self.values
            && let Values::Struct(fields) = &entries.values
        {
            return Some(MapEntries {
                keys: &fields[0].speller,
                values: &fields[1].speller,
            });
        }
        None
    }

    /// Writes the elements in `span` as `[a, b]` or, if this is a column of maps, as `{a=1, b=2}`
    /// with `link` in the place of `=`. Each element, key and value is written by `write`.
    pub(super) fn write_list_or_map(
        &self,
        elements: &Self,
        span: Range<usize>,
        link: &[u8],
        write: impl Fn(&Self, usize, &mut Vec<u8>),
        out: &mut Vec<u8>,
    ) {
        match self.map_entries() {
            Some(entries) => BRACES.enclose(span, out, |entry, out| {
                write(entries.keys, entry, out);
                out.extend_from_slice(link);
                write(entries.values, entry, out);
            }),
            None => BRACKETS.enclose(span, out, |element, out| write(elements, element, out)),
        }
    }
}

/// The column as text, with each row written by `write`. NULL stays NULL.
pub fn spelled<'a>(
    column: &'a dyn Array,
    ty: &Type,
    clock: &'a Clock,
    write: impl Fn(&Speller<'a>, usize, &mut Vec<u8>),
) -> Result<ArrayRef> {
    let speller = Speller::new(column, ty, clock);
    let mut texts = TextBuilder::new(column.len());
    let mut spelling = vec![];
    for row in 0..column.len() {
        spelling.clear();
        if !speller.is_null(row) {
            write(&speller, row, &mut spelling);
        }
        texts.push(str::from_utf8(&spelling).map_err(Error::internal)?);
    }
    Ok(Arc::new(texts.finish_with(column.nulls().cloned())))
}

/// Where a row's elements are among those of all the lists.
pub(super) fn element_span(lists: &ListArray, row: usize) -> Range<usize> {
    let offsets = lists.offsets();
    offsets[row] as usize..offsets[row + 1] as usize
}

pub(super) fn are_unnamed(fields: &[Field]) -> bool {
    fields.iter().all(|field| field.name.is_empty())
}

/// What stands around and between the items of a list or a struct.
pub(super) struct Punctuation {
    open: u8,
    separator: &'static [u8],
    close: u8,
}

pub(super) const BRACKETS: Punctuation = Punctuation::new(b'[', b", ", b']');
pub(super) const BRACES: Punctuation = Punctuation::new(b'{', b", ", b'}');

impl Punctuation {
    pub const fn new(open: u8, separator: &'static [u8], close: u8) -> Punctuation {
        Punctuation {
            open,
            separator,
            close,
        }
    }

    /// Writes the items, each by `write`, with this punctuation.
    pub fn enclose<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        out: &mut Vec<u8>,
        mut write: impl FnMut(T, &mut Vec<u8>),
    ) {
        out.push(self.open);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                out.extend_from_slice(self.separator);
            }
            write(item, out);
        }
        out.push(self.close);
    }
}
