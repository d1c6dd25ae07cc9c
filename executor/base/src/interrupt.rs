//! Cancellation: a flag that tasks look at between batches.
//!
//! A task that finds it raised fails like any other, so the statement cleans up as after an error.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{ErrorKind, Result};

/// Stops a session's running statement from another thread, or from a signal handler. All clones
/// share one flag.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Makes the running statement fail soon, and every later one until [`clear`](Self::clear).
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lets statements run again.
    pub fn clear(&self) {
        self.0.store(false, Relaxed);
    }

    /// Fails with [`ErrorKind::Interrupted`] if the flag is raised.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.0.load(Relaxed) {
            return Err(ErrorKind::Interrupted.into());
        }
        Ok(())
    }
}
