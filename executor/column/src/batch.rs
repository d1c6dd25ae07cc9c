//! Some rows of several columns.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use mrsql_base::Result;

use super::nested;
use super::text::TextBuilder;

#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub columns: Vec<ArrayRef>,
    pub rows: usize,
}

/// Where an operator sends its batches.
pub type Emit<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

pub fn indices(rows: impl Into<Vec<u32>>) -> UInt32Array {
    UInt32Array::from(rows.into())
}

pub fn take(column: &ArrayRef, rows: &UInt32Array) -> Result<ArrayRef> {
    if column.is_empty() {
        return Ok(arrow::array::new_null_array(column.data_type(), rows.len()));
    }
    Ok(arrow::compute::take(column, rows, None)?)
}

pub fn concat<'a>(parts: impl IntoIterator<Item = &'a ArrayRef>) -> Result<ArrayRef> {
    Ok(arrow::compute::concat(
        &parts.into_iter().map(AsRef::as_ref).collect::<Vec<_>>(),
    )?)
}

/// The same values, holding on to no text but their own, which is laid out in row order.
pub fn compact(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::Utf8View if !column.as_string_view().data_buffers().is_empty() => {
            Arc::new(TextBuilder::compacted(column.as_string_view()))
        }
        DataType::BinaryView => Arc::new(column.as_binary_view().gc()),
        _ => nested::map_children(column, compact),
    }
}

/// The bytes of the values themselves, leaving out the rest of any buffer that they share.
fn used_bytes(column: &ArrayRef) -> usize {
    match column.data_type() {
        DataType::Utf8View => 16 * column.len() + column.as_string_view().total_buffer_bytes_used(),
        DataType::BinaryView => {
            16 * column.len() + column.as_binary_view().total_buffer_bytes_used()
        }
        DataType::List(_) => 4 * column.len() + used_bytes(&nested::Lists::of(column).elements),
        DataType::Struct(_) => column.as_struct().columns().iter().map(used_bytes).sum(),
        other => other.primitive_width().unwrap_or(1) * column.len(),
    }
}

impl Batch {
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Batch {
        Batch { columns, rows }
    }

    /// Joins one batch or more.
    pub fn concat(parts: &[Batch]) -> Result<Batch> {
        let [first, _, ..] = parts else {
            return Ok(parts.first().cloned().unwrap_or_default());
        };
        let columns =
            (0..first.columns.len()).map(|at| concat(parts.iter().map(|part| &part.columns[at])));
        Ok(Batch::new(
            columns.collect::<Result<_>>()?,
            parts.iter().map(|part| part.rows).sum(),
        ))
    }

    pub fn select(&self, positions: &[usize]) -> Batch {
        Batch::new(
            positions
                .iter()
                .map(|at| self.columns[*at].clone())
                .collect(),
            self.rows,
        )
    }

    pub fn slice(&self, start: usize, rows: usize) -> Batch {
        Batch::new(
            self.columns
                .iter()
                .map(|column| column.slice(start, rows))
                .collect(),
            rows,
        )
    }

    /// The batch in parts of at most so many rows.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Batch> {
        (0..self.rows)
            .step_by(rows)
            .map(move |start| self.slice(start, rows.min(self.rows - start)))
    }

    pub fn take(&self, rows: &UInt32Array) -> Result<Batch> {
        Ok(Batch::new(
            self.columns
                .iter()
                .map(|column| take(column, rows))
                .collect::<Result<_>>()?,
            rows.len(),
        ))
    }

    pub fn filter(&self, keep: &BooleanBuffer) -> Result<Batch> {
        let rows = keep.count_set_bits();
        if rows == self.rows || self.columns.is_empty() {
            return Ok(Batch::new(self.columns.clone(), rows));
        }
        self.take(&indices(super::set_rows(keep)))
    }

    pub fn compact(&self) -> Batch {
        Batch::new(self.columns.iter().map(compact).collect(), self.rows)
    }

    /// Ready to be held for a while: compacted if it keeps much more memory alive than it uses.
    /// Also gives the bytes that it keeps alive.
    pub fn for_holding(mut self) -> (Batch, usize) {
        let mut total = 0;
        for column in &mut self.columns {
            let (used, held) = (used_bytes(column), column.get_buffer_memory_size());
            let is_wasteful = held > used + used / 2 && !column.data_type().is_primitive();
            if is_wasteful {
                *column = compact(column);
            }
            total += if is_wasteful || column.data_type().is_primitive() {
                used
            } else {
                held
            };
        }
        (self, total)
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(used_bytes).sum()
    }
}
