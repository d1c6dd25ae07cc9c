//! Parquet files as a table.

use mrsql_base::{Error, Result};
use mrsql_column::scan::{Piece, Scan, Split, SplitSource, Splits, Test};
use mrsql_column::{Emit, nulls};
use mrsql_planner::names::same;
use mrsql_planner::{Column, Statistics, Type};
use mrsql_storage::files::DataFile;
use rayon::prelude::*;

use super::file::ParquetFile;
use super::group::{self, Origin};
use super::prune;
use crate::packed::Packed;
use crate::read::late;
use crate::read::path_columns::Files;
use crate::read::source::{Excerpt, OpenRequest, Profile, Source};

pub(super) const FORMAT_NAME: &str = "parquet";

pub struct ParquetSource {
    files: Files,
    footers: Vec<ParquetFile>,
    profile: Profile,
    binary_as_text: bool,
}

/// Every file's columns, each in the type that holds its values in all of them.
fn union(footers: &[ParquetFile]) -> Result<Vec<(String, Type)>> {
    let mut columns: Vec<(String, Type)> = vec![];
    for footer in footers {
        for (at, (name, ty)) in footer.columns.iter().enumerate() {
            let in_place = columns
                .get(at)
                .is_some_and(|(known, _)| known == name)
                .then_some(at);
            let Some(at) =
                in_place.or_else(|| columns.iter().position(|(known, _)| same(known, name)))
            else {
                columns.push((name.clone(), ty.clone()));
                continue;
            };
            let known = &mut columns[at].1;
            let conflict = || {
                Error::data(
                    &footer.file.name,
                    format!("column \"{name}\" is {ty} here, and {known} in an earlier file"),
                )
            };
            *known = known
                .common(ty)
                .ok_or_else(|| conflict().with_hint("declare its type with columns => {...}"))?;
        }
    }
    Ok(columns)
}

fn footers(files: &Files, binary_as_text: bool) -> Result<Vec<ParquetFile>> {
    // The first bad file is the one to be named, whichever thread meets one first.
    let footers: Vec<_> = files
        .list
        .par_iter()
        .map(|file| ParquetFile::open(file, binary_as_text))
        .collect();
    footers.into_iter().collect()
}

impl ParquetSource {
    pub fn open(request: OpenRequest) -> Result<Self> {
        let OpenRequest {
            mut files,
            mut options,
            columns: declared,
            ..
        } = request;
        let (declared, binary_as_text) = (
            options.types("columns")?.or(declared),
            options.switch("binary_as_string")?.unwrap_or(false),
        );
        options.finish()?;
        let footers = footers(&files, binary_as_text)?;
        let rows = footers.iter().map(ParquetFile::rows).sum::<u64>() as f64;
        let describe = |(name, ty): (String, Type)| {
            let statistics = Statistics {
                table_rows: Some(rows),
                ..prune::statistics(&footers, &name, &ty)
            };
            Column::described(name, ty, None, statistics)
        };
        if footers.is_empty() && declared.is_none() {
            return Err(Error::data("", "it has no files to take columns from"));
        }
        let mut columns = declared
            .map_or_else(|| union(&footers), Ok)?
            .into_iter()
            .map(describe)
            .collect();
        files.complete(&mut columns)?;
        Ok(ParquetSource {
            files,
            footers,
            profile: Profile {
                columns,
                estimated_rows: rows,
                seekable: true,
                ..Profile::default()
            },
            binary_as_text,
        })
    }

    pub fn reopen(excerpt: &Packed) -> Result<Self> {
        let (files, profile, binary_as_text) = excerpt.unpack()?;
        Ok(ParquetSource {
            footers: footers(&files, binary_as_text)?,
            files,
            profile,
            binary_as_text,
        })
    }

    /// Where each of the scan's columns is in a file, if it is there.
    fn places(&self, scan: &Scan, file: usize) -> Vec<Option<usize>> {
        scan.columns
            .iter()
            .map(|(at, _)| {
                if self.files.gives(*at, file) {
                    None
                } else {
                    self.footers[file].position(self.profile.columns[*at].name(), *at)
                }
            })
            .collect()
    }
}

impl SplitSource for ParquetSource {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let pieces_of = |file: usize| {
            let (footer, places) = (&self.footers[file], self.places(scan, file));
            let row_bytes = footer.row_bytes(places.iter().flatten().copied());
            let piece = |rows: std::ops::Range<u64>| {
                Piece::new(
                    file,
                    rows.clone(),
                    ((rows.end - rows.start) as f64 * row_bytes) as usize,
                )
            };
            Ok(prune::candidate_rows(footer, scan, &places)?
                .into_iter()
                .map(piece)
                .collect())
        };
        let pieces = self
            .files
            .kept(scan)?
            .into_par_iter()
            .map(pieces_of)
            .collect::<Result<Vec<Vec<Piece>>>>()?
            .concat();
        let bytes = scan.plan(pieces.iter().map(|piece| piece.bytes).sum());
        // Each part of a row group reads its dictionaries again, so only a very large one is cut.
        let pieces = pieces
            .into_iter()
            .flat_map(|piece| piece.cut(4 * scan.context.sizes().split_bytes));
        Ok(Box::new(Split::pack(pieces, bytes).into_iter().map(Ok)))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        let origin = |(place, (at, column)): (Option<usize>, &(usize, Column))| match place {
            Some(field) => Ok(Origin::Field(field)),
            None => self
                .files
                .column(*at, piece.part, 1)
                .unwrap_or_else(|| Ok(nulls(column.ty(), 1)))
                .map(Origin::Constant),
        };
        let origins = self
            .places(scan, piece.part)
            .into_iter()
            .zip(scan.columns)
            .map(origin)
            .collect::<Result<_>>()?;
        group::read(&self.footers[piece.part], origins, piece.range, scan, emit)
    }

    fn tests(&self, scan: &Scan) -> Result<Option<Vec<Test>>> {
        late::tests(scan).map(Some)
    }

    fn smallest_glimpse(&self) -> u64 {
        4_096
    }
}

impl Source for ParquetSource {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt> {
        let (files, profile) = (self.files.only(parts)?, self.profile.clone());
        Excerpt::of_files(FORMAT_NAME, &(files, profile, self.binary_as_text))
    }

    fn files(&self) -> &[DataFile] {
        &self.files.list
    }
}
