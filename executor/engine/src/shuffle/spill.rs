//! Blocks on disk: each bucket is Arrow IPC, perhaps compressed, with a checksum.
//!
//! A spill file has no name, so no other user can open it and nothing is left of it however the process ends.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::buffer::Buffer;
use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::FileDecoder;
use arrow::ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow::ipc::{Block, MetadataVersion};
use mrsql_base::{Codec, Error, Result};
use mrsql_column::Batch;

/// Arrow reads a buffer in place if it starts at a multiple of this.
const ALIGNMENT: usize = 16;
/// The checksum and the length, padded to the alignment.
const HEADER: usize = 16;

fn compress(codec: Codec, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    match codec {
        Codec::None => out.write_all(bytes),
        Codec::Lz4 => out.write_all(&lz4_flex::compress_prepend_size(bytes)),
        Codec::Zstd => out.write_all(&zstd::bulk::compress(bytes, 1)?),
        Codec::Gzip => flate2::read::GzEncoder::new(bytes, flate2::Compression::fast())
            .read_to_end(out)
            .map(drop),
    }
}

fn decompress(codec: Codec, stored: Buffer) -> io::Result<Buffer> {
    let mut bytes = vec![];
    match codec {
        Codec::None => return Ok(stored),
        Codec::Lz4 => {
            bytes = lz4_flex::decompress_size_prepended(&stored).map_err(io::Error::other)?
        }
        Codec::Zstd => bytes = zstd::decode_all(stored.as_slice())?,
        Codec::Gzip => {
            flate2::read::GzDecoder::new(stored.as_slice()).read_to_end(&mut bytes)?;
        }
    }
    Ok(bytes.into())
}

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
        let own = rows.clone().into_arrow()?.schema();
        let schema = self
            .schema
            .take()
            .filter(|known| *known == own)
            .unwrap_or(own);
        self.schema = Some(schema.clone());
        let mut encoder = StreamWriter::try_new_with_options(
            vec![],
            &schema,
            IpcWriteOptions::try_new(ALIGNMENT, false, MetadataVersion::V5)?,
        )?;
        let (start, mut ends) = (self.length, vec![]);
        for span in starts.windows(2) {
            if span[0] < span[1] {
                let bucket = rows
                    .slice(span[0] as usize, (span[1] - span[0]) as usize)
                    .compact();
                // The schema stays in memory, and only the batch's own message is stored.
                encoder.get_mut().clear();
                encoder.write(&bucket.into_arrow()?)?;
                self.add(encoder.get_ref())?;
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

    fn add(&mut self, message: &[u8]) -> Result<()> {
        let header = self.pending.len();
        self.pending.resize(header + HEADER, 0);
        compress(self.file.codec, message, &mut self.pending).map_err(Error::internal)?;
        let stored = &self.pending[header + HEADER..];
        let fields = [crc32fast::hash(stored), stored.len() as u32].map(u32::to_le_bytes);
        self.pending[header..header + 8].copy_from_slice(fields.as_flattened());
        self.pending
            .resize(self.pending.len().next_multiple_of(ALIGNMENT), 0);
        Ok(())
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
        let damaged = || in_temp_dir(folder)(io::Error::other("spilled data was damaged on disk"));
        let (mut rest, mut batches) = (Buffer::from(bytes), vec![]);
        while let [checksum, length, ..] = rest.as_chunks().0 {
            let (checksum, length) = (
                u32::from_le_bytes(*checksum),
                u32::from_le_bytes(*length) as usize,
            );
            if rest
                .get(HEADER..HEADER + length)
                .is_none_or(|stored| crc32fast::hash(stored) != checksum)
            {
                return Err(damaged());
            }
            let message = decompress(*codec, rest.slice_with_length(HEADER, length))
                .map_err(in_temp_dir(folder))?;
            let described =
                8 + i32::from_le_bytes(*message.as_chunks().0.get(1).ok_or_else(damaged)?);
            let place = Block::new(0, described, message.len() as i64 - i64::from(described));
            let batch = FileDecoder::new(self.schema.clone(), MetadataVersion::V5)
                .read_record_batch(&place, &message)?
                .ok_or_else(damaged)?;
            batches.push(batch.into());
            rest = rest.slice((HEADER + length).next_multiple_of(ALIGNMENT));
        }
        Ok(batches)
    }
}
