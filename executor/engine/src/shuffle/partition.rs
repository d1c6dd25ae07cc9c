//! What one reducer reads.
//!
//! A [`Partition`] is a view: it shares its blocks with other partitions, and says which of their
//! buckets and rows are its own. Narrowing or cutting one copies no rows, and a block is freed with
//! the last partition that has it.

use std::ops::Range;
use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::scan::RowStore;
use mrsql_column::{Batch, Emit};

use super::block::Block;

const ALL_ROWS: Range<usize> = 0..usize::MAX;

/// A range of buckets in some blocks. Its rows come block by block, and so in input order within
/// each bucket.
#[derive(Clone)]
pub struct Partition {
    blocks: Arc<[Arc<Block>]>,
    buckets: Range<usize>,
    /// Which of the buckets' rows belong, counted in the order in which they come.
    row_range: Range<usize>,
    /// The number of the reducer whose input this is, or is a part of.
    pub reducer: usize,
    /// Empty unless the reducer cannot hold all the rows. It then has, for each order that the
    /// reducer needs them in, the same rows again as consecutive ranges of that order.
    pub(crate) slices_by_order: Vec<Vec<Partition>>,
}

impl Default for Partition {
    fn default() -> Partition {
        Partition::new(vec![], 1)
    }
}

impl Partition {
    /// All the rows of some blocks, each of which has so many buckets.
    pub fn new(mut blocks: Vec<Block>, buckets: usize) -> Partition {
        blocks.sort_by_key(|block| block.order);
        Partition {
            blocks: blocks.into_iter().map(Arc::new).collect(),
            buckets: 0..buckets,
            row_range: ALL_ROWS,
            reducer: 0,
            slices_by_order: vec![],
        }
    }

    /// The rows of several partitions, one after the other. Each must be whole and have one bucket.
    pub fn chained<'a>(parts: impl IntoIterator<Item = &'a Partition>) -> Partition {
        let blocks = parts.into_iter().flat_map(|part| part.blocks.iter());
        Partition {
            blocks: blocks.cloned().collect(),
            ..Partition::default()
        }
    }

    /// How many rows there are.
    pub fn rows(&self) -> usize {
        let per_block = self.blocks.iter().map(|block| block.rows_in(&self.buckets));
        let in_buckets: usize = per_block.sum();
        let end = in_buckets.min(self.row_range.end);
        end.saturating_sub(self.row_range.start)
    }

    /// About how much memory it takes to read the buckets, with any rows that a limit leaves out.
    pub fn bytes(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| block.bytes_in(&self.buckets))
            .sum()
    }

    /// The numbers of the buckets that belong.
    pub fn buckets(&self) -> Range<usize> {
        self.buckets.clone()
    }

    /// The rows of one bucket.
    pub fn bucket(&self, bucket: usize) -> Partition {
        self.only_buckets(bucket..bucket + 1)
    }

    /// The rows of some buckets.
    pub(crate) fn only_buckets(&self, buckets: Range<usize>) -> Partition {
        Partition {
            buckets,
            ..self.clone()
        }
    }

    /// Those of the buckets' rows that have these numbers.
    pub fn limited(self, row_range: Range<usize>) -> Partition {
        Partition { row_range, ..self }
    }

    /// Cuts between blocks, into runs of about so many bytes. No run is empty.
    pub fn into_runs(self, bytes: usize) -> Vec<Partition> {
        let mut runs = vec![];
        let mut run_blocks = vec![];
        let mut run_bytes = 0;
        let mut run_first_row = 0;
        let mut rows_seen = 0;
        for (index, block) in self.blocks.iter().enumerate() {
            let block_rows = block.rows_in(&self.buckets);
            if block_rows > 0 {
                run_blocks.push(block.clone());
            }
            run_bytes += block.bytes_in(&self.buckets);
            rows_seen += block_rows;

            let is_last = index + 1 == self.blocks.len();
            if run_bytes >= bytes || is_last {
                runs.push(self.run_of(std::mem::take(&mut run_blocks), run_first_row));
                run_bytes = 0;
                run_first_row = rows_seen;
            }
        }
        runs.retain(|run| run.rows() > 0);
        runs
    }

    /// Cuts between all blocks, and leaves out those that have no rows for this partition.
    pub(crate) fn into_blocks(self) -> Vec<Partition> {
        self.into_runs(0)
    }

    /// The part of this partition that lies in some of its blocks, which start at `first_row`.
    fn run_of(&self, blocks: Vec<Arc<Block>>, first_row: usize) -> Partition {
        let start = self.row_range.start.saturating_sub(first_row);
        let end = self.row_range.end.saturating_sub(first_row);
        Partition {
            blocks: blocks.into(),
            buckets: self.buckets(),
            row_range: start..end,
            reducer: self.reducer,
            slices_by_order: vec![],
        }
    }

    /// Gives the rows in batches of whatever sizes they were stored in.
    fn for_each_stored_batch(&self, emit: Emit) -> Result<()> {
        let mut rows_seen = 0;
        for block in self.blocks.iter() {
            for batch in block.read(&self.buckets)? {
                let start = self.row_range.start.saturating_sub(rows_seen);
                let end = self.row_range.end.saturating_sub(rows_seen).min(batch.rows);
                rows_seen += batch.rows;
                if start >= end {
                    continue;
                }
                if end - start == batch.rows {
                    emit(batch)?;
                } else {
                    emit(batch.slice(start, end - start))?;
                }
            }
        }
        Ok(())
    }

    /// Gives the rows in batches of a good size: small ones are joined, and large ones cut.
    pub fn for_each(&self, context: &Context, emit: Emit) -> Result<()> {
        let batch_rows = context.sizes().batch_rows;
        let mut flush = |pending: Vec<Batch>| -> Result<()> {
            context.interrupt.check()?;
            let joined = Batch::concat(&pending)?;
            drop(pending);
            for batch in joined.chunks(batch_rows) {
                emit(batch)?;
            }
            Ok(())
        };

        let mut pending = vec![];
        let mut pending_rows = 0;
        self.for_each_stored_batch(&mut |batch| {
            // Joining copies, so a batch that is at least half full goes on alone.
            if pending_rows + batch.rows > batch_rows / 2 {
                flush(std::mem::take(&mut pending))?;
                pending_rows = 0;
            }
            pending_rows += batch.rows;
            pending.push(batch);
            Ok(())
        })?;
        flush(pending)
    }

    /// All the rows as one batch, unless there are none.
    pub fn load(&self) -> Result<Option<Batch>> {
        let mut batches = vec![];
        self.for_each_stored_batch(&mut |batch| {
            batches.push(batch);
            Ok(())
        })?;
        if batches.is_empty() {
            return Ok(None);
        }
        Ok(Some(Batch::concat(&batches)?))
    }
}

impl RowStore for Partition {
    fn rows(&self) -> usize {
        Partition::rows(self)
    }

    fn bytes(&self) -> usize {
        Partition::bytes(self)
    }

    fn into_runs(self, bytes: usize) -> Vec<Partition> {
        Partition::into_runs(self, bytes)
    }

    fn for_each(&self, context: &Context, emit: Emit) -> Result<()> {
        Partition::for_each(self, context, emit)
    }

    fn load(&self) -> Result<Option<Batch>> {
        Partition::load(self)
    }
}
