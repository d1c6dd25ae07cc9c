//! Clears up after a killed writer of mrsql 0.1.
//!
//! That version staged directly in the folder that is the registry here, and locked that folder itself. Its journal
//! lists, for each folder that changes, its path below the target and the inode of its new version. Number `n` of the
//! list was built as `n.new`, and the old version ended up there or at `n.old`.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::disk::{self, Tree};
use crate::scope::{registry_beside, root_of_registry};

const JOURNAL: &str = "journal";
const LEFTOVER_ENDINGS: [&str; 5] = [".tmp", ".new", ".old", ".undone", "draft"];

pub(super) fn is_committing(registry: &Path) -> bool {
    registry.join(JOURNAL).exists()
}

/// Whether a writer of that version is at work.
pub(super) fn is_in_use(registry: &Path) -> bool {
    File::open(registry)
        .is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Undoes the commit that was under way, if any, and deletes what was staged.
pub(super) fn recover(registry: &Path) -> io::Result<()> {
    if is_in_use(registry) {
        return Ok(());
    }
    if is_committing(registry) {
        undo(registry)?;
        disk::remove_file(&registry.join(JOURNAL))?;
    }
    for name in disk::names_in(registry)? {
        let text = name.to_string_lossy();
        if LEFTOVER_ENDINGS.iter().any(|ending| text.ends_with(ending)) {
            let _ = disk::remove_all(&registry.join(name));
        }
    }
    Ok(())
}

fn undo(registry: &Path) -> io::Result<()> {
    let Some(target) = target_of(registry)? else {
        return Ok(());
    };
    let journal = registry.join(JOURNAL);
    let folders: Vec<(PathBuf, u64)> = serde_json::from_slice(&fs::read(&journal)?)?;
    let began = changed_at(&fs::metadata(&journal)?);
    for (number, (path, new_inode)) in folders.into_iter().enumerate() {
        let folder = disk::joined(&target, &path);
        let staged = |ending: &str| registry.join(format!("{number}.{ending}"));
        let undone = staged("undone");
        if inode_at(&folder)? == Some(new_inode) {
            disk::rename(&folder, &undone)?;
        }

        // If neither holds, a missing folder is one that the user has deleted.
        let is_being_undone = disk::exists(&undone)?;
        let is_half_exchanged = inode_at(&staged("new"))? == Some(new_inode);
        if is_being_undone || is_half_exchanged {
            for version in [staged("old"), staged("new")] {
                if inode_at(&version)?.is_some_and(|inode| inode != new_inode) {
                    restore(&version, &folder)?;
                }
            }
        }

        // The commit's own files were last touched before the journal was written. Later ones are other programs'.
        for file in Tree::of(&undone)?.files {
            if changed_at(&fs::symlink_metadata(undone.join(&file))?) > began {
                disk::rescue(&undone.join(&file), &folder.join(&file))?;
            }
        }
    }
    Ok(())
}

fn restore(old_version: &Path, folder: &Path) -> io::Result<()> {
    match disk::rename_to_free_name(old_version, folder) {
        // The user has made the folder anew.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}

/// The target that a staging folder stands beside. A long name is cut short in the folder's, and must be looked for.
fn target_of(registry: &Path) -> io::Result<Option<PathBuf>> {
    let parent = disk::parent(registry);
    let mut names = disk::names_in(parent)?;
    names.extend(
        registry
            .file_name()
            .and_then(root_of_registry)
            .map(Into::into),
    );
    let mut candidates = names.iter().map(|name| parent.join(name));
    Ok(candidates.find(|target| registry_beside(target) == registry))
}

fn inode_at(path: &Path) -> io::Result<Option<u64>> {
    Ok(disk::metadata(path)?.map(|found| found.ino()))
}

/// When a file was last written or renamed, in seconds and nanoseconds.
fn changed_at(metadata: &fs::Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}
