//! Rows as Parquet row groups. Each is encoded and compressed on its own, so many tasks can work on one file.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{Field, Schema, SchemaRef};
use mrsql_base::memory::Sizes;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::cast::cast;
use mrsql_column::interchange::export;
use mrsql_column::key::{hashes, keys_of};
use mrsql_column::{Batch, indices, take};
use mrsql_planner::{self as planner, Column, Layout, Type};
use mrsql_storage::StagedFile;
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, TypePtr};

use super::logical_types::replaced;
use super::writer::ParquetWriter;
use crate::options::Options;
use crate::write::encoder::{Encoded, Encoder, FileRole, FileWriter, GroupSize};
use crate::write::fields::arrow_fields;

pub(super) const EXTENSIONS: &[&str] = &["parquet"];

/// DuckDB's size, which other readers are tuned to.
const DEFAULT_GROUP_ROWS: usize = 122_880;

/// How many rows of a column decide whether it gets a dictionary.
const SAMPLE_ROWS: usize = 2_048;

pub(super) struct ParquetEncoder<'a> {
    columns: &'a [Column],
    /// The same columns, in the types that they are stored in.
    stored_columns: Vec<Column>,
    clock: &'a Clock,
    arrow_schema: SchemaRef,
    parquet_schema: TypePtr,
    codec: Compression,
    group_rows: usize,
}

impl<'a> ParquetEncoder<'a> {
    pub(super) fn new(
        options: &mut Options,
        columns: &'a [Column],
        clock: &'a Clock,
    ) -> Result<Self> {
        let codec = match options.text("compression|codec")? {
            Some(name) => codec_named(&name)?,
            None => Compression::SNAPPY,
        };
        let group_rows = options.count("row_group_size")?;
        refuse_intervals(columns)?;
        let stored_columns: Vec<Column> = columns
            .iter()
            .map(|column| as_stored(column, clock))
            .collect();
        let arrow_schema = Arc::new(Schema::new(arrow_fields(&stored_columns)));
        let converter = ArrowSchemaConverter::new().with_coerce_types(true);
        let parquet_schema = converter.convert(&arrow_schema).map_err(refused)?;
        Ok(ParquetEncoder {
            columns,
            stored_columns,
            clock,
            arrow_schema,
            parquet_schema: parquet_schema.root_schema_ptr(),
            codec,
            group_rows: group_rows.unwrap_or(DEFAULT_GROUP_ROWS).max(1),
        })
    }

    /// Statistics are kept for row groups only. Those of pages take long to write and seldom spare a read.
    fn properties(&self) -> WriterPropertiesBuilder {
        WriterProperties::builder()
            .set_compression(self.codec)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_write_batch_size(8_192)
            .set_data_page_row_count_limit(65_536)
            .set_created_by(concat!("mrsql version ", env!("CARGO_PKG_VERSION")).to_owned())
    }

    /// The properties for one row group: a column gets no dictionary where its values there seldom repeat.
    fn properties_for(&self, batches: &[Batch]) -> Result<WriterProperties> {
        let mut properties = self.properties();
        for (index, field) in self.arrow_schema.fields().iter().enumerate() {
            let layout = self.columns[index].ty().layout();
            let is_nested = matches!(layout, Layout::List | Layout::Struct);
            if !is_nested && !repeats_often(batches, index)? {
                let path = ColumnPath::new(vec![field.name().clone()]);
                properties = properties.set_column_dictionary_enabled(path, false);
            }
        }
        Ok(properties.build())
    }

    /// One column of a batch, in the type that it is stored in.
    fn stored_values(&self, batch: &Batch, column: usize) -> Result<ArrayRef> {
        let from = self.columns[column].ty();
        let to = self.stored_columns[column].ty();
        cast(&batch.columns[column], from, to, self.clock)
    }

    /// A writer for each stored column. The library makes those only for a file, so it is given one that goes nowhere.
    fn column_writers(
        &self,
        properties: WriterProperties,
    ) -> parquet::errors::Result<Vec<ArrowColumnWriter>> {
        let schema = self.parquet_schema.clone();
        let no_file = SerializedFileWriter::new(io::sink(), schema, properties.into())?;
        let factory = ArrowRowGroupWriterFactory::try_new(&no_file, self.arrow_schema.clone())?;
        factory.create_column_writers(0)
    }
}

impl Encoder for ParquetEncoder<'_> {
    fn extensions(&self) -> Vec<&'static str> {
        EXTENSIONS.to_vec()
    }

    fn group_size(&self, sizes: &Sizes) -> GroupSize {
        GroupSize {
            rows: self.group_rows,
            bytes: sizes.task_bytes / 8,
        }
    }

    fn encode(&self, batches: &[Batch]) -> Result<Encoded> {
        let properties = self.properties_for(batches)?;
        let writers = self.column_writers(properties).map_err(refused)?;
        let mut writers = writers.into_iter();
        let mut chunks: Vec<ArrowColumnChunk> = vec![];
        for (index, field) in self.arrow_schema.fields().iter().enumerate() {
            let parts = batches.iter().map(|batch| self.stored_values(batch, index));
            chunks.extend(encode_field(field, parts, &mut writers)?);
        }
        Ok(Encoded::new(chunks))
    }

    /// A fragment is a whole file too, since its row groups cannot be found without a footer.
    fn create(&self, out: StagedFile, _role: FileRole) -> io::Result<Box<dyn FileWriter + '_>> {
        let schema = self.parquet_schema.clone();
        let writer = ParquetWriter::new(out, schema, self.properties().build())?;
        Ok(Box::new(writer))
    }
}

fn codec_named(name: &str) -> Result<Compression> {
    Ok(match name.to_lowercase().as_str() {
        "none" | "uncompressed" => Compression::UNCOMPRESSED,
        "snappy" => Compression::SNAPPY,
        "zstd" => Compression::ZSTD(Default::default()),
        "gzip" => Compression::GZIP(Default::default()),
        "brotli" => Compression::BROTLI(Default::default()),
        "lz4" | "lz4_raw" => Compression::LZ4_RAW,
        _ => {
            let known = ["none", "snappy", "zstd", "gzip", "brotli", "lz4"];
            return Err(planner::Error::unknown("compression", name, known).into());
        }
    })
}

/// Spark takes every stored timestamp of a `TIMESTAMP` column for an instant, so in its dialect that is what is stored.
fn as_stored(column: &Column, clock: &Clock) -> Column {
    if !clock.stores_instants {
        return column.clone();
    }
    let ty = replaced(column.ty(), &Type::Timestamp, &Type::TimestampTz);
    Column::new(column.name(), ty)
}

/// Parquet's `INTERVAL` has no sign, and counts milliseconds.
fn refuse_intervals(columns: &[Column]) -> Result<()> {
    let Some(column) = columns.iter().find(|column| has_interval(column.ty())) else {
        return Ok(());
    };
    let problem = format!("column \"{column}\" is an interval, which Parquet cannot hold exactly");
    Err(Error::sql(problem).with_hint("write epoch(...) of it, or cast it to VARCHAR"))
}

fn has_interval(ty: &Type) -> bool {
    match ty {
        Type::List(element) => has_interval(element),
        Type::Map(key, value) => has_interval(key) || has_interval(value),
        Type::Struct(fields) => fields.iter().any(|(_, field)| has_interval(field)),
        _ => *ty == Type::Interval,
    }
}

/// Encodes one column of a row group. A nested one is stored as several leaves, and takes a writer for each.
fn encode_field(
    field: &Field,
    parts: impl Iterator<Item = Result<ArrayRef>>,
    unused_writers: &mut impl Iterator<Item = ArrowColumnWriter>,
) -> Result<Vec<ArrowColumnChunk>> {
    let mut writers = vec![];
    for part in parts {
        let values = export(&part?, field.data_type())?;
        let leaves = compute_leaves(field, &values).map_err(refused)?;
        if writers.is_empty() {
            writers.extend(unused_writers.by_ref().take(leaves.len()));
        }
        for (writer, leaf) in writers.iter_mut().zip(&leaves) {
            writer.write(leaf).map_err(refused)?;
        }
    }
    let close = |writer: ArrowColumnWriter| writer.close().map_err(refused);
    writers.into_iter().map(close).collect()
}

/// Whether a dictionary pays for a column: more than one in five values of an even sample repeats an earlier one.
fn repeats_often(batches: &[Batch], column: usize) -> Result<bool> {
    let rows: usize = batches.iter().map(|batch| batch.rows).sum();
    let step = rows.div_ceil(SAMPLE_ROWS);
    let mut distinct = HashSet::<u64, foldhash::fast::RandomState>::default();
    let mut sampled = 0;
    for batch in batches {
        let values = &batch.columns[column];
        let candidates = (0..values.len() as u32).step_by(step);
        let chosen: Vec<u32> = candidates
            .filter(|row| values.is_valid(*row as usize))
            .collect();
        let count = chosen.len();
        let sample = take(values, &indices(chosen))?;
        distinct.extend(hashes(&keys_of(&[sample])?, count));
        sampled += count;
    }
    Ok(5 * distinct.len() < 4 * sampled)
}

fn refused(error: ParquetError) -> Error {
    Error::value(format!("the rows cannot be written as Parquet: {error}"))
}
