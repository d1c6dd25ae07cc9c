//! What a format provides for writing.
//!
//! The work is in two halves, so that nearly all of it is parallel. Any number of tasks call [`Encoder::encode`] at
//! once, each on a group of rows. One task at a time then hands the results to a [`FileWriter`], which only appends.

use std::any::Any;
use std::io;

use mrsql_base::Result;
use mrsql_base::memory::Sizes;
use mrsql_column::Batch;
use mrsql_storage::StagedFile;
use mrsql_storage::files::DataFile;

use crate::compression::Compression;

/// Encodes rows of some columns in one format.
pub trait Encoder: Sync {
    /// The extensions that are true of its files, without the dot, and with the usual one first.
    fn extensions(&self) -> Vec<&'static str>;

    /// What it compresses each whole file with. A format that compresses inside its files has none.
    fn compression(&self) -> Compression {
        Compression::None
    }

    /// How much it likes to encode at once.
    fn group_size(&self, sizes: &Sizes) -> GroupSize;

    /// Encodes a group of rows.
    fn encode(&self, batches: &[Batch]) -> Result<Encoded>;

    /// Begins a file.
    fn create(&self, out: StagedFile, role: FileRole) -> io::Result<Box<dyn FileWriter + '_>>;
}

/// A file that is being written.
pub trait FileWriter: Send {
    /// Appends a group that this file's encoder has encoded.
    fn append(&mut self, group: Encoded) -> io::Result<()>;

    /// Appends all the rows of a file that the same encoding wrote as a [`FileRole::Fragment`].
    fn append_fragment(&mut self, fragment: &DataFile) -> Result<()>;

    /// How many bytes the file has so far.
    fn size(&self) -> u64;

    /// Writes whatever ends the file, and closes it.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// A group ends when it reaches either limit.
pub struct GroupSize {
    /// The most rows.
    pub rows: usize,
    /// The size of the rows in memory.
    pub bytes: usize,
}

/// What a staged file is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    /// It will be published as it is.
    Whole,
    /// It will be joined with others, so it may leave out what a file has only once, such as a header.
    Fragment,
}

/// A group of rows, in a form that only its own format knows.
pub struct Encoded(Box<dyn Any + Send>);

impl Encoded {
    pub(crate) fn new(group: impl Any + Send) -> Encoded {
        Encoded(Box::new(group))
    }

    /// The group, in the type that it was made from.
    pub(crate) fn into_inner<T: Any>(self) -> io::Result<T> {
        match self.0.downcast() {
            Ok(group) => Ok(*group),
            Err(_) => Err(io::Error::other("the rows are not in the file's format")),
        }
    }
}
