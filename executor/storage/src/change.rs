//! What a statement does to a folder, as plain data: the files that it adds, and those that it removes.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::stamp::Stamp;

/// A file as a listing showed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenFile {
    /// Below the listed folder.
    pub path: PathBuf,
    /// The version that was seen.
    pub stamp: Stamp,
}

/// A staged file, and the name that it is to have.
#[derive(Clone, Debug)]
pub struct NewFile {
    /// In the staging folder.
    pub staged: PathBuf,
    /// Below the target.
    pub path: PathBuf,
}

/// All that one commit does to its target. A file that it does not name stays, whenever it arrived.
#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The commit fails if a file that is not in `removed` has one of these names.
    pub added: Vec<NewFile>,
    /// Below the target. The commit fails if one of them is not as it was seen.
    pub removed: Vec<SeenFile>,
    /// An empty file, below the target, that tells other programs that the output is complete.
    pub success_marker: Option<PathBuf>,
}

impl Change {
    /// The files to remove. The marker of success is not among them, since it is there again afterwards.
    pub(crate) fn removals(&self) -> impl Iterator<Item = &SeenFile> {
        let marker = self.success_marker.as_ref();
        self.removed
            .iter()
            .filter(move |file| Some(&file.path) != marker)
    }
}

/// Why a commit stops when a file that it was to remove is not as it was seen.
pub(crate) fn changed_meanwhile(path: &Path) -> io::Error {
    let path = path.display();
    io::Error::other(format!(
        "{path} changed while the statement ran, so nothing was written"
    ))
}

/// Why a commit stops when a name that it was to add is in use.
pub(crate) fn appeared_meanwhile(path: &Path) -> io::Error {
    let path = path.display();
    io::Error::other(format!(
        "{path} appeared while the statement ran, so nothing was written"
    ))
}
