//! The allocator, which under a small memory limit must not keep what it does not use.

use std::sync::Once;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SMALL_LIMIT: usize = 1_000_000_000;
const PURGE_MILLISECONDS: std::ffi::c_long = 10;

/// Huge pages and a slow return of freed memory are quicker, but add up to 70 MB to the peak.
pub fn suit(memory_limit: usize) {
    static THRIFT: Once = Once::new();
    if memory_limit < SMALL_LIMIT {
        THRIFT.call_once(|| {
            #[cfg(target_os = "linux")]
            let _ = rustix::thread::disable_transparent_huge_pages(true);
            // SAFETY: the call only stores a number, and it is made between statements, when no task is running.
            unsafe {
                libmimalloc_sys::mi_option_set(
                    libmimalloc_sys::mi_option_purge_delay,
                    PURGE_MILLISECONDS,
                )
            };
        });
    }
}
