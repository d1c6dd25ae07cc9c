//! Rows as an Arrow file or stream. Tasks convert groups of rows to Arrow's types, and the library writes them out.

use std::io::{self, BufWriter};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, new_empty_array};
use arrow::compute::{cast, concat};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::ipc::CompressionType;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::{FileWriter as IpcFileWriter, IpcWriteOptions, StreamWriter};
use mrsql_base::memory::Sizes;
use mrsql_base::{Error, Result};
use mrsql_column::Batch;
use mrsql_column::interchange::export;
use mrsql_planner::{self as planner, Column};
use mrsql_storage::StagedFile;
use mrsql_storage::files::DataFile;

use crate::options::Options;
use crate::read::leaves::map_leaves;
use crate::write::encoder::{Encoded, Encoder, FileRole, FileWriter, GroupSize};
use crate::write::fields::arrow_fields;

/// A reader holds a whole batch at once, so batches are kept modest.
const BATCH_ROWS: usize = 65_536;
const BATCH_BYTES: usize = 16 << 20;

/// Which of Arrow's two formats is written.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    File,
    Stream,
}

impl Framing {
    pub(super) fn extensions(self) -> &'static [&'static str] {
        match self {
            Framing::File => &["arrow", "feather"],
            Framing::Stream => &["arrows"],
        }
    }
}

pub(super) struct ArrowEncoder {
    framing: Framing,
    /// The columns as the engine exports them.
    exported: Vec<Field>,
    /// The columns as they are stored.
    schema: SchemaRef,
    options: IpcWriteOptions,
}

impl ArrowEncoder {
    pub(super) fn new(framing: Framing, options: &mut Options, columns: &[Column]) -> Result<Self> {
        let codec = match options.text("compression|codec")? {
            Some(name) => codec_named(&name)?,
            None => None,
        };
        let exported = arrow_fields(columns);
        let mut stored = vec![];
        for field in &exported {
            let no_rows = without_views(field, &new_empty_array(field.data_type()))?;
            stored.push(field.clone().with_data_type(no_rows.data_type().clone()));
        }
        Ok(ArrowEncoder {
            framing,
            exported,
            schema: Arc::new(Schema::new(stored)),
            options: IpcWriteOptions::default().try_with_compression(codec)?,
        })
    }
}

fn codec_named(name: &str) -> Result<Option<CompressionType>> {
    match name.to_lowercase().as_str() {
        "none" | "uncompressed" => Ok(None),
        "lz4" => Ok(Some(CompressionType::LZ4_FRAME)),
        "zstd" => Ok(Some(CompressionType::ZSTD)),
        _ => Err(planner::Error::unknown("compression", name, ["none", "lz4", "zstd"]).into()),
    }
}

/// The engine's text is views into shared buffers, which also hold the text of rows that were filtered out. Copied to
/// plain strings, only the written rows reach the file, and in a type that every reader knows.
fn without_views(field: &Field, values: &ArrayRef) -> Result<ArrayRef> {
    map_leaves(field, values, &mut |_, leaf| match leaf.data_type() {
        DataType::Utf8View => Ok(cast(leaf, &DataType::Utf8)?),
        DataType::BinaryView => Ok(cast(leaf, &DataType::Binary)?),
        _ => Ok(leaf.clone()),
    })
}

impl Encoder for ArrowEncoder {
    fn extensions(&self) -> Vec<&'static str> {
        self.framing.extensions().to_vec()
    }

    fn group_size(&self, sizes: &Sizes) -> GroupSize {
        GroupSize {
            rows: BATCH_ROWS,
            bytes: BATCH_BYTES.min(sizes.task_bytes / 8),
        }
    }

    fn encode(&self, batches: &[Batch]) -> Result<Encoded> {
        let mut columns = vec![];
        for (index, field) in self.exported.iter().enumerate() {
            let parts = batches.iter().map(|batch| batch.columns[index].as_ref());
            let joined = concat(&parts.collect::<Vec<_>>())?;
            columns.push(without_views(field, &export(&joined, field.data_type())?)?);
        }
        let batch = RecordBatch::try_new(self.schema.clone(), columns)?;
        Ok(Encoded::new(batch))
    }

    fn create(&self, out: StagedFile, role: FileRole) -> io::Result<Box<dyn FileWriter + '_>> {
        let out = BufWriter::new(out);
        let options = self.options.clone();
        let writer = match (role, self.framing) {
            (FileRole::Whole, Framing::File) => {
                IpcFileWriter::try_new_with_options(out, &self.schema, options).map(Writer::File)
            }
            (FileRole::Whole, Framing::Stream) => {
                StreamWriter::try_new_with_options(out, &self.schema, options).map(Writer::Stream)
            }
            // A fragment is read back once, from start to end, so it needs neither a footer nor compression.
            (FileRole::Fragment, _) => StreamWriter::try_new(out, &self.schema).map(Writer::Stream),
        };
        Ok(Box::new(writer.map_err(io_error)?))
    }
}

enum Writer {
    File(IpcFileWriter<BufWriter<StagedFile>>),
    Stream(StreamWriter<BufWriter<StagedFile>>),
}

impl Writer {
    fn write(&mut self, batch: &RecordBatch) -> arrow::error::Result<()> {
        match self {
            Writer::File(file) => file.write(batch),
            Writer::Stream(stream) => stream.write(batch),
        }
    }
}

impl FileWriter for Writer {
    fn append(&mut self, group: Encoded) -> io::Result<()> {
        self.write(&group.into_inner()?).map_err(io_error)
    }

    fn append_fragment(&mut self, fragment: &DataFile) -> Result<()> {
        let failed = |error| Error::io(&fragment.name)(io_error(error));
        for batch in StreamReader::try_new_buffered(fragment.open()?, None).map_err(failed)? {
            self.write(&batch.map_err(failed)?).map_err(failed)?;
        }
        Ok(())
    }

    fn size(&self) -> u64 {
        let out = match self {
            Writer::File(file) => file.get_ref(),
            Writer::Stream(stream) => stream.get_ref(),
        };
        out.get_ref().written + out.buffer().len() as u64
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let out = match *self {
            Writer::File(file) => file.into_inner(),
            Writer::Stream(stream) => stream.into_inner(),
        };
        out.map_err(io_error)?.into_inner()?.finish()
    }
}

/// The library wraps a failure of the file in its own error. Unwrapped, a full disk is reported as such.
fn io_error(error: ArrowError) -> io::Error {
    match error {
        ArrowError::IoError(_, failure) => failure,
        other => io::Error::other(other),
    }
}
