//! The allocator, which under a small memory limit must not keep what it does not use.

use std::sync::Once;

use libmimalloc_sys::{mi_option_purge_delay, mi_option_set};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SMALL_LIMIT: usize = 1_000_000_000;
const PURGE_MILLISECONDS: std::ffi::c_long = 10;

/// Suits the allocator to a memory limit. Huge pages and a slow return of freed memory are quicker,
/// but add up to 70 MB to the peak.
pub fn suit(memory_limit: usize) {
    static THRIFT: Once = Once::new();
    if memory_limit < SMALL_LIMIT {
        THRIFT.call_once(return_memory_promptly);
    }
}

fn return_memory_promptly() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // SAFETY: the call only stores a number, and is made between statements, when no task runs.
    unsafe { mi_option_set(mi_option_purge_delay, PURGE_MILLISECONDS) };
}
