//! Lists and structs. A struct's fields are known by position here; their names are in its type.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, NullBufferBuilder, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Fields};
use mrsql_base::{Error, Result};

/// The most elements that the lists of one batch may have together.
pub const MAX_ELEMENTS: usize = 1 << 30;

pub fn fields(types: impl Iterator<Item = DataType>) -> Fields {
    types
        .enumerate()
        .map(|(at, ty)| Field::new(at.to_string(), ty, true))
        .collect()
}

pub fn structure(columns: Vec<ArrayRef>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(StructArray::new(
        fields(columns.iter().map(|column| column.data_type().clone())),
        columns,
        nulls,
    ))
}

/// One field of each struct, NULL where the struct is.
pub fn field(structs: &ArrayRef, at: usize) -> Result<ArrayRef> {
    let column = structs.as_struct().column(at);
    if structs.null_count() == 0 {
        return Ok(column.clone());
    }
    Ok(arrow::compute::nullif(
        column,
        &arrow::compute::is_null(structs)?,
    )?)
}

/// Changes a list's elements or a struct's fields. Any other column stays as it is.
pub fn map_children(column: &ArrayRef, change: fn(&ArrayRef) -> ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::List(_) => {
            let lists = Lists::of(column);
            lists.around(change(&lists.elements))
        }
        DataType::Struct(_) => structure(
            column.as_struct().columns().iter().map(change).collect(),
            column.nulls().cloned(),
        ),
        _ => column.clone(),
    }
}

fn list(offsets: OffsetBuffer<i32>, elements: ArrayRef, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(ListArray::new(
        Field::new_list_field(elements.data_type().clone(), true).into(),
        offsets,
        elements,
        nulls,
    ))
}

/// A column of lists, with exactly its own elements.
pub struct Lists {
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
    pub elements: ArrayRef,
}

impl Lists {
    pub fn of(column: &dyn Array) -> Lists {
        let lists = column.as_list::<i32>();
        let (first, last) = (lists.offsets()[0], lists.offsets()[lists.len()]);
        let offsets = match first {
            0 => lists.offsets().clone(),
            _ => OffsetBuffer::new(
                lists
                    .offsets()
                    .iter()
                    .map(|offset| offset - first)
                    .collect(),
            ),
        };
        Lists {
            offsets,
            nulls: lists.nulls().cloned(),
            elements: lists
                .values()
                .slice(first as usize, (last - first) as usize),
        }
    }

    /// Where a row's elements are, unless the row is NULL.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Range<usize>> {
        self.nulls
            .as_ref()
            .is_none_or(|nulls| nulls.is_valid(row))
            .then(|| self.span(row))
    }

    #[inline]
    fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        (0..self.offsets.len() - 1).map(|row| self.get(row))
    }

    /// The row that each element is in.
    pub fn owners(&self) -> Vec<u32> {
        (0..self.offsets.len() - 1)
            .flat_map(|row| std::iter::repeat_n(row as u32, self.span(row).len()))
            .collect()
    }

    /// Lists of the same lengths, with other elements.
    pub fn around(&self, elements: ArrayRef) -> ArrayRef {
        list(self.offsets.clone(), elements, self.nulls.clone())
    }

    /// Lists of the elements at the positions that `choose` adds for each row.
    pub fn pick(
        &self,
        mut choose: impl FnMut(usize, Range<usize>, &mut Vec<u32>) -> Option<()>,
    ) -> Result<ArrayRef> {
        let (mut shape, mut chosen) = (Shape::new(self.offsets.len()), vec![]);
        for (row, span) in self.iter().enumerate() {
            let before = chosen.len();
            match span.and_then(|span| choose(row, span, &mut chosen)) {
                Some(()) => shape.push(chosen.len() - before)?,
                None => shape.push_null(),
            }
        }
        Ok(shape.around(super::take(&self.elements, &super::indices(chosen))?))
    }
}

#[cold]
fn too_many_elements() -> Error {
    Error::resources(format!("lists have more than {MAX_ELEMENTS} elements"))
}

/// The lengths of lists being built.
pub struct Shape {
    offsets: Vec<i32>,
    nulls: NullBufferBuilder,
}

impl Shape {
    pub fn new(rows: usize) -> Shape {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Shape {
            offsets,
            nulls: NullBufferBuilder::new(rows),
        }
    }

    fn elements(&self) -> usize {
        self.offsets[self.offsets.len() - 1] as usize
    }

    #[inline(always)]
    pub fn push(&mut self, length: usize) -> Result<()> {
        let end = self.elements() + length;
        if end > MAX_ELEMENTS {
            return Err(too_many_elements());
        }
        self.offsets.push(end as i32);
        self.nulls.append_non_null();
        Ok(())
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.offsets.push(self.elements() as i32);
        self.nulls.append_null();
    }

    pub fn around(mut self, elements: ArrayRef) -> ArrayRef {
        list(
            OffsetBuffer::new(self.offsets.into()),
            elements,
            self.nulls.finish(),
        )
    }
}
