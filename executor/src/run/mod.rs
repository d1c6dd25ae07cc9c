//! Runs a job. [`task`] is the work of one task, which depends only on its stage and its splits; [`schedule`] orders
//! the stages, and [`local`] puts their tasks on threads.

mod combine;
mod local;
mod queue;
mod reduce;
pub mod sampling;
mod schedule;
mod settle;
mod stored;
mod task;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::cluster::Cluster;
use crate::column::Batch;
use crate::column::time::Clock;
use crate::memory::{Budget, Sizes};
use crate::read::Source;
use crate::report::Monitor;
use crate::settings::Settings;
use crate::{Error, ErrorKind, Result};

pub use local::{Destination, LocalRunner, run, too_big_to_broadcast};
pub use queue::Splits;
pub use schedule::{Runner, Schedule, counters};
pub use settle::merged;
pub use stored::{Outputs, Stored};

/// Parsing and binding recurse as deeply as a statement may nest. Only the part in use takes memory.
const STACK_BYTES: usize = 256 << 20;

/// What every task of a statement may use.
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub clock: Clock,
    pub budget: &'a Budget,
    /// The sources of the job's tables, by id.
    pub sources: &'a [Arc<dyn Source>],
    /// Whether the query takes whatever columns a table turns out to have.
    pub open_ended: bool,
    pub interrupt: &'a Interrupt,
    pub monitor: &'a Monitor,
    pub began: Instant,
    /// Where the tasks run, unless it is here.
    pub cluster: Option<&'a dyn Cluster>,
}

impl Context<'_> {
    pub fn sizes(&self) -> &Sizes {
        &self.budget.sizes
    }
}

/// Stops a session's running statement from another thread, or from a signal handler.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lets statements run again.
    pub fn clear(&self) {
        self.0.store(false, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Relaxed) {
            Err(ErrorKind::Interrupted.into())
        } else {
            Ok(())
        }
    }
}

/// A split's place in its stage.
#[derive(Clone, Copy)]
pub struct Turn {
    /// Rows in the order of their splits are in input order.
    pub split: usize,
    /// The reducer that the rows come from, if they come from one.
    pub reducer: Option<usize>,
}

/// Where a task's rows go. It gets its splits in rising order.
pub trait Sink {
    fn start(&mut self, turn: Turn) -> Result<()>;
    /// The batch is never empty.
    fn push(&mut self, batch: Batch) -> Result<()>;
    fn end(&mut self) -> Result<()>;
    /// After the task's last split.
    fn finish(&mut self) -> Result<()>;
}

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
