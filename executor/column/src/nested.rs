//! Columns of lists and structs.
//!
//! A column of lists is one column of all their elements, with offsets that say where each list
//! starts. Most work on lists is therefore done on that one column: [`Lists`] takes the elements
//! out and wraps the results again, and a [`Shape`] wraps them in lists of new lengths.
//!
//! A struct's fields are known by position here; their names are in its SQL type. A map is a list
//! of structs of a key and a value.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, NullBufferBuilder, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Fields};
use mrsql_base::{Error, Result};

use crate::arrays::{indices, take};

/// The most elements that the lists of one batch may have together. Their offsets have 32 bits.
pub const MAX_ELEMENTS: usize = 1 << 30;

/// The fields of a struct whose columns have these layouts, each named after its position.
pub fn fields(types: impl Iterator<Item = DataType>) -> Fields {
    let field = |(index, layout): (usize, DataType)| Field::new(index.to_string(), layout, true);
    types.enumerate().map(field).collect()
}

/// A column of structs with these columns as their fields. There must be at least one.
pub fn structure(columns: Vec<ArrayRef>, nulls: Option<NullBuffer>) -> ArrayRef {
    let fields = fields(columns.iter().map(|column| column.data_type().clone()));
    Arc::new(StructArray::new(fields, columns, nulls))
}

/// One field of each struct. It is NULL where the struct is, whatever Arrow keeps there.
pub fn field(structs: &ArrayRef, index: usize) -> Result<ArrayRef> {
    let column = structs.as_struct().column(index);
    if structs.null_count() == 0 {
        return Ok(column.clone());
    }
    let is_null = arrow::compute::is_null(structs)?;
    Ok(arrow::compute::nullif(column, &is_null)?)
}

/// Changes a list's elements or a struct's fields. Any other column stays as it is.
pub fn map_children(column: &ArrayRef, change: fn(&ArrayRef) -> ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::List(_) => {
            let lists = Lists::of(column);
            lists.around(change(&lists.elements))
        }
        DataType::Struct(_) => {
            let changed = column.as_struct().columns().iter().map(change);
            structure(changed.collect(), column.nulls().cloned())
        }
        _ => column.clone(),
    }
}

fn list_column(
    offsets: OffsetBuffer<i32>,
    elements: ArrayRef,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    let element = Field::new_list_field(elements.data_type().clone(), true);
    Arc::new(ListArray::new(element.into(), offsets, elements, nulls))
}

/// A column of lists, taken apart.
pub struct Lists {
    /// Where each row's elements start, from 0, and where the last row's end.
    pub offsets: OffsetBuffer<i32>,
    /// Which rows are NULL.
    pub nulls: Option<NullBuffer>,
    /// The elements of these rows, and no others.
    pub elements: ArrayRef,
}

impl Lists {
    /// Takes a column of lists apart. A slice of a column still has the elements of the rows that
    /// were cut off; those are left out, so that no kernel works on them, or fails on them.
    pub fn of(column: &dyn Array) -> Lists {
        let lists = column.as_list::<i32>();
        let start = lists.offsets()[0];
        let end = lists.offsets()[lists.len()];
        let offsets = if start == 0 {
            lists.offsets().clone()
        } else {
            let from_zero = lists.offsets().iter().map(|offset| offset - start);
            OffsetBuffer::new(from_zero.collect())
        };
        Lists {
            offsets,
            nulls: lists.nulls().cloned(),
            elements: lists.values().slice(start as usize, (end - start) as usize),
        }
    }

    #[inline]
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Where a row's elements are, unless the row is NULL.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Range<usize>> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        Some(self.span(row))
    }

    #[inline]
    fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// Where each row's elements are, or `None` for a row that is NULL.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        (0..self.rows()).map(|row| self.get(row))
    }

    /// The row that each element is in.
    pub fn owners(&self) -> Vec<u32> {
        let mut owners = Vec::with_capacity(self.elements.len());
        for row in 0..self.rows() {
            owners.resize(self.span(row).end, row as u32);
        }
        owners
    }

    /// Lists of the same lengths, with other elements.
    pub fn around(&self, elements: ArrayRef) -> ArrayRef {
        list_column(self.offsets.clone(), elements, self.nulls.clone())
    }

    /// Lists of some of the elements, in any order.
    ///
    /// For each row that is not NULL, `choose` is given the row and where its elements are. It
    /// adds the positions of those to keep, or adds none and gives `None` to make the row NULL.
    pub fn pick(
        &self,
        mut choose: impl FnMut(usize, Range<usize>, &mut Vec<u32>) -> Option<()>,
    ) -> Result<ArrayRef> {
        let mut shape = Shape::new(self.rows());
        let mut chosen = vec![];
        for (row, span) in self.iter().enumerate() {
            let chosen_before = chosen.len();
            match span.and_then(|span| choose(row, span, &mut chosen)) {
                Some(()) => shape.push(chosen.len() - chosen_before)?,
                None => shape.push_null(),
            }
        }
        let elements = take(&self.elements, &indices(chosen))?;
        Ok(shape.around(elements))
    }
}

/// The lengths of lists that are being built. Their elements are built beside it.
pub struct Shape {
    offsets: Vec<i32>,
    nulls: NullBufferBuilder,
}

impl Shape {
    /// An empty shape with room for so many lists.
    pub fn new(rows: usize) -> Shape {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Shape {
            offsets,
            nulls: NullBufferBuilder::new(rows),
        }
    }

    #[inline]
    fn element_count(&self) -> usize {
        self.offsets[self.offsets.len() - 1] as usize
    }

    /// Adds a list of the next `length` elements.
    #[inline(always)]
    pub fn push(&mut self, length: usize) -> Result<()> {
        let end = self.element_count() + length;
        if end > MAX_ELEMENTS {
            return Err(too_many_elements());
        }
        self.offsets.push(end as i32);
        self.nulls.append_non_null();
        Ok(())
    }

    /// Adds a list that is NULL.
    #[inline]
    pub fn push_null(&mut self) {
        self.offsets.push(self.element_count() as i32);
        self.nulls.append_null();
    }

    /// The column of lists of these lengths, with these elements.
    pub fn around(mut self, elements: ArrayRef) -> ArrayRef {
        let offsets = OffsetBuffer::new(self.offsets.into());
        list_column(offsets, elements, self.nulls.finish())
    }
}

#[cold]
fn too_many_elements() -> Error {
    Error::resources(format!("lists have more than {MAX_ELEMENTS} elements"))
}
