//! The rows of an aggregate that needs them all at the end.
//!
//! Keeping a list for each group would cost an allocation for each. [`HeldRows`] instead keeps
//! whole batches, with each row's group as one more column. At the end they become one
//! [`GroupedRows`], and a single sort brings each group's rows together as [`SortedGroups`].

use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use mrsql_base::Result;
use mrsql_column::Batch;
use mrsql_column::typed::Element;
use mrsql_column::words::{Direction, Sorted, TIE, Words};

use crate::kernel::Groups;

/// Rows in the order of their arrival.
#[derive(Default)]
pub(crate) struct HeldRows {
    batches: Vec<Batch>,
    bytes: usize,
}

impl HeldRows {
    pub fn push(&mut self, groups: Groups, args: &[ArrayRef]) {
        self.hold(with_group_ids(groups, args));
    }

    /// Leaves out the rows whose first argument is NULL.
    pub fn push_not_null(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        let mut batch = with_group_ids(groups, args);
        if let Some(nulls) = args[0].nulls() {
            batch = batch.filter(nulls.inner())?;
        }
        self.hold(batch);
        Ok(())
    }

    fn hold(&mut self, batch: Batch) {
        if batch.rows > 0 {
            let (batch, bytes) = batch.for_holding();
            self.batches.push(batch);
            self.bytes += bytes;
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Gives up all the rows, unless there are none.
    pub fn take(&mut self) -> Result<Option<GroupedRows>> {
        let held = std::mem::take(self);
        if held.batches.is_empty() {
            return Ok(None);
        }
        Ok(Some(GroupedRows(Batch::concat(&held.batches)?)))
    }
}

fn with_group_ids(groups: Groups, args: &[ArrayRef]) -> Batch {
    let columns = [&[groups.id_column()], args].concat();
    Batch::new(columns, groups.ids.len())
}

/// A batch whose first column has each row's group. The call's arguments follow.
pub(crate) struct GroupedRows(pub Batch);

/// The order of the rows within each group.
#[derive(Clone, Copy)]
pub(super) enum RowOrder {
    Arrival,
    /// By the first argument, and equal values by their arrival.
    Value,
}

impl GroupedRows {
    pub fn group_ids(&self) -> &[i64] {
        i64::reader(&self.0.columns[0])
    }

    pub fn args(&self) -> &[ArrayRef] {
        &self.0.columns[1..]
    }

    pub(super) fn sort(&self, group_count: usize, order: RowOrder) -> Result<SortedGroups> {
        let key_columns = match order {
            RowOrder::Arrival => &self.0.columns[..1],
            RowOrder::Value => &self.0.columns[..2],
        };
        let keys = key_columns.iter().map(|key| (key, Direction::default()));
        Ok(SortedGroups {
            args: self.args().to_vec(),
            sorted: Words::new(keys, self.0.rows)?.sort(),
            spans: self.spans_when_sorted(group_count),
        })
    }

    fn spans_when_sorted(&self, group_count: usize) -> Vec<Range<usize>> {
        let mut sizes = vec![0; group_count];
        for &group in self.group_ids() {
            sizes[group as usize] += 1;
        }
        let mut spans = Vec::with_capacity(group_count);
        let mut start = 0;
        for size in sizes {
            spans.push(start..start + size);
            start += size;
        }
        spans
    }
}

/// The rows of all groups, with an order that brings each group's together.
pub(super) struct SortedGroups {
    /// The arguments, in which no row has moved.
    pub args: Vec<ArrayRef>,
    sorted: Sorted,
    /// Where each group's rows are in `sorted`.
    spans: Vec<Range<usize>>,
}

/// The rows of a group that have one value.
pub(super) struct Run {
    pub first_row: u32,
    pub length: usize,
}

impl SortedGroups {
    pub fn group_count(&self) -> usize {
        self.spans.len()
    }

    /// The rows of the first group, then those of the second, and so on.
    pub fn all_rows(&self) -> &[u32] {
        &self.sorted.rows
    }

    /// The rows of each group.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        let spans = self.spans.iter();
        spans.map(|span| &self.sorted.rows[span.clone()])
    }

    /// The runs of equal values in a group that is sorted by [`RowOrder::Value`].
    pub fn runs(&self, group: usize) -> impl Iterator<Item = Run> {
        let span = self.spans[group].clone();
        let mut start = span.start;
        let ties = self.sorted.differs_at[span].chunk_by(|_, next| *next == TIE);
        ties.map(move |tie| {
            let run = Run {
                first_row: self.sorted.rows[start],
                length: tie.len(),
            };
            start += run.length;
            run
        })
    }
}
