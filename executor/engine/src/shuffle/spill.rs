//! Blocks on disk.
//!
//! A task's [`Spiller`] appends each block to one file, bucket after bucket, in the checksummed
//! framing of [`mrsql_column::wire`]. The [`SpilledBlock`] that stays in memory knows where each
//! bucket ends, so a reducer gets its range of buckets with a single read.
//!
//! A spill file has no name, so no other user can open it, and nothing is left of it however the
//! process ends.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::buffer::MutableBuffer;
use arrow::datatypes::SchemaRef;
use mrsql_base::{Codec, Error, Result};
use mrsql_column::Batch;
use mrsql_column::wire::{BatchWriter, read_batches};

/// Buckets can be tiny, so this many bytes of them are gathered for each write.
const WRITE_BYTES: usize = 1 << 19;

/// It is closed, and so removed, with the last of its blocks.
struct SpillFile {
    file: File,
    /// What errors name, since the file has no name of its own.
    folder: PathBuf,
    codec: Codec,
}

/// Writes one task's spill file.
pub struct Spiller {
    file: Arc<SpillFile>,
    written: u64,
    /// Encoded buckets that have yet to be written.
    pending: Vec<u8>,
    last_schema: Option<SchemaRef>,
}

/// Where a block lies in a spill file.
pub struct SpilledBlock {
    file: Arc<SpillFile>,
    /// The schema is not stored in the file.
    schema: SchemaRef,
    start: u64,
    /// The byte at which each bucket ends, counted from `start`.
    bucket_ends: Vec<u32>,
}

impl Spiller {
    pub fn new(folder: &Path, codec: Codec) -> Result<Spiller> {
        let file = SpillFile {
            file: tempfile::tempfile_in(folder).map_err(temp_dir_error(folder))?,
            folder: folder.to_owned(),
            codec,
        };
        Ok(Spiller {
            file: Arc::new(file),
            written: 0,
            pending: vec![],
            last_schema: None,
        })
    }

    /// Writes one block, whose rows are ordered by bucket.
    pub fn write(&mut self, rows: &Batch, bucket_starts: &[u32]) -> Result<SpilledBlock> {
        let schema = self.shared_schema(rows);
        let mut writer = BatchWriter::new(&schema, self.file.codec)?;
        let start = self.written;
        let mut bucket_ends = vec![];
        for span in bucket_starts.windows(2) {
            let row_count = (span[1] - span[0]) as usize;
            if row_count > 0 {
                let bucket = rows.slice(span[0] as usize, row_count);
                writer.append(&bucket, &mut self.pending)?;
            }
            let Ok(end) = u32::try_from(self.written - start + self.pending.len() as u64) else {
                return Err(Error::resources("a batch of rows is larger than 4 GB"));
            };
            bucket_ends.push(end);
            if self.pending.len() >= WRITE_BYTES {
                self.flush()?;
            }
        }
        self.flush()?;
        Ok(SpilledBlock {
            file: self.file.clone(),
            schema,
            start,
            bucket_ends,
        })
    }

    /// The rows' schema. Thousands of blocks may be spilled, so equal ones share a copy.
    fn shared_schema(&mut self, rows: &Batch) -> SchemaRef {
        let schema = rows.schema();
        match &self.last_schema {
            Some(last) if *last == schema => last.clone(),
            _ => self.last_schema.insert(schema).clone(),
        }
    }

    fn flush(&mut self) -> Result<()> {
        let SpillFile { file, folder, .. } = self.file.as_ref();
        file.write_all_at(&self.pending, self.written)
            .map_err(temp_dir_error(folder))?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }
}

impl SpilledBlock {
    pub fn bytes_on_disk(&self) -> usize {
        self.offset_of(self.bucket_ends.len())
    }

    /// A batch for each of these buckets that has rows.
    pub fn read(&self, buckets: &Range<usize>) -> Result<Vec<Batch>> {
        let SpillFile {
            file,
            folder,
            codec,
        } = self.file.as_ref();
        let offset = self.offset_of(buckets.start);
        let length = self.offset_of(buckets.end) - offset;
        let mut bytes = MutableBuffer::from_len_zeroed(length);
        file.read_exact_at(&mut bytes, self.start + offset as u64)
            .map_err(temp_dir_error(folder))?;
        read_batches(bytes.into(), &self.schema, *codec).map_err(temp_dir_error(folder))
    }

    /// How many of the block's bytes precede a bucket.
    fn offset_of(&self, bucket: usize) -> usize {
        match bucket {
            0 => 0,
            _ => self.bucket_ends[bucket - 1] as usize,
        }
    }
}

fn temp_dir_error(folder: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        Error::io(folder)(error).with_hint(
            "data that does not fit in memory goes here; choose another place with --temp-dir",
        )
    }
}
