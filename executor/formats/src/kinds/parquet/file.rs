//! One Parquet file: its footer, and its rows in the engine's layouts.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, TimeUnit};
use mrsql_base::{Error, Result};
use mrsql_column::interchange::sql_type;
use mrsql_planner::Type;
use mrsql_planner::names::{make_unique, same};
use mrsql_storage::files::DataFile;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type as Physical;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetStatisticsPolicy};

use super::bytes::ParquetBytes;

pub struct ParquetFile {
    pub file: DataFile,
    pub footer: ArrowReaderMetadata,
    pub columns: Vec<(String, Type)>,
    /// The row at which each row group starts, and then the number of rows.
    pub starts: Vec<u64>,
}

/// Runs a call of the Parquet library, which may also panic over a damaged file.
pub fn guarded<T, E: ToString>(
    file: &DataFile,
    call: impl FnOnce() -> std::result::Result<T, E>,
) -> Result<T> {
    let problem = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error
            .to_string()
            .rsplit("rror: ")
            .next()
            .unwrap_or_default()
            .to_owned(),
        Err(_) => "it is damaged".to_owned(),
    };
    Err(Error::data(
        &file.name,
        format!("cannot be read as Parquet: {problem}"),
    ))
}

/// The field in the Arrow type that is quickest to decode to, and that holds its every value.
fn decoded_as(
    field: &Field,
    physical: &mut impl Iterator<Item = Physical>,
    binary_as_text: bool,
) -> Field {
    let mut child = |field: &Arc<Field>| Arc::new(decoded_as(field, physical, binary_as_text));
    field.clone().with_data_type(match field.data_type() {
        DataType::List(element) => DataType::List(child(element)),
        DataType::Map(entries, sorted) => DataType::Map(child(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(child).collect()),
        leaf => match (leaf, physical.next()) {
            (DataType::Binary, _) if !binary_as_text => DataType::BinaryView,
            (DataType::Utf8 | DataType::Binary, _) => DataType::Utf8View,
            (DataType::Decimal128(precision, scale), Some(Physical::INT32 | Physical::INT64)) => {
                DataType::Decimal64(*precision, *scale)
            }
            // Nanoseconds would wrap around outside the years 1677 to 2262.
            (_, Some(Physical::INT96)) => DataType::Timestamp(TimeUnit::Microsecond, None),
            _ => leaf.clone(),
        },
    })
}

/// Some writers count rows only for each row group, and the library would then read none.
fn with_true_rows(metadata: &Arc<ParquetMetaData>) -> Arc<ParquetMetaData> {
    let (file, rows) = (
        metadata.file_metadata(),
        metadata
            .row_groups()
            .iter()
            .map(|group| group.num_rows())
            .fold(0, i64::saturating_add),
    );
    if rows == file.num_rows() {
        return metadata.clone();
    }
    let file = FileMetaData::new(
        file.version(),
        rows,
        None,
        None,
        file.schema_descr_ptr(),
        file.column_orders().cloned(),
    );
    ParquetMetaData::new(file, metadata.row_groups().to_vec()).into()
}

impl ParquetFile {
    pub fn open(file: &DataFile, binary_as_text: bool) -> Result<ParquetFile> {
        let (bytes, options) = (
            ParquetBytes(file.open()?),
            ArrowReaderOptions::new()
                .with_skip_arrow_metadata(true)
                .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll),
        );
        let footer = guarded(file, || {
            let plain = ArrowReaderMetadata::load(&bytes, options.clone())?;
            let mut physical = plain
                .parquet_schema()
                .columns()
                .iter()
                .map(|column| column.physical_type());
            let fields: Vec<Field> = plain
                .schema()
                .fields()
                .iter()
                .map(|field| decoded_as(field, &mut physical, binary_as_text))
                .collect();
            ArrowReaderMetadata::try_new(
                with_true_rows(plain.metadata()),
                options.with_schema(Arc::new(Schema::new(fields))),
            )
        })?;
        let column = |field: &Arc<Field>| match sql_type(field.data_type()) {
            Some(ty) => Ok((field.name().clone(), ty)),
            None => Err(Error::data(
                &file.name,
                format!(
                    "column \"{}\" has a type that mrsql lacks: {}",
                    field.name(),
                    field.data_type()
                ),
            )),
        };
        let mut columns = footer
            .schema()
            .fields()
            .iter()
            .map(column)
            .collect::<Result<Vec<_>>>()?;
        make_unique(columns.iter_mut().map(|(name, _)| name), 2);
        let mut starts = vec![0];
        for group in footer.metadata().row_groups() {
            let end = u64::try_from(group.num_rows())
                .ok()
                .and_then(|rows| rows.checked_add(starts[starts.len() - 1]));
            starts.push(end.ok_or_else(|| Error::data(&file.name, "its footer is damaged"))?);
        }
        Ok(ParquetFile {
            file: file.clone(),
            footer,
            columns,
            starts,
        })
    }

    pub fn rows(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    /// The column with this name, which is most likely at `usual`.
    pub fn position(&self, name: &str, usual: usize) -> Option<usize> {
        let is_named = |(own, _): &(String, Type)| same(own, name);
        if self.columns.get(usual).is_some_and(is_named) {
            Some(usual)
        } else {
            self.columns.iter().position(is_named)
        }
    }

    /// The stored columns that a field is made of.
    pub fn leaves(&self, field: usize) -> impl Iterator<Item = usize> {
        let schema = self.footer.parquet_schema();
        (field..schema.num_columns()).filter(move |leaf| schema.get_column_root_idx(*leaf) == field)
    }

    /// About how large a row of these fields is, once decoded.
    pub fn row_bytes(&self, fields: impl Iterator<Item = usize>) -> f64 {
        let Some(group) = self.footer.metadata().row_groups().first() else {
            return 1.0;
        };
        let stored = |leaf: usize| {
            group.column(leaf).uncompressed_size() as f64 / group.num_rows().max(1) as f64
        };
        fields
            .flat_map(|field| self.leaves(field))
            .map(|leaf| stored(leaf).clamp(8.0, 1e9))
            .sum::<f64>()
            .max(1.0)
    }
}
