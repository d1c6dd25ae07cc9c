//! Finds line breaks: in a chunk, for the formats that have a record on each line, and in a file, for line numbers.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

const READ_BUFFER_BYTES: usize = 1 << 18;

/// Gives where each line is, without its LF or CRLF. Text after the last line break is left out.
#[inline]
pub(crate) fn for_each_line(text: &[u8], mut visit: impl FnMut(Range<usize>)) {
    let mut start = 0;
    for line_feed in memchr::memchr_iter(b'\n', text) {
        let has_return = line_feed > start && text[line_feed - 1] == b'\r';
        visit(start..line_feed - usize::from(has_return));
        start = line_feed + 1;
    }
}

/// The position after the last line feed, if there is one.
pub(crate) fn last_line_end(text: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', text).map(|line_feed| line_feed + 1)
}

/// The position after each line break: LF, CRLF or a lone CR. A CR at the very end may be half of a CRLF, and so is
/// not counted.
pub(crate) fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    let ends_line = |index: &usize| {
        text[*index] == b'\n' || text.get(index + 1).is_some_and(|next| *next != b'\n')
    };
    let candidates = memchr::memchr2_iter(b'\n', b'\r', text);
    candidates.filter(ends_line).map(|index| index + 1)
}

/// Finds line numbers by reading a file again. They are needed only for what goes wrong, so no scan counts them.
pub(crate) struct LineCounter {
    text: BufReader<Box<dyn Read + Send>>,
    /// How far it has read.
    offset: u64,
    /// The number of the line there, counting from 1.
    line: u64,
}

impl LineCounter {
    /// `text` must be at its start.
    pub fn new(text: Box<dyn Read + Send>) -> LineCounter {
        LineCounter {
            text: BufReader::with_capacity(READ_BUFFER_BYTES, text),
            offset: 0,
            line: 1,
        }
    }

    /// The number of the line at an offset that is not behind the last one.
    pub fn line_at(&mut self, offset: u64) -> io::Result<u64> {
        self.read_to(offset, |_| {})?;
        Ok(self.line)
    }

    /// Reads on up to an offset, and shows `visit` the bytes on the way.
    pub fn read_to(&mut self, offset: u64, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        while self.offset < offset {
            let buffered = self.text.fill_buf()?;
            if buffered.is_empty() {
                break;
            }
            let length = buffered.len().min((offset - self.offset) as usize);
            let bytes = &buffered[..length];
            visit(bytes);
            self.line += line_ends(bytes).count() as u64;
            let ends_in_return = bytes.ends_with(b"\r");
            self.text.consume(length);
            self.offset += length as u64;
            if ends_in_return && !self.text.fill_buf()?.starts_with(b"\n") {
                self.line += 1;
            }
        }
        Ok(())
    }
}
