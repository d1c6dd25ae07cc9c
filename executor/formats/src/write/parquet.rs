//! Rows as Parquet. Each row group is encoded on its own, and only appended by the file's writer.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{Field, Schema, SchemaRef};
use mrsql_base::{Error, Result};
use mrsql_column::interchange::{arrow_type, export};
use mrsql_column::key::{hashes, keys_of};
use mrsql_column::{Batch, indices, take};
use mrsql_planner::{self as planner, Column, Layout};
use mrsql_storage::files::Bytes;
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, TypePtr};

pub fn codec(name: &str) -> Result<Compression> {
    Ok(match name.to_lowercase().as_str() {
        "none" | "uncompressed" => Compression::UNCOMPRESSED,
        "snappy" => Compression::SNAPPY,
        "zstd" => Compression::ZSTD(Default::default()),
        "gzip" => Compression::GZIP(Default::default()),
        "brotli" => Compression::BROTLI(Default::default()),
        "lz4" | "lz4_raw" => Compression::LZ4_RAW,
        _ => {
            return Err(planner::Error::unknown(
                "compression",
                name,
                ["none", "snappy", "zstd", "gzip", "brotli", "lz4"],
            )
            .into());
        }
    })
}

pub struct ParquetEncoder {
    columns: Vec<Column>,
    arrow: SchemaRef,
    stored: TypePtr,
    codec: Compression,
}

/// Appends the row groups of a file with the same columns, without decoding them.
pub fn copy_row_groups<W: Write + Send>(
    from: &Bytes,
    to: &mut SerializedFileWriter<W>,
) -> parquet::errors::Result<()> {
    let from = &crate::parquet_bytes::ParquetBytes(from.clone());
    for group in ParquetMetaDataReader::new()
        .parse_and_finish(from)?
        .row_groups()
    {
        let mut copy = to.next_row_group()?;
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

fn refused(error: ParquetError) -> Error {
    Error::value(format!("the rows cannot be written as Parquet: {error}"))
}

/// Whether a column has few enough values for a dictionary to pay, going by the repeats in a sample.
fn repeats<'a>(parts: impl Iterator<Item = &'a ArrayRef>, rows: usize) -> Result<bool> {
    const SAMPLE: usize = 2_048;
    let (mut seen, mut sampled) = (HashSet::<u64, foldhash::fast::RandomState>::default(), 0);
    for part in parts {
        let chosen: Vec<u32> = (0..part.len())
            .step_by(rows.div_ceil(SAMPLE))
            .filter(|row| part.is_valid(*row))
            .map(|row| row as u32)
            .collect();
        sampled += chosen.len();
        seen.extend(hashes(
            &keys_of(&[take(part, &indices(chosen.clone()))?])?,
            chosen.len(),
        ));
    }
    Ok(5 * seen.len() < 4 * sampled)
}

impl ParquetEncoder {
    pub fn new(columns: &[Column], codec: Compression) -> Result<ParquetEncoder> {
        let mut names: Vec<String> = columns
            .iter()
            .map(|column| column.name().to_owned())
            .collect();
        planner::names::make_unique(&mut names, 1);
        if let Some(column) = columns
            .iter()
            .find(|column| column.ty().to_string().contains("INTERVAL"))
        {
            let error = Error::sql(format!(
                "column \"{column}\" is an interval, which Parquet cannot hold exactly"
            ));
            return Err(error.with_hint("write epoch(...) of it, or cast it to VARCHAR"));
        }
        let fields: Vec<Field> = names
            .into_iter()
            .zip(columns)
            .map(|(name, column)| Field::new(name, arrow_type(column.ty()), true))
            .collect();
        let arrow = Arc::new(Schema::new(fields));
        let stored = ArrowSchemaConverter::new()
            .with_coerce_types(true)
            .convert(&arrow)
            .map_err(refused)?
            .root_schema_ptr();
        Ok(ParquetEncoder {
            columns: columns.to_vec(),
            arrow,
            stored,
            codec,
        })
    }

    fn properties(&self) -> WriterPropertiesBuilder {
        WriterProperties::builder()
            .set_compression(self.codec)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_write_batch_size(8_192)
            .set_data_page_row_count_limit(65_536)
            .set_created_by(concat!("mrsql version ", env!("CARGO_PKG_VERSION")).to_owned())
    }

    pub fn file<W: Write + Send>(
        &self,
        out: W,
    ) -> parquet::errors::Result<SerializedFileWriter<W>> {
        SerializedFileWriter::new(out, self.stored.clone(), self.properties().build().into())
    }

    pub fn row_group(&self, batches: &[Batch]) -> Result<Vec<ArrowColumnChunk>> {
        let (mut properties, rows) = (
            self.properties(),
            batches.iter().map(|batch| batch.rows).sum(),
        );
        let parts = |at: usize| batches.iter().map(move |batch| &batch.columns[at]);
        for (at, (field, column)) in self.arrow.fields().iter().zip(&self.columns).enumerate() {
            if !matches!(column.ty().layout(), Layout::List | Layout::Struct)
                && !repeats(parts(at), rows)?
            {
                properties = properties.set_column_dictionary_enabled(
                    ColumnPath::new(vec![field.name().clone()]),
                    false,
                );
            }
        }
        let file = SerializedFileWriter::new(
            std::io::sink(),
            self.stored.clone(),
            properties.build().into(),
        )
        .map_err(refused)?;
        let writers = ArrowRowGroupWriterFactory::try_new(&file, self.arrow.clone())
            .and_then(|factory| factory.create_column_writers(0))
            .map_err(refused)?;
        let (mut writers, mut chunks) = (writers.into_iter(), vec![]);
        for (at, field) in self.arrow.fields().iter().enumerate() {
            let mut own = vec![];
            for part in parts(at) {
                let leaves =
                    compute_leaves(field, &export(part, field.data_type())?).map_err(refused)?;
                own.extend(writers.by_ref().take(leaves.len() - own.len()));
                own.iter_mut()
                    .zip(&leaves)
                    .try_for_each(|(writer, leaf)| writer.write(leaf))
                    .map_err(refused)?;
            }
            for writer in own {
                chunks.push(writer.close().map_err(refused)?);
            }
        }
        Ok(chunks)
    }
}
