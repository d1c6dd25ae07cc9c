//! Puts the rows that come from a cluster back in order.
//!
//! A cluster delivers batches in any order, and those of several stages mixed. The [`Inbox`] stores
//! each as a block, in memory or on disk, and gives them back by stage and in input order.

use std::collections::BTreeMap;

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_engine::shuffle::{Block, BlockOrder, Partition, Store};
use mrsql_planner::job::StageId;

use crate::messages::Rows;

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

    pub fn add(&mut self, rows: Rows) -> Result<()> {
        let origin = rows.origin;
        let order = BlockOrder {
            // One number that sorts by wave, and then by task.
            split: (origin.wave << 32) | origin.task,
            sequence: origin.sequence,
        };
        let block = self.store.block(order, rows.batch)?;
        self.blocks.entry(rows.stage).or_default().push(block);
        Ok(())
    }

    pub fn has(&self, stage: StageId) -> bool {
        self.blocks.contains_key(&stage)
    }

    /// The rows of one stage, as one bucket.
    pub fn take(&mut self, stage: StageId) -> Partition {
        let blocks = self.blocks.remove(&stage).unwrap_or_default();
        Partition::new(blocks, 1)
    }

    /// The rows of all the stages that have not been taken, as one bucket.
    pub fn take_rest(&mut self) -> Partition {
        let by_stage = std::mem::take(&mut self.blocks);
        Partition::new(by_stage.into_values().flatten().collect(), 1)
    }
}
