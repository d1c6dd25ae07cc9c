//! One Arrow file or stream: its columns, and the values of its batches.

use std::collections::HashMap;

use arrow::array::{ArrayRef, AsArray, new_empty_array};
use arrow::datatypes::Field;
use arrow::ipc;
use arrow::ipc::reader::{read_dictionary, read_record_batch};
use mrsql_base::Result;
use mrsql_storage::files::{Bytes, DataFile};

use super::messages::{Contents, Message, problem};
use crate::read::leaves::map_leaves;
use crate::read::nanoseconds::Nanoseconds;
use crate::read::typed_files::{self, FileSchema};
use crate::read::uuids::uuids_as_text;

pub(super) struct ArrowFile {
    data: DataFile,
    contents: Contents,
    pub(super) schema: FileSchema,
    /// Going by the first batch, since only each batch's own header counts its rows.
    pub(super) estimated_rows: f64,
}

/// Some fields of one batch, as Arrow stores them.
pub(super) struct StoredBatch {
    pub(super) rows: usize,
    pub(super) columns: Vec<ArrayRef>,
}

fn guarded<T>(file: &DataFile, call: impl FnOnce() -> arrow::error::Result<T>) -> Result<T> {
    typed_files::guarded(file, "Arrow", call)
}

impl ArrowFile {
    pub(super) fn open(data: &DataFile) -> Result<ArrowFile> {
        let bytes = data.open()?;
        let contents = guarded(data, || Contents::of(&bytes))?;
        let estimated_rows = guarded(data, || estimate_rows(&contents, &bytes))?;

        // A field's type is found by simplifying no rows of it.
        let read_as = |_, field: &Field| {
            let no_rows = guarded(data, || Ok(new_empty_array(field.data_type())))?;
            let simplified = simplify(field, &no_rows, Nanoseconds::Truncate)?;
            Ok(simplified.data_type().clone())
        };
        let fields = contents.schema.fields().iter().map(AsRef::as_ref);
        Ok(ArrowFile {
            schema: FileSchema::new(data, fields, read_as)?,
            data: data.clone(),
            contents,
            estimated_rows,
        })
    }

    /// The stored size of each batch.
    pub(super) fn batch_sizes(&self) -> impl Iterator<Item = usize> {
        let batches = self.contents.batches.iter();
        batches.map(|bytes| (bytes.end - bytes.start) as usize)
    }

    pub(super) fn field(&self, field: usize) -> &Field {
        self.contents.schema.field(field)
    }

    /// A reader of these fields.
    pub(super) fn reader(&self, fields: Vec<usize>) -> Result<BatchReader<'_>> {
        Ok(BatchReader {
            file: self,
            bytes: self.data.open()?,
            fields,
            dictionaries: HashMap::new(),
            dictionaries_passed: 0,
        })
    }
}

/// Reads batches of one file, in rising order.
pub(super) struct BatchReader<'a> {
    file: &'a ArrowFile,
    bytes: Bytes,
    fields: Vec<usize>,
    /// The values of each dictionary, by its id.
    dictionaries: HashMap<i64, ArrayRef>,
    /// How many of the file's dictionary messages have been applied, or found not to be needed.
    dictionaries_passed: usize,
}

impl BatchReader<'_> {
    pub(super) fn read(&mut self, batch: usize) -> Result<StoredBatch> {
        let file = self.file;
        guarded(&file.data, || self.decode(batch))
    }

    fn decode(&mut self, batch: usize) -> arrow::error::Result<StoredBatch> {
        let contents = &self.file.contents;
        let message = Message::at(&self.bytes, contents.batches[batch].start)?;
        let header = message.header()?;
        let (layout, rows) = batch_layout(header)?;
        if self.fields.is_empty() {
            let columns = vec![];
            return Ok(StoredBatch { rows, columns });
        }
        self.load_dictionaries_for(batch)?;
        let decoded = read_record_batch(
            &message.read_body(&self.bytes)?,
            layout,
            contents.schema.clone(),
            &self.dictionaries,
            Some(&self.fields),
            &header.version(),
        )?;
        let columns = decoded.columns().to_vec();
        Ok(StoredBatch { rows, columns })
    }

    /// Applies the dictionary messages that a batch needs and that earlier batches did not.
    fn load_dictionaries_for(&mut self, batch: usize) -> arrow::error::Result<()> {
        let contents = &self.file.contents;
        while let Some(place) = contents.dictionaries.get(self.dictionaries_passed)
            && place.batches.start <= batch
        {
            self.dictionaries_passed += 1;
            if !place.batches.contains(&batch) {
                continue;
            }
            let message = Message::at(&self.bytes, place.start)?;
            let header = message.header()?;
            let layout = header.header_as_dictionary_batch();
            read_dictionary(
                &message.read_body(&self.bytes)?,
                layout.ok_or_else(|| problem("a dictionary is damaged"))?,
                &contents.schema,
                &mut self.dictionaries,
                &header.version(),
            )?;
        }
        Ok(())
    }
}

/// Where a batch's buffers are, and how many rows it has. A scan that only counts rows reads nothing more, so the count
/// is checked against that of the first column.
fn batch_layout(header: ipc::Message<'_>) -> arrow::error::Result<(ipc::RecordBatch<'_>, usize)> {
    let damaged = || problem("a batch is damaged");
    let layout = header.header_as_record_batch().ok_or_else(damaged)?;
    let first_column = layout.nodes().ok_or_else(damaged)?.iter().next();
    if first_column.is_some_and(|column| column.length() != layout.length()) {
        return Err(damaged());
    }
    let rows = usize::try_from(layout.length()).map_err(|_| damaged())?;
    Ok((layout, rows))
}

fn estimate_rows(contents: &Contents, bytes: &Bytes) -> arrow::error::Result<f64> {
    let Some(first) = contents.batches.first() else {
        return Ok(0.0);
    };
    let (_, rows) = batch_layout(Message::at(bytes, first.start)?.header()?)?;
    let sizes = contents.batches.iter().map(|bytes| bytes.end - bytes.start);
    let share_of_first = (first.end - first.start).max(1) as f64 / sizes.sum::<u64>().max(1) as f64;
    Ok(rows.max(1) as f64 / share_of_first)
}

/// A field's values without dictionaries or unusual layouts, with UUIDs as text and times in microseconds.
pub(super) fn simplify(
    field: &Field,
    values: &ArrayRef,
    nanoseconds: Nanoseconds,
) -> Result<ArrayRef> {
    map_leaves(field, values, &mut |field, leaf| {
        if field.extension_type_name() == Some("arrow.uuid")
            && let Some(uuids) = leaf.as_fixed_size_binary_opt()
        {
            return Ok(uuids_as_text(uuids));
        }
        nanoseconds.to_microseconds(leaf)
    })
}
