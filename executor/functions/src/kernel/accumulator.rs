//! What the engine asks of an aggregate.
//!
//! An [`Accumulator`] holds one state for each group, and the engine numbers the groups densely
//! from zero. A combiner calls `update` and then gives up its `states`. A reducer calls `merge` on
//! those and then `finish`. An aggregate without partial states gets its rows in the reducer
//! instead, and needs only `update` and `finish`.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use mrsql_base::{Error, Result};
use mrsql_planner::Type;

/// The groups that the rows of a batch belong to.
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    /// Each row's group, which is less than `count`.
    pub ids: &'a [u32],
    /// How many groups there are so far, in this batch or before it.
    pub count: usize,
}

impl Groups<'_> {
    /// The ids as a column, to sort or to hash by.
    pub(crate) fn id_column(&self) -> ArrayRef {
        let ids = self.ids.iter().copied().map(i64::from);
        Arc::new(Int64Array::from_iter_values(ids))
    }
}

/// The types of one call of an aggregate.
pub struct CallTypes {
    /// The type of each argument.
    pub args: Vec<Type>,
    /// The type that the result must have.
    pub result: Type,
}

/// The running states of one aggregate call, one for each group.
pub trait Accumulator: Send {
    /// Adds each row's arguments to its group.
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()>;

    /// Gives the results of `count` groups, and starts afresh.
    fn finish(&mut self, count: usize) -> Result<ArrayRef>;

    /// The memory that the states take.
    fn bytes(&self) -> usize;

    /// Gives the partial states of `count` groups, and starts afresh.
    fn states(&mut self, _count: usize) -> Result<ArrayRef> {
        Err(no_partial_states())
    }

    /// Adds partial states to their groups, as if their rows followed those seen so far.
    fn merge(&mut self, _groups: Groups, _states: &ArrayRef) -> Result<()> {
        Err(no_partial_states())
    }

    /// The result for each window frame, or `None` if there is no quicker way than to aggregate
    /// each frame on its own. The frames' starts never go back, and nor do their ends.
    fn slide(
        &mut self,
        _args: &[ArrayRef],
        _rows: usize,
        _frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        None
    }

    /// Like [`Accumulator::slide`], but gives each frame's partial state.
    fn slide_states(
        &mut self,
        _args: &[ArrayRef],
        _rows: usize,
        _frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        None
    }

    /// Starts the next of two passes over the rows, which take the place of holding them in memory,
    /// and says whether this aggregate can work so. In the second pass, the rows come again in the
    /// order of the first argument.
    fn start_pass(&mut self) -> bool {
        false
    }
}

fn no_partial_states() -> Error {
    Error::internal("this aggregate has no partial states")
}

/// A window frame that only moves forward, for an aggregate that can take rows out again.
#[derive(Default)]
pub(crate) struct SlidingFrame(Range<u32>);

/// The rows by which a frame differs from the one before it.
pub(crate) struct FrameChange {
    pub leaving: Range<usize>,
    pub entering: Range<usize>,
}

impl SlidingFrame {
    /// From `2..5` to `4..7`, rows 2 and 3 leave, and rows 5 and 6 enter. Rows that a frame jumps
    /// over do neither.
    #[inline]
    pub fn move_to(&mut self, next: &Range<u32>) -> FrameChange {
        let last = std::mem::replace(&mut self.0, next.clone());
        FrameChange {
            leaving: last.start as usize..next.start.min(last.end) as usize,
            entering: last.end.max(next.start) as usize..next.end as usize,
        }
    }
}
