//! The least and the usual limit on a process's memory.

use sysinfo::{MemoryRefreshKind, System};

/// A megabyte is 10^6 bytes throughout mrsql.
pub(crate) const MB: usize = 1_000_000;

/// The least `memory_limit`. It holds the program itself, a task, and some rows in between.
pub const SMALLEST_LIMIT: usize = 96 * MB;

/// The limit on a system that does not say how much memory it has.
const FALLBACK_LIMIT: usize = 1_000 * MB;

/// Four fifths of the memory that this process may use.
pub fn default_limit() -> usize {
    match available_bytes() {
        Some(available) => (available as usize / 5 * 4).max(SMALLEST_LIMIT),
        None => FALLBACK_LIMIT,
    }
}

/// The machine's memory or, in a container, its share of that.
fn available_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine = system.total_memory();
    Some(match system.cgroup_limits() {
        Some(container) => container.total_memory.min(machine),
        None => machine,
    })
}
