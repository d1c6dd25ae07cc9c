//! The two folders between which a commit moves files, and a share of the change for one step to make.
//!
//! Steps hold only relative paths, so that a killed commit can be undone after its table was moved, or from a machine
//! that mounts it elsewhere. A [`Site`] gives those paths their meaning.

use std::path::{Path, PathBuf};

use super::disk;
use crate::change::{NewFile, SeenFile};
use crate::location::is_hidden;

pub(super) struct Site {
    /// The folder that readers see.
    pub target: PathBuf,
    /// The run's private folder.
    pub staging: PathBuf,
}

impl Site {
    pub(super) fn in_target(&self, path: &Path) -> PathBuf {
        disk::joined(&self.target, path)
    }

    pub(super) fn in_staging(&self, path: &Path) -> PathBuf {
        disk::joined(&self.staging, path)
    }

    /// A name in the staging folder that nothing has.
    pub(super) fn spare_name() -> PathBuf {
        format!("{:016x}.spare", fastrand::u64(..)).into()
    }

    /// Removes the folders above a file for as long as they are empty, short of the target.
    pub(super) fn prune_above(&self, file: &Path) {
        for folder in file.ancestors().skip(1) {
            let is_target = folder == Path::new("");
            if is_target || !disk::remove_if_empty(&self.in_target(folder)) {
                return;
            }
        }
    }
}

/// Some of a change's files. Their paths are below the target.
#[derive(Default)]
pub(super) struct Edits {
    pub added: Vec<NewFile>,
    pub removed: Vec<SeenFile>,
}

impl Edits {
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        let added = self.added.iter().map(|file| file.path.as_path());
        let removed = self.removed.iter().map(|file| file.path.as_path());
        added.chain(removed)
    }
}

/// Whether readers take a file at this path below the target for rows.
pub(super) fn is_data(path: &Path) -> bool {
    !path.iter().any(|name| is_hidden(&name.to_string_lossy()))
}

/// The part of a path below a folder that holds it.
pub(super) fn below(folder: &Path, path: &Path) -> PathBuf {
    path.strip_prefix(folder).unwrap_or(path).to_owned()
}
