//! Rows that the engine keeps on a source's behalf.

use mrsql_base::{Context, Result};

use crate::batch::{Batch, Emit};

/// Rows that the engine keeps, in memory or on disk, and that can be scanned as a table. A clone
/// shares the rows.
pub trait RowStore: Clone + Send + Sync + 'static {
    /// How many rows there are.
    fn rows(&self) -> usize;

    /// About how much memory the rows take when they are loaded.
    fn bytes(&self) -> usize;

    /// The rows in order, in runs of about so many bytes.
    fn into_runs(self, bytes: usize) -> Vec<Self>;

    /// Emits the rows in order, a batch at a time.
    fn for_each(&self, context: &Context, emit: Emit) -> Result<()>;

    /// All the rows as one batch, unless there are none.
    fn load(&self) -> Result<Option<Batch>>;
}
