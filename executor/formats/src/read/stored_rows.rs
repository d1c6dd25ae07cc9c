//! Rows that an earlier statement left with the engine, as a table.

use mrsql_base::Result;
use mrsql_column::Emit;
use mrsql_column::scan::{Piece, RowStore, Scan, Split, SplitSource, Splits};
use mrsql_planner::{Column, Statistics};

use super::source::{Excerpt, Profile, Source};

/// The size of the parts that the rows are cut into. No split is smaller.
const RUN_BYTES: usize = 256_000;

/// A table whose parts are runs of stored rows.
pub struct StoredRows<R> {
    runs: Vec<R>,
    profile: Profile,
}

impl<R: RowStore> StoredRows<R> {
    /// A table of these rows, whose columns are like `columns` in name and type.
    pub fn new(columns: &[Column], rows: &R) -> Self {
        let count = rows.rows() as f64;
        let statistics = Statistics {
            table_rows: Some(count),
            ..Statistics::default()
        };
        let described = |column: &Column| {
            Column::described(column.name(), column.ty().clone(), None, statistics)
        };
        let profile = Profile {
            columns: columns.iter().map(described).collect(),
            estimated_rows: count,
            ..Profile::default()
        };
        StoredRows::of_runs(profile, rows.clone().into_runs(RUN_BYTES))
    }

    /// A table of rows that are already cut into runs.
    pub(crate) fn of_runs(profile: Profile, runs: Vec<R>) -> Self {
        StoredRows { runs, profile }
    }
}

impl<R: RowStore> SplitSource for StoredRows<R> {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let split_bytes = scan.plan(self.runs.iter().map(R::bytes).sum());
        let piece_of =
            |(part, run): (usize, &R)| Piece::new(part, 0..run.rows() as u64, run.bytes());
        let splits = Split::pack(self.runs.iter().enumerate().map(piece_of), split_bytes);
        Ok(Box::new(splits.into_iter().map(Ok)))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        let positions: Vec<usize> = scan.columns.iter().map(|(position, _)| *position).collect();
        let run = &self.runs[piece.part];
        run.for_each(scan.context, &mut |batch| emit(batch.select(&positions)))
    }
}

impl<R: RowStore> Source for StoredRows<R> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt> {
        let mut runs = vec![];
        for part in parts {
            runs.push(self.runs[*part].load()?.unwrap_or_default());
        }
        Ok(Excerpt::Rows {
            profile: self.profile.clone(),
            runs,
        })
    }
}
