//! A batch as bytes: Arrow IPC, compressed with LZ4.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema};
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::Batch;

impl Batch {
    /// In the engine's own layouts, with nameless columns.
    pub fn into_arrow(self) -> Result<RecordBatch, ArrowError> {
        let fields: Vec<Field> = self
            .columns
            .iter()
            .map(|column| Field::new("", column.data_type().clone(), true))
            .collect();
        let rows = RecordBatchOptions::new().with_row_count(Some(self.rows));
        RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), self.columns, &rows)
    }
}

impl From<RecordBatch> for Batch {
    fn from(batch: RecordBatch) -> Batch {
        Batch::new(batch.columns().to_vec(), batch.num_rows())
    }
}

fn packed(batch: &Batch) -> Result<Vec<u8>, ArrowError> {
    let batch = batch.compact().into_arrow()?;
    let mut stream = StreamWriter::try_new(vec![], batch.schema_ref())?;
    stream.write(&batch)?;
    Ok(lz4_flex::compress_prepend_size(&stream.into_inner()?))
}

impl Serialize for Batch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&packed(self).map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Batch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Batch, D::Error> {
        let stream = lz4_flex::decompress_size_prepended(<&[u8]>::deserialize(deserializer)?)
            .map_err(de::Error::custom)?;
        let batch = StreamDecoder::new()
            .decode(&mut Buffer::from(stream))
            .map_err(de::Error::custom)?;
        batch
            .map(Batch::from)
            .ok_or_else(|| de::Error::custom("a batch is missing"))
    }
}
