//! Shares a table's files out among tasks, as splits in input order. There are three ways:
//!
//! - A seekable file is cut into ranges of bytes, and each task reads its own.
//! - A file that must be read from its start (it is compressed, say) goes whole to one task, if it is small.
//! - A large one would leave the other tasks idle, so it is *streamed*: whichever task is free reads the next few chunks,
//!   and takes them along as its split to parse while another reads on.

use std::iter;

use mrsql_base::{Context, Result};
use mrsql_column::scan::{Chunk, Piece, Split, Splits};

use super::chunks::{CHUNK_BYTES, Chunks};
use super::source::TextSource;

/// The most text that a split of a streamed file holds in memory.
const MAX_STREAMED_BYTES: usize = 4_000_000;
/// Such a split also takes no more than one in so many bytes of a task's memory.
const STREAMED_SHARE_OF_MEMORY: usize = 8;
/// A buffer that is this much longer than a small file finds its end without growing.
const SLACK_BYTES: usize = 64;

impl TextSource {
    /// About how much text these parts hold.
    pub(super) fn estimated_bytes(&self, parts: &[usize]) -> usize {
        parts.iter().map(|index| self.part_bytes(*index)).sum()
    }

    fn part_bytes(&self, index: usize) -> usize {
        self.parts[index].file.estimated_bytes() as usize
    }

    /// The splits of these parts, each of about `split_bytes` where that can be.
    pub(super) fn splits_of(
        &self,
        parts: &[usize],
        split_bytes: usize,
        context: &Context,
    ) -> Splits<'_, Split> {
        let sizes = context.sizes();
        // A file of up to half of a task's fair share does not hold the others up.
        let max_whole_bytes = split_bytes.max(self.estimated_bytes(parts) / (2 * sizes.tasks));
        // The tasks of a cluster cannot share a reader.
        let is_streamed = |index: usize| {
            !context.is_distributed
                && !self.is_seekable(&self.parts[index])
                && self.part_bytes(index) > max_whole_bytes
        };
        let affordable_bytes = sizes.task_bytes / STREAMED_SHARE_OF_MEMORY;
        let streamed_bytes = split_bytes.min(affordable_bytes).min(MAX_STREAMED_BYTES);

        // A run is one streamed file, or neighbouring files that are not streamed.
        let mut runs: Vec<Splits<Split>> = vec![];
        for run in parts.chunk_by(|one, next| !is_streamed(*one) && !is_streamed(*next)) {
            if is_streamed(run[0]) {
                runs.push(Box::new(StreamedSplits {
                    source: self,
                    part: run[0],
                    chunks: None,
                    chunk_bytes: CHUNK_BYTES.min(split_bytes),
                    chunks_per_split: streamed_bytes.div_ceil(CHUNK_BYTES),
                    has_failed: false,
                }));
            } else {
                let splits = self.packed_splits(run, split_bytes);
                runs.push(Box::new(splits.into_iter().map(Ok)));
            }
        }
        concatenated(runs)
    }

    /// Cuts the large seekable files into ranges, and puts the small files together.
    fn packed_splits(&self, parts: &[usize], split_bytes: usize) -> Vec<Split> {
        let mut pieces = vec![];
        for &index in parts {
            let part = &self.parts[index];
            // The records may start past the file's size: it may be compressed, or be only a
            // header that lacks its line break.
            let start = part.layout.start;
            let records = start..part.file.data.size.max(start);
            let whole = Piece::new(index, records, self.part_bytes(index));
            if self.is_seekable(part) {
                pieces.extend(whole.cut(split_bytes));
            } else {
                pieces.push(whole);
            }
        }
        Split::pack(pieces, split_bytes)
    }

    /// Gives each chunk of one piece of a split.
    pub(super) fn for_each_chunk(
        &self,
        piece: Piece,
        mut visit: impl FnMut(&Chunk) -> Result<()>,
    ) -> Result<()> {
        if let Some(chunk) = &piece.chunk {
            return visit(chunk);
        }
        let part = &self.parts[piece.part];
        let chunks = if self.is_seekable(part) {
            Chunks::of_range(&part.file, piece.range, part.layout.start)?
        } else {
            self.all_chunks(piece.part, CHUNK_BYTES.min(piece.bytes + SLACK_BYTES))?
        };
        for chunk in chunks {
            visit(&chunk?)?;
        }
        Ok(())
    }

    fn all_chunks(&self, index: usize, chunk_bytes: usize) -> Result<Chunks<'_>> {
        let part = &self.parts[index];
        Chunks::of_file(
            &part.file,
            part.layout.start,
            self.boundaries(part),
            chunk_bytes,
        )
    }
}

/// One run's splits after another's. Unlike `flatten`, `chain` keeps the count exact if every run knows its own.
fn concatenated<'a>(runs: Vec<Splits<'a, Split>>) -> Splits<'a, Split> {
    let mut all: Splits<Split> = Box::new(iter::empty());
    for run in runs {
        all = Box::new(all.chain(run));
    }
    all
}

/// The splits of a streamed file. Each is read when it is asked for.
struct StreamedSplits<'a> {
    source: &'a TextSource,
    part: usize,
    /// `None` until the first split is asked for, so that only one file is open at a time.
    chunks: Option<Chunks<'a>>,
    chunk_bytes: usize,
    chunks_per_split: usize,
    has_failed: bool,
}

impl StreamedSplits<'_> {
    fn read_split(&mut self) -> Result<Option<Split>> {
        let chunks = match &mut self.chunks {
            Some(chunks) => chunks,
            unopened => unopened.insert(self.source.all_chunks(self.part, self.chunk_bytes)?),
        };
        let mut pieces = vec![];
        for chunk in chunks.take(self.chunks_per_split) {
            let chunk = chunk?;
            let mut piece = Piece::new(self.part, 0..0, chunk.bytes.len());
            piece.chunk = Some(chunk);
            pieces.push(piece);
        }
        if pieces.is_empty() {
            return Ok(None);
        }
        Ok(Some(Split { pieces }))
    }
}

impl Iterator for StreamedSplits<'_> {
    type Item = Result<Split>;

    fn next(&mut self) -> Option<Result<Split>> {
        if self.has_failed {
            return None;
        }
        let split = self.read_split();
        self.has_failed = split.is_err();
        split.transpose()
    }
}
