//! Batches as Arrow IPC messages, in the engine's own layouts.
//!
//! A [`BatchWriter`] stores each batch as:
//!
//! ```text
//! length | padding | the message, perhaps compressed | checksum | padding
//! ```
//!
//! The padding keeps every message aligned, so its columns can be used without being copied.

use std::io;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::ipc::reader::{FileDecoder, StreamDecoder};
use arrow::ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow::ipc::{Block, MetadataVersion};
use mrsql_base::{Codec, Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::compression::{compress, decompress};
use super::frames::{length_prefix, seal, unseal};
use crate::batch::Batch;

/// Arrow reads a buffer in place if it starts at a multiple of this.
const ALIGNMENT: usize = 16;

/// The length of what follows, padded to the alignment.
const HEADER_BYTES: usize = ALIGNMENT;

const VERSION: MetadataVersion = MetadataVersion::V5;

impl Batch {
    /// The layouts of the columns, which have no names here.
    pub fn schema(&self) -> SchemaRef {
        let field = |column: &ArrayRef| Field::new("", column.data_type().clone(), true);
        let fields: Vec<Field> = self.columns.iter().map(field).collect();
        Arc::new(Schema::new(fields))
    }

    /// The same columns as Arrow's kind of batch, with that [`schema`](Batch::schema).
    pub fn into_arrow(self) -> std::result::Result<RecordBatch, ArrowError> {
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        RecordBatch::try_new_with_options(self.schema(), self.columns, &options)
    }
}

impl From<RecordBatch> for Batch {
    fn from(batch: RecordBatch) -> Batch {
        Batch::new(batch.columns().to_vec(), batch.num_rows())
    }
}

/// Turns batches of one schema into bytes. Whoever reads them must still have that schema.
pub struct BatchWriter {
    stream: StreamWriter<Vec<u8>>,
    codec: Codec,
}

impl BatchWriter {
    /// A writer for batches with this [`Batch::schema`].
    pub fn new(schema: &Schema, codec: Codec) -> Result<BatchWriter> {
        let stream = start_stream(schema)?;
        Ok(BatchWriter { stream, codec })
    }

    /// Appends a batch to `out`, which holds nothing but what such writers have appended.
    pub fn append(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        // This drops the schema's message, or that of the batch before.
        self.stream.get_mut().clear();
        write_message(&mut self.stream, batch)?;

        let header_start = out.len();
        let body_start = header_start + HEADER_BYTES;
        out.resize(body_start, 0);
        compress(self.codec, self.stream.get_ref(), out).map_err(Error::internal)?;
        seal(out, body_start);

        let length = length_prefix(out.len() - body_start)
            .map_err(|too_long| Error::resources(too_long.to_string()))?;
        out[header_start..][..length.len()].copy_from_slice(&length);
        out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
        Ok(())
    }
}

/// Reads batches that a [`BatchWriter`] appended one after the other.
pub fn read_batches(mut bytes: Buffer, schema: &SchemaRef, codec: Codec) -> io::Result<Vec<Batch>> {
    let decoder = FileDecoder::new(schema.clone(), VERSION);
    let mut batches = vec![];
    while let Some(length) = bytes.first_chunk() {
        let end = HEADER_BYTES + u32::from_le_bytes(*length) as usize;
        let sealed = bytes.get(HEADER_BYTES..end).ok_or_else(damaged)?;
        let body_length = unseal(sealed).ok_or_else(damaged)?.len();
        let message = decompress(codec, bytes.slice_with_length(HEADER_BYTES, body_length))?;
        batches.push(read_message(&decoder, &message)?);
        bytes = bytes.slice(end.next_multiple_of(ALIGNMENT).min(bytes.len()));
    }
    Ok(batches)
}

fn damaged() -> io::Error {
    io::Error::other("spilled data was damaged on disk")
}

/// A stream that holds the schema's message so far.
fn start_stream(schema: &Schema) -> Result<StreamWriter<Vec<u8>>> {
    let options = IpcWriteOptions::try_new(ALIGNMENT, false, VERSION)?;
    Ok(StreamWriter::try_new_with_options(vec![], schema, options)?)
}

/// Arrow writes all of a text column's buffers, however little of them it uses, so the batch is
/// compacted first.
fn write_message(stream: &mut StreamWriter<Vec<u8>>, batch: &Batch) -> Result<()> {
    Ok(stream.write(&batch.compact().into_arrow()?)?)
}

/// A message is four bytes of a marker, four with the length of its metadata, that metadata, and
/// then the columns' buffers. The decoder wants to be told where those begin.
fn read_message(decoder: &FileDecoder, message: &Buffer) -> io::Result<Batch> {
    let [_marker, metadata_length, ..] = message.as_chunks().0 else {
        return Err(damaged());
    };
    let buffers_start = 8 + i32::from_le_bytes(*metadata_length);
    let buffers_length = message.len() as i64 - i64::from(buffers_start);
    let block = Block::new(0, buffers_start, buffers_length);
    let batch = decoder
        .read_record_batch(&block, message)
        .map_err(io::Error::other)?;
    batch.map(Batch::from).ok_or_else(damaged)
}

/// A whole IPC stream of one batch, compressed with LZ4.
fn pack_with_schema(batch: &Batch) -> Result<Vec<u8>> {
    let mut stream = start_stream(&batch.schema())?;
    write_message(&mut stream, batch)?;
    let mut packed = vec![];
    compress(Codec::Lz4, &stream.into_inner()?, &mut packed).map_err(Error::internal)?;
    Ok(packed)
}

fn unpack_with_schema(packed: &[u8]) -> Result<Batch> {
    let mut stream = decompress(Codec::Lz4, packed.into()).map_err(Error::internal)?;
    match StreamDecoder::new().decode(&mut stream)? {
        Some(batch) => Ok(batch.into()),
        None => Err(Error::internal("a batch is missing")),
    }
}

impl Serialize for Batch {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let packed = pack_with_schema(self).map_err(ser::Error::custom)?;
        serializer.serialize_bytes(&packed)
    }
}

impl<'de> Deserialize<'de> for Batch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Batch, D::Error> {
        let packed = <&[u8]>::deserialize(deserializer)?;
        unpack_with_schema(packed).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::typed::collect;

    fn sample() -> Batch {
        let numbers = collect([Some(1_i64), None, Some(3)].into_iter());
        let texts = collect(["", "short", "too long for a view to hold"].into_iter());
        Batch::new(vec![numbers.unwrap(), texts.unwrap()], 3)
    }

    fn written(batches: &[Batch], codec: Codec) -> Vec<u8> {
        let mut writer = BatchWriter::new(&batches[0].schema(), codec).unwrap();
        let mut bytes = vec![];
        for batch in batches {
            writer.append(batch, &mut bytes).unwrap();
        }
        bytes
    }

    #[test]
    fn batches_read_back_with_every_codec() {
        let batches = [sample(), sample().slice(1, 2)];
        for codec in [Codec::None, Codec::Lz4, Codec::Zstd, Codec::Gzip] {
            let bytes = written(&batches, codec);
            let read = read_batches(bytes.into(), &sample().schema(), codec).unwrap();
            assert_eq!(read.len(), 2);
            assert_eq!(read[0].columns, batches[0].columns);
            assert_eq!(read[1].columns, batches[1].columns);
        }
        let unpacked = unpack_with_schema(&pack_with_schema(&sample()).unwrap()).unwrap();
        assert_eq!(unpacked.columns, sample().columns);
    }

    #[test]
    fn a_damaged_byte_is_an_error_unless_it_is_padding() {
        let intact = written(&[sample()], Codec::None);
        let mut unnoticed = 0;
        for position in 0..intact.len() {
            let mut bytes = intact.clone();
            bytes[position] ^= 1;
            if let Ok(read) = read_batches(bytes.into(), &sample().schema(), Codec::None) {
                assert_eq!(read[0].columns, sample().columns);
                unnoticed += 1;
            }
        }
        assert!(unnoticed < 2 * ALIGNMENT);
    }
}
