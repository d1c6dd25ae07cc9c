//! The unit in which shuffled rows are stored.
//!
//! A [`Block`] has some of one task's rows, ordered by bucket. Its bucket boundaries always stay in
//! memory, so the size of any range of buckets is known without reading a row.

use std::ops::Range;

use mrsql_base::Result;
use mrsql_base::memory::Reservation;
use mrsql_column::Batch;

use super::spill::SpilledBlock;

/// Some rows, ordered by bucket.
pub struct Block {
    pub(super) order: BlockOrder,
    /// The row at which each bucket starts, and then the number of rows.
    pub(super) bucket_starts: Vec<u32>,
    /// The size of the rows in memory, wherever they are.
    pub(super) bytes: usize,
    pub(super) contents: Contents,
}

/// A block's place among those of its stage. Blocks in this order are in input order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockOrder {
    /// The split that the rows came from.
    pub split: usize,
    /// A number that rises from each of that split's blocks to the next.
    pub sequence: usize,
}

/// Where a block's rows are.
pub(super) enum Contents {
    InMemory { rows: Batch, _memory: Reservation },
    Spilled(SpilledBlock),
}

impl Block {
    pub(super) fn rows_in(&self, buckets: &Range<usize>) -> usize {
        (self.bucket_starts[buckets.end] - self.bucket_starts[buckets.start]) as usize
    }

    /// An estimate, which takes all the block's rows to be equally large.
    pub(super) fn bytes_in(&self, buckets: &Range<usize>) -> usize {
        let all_rows = self.bucket_starts[self.bucket_starts.len() - 1] as usize;
        self.bytes * self.rows_in(buckets) / all_rows
    }

    /// The rows of these buckets, in order.
    pub(super) fn read(&self, buckets: &Range<usize>) -> Result<Vec<Batch>> {
        let row_count = self.rows_in(buckets);
        if row_count == 0 {
            return Ok(vec![]);
        }
        match &self.contents {
            Contents::InMemory { rows, .. } => {
                let first_row = self.bucket_starts[buckets.start] as usize;
                Ok(vec![rows.slice(first_row, row_count)])
            }
            Contents::Spilled(spilled) => spilled.read(buckets),
        }
    }
}
