//! The staged files of one write. One is open at a time, however many there are.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use mrsql_planner::Column;
use parquet::arrow::arrow_writer::ArrowColumnChunk;
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;

use super::parquet::ParquetEncoder;
use super::{Encoding, TextEncoder};
use crate::column::Batch;
use crate::column::time::Clock;
use crate::file_format::Compression;
use crate::{Error, Result};

/// Which file some rows belong in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Below the target, such as `day=2024-06-03`.
    pub folder: String,
    pub reducer: Option<usize>,
}

pub struct Part {
    pub place: Place,
    pub staged: PathBuf,
}

pub enum Encoder<'a> {
    Text(TextEncoder<'a>, Compression),
    Parquet(ParquetEncoder),
}

pub enum Encoded {
    Text(Vec<u8>),
    RowGroup(Vec<ArrowColumnChunk>),
}

impl<'a> Encoder<'a> {
    pub fn new(encoding: &'a Encoding, columns: &'a [Column], clock: &'a Clock) -> Result<Encoder<'a>> {
        Ok(match encoding {
            Encoding::Text(format, compression) => Encoder::Text(TextEncoder { format, columns, clock }, *compression),
            Encoding::Parquet { codec, .. } => Encoder::Parquet(ParquetEncoder::new(columns, *codec)?),
        })
    }

    pub fn encode(&self, batches: &[Batch]) -> Result<Encoded> {
        Ok(match self {
            Encoder::Text(text, compression) => {
                Encoded::Text(compression.compress(text.rows(batches)?).map_err(Error::internal)?)
            }
            Encoder::Parquet(parquet) => Encoded::RowGroup(parquet.row_group(batches)?),
        })
    }
}

/// A file that has the disk start on its bytes at once, so that little is left to wait for when it is synced.
struct EagerFile {
    file: File,
    written: u64,
    started: u64,
}

impl Write for EagerFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STEP: u64 = 4 << 20;
        let count = self.file.write(bytes)?;
        self.written += count as u64;
        if self.written >= self.started + STEP {
            // On Linux this advice starts the writing of dirty pages, and leaves them in the cache.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(
                &self.file,
                self.started,
                (self.written - self.started).try_into().ok(),
                rustix::fs::Advice::DontNeed,
            );
            self.started = self.written;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

enum Open {
    Text { out: EagerFile, has_rows: bool },
    Parquet(Box<SerializedFileWriter<BufWriter<EagerFile>>>),
}

pub struct PartFiles<'a> {
    encoder: &'a Encoder<'a>,
    staging: &'a Path,
    /// For messages.
    target: &'a str,
    /// A file that has reached this size is closed.
    file_bytes: u64,
    parts: Vec<Part>,
    open: Option<Open>,
}

fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    }
}

impl<'a> PartFiles<'a> {
    pub fn new(encoder: &'a Encoder<'a>, staging: &'a Path, target: &'a str, file_bytes: u64) -> Self {
        PartFiles { encoder, staging, target, file_bytes, parts: vec![], open: None }
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    fn write_mark(&self, out: &mut EagerFile, mark: &[u8]) -> io::Result<()> {
        match self.encoder {
            Encoder::Text(_, compression) if !mark.is_empty() || out.written == 0 => {
                out.write_all(&compression.compress(mark.to_vec())?)
            }
            _ => Ok(()),
        }
    }

    fn start(&mut self, place: &Place) -> Result<Open> {
        let staged = self.staging.join(format!("{}.tmp", self.parts.len()));
        let mut out =
            EagerFile { file: File::create(&staged).map_err(Error::io(self.target))?, written: 0, started: 0 };
        self.parts.push(Part { place: place.clone(), staged });
        match self.encoder {
            Encoder::Text(text, _) => {
                self.write_mark(&mut out, &text.opening()?).map(|()| Open::Text { out, has_rows: false })
            }
            Encoder::Parquet(parquet) => parquet
                .file(BufWriter::with_capacity(1 << 18, out))
                .map(|file| Open::Parquet(file.into()))
                .map_err(io_error),
        }
        .map_err(Error::io(self.target))
    }

    fn close(&self, open: Option<Open>) -> Result<()> {
        match (open, self.encoder) {
            (Some(Open::Text { mut out, .. }), Encoder::Text(text, _)) => self.write_mark(&mut out, text.closing()),
            (Some(Open::Parquet(file)), _) => file.into_inner().map_err(io_error).and_then(|mut out| out.flush()),
            _ => Ok(()),
        }
        .map_err(Error::io(self.target))
    }

    pub fn append(&mut self, place: &Place, encoded: Encoded) -> Result<()> {
        let size = |open: &Open| match open {
            Open::Text { out, .. } => out.written,
            Open::Parquet(file) => file.bytes_written() as u64,
        };
        let mut open = match self.open.take() {
            Some(open)
                if self.parts.last().is_some_and(|last| last.place == *place) && size(&open) < self.file_bytes =>
            {
                open
            }
            other => self.close(other).and_then(|()| self.start(place))?,
        };
        let appended = match (&mut open, encoded, self.encoder) {
            (Open::Text { out, has_rows }, Encoded::Text(bytes), Encoder::Text(text, _)) => {
                let separator =
                    if std::mem::replace(has_rows, true) { self.write_mark(out, text.separator()) } else { Ok(()) };
                separator.and_then(|()| out.write_all(&bytes))
            }
            (Open::Parquet(file), Encoded::RowGroup(chunks), _) => file
                .next_row_group()
                .and_then(|mut group| {
                    chunks
                        .into_iter()
                        .try_for_each(|chunk| chunk.append_to_row_group(&mut group))
                        .and_then(|()| group.close())
                })
                .map(drop)
                .map_err(io_error),
            _ => Err(io::Error::other("the rows are not in the file's format")),
        };
        self.open = Some(open);
        appended.map_err(Error::io(self.target))
    }

    /// Each of the `expected` places gets a file, even if it has no rows.
    pub fn finish(mut self, expected: impl IntoIterator<Item = Place>) -> Result<Vec<Part>> {
        let open = self.open.take();
        self.close(open)?;
        let has_part = |place: &Place| {
            self.parts
                .iter()
                .any(|part| part.place.folder == place.folder && (place.reducer.is_none() || part.place == *place))
        };
        for place in expected.into_iter().filter(|place| !has_part(place)).collect::<Vec<_>>() {
            let open = self.start(&place)?;
            self.close(Some(open))?;
        }
        Ok(self.parts)
    }
}
