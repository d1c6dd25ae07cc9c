//! Turns a task's batches into blocks.

use std::sync::Mutex;

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result, locked};
use mrsql_column::sink::{Sink, Turn};
use mrsql_column::{self as column, Batch, counting_sort, indices};

use super::{Block, Partitioner, Store};

pub struct BlockWriter<'a> {
    partitioner: &'a Partitioner,
    store: Store<'a>,
    done: &'a Mutex<Vec<Block>>,
    /// The split being read, and how many rows it has given.
    position: (usize, usize),
    blocks: usize,
    batches: Vec<Batch>,
    buckets: Vec<u16>,
    bytes: usize,
}

impl<'a> BlockWriter<'a> {
    pub fn new(
        partitioner: &'a Partitioner,
        context: &'a Context,
        counters: &'a StageCounters,
        done: &'a Mutex<Vec<Block>>,
    ) -> Self {
        let (batches, buckets) = (vec![], vec![]);
        BlockWriter {
            partitioner,
            store: Store::new(context, counters),
            done,
            position: (0, 0),
            blocks: 0,
            batches,
            buckets,
            bytes: 0,
        }
    }

    fn flush(&mut self) -> Result<()> {
        let (batches, bytes) = (
            std::mem::take(&mut self.batches),
            std::mem::take(&mut self.bytes),
        );
        if batches.is_empty() {
            return Ok(());
        }
        let memory = self.store.context.budget.store(bytes);
        let (rows, starts) = if self.partitioner.buckets == 1 {
            let rows = Batch::concat(&batches)?;
            let starts = vec![0, rows.rows as u32];
            (rows, starts)
        } else {
            let (order, starts) = counting_sort(
                self.buckets.iter().map(|bucket| usize::from(*bucket)),
                self.partitioner.buckets,
            );
            (reordered(batches, order, memory.is_some())?, starts)
        };
        self.buckets.clear();
        let contents = self.store.keep(rows, &starts, memory)?;
        self.blocks += 1;
        locked(self.done).push(Block {
            order: (self.position.0, self.blocks),
            starts,
            bytes,
            contents,
        });
        Ok(())
    }
}

/// One column at a time, so that each stays in the cache and its old copy is freed at once. Text is put in the new
/// order too if it `stays` in memory, where a reducer would otherwise pick it from all over.
fn reordered(mut batches: Vec<Batch>, order: Vec<u32>, stays: bool) -> Result<Batch> {
    let (order, mut columns) = (indices(order), vec![]);
    while !batches[0].columns.is_empty() {
        let parts: Vec<_> = batches
            .iter_mut()
            .filter_map(|batch| batch.columns.pop())
            .collect();
        let column = column::take(&column::concat(&parts)?, &order)?;
        columns.push(if stays {
            column::compact(&column)
        } else {
            column
        });
    }
    columns.reverse();
    Ok(Batch::new(columns, order.len()))
}

impl Sink for BlockWriter<'_> {
    fn start(&mut self, turn: Turn) -> Result<()> {
        self.position = (turn.split, 0);
        Ok(())
    }

    fn push(&mut self, batch: Batch) -> Result<()> {
        self.partitioner
            .assign(&batch, self.position, &mut self.buckets)?;
        self.position.1 += batch.rows;
        let (batch, bytes) = batch.for_holding();
        // Rows without columns still take a place in the order.
        self.bytes += bytes.max(batch.rows);
        self.batches.push(batch);
        // A lone bucket gains nothing from a large block, and its reader must hold all of it.
        let shrink = if self.partitioner.buckets == 1 { 4 } else { 1 };
        if self.bytes >= self.store.context.sizes().block_bytes / shrink {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn end(&mut self) -> Result<()> {
        self.flush()
    }

    fn finish(&mut self) -> Result<()> {
        self.flush()
    }
}
