//! Reads a text file as chunks of whole records, each small enough to stay in the cache while it is parsed.
//!
//! [`Chunks`] fills a buffer, gives out all of it up to the end of the last whole record, and carries the rest over to
//! the next chunk. It reads either a whole file from its start, or one range of a plain file, so that tasks can share it.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use arrow::buffer::Buffer;
use mrsql_base::{Error, Result};
use mrsql_column::scan::Chunk;

use super::file::{MAX_RECORD_BYTES, TextFile};
use super::format::Format;
use super::lines::last_line_end;

/// The usual size of a chunk.
pub(crate) const CHUNK_BYTES: usize = 1 << 18;
/// How much is read at a time in search of the next line break, which is seldom far.
const LINE_SEARCH_BYTES: usize = 1_024;

/// How the end of a record is found.
#[derive(Clone, Copy)]
pub(crate) enum Boundaries<'a> {
    /// Every line break is taken to end one. That needs no parsing, and works from any place in a file.
    AnyLine,
    /// The format says, having read from the start of an earlier record.
    Exact(&'a Format),
}

/// The chunks of a file or of a range of one, in order. They stop after an error.
pub(crate) struct Chunks<'a> {
    file: &'a TextFile,
    /// `None` once there is no more to read.
    reader: Option<Box<dyn Read + Send>>,
    /// Where the next chunk starts in the text.
    offset: u64,
    boundaries: Boundaries<'a>,
    /// Whether the reader runs to the end of the file.
    reaches_end: bool,
    chunk_bytes: usize,
    leftover: Option<Leftover>,
}

/// What was read past the end of the last chunk.
struct Leftover {
    /// The last chunk's buffer.
    buffer: Buffer,
    /// The part of it that belongs to the next chunk.
    range: Range<usize>,
}

impl<'a> Chunks<'a> {
    /// All the records from the offset `start` on.
    pub fn of_file(
        file: &'a TextFile,
        start: u64,
        boundaries: Boundaries<'a>,
        chunk_bytes: usize,
    ) -> Result<Self> {
        let mut reader = file.stream()?;
        let mut skipped = reader.by_ref().take(start);
        io::copy(&mut skipped, &mut io::sink()).map_err(|error| file.read_error(error))?;
        Ok(Chunks {
            file,
            reader: Some(reader),
            offset: start,
            boundaries,
            reaches_end: true,
            chunk_bytes,
            leftover: None,
        })
    }

    /// The lines that start within a range of a plain file, whose records begin at `first_record`.
    ///
    /// Both ends of the range move on to the next start of a line. Neighbouring ranges move the end that they share to
    /// the same place, so each line is read exactly once.
    pub fn of_range(file: &'a TextFile, range: Range<u64>, first_record: u64) -> Result<Self> {
        let whole = file.data.open()?;
        let next_line_start = |offset: u64| -> Result<u64> {
            if offset <= first_record || offset >= whole.end {
                return Ok(offset.max(first_record).min(whole.end));
            }
            // From one byte back, so that an offset at the start of a line stays where it is.
            let mut reader = BufReader::with_capacity(LINE_SEARCH_BYTES, whole.from(offset - 1));
            let skipped = reader
                .skip_until(b'\n')
                .map_err(|error| file.read_error(error))?;
            Ok(offset - 1 + skipped as u64)
        };
        let start = next_line_start(range.start)?;
        let end = next_line_start(range.end)?;
        let lines = whole.within(start..end);
        // One byte more than the range lets the first read find its end.
        let chunk_bytes = CHUNK_BYTES.min((lines.end - lines.at) as usize + 1);
        Ok(Chunks {
            file,
            offset: lines.at,
            boundaries: Boundaries::AnyLine,
            reaches_end: lines.end == whole.end,
            reader: Some(Box::new(lines)),
            chunk_bytes,
            leftover: None,
        })
    }

    fn read(&mut self, mut reader: Box<dyn Read + Send>) -> Result<Chunk> {
        let mut filled = self
            .leftover
            .as_ref()
            .map_or(0, |leftover| leftover.range.len());
        let mut buffer = self.next_buffer();
        loop {
            let count = reader
                .read(&mut buffer[filled..])
                .map_err(|error| self.file.read_error(error))?;
            if count == 0 {
                return Ok(self.last_chunk(buffer, filled));
            }
            filled += count;
            if filled < buffer.len() {
                continue;
            }
            if let Some(end) = self.last_record_end(&buffer) {
                self.reader = Some(reader);
                return Ok(self.chunk_up_to(buffer, end));
            }
            if filled >= MAX_RECORD_BYTES {
                return Err(self.record_too_long());
            }
            buffer.resize(MAX_RECORD_BYTES.min(2 * filled), 0);
        }
    }

    /// A buffer that starts with what was left over. It is the last one again, unless a column still points into that.
    fn next_buffer(&mut self) -> Vec<u8> {
        let Some(Leftover { buffer, range }) = self.leftover.take() else {
            return vec![0; self.chunk_bytes];
        };
        let size = self.chunk_bytes.max(2 * range.len());
        let mut buffer = match buffer.into_vec() {
            Ok(mut unshared) => {
                unshared.copy_within(range, 0);
                unshared
            }
            Err(shared) => shared[range].to_vec(),
        };
        buffer.resize(size, 0);
        buffer
    }

    fn last_record_end(&self, text: &[u8]) -> Option<usize> {
        match self.boundaries {
            Boundaries::AnyLine => last_line_end(text),
            Boundaries::Exact(format) => format.last_record_end(text),
        }
    }

    /// The start of a full buffer as a chunk. The rest is left over.
    fn chunk_up_to(&mut self, buffer: Vec<u8>, end: usize) -> Chunk {
        let buffer = Buffer::from(buffer);
        let chunk = Chunk {
            offset: self.offset,
            bytes: buffer.slice_with_length(0, end),
            ends_file: false,
        };
        self.offset += end as u64;
        let range = end..buffer.len();
        self.leftover = Some(Leftover { buffer, range });
        chunk
    }

    /// All that remains. The tokenizers count on a line break at the end, so one is added if the file lacks it.
    fn last_chunk(&self, mut buffer: Vec<u8>, filled: usize) -> Chunk {
        buffer.truncate(filled);
        if !buffer.is_empty() && !buffer.ends_with(b"\n") {
            buffer.push(b'\n');
        }
        Chunk {
            offset: self.offset,
            bytes: buffer.into(),
            ends_file: self.reaches_end,
        }
    }

    fn record_too_long(&self) -> Error {
        let problem = format!("a record is longer than {} MiB", MAX_RECORD_BYTES >> 20);
        let error = self.file.error_at(self.offset, None, &problem);
        error.with_hint("a quote here may never be closed")
    }
}

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        let reader = self.reader.take()?;
        Some(self.read(reader))
    }
}
