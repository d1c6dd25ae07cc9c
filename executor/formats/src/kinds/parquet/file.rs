//! One Parquet file, as its footer describes it.
//!
//! A *field* is a column as SQL sees it. It is stored as one or more *leaves*, which are flat: a struct of two members
//! has two. The rows are cut into *row groups*, and each group has one *chunk* of each leaf.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::{Field, Schema};
use mrsql_base::{Error, Result};
use mrsql_storage::files::DataFile;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataReader, ParquetStatisticsPolicy, RowGroupMetaData,
};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::bytes::ParquetBytes;
use super::logical_types::{Interpretation, Meaning, schema_to_decode};
use crate::read::leaves::map_leaves;
use crate::read::typed_files::{self, FileSchema};

/// No value takes less room than this once it is decoded, however well it is packed.
const LEAST_VALUE_BYTES: f64 = 8.0;

/// Keeps a damaged footer's sizes from overflowing the estimates.
const MOST_VALUE_BYTES: f64 = 1e9;

pub(super) struct ParquetFile {
    pub(super) data: DataFile,
    pub(super) footer: ArrowReaderMetadata,
    pub(super) schema: FileSchema,
    pub(super) leaves: Leaves,
    /// The row at which each row group starts, and then the number of rows.
    group_starts: Vec<u64>,
}

/// A file's stored columns.
pub(super) struct Leaves {
    meanings: Vec<Meaning>,
    /// The field that each belongs to. These never fall, since a field's leaves are neighbours.
    fields: Vec<usize>,
    interpretation: Interpretation,
}

impl Leaves {
    fn new(schema: &SchemaDescriptor, interpretation: Interpretation) -> Leaves {
        let meaning_of = |leaf: &ColumnDescPtr| Meaning::of(leaf.self_type());
        let field_of = |leaf| schema.get_column_root_idx(leaf);
        Leaves {
            meanings: schema.columns().iter().map(meaning_of).collect(),
            fields: (0..schema.num_columns()).map(field_of).collect(),
            interpretation,
        }
    }

    /// The leaves that a field is made of.
    pub(super) fn of(&self, field: usize) -> Range<usize> {
        let start = self.fields.partition_point(|owner| *owner < field);
        let end = self.fields.partition_point(|owner| *owner <= field);
        start..end
    }

    pub(super) fn meaning(&self, leaf: usize) -> Meaning {
        self.meanings[leaf]
    }

    /// What the library has decoded of a field, in the Arrow type that says what it means.
    pub(super) fn restore(&self, field: usize, decoded: &ArrayRef) -> Result<ArrayRef> {
        let mut meanings = self.meanings[self.of(field)].iter();
        let unlabelled = Field::new("", decoded.data_type().clone(), true);
        map_leaves(&unlabelled, decoded, &mut |_, values| {
            let meaning = meanings.next().unwrap_or(&Meaning::AsDecoded);
            meaning.restore(values, self.interpretation)
        })
    }
}

/// Runs a call of the Parquet library on a file that may be damaged.
pub(super) fn guarded<T>(
    file: &DataFile,
    call: impl FnOnce() -> parquet::errors::Result<T>,
) -> Result<T> {
    typed_files::guarded(file, "Parquet", call)
}

impl ParquetFile {
    pub(super) fn open(data: &DataFile, interpretation: Interpretation) -> Result<ParquetFile> {
        let bytes = ParquetBytes(data.open()?);
        let stored = guarded(data, || read_footer(&bytes))?;
        let leaves = Leaves::new(stored.file_metadata().schema_descr(), interpretation);
        let group_starts = group_starts(stored.row_groups())
            .ok_or_else(|| Error::data(&data.name, "its footer is damaged"))?;
        let footer = guarded(data, || {
            for_decoding(corrected(stored, &leaves)?, interpretation)
        })?;

        // A field's type is found by restoring no rows of it.
        let read_as = |index: usize, field: &Field| {
            let restored = leaves.restore(index, &new_empty_array(field.data_type()))?;
            Ok(restored.data_type().clone())
        };
        let fields = footer.schema().fields().iter().map(Arc::as_ref);
        Ok(ParquetFile {
            schema: FileSchema::new(data, fields, read_as)?,
            data: data.clone(),
            footer,
            leaves,
            group_starts,
        })
    }

    pub(super) fn rows(&self) -> u64 {
        self.group_starts[self.groups().len()]
    }

    pub(super) fn groups(&self) -> &[RowGroupMetaData] {
        self.footer.metadata().row_groups()
    }

    /// The rows of a row group, counted from the start of the file.
    pub(super) fn rows_of_group(&self, group: usize) -> Range<u64> {
        self.group_starts[group]..self.group_starts[group + 1]
    }

    /// The row group that a row is in.
    pub(super) fn group_of_row(&self, row: u64) -> usize {
        self.group_starts.partition_point(|start| *start <= row) - 1
    }

    /// About how large a row of these fields is once decoded, going by the first row group.
    pub(super) fn row_bytes(&self, fields: impl Iterator<Item = usize>) -> f64 {
        let Some(group) = self.groups().first() else {
            return 1.0;
        };
        let rows = group.num_rows().max(1) as f64;
        let mut total = 0.0;
        for leaf in fields.flat_map(|field| self.leaves.of(field)) {
            let stored = group.column(leaf).uncompressed_size() as f64 / rows;
            total += stored.clamp(LEAST_VALUE_BYTES, MOST_VALUE_BYTES);
        }
        f64::max(total, 1.0)
    }
}

/// Only the Parquet schema counts, so that a file reads the same whichever library wrote it.
fn reader_options() -> ArrowReaderOptions {
    ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll)
}

fn read_footer(bytes: &ParquetBytes) -> parquet::errors::Result<ParquetMetaData> {
    let options = reader_options().metadata_options().clone();
    let reader = ParquetMetaDataReader::new().with_metadata_options(Some(options));
    reader.parse_and_finish(bytes)
}

/// `None` if a count is negative, or the total overflows.
fn group_starts(groups: &[RowGroupMetaData]) -> Option<Vec<u64>> {
    let mut starts = vec![0];
    let mut total: u64 = 0;
    for group in groups {
        total = total.checked_add(u64::try_from(group.num_rows()).ok()?)?;
        starts.push(total);
    }
    Some(starts)
}

/// The footer as the library must see it: with disguised leaves as plain bytes, and with the true number of rows. Some
/// writers count rows only for each row group, and the library would then read none.
fn corrected(stored: ParquetMetaData, leaves: &Leaves) -> parquet::errors::Result<ParquetMetaData> {
    let file = stored.file_metadata();
    let counts = stored.row_groups().iter().map(RowGroupMetaData::num_rows);
    let rows = counts.fold(0, i64::saturating_add);
    let has_disguises = leaves.meanings.iter().any(|leaf| leaf.is_disguised());
    if rows == file.num_rows() && !has_disguises {
        return Ok(stored);
    }
    let schema = schema_to_decode(&file.schema_descr().root_schema_ptr())?;
    let file = FileMetaData::new(
        file.version(),
        rows,
        None,
        None,
        Arc::new(SchemaDescriptor::new(schema)),
        file.column_orders().cloned(),
    );
    let groups = stored.into_builder().take_row_groups();
    Ok(ParquetMetaData::new(file, groups))
}

/// The footer together with the Arrow type that each field is decoded to.
fn for_decoding(
    footer: ParquetMetaData,
    interpretation: Interpretation,
) -> parquet::errors::Result<ArrowReaderMetadata> {
    let usual = ArrowReaderMetadata::try_new(Arc::new(footer), reader_options())?;
    let mut leaves = usual.parquet_schema().columns().iter();
    let mut fields = vec![];
    for field in usual.schema().fields() {
        fields.push(interpretation.field_to_decode(field, &mut leaves));
    }
    let options = reader_options().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(usual.metadata().clone(), options)
}
