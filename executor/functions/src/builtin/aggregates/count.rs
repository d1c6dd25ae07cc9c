//! `count(x)` and `count(*)`.
//!
//! This is no fold, because a group without a value counts 0 and not NULL. Its states are thus
//! plain integers, which become the result column without a copy.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array};
use mrsql_base::Result;
use mrsql_column::typed::{Element, collect};

use crate::kernel::windows::Counted;
use crate::kernel::{Accumulator, CallTypes, Groups};

#[derive(Default)]
struct Count {
    counts: Vec<i64>,
}

pub(super) fn count(_: &CallTypes) -> Box<dyn Accumulator> {
    Box::new(Count::default())
}

impl Accumulator for Count {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.counts.resize(groups.count, 0);
        let counts = self.counts.as_mut_slice();
        // `count(*)` has no argument, and so no NULLs.
        let nulls = args.first().and_then(|arg| arg.nulls());
        if let [only_count] = counts {
            let null_count = nulls.map_or(0, |nulls| nulls.null_count());
            *only_count += (groups.ids.len() - null_count) as i64;
        } else if let Some(nulls) = nulls {
            for row in nulls.valid_indices() {
                counts[groups.ids[row] as usize] += 1;
            }
        } else {
            for &group in groups.ids {
                counts[group as usize] += 1;
            }
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups, states: &ArrayRef) -> Result<()> {
        self.counts.resize(groups.count, 0);
        for (&group, count) in groups.ids.iter().zip(i64::reader(states)) {
            self.counts[group as usize] += count;
        }
        Ok(())
    }

    fn states(&mut self, count: usize) -> Result<ArrayRef> {
        self.finish(count)
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.counts.resize(count, 0);
        let counts = std::mem::take(&mut self.counts);
        Ok(Arc::new(Int64Array::from(counts)))
    }

    fn bytes(&self) -> usize {
        self.counts.capacity() * size_of::<i64>()
    }

    fn slide(
        &mut self,
        args: &[ArrayRef],
        _rows: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        let counted = match args.first() {
            Some(arg) => Counted::not_null(arg),
            None => Counted::new(None),
        };
        let count_in = |frame| counted.within(frame).len() as i64;
        Some(collect(frames.iter().map(count_in)))
    }
}
