//! The unit in which rows move between operators.

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;

use crate::arrays::{concat, indices, take};
use crate::footprint::{compact, compact_if_wasteful, used_bytes};
use crate::simd::set_rows;

/// Some rows of several columns. Their names and SQL types are in the plan. Cloning a batch
/// copies no values.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The columns, each with [`rows`](Batch::rows) values.
    pub columns: Vec<ArrayRef>,
    /// How many rows there are. `count(*)` needs rows but no columns.
    pub rows: usize,
}

/// Where an operator sends its batches.
pub type Emit<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

impl Batch {
    /// A batch of columns that have `rows` values each.
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Batch {
        Batch { columns, rows }
    }

    /// One batch with the rows of all the parts. Without parts, it has no columns either.
    pub fn concat(parts: &[Batch]) -> Result<Batch> {
        let column_count = match parts {
            [] => return Ok(Batch::default()),
            [only] => return Ok(only.clone()),
            [first, ..] => first.columns.len(),
        };
        let mut columns = Vec::with_capacity(column_count);
        for index in 0..column_count {
            columns.push(concat(parts.iter().map(|part| &part.columns[index]))?);
        }
        let rows = parts.iter().map(|part| part.rows).sum();
        Ok(Batch::new(columns, rows))
    }

    /// The columns at these positions.
    pub fn select(&self, positions: &[usize]) -> Batch {
        let columns = positions.iter().map(|index| self.columns[*index].clone());
        Batch::new(columns.collect(), self.rows)
    }

    /// So many rows from `start` on, without copying them.
    pub fn slice(&self, start: usize, rows: usize) -> Batch {
        let columns = self.columns.iter().map(|column| column.slice(start, rows));
        Batch::new(columns.collect(), rows)
    }

    /// The batch in slices of at most so many rows.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Batch> {
        let starts = (0..self.rows).step_by(rows);
        starts.map(move |start| self.slice(start, rows.min(self.rows - start)))
    }

    /// The rows with these numbers. A NULL number gives a row of NULLs.
    pub fn take(&self, rows: &UInt32Array) -> Result<Batch> {
        let columns = self.columns.iter().map(|column| take(column, rows));
        Ok(Batch::new(columns.collect::<Result<_>>()?, rows.len()))
    }

    /// The rows whose bit is set.
    pub fn filter(&self, keep: &BooleanBuffer) -> Result<Batch> {
        let rows = keep.count_set_bits();
        if rows == self.rows || self.columns.is_empty() {
            return Ok(Batch::new(self.columns.clone(), rows));
        }
        self.take(&indices(set_rows(keep)))
    }

    /// The same rows, holding on to no text but their own.
    pub fn compact(&self) -> Batch {
        Batch::new(self.columns.iter().map(compact).collect(), self.rows)
    }

    /// Readies the batch to be held for a while, by compacting the columns that keep much more
    /// memory alive than they use. Also gives the bytes that it then keeps alive.
    pub fn for_holding(mut self) -> (Batch, usize) {
        let mut bytes = 0;
        for column in &mut self.columns {
            bytes += compact_if_wasteful(column);
        }
        (self, bytes)
    }

    /// The bytes of the values themselves, leaving out the rest of any buffer that they share.
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(used_bytes).sum()
    }
}
