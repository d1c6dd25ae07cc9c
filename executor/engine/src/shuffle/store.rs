//! Keeps one task's blocks: in memory while the budget allows, and otherwise in its spill file.

use mrsql_base::memory::Reservation;
use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_column::Batch;

use super::Block;
use super::block::Contents;
use super::spill::Spiller;

pub struct Store<'a> {
    pub context: &'a Context<'a>,
    counters: &'a StageCounters,
    spiller: Option<Spiller>,
}

impl<'a> Store<'a> {
    pub fn new(context: &'a Context, counters: &'a StageCounters) -> Store<'a> {
        Store {
            context,
            counters,
            spiller: None,
        }
    }

    /// A block of one bucket.
    pub fn block(&mut self, order: (usize, usize), rows: Batch) -> Result<Block> {
        let (bytes, starts) = (rows.bytes().max(rows.rows), vec![0, rows.rows as u32]);
        let contents = self.keep(rows, &starts, self.context.budget.store(bytes))?;
        Ok(Block {
            order,
            starts,
            bytes,
            contents,
        })
    }

    pub(super) fn keep(
        &mut self,
        rows: Batch,
        starts: &[u32],
        memory: Option<Reservation>,
    ) -> Result<Contents> {
        if let Some(memory) = memory {
            return Ok(Contents::Held {
                rows,
                _memory: memory,
            });
        }
        let settings = self.context.settings;
        let spiller = match &mut self.spiller {
            Some(spiller) => spiller,
            none => none.insert(Spiller::new(
                &settings.temp_dir,
                settings.spill_compression,
            )?),
        };
        let (spilled, written) = spiller.write(&rows, starts)?;
        self.counters.spill_rows.add(rows.rows);
        self.counters.spill_bytes.add(written);
        Ok(Contents::Spilled(spilled))
    }
}
