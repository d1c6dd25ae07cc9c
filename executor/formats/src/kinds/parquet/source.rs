//! Parquet files as a table. A piece of it is a range of rows within one row group of one file.

use mrsql_base::Result;
use mrsql_column::Emit;
use mrsql_column::scan::{Piece, Scan, Split, SplitSource, Splits, Test};
use mrsql_planner::{Column, Type};
use mrsql_storage::files::DataFile;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::file::ParquetFile;
use super::logical_types::{Instants, Interpretation, replaced};
use super::{estimates, group, prune};
use crate::packed::Packed;
use crate::read::late;
use crate::read::path_columns::Files;
use crate::read::source::{Excerpt, OpenRequest, Profile, Source};
use crate::read::typed_files::{Origin, open_each, union};

pub(super) const FORMAT_NAME: &str = "parquet";

/// Each piece of a row group reads the group's dictionaries again. So only a group of more splits than this is cut.
const MOST_SPLITS_PER_PIECE: usize = 4;

pub(super) struct ParquetSource {
    table: Table,
    /// The footer of each of the table's files.
    opened: Vec<ParquetFile>,
}

/// What travels to another machine, which reads the footers again for itself.
#[derive(Serialize, Deserialize)]
struct Table {
    files: Files,
    profile: Profile,
    interpretation: Interpretation,
}

impl ParquetSource {
    pub(super) fn open(request: OpenRequest) -> Result<ParquetSource> {
        let mut options = request.options;
        let declared = options.types("columns")?.or(request.columns);
        let interpretation = Interpretation::new(&mut options, &request.context.clock)?;
        options.finish()?;

        let mut files = request.files;
        let opened = open_each(&files, |file| ParquetFile::open(file, interpretation))?;
        let stored = match declared {
            Some(declared) => declared,
            None => columns_of(&opened, interpretation)?,
        };
        let mut columns = vec![];
        for (name, ty) in stored {
            let statistics = estimates::of_column(&opened, &name, &ty);
            columns.push(Column::described(name, ty, None, statistics));
        }
        files.complete(&mut columns)?;

        let profile = Profile {
            columns,
            estimated_rows: estimates::rows(&opened),
            seekable: true,
            ..Profile::default()
        };
        let table = Table {
            files,
            profile,
            interpretation,
        };
        Ok(ParquetSource { table, opened })
    }

    pub(super) fn reopen(excerpt: &Packed) -> Result<ParquetSource> {
        let table: Table = excerpt.unpack()?;
        let open = |file: &DataFile| ParquetFile::open(file, table.interpretation);
        let opened = open_each(&table.files, open)?;
        Ok(ParquetSource { table, opened })
    }

    fn origins(&self, scan: &Scan, file: usize) -> Result<Vec<Origin>> {
        let Table { files, profile, .. } = &self.table;
        let schema = &self.opened[file].schema;
        schema.origins(scan, &profile.columns, files, file)
    }

    /// The ranges of a file's rows that may pass the scan's conditions.
    fn pieces_of(&self, file: usize, scan: &Scan) -> Result<Vec<Piece>> {
        let opened = &self.opened[file];
        let origins = self.origins(scan, file)?;
        let row_bytes = opened.row_bytes(origins.iter().filter_map(Origin::field));
        let mut pieces = vec![];
        for rows in prune::candidate_rows(opened, scan, &origins) {
            let bytes = (rows.end - rows.start) as f64 * row_bytes;
            pieces.push(Piece::new(file, rows, bytes as usize));
        }
        Ok(pieces)
    }
}

/// The columns of a table that declares none.
fn columns_of(
    files: &[ParquetFile],
    interpretation: Interpretation,
) -> Result<Vec<(String, Type)>> {
    let mut columns = union(files.iter().map(|file| &file.schema))?;
    if interpretation.instants == Instants::WallClock {
        for (_, ty) in &mut columns {
            *ty = replaced(ty, &Type::TimestampTz, &Type::Timestamp);
        }
    }
    Ok(columns)
}

impl SplitSource for ParquetSource {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let kept_files = self.table.files.kept(scan)?.into_par_iter();
        let by_file = kept_files.map(|file| self.pieces_of(file, scan));
        let pieces = by_file.collect::<Result<Vec<_>>>()?.concat();

        let split_bytes = scan.plan(pieces.iter().map(|piece| piece.bytes).sum());
        let piece_bytes = MOST_SPLITS_PER_PIECE * scan.context.sizes().split_bytes;
        let pieces = pieces.into_iter().flat_map(|piece| piece.cut(piece_bytes));
        let splits = Split::pack(pieces, split_bytes);
        Ok(Box::new(splits.into_iter().map(Ok)))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        let origins = self.origins(scan, piece.part)?;
        group::read(&self.opened[piece.part], origins, piece.range, scan, emit)
    }

    fn tests(&self, scan: &Scan) -> Result<Option<Vec<Test>>> {
        Ok(Some(late::tests_of(scan)?))
    }

    fn smallest_sample(&self) -> u64 {
        4_096
    }
}

impl Source for ParquetSource {
    fn profile(&self) -> &Profile {
        &self.table.profile
    }

    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt> {
        let table = Table {
            files: self.table.files.only(parts)?,
            profile: self.table.profile.clone(),
            interpretation: self.table.interpretation,
        };
        Excerpt::of_files(FORMAT_NAME, &table)
    }

    fn files(&self) -> &[DataFile] {
        &self.table.files.list
    }
}
