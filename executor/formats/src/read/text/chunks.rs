//! A text file as chunks of whole records, each small enough to stay in the cache while it is parsed.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use arrow::buffer::Buffer;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use mrsql_base::{Error, ErrorKind, Result};
use mrsql_column::scan::Chunk;
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};

use super::format::Format;
use crate::compression::Compression;

pub const CHUNK_BYTES: usize = 1 << 18;
pub const MAX_RECORD_BYTES: usize = 16 << 20;
const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Serialize, Deserialize)]
pub struct TextFile {
    pub data: DataFile,
    compression: Compression,
    encoding: Option<&'static Encoding>,
}

impl TextFile {
    pub fn new(data: &DataFile, encoding: Option<&'static Encoding>) -> Result<TextFile> {
        if [".snappy", ".lz4", ".lzo", ".xz"]
            .iter()
            .any(|extension| data.name.ends_with(extension))
        {
            return Err(
                Error::data(&data.name, "mrsql cannot read text that is compressed so")
                    .with_hint("it reads gzip, zstd, bzip2 and deflate"),
            );
        }
        let mut file = TextFile {
            data: data.clone(),
            compression: Compression::of_file(&data.name, &data.head(8)?),
            encoding: None,
        };
        let marked = Encoding::for_bom(&file.head(3)?.0).map(|(marked, _)| marked);
        file.encoding = marked
            .or(encoding)
            .filter(|encoding| *encoding != encoding_rs::UTF_8);
        Ok(file)
    }

    /// Whether the text is the file's own bytes, and so can be read from any place.
    pub fn is_plain(&self) -> bool {
        self.compression == Compression::None && self.encoding.is_none()
    }

    pub fn is_transcoded(&self) -> bool {
        self.encoding.is_some()
    }

    pub fn estimated_bytes(&self) -> u64 {
        self.data.size
            * if self.compression == Compression::None {
                1
            } else {
                5
            }
    }

    pub fn failure(&self, error: io::Error) -> Error {
        match error.raw_os_error() {
            None if self.compression != Compression::None
                && error.kind() != io::ErrorKind::ConnectionAborted =>
            {
                Error::data(
                    &self.data.name,
                    format!("the compressed data is damaged: {error}"),
                )
            }
            _ => Error::io(&self.data.name)(error),
        }
    }

    /// The text from its start.
    pub fn stream(&self) -> Result<Box<dyn Read + Send>> {
        let bytes = self
            .compression
            .decoder(self.data.open()?)
            .map_err(|error| self.failure(error))?;
        Ok(match self.encoding {
            Some(encoding) => Box::new(
                DecodeReaderBytesBuilder::new()
                    .encoding(Some(encoding))
                    .strip_bom(true)
                    .build(bytes),
            ),
            None => bytes,
        })
    }

    /// The first bytes of the text, and whether they are all of it.
    fn head(&self, bytes: usize) -> Result<(Vec<u8>, bool)> {
        let mut head = Vec::with_capacity(bytes.min(self.estimated_bytes() as usize));
        self.stream()?
            .take(bytes as u64)
            .read_to_end(&mut head)
            .map_err(|error| self.failure(error))?;
        let is_all = head.len() < bytes;
        Ok((head, is_all))
    }

    /// At least a few whole lines, after the byte order mark and the lines to be skipped.
    pub fn first_lines(&self, mut bytes: usize, skip: usize) -> Result<Chunk> {
        loop {
            let (mut head, ends_file) = self.head(bytes)?;
            let ends: Vec<usize> = line_ends(&head).collect();
            if !ends_file && ends.len() < skip + 4 && bytes < MAX_RECORD_BYTES {
                bytes *= 4;
                continue;
            }
            let mark = if head.starts_with(UTF8_BOM) {
                UTF8_BOM.len()
            } else {
                0
            };
            let start = skip
                .checked_sub(1)
                .map_or(mark, |last| ends.get(last).copied().unwrap_or(head.len()));
            head.truncate(
                ends.last()
                    .filter(|_| !ends_file)
                    .map_or(head.len(), |end| *end)
                    .max(start),
            );
            head.extend(
                head[start..]
                    .last()
                    .filter(|last| **last != b'\n')
                    .map(|_| b'\n'),
            );
            return Ok(Chunk {
                offset: start as u64,
                bytes: Buffer::from(head).slice(start),
                ends_file,
            });
        }
    }

    /// All the records from `start` on, cut where the format says that they end, or without one at any line.
    pub fn chunks<'a>(
        &'a self,
        start: u64,
        format: Option<&'a Format>,
        bytes: usize,
    ) -> Result<Chunks<'a>> {
        let mut reader = self.stream()?;
        io::copy(&mut reader.by_ref().take(start), &mut io::sink())
            .map_err(|error| self.failure(error))?;
        Ok(Chunks::new(self, reader, start, format, true, bytes))
    }

    /// The lines that start within a range of a plain file. `first` is where its records begin.
    pub fn lines_in(&self, range: Range<u64>, first: u64) -> Result<Chunks<'_>> {
        let whole = self.data.open()?;
        let line_from = |at: u64| match at {
            _ if at <= first || at >= whole.end => Ok(at.max(first).min(whole.end)),
            _ => BufReader::with_capacity(1_024, whole.from(at - 1))
                .skip_until(b'\n')
                .map(|skipped| at - 1 + skipped as u64),
        };
        let [start, end] =
            [range.start, range.end].map(|at| line_from(at).map_err(|error| self.failure(error)));
        let lines = whole.within(start?..end?);
        let (start, bytes) = (
            lines.at,
            CHUNK_BYTES.min((lines.end - lines.at) as usize + 1),
        );
        Ok(Chunks::new(
            self,
            Box::new(lines.clone()),
            start,
            None,
            lines.end == whole.end,
            bytes,
        ))
    }

    /// An error about the record that starts at this offset.
    pub fn error_at(&self, offset: u64, column: Option<&str>, problem: &str) -> Error {
        let line = self
            .stream()
            .ok()
            .and_then(|text| LineCounter::new(text).line_at(offset).ok());
        ErrorKind::Data {
            file: self.data.name.clone(),
            line,
            column: column.map(str::to_owned),
            problem: problem.to_owned(),
        }
        .into()
    }
}

/// The position after each line break: LF, CRLF or a lone CR.
pub fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text)
        .filter(|at| text[*at] == b'\n' || text.get(at + 1).is_some_and(|next| *next != b'\n'))
        .map(|at| at + 1)
}

/// Finds line numbers by reading a file again. They are needed only for what goes wrong, so no scan counts them.
pub struct LineCounter {
    text: BufReader<Box<dyn Read + Send>>,
    offset: u64,
    line: u64,
}

impl LineCounter {
    pub fn new(text: Box<dyn Read + Send>) -> LineCounter {
        LineCounter {
            text: BufReader::with_capacity(CHUNK_BYTES, text),
            offset: 0,
            line: 1,
        }
    }

    /// Reads up to an offset that is not behind the last one.
    pub fn read_to(&mut self, offset: u64, mut see: impl FnMut(&[u8])) -> io::Result<()> {
        while self.offset < offset && !self.text.fill_buf()?.is_empty() {
            let part = &self.text.buffer()[..self
                .text
                .buffer()
                .len()
                .min((offset - self.offset) as usize)];
            let (length, ends_in_return) = (part.len(), part.ends_with(b"\r"));
            see(part);
            self.line += line_ends(part).count() as u64;
            self.text.consume(length);
            self.offset += length as u64;
            self.line += u64::from(ends_in_return && !self.text.fill_buf()?.starts_with(b"\n"));
        }
        Ok(())
    }

    pub fn line_at(&mut self, offset: u64) -> io::Result<u64> {
        self.read_to(offset, |_| {}).map(|()| self.line)
    }
}

pub struct Chunks<'a> {
    file: &'a TextFile,
    reader: Option<Box<dyn Read + Send>>,
    offset: u64,
    /// Without a format, every line break is taken to end a record.
    format: Option<&'a Format>,
    ends_file: bool,
    bytes: usize,
    /// The last chunk's buffer, and the part of it that belongs to the next.
    previous: Option<(Buffer, Range<usize>)>,
}

impl<'a> Chunks<'a> {
    fn new(
        file: &'a TextFile,
        reader: Box<dyn Read + Send>,
        offset: u64,
        format: Option<&'a Format>,
        ends_file: bool,
        bytes: usize,
    ) -> Self {
        Chunks {
            file,
            reader: Some(reader),
            offset,
            format,
            ends_file,
            bytes,
            previous: None,
        }
    }

    /// A buffer that starts with what was left over. It is the last one again, unless some column still points into that.
    fn buffer(&mut self) -> (Vec<u8>, usize) {
        let Some((previous, left)) = self.previous.take() else {
            return (vec![0; self.bytes], 0);
        };
        let mut buffer = previous
            .into_vec()
            .unwrap_or_else(|shared| [&shared[left.clone()], &[]].concat());
        if buffer.len() >= left.end {
            buffer.copy_within(left.clone(), 0);
        }
        buffer.resize(self.bytes.max(2 * left.len()), 0);
        (buffer, left.len())
    }

    fn read(&mut self, mut reader: Box<dyn Read + Send>) -> Result<Chunk> {
        let (mut buffer, mut filled) = self.buffer();
        let end = loop {
            match reader
                .read(&mut buffer[filled..])
                .map_err(|error| self.file.failure(error))?
            {
                0 => break None,
                count => filled += count,
            }
            if filled < buffer.len() {
                continue;
            }
            match self.format.map_or_else(
                || memchr::memrchr(b'\n', &buffer).map(|at| at + 1),
                |format| format.whole_records(&buffer),
            ) {
                Some(end) => break Some(end),
                None if filled < MAX_RECORD_BYTES => {
                    buffer.resize(MAX_RECORD_BYTES.min(2 * filled), 0)
                }
                None => {
                    let problem = format!("a record is longer than {} MiB", MAX_RECORD_BYTES >> 20);
                    return Err(self
                        .file
                        .error_at(self.offset, None, &problem)
                        .with_hint("a quote here may never be closed"));
                }
            }
        };
        if end.is_none() && filled > 0 && buffer[filled - 1] != b'\n' {
            buffer[filled] = b'\n';
            filled += 1;
        }
        let (buffer, length) = (Buffer::from(buffer), end.unwrap_or(filled));
        let chunk = Chunk {
            offset: self.offset,
            bytes: buffer.slice_with_length(0, length),
            ends_file: self.ends_file && end.is_none(),
        };
        (self.offset, self.previous, self.reader) = (
            self.offset + length as u64,
            Some((buffer, length..filled)),
            end.map(|_| reader),
        );
        Ok(chunk)
    }
}

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        self.reader.take().map(|reader| self.read(reader))
    }
}
