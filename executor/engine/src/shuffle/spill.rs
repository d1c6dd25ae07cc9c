//! Blocks on disk: each bucket is Arrow IPC, perhaps compressed, with a checksum.
//!
//! A spill file has no name, so no other user can open it and nothing is left of it however the process ends.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use mrsql_base::{Codec, Error, Result};
use mrsql_column::Batch;
use mrsql_column::wire::{BatchWriter, read_batches};

struct SpillFile {
    file: File,
    folder: PathBuf,
    codec: Codec,
}

/// One task's spill file.
pub struct Spiller {
    file: Arc<SpillFile>,
    length: u64,
    schema: Option<SchemaRef>,
    pending: Vec<u8>,
}

pub struct Spilled {
    file: Arc<SpillFile>,
    schema: SchemaRef,
    start: u64,
    /// Where each bucket ends, counted from `start`.
    ends: Vec<u32>,
}

fn in_temp_dir(folder: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        Error::io(folder)(error).with_hint(
            "data that does not fit in memory goes here; choose another place with --temp-dir",
        )
    }
}

impl Spiller {
    pub fn new(folder: &Path, codec: Codec) -> Result<Spiller> {
        let file = tempfile::tempfile_in(folder).map_err(in_temp_dir(folder))?;
        Ok(Spiller {
            file: Arc::new(SpillFile {
                file,
                folder: folder.to_owned(),
                codec,
            }),
            length: 0,
            schema: None,
            pending: vec![],
        })
    }

    /// Writes the buckets of one block, and also says how many bytes that took.
    pub fn write(&mut self, rows: &Batch, starts: &[u32]) -> Result<(Spilled, usize)> {
        const WRITE_BYTES: usize = 1 << 19;
        let own = rows.schema();
        let schema = self
            .schema
            .take()
            .filter(|known| *known == own)
            .unwrap_or(own);
        self.schema = Some(schema.clone());
        let mut writer = BatchWriter::new(&schema, self.file.codec)?;
        let (start, mut ends) = (self.length, vec![]);
        for span in starts.windows(2) {
            if span[0] < span[1] {
                let bucket = rows.slice(span[0] as usize, (span[1] - span[0]) as usize);
                writer.append(&bucket, &mut self.pending)?;
            }
            let end = u32::try_from(self.length - start + self.pending.len() as u64);
            ends.push(end.map_err(|_| Error::resources("a batch of rows is larger than 4 GB"))?);
            if self.pending.len() >= WRITE_BYTES {
                self.flush()?;
            }
        }
        self.flush()?;
        Ok((
            Spilled {
                file: self.file.clone(),
                schema,
                start,
                ends,
            },
            (self.length - start) as usize,
        ))
    }

    fn flush(&mut self) -> Result<()> {
        self.file
            .file
            .write_all_at(&self.pending, self.length)
            .map_err(in_temp_dir(&self.file.folder))?;
        self.length += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }
}

impl Spilled {
    pub fn read(&self, buckets: &Range<usize>) -> Result<Vec<Batch>> {
        let SpillFile {
            file,
            folder,
            codec,
        } = self.file.as_ref();
        let first = buckets
            .start
            .checked_sub(1)
            .map_or(0, |before| self.ends[before]);
        let mut bytes = arrow::buffer::MutableBuffer::from_len_zeroed(
            (self.ends[buckets.end - 1] - first) as usize,
        );
        file.read_exact_at(&mut bytes, self.start + u64::from(first))
            .map_err(in_temp_dir(folder))?;
        read_batches(bytes.into(), &self.schema, *codec).map_err(in_temp_dir(folder))
    }
}
