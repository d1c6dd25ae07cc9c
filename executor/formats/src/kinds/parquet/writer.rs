//! Appends finished row groups to a Parquet file, and ends it with a footer that older readers accept.
//!
//! A footer says in what order each column's bounds are. For floating-point columns the library always names the
//! IEEE 754 total order, a recent addition to the format, and Polars 1.33 and DataFusion 50 refuse the whole file over
//! it. So the footer is changed to name the older, type-defined order, and the bounds are made to keep its rules.

use std::io::{self, BufWriter, Write};
use std::ops::Neg;

use mrsql_base::{Error, Result};
use mrsql_storage::StagedFile;
use mrsql_storage::files::DataFile;
use parquet::arrow::arrow_writer::ArrowColumnChunk;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::TypePtr;

use super::bytes::ParquetBytes;
use crate::write::encoder::{Encoded, FileWriter};

const WRITE_BUFFER_BYTES: usize = 1 << 18;

/// A column's order in Thrift's compact encoding: a union whose first member is set, or its second.
const TYPE_DEFINED_ORDER: [u8; 3] = [0x1c, 0, 0];
const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];

/// What follows the orders, which are the footer's last field: the byte that ends it, its length, and `PAR1`.
const BYTES_AFTER_ORDERS: usize = 1 + 4 + 4;

/// A Parquet file that is being written.
pub(super) struct ParquetWriter {
    file: SerializedFileWriter<Outlet>,
}

/// Where the library writes. Row groups pass through, and the footer is held back to be changed.
struct Outlet {
    out: BufWriter<StagedFile>,
    footer: Option<Vec<u8>>,
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.footer {
            Some(footer) => footer.write(bytes),
            None => self.out.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl ParquetWriter {
    pub(super) fn new(
        out: StagedFile,
        schema: TypePtr,
        properties: WriterProperties,
    ) -> io::Result<ParquetWriter> {
        let outlet = Outlet {
            out: BufWriter::with_capacity(WRITE_BUFFER_BYTES, out),
            footer: None,
        };
        let file = SerializedFileWriter::new(outlet, schema, properties.into());
        Ok(ParquetWriter {
            file: file.map_err(io_error)?,
        })
    }

    fn append_row_group(&mut self, chunks: Vec<ArrowColumnChunk>) -> parquet::errors::Result<()> {
        let mut group = self.file.next_row_group()?;
        for mut chunk in chunks {
            use_type_defined_bounds(&mut chunk.close_mut().metadata)?;
            chunk.append_to_row_group(&mut group)?;
        }
        group.close()?;
        Ok(())
    }

    /// Appends the row groups of a file with the same columns, without decoding them.
    fn copy_row_groups(&mut self, from: &ParquetBytes) -> parquet::errors::Result<()> {
        let footer = ParquetMetaDataReader::new().parse_and_finish(from)?;
        for group in footer.row_groups() {
            let mut copy = self.file.next_row_group()?;
            for chunk in group.columns() {
                let closed = ColumnCloseResult {
                    bytes_written: chunk.compressed_size() as u64,
                    rows_written: group.num_rows() as u64,
                    metadata: chunk.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                copy.append_column(from, closed)?;
            }
            copy.close()?;
        }
        Ok(())
    }
}

impl FileWriter for ParquetWriter {
    fn append(&mut self, group: Encoded) -> io::Result<()> {
        self.append_row_group(group.into_inner()?).map_err(io_error)
    }

    fn append_fragment(&mut self, fragment: &DataFile) -> Result<()> {
        let copied = self.copy_row_groups(&ParquetBytes(fragment.open()?));
        copied.map_err(io_error).map_err(Error::io(&fragment.name))
    }

    fn size(&self) -> u64 {
        self.file.bytes_written() as u64
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let columns = self.file.schema_descr().num_columns();
        self.file.inner_mut().footer = Some(vec![]);
        let Outlet { mut out, footer } = self.file.into_inner().map_err(io_error)?;

        let mut footer = footer.unwrap_or_default();
        name_type_defined_orders(&mut footer, columns)?;
        out.write_all(&footer)?;
        out.into_inner()?.finish()
    }
}

/// Changes each column's order in the end of a file. Both orders take the same room, so nothing else moves.
fn name_type_defined_orders(file_end: &mut [u8], columns: usize) -> io::Result<()> {
    let unexpected = || io::Error::other("the Parquet footer does not end with its column orders");
    let length = columns * TYPE_DEFINED_ORDER.len();
    let start = file_end.len().checked_sub(length + BYTES_AFTER_ORDERS);
    let start = start.ok_or_else(unexpected)?;
    let (orders, _) = file_end[start..start + length].as_chunks_mut();
    for order in orders {
        if *order != TOTAL_ORDER && *order != TYPE_DEFINED_ORDER {
            return Err(unexpected());
        }
        *order = TYPE_DEFINED_ORDER;
    }
    Ok(())
}

fn use_type_defined_bounds(chunk: &mut ColumnChunkMetaData) -> parquet::errors::Result<()> {
    let statistics = match chunk.statistics() {
        Some(Statistics::Float(floats)) => Statistics::Float(type_defined_bounds(floats)),
        Some(Statistics::Double(doubles)) => Statistics::Double(type_defined_bounds(doubles)),
        _ => return Ok(()),
    };
    let builder = chunk.clone().into_builder();
    *chunk = builder.set_statistics(statistics).build()?;
    Ok(())
}

/// Bounds that every reader prunes rightly by.
///
/// Readers differ on whether the two zeros are equal, so a lower bound of zero is -0.0 and an upper one is +0.0. They
/// also differ on where NaN sorts, so a chunk that holds one has no bounds at all.
fn type_defined_bounds<T>(total: &ValueStatistics<T>) -> ValueStatistics<T>
where
    T: Copy + Default + PartialEq + Neg<Output = T>,
{
    let zero = T::default();
    let mut least = total.min_opt().copied();
    let mut greatest = total.max_opt().copied();
    if least == Some(zero) {
        least = Some(-zero);
    }
    if greatest == Some(zero) {
        greatest = Some(zero);
    }
    if total.nan_count_opt() != Some(0) {
        least = None;
        greatest = None;
    }
    ValueStatistics::new(least, greatest, None, total.null_count_opt(), false)
}

/// The library wraps a failure of the file in its own error. Unwrapped, a full disk is reported as such.
fn io_error(error: ParquetError) -> io::Error {
    let ParquetError::External(cause) = error else {
        return io::Error::other(error);
    };
    match cause.downcast() {
        Ok(failure) => *failure,
        Err(other) => io::Error::other(other),
    }
}
