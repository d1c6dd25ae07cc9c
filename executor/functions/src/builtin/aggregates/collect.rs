//! `list`, `string_agg`, `mode` and `histogram`.
//!
//! They share one accumulator, [`Collect`], which holds the rows and sorts them by group. Each
//! function says only how its results are read off the [`SortedGroups`].

use std::cmp::Reverse;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use mrsql_base::Result;
use mrsql_column::nested::{self, Shape};
use mrsql_column::typed::{Written, collect};
use mrsql_column::{indices, nulls, take};
use mrsql_planner::Type;

use super::held::{HeldRows, RowOrder, SortedGroups};
use crate::kernel::{Accumulator, CallTypes, Groups};

/// What becomes of a row whose first argument is NULL.
#[derive(Clone, Copy)]
enum Nulls {
    Kept,
    Skipped,
}

type Finish = fn(&SortedGroups) -> Result<ArrayRef>;

struct Collect {
    held: HeldRows,
    result: Type,
    order: RowOrder,
    nulls: Nulls,
    finish: Finish,
}

pub(super) fn list(call: &CallTypes) -> Box<dyn Accumulator> {
    collecting(call, RowOrder::Arrival, Nulls::Kept, lists)
}

pub(super) fn string_agg(call: &CallTypes) -> Box<dyn Accumulator> {
    collecting(call, RowOrder::Arrival, Nulls::Skipped, joined_texts)
}

pub(super) fn mode(call: &CallTypes) -> Box<dyn Accumulator> {
    collecting(call, RowOrder::Value, Nulls::Skipped, commonest_values)
}

pub(super) fn histogram(call: &CallTypes) -> Box<dyn Accumulator> {
    collecting(call, RowOrder::Value, Nulls::Skipped, histograms)
}

fn collecting(
    call: &CallTypes,
    order: RowOrder,
    nulls: Nulls,
    finish: Finish,
) -> Box<dyn Accumulator> {
    Box::new(Collect {
        held: HeldRows::default(),
        result: call.result.clone(),
        order,
        nulls,
        finish,
    })
}

impl Accumulator for Collect {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        match self.nulls {
            Nulls::Kept => self.held.push(groups, args),
            Nulls::Skipped => self.held.push_not_null(groups, args)?,
        }
        Ok(())
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        let Some(rows) = self.held.take()? else {
            return Ok(nulls(&self.result, count));
        };
        let sorted = rows.sort(count, self.order)?;
        (self.finish)(&sorted)
    }

    fn bytes(&self) -> usize {
        self.held.bytes()
    }
}

/// A group without rows gives NULL, and not an empty list.
fn push_group(shape: &mut Shape, length: usize) -> Result<()> {
    if length == 0 {
        shape.push_null();
        return Ok(());
    }
    shape.push(length)
}

fn lists(sorted: &SortedGroups) -> Result<ArrayRef> {
    let mut shape = Shape::new(sorted.group_count());
    for rows in sorted.groups() {
        push_group(&mut shape, rows.len())?;
    }
    let elements = take(&sorted.args[0], &indices(sorted.all_rows()))?;
    Ok(shape.around(elements))
}

/// Each text but a group's first is preceded by its own row's separator.
fn joined_texts(sorted: &SortedGroups) -> Result<ArrayRef> {
    let texts = sorted.args[0].as_string_view();
    let separators = sorted.args[1].as_string_view();
    collect(sorted.groups().map(|rows| {
        let (&first, rest) = rows.split_first()?;
        if separators.null_count() > 0 {
            return None;
        }
        Some(Written(move |out: &mut String| {
            out.push_str(texts.value(first as usize));
            for &row in rest {
                out.push_str(separators.value(row as usize));
                out.push_str(texts.value(row as usize));
            }
            Ok(())
        }))
    }))
}

/// Of values that are equally common, the one that came first wins.
fn commonest_values(sorted: &SortedGroups) -> Result<ArrayRef> {
    let commonest_row = |group| {
        let runs = sorted.runs(group);
        let longest = runs.min_by_key(|run| (Reverse(run.length), run.first_row))?;
        Some(longest.first_row)
    };
    let rows: UInt32Array = (0..sorted.group_count()).map(commonest_row).collect();
    take(&sorted.args[0], &rows)
}

fn histograms(sorted: &SortedGroups) -> Result<ArrayRef> {
    let mut shape = Shape::new(sorted.group_count());
    let mut key_rows = vec![];
    let mut counts = vec![];
    for group in 0..sorted.group_count() {
        let earlier_entries = counts.len();
        for run in sorted.runs(group) {
            key_rows.push(run.first_row);
            counts.push(run.length as i64);
        }
        push_group(&mut shape, counts.len() - earlier_entries)?;
    }
    let keys = take(&sorted.args[0], &indices(key_rows))?;
    let counts = collect(counts.into_iter())?;
    Ok(shape.around(nested::structure(vec![keys, counts], None)))
}
