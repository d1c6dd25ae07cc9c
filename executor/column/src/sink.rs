//! Where a job's rows go.
//!
//! A [`Destination`], such as a file being written, gives each task a [`Sink`] of its own, so
//! that tasks encode their rows in parallel. For each split that it maps, a task calls `start`,
//! then `push` for each batch, then `end`. After its last split it calls `finish`.

use mrsql_base::Result;

use crate::batch::Batch;

/// A split's place in its stage, by which a destination puts the tasks' output back in order.
#[derive(Clone, Copy)]
pub struct Turn {
    /// The split's number. Rows in the order of their splits are in input order.
    pub split: usize,
    /// The reducer that the rows come from, if they come from one.
    pub reducer: Option<usize>,
}

/// Takes one task's rows. It gets its splits in rising order.
pub trait Sink {
    /// Begins a split.
    fn start(&mut self, turn: Turn) -> Result<()>;

    /// Takes some of the split's rows. The batch is never empty.
    fn push(&mut self, batch: Batch) -> Result<()>;

    /// Ends the split.
    fn end(&mut self) -> Result<()>;

    /// Ends the task, after its last split.
    fn finish(&mut self) -> Result<()>;
}

/// Where a job's result goes, unless the engine is to store it.
pub trait Destination: Sync {
    /// A sink for one more task.
    fn sink(&self) -> Box<dyn Sink + '_>;
}
