//! The least and the usual limit on a process's memory.

pub(crate) const MB: usize = 1_000_000;
pub const SMALLEST_LIMIT: usize = 96 * MB;

/// Four fifths of the memory that this process may use.
pub fn default_limit() -> usize {
    let Ok(mut system) = sysinfo::System::new() else {
        return 1_000 * MB;
    };
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let total = system
        .cgroup_limits()
        .map_or(system.total_memory(), |limits| {
            limits.total_memory.min(system.total_memory())
        });
    (total as usize / 5 * 4).max(SMALLEST_LIMIT)
}
