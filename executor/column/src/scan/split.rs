//! The units of a scan's work.
//!
//! A source is made of *parts*, such as files. A [`Piece`] is a range of one part, and a [`Split`]
//! is the pieces that one call of a map reads: a part of a large file, or several small files.
//! Both are plain data, so they can be sent to another machine.

use std::ops::Range;

use arrow::buffer::Buffer;
use mrsql_base::Result;
use serde::{Deserialize, Serialize};

/// Splits, or pieces, as they are found. A stream must be read in order to be cut, which may fail.
pub type Splits<'a, T> = Box<dyn Iterator<Item = Result<T>> + Send + 'a>;

/// What one call of a map reads.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Split {
    /// In input order.
    pub pieces: Vec<Piece>,
}

/// A range of one part of a source.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    /// The part's number in its source.
    pub part: usize,
    /// Bytes of a text file, or rows of anything else.
    pub range: Range<u64>,
    /// About how much there is to read.
    pub bytes: usize,
    /// The text itself, where it had to be read in order to be cut.
    #[serde(skip)]
    pub chunk: Option<Chunk>,
}

/// Whole records of a text file, ending in a line break.
#[derive(Clone)]
pub struct Chunk {
    /// Where it starts in the file's text.
    pub offset: u64,
    /// The text, which has not yet been checked to be UTF-8.
    pub bytes: Buffer,
    /// Whether it is the last of its file.
    pub ends_file: bool,
}

impl Piece {
    /// A piece that is still to be read.
    pub fn new(part: usize, range: Range<u64>, bytes: usize) -> Piece {
        Piece {
            part,
            range,
            bytes,
            chunk: None,
        }
    }

    /// The length of its range.
    pub(super) fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Cuts the piece into equal ones of at most so many bytes.
    pub fn cut(self, bytes: usize) -> impl Iterator<Item = Piece> {
        let count = self.bytes.div_ceil(bytes).max(1);
        let length = self.length().div_ceil(count as u64).max(1);
        let starts = self.range.clone().step_by(length as usize);
        starts.map(move |start| {
            let end = self.range.end.min(start + length);
            Piece::new(self.part, start..end, self.bytes / count)
        })
    }
}

impl Split {
    /// About how much there is to read.
    pub fn bytes(&self) -> usize {
        self.pieces.iter().map(|piece| piece.bytes).sum()
    }

    /// Puts neighbouring pieces together in splits of up to so many bytes, so that many small
    /// files do not make as many splits.
    pub fn pack(pieces: impl IntoIterator<Item = Piece>, bytes: usize) -> Vec<Split> {
        let mut splits: Vec<Split> = vec![];
        let mut bytes_in_last = 0;
        for piece in pieces {
            match splits.last_mut() {
                Some(last) if bytes_in_last + piece.bytes <= bytes => {
                    bytes_in_last += piece.bytes;
                    last.pieces.push(piece);
                }
                _ => {
                    bytes_in_last = piece.bytes;
                    splits.push(Split {
                        pieces: vec![piece],
                    });
                }
            }
        }
        splits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_pieces_are_cut_and_small_ones_packed() {
        let cut: Vec<Piece> = Piece::new(0, 5..15, 90).cut(40).collect();
        let ranges: Vec<_> = cut.iter().map(|piece| piece.range.clone()).collect();
        assert_eq!(ranges, [5..9, 9..13, 13..15]);

        let sizes: Vec<usize> = Split::pack(cut, 60).iter().map(Split::bytes).collect();
        assert_eq!(sizes, [60, 30]);
    }
}
