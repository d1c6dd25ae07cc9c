//! The record of a commit to remote folders: which files it adds, and which it removes.
//!
//! During a commit both kinds stand side by side. The commit's [`Verdict`] says which kind counts. The other kind is
//! *void*: readers skip it, and it gets deleted.
//!
//! A journal holds paths and no URLs, since one bucket or name node has several spellings.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::urls::folder_of;
use crate::stamp::Stamp;

/// How a commit ends. It is written once, and never changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Commit,
    Abort,
}

impl Verdict {
    pub(super) fn as_bytes(self) -> &'static [u8] {
        match self {
            Verdict::Commit => b"commit",
            Verdict::Abort => b"abort",
        }
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Verdict {
        if bytes == Verdict::Commit.as_bytes() {
            Verdict::Commit
        } else {
            Verdict::Abort
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    /// Their names end with the run's code, so no other file ever has one of them.
    pub new: Vec<String>,
    pub old: Vec<String>,
    /// The versions of the old files that were seen. A journal of mrsql 0.1 has none.
    #[serde(default)]
    pub stamps: BTreeMap<String, Stamp>,
    /// It is away during the commit, which tells other programs to wait.
    pub success: Option<SuccessMarker>,
    /// Folders that the commit leaves empty are removed, short of this one. A journal of mrsql 0.1 has none.
    #[serde(default)]
    pub target: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SuccessMarker {
    pub path: String,
    pub was_there: bool,
}

impl Journal {
    /// The folders that hold its files, each before those below it.
    pub(super) fn folders(&self) -> BTreeSet<&str> {
        self.new
            .iter()
            .chain(&self.old)
            .map(|path| folder_of(path))
            .collect()
    }

    /// Until there is a verdict, the files are as after an abort.
    pub(super) fn void_files(&self, verdict: Option<Verdict>) -> VoidFiles {
        let paths = match verdict {
            Some(Verdict::Commit) => &self.old,
            Some(Verdict::Abort) | None => &self.new,
        };
        let with_stamp = |path: &String| (path.clone(), self.stamps.get(path).cloned());
        VoidFiles(paths.iter().map(with_stamp).collect())
    }
}

/// Files that are no part of their folders, by path. Where a stamp is given, only that version is void.
#[derive(Default, PartialEq, Eq)]
pub(super) struct VoidFiles(BTreeMap<String, Option<Stamp>>);

impl VoidFiles {
    /// Another program may have written a file under the name of an old one, and that file counts.
    pub(super) fn contains(&self, path: &str, stamp: &Stamp) -> bool {
        match self.0.get(path) {
            Some(Some(void_version)) => void_version == stamp,
            Some(None) => true,
            None => false,
        }
    }

    pub(super) fn folders(&self) -> BTreeSet<&str> {
        self.0.keys().map(|path| folder_of(path)).collect()
    }
}
