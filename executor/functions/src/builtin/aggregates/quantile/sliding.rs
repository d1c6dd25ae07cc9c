//! Quantiles of window frames.
//!
//! All the rows are sorted once, which gives each a position. A frame is then a set of positions,
//! and its median is the middle one of those. A [`PositionSet`] adds one, removes one and finds the
//! nth in logarithmic time, however long the frames are.

use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use mrsql_base::Result;
use mrsql_column::words::{Direction, Words};

use super::shares::{Quantiles, Shares};
use crate::kernel::SlidingFrame;

pub(super) fn quantiles(
    shares: &Shares,
    column: &ArrayRef,
    frames: &[Range<u32>],
) -> Result<ArrayRef> {
    let sort_keys = Words::new([(column, Direction::default())], column.len())?;
    let sorted_rows = sort_keys.sort().rows;
    let mut position_of_row = vec![0; sorted_rows.len()];
    for (position, &row) in sorted_rows.iter().enumerate() {
        position_of_row[row as usize] = position;
    }

    let has_value = |row: &usize| column.is_valid(*row);
    let mut quantiles = Quantiles::new(shares);
    let mut in_frame = PositionSet::new(sorted_rows.len());
    let mut current = SlidingFrame::default();
    for frame in frames {
        let change = current.move_to(frame);
        for row in change.leaving.filter(has_value) {
            in_frame.remove(position_of_row[row]);
        }
        for row in change.entering.filter(has_value) {
            in_frame.insert(position_of_row[row]);
        }
        quantiles.add_group(in_frame.len(), |rank| sorted_rows[in_frame.nth(rank)])?;
    }
    quantiles.finish(column)
}

/// A set of small numbers, as a Fenwick tree.
///
/// Node `n` counts the members among the last `k` numbers below `n`, where `k` is the lowest set
/// bit of `n`. So node 4 covers `0..4`, node 6 covers `4..6`, and node 7 covers only 6.
struct PositionSet {
    /// Node 0 is not used.
    nodes: Vec<i32>,
    members: i32,
}

impl PositionSet {
    fn new(positions: usize) -> PositionSet {
        PositionSet {
            nodes: vec![0; positions + 1],
            members: 0,
        }
    }

    fn len(&self) -> usize {
        self.members as usize
    }

    fn insert(&mut self, position: usize) {
        self.adjust(position, 1);
    }

    fn remove(&mut self, position: usize) {
        self.adjust(position, -1);
    }

    /// Changes the count of each node that covers the position.
    fn adjust(&mut self, position: usize, change: i32) {
        self.members += change;
        let mut node = position + 1;
        while node < self.nodes.len() {
            self.nodes[node] += change;
            let lowest_bit = node & node.wrapping_neg();
            node += lowest_bit;
        }
    }

    /// The member with `rank` members below it. It steps over ever shorter stretches, for as long
    /// as that passes no more than so many members.
    fn nth(&self, rank: usize) -> usize {
        let mut position = 0;
        let mut members_to_pass = rank as i32;
        for level in (0..=self.nodes.len().ilog2()).rev() {
            let node = position + (1 << level);
            if let Some(&members) = self.nodes.get(node)
                && members <= members_to_pass
            {
                position = node;
                members_to_pass -= members;
            }
        }
        position
    }
}
