//! The threads that tasks run on, and what becomes of a panic in one: it fails its statement, as
//! a bug in mrsql, and the session goes on.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// Parsing and binding recurse as deeply as a statement may nest. Only the part of a stack that is
/// in use takes memory.
const STACK_BYTES: usize = 256 << 20;

/// Starts so many threads, each with a stack that is deep enough for any statement.
pub fn thread_pool(threads: usize) -> Result<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| Error::resources(format!("cannot start {threads} threads: {error}")))
}

/// Runs the work, and makes a panic in it an error.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome,
        Err(panic) => Err(Error::internal(message_of(panic.as_ref()))),
    }
}

/// A panic carries a `String` if its message was formatted, and otherwise a `&str`.
fn message_of(panic: &(dyn Any + Send)) -> &str {
    if let Some(formatted) = panic.downcast_ref::<String>() {
        return formatted;
    }
    panic.downcast_ref::<&str>().unwrap_or(&"a panic")
}

/// Locks the mutex, even if a thread panicked while it held the lock. That panic fails the whole
/// statement, so whatever it left half done is never used as a result.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        let row = std::hint::black_box(7);
        let formatted = caught::<()>(|| panic!("no row {row}")).unwrap_err();
        assert_eq!(formatted.to_string(), "bug in mrsql: no row 7");
        let plain = caught::<()>(|| panic!("no row")).unwrap_err();
        assert_eq!(plain.to_string(), "bug in mrsql: no row");
    }
}
