//! The record of one write.
//!
//! A receipt is stored before its commit, and names the files that are about to appear. If the run
//! is killed, whether those are in place tells whether the commit happened.

use std::collections::BTreeSet;
use std::path::PathBuf;

use mrsql_base::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::provenance::FileVersion;

/// Tells a step of a script from the others, and stays the same when those are edited.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepId {
    /// A digest of the statement.
    pub sql: String,
    /// What it writes. It is empty for the step that sets a variable.
    pub target: PathBuf,
    /// How often the script had taken this same step before.
    pub repeat: usize,
}

/// What a write does about the data that its target holds.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum WriteKind {
    /// It replaces one file.
    File,
    /// It fills a folder that must hold no data.
    NewFolder,
    /// It replaces the files of some folders.
    Overwrite,
    /// It replaces a table in the warehouse, with all that its folder holds.
    Table,
    /// It removes the files of some partitions.
    Delete,
    Append,
}

/// How a write changes its target.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outputs {
    pub added: Vec<FileVersion>,
    pub removed: BTreeSet<FileVersion>,
    /// Whether the target held no data before.
    pub was_empty: bool,
}

/// What a write read, and what it did.
#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub step: StepId,
    pub kind: WriteKind,
    pub inputs: BTreeSet<FileVersion>,
    /// A digest of all else that its rows depend on.
    pub facts: String,
    pub outputs: Outputs,
}

impl Outputs {
    /// The added files as they were published, or `None` if the commit did not happen.
    ///
    /// A commit is all or nothing, so one file in its place is proof of it.
    pub fn published(&self) -> Result<Option<Vec<FileVersion>>> {
        if self.added.is_empty() {
            return Ok((!any_in_place(&self.removed)?).then(Vec::new));
        }
        let found = self.added.par_iter().map(|staged| self.find(staged));
        let found: Vec<Option<FileVersion>> = found.collect::<Result<_>>()?;
        if found.iter().all(Option::is_none) {
            return Ok(None);
        }
        let versions = std::iter::zip(found, &self.added)
            .map(|(found, staged)| found.unwrap_or_else(|| staged.clone()));
        Ok(Some(versions.collect()))
    }

    /// The file that was published from a staged one.
    fn find(&self, staged: &FileVersion) -> Result<Option<FileVersion>> {
        let Some(found) = FileVersion::at(&staged.path)? else {
            return Ok(None);
        };
        // A rename keeps a file's time. S3 publishes a copy, which is newer.
        let is_ours = if mrsql_storage::url(&staged.path).is_some() {
            found.size == staged.size && !self.removed.contains(&found)
        } else {
            found == *staged
        };
        Ok(is_ours.then_some(found))
    }
}

/// Whether at least one of these versions is still there.
pub fn any_in_place<'a>(files: impl IntoIterator<Item = &'a FileVersion>) -> Result<bool> {
    for file in files {
        if file.is_in_place()? {
            return Ok(true);
        }
    }
    Ok(false)
}
