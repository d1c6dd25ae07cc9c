//! A table as a statement knows it.
//!
//! A [`Source`] has two faces. To the planner it shows a [`Profile`]: its columns and its size. To the engine it is a
//! [`SplitSource`], which cuts itself into splits and reads them. For a cluster it also gives an [`Excerpt`] of
//! itself, from which another machine can open the same table.

use std::any::Any;
use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::Batch;
use mrsql_column::scan::{Split, SplitSource, Splits};
use mrsql_planner::{Column, Type};
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};

use super::path_columns::Files;
use crate::options::Options;
use crate::packed::Packed;

/// The most columns that a table may have, which is more than a spreadsheet can hold.
pub(crate) const MAX_COLUMNS: usize = 20_000;

/// What a format is given to open.
pub struct OpenRequest<'a> {
    /// The files, with the columns that come from their paths.
    pub(crate) files: Files,
    /// The options that are left for the format.
    pub(crate) options: Options,
    /// The columns that a table's definition says the files hold.
    pub(crate) columns: Option<Vec<(String, Type)>>,
    pub(crate) context: &'a Context<'a>,
}

/// What the planner is told of a source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    /// The table's columns, each with what is known of its values.
    pub columns: Vec<Column>,
    /// About how many rows there are.
    pub estimated_rows: f64,
    /// Whether reading one column costs about as much as reading them all.
    pub row_oriented: bool,
    /// Whether any part can be read without reading what is before it, so that a sample is cheap.
    pub seekable: bool,
    /// How the files were found to be laid out, for `EXPLAIN`.
    pub dialect: Option<String>,
}

/// Something that a source guessed from a sample, and that has proved wrong or is in doubt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    /// The columns' types.
    Types,
    /// Which columns there are, where each record names its own.
    Columns,
    /// That every line break ends a record.
    Boundaries,
}

/// A table that can be scanned. It is made of parts, which for most tables are files.
pub trait Source: SplitSource + Any {
    /// What the planner is told.
    fn profile(&self) -> &Profile;

    /// The table with only these parts, for another machine.
    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt>;

    /// Whether its rows are nowhere but in this process.
    fn is_held_here(&self) -> bool {
        self.files().iter().all(DataFile::is_pipe)
    }

    /// The same table, known instead of guessed. `None` if nothing of that kind was a guess.
    fn revised(
        &self,
        _guess: Guess,
        _context: &Context,
        _surveyor: Option<&dyn Surveyor>,
    ) -> Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    /// The files that it reads, one for each part.
    fn files(&self) -> &[DataFile] {
        &[]
    }
}

impl dyn Source {
    /// The source in its own type, if that is `T`.
    pub fn downcast<T: Source>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

/// A table with only some of its parts, on its way to another machine.
#[derive(Serialize, Deserialize)]
pub enum Excerpt {
    /// Files, which the other machine reads for itself.
    Files {
        /// The name of the format that can open `state`.
        format: String,
        /// Whatever that format needs to know.
        state: Packed,
    },
    /// A series of integers.
    Series(Packed),
    /// Rows that are in no file, and so travel themselves.
    Rows {
        /// The table's profile.
        profile: Profile,
        /// The rows of each part.
        runs: Vec<Batch>,
    },
}

impl Excerpt {
    /// An excerpt that the format with this name will reopen from `state`.
    pub(crate) fn of_files(format: &str, state: &impl Serialize) -> Result<Excerpt> {
        Ok(Excerpt::Files {
            format: format.to_owned(),
            state: Packed::new(state)?,
        })
    }
}

/// Has other machines read all of some text, to learn its types.
pub trait Surveyor {
    /// What each task found in its splits, in order.
    fn survey(
        &self,
        text: &dyn Source,
        splits: Splits<Split>,
        context: &Context,
    ) -> Result<Vec<Packed>>;
}

/// The same tables, as the engine takes them.
pub fn split_sources(sources: &[Arc<dyn Source>]) -> Vec<Arc<dyn SplitSource>> {
    sources.iter().map(|source| source.clone() as _).collect()
}
