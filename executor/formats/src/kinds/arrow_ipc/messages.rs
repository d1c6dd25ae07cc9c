//! Finds the messages of an Arrow file or stream, without reading their bodies.
//!
//! A message is a mark, the length of its header, the header, and a body whose length the header gives. Knowing where
//! each one is lets many tasks read one file, and even one stream. No length is believed until it is seen to fit in the
//! file, so a damaged one cannot decide how much memory is taken.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use arrow::buffer::Buffer;
use arrow::datatypes::SchemaRef;
use arrow::error::{ArrowError, Result};
use arrow::ipc::{self, Block, MessageHeader};
use mrsql_storage::files::Bytes;

pub(super) const FILE_SIGNATURE: &[u8] = b"ARROW1";

/// What each message starts with. Writers before Arrow 0.15 left it out.
pub(super) const MESSAGE_MARK: [u8; 4] = [0xff; 4];

/// A file ends with the length of its footer, and the signature.
const TRAILER_BYTES: usize = 4 + FILE_SIGNATURE.len();

/// Where everything is in a file or a stream.
pub(super) struct Contents {
    pub(super) schema: SchemaRef,
    /// The bytes of each message of rows.
    pub(super) batches: Vec<Range<u64>>,
    pub(super) dictionaries: Vec<DictionaryPlace>,
}

/// A message that sets a dictionary, or adds to one.
pub(super) struct DictionaryPlace {
    /// Where the message starts.
    pub(super) start: u64,
    /// The batches that need it. In a stream, a later message may replace the dictionary.
    pub(super) batches: Range<usize>,
}

/// A message whose header has been read.
pub(super) struct Message {
    header: Vec<u8>,
    /// Where the body is.
    pub(super) body: Range<u64>,
}

pub(super) fn problem(text: &str) -> ArrowError {
    ArrowError::IpcError(text.to_owned())
}

fn cut_short() -> ArrowError {
    problem("it is cut short or damaged")
}

/// The `length` bytes from `start` on, if the file has that many.
fn range_within(file: &Bytes, start: u64, length: i64) -> Result<Range<u64>> {
    let end = start.checked_add_signed(length).ok_or_else(cut_short)?;
    if length < 0 || end > file.end {
        return Err(cut_short());
    }
    Ok(start..end)
}

fn read_vec(mut reader: Bytes, length: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_array<const N: usize>(file: &Bytes, start: u64) -> Result<[u8; N]> {
    range_within(file, start, N as i64)?;
    let mut bytes = [0; N];
    file.from(start).read_exact(&mut bytes)?;
    Ok(bytes)
}

impl Message {
    /// The message that starts at a position. The end mark is a message without a header.
    pub(super) fn at(file: &Bytes, mut position: u64) -> Result<Message> {
        let mut length = read_array(file, position)?;
        if length == MESSAGE_MARK {
            position += 4;
            length = read_array(file, position)?;
        }
        let header = range_within(file, position + 4, i32::from_le_bytes(length).into())?;
        let mut message = Message {
            header: read_vec(file.from(header.start), header.end - header.start)?,
            body: header.end..header.end,
        };
        if !message.is_end_mark() {
            message.body = range_within(file, header.end, message.header()?.bodyLength())?;
        }
        Ok(message)
    }

    fn is_end_mark(&self) -> bool {
        self.header.is_empty()
    }

    pub(super) fn header(&self) -> Result<ipc::Message<'_>> {
        ipc::root_as_message(&self.header).map_err(|_| problem("a message is damaged"))
    }

    pub(super) fn read_body(&self, file: &Bytes) -> Result<Buffer> {
        let length = self.body.end - self.body.start;
        let bytes = read_vec(file.within(self.body.clone()), length)?;
        Ok(Buffer::from_vec(bytes))
    }
}

impl Contents {
    pub(super) fn of(file: &Bytes) -> Result<Contents> {
        let start: [u8; 8] = read_array(file, 0)?;
        if start.starts_with(FILE_SIGNATURE) {
            Contents::from_footer(file)
        } else if start.starts_with(b"FEA1") {
            Err(problem(
                "it is in Feather's first format, which is not Arrow's",
            ))
        } else {
            Contents::from_walk(file)
        }
    }

    fn from_footer(file: &Bytes) -> Result<Contents> {
        let trailer_start = file.end.saturating_sub(TRAILER_BYTES as u64);
        let trailer: [u8; TRAILER_BYTES] = read_array(file, trailer_start)?;
        let length = ipc::reader::read_footer_length(trailer).map_err(|_| cut_short())? as u64;
        let start = trailer_start.checked_sub(length).ok_or_else(cut_short)?;
        let bytes = read_vec(file.from(start), length)?;
        let footer = ipc::root_as_footer(&bytes).map_err(|_| problem("its footer is damaged"))?;

        let range_of = |block: &Block| {
            let length = block
                .bodyLength()
                .saturating_add(block.metaDataLength().into());
            range_within(file, block.offset() as u64, length)
        };
        let batch_blocks = footer.recordBatches().ok_or_else(cut_short)?;
        let batches: Vec<_> = batch_blocks.iter().map(range_of).collect::<Result<_>>()?;
        let mut dictionaries = vec![];
        for block in footer.dictionaries().iter().flatten() {
            dictionaries.push(DictionaryPlace {
                start: range_of(block)?.start,
                batches: 0..batches.len(),
            });
        }
        Ok(Contents {
            schema: decode_schema(footer.schema())?,
            batches,
            dictionaries,
        })
    }

    /// A stream has no footer, so this steps from each header to the next.
    ///
    /// It must reach the end mark just where the stream ends. One without the mark was left by a writer that did not
    /// finish, and one with more after it is several streams, whose later rows would be missed.
    fn from_walk(file: &Bytes) -> Result<Contents> {
        let first = Message::at(file, 0)?;
        let mut contents = Contents {
            schema: decode_schema(first.header()?.header_as_schema())?,
            batches: vec![],
            dictionaries: vec![],
        };
        // The messages that make up the current dictionaries: each one's dictionary, and its number.
        let mut in_force: Vec<(i64, usize)> = vec![];
        let mut position = first.body.end;
        loop {
            let message = Message::at(file, position)?;
            if message.is_end_mark() {
                if message.body.end < file.end {
                    return Err(problem("there is more after the end of its stream"));
                }
                return Ok(contents);
            }
            let header = message.header()?;
            if let Some(dictionary) = header.header_as_dictionary_batch() {
                if !dictionary.isDelta() {
                    in_force.retain(|(id, _)| *id != dictionary.id());
                }
                in_force.push((dictionary.id(), contents.dictionaries.len()));
                let next_batch = contents.batches.len();
                contents.dictionaries.push(DictionaryPlace {
                    start: position,
                    batches: next_batch..next_batch,
                });
            } else if header.header_type() == MessageHeader::RecordBatch {
                contents.batches.push(position..message.body.end);
                for (_, number) in &in_force {
                    contents.dictionaries[*number].batches.end = contents.batches.len();
                }
            } else {
                return Err(problem(
                    "it has a message that is neither rows nor a dictionary",
                ));
            }
            position = message.body.end;
        }
    }
}

fn decode_schema(stored: Option<ipc::Schema>) -> Result<SchemaRef> {
    let stored = stored.ok_or_else(|| problem("it has no schema"))?;
    if !stored.endianness().equals_to_target_endianness() {
        return Err(problem("its numbers are in another byte order"));
    }
    Ok(Arc::new(ipc::convert::try_fb_to_schema(stored)?))
}
