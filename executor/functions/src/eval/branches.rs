//! Puts the result of a `CASE` or a `COALESCE` together from its branches.
//!
//! Each branch decides some of the rows that are still undecided, and brings a vector in which only
//! those rows mean anything. At the end, one pass takes each row's value from its branch.

use arrow::array::Array;
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_column::{Vector, concat, indices, take};

pub(super) struct Branches {
    undecided: BooleanBuffer,
    /// The values of each branch so far.
    values: Vec<Vector>,
    /// For each row, the index in `values` of the branch that decided it.
    branch_of_row: Vec<u32>,
}

impl Branches {
    pub fn new(rows: usize) -> Branches {
        Branches {
            undecided: BooleanBuffer::new_set(rows),
            values: vec![],
            branch_of_row: vec![0; rows],
        }
    }

    /// The rows that no branch has taken yet.
    pub fn undecided(&self) -> &BooleanBuffer {
        &self.undecided
    }

    pub fn is_complete(&self) -> bool {
        self.undecided.count_set_bits() == 0
    }

    /// Gives some of the undecided rows their values.
    pub fn decide(&mut self, rows: &BooleanBuffer, values: Vector) {
        let branch = self.values.len() as u32;
        // Every row starts out in the first branch.
        if branch > 0 {
            for row in rows.set_indices() {
                self.branch_of_row[row] = branch;
            }
        }
        self.values.push(values);
        self.undecided = &self.undecided ^ rows;
    }

    pub fn finish(mut self) -> Result<Vector> {
        if self.values.len() == 1 {
            return Ok(self.values.remove(0));
        }
        if self.values.iter().all(|values| values.constant) {
            let constants = concat(self.values.iter().map(|values| &values.array))?;
            return Ok(take(&constants, &indices(self.branch_of_row))?.into());
        }
        self.interleave()
    }

    fn interleave(&self) -> Result<Vector> {
        let mut arrays: Vec<&dyn Array> = vec![];
        // A mask of zero turns any row into a constant's only one, without a branch in the loop.
        let mut row_masks = vec![];
        for values in &self.values {
            arrays.push(&*values.array);
            row_masks.push(if values.constant { 0 } else { usize::MAX });
        }
        let source = |(row, &branch): (usize, &u32)| {
            let branch = branch as usize;
            (branch, row & row_masks[branch])
        };
        let sources: Vec<_> = self.branch_of_row.iter().enumerate().map(source).collect();
        Ok(arrow::compute::interleave(&arrays, &sources)?.into())
    }
}
