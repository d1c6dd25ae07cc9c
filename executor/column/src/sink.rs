//! Where a job's rows go. A [`Destination`] gives each task a [`Sink`], which takes the task's batches split by split.

use mrsql_base::Result;

use crate::Batch;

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

/// Where a job's result goes, if it is not to be stored.
pub trait Destination: Sync {
    fn sink(&self) -> Box<dyn Sink + '_>;
}
