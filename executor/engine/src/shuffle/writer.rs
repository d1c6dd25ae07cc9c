//! The map side of the shuffle.
//!
//! A [`BlockWriter`] gathers a task's batches, and notes each row's bucket. When it has enough, or
//! the split ends, it orders them by bucket with a counting sort and stores them as a block. That
//! sort is stable, so each bucket's rows stay in input order.

use std::sync::Mutex;

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result, locked};
use mrsql_column::sink::{Sink, Turn};
use mrsql_column::{Batch, compact, concat, counting_sort, indices, take};

use super::block::{Block, BlockOrder};
use super::partitioner::Partitioner;
use super::position::InputPosition;
use super::store::Store;

/// Blocks of one bucket are this many times smaller than others. They gain nothing from being
/// large, and their reader must hold all of one.
const SINGLE_BUCKET_SHRINK: usize = 4;

/// The sink that turns one task's batches into blocks.
pub struct BlockWriter<'a> {
    partitioner: &'a Partitioner,
    context: &'a Context<'a>,
    store: Store<'a>,
    /// The blocks of all the stage's tasks.
    finished: &'a Mutex<Vec<Block>>,
    /// The position of the next row to come.
    position: InputPosition,
    blocks_written: usize,
    pending: Vec<Batch>,
    pending_bytes: usize,
    /// The bucket of each pending row.
    pending_buckets: Vec<u16>,
}

/// Where the text of reordered rows is left.
#[derive(Clone, Copy)]
enum Text {
    /// Where it was, since spilling is about to copy it anyway.
    InPlace,
    /// In the rows' new order, so that a reducer need not pick it from all over memory.
    Compacted,
}

impl<'a> BlockWriter<'a> {
    pub fn new(
        partitioner: &'a Partitioner,
        context: &'a Context,
        counters: &'a StageCounters,
        finished: &'a Mutex<Vec<Block>>,
    ) -> Self {
        BlockWriter {
            partitioner,
            context,
            store: Store::new(context, counters),
            finished,
            position: InputPosition::default(),
            blocks_written: 0,
            pending: vec![],
            pending_bytes: 0,
            pending_buckets: vec![],
        }
    }

    fn block_bytes(&self) -> usize {
        let usual = self.context.sizes().block_bytes;
        if self.partitioner.buckets == 1 {
            usual / SINGLE_BUCKET_SHRINK
        } else {
            usual
        }
    }

    /// Stores the pending rows as a block.
    fn flush(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let bytes = std::mem::take(&mut self.pending_bytes);
        let memory = self.context.budget.store(bytes);
        let text = match memory {
            Some(_) => Text::Compacted,
            None => Text::InPlace,
        };
        let (rows, bucket_starts) = self.take_ordered_by_bucket(text)?;
        let contents = self.store.keep(rows, &bucket_starts, memory)?;

        self.blocks_written += 1;
        let order = BlockOrder {
            split: self.position.split,
            sequence: self.blocks_written,
        };
        locked(self.finished).push(Block {
            order,
            bucket_starts,
            bytes,
            contents,
        });
        Ok(())
    }

    /// The pending rows in the order of their buckets, and where each bucket starts among them.
    fn take_ordered_by_bucket(&mut self, text: Text) -> Result<(Batch, Vec<u32>)> {
        let batches = std::mem::take(&mut self.pending);
        if self.partitioner.buckets == 1 {
            self.pending_buckets.clear();
            let rows = Batch::concat(&batches)?;
            let bucket_starts = vec![0, rows.rows as u32];
            return Ok((rows, bucket_starts));
        }
        let buckets = self
            .pending_buckets
            .iter()
            .map(|bucket| usize::from(*bucket));
        let (order, bucket_starts) = counting_sort(buckets, self.partitioner.buckets);
        self.pending_buckets.clear();
        Ok((reorder(batches, order, text)?, bucket_starts))
    }
}

/// The batches' rows in this order. It works on one column at a time, so that the column stays in
/// the cache, and its old copy is freed at once.
fn reorder(mut batches: Vec<Batch>, order: Vec<u32>, text: Text) -> Result<Batch> {
    let order = indices(order);
    let mut columns = vec![];
    while !batches[0].columns.is_empty() {
        let last_columns: Vec<_> = batches
            .iter_mut()
            .filter_map(|batch| batch.columns.pop())
            .collect();
        let column = take(&concat(&last_columns)?, &order)?;
        columns.push(match text {
            Text::InPlace => column,
            Text::Compacted => compact(&column),
        });
    }
    columns.reverse();
    Ok(Batch::new(columns, order.len()))
}

impl Sink for BlockWriter<'_> {
    fn start(&mut self, turn: Turn) -> Result<()> {
        self.position = InputPosition::start_of(turn.split);
        Ok(())
    }

    fn push(&mut self, batch: Batch) -> Result<()> {
        self.partitioner
            .assign(&batch, self.position, &mut self.pending_buckets)?;
        self.position.row += batch.rows;

        let (batch, bytes) = batch.for_holding();
        // Rows without columns still take a place in the order.
        self.pending_bytes += bytes.max(batch.rows);
        self.pending.push(batch);
        if self.pending_bytes >= self.block_bytes() {
            self.flush()?;
        }
        Ok(())
    }

    /// No block has rows of two splits, so that blocks can be put back in input order.
    fn end(&mut self) -> Result<()> {
        self.flush()
    }

    fn finish(&mut self) -> Result<()> {
        self.flush()
    }
}
