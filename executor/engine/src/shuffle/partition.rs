//! What one reducer reads.

use std::ops::Range;
use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::scan::RowStore;
use mrsql_column::{Batch, Emit};

use super::Block;

/// A range of buckets in some blocks. Its rows come block by block, and so in input order within each bucket.
#[derive(Clone)]
pub struct Partition {
    blocks: Arc<[Arc<Block>]>,
    buckets: Range<usize>,
    /// Which of those rows belong.
    window: Range<usize>,
    /// The number of the reducer whose output this is a part of.
    pub reducer: usize,
    /// When the rows are too many to hold: all of them in each order that the reducer needs, as ranges of that order.
    pub in_pieces: Vec<Vec<Partition>>,
}

impl Default for Partition {
    fn default() -> Partition {
        Partition::new(vec![], 1)
    }
}

impl Partition {
    /// All the rows of blocks that have so many buckets.
    pub fn new(mut blocks: Vec<Block>, buckets: usize) -> Partition {
        blocks.sort_by_key(|block| block.order);
        Partition {
            blocks: blocks.into_iter().map(Arc::new).collect(),
            buckets: 0..buckets,
            window: 0..usize::MAX,
            reducer: 0,
            in_pieces: vec![],
        }
    }

    /// The rows of several whole partitions that have one bucket each, in turn.
    pub fn chained<'a>(parts: impl IntoIterator<Item = &'a Partition>) -> Partition {
        Partition {
            blocks: parts
                .into_iter()
                .flat_map(|part| part.blocks.iter().cloned())
                .collect(),
            ..Partition::default()
        }
    }

    pub fn rows(&self) -> usize {
        let all: usize = self
            .blocks
            .iter()
            .map(|block| block.rows_in(&self.buckets))
            .sum();
        all.min(self.window.end).saturating_sub(self.window.start)
    }

    pub fn bytes(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| block.bytes_in(&self.buckets))
            .sum()
    }

    pub fn buckets(&self) -> Range<usize> {
        self.buckets.clone()
    }

    pub fn only(&self, buckets: Range<usize>) -> Partition {
        Partition {
            buckets,
            ..self.clone()
        }
    }

    pub fn limited(self, window: Range<usize>) -> Partition {
        Partition { window, ..self }
    }

    /// Cuts between blocks into parts of about so many bytes. A block is freed with the last part that has it.
    pub fn into_runs(self, bytes: usize) -> Vec<Partition> {
        let (mut runs, mut run, mut run_bytes, mut run_start, mut row) = (vec![], vec![], 0, 0, 0);
        for (at, block) in self.blocks.iter().enumerate() {
            run.extend((block.rows_in(&self.buckets) > 0).then(|| block.clone()));
            (run_bytes, row) = (
                run_bytes + block.bytes_in(&self.buckets),
                row + block.rows_in(&self.buckets),
            );
            if run_bytes >= bytes || at + 1 == self.blocks.len() {
                let window = self.window.start.saturating_sub(run_start)
                    ..self.window.end.saturating_sub(run_start);
                runs.push(Partition {
                    blocks: run.drain(..).collect(),
                    window,
                    buckets: self.buckets(),
                    reducer: self.reducer,
                    in_pieces: vec![],
                });
                (run_bytes, run_start) = (0, row);
            }
        }
        runs.retain(|run| run.rows() > 0);
        runs
    }

    fn for_each_piece(&self, emit: Emit) -> Result<()> {
        let mut row = 0;
        for block in self.blocks.iter() {
            for piece in block.read(&self.buckets)? {
                let (start, end) = (
                    self.window.start.saturating_sub(row),
                    self.window.end.saturating_sub(row).min(piece.rows),
                );
                row += piece.rows;
                if start < end {
                    emit(if end - start == piece.rows {
                        piece
                    } else {
                        piece.slice(start, end - start)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Gives the rows in batches, with small pieces joined and large ones cut.
    pub fn for_each(&self, context: &Context, emit: Emit) -> Result<()> {
        let batch_rows = context.sizes().batch_rows;
        let (mut small, mut small_rows) = (vec![], 0);
        let mut give = |pieces: &mut Vec<Batch>| {
            context.interrupt.check()?;
            Batch::concat(&std::mem::take(pieces))?
                .chunks(batch_rows)
                .try_for_each(&mut *emit)
        };
        self.for_each_piece(&mut |piece| {
            if small_rows + piece.rows > batch_rows / 2 {
                give(&mut small)?;
                small_rows = 0;
            }
            small_rows += piece.rows;
            small.push(piece);
            Ok(())
        })?;
        give(&mut small)
    }

    /// All the rows at once, unless there are none.
    pub fn load(&self) -> Result<Option<Batch>> {
        let mut pieces = vec![];
        self.for_each_piece(&mut |piece| {
            pieces.push(piece);
            Ok(())
        })?;
        (!pieces.is_empty())
            .then(|| Batch::concat(&pieces))
            .transpose()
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
