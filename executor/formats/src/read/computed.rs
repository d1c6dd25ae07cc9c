//! Tables that are in no file: a series of integers, and rows that an earlier statement stored.

use std::sync::Arc;

use arrow::array::Int64Array;
use mrsql_base::{Error, Result};
use mrsql_column::scan::{Piece, RowStore, Scan, Split, SplitSource, Splits};
use mrsql_column::{Batch, Emit};
use mrsql_planner::{Column, Statistics, Type};
use serde::{Deserialize, Serialize};

use super::{Excerpt, Profile, Source};

#[derive(Clone, Serialize, Deserialize)]
pub struct Series {
    start: i64,
    step: i64,
    rows: u64,
    profile: Profile,
}

impl Series {
    /// `generate_series` includes its end, and `range` does not.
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
        let span = (i128::from(end) - i128::from(start)) * i128::from(step.signum())
            + i128::from(name != "range");
        let rows = (span.max(0) as u128)
            .div_ceil(step.unsigned_abs().into())
            .min(1 << 60) as u64;
        let (count, range) = (
            Some(rows as f64),
            Some((start.min(end) as f64, start.max(end) as f64)),
        );
        let column = Column::described(
            name,
            Type::BigInt,
            None,
            Statistics {
                distinct: count,
                table_rows: count,
                range,
                bytes: None,
            },
        );
        let profile = Profile {
            columns: vec![column],
            estimated_rows: rows as f64,
            seekable: rows < 1 << 36,
            ..Profile::default()
        };
        Ok(Series {
            start,
            step,
            rows,
            profile,
        })
    }
}

impl SplitSource for Series {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let all = Piece::new(0, 0..self.rows, 8 * self.rows as usize);
        let bytes = scan.plan(all.bytes).min(4_000_000);
        Ok(Box::new(all.cut(bytes).map(|piece| {
            Ok(Split {
                pieces: vec![piece],
            })
        })))
    }

    fn read(&self, scan: &Scan, Piece { range, .. }: Piece, emit: Emit) -> Result<()> {
        let batch_rows = scan.context.sizes().batch_rows;
        range.clone().step_by(batch_rows).try_for_each(|first| {
            let rows = batch_rows.min((range.end - first) as usize);
            let value = |at: usize| {
                self.start
                    .wrapping_add((first as i64 + at as i64).wrapping_mul(self.step))
            };
            emit(Batch::new(
                scan.columns
                    .iter()
                    .map(|_| Arc::new(Int64Array::from_iter_values((0..rows).map(value))) as _)
                    .collect(),
                rows,
            ))
        })
    }

    fn smallest_glimpse(&self) -> u64 {
        16
    }
}

impl Source for Series {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn excerpt(&self, _: &[usize]) -> Result<Excerpt> {
        Ok(Excerpt::Series(self.clone()))
    }

    fn is_held_here(&self) -> bool {
        false
    }
}

pub struct StoredRows<R> {
    runs: Vec<R>,
    profile: Profile,
}

impl<R: RowStore> StoredRows<R> {
    pub fn new(columns: &[Column], rows: &R) -> Self {
        let statistics = Statistics {
            table_rows: Some(rows.rows() as f64),
            ..Statistics::default()
        };
        let columns = columns
            .iter()
            .map(|column| Column::described(column.name(), column.ty().clone(), None, statistics))
            .collect();
        let profile = Profile {
            columns,
            estimated_rows: rows.rows() as f64,
            ..Profile::default()
        };
        StoredRows {
            runs: rows.clone().into_runs(256_000),
            profile,
        }
    }

    pub(super) fn of_runs(profile: Profile, runs: Vec<R>) -> Self {
        StoredRows { runs, profile }
    }
}

impl<R: RowStore> SplitSource for StoredRows<R> {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let pieces = self
            .runs
            .iter()
            .enumerate()
            .map(|(at, run)| Piece::new(at, 0..run.rows() as u64, run.bytes()));
        Ok(Box::new(
            Split::pack(pieces, scan.plan(self.runs.iter().map(R::bytes).sum()))
                .into_iter()
                .map(Ok),
        ))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        let positions: Vec<usize> = scan.columns.iter().map(|(at, _)| *at).collect();
        self.runs[piece.part].for_each(scan.context, &mut |batch| emit(batch.select(&positions)))
    }
}

impl<R: RowStore> Source for StoredRows<R> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt> {
        let runs = parts
            .iter()
            .map(|part| Ok(self.runs[*part].load()?.unwrap_or_default()));
        Ok(Excerpt::Rows(
            self.profile.clone(),
            runs.collect::<Result<_>>()?,
        ))
    }
}
