//! How much work to give a cluster's task.
//!
//! A task costs a process, so it should be larger than a thread's split. It may also be lost and run
//! again, so it should not be huge. [`Sizing`] weighs the two, given the cluster's capacity.

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_base::limits::SMALLEST_LIMIT;
use mrsql_base::memory::{Budget, Sizes};
use mrsql_base::settings::Settings;
use mrsql_planner::Tuning;

use crate::cluster::Cluster;

const MAX_SPLITS_PER_TASK: usize = 16;
/// With more than one task for each slot, a slow task holds the others up less.
const TASKS_PER_SLOT: usize = 2;

/// Shapes jobs for tasks that are processes: fewer and larger than threads would take.
pub fn tune(cluster: &dyn Cluster, settings: &Settings, tuning: Tuning) -> Result<Tuning> {
    let sizing = Sizing::new(cluster, settings)?;
    Ok(Tuning {
        threads: sizing.slots.div_ceil(2),
        partition_bytes: settings.partition_size.unwrap_or(sizing.max_task_input()),
        broadcast_bytes: sizing.task_sizes.largest_broadcast / 2,
        ..tuning
    })
}

pub struct Sizing {
    /// How many tasks can run at once.
    pub slots: usize,
    /// The settings that a task runs with.
    pub task_settings: Settings,
    /// The sizes that follow from those.
    pub task_sizes: Sizes,
}

impl Sizing {
    pub fn new(cluster: &dyn Cluster, settings: &Settings) -> Result<Sizing> {
        let capacity = cluster.capacity()?;
        let mut task_settings = settings.clone();
        // With one thread, every attempt at a task gives the same rows in the same order.
        task_settings.threads = 1;
        task_settings.memory_limit = capacity.task_bytes.max(SMALLEST_LIMIT);
        Ok(Sizing {
            slots: capacity.slots.max(1),
            task_sizes: Budget::new(&task_settings, Arc::default()).sizes,
            task_settings,
        })
    }

    fn min_task_input(&self) -> usize {
        self.task_settings.split_size.div_ceil(2)
    }

    fn max_task_input(&self) -> usize {
        MAX_SPLITS_PER_TASK * self.task_settings.split_size
    }

    /// How many tasks should share so many bytes of input.
    pub fn tasks_for(&self, bytes: usize) -> usize {
        let even_share = bytes.div_ceil(TASKS_PER_SLOT * self.slots);
        let share = even_share.clamp(self.min_task_input(), self.max_task_input());
        bytes.div_ceil(share).max(1)
    }
}
