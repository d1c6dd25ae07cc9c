//! `DISTINCT` inside an aggregate call.
//!
//! One hash table holds each combination of arguments and group that has been seen. Only the row
//! that adds a combination reaches the function's own accumulator.

use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_column::Batch;
use mrsql_column::key::keys_of;
use mrsql_column::key_table::KeyTable;
use mrsql_column::typed::collect;
use mrsql_planner::plan::Aggregate;

use crate::kernel::{Accumulator, Groups, SlidingFrame};

pub(super) struct Distinct {
    inner: Box<dyn Accumulator>,
    seen: KeyTable,
    /// Whether the function is `count`, which has a quick way with window frames.
    is_count: bool,
}

impl Distinct {
    pub fn new(inner: Box<dyn Accumulator>, call: &Aggregate) -> Distinct {
        Distinct {
            inner,
            seen: KeyTable::default(),
            is_count: call.function.name == "count",
        }
    }

    /// The rows that are the first of their group to have their arguments.
    fn new_rows(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<BooleanBuffer> {
        let keys = keys_of(&[args, &[groups.id_column()]].concat())?;
        let old_entries = self.seen.len();
        let entries = self.seen.insert(&keys, groups.ids.len());
        // Several rows of this batch may share a new entry.
        let mut is_taken = vec![false; self.seen.len() - old_entries];
        Ok(BooleanBuffer::collect_bool(entries.len(), |row| {
            let Some(new_entry) = (entries[row] as usize).checked_sub(old_entries) else {
                return false;
            };
            let is_first = !is_taken[new_entry];
            is_taken[new_entry] = true;
            is_first
        }))
    }
}

impl Accumulator for Distinct {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        let is_new = self.new_rows(groups, args)?;
        let ids: Vec<u32> = is_new.set_indices().map(|row| groups.ids[row]).collect();
        let new_rows = Batch::new(args.to_vec(), is_new.len()).filter(&is_new)?;
        let new_groups = Groups {
            ids: &ids,
            count: groups.count,
        };
        self.inner.update(new_groups, &new_rows.columns)
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.seen = KeyTable::default();
        self.inner.finish(count)
    }

    fn bytes(&self) -> usize {
        self.seen.bytes() + self.inner.bytes()
    }

    fn slide(
        &mut self,
        args: &[ArrayRef],
        rows: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        self.is_count.then(|| count_in_frames(args, rows, frames))
    }
}

/// `count(DISTINCT x)` for each frame. It keeps how often each value occurs in the frame: the count
/// goes up when a value's first occurrence enters, and down when its last one leaves.
fn count_in_frames(args: &[ArrayRef], rows: usize, frames: &[Range<u32>]) -> Result<ArrayRef> {
    let value_of_row = KeyTable::default().insert(&keys_of(args)?, rows);
    let has_value = |row: &usize| args.first().is_none_or(|arg| arg.is_valid(*row));
    let mut occurrences = vec![0_u32; rows];
    let mut distinct_count = 0_i64;
    let mut current = SlidingFrame::default();
    collect(frames.iter().map(|frame| {
        let change = current.move_to(frame);
        for row in change.leaving.filter(has_value) {
            let times = &mut occurrences[value_of_row[row] as usize];
            *times -= 1;
            distinct_count -= i64::from(*times == 0);
        }
        for row in change.entering.filter(has_value) {
            let times = &mut occurrences[value_of_row[row] as usize];
            distinct_count += i64::from(*times == 0);
            *times += 1;
        }
        distinct_count
    }))
}
