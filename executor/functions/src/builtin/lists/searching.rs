//! Finding equal elements: one that equals a wanted value, or one that repeats another.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array};
use mrsql_base::Result;
use mrsql_column::key::keys_of;
use mrsql_column::key_table::KeyTable;
use mrsql_column::nested::Lists;
use mrsql_column::typed::collect;
use mrsql_column::{compare, indices, take};
use mrsql_planner::expr::Comparison;

use super::elements::choose_elements;
use crate::kernel::Args;

/// For each element, the row of its list. As a leading key, this keeps the lists apart while all
/// their elements are hashed or sorted at once.
pub(super) fn row_of_each_element(lists: &Lists) -> ArrayRef {
    let rows = lists.owners().into_iter().map(i64::from);
    Arc::new(Int64Array::from_iter_values(rows))
}

/// For each list, the first element that equals the row's `wanted` value, as a position among all
/// elements. NULL equals NULL here. `keys` has what is compared of each element, such as the key of
/// a map's entry.
pub(crate) fn find_in_each(
    lists: &Lists,
    keys: &ArrayRef,
    wanted: &ArrayRef,
) -> Result<Vec<Option<usize>>> {
    let wanted_for_each_element = take(wanted, &indices(lists.owners()))?;
    let is_equal = compare(
        &keys.clone().into(),
        Comparison::NotDistinct,
        &wanted_for_each_element.into(),
    )?;
    let firsts = lists
        .iter()
        .map(|span| span?.find(|&element| is_equal.value(element)));
    Ok(firsts.collect())
}

pub(super) fn position(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let found = find_in_each(&lists, &lists.elements, &args.column(1)?)?;
    collect(lists.iter().zip(found).map(|(span, element)| {
        let index = element? - span?.start;
        Some(index as i64 + 1)
    }))
}

/// For each element, whether it is the first in its list to have its value. A NULL never is.
pub(crate) fn first_occurrences(lists: &Lists) -> Result<Vec<bool>> {
    let elements = &lists.elements;
    let keys = keys_of(&[row_of_each_element(lists), elements.clone()])?;
    let mut table = KeyTable::default();
    let entries = table.insert(&keys, elements.len());

    let mut is_seen = vec![false; table.len()];
    let mut is_first = Vec::with_capacity(elements.len());
    for (element, &entry) in entries.iter().enumerate() {
        is_first.push(!is_seen[entry as usize] && elements.is_valid(element));
        is_seen[entry as usize] = true;
    }
    Ok(is_first)
}

pub(super) fn distinct(args: &Args) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let is_first = &first_occurrences(&lists)?;
    choose_elements(&lists, |_, span| {
        Some(span.filter(|&element| is_first[element]))
    })
}
