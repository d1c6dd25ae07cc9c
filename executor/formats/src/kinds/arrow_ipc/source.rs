//! Arrow files as a table. A piece of it is a range of the batches of one file.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::scan::{Piece, Scan, Split, SplitSource, Splits};
use mrsql_column::{Batch, Emit, repeated};
use mrsql_planner::{Column, Statistics};
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};

use super::file::{ArrowFile, StoredBatch, simplify};
use crate::packed::Packed;
use crate::read::nanoseconds::Nanoseconds;
use crate::read::path_columns::Files;
use crate::read::source::{Excerpt, OpenRequest, Profile, Source};
use crate::read::typed_files::{Origin, open_each, union};

pub(super) struct ArrowSource {
    table: Table,
    /// Where the messages are in each of the table's files.
    opened: Vec<ArrowFile>,
}

/// What travels to another machine, which finds the messages again for itself.
#[derive(Serialize, Deserialize)]
struct Table {
    files: Files,
    profile: Profile,
    nanoseconds: Nanoseconds,
}

/// One of a scan's columns, in all the rows of a stored batch.
enum Values<'a> {
    OfEachRow(ArrayRef),
    Constant(&'a ArrayRef),
}

impl ArrowSource {
    pub(super) fn open(request: OpenRequest) -> Result<ArrowSource> {
        let mut options = request.options;
        let declared = options.types("columns")?.or(request.columns);
        let nanoseconds = Nanoseconds::from_options(&mut options)?;
        options.finish()?;

        let mut files = request.files;
        let opened = open_each(&files, ArrowFile::open)?;
        let stored = match declared {
            Some(declared) => declared,
            None => union(opened.iter().map(|file| &file.schema))?,
        };
        let estimated_rows = opened.iter().map(|file| file.estimated_rows).sum();
        let statistics = Statistics {
            table_rows: Some(estimated_rows),
            ..Statistics::default()
        };
        let described = |(name, ty)| Column::described(name, ty, None, statistics);
        let mut columns = stored.into_iter().map(described).collect();
        files.complete(&mut columns)?;

        let profile = Profile {
            columns,
            estimated_rows,
            ..Profile::default()
        };
        let table = Table {
            files,
            profile,
            nanoseconds,
        };
        Ok(ArrowSource { table, opened })
    }

    pub(super) fn reopen(excerpt: &Packed) -> Result<ArrowSource> {
        let table: Table = excerpt.unpack()?;
        let opened = open_each(&table.files, ArrowFile::open)?;
        Ok(ArrowSource { table, opened })
    }

    /// The scan's columns, in the engine's layouts.
    fn convert<'a>(
        &self,
        file: &ArrowFile,
        stored: StoredBatch,
        origins: &'a [Origin],
        scan: &Scan,
    ) -> Result<Vec<Values<'a>>> {
        let mut columns = vec![];
        let mut fields_taken = 0;
        for (origin, (_, column)) in origins.iter().zip(scan.columns) {
            let field = match origin {
                Origin::Field(field) => *field,
                Origin::Constant(value) => {
                    columns.push(Values::Constant(value));
                    continue;
                }
            };
            file.schema.check_readable_as(field, column)?;
            let values = &stored.columns[fields_taken];
            fields_taken += 1;
            let clock = &scan.context.clock;
            let converted = simplify(file.field(field), values, self.table.nanoseconds)
                .and_then(|values| file.schema.convert(&values, field, column, clock))
                .map_err(|error| file.schema.locate(error, column))?;
            columns.push(Values::OfEachRow(converted));
        }
        Ok(columns)
    }
}

/// A stored batch may have millions of rows. The engine gets them in batches of its own size.
fn emit_in_batches(columns: &[Values], rows: usize, scan: &Scan, emit: Emit) -> Result<()> {
    let batch_rows = scan.context.sizes().batch_rows;
    for start in (0..rows).step_by(batch_rows) {
        let count = batch_rows.min(rows - start);
        let slice_of = |column: &Values| match column {
            Values::OfEachRow(values) => Ok(values.slice(start, count)),
            Values::Constant(value) => repeated(value, count),
        };
        let slices = columns.iter().map(slice_of).collect::<Result<_>>()?;
        emit(Batch::new(slices, count))?;
    }
    Ok(())
}

impl SplitSource for ArrowSource {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let mut whole_files = vec![];
        for file in self.table.files.kept(scan)? {
            let batches = self.opened[file].batch_sizes().count() as u64;
            let bytes = self.opened[file].batch_sizes().sum();
            whole_files.push(Piece::new(file, 0..batches, bytes));
        }
        let split_bytes = scan.plan(whole_files.iter().map(|piece| piece.bytes).sum());
        let pieces = whole_files
            .into_iter()
            .flat_map(|piece| piece.cut(split_bytes));
        let splits = Split::pack(pieces, split_bytes);
        Ok(Box::new(splits.into_iter().map(Ok)))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        let Table { files, profile, .. } = &self.table;
        let file = &self.opened[piece.part];
        let origins = file
            .schema
            .origins(scan, &profile.columns, files, piece.part)?;
        let mut reader = file.reader(origins.iter().filter_map(Origin::field).collect())?;
        for batch in piece.range {
            let stored = reader.read(batch as usize)?;
            let rows = stored.rows;
            let columns = self.convert(file, stored, &origins, scan)?;
            emit_in_batches(&columns, rows, scan, emit)?;
        }
        Ok(())
    }
}

impl Source for ArrowSource {
    fn profile(&self) -> &Profile {
        &self.table.profile
    }

    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt> {
        let table = Table {
            files: self.table.files.only(parts)?,
            profile: self.table.profile.clone(),
            nanoseconds: self.table.nanoseconds,
        };
        Excerpt::of_files("arrow", &table)
    }

    fn files(&self) -> &[DataFile] {
        &self.table.files.list
    }
}
