//! Where a row stands in a stage's input, whichever task happens to read it.

use serde::{Deserialize, Serialize};

/// A row's place in input order. Positions compare by split, and then by row.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InputPosition {
    /// The number of the split that gave the row.
    pub split: usize,
    /// How many rows that split gave before this one.
    pub row: usize,
}

impl InputPosition {
    /// The position of a split's first row.
    pub fn start_of(split: usize) -> InputPosition {
        InputPosition { split, row: 0 }
    }

    /// The position so many rows further on in the same split.
    #[inline]
    pub fn after(self, rows: usize) -> InputPosition {
        InputPosition {
            split: self.split,
            row: self.row + rows,
        }
    }
}
