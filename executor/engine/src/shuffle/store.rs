//! Decides where a task's blocks are kept.
//!
//! A [`Store`] keeps rows in memory while the budget has room for them, and otherwise spills them.
//! A block never moves afterwards.

use mrsql_base::memory::Reservation;
use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_column::Batch;

use super::block::{Block, BlockOrder, Contents};
use super::spill::Spiller;

/// Keeps one task's blocks.
pub struct Store<'a> {
    context: &'a Context<'a>,
    counters: &'a StageCounters,
    /// Opened when the first block does not fit.
    spiller: Option<Spiller>,
}

impl<'a> Store<'a> {
    /// A store that adds what it spills to these counters.
    pub fn new(context: &'a Context, counters: &'a StageCounters) -> Store<'a> {
        Store {
            context,
            counters,
            spiller: None,
        }
    }

    /// Keeps the rows as a block of one bucket.
    pub fn block(&mut self, order: BlockOrder, rows: Batch) -> Result<Block> {
        // Rows without columns still count for something.
        let bytes = rows.bytes().max(rows.rows);
        let bucket_starts = vec![0, rows.rows as u32];
        let memory = self.context.budget.store(bytes);
        let contents = self.keep(rows, &bucket_starts, memory)?;
        Ok(Block {
            order,
            bucket_starts,
            bytes,
            contents,
        })
    }

    /// Holds the rows if memory was granted for them, and otherwise spills them.
    pub(super) fn keep(
        &mut self,
        rows: Batch,
        bucket_starts: &[u32],
        memory: Option<Reservation>,
    ) -> Result<Contents> {
        if let Some(_memory) = memory {
            return Ok(Contents::InMemory { rows, _memory });
        }
        let spilled = self.spiller()?.write(&rows, bucket_starts)?;
        self.counters.spill_rows.add(rows.rows);
        self.counters.spill_bytes.add(spilled.bytes_on_disk());
        Ok(Contents::Spilled(spilled))
    }

    fn spiller(&mut self) -> Result<&mut Spiller> {
        let settings = self.context.settings;
        let spiller = match self.spiller.take() {
            Some(spiller) => spiller,
            None => Spiller::new(&settings.temp_dir, settings.spill_compression)?,
        };
        Ok(self.spiller.insert(spiller))
    }
}
