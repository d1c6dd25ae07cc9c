//! The one memory budget, and the sizes that follow from it.
//!
//! Each running task has an allowance, which its buffers are sized to fit without asking. All else is reserved
//! here: stored blocks, which go to disk when refused, and the rare operator that outgrows its task's allowance.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::limits::MB;
use crate::settings::Settings;
use crate::{Error, Result};

/// The program's own code, stacks and allocator.
const OVERHEAD: usize = 32 * MB;
const SMALLEST_TASK: usize = 22 * MB;
const LARGEST_TASK: usize = 256 * MB;

#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// How many tasks run at once.
    pub tasks: usize,
    pub task_bytes: usize,
    pub batch_rows: usize,
    pub split_bytes: usize,
    /// How much a task gathers before it scatters it, or before it ends a row group.
    pub block_bytes: usize,
    pub partition_bytes: usize,
    /// A partition past this size is split again.
    pub largest_partition: usize,
    pub largest_broadcast: usize,
    /// A reducer that would need more than this to hold its rows is given them in pieces.
    pub largest_reducer: usize,
}

pub struct Budget {
    pub sizes: Sizes,
    limit: usize,
    /// What may be reserved in all, and how much of that stored blocks may take.
    reservable: usize,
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
    /// `reserved` outlives a statement, since a table's blocks do.
    pub fn new(settings: &Settings, reserved: Arc<AtomicUsize>) -> Budget {
        // An eighth is left for what the allocator keeps after it is freed.
        let usable = settings.memory_limit / 8 * 7 - OVERHEAD;
        let for_tasks = usable / 3 * 2;
        let tasks = settings.threads.min(for_tasks / SMALLEST_TASK).max(1);
        let task_bytes = (for_tasks / tasks).min(LARGEST_TASK);
        let reservable = usable - tasks * task_bytes;
        let partition_bytes = settings
            .partition_size
            .unwrap_or((task_bytes / 7).min(8 * MB));
        let sizes = Sizes {
            tasks,
            task_bytes,
            batch_rows: settings.batch_size,
            split_bytes: settings.split_size,
            block_bytes: (task_bytes / 5)
                .min(12 * MB)
                .min((2 * partition_bytes).max(1_000)),
            partition_bytes,
            largest_partition: (task_bytes / 4).min(4 * partition_bytes),
            largest_reducer: (task_bytes + reservable / 4 / tasks)
                .min(settings.partition_size.map_or(usize::MAX, |size| 16 * size)),
            largest_broadcast: (reservable / 8)
                .min(1_000 * MB)
                .min(settings.partition_size.map_or(usize::MAX, |size| 4 * size)),
        };
        let storable = settings.shuffle_memory.map_or(usize::MAX, |bytes| {
            (bytes as f64 * settings.spill_share) as usize
        });
        Budget {
            sizes,
            limit: settings.memory_limit,
            reservable,
            storable: storable.min(reservable / 2),
            reserved,
        }
    }

    fn reserve(&self, bytes: usize, ceiling: usize) -> Option<Reservation> {
        self.reserved
            .fetch_update(Relaxed, Relaxed, |now| {
                now.checked_add(bytes).filter(|then| *then <= ceiling)
            })
            .ok()?;
        Some(Reservation {
            bytes,
            reserved: self.reserved.clone(),
        })
    }

    /// Room to keep a block in memory, if there is any.
    pub fn store(&self, bytes: usize) -> Option<Reservation> {
        self.reserve(bytes, self.storable)
    }

    /// Room for something that cannot go to disk.
    pub fn require(&self, bytes: usize, purpose: &str) -> Result<Reservation> {
        self.reserve(
            bytes,
            if bytes == 0 {
                usize::MAX
            } else {
                self.reservable
            },
        )
        .ok_or_else(|| {
            let message = format!(
                "{purpose} needs more memory than the limit of {}MB leaves",
                self.limit / MB
            );
            Error::resources(message).with_hint("raise --memory-limit")
        })
    }

    /// Room for what a task holds beyond its allowance.
    pub fn require_for_task(&self, bytes: usize, purpose: &str) -> Result<Reservation> {
        self.require(bytes.saturating_sub(self.sizes.task_bytes), purpose)
    }
}
