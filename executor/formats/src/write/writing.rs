//! How a job's result becomes staged files, as data that a task on any machine can follow.

use std::path::PathBuf;

use mrsql_base::{Context, Result};
use mrsql_column::sink::Destination;
use mrsql_planner::Column;
use mrsql_storage::{Part, Place};
use serde::{Deserialize, Serialize};

use super::{Encoder, Encoding, OrderedWriter, PartFiles};

#[derive(Clone, Serialize, Deserialize)]
pub struct Writing {
    pub encoding: Encoding,
    pub staging: PathBuf,
    /// For messages.
    pub target: String,
    /// How many of the last columns name folders.
    pub partitions: usize,
    pub file_bytes: u64,
    /// Whether each reducer has files of its own.
    pub by_reducer: bool,
    /// Whether the files are only pieces of one, and so must have no header.
    pub in_fragments: bool,
}

impl Writing {
    fn encoder<'a>(&'a self, columns: &'a [Column], context: &'a Context) -> Result<Encoder<'a>> {
        Encoder::new(
            &self.encoding,
            &columns[..columns.len() - self.partitions],
            &context.clock,
        )
    }

    /// Stages the rows that `run` gives its destination.
    pub fn stage<T>(
        &self,
        columns: &[Column],
        context: &Context,
        run: impl FnOnce(&dyn Destination) -> Result<T>,
    ) -> Result<Vec<Part>> {
        let (encoder, partitions) = (
            self.encoder(columns, context)?,
            &columns[columns.len() - self.partitions..],
        );
        let mut files = PartFiles::new(&encoder, &self.staging, &self.target, self.file_bytes);
        files.are_fragments = self.in_fragments;
        let writer = OrderedWriter::new(
            &self.encoding,
            &encoder,
            files,
            partitions,
            self.by_reducer,
            context,
        );
        run(&writer)?;
        writer.finish()?.finish([])
    }

    /// Joins fragments, and gives each of the `expected` places a file even if it has no rows.
    pub fn complete(
        &self,
        columns: &[Column],
        context: &Context,
        parts: Vec<Part>,
        expected: impl IntoIterator<Item = Place>,
    ) -> Result<Vec<Part>> {
        let encoder = self.encoder(columns, context)?;
        let mut files = PartFiles::new(&encoder, &self.staging, &self.target, self.file_bytes);
        for part in parts {
            context.interrupt.check()?;
            if self.in_fragments {
                files.append_fragment(&part.staged)?
            } else {
                files.adopt(part)
            }
        }
        files.finish(expected)
    }
}
