//! A file as UTF-8 text, whatever its compression and encoding.
//!
//! Every offset in this module and its neighbours counts bytes of that text. Only in a [plain](TextFile::is_plain) file
//! is it an offset in the file as well.

use std::io::{self, Read};

use arrow::buffer::Buffer;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use mrsql_base::{Error, ErrorKind, Result};
use mrsql_column::scan::Chunk;
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};

use super::lines::{LineCounter, line_ends};
use crate::compression::Compression;

/// How much of a file's start is looked at to find its layout and to guess its types.
pub(crate) const HEAD_BYTES: usize = 1 << 16;
/// Without a limit, a quote that is never closed would pull the rest of the file into memory.
pub(crate) const MAX_RECORD_BYTES: usize = 16 << 20;

const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();
const UNSUPPORTED_COMPRESSIONS: [&str; 4] = [".snappy", ".lz4", ".lzo", ".xz"];
/// Enough bytes to tell every compression by its signature.
const SIGNATURE_BYTES: u64 = 8;
/// About how much larger text is than its compressed form.
const USUAL_COMPRESSION_RATIO: u64 = 5;
/// With fewer lines than this, a header cannot be told from the rows.
const FEWEST_FIRST_LINES: usize = 4;

/// A file, and how its bytes become text.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TextFile {
    /// The file as it is stored.
    pub data: DataFile,
    compression: Compression,
    /// `None` for UTF-8, which needs no decoder.
    encoding: Option<&'static Encoding>,
}

impl TextFile {
    /// A byte order mark overrules the encoding that the user `named`.
    pub fn new(data: &DataFile, named: Option<&'static Encoding>) -> Result<TextFile> {
        if UNSUPPORTED_COMPRESSIONS
            .iter()
            .any(|extension| data.name.ends_with(extension))
        {
            let error = Error::data(&data.name, "mrsql cannot read text that is compressed so");
            return Err(error.with_hint("it reads gzip, zstd, bzip2 and deflate"));
        }
        let mut file = TextFile {
            data: data.clone(),
            compression: Compression::of_file(&data.name, &data.head(SIGNATURE_BYTES)?),
            encoding: None,
        };
        let encoding = match Encoding::for_bom(&file.head(UTF8_BOM.len())?) {
            Some((marked, _)) => Some(marked),
            None => named,
        };
        file.encoding = encoding.filter(|encoding| *encoding != encoding_rs::UTF_8);
        Ok(file)
    }

    /// Whether the text is the file's own bytes, and so can be read from any place.
    pub fn is_plain(&self) -> bool {
        !self.is_compressed() && !self.is_transcoded()
    }

    /// Whether the file is in another encoding than UTF-8.
    pub fn is_transcoded(&self) -> bool {
        self.encoding.is_some()
    }

    fn is_compressed(&self) -> bool {
        self.compression != Compression::None
    }

    /// About how long the text is.
    pub fn estimated_bytes(&self) -> u64 {
        if self.is_compressed() {
            self.data.size * USUAL_COMPRESSION_RATIO
        } else {
            self.data.size
        }
    }

    /// The text from its start.
    pub fn stream(&self) -> Result<Box<dyn Read + Send>> {
        let stored = self.data.open()?;
        let bytes = self
            .compression
            .decoder(stored)
            .map_err(|error| self.read_error(error))?;
        if !self.is_transcoded() {
            return Ok(bytes);
        }
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(self.encoding).strip_bom(true);
        Ok(Box::new(builder.build(bytes)))
    }

    /// So many bytes of the text, or fewer if that is all of it.
    fn head(&self, bytes: usize) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(bytes.min(self.estimated_bytes() as usize));
        let mut start = self.stream()?.take(bytes as u64);
        start
            .read_to_end(&mut head)
            .map_err(|error| self.read_error(error))?;
        Ok(head)
    }

    /// The whole lines in about the first so many bytes, after the byte order mark and `skip` lines. More is read if
    /// that would be too few lines.
    pub fn first_lines(&self, mut bytes: usize, skip: usize) -> Result<Chunk> {
        loop {
            let head = self.head(bytes)?;
            let ends_file = head.len() < bytes;
            let has_enough = line_ends(&head).count() >= skip + FEWEST_FIRST_LINES;
            if ends_file || has_enough || bytes >= MAX_RECORD_BYTES {
                return Ok(whole_lines(head, skip, ends_file));
            }
            bytes *= 4;
        }
    }

    /// The error for a failed read. One that neither the system nor the network reported comes from the decompressor,
    /// and so is the data's fault.
    pub fn read_error(&self, error: io::Error) -> Error {
        let is_from_storage =
            error.raw_os_error().is_some() || error.kind() == io::ErrorKind::ConnectionAborted;
        if self.is_compressed() && !is_from_storage {
            Error::data(
                &self.data.name,
                format!("the compressed data is damaged: {error}"),
            )
        } else {
            Error::io(&self.data.name)(error)
        }
    }

    /// An error about the record that starts at this offset. It reads the file up to there, to find the line.
    pub fn error_at(&self, offset: u64, column: Option<&str>, problem: &str) -> Error {
        let kind = ErrorKind::Data {
            file: self.data.name.clone(),
            line: self.line_at(offset),
            column: column.map(str::to_owned),
            problem: problem.to_owned(),
        };
        kind.into()
    }

    fn line_at(&self, offset: u64) -> Option<u64> {
        let text = self.stream().ok()?;
        LineCounter::new(text).line_at(offset).ok()
    }
}

/// The start of a file without its byte order mark, the lines to `skip`, and a last line that is cut short.
fn whole_lines(mut head: Vec<u8>, skip: usize, ends_file: bool) -> Chunk {
    let start = if skip > 0 {
        line_ends(&head).nth(skip - 1).unwrap_or(head.len())
    } else if head.starts_with(UTF8_BOM) {
        UTF8_BOM.len()
    } else {
        0
    };
    if !ends_file && let Some(end) = line_ends(&head).last() {
        head.truncate(end.max(start));
    }
    if head.len() > start && !head.ends_with(b"\n") {
        head.push(b'\n');
    }
    Chunk {
        offset: start as u64,
        bytes: Buffer::from(head).slice(start),
        ends_file,
    }
}
