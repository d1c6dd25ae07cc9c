//! The filters that a source may apply while it reads.

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_planner::Expr;
use mrsql_planner::job::StageId;

use crate::batch::Batch;
use crate::runtime_filter::KeyFilter;

/// Gives the runtime filters that are made of earlier stages' rows.
pub trait KeyFilters: Sync {
    /// A filter for the values that `key` has in a stage's rows, unless there are too many of them
    /// for a filter to pay.
    fn filter(&self, stage: StageId, key: &Expr) -> Result<Option<Arc<KeyFilter>>>;
}

/// One filter, ready to run. A source decodes just the columns of a test, and the others only for
/// the rows that pass.
pub struct Test {
    /// The columns that it looks at, by their positions among the scan's.
    pub columns: Vec<usize>,
    /// What it asks of them.
    pub check: Check,
    /// Whether rows with the same values may get different answers, as from `random()`.
    pub is_volatile: bool,
}

/// What a [`Test`] asks of its columns.
pub enum Check {
    /// That some terms of a `WHERE` clause are true.
    Terms(Predicate),
    /// That its one column may be among a join's keys.
    Keys(Arc<KeyFilter>),
}

/// Says which rows of a batch pass.
pub type Predicate = Box<dyn Fn(&Batch) -> Result<BooleanBuffer> + Send + Sync>;
