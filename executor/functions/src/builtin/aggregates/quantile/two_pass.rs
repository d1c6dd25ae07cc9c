//! Quantiles of groups that are too large to hold.
//!
//! The first pass only counts each group's values, which tells the ranks that are wanted. The
//! engine then gives the rows again, sorted by value with its spilling sort. A value's rank is thus
//! the number of values that its group has had before it, and only those at the wanted ranks are
//! kept.

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef};
use mrsql_base::Result;
use mrsql_column::{compact, concat, indices, take};

use super::shares::{Quantiles, Shares};
use crate::kernel::Groups;

#[derive(Default)]
pub(super) struct TwoPasses {
    is_second: bool,
    /// How many values each group has.
    sizes: Vec<usize>,
    /// How many of them the second pass has seen.
    seen: Vec<usize>,
    /// The values at the wanted ranks.
    kept: Vec<ArrayRef>,
    /// For a group and a rank, the row of its value when `kept` is concatenated.
    kept_rows: HashMap<(usize, usize), u32>,
}

impl TwoPasses {
    pub fn start_second(&mut self) {
        self.is_second = true;
    }

    pub fn has_values(&self) -> bool {
        !self.kept.is_empty()
    }

    pub fn update(&mut self, shares: &Shares, groups: Groups, column: &ArrayRef) -> Result<()> {
        self.sizes.resize(groups.count, 0);
        self.seen.resize(groups.count, 0);
        let mut wanted_rows = vec![];
        for row in (0..column.len()).filter(|&row| column.is_valid(row)) {
            let group = groups.ids[row] as usize;
            if !self.is_second {
                self.sizes[group] += 1;
            } else if self.next_is_wanted(shares, group) {
                wanted_rows.push(row as u32);
            }
        }
        if !wanted_rows.is_empty() {
            // Without compacting, a few texts would keep their whole batch in memory.
            let values = take(column, &indices(wanted_rows))?;
            self.kept.push(compact(&values));
        }
        Ok(())
    }

    /// Counts a group's next value, and makes a place for it if a quantile needs it.
    fn next_is_wanted(&mut self, shares: &Shares, group: usize) -> bool {
        let rank = self.seen[group];
        self.seen[group] += 1;
        let is_neighbour = |wanted: f64| rank == wanted as usize || rank == wanted.ceil() as usize;
        let is_wanted = shares.ranks(self.sizes[group]).any(is_neighbour);
        if is_wanted {
            let kept_row = self.kept_rows.len() as u32;
            self.kept_rows.insert((group, rank), kept_row);
        }
        is_wanted
    }

    pub fn finish(mut self, shares: &Shares, group_count: usize) -> Result<ArrayRef> {
        self.sizes.resize(group_count, 0);
        let mut quantiles = Quantiles::new(shares);
        for (group, &size) in self.sizes.iter().enumerate() {
            quantiles.add_group(size, |rank| self.kept_rows[&(group, rank)])?;
        }
        quantiles.finish(&concat(&self.kept)?)
    }
}
