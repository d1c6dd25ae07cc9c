//! The sample of keys from which a range shuffle's boundaries are chosen.
//!
//! Tasks each fill a [`Sample`], the samples are joined in input order, and [`Sample::quantiles`]
//! picks the keys that part it into equal buckets. Each key comes with its position in the input,
//! which breaks ties between equal keys.

use mrsql_base::Result;
use mrsql_column::{Batch, indices};
use serde::{Deserialize, Serialize};

use super::position::InputPosition;
use crate::order::Order;

/// Sort keys taken from across a stage's input.
#[derive(Default, Serialize, Deserialize)]
pub struct Sample {
    pub(super) keys: Vec<Batch>,
    /// One for each row of `keys`.
    pub(super) positions: Vec<InputPosition>,
}

impl Sample {
    /// Takes, from the keys of a batch that begins at `start`, those whose row number in their split
    /// is a multiple of `stride`.
    pub(crate) fn add(&mut self, keys: &Batch, start: InputPosition, stride: usize) -> Result<()> {
        let first = start.row.next_multiple_of(stride) - start.row;
        let mut chosen = vec![];
        for row in (first..keys.rows).step_by(stride) {
            chosen.push(row as u32);
            self.positions.push(start.after(row));
        }
        // Compacted, the keys do not keep the whole batch's text alive.
        self.keys.push(keys.take(&indices(chosen))?.compact());
        Ok(())
    }

    /// Spreads the positions out, for when the split has `factor` times as many rows as were read.
    pub(crate) fn scale_positions(&mut self, factor: f64) {
        for position in &mut self.positions {
            position.row = (position.row as f64 * factor) as usize;
        }
    }

    /// How many keys there are.
    pub fn key_count(&self) -> usize {
        self.positions.len()
    }

    /// Renumbers the splits, for a task whose split 0 is `first_split` of the whole stage.
    pub fn count_from(&mut self, first_split: usize) {
        for position in &mut self.positions {
            position.split += first_split;
        }
    }

    /// Only the keys that part the sample into so many equal buckets, in order: of twelve keys and
    /// for three buckets, the fifth and the ninth. Doing this twice changes nothing more.
    pub fn quantiles(self, order: &Order, buckets: usize) -> Result<Sample> {
        if self.positions.is_empty() {
            return Ok(self);
        }
        let keys = Batch::concat(&self.keys)?;
        let sorted = order.normalize(&keys)?.sort().rows;

        let mut chosen = vec![];
        let mut positions = vec![];
        for bucket in 1..buckets {
            let row = sorted[bucket * sorted.len() / buckets];
            chosen.push(row);
            positions.push(self.positions[row as usize]);
        }
        Ok(Sample {
            keys: vec![keys.take(&indices(chosen))?],
            positions,
        })
    }

    /// This sample, and then one from later in the input.
    pub fn followed_by(mut self, mut later: Sample) -> Sample {
        self.keys.append(&mut later.keys);
        self.positions.append(&mut later.positions);
        self
    }
}
