//! Some of one task's rows, ordered by bucket.

use std::ops::Range;

use mrsql_base::Result;
use mrsql_base::memory::Reservation;
use mrsql_column::Batch;

use super::spill::Spilled;

pub struct Block {
    /// The split that the rows came from, then a count. Blocks in this order are in input order.
    pub order: (usize, usize),
    /// The row at which each bucket starts, and then the number of rows.
    pub starts: Vec<u32>,
    pub bytes: usize,
    pub contents: Contents,
}

pub enum Contents {
    Held { rows: Batch, _memory: Reservation },
    Spilled(Spilled),
}

impl Block {
    pub fn rows_in(&self, buckets: &Range<usize>) -> usize {
        (self.starts[buckets.end] - self.starts[buckets.start]) as usize
    }

    pub fn bytes_in(&self, buckets: &Range<usize>) -> usize {
        self.bytes * self.rows_in(buckets) / self.starts[self.starts.len() - 1] as usize
    }

    pub fn read(&self, buckets: &Range<usize>) -> Result<Vec<Batch>> {
        match &self.contents {
            _ if self.rows_in(buckets) == 0 => Ok(vec![]),
            Contents::Held { rows, .. } => {
                Ok(vec![rows.slice(
                    self.starts[buckets.start] as usize,
                    self.rows_in(buckets),
                )])
            }
            Contents::Spilled(spilled) => spilled.read(buckets),
        }
    }
}
