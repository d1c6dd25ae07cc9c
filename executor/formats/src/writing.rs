//! How a job's result becomes staged files, as data that a task on any machine can follow.
//!
//! Each machine [stages](Writing::stage) the rows of its own tasks. The driver then [completes](Writing::complete)
//! the set of files. Where the target is one file and the tasks ran on many machines, each has staged a fragment, and
//! completing joins them.

use std::path::PathBuf;

use mrsql_base::{Context, Result};
use mrsql_column::sink::Destination;
use mrsql_planner::Column;
use mrsql_storage::{Part, Place};
use serde::{Deserialize, Serialize};

use crate::encoding::Encoding;
use crate::write::encoder::FileRole;
use crate::write::ordered::{Division, OrderedWriter};
use crate::write::parts::PartFiles;

/// Where and how a job's result is staged.
#[derive(Clone, Serialize, Deserialize)]
pub struct Writing {
    /// The files' format.
    pub encoding: Encoding,
    /// The folder that holds the files until they are published.
    pub staging: PathBuf,
    /// The path that the user named, for messages.
    pub target: String,
    /// How many of the last columns name folders.
    pub partitions: usize,
    /// A file that has reached this size is closed, and another begun.
    pub file_bytes: u64,
    /// Whether each reducer has files of its own.
    pub by_reducer: bool,
    /// Whether the tasks write only fragments, to be joined into one file.
    pub in_fragments: bool,
}

impl Writing {
    /// Stages the rows that `run` gives its destination.
    pub fn stage<T>(
        &self,
        columns: &[Column],
        context: &Context,
        run: impl FnOnce(&dyn Destination) -> Result<T>,
    ) -> Result<Vec<Part>> {
        let (stored, partitions) = columns.split_at(columns.len() - self.partitions);
        let encoder = self.encoding.encoder(stored, &context.clock)?;
        let mut files = PartFiles::new(&*encoder, &self.staging, &self.target, self.file_bytes);
        if self.in_fragments {
            files.role = FileRole::Fragment;
        }
        let division = Division {
            partitions,
            by_reducer: self.by_reducer,
        };
        let writer = OrderedWriter::new(&*encoder, files, division, context);
        run(&writer)?;
        writer.finish()?.finish([])
    }

    /// Joins fragments, and gives each of the `required` places a file even if it has no rows.
    pub fn complete(
        &self,
        columns: &[Column],
        context: &Context,
        parts: Vec<Part>,
        required: impl IntoIterator<Item = Place>,
    ) -> Result<Vec<Part>> {
        let stored = &columns[..columns.len() - self.partitions];
        let encoder = self.encoding.encoder(stored, &context.clock)?;
        let mut files = PartFiles::new(&*encoder, &self.staging, &self.target, self.file_bytes);
        for part in parts {
            context.interrupt.check()?;
            if self.in_fragments {
                files.append_fragment(&part.staged)?;
            } else {
                files.adopt(part);
            }
        }
        files.finish(required)
    }
}
