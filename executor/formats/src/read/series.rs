//! The tables of `range` and `generate_series`. Row `n` is `start + n * step`, so any split is computed on its own.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use mrsql_base::{Error, Result};
use mrsql_column::scan::{Piece, Scan, Split, SplitSource, Splits};
use mrsql_column::{Batch, Emit};
use mrsql_planner::{Column, Statistics, Type};
use serde::{Deserialize, Serialize};

use super::source::{Excerpt, Profile, Source};
use crate::packed::Packed;

/// No query reaches the end of a longer series, and the size of this one in bytes still fits in 64 bits.
const MOST_ROWS: u64 = 1 << 60;

/// A longer series has too many splits to take a sample from each.
const MOST_SEEKABLE_ROWS: u64 = 1 << 36;

/// Splits stay small, so that a `LIMIT` or an interrupt stops the scan soon.
const LARGEST_SPLIT_BYTES: usize = 4_000_000;

/// A table of one column of evenly spaced integers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Series {
    start: i64,
    step: i64,
    rows: u64,
    profile: Profile,
}

impl Series {
    /// The series that the function `name` makes of its arguments. `generate_series` includes its end, and `range`
    /// does not.
    pub fn new(name: &str, bounds: &[i64]) -> Result<Series> {
        let (start, end, step) = match *bounds {
            [end] => (0, end, 1),
            [start, end] => (start, end, 1),
            [start, end, step] if step != 0 => (start, end, step),
            _ => {
                return Err(Error::sql(format!(
                    "{name} takes an end, or a start, an end and a step other than 0"
                )));
            }
        };
        // The distance in the step's direction. It is negative if the step leads away from the end.
        let mut distance = (i128::from(end) - i128::from(start)) * i128::from(step.signum());
        if name != "range" {
            distance += 1;
        }
        let steps = (distance.max(0) as u128).div_ceil(step.unsigned_abs().into());
        let rows = steps.min(MOST_ROWS.into()) as u64;

        let statistics = Statistics {
            distinct: Some(rows as f64),
            table_rows: Some(rows as f64),
            range: Some((start.min(end) as f64, start.max(end) as f64)),
            ..Statistics::default()
        };
        let profile = Profile {
            columns: vec![Column::described(name, Type::BigInt, None, statistics)],
            estimated_rows: rows as f64,
            seekable: rows < MOST_SEEKABLE_ROWS,
            ..Profile::default()
        };
        Ok(Series {
            start,
            step,
            rows,
            profile,
        })
    }

    /// The values of `count` rows, from row `first` on.
    fn values(&self, first: u64, count: usize) -> ArrayRef {
        // Every value fits in 64 bits even where the product alone does not, so wrapping gives the right one.
        let value = |offset: usize| {
            let row = first as i64 + offset as i64;
            self.start.wrapping_add(row.wrapping_mul(self.step))
        };
        Arc::new(Int64Array::from_iter_values((0..count).map(value)))
    }
}

impl SplitSource for Series {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let whole = Piece::new(0, 0..self.rows, size_of::<i64>() * self.rows as usize);
        let split_bytes = scan.plan(whole.bytes).min(LARGEST_SPLIT_BYTES);
        let split_of = |piece| {
            Ok(Split {
                pieces: vec![piece],
            })
        };
        Ok(Box::new(whole.cut(split_bytes).map(split_of)))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        let batch_rows = scan.context.sizes().batch_rows;
        for first in piece.range.clone().step_by(batch_rows) {
            let rows = batch_rows.min((piece.range.end - first) as usize);
            // A scan that only counts rows asks for no column.
            let columns = scan.columns.iter().map(|_| self.values(first, rows));
            emit(Batch::new(columns.collect(), rows))?;
        }
        Ok(())
    }

    fn smallest_sample(&self) -> u64 {
        16
    }
}

impl Source for Series {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn excerpt(&self, _parts: &[usize]) -> Result<Excerpt> {
        Ok(Excerpt::Series(Packed::new(self)?))
    }

    fn is_held_here(&self) -> bool {
        false
    }
}
