//! Files of text, compressed or not.
//!
//! A file is its opening, then its groups of rows with a separator between them, then its closing. For a JSON array
//! those are `[`, `,` and `]`; CSV has only an opening, its header. Each is compressed as a member of its own.

use std::io::{self, BufReader, Write};

use mrsql_base::memory::Sizes;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::Batch;
use mrsql_planner::Column;
use mrsql_storage::StagedFile;
use mrsql_storage::files::DataFile;

use super::encoder::{Encoded, Encoder, FileRole, FileWriter, GroupSize};
use super::text::{TextEncoder, TextFormat};
use crate::compression::Compression;
use crate::options::Options;

/// Text is encoded in groups that fit the processor's cache.
const GROUP_BYTES: usize = 1 << 19;

/// How much of a fragment is copied at once.
const COPY_BUFFER_BYTES: usize = 1 << 20;

/// The encoder of every format that is text.
pub(crate) struct TextFileEncoder<'a> {
    format: TextFormat,
    compression: Compression,
    columns: &'a [Column],
    clock: &'a Clock,
    /// What a whole file starts with.
    opening: Vec<u8>,
}

impl<'a> TextFileEncoder<'a> {
    /// An encoder for text in this format, which is compressed if the options say so.
    pub(crate) fn boxed(
        format: TextFormat,
        options: &mut Options,
        columns: &'a [Column],
        clock: &'a Clock,
    ) -> Result<Box<dyn Encoder + 'a>> {
        let compression = match options.text("compression|codec")? {
            Some(name) => Compression::named(&name)?,
            None => Compression::None,
        };
        let mut encoder = TextFileEncoder {
            format,
            compression,
            columns,
            clock,
            opening: vec![],
        };
        encoder.opening = encoder.text().opening()?;
        Ok(Box::new(encoder))
    }

    fn text(&self) -> TextEncoder<'_> {
        TextEncoder {
            format: &self.format,
            columns: self.columns,
            clock: self.clock,
        }
    }
}

impl Encoder for TextFileEncoder<'_> {
    fn extensions(&self) -> Vec<&'static str> {
        self.format.extensions()
    }

    fn compression(&self) -> Compression {
        self.compression
    }

    fn group_size(&self, _sizes: &Sizes) -> GroupSize {
        GroupSize {
            rows: usize::MAX,
            bytes: GROUP_BYTES,
        }
    }

    fn encode(&self, batches: &[Batch]) -> Result<Encoded> {
        let text = self.text().rows(batches)?;
        let stored = self.compression.compress(text).map_err(Error::internal)?;
        Ok(Encoded::new(stored))
    }

    fn create(&self, out: StagedFile, role: FileRole) -> io::Result<Box<dyn FileWriter + '_>> {
        let mut file = TextFile {
            encoder: self,
            out,
            role,
            has_rows: false,
        };
        if role == FileRole::Whole {
            // Even an empty opening is written, since a compressed file must have at least one member.
            file.write_member(&self.opening)?;
        }
        Ok(Box::new(file))
    }
}

struct TextFile<'a> {
    encoder: &'a TextFileEncoder<'a>,
    out: StagedFile,
    role: FileRole,
    has_rows: bool,
}

impl TextFile<'_> {
    fn write_member(&mut self, text: &[u8]) -> io::Result<()> {
        let stored = self.encoder.compression.compress(text.to_vec())?;
        self.out.write_all(&stored)
    }

    /// Readies the file for more rows.
    fn separate(&mut self) -> io::Result<()> {
        let separator = self.encoder.text().separator();
        if self.has_rows && !separator.is_empty() {
            self.write_member(separator)?;
        }
        self.has_rows = true;
        Ok(())
    }
}

impl FileWriter for TextFile<'_> {
    fn append(&mut self, group: Encoded) -> io::Result<()> {
        self.separate()?;
        self.out.write_all(&group.into_inner::<Vec<u8>>()?)
    }

    fn append_fragment(&mut self, fragment: &DataFile) -> Result<()> {
        let failed = Error::io(&fragment.name);
        let mut rows = BufReader::with_capacity(COPY_BUFFER_BYTES, fragment.open()?);
        self.separate().map_err(&failed)?;
        io::copy(&mut rows, &mut self.out).map_err(&failed)?;
        Ok(())
    }

    fn size(&self) -> u64 {
        self.out.written
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let closing = self.encoder.text().closing();
        if self.role == FileRole::Whole && !closing.is_empty() {
            self.write_member(closing)?;
        }
        self.out.finish()
    }
}
