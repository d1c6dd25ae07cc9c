//! Quantiles of numbers, without sorting them.
//!
//! Quickselect puts the value of one rank in its place in linear time, with the lesser values
//! before it and the greater ones after. A further rank then needs only the stretch between the two
//! nearest ranks that are in place: after the median, the upper quartile is looked for in the upper
//! half.

use std::collections::BTreeSet;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::counting_sort;
use mrsql_column::words::{Direction, Place, Words};

use super::shares::{Quantiles, Shares};
use crate::builtin::aggregates::held::GroupedRows;

pub(super) fn quantiles(
    shares: &Shares,
    rows: &GroupedRows,
    group_count: usize,
) -> Result<ArrayRef> {
    let column = &rows.args()[0];
    let group_ids = rows.group_ids().iter().map(|&group| group as usize);
    let (rows_by_group, group_starts) = counting_sort(group_ids, group_count);
    // Each number's sort key is one word, so integers and doubles are treated alike.
    let sort_keys = Words::new([(column, Direction::default())], column.len())?;

    let mut quantiles = Quantiles::new(shares);
    let mut keys = vec![];
    let mut partly_sorted = vec![];
    for span in group_starts.windows(2) {
        let group_rows = &rows_by_group[span[0] as usize..span[1] as usize];
        sort_keys.read(Place::default(), group_rows, &mut keys);
        partly_sorted.clone_from(&keys);
        let mut ranks_in_place = BTreeSet::new();
        quantiles.add_group(group_rows.len(), |rank| {
            let key = select(&mut partly_sorted, &mut ranks_in_place, rank);
            // Moving bare keys is quicker than moving their rows with them, and any row with this
            // key will do.
            let index = keys.iter().position(|other| *other == key);
            group_rows[index.unwrap_or(0)]
        })?;
    }
    quantiles.finish(column)
}

/// The key that has this rank, which is put in its place.
fn select<K: Ord + Copy>(keys: &mut [K], ranks_in_place: &mut BTreeSet<usize>, rank: usize) -> K {
    if ranks_in_place.insert(rank) {
        let below = ranks_in_place.range(..rank).next_back();
        let above = ranks_in_place.range(rank + 1..).next();
        let start = below.map_or(0, |below| below + 1);
        let end = above.copied().unwrap_or(keys.len());
        keys[start..end].select_nth_unstable(rank - start);
    }
    keys[rank]
}
