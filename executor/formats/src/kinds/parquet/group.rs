//! Reads rows of one row group, and gives those that pass the scan's tests.
//!
//! Each column has a [`Decoder`], and all move through the rows together, a batch at a time. A batch ends where any
//! column's page does, so that within a batch each column is in one page. A column is decoded only if a test or a
//! passing row needs it, and a page that no batch has needed is never even decompressed.

use std::ops::Range;

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result};
use mrsql_column::scan::Scan;
use mrsql_column::{Batch, Emit, nulls, repeated};
use mrsql_planner::Column;
use mrsql_storage::files::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use super::bytes::ParquetBytes;
use super::file::{ParquetFile, guarded};
use super::pages::Pages;
use crate::read::decoded::Decoded;
use crate::read::late::{LazyColumns, RowFilter};
use crate::read::typed_files::Origin;

/// Scans `rows`, which are counted from the start of the file and lie within one row group.
pub(super) fn read(
    file: &ParquetFile,
    origins: Vec<Origin>,
    rows: Range<u64>,
    scan: &Scan,
    emit: Emit,
) -> Result<()> {
    let mut cursor = Cursor::new(file, origins, rows.start, scan)?;
    let mut filter = RowFilter::new(&scan.tests);
    let mut rows_left = (rows.end - rows.start) as usize;
    while rows_left > 0 {
        let batch_rows = cursor.begin_batch(rows_left.min(scan.context.sizes().batch_rows))?;
        let selection = filter.select(&mut cursor, batch_rows)?;
        let passing = selection.count();
        let mut columns = Vec::with_capacity(scan.given.len());
        if passing > 0 {
            for column in &scan.given {
                columns.push(selection.gather(cursor.decoded(*column)?)?);
            }
        }
        // The engine counts the rows that it is given, and those dropped here were read all the same.
        scan.counters.map_input_rows.add(batch_rows - passing);
        emit(Batch::new(columns, passing))?;
        cursor.end_batch();
        rows_left -= batch_rows;
    }
    Ok(())
}

/// A place in a row group, and the batch of rows that starts there.
struct Cursor<'a> {
    file: &'a ParquetFile,
    scan: &'a Scan<'a>,
    /// For each of the scan's columns.
    decoders: Vec<Decoder>,
    batch_rows: usize,
    /// The columns that have been decoded for this batch.
    decoded: Vec<Option<Decoded>>,
}

/// How the values of one column are had.
enum Decoder {
    /// By our own decoding, which can skip rows and keeps dictionary codes.
    Pages(Box<Pages>),
    /// From the library, which reads any kind of column but decodes every row.
    Library(LibraryColumn),
    /// Every row has this one value.
    Constant(ArrayRef),
}

struct LibraryColumn {
    reader: ParquetRecordBatchReader,
    field: usize,
    /// What the cursor has not yet passed of the library's last batch.
    pending: ArrayRef,
}

/// Where in a file the decoders begin.
struct Start<'a> {
    file: &'a ParquetFile,
    bytes: Bytes,
    group: usize,
    /// How many of the group's rows are passed over.
    skipped_rows: usize,
    batch_rows: usize,
}

impl Start<'_> {
    fn decoder(&self, field: usize, column: &Column) -> Result<Decoder> {
        self.file.schema.check_readable_as(field, column)?;
        guarded(&self.file.data, || {
            if let Some(pages) = self.pages(field, column)? {
                return Ok(Decoder::Pages(Box::new(pages)));
            }
            Ok(Decoder::Library(LibraryColumn {
                reader: self.library_reader(field)?,
                field,
                pending: nulls(column.ty(), 0),
            }))
        })
    }

    /// The file up to the end of a field's chunks, which tells a remote file how far to fetch ahead.
    fn bytes_of(&self, field: usize) -> ParquetBytes {
        let group = &self.file.groups()[self.group];
        let mut end = 0;
        for leaf in self.file.leaves.of(field) {
            let (start, length) = group.column(leaf).byte_range();
            end = end.max(start + length);
        }
        ParquetBytes(self.bytes.within(0..end))
    }

    /// Our own decoder, if it can read the field and the values need no cast.
    fn pages(&self, field: usize, column: &Column) -> parquet::errors::Result<Option<Pages>> {
        let Some(leaf) = self.file.leaves.of(field).next() else {
            return Ok(None);
        };
        let group = &self.file.groups()[self.group];
        let chunk = group.column(leaf);
        let arrow_type = self.file.footer.schema().field(field).data_type();
        let needs_cast = !self.file.schema.type_of(field).fits_unchanged(column.ty());
        if needs_cast || !Pages::can_read(chunk, arrow_type) {
            return Ok(None);
        }
        let mut pages = Pages::new(self.bytes_of(field), chunk, group.num_rows() as usize)?;
        let mut rows_to_skip = self.skipped_rows;
        while rows_to_skip > 0 {
            let rows = pages.rows_ready()?.min(rows_to_skip);
            pages.skip(rows);
            rows_to_skip -= rows;
        }
        Ok(Some(pages))
    }

    fn library_reader(&self, field: usize) -> parquet::errors::Result<ParquetRecordBatchReader> {
        let footer = self.file.footer.clone();
        let only_this_field = ProjectionMask::roots(footer.parquet_schema(), [field]);
        let mut builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.bytes_of(field), footer)
                .with_projection(only_this_field)
                .with_row_groups(vec![self.group])
                .with_batch_size(self.batch_rows);
        if self.skipped_rows > 0 {
            builder = builder.with_offset(self.skipped_rows);
        }
        builder.build()
    }
}

impl LibraryColumn {
    /// How many rows can be had at once. It decodes more if none is pending.
    fn rows_ready(&mut self, file: &ParquetFile, column: &Column, scan: &Scan) -> Result<usize> {
        if self.pending.is_empty() {
            let batch = next_values(&mut self.reader, file)?;
            let converted = file.leaves.restore(self.field, &batch).and_then(|values| {
                let clock = &scan.context.clock;
                file.schema.convert(&values, self.field, column, clock)
            });
            self.pending = converted.map_err(|error| file.schema.locate(error, column))?;
        }
        Ok(self.pending.len())
    }
}

/// The next values from a reader of one field. There must be some.
fn next_values(reader: &mut ParquetRecordBatchReader, file: &ParquetFile) -> Result<ArrayRef> {
    match guarded(&file.data, || Ok(reader.next().transpose()?))? {
        Some(batch) if batch.num_rows() > 0 => Ok(batch.column(0).clone()),
        _ => Err(Error::data(
            &file.data.name,
            "it has fewer rows than its footer says",
        )),
    }
}

impl<'a> Cursor<'a> {
    fn new(
        file: &'a ParquetFile,
        origins: Vec<Origin>,
        first_row: u64,
        scan: &'a Scan,
    ) -> Result<Cursor<'a>> {
        let group = file.group_of_row(first_row);
        let start = Start {
            file,
            bytes: file.data.open()?,
            group,
            skipped_rows: (first_row - file.rows_of_group(group).start) as usize,
            batch_rows: scan.context.sizes().batch_rows,
        };
        let mut decoders = vec![];
        for (origin, (_, column)) in origins.into_iter().zip(scan.columns) {
            decoders.push(match origin {
                Origin::Field(field) => start.decoder(field, column)?,
                Origin::Constant(value) => Decoder::Constant(value),
            });
        }
        Ok(Cursor {
            file,
            scan,
            decoded: decoders.iter().map(|_| None).collect(),
            decoders,
            batch_rows: 0,
        })
    }

    /// Begins the longest batch, up to so many rows, that every column can give at once. Returns its length.
    fn begin_batch(&mut self, most_rows: usize) -> Result<usize> {
        self.batch_rows = most_rows;
        for (decoder, (_, column)) in self.decoders.iter_mut().zip(self.scan.columns) {
            let ready = match decoder {
                Decoder::Pages(pages) => guarded(&self.file.data, || pages.rows_ready())?,
                Decoder::Library(library) => library.rows_ready(self.file, column, self.scan)?,
                Decoder::Constant(_) => most_rows,
            };
            self.batch_rows = self.batch_rows.min(ready);
        }
        Ok(self.batch_rows)
    }

    /// Moves every column past the batch.
    fn end_batch(&mut self) {
        let rows = self.batch_rows;
        for (decoder, decoded) in self.decoders.iter_mut().zip(&mut self.decoded) {
            let was_decoded = decoded.take().is_some();
            match decoder {
                Decoder::Pages(pages) if !was_decoded => pages.skip(rows),
                Decoder::Library(LibraryColumn { pending, .. }) => {
                    *pending = pending.slice(rows, pending.len() - rows);
                }
                Decoder::Pages(_) | Decoder::Constant(_) => {}
            }
        }
    }

    fn decode(&mut self, column: usize) -> Result<Decoded> {
        let rows = self.batch_rows;
        match &mut self.decoders[column] {
            Decoder::Pages(pages) => guarded(&self.file.data, || pages.read(rows)),
            Decoder::Library(library) => Ok(Decoded::Plain(library.pending.slice(0, rows))),
            Decoder::Constant(value) => Ok(Decoded::Plain(repeated(value, rows)?)),
        }
    }
}

impl LazyColumns for Cursor<'_> {
    fn dictionary_size(&self, column: usize) -> Option<usize> {
        match &self.decoders[column] {
            Decoder::Pages(pages) => pages.dictionary_size(),
            Decoder::Library(_) | Decoder::Constant(_) => None,
        }
    }

    fn decoded(&mut self, column: usize) -> Result<&Decoded> {
        let decoded = match self.decoded[column].take() {
            Some(earlier) => earlier,
            None => self.decode(column)?,
        };
        Ok(self.decoded[column].insert(decoded))
    }
}
