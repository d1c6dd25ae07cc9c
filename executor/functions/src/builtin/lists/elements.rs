//! Building lists, and choosing their elements by position.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::compute::interleave;
use mrsql_base::Result;
use mrsql_column::nested::{Lists, Shape};
use mrsql_column::typed::collect;
use mrsql_column::{nulls, take};
use mrsql_planner::Type;

use crate::builtin::strings::{between, char_count};
use crate::kernel::Args;

/// New lists, of the elements at the positions that `choose` gives for each row and its span. Where
/// it gives `None`, the list is NULL.
pub(crate) fn choose_elements<P: Iterator<Item = usize>>(
    lists: &Lists,
    mut choose: impl FnMut(usize, Range<usize>) -> Option<P>,
) -> Result<ArrayRef> {
    lists.pick(|row, span, chosen| {
        let positions = choose(row, span)?;
        chosen.extend(positions.map(|position| position as u32));
        Some(())
    })
}

/// A list of each row's arguments.
pub(super) fn build(args: &Args) -> Result<ArrayRef> {
    let columns = args.columns()?;
    let mut shape = Shape::new(args.rows);
    let mut sources = vec![];
    for row in 0..args.rows {
        shape.push(columns.len())?;
        sources.extend((0..columns.len()).map(|column| (column, row)));
    }
    if columns.is_empty() {
        return Ok(shape.around(nulls(&Type::Null, 0)));
    }
    let columns: Vec<&dyn Array> = columns.iter().map(AsRef::as_ref).collect();
    Ok(shape.around(interleave(&columns, &sources)?))
}

pub(super) fn length(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    collect(lists.iter().map(|span| Some(span?.len() as i64)))
}

pub(super) fn extract(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let positions = args.reader::<i64>(1);
    let element_of = |row| {
        let mut span = lists.get(row)?;
        let element = match positions(row)? {
            0 => None,
            from_start @ 1.. => span.nth(from_start as usize - 1),
            from_end => span.nth_back(from_end.unsigned_abs() as usize - 1),
        };
        Some(element? as u32)
    };
    let chosen: UInt32Array = (0..args.rows).map(element_of).collect();
    take(&lists.elements, &chosen)
}

/// The indexes that `[first:last]` takes of so many items. Both ends are included, and count from
/// 1, or from the end if they are negative.
fn slice_range(length: i64, first: i64, last: i64) -> Range<i64> {
    let from_start = |position: i64| {
        if position < 0 {
            length + position + 1
        } else {
            position
        }
    };
    let end = from_start(last).clamp(0, length);
    let start = (from_start(first) - 1).clamp(0, end);
    start..end
}

pub(super) fn slice(args: &Args) -> Result<ArrayRef> {
    let firsts = args.reader::<i64>(1);
    let lasts = args.reader::<i64>(2);
    choose_elements(&args.lists(0)?, |row, span| {
        let kept = slice_range(span.len() as i64, firsts(row)?, lasts(row)?);
        Some(span.start + kept.start as usize..span.start + kept.end as usize)
    })
}

pub(super) fn slice_text(text: &str, first: i64, last: i64) -> &str {
    let kept = slice_range(char_count(text), first, last);
    between(text, kept.start, kept.end)
}

pub(super) fn reverse(args: &Args) -> Result<ArrayRef> {
    choose_elements(&args.lists(0)?, |_, span| Some(span.rev()))
}

/// An inner list that is NULL adds nothing.
pub(super) fn flatten(args: &Args) -> Result<ArrayRef> {
    let mut outer = args.lists(0)?;
    let inner = &Lists::of(&outer.elements);
    // The spans still tell the inner lists of each row, but the choice is among the innermost
    // elements.
    outer.elements = inner.elements.clone();
    choose_elements(&outer, |_, inner_lists| {
        let spans = inner_lists.filter_map(|list| inner.get(list));
        Some(spans.flatten())
    })
}

/// Keeps the elements whose partners in the second list are true.
pub(super) fn filter(args: &Args) -> Result<ArrayRef> {
    let tests = args.lists(1)?;
    let truths = tests.elements.as_boolean();
    let is_true = |test| truths.is_valid(test) && truths.value(test);
    choose_elements(&args.lists(0)?, |row, span| {
        let pairs = span.zip(tests.get(row)?);
        Some(pairs.filter_map(move |(element, test)| is_true(test).then_some(element)))
    })
}
