//! Stores rows that come in any order, in memory or on disk, and gives them back in input order.

use std::collections::BTreeMap;

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_engine::shuffle::{Block, Partition, Store};
use mrsql_planner::job::StageId;

use super::messages::Rows;

pub struct Inbox<'a> {
    store: Store<'a>,
    blocks: BTreeMap<StageId, Vec<Block>>,
}

impl<'a> Inbox<'a> {
    pub fn new(context: &'a Context, counters: &'a StageCounters) -> Inbox<'a> {
        Inbox {
            store: Store::new(context, counters),
            blocks: BTreeMap::new(),
        }
    }

    pub fn add(
        &mut self,
        Rows {
            stage,
            order: [wave, task, count],
            batch,
        }: Rows,
    ) -> Result<()> {
        let block = self.store.block((wave << 32 | task, count), batch)?;
        self.blocks.entry(stage).or_default().push(block);
        Ok(())
    }

    pub fn has(&self, stage: StageId) -> bool {
        self.blocks.contains_key(&stage)
    }

    /// The rows of one stage, as one bucket.
    pub fn take(&mut self, stage: StageId) -> Partition {
        Partition::new(self.blocks.remove(&stage).unwrap_or_default(), 1)
    }

    /// The rows of all the stages that have not been taken.
    pub fn take_rest(&mut self) -> Partition {
        Partition::new(
            std::mem::take(&mut self.blocks)
                .into_values()
                .flatten()
                .collect(),
            1,
        )
    }
}
