//! The one memory budget, and the sizes that follow from it.
//!
//! The limit is divided like this:
//!
//! ```text
//! | allocator's slack | program | task | task | ... | reservable: stored blocks, and the rest |
//! ```
//!
//! Each running task has an *allowance*. Its buffers and partitions are given [`Sizes`] that fit
//! it, so a task does not count what it allocates. All else must be reserved from the [`Budget`]:
//! stored blocks, which go to disk when they are refused, and the rare operator that outgrows its
//! task's allowance, which fails when it is refused.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::limits::MB;
use crate::settings::Settings;

/// The program's own code, stacks and allocator.
const PROGRAM_BYTES: usize = 32 * MB;

/// Rather than give each task less than this, fewer tasks run at once.
const SMALLEST_ALLOWANCE: usize = 22 * MB;

/// A task has no use for more, which is better spent on keeping blocks in memory.
const LARGEST_ALLOWANCE: usize = 256 * MB;

/// A partition of this size is worked on mostly within the processor's cache.
const USUAL_PARTITION_BYTES: usize = 8 * MB;

const SMALLEST_BLOCK_BYTES: usize = 1_000;
const LARGEST_BLOCK_BYTES: usize = 12 * MB;
const LARGEST_BROADCAST_BYTES: usize = 1_000 * MB;

/// How much work is done at a time, so that it fits the memory limit.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// How many tasks run at once.
    pub tasks: usize,
    /// Each task's allowance.
    pub task_bytes: usize,
    /// The most rows in a batch.
    pub batch_rows: usize,
    /// The most input that one call of a map reads.
    pub split_bytes: usize,
    /// How much a task gathers before it scatters it, or before it ends a row group.
    pub block_bytes: usize,
    /// The size that a shuffle's partitions should have.
    pub partition_bytes: usize,
    /// A partition past this size is split again.
    pub largest_partition: usize,
    /// A join's side past this size is shuffled, instead of being given whole to every task.
    pub largest_broadcast: usize,
    /// A reducer that would need more than this to hold its rows is given them in pieces.
    pub largest_reducer: usize,
}

impl Sizes {
    /// The sizes for a statement that may use so many bytes for its rows.
    fn new(settings: &Settings, usable: usize) -> Sizes {
        let for_tasks = usable / 3 * 2;
        let tasks = settings.threads.min(for_tasks / SMALLEST_ALLOWANCE).max(1);
        let task_bytes = (for_tasks / tasks).min(LARGEST_ALLOWANCE);
        let reservable = usable - tasks * task_bytes;

        // A reducer holds its partition several times over: as input, as a table, and as output.
        let fitting_partition = (task_bytes / 7).min(USUAL_PARTITION_BYTES);
        let partition_bytes = settings.partition_size.unwrap_or(fitting_partition);
        let block_bytes = (task_bytes / 5)
            .min(2 * partition_bytes)
            .clamp(SMALLEST_BLOCK_BYTES, LARGEST_BLOCK_BYTES);

        // A partition size that was set bounds these too, so that a tiny one sends even a small
        // input down the paths for large ones.
        let mut largest_broadcast = (reservable / 8).min(LARGEST_BROADCAST_BYTES);
        let mut largest_reducer = task_bytes + reservable / 4 / tasks;
        if let Some(chosen) = settings.partition_size {
            largest_broadcast = largest_broadcast.min(4 * chosen);
            largest_reducer = largest_reducer.min(16 * chosen);
        }

        Sizes {
            tasks,
            task_bytes,
            batch_rows: settings.batch_size,
            split_bytes: settings.split_size,
            block_bytes,
            partition_bytes,
            largest_partition: (task_bytes / 4).min(4 * partition_bytes),
            largest_broadcast,
            largest_reducer,
        }
    }
}

/// The memory that a statement's tasks share.
pub struct Budget {
    /// The sizes that keep each task within its allowance.
    pub sizes: Sizes,
    /// The user's limit, for messages.
    limit: usize,
    /// How much may be reserved in all.
    reservable: usize,
    /// A block is kept in memory only while no more than this is reserved. The rest is left for
    /// what cannot go to disk.
    storable: usize,
    reserved: Arc<AtomicUsize>,
}

/// Memory that goes back to the budget when this is dropped.
pub struct Reservation {
    bytes: usize,
    reserved: Arc<AtomicUsize>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.reserved.fetch_sub(self.bytes, Relaxed);
    }
}

impl Budget {
    /// The budget of one statement. `reserved` counts the bytes that are reserved, and belongs to
    /// the session, since a table's blocks outlive the statement that made them.
    pub fn new(settings: &Settings, reserved: Arc<AtomicUsize>) -> Budget {
        // An eighth is left for what the allocator keeps after it is freed.
        let usable = settings.memory_limit / 8 * 7 - PROGRAM_BYTES;
        let sizes = Sizes::new(settings, usable);
        let reservable = usable - sizes.tasks * sizes.task_bytes;
        let mut storable = reservable / 2;
        if let Some(bytes) = settings.shuffle_memory {
            storable = storable.min((bytes as f64 * settings.spill_share) as usize);
        }
        Budget {
            sizes,
            limit: settings.memory_limit,
            reservable,
            storable,
            reserved,
        }
    }

    /// Room to keep a block in memory, if there is any.
    pub fn store(&self, bytes: usize) -> Option<Reservation> {
        self.reserve(bytes, self.storable)
    }

    /// Room for something that cannot go to disk. The error names it by `purpose`.
    pub fn require(&self, bytes: usize, purpose: &str) -> Result<Reservation> {
        // Asking for nothing succeeds even if the limit was lowered below what tables hold.
        let ceiling = if bytes == 0 {
            usize::MAX
        } else {
            self.reservable
        };
        self.reserve(bytes, ceiling).ok_or_else(|| {
            let limit = self.limit / MB;
            let problem = format!("{purpose} needs more memory than the limit of {limit}MB leaves");
            Error::resources(problem).with_hint("raise --memory-limit")
        })
    }

    /// Room for a task to hold so many bytes. Only those beyond its allowance are reserved.
    pub fn require_for_task(&self, bytes: usize, purpose: &str) -> Result<Reservation> {
        self.require(bytes.saturating_sub(self.sizes.task_bytes), purpose)
    }

    /// Reserves the bytes, unless more than `ceiling` would then be reserved in all.
    fn reserve(&self, bytes: usize, ceiling: usize) -> Option<Reservation> {
        let add = |reserved: usize| {
            let total = reserved.checked_add(bytes)?;
            (total <= ceiling).then_some(total)
        };
        self.reserved.fetch_update(Relaxed, Relaxed, add).ok()?;
        Some(Reservation {
            bytes,
            reserved: self.reserved.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::SMALLEST_LIMIT;

    fn budget(memory_limit: usize, threads: usize) -> Budget {
        let mut settings = Settings::default();
        settings.memory_limit = memory_limit;
        settings.threads = threads;
        Budget::new(&settings, Arc::default())
    }

    #[test]
    fn more_threads_than_the_limit_can_feed_are_not_used() {
        assert_eq!(budget(SMALLEST_LIMIT, 64).sizes.tasks, 1);
        assert_eq!(budget(256 * MB, 64).sizes.tasks, 5);
        assert_eq!(budget(8_000 * MB, 64).sizes.tasks, 64);
    }

    #[test]
    fn stored_blocks_leave_room_for_operators_and_give_theirs_back() {
        let budget = budget(256 * MB, 2);
        let blocks = budget.store(budget.storable).unwrap();
        assert!(budget.store(1).is_none());
        assert!(budget.require(MB, "a join").is_ok());
        assert!(budget.require(budget.reservable, "a join").is_err());
        drop(blocks);
        assert!(budget.require(budget.reservable, "a join").is_ok());
    }
}
