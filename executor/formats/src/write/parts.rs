//! The staged files of one write. One is open at a time, however many there are.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;

use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::Batch;
use mrsql_planner::Column;
use mrsql_storage::files::{Bytes, DataFile};
use mrsql_storage::{Part, Place, StagedFile};
use parquet::arrow::arrow_writer::ArrowColumnChunk;
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;

use super::parquet::{ParquetEncoder, codec, copy_row_groups};
use super::{Encoding, TextEncoder};
use crate::file_format::Compression;

pub enum Encoder<'a> {
    Text(TextEncoder<'a>, Compression),
    Parquet(ParquetEncoder),
}

pub enum Encoded {
    Text(Vec<u8>),
    RowGroup(Vec<ArrowColumnChunk>),
    /// All that another file holds.
    Fragment(Bytes),
}

impl<'a> Encoder<'a> {
    pub fn new(
        encoding: &'a Encoding,
        columns: &'a [Column],
        clock: &'a Clock,
    ) -> Result<Encoder<'a>> {
        Ok(match encoding {
            Encoding::Text(format, compression) => Encoder::Text(
                TextEncoder {
                    format,
                    columns,
                    clock,
                },
                *compression,
            ),
            Encoding::Parquet { codec: name, .. } => {
                Encoder::Parquet(ParquetEncoder::new(columns, codec(name)?)?)
            }
        })
    }

    pub fn encode(&self, batches: &[Batch]) -> Result<Encoded> {
        Ok(match self {
            Encoder::Text(text, compression) => Encoded::Text(
                compression
                    .compress(text.rows(batches)?)
                    .map_err(Error::internal)?,
            ),
            Encoder::Parquet(parquet) => Encoded::RowGroup(parquet.row_group(batches)?),
        })
    }
}

enum Open {
    Text { out: StagedFile, has_rows: bool },
    Parquet(Box<SerializedFileWriter<BufWriter<StagedFile>>>),
}

pub struct PartFiles<'a> {
    encoder: &'a Encoder<'a>,
    staging: &'a Path,
    /// For messages.
    target: &'a str,
    /// A file that has reached this size is closed.
    file_bytes: u64,
    /// Whether the files are to be joined later, and so have no opening and no closing.
    pub are_fragments: bool,
    /// Keeps the files apart from those of any other task, or attempt at one.
    prefix: u64,
    parts: Vec<Part>,
    open: Option<Open>,
}

fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause
            .downcast()
            .map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    }
}

impl<'a> PartFiles<'a> {
    pub fn new(
        encoder: &'a Encoder<'a>,
        staging: &'a Path,
        target: &'a str,
        file_bytes: u64,
    ) -> Self {
        let prefix = RandomState::new().hash_one(());
        PartFiles {
            encoder,
            staging,
            target,
            file_bytes,
            are_fragments: false,
            prefix,
            parts: vec![],
            open: None,
        }
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    fn write_mark(&self, out: &mut StagedFile, mark: &[u8]) -> io::Result<()> {
        match self.encoder {
            Encoder::Text(_, compression) if !mark.is_empty() || out.written == 0 => {
                out.write_all(&compression.compress(mark.to_vec())?)
            }
            _ => Ok(()),
        }
    }

    fn start(&mut self, place: &Place) -> Result<Open> {
        let staged = self
            .staging
            .join(format!("{:x}-{}.tmp", self.prefix, self.parts.len()));
        let mut out = StagedFile::create(&staged).map_err(Error::io(self.target))?;
        self.parts.push(Part {
            place: place.clone(),
            staged,
        });
        match self.encoder {
            Encoder::Text(..) if self.are_fragments => Ok(Open::Text {
                out,
                has_rows: false,
            }),
            Encoder::Text(text, _) => {
                self.write_mark(&mut out, &text.opening()?)
                    .map(|()| Open::Text {
                        out,
                        has_rows: false,
                    })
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
            (Some(Open::Text { out, .. }), _) if self.are_fragments => out.finish(),
            (Some(Open::Text { mut out, .. }), Encoder::Text(text, _)) => self
                .write_mark(&mut out, text.closing())
                .and_then(|()| out.finish()),
            (Some(Open::Parquet(file)), _) => file
                .into_inner()
                .map_err(io_error)
                .and_then(|out| out.into_inner()?.finish()),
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
                if self.parts.last().is_some_and(|last| last.place == *place)
                    && size(&open) < self.file_bytes =>
            {
                open
            }
            other => self.close(other).and_then(|()| self.start(place))?,
        };
        let separate = |out: &mut StagedFile, has_rows: &mut bool, text: &TextEncoder| {
            if std::mem::replace(has_rows, true) {
                self.write_mark(out, text.separator())
            } else {
                Ok(())
            }
        };
        let appended = match (&mut open, encoded, self.encoder) {
            (Open::Text { out, has_rows }, Encoded::Text(bytes), Encoder::Text(text, _)) => {
                separate(out, has_rows, text).and_then(|()| out.write_all(&bytes))
            }
            (Open::Text { out, has_rows }, Encoded::Fragment(bytes), Encoder::Text(text, _)) => {
                separate(out, has_rows, text)
                    .and_then(|()| io::copy(&mut BufReader::with_capacity(1 << 20, bytes), out))
                    .map(drop)
            }
            (Open::Parquet(file), Encoded::Fragment(bytes), _) => {
                copy_row_groups(&bytes, file).map_err(io_error)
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

    pub fn append_fragment(&mut self, path: &Path) -> Result<()> {
        let bytes = DataFile::at(path).map_err(Error::io(self.target))?.open()?;
        self.append(&Place::default(), Encoded::Fragment(bytes))
    }

    /// Counts a finished file among these.
    pub fn adopt(&mut self, part: Part) {
        self.parts.push(part);
    }

    /// Each of the `expected` places gets a file, even if it has no rows.
    pub fn finish(mut self, expected: impl IntoIterator<Item = Place>) -> Result<Vec<Part>> {
        let open = self.open.take();
        self.close(open)?;
        let has_part = |place: &Place| {
            self.parts.iter().any(|part| {
                part.place.folder == place.folder
                    && (place.reducer.is_none() || part.place == *place)
            })
        };
        for place in expected
            .into_iter()
            .filter(|place| !has_part(place))
            .collect::<Vec<_>>()
        {
            let open = self.start(&place)?;
            self.close(Some(open))?;
        }
        Ok(self.parts)
    }
}
