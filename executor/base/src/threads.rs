//! The threads that tasks run on, and what becomes of a panic in one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

/// Parsing and binding recurse as deeply as a statement may nest. Only the part in use takes memory.
const STACK_BYTES: usize = 256 << 20;

pub fn thread_pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build();
    pool.map_err(|error| Error::resources(format!("cannot start {threads} threads: {error}")))
}

/// Makes a panic an error.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref().copied());
        Err(Error::internal(message.unwrap_or("a panic")))
    })
}

/// A panic fails the whole statement, so what it left behind a lock is never used as a result.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
