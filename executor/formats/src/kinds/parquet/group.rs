//! Reads rows of one row group, a stretch at a time.

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result};
use mrsql_column::cast::cast;
use mrsql_column::interchange::import;
use mrsql_column::scan::Scan;
use mrsql_column::{Batch, Emit, repeated};
use mrsql_planner::Column;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use super::bytes::ParquetBytes;
use super::file::{ParquetFile, guarded};
use super::pages::Pages;
use crate::read::late::{LateColumns, Stretch, Tester};

/// Where one of a scan's columns is, for one file.
pub enum Origin {
    Field(usize),
    /// One value for every row.
    Constant(ArrayRef),
}

enum Decoder {
    Pages(Box<Pages>),
    /// With what is left of its last batch.
    Library(ParquetRecordBatchReader, usize, Option<ArrayRef>),
    Constant(ArrayRef),
}

struct Group<'a> {
    file: &'a ParquetFile,
    scan: &'a Scan<'a>,
    decoders: Vec<Decoder>,
    /// The length of the current stretch, and the columns that have been decoded for it.
    rows: usize,
    stretches: Vec<Option<Stretch>>,
}

/// `rows` are counted from the start of the file, and lie within one row group.
pub fn read(
    file: &ParquetFile,
    origins: Vec<Origin>,
    rows: std::ops::Range<u64>,
    scan: &Scan,
    emit: Emit,
) -> Result<()> {
    let (number, bytes, batch_rows) = (
        file.starts.partition_point(|start| *start <= rows.start) - 1,
        file.file.open()?,
        scan.context.sizes().batch_rows,
    );
    let (metadata, before) = (
        file.footer.metadata().row_group(number),
        (rows.start - file.starts[number]) as usize,
    );
    let decoder = |(origin, (_, column)): (Origin, &(usize, Column))| {
        let field = match origin {
            Origin::Constant(value) => return Ok(Decoder::Constant(value)),
            Origin::Field(field) => field,
        };
        let (chunk, ty) = (
            file.leaves(field).next().map(|leaf| metadata.column(leaf)),
            &file.columns[field].1,
        );
        if !ty.casts_to(column.ty())
            || (column.ty().is_integer() && (ty.is_float() || ty.scale() > 0))
        {
            return Err(Error::data(
                &file.file.name,
                format!(
                    "column \"{column}\" holds {ty}, and is declared as {}",
                    column.ty()
                ),
            ));
        }
        guarded(&file.file, || {
            let ends = file
                .leaves(field)
                .map(|leaf| metadata.column(leaf).byte_range());
            let bytes = ParquetBytes(
                bytes.within(
                    0..ends
                        .map(|(start, length)| start + length)
                        .max()
                        .unwrap_or(0),
                ),
            );
            match chunk.filter(|chunk| {
                Pages::can_read(chunk, file.footer.schema().field(field).data_type())
            }) {
                Some(chunk) if ty.fits_unchanged(column.ty()) => {
                    let (mut pages, mut passed) =
                        (Pages::new(bytes, chunk, metadata.num_rows() as usize)?, 0);
                    while passed < before {
                        let rows = pages.ready()?.min(before - passed);
                        pages.skip(rows);
                        passed += rows;
                    }
                    Ok(Decoder::Pages(pages.into()))
                }
                _ => {
                    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
                        bytes,
                        file.footer.clone(),
                    )
                    .with_projection(ProjectionMask::roots(file.footer.parquet_schema(), [field]))
                    .with_row_groups(vec![number])
                    .with_batch_size(batch_rows);
                    if before > 0 {
                        builder.with_offset(before)
                    } else {
                        builder
                    }
                    .build()
                    .map(|reader| Decoder::Library(reader, field, None))
                }
            }
        })
    };
    let decoders: Vec<Decoder> = origins
        .into_iter()
        .zip(scan.columns)
        .map(decoder)
        .collect::<Result<_>>()?;
    let mut group = Group {
        file,
        scan,
        stretches: decoders.iter().map(|_| None).collect(),
        decoders,
        rows: 0,
    };
    let (mut tester, mut left) = (Tester::new(&scan.tests), (rows.end - rows.start) as usize);
    while left > 0 {
        group.start(left.min(batch_rows))?;
        let all = group.rows;
        let passing = tester.passing(&mut group, all)?;
        let rows = passing.as_ref().map_or(all, |passing| passing.len());
        let columns = scan
            .given
            .iter()
            .filter(|_| rows > 0)
            .map(|at| group.stretch(*at)?.column(passing.as_ref()));
        scan.counters.map_input_rows.add(all - rows);
        emit(Batch::new(columns.collect::<Result<_>>()?, rows))?;
        left -= group.end();
    }
    Ok(())
}

impl Group<'_> {
    /// Begins the longest stretch, up to so many rows, that no column has a page boundary in.
    fn start(&mut self, most: usize) -> Result<()> {
        let file = &self.file.file;
        self.rows = most;
        for (decoder, (_, column)) in self.decoders.iter_mut().zip(self.scan.columns) {
            self.rows = self.rows.min(match decoder {
                Decoder::Pages(pages) => guarded(file, || pages.ready())?,
                Decoder::Constant(_) => most,
                Decoder::Library(_, _, Some(rest)) if !rest.is_empty() => rest.len(),
                Decoder::Library(reader, field, rest) => {
                    let batch = guarded(file, || reader.next().transpose())?
                        .filter(|batch| batch.num_rows() > 0);
                    let (batch, ty) = (
                        batch.ok_or_else(|| {
                            Error::data(&file.name, "it has fewer rows than its footer says")
                        })?,
                        &self.file.columns[*field].1,
                    );
                    let values = import(batch.column(0), ty).and_then(|values| {
                        cast(&values, ty, column.ty(), &self.scan.context.clock)
                    });
                    rest.insert(values.map_err(|error| {
                        Error::data(&file.name, format!("column \"{column}\": {error}"))
                    })?)
                    .len()
                }
            });
        }
        Ok(())
    }

    /// Moves every column past the stretch, and gives its length.
    fn end(&mut self) -> usize {
        for (decoder, stretch) in self.decoders.iter_mut().zip(&mut self.stretches) {
            match (decoder, stretch.take()) {
                (Decoder::Pages(pages), None) => pages.skip(self.rows),
                (Decoder::Library(_, _, Some(rest)), _) => {
                    *rest = rest.slice(self.rows, rest.len() - self.rows)
                }
                _ => {}
            }
        }
        self.rows
    }
}

impl LateColumns for Group<'_> {
    fn dictionary_size(&self, column: usize) -> Option<usize> {
        if let Decoder::Pages(pages) = &self.decoders[column] {
            pages.dictionary_size()
        } else {
            None
        }
    }

    fn stretch(&mut self, column: usize) -> Result<&Stretch> {
        let stretch = match (self.stretches[column].take(), &mut self.decoders[column]) {
            (Some(known), _) => known,
            (_, Decoder::Pages(pages)) => guarded(&self.file.file, || pages.next(self.rows))?,
            (_, Decoder::Constant(value)) => Stretch::Values(repeated(value, self.rows)?),
            (_, Decoder::Library(_, _, rest)) => Stretch::Values(
                rest.as_ref()
                    .ok_or_else(|| Error::internal("a column is not ready"))?
                    .slice(0, self.rows),
            ),
        };
        Ok(self.stretches[column].insert(stretch))
    }
}
