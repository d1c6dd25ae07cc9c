//! The file system calls that commits are made of.
//!
//! A missing file is an answer here, and any other failure is an error: recovery must never take a file that it could
//! not examine for one that is gone.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::faults::{forbids_exchange, mutate};
use crate::stamp::Stamp;

/// The umask takes its share of this.
const OPEN_FOLDER_MODE: u32 = 0o777;
const PRIVATE_FOLDER_MODE: u32 = 0o700;

/// Which file or folder this is, under whatever name and with whatever contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FileId {
    inode: u64,
    /// The inode of a deleted file is soon given to another, which was created later.
    created: Option<SystemTime>,
}

impl FileId {
    /// What is at this path, if anything.
    pub(super) fn at(path: &Path) -> io::Result<Option<FileId>> {
        Ok(metadata(path)?.as_ref().map(FileId::new))
    }

    /// What is at a path that must exist.
    pub(super) fn of(path: &Path) -> io::Result<FileId> {
        Ok(FileId::new(&fs::symlink_metadata(path)?))
    }

    pub(super) fn new(metadata: &Metadata) -> FileId {
        FileId {
            inode: metadata.ino(),
            created: metadata.created().ok(),
        }
    }

    pub(super) fn is_at(self, path: &Path) -> io::Result<bool> {
        Ok(FileId::at(path)? == Some(self))
    }
}

pub(super) fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Whether a call failed because this user may not do that, or nobody may write there.
pub(super) fn is_denied(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
    )
}

/// Describes a link itself, and not what it leads to.
pub(crate) fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    unless_missing(fs::symlink_metadata(path))
}

pub(super) fn exists(path: &Path) -> io::Result<bool> {
    Ok(metadata(path)?.is_some())
}

pub(super) fn stamp_at(path: &Path) -> io::Result<Option<Stamp>> {
    Ok(metadata(path)?.as_ref().map(Stamp::local))
}

pub(super) fn has_stamp(path: &Path, stamp: &Stamp) -> io::Result<bool> {
    Ok(stamp_at(path)?.as_ref() == Some(stamp))
}

/// A folder that is not there has none.
pub(crate) fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let Some(listing) = unless_missing(fs::read_dir(folder))? else {
        return Ok(vec![]);
    };
    listing.map(|entry| Ok(entry?.file_name())).collect()
}

/// All that is below a folder, as paths relative to it. Links count as files.
#[derive(Default)]
pub(super) struct Tree {
    pub files: Vec<PathBuf>,
    /// Each stands before those that it holds. The first is the folder itself, as an empty path.
    pub folders: Vec<PathBuf>,
}

impl Tree {
    pub(super) fn of(top: &Path) -> io::Result<Tree> {
        let mut tree = Tree::default();
        let mut unread = vec![PathBuf::new()];
        while let Some(folder) = unread.pop() {
            for name in names_in(&top.join(&folder))? {
                let path = folder.join(name);
                match metadata(&top.join(&path))? {
                    Some(found) if found.is_dir() => unread.push(path),
                    Some(_) => tree.files.push(path),
                    None => {}
                }
            }
            tree.folders.push(folder);
        }
        Ok(tree)
    }
}

/// Joins two paths. `Path::join` would leave a slash at the end where the second is empty, and so follow a link.
pub(super) fn joined(folder: &Path, below: &Path) -> PathBuf {
    folder.join(below).components().collect()
}

/// The folder that holds a path. It is empty for a bare name.
pub(super) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// The nearest folder at or above a path that exists.
pub(super) fn nearest_existing(path: &Path) -> &Path {
    path.ancestors()
        .find(|above| above.exists())
        .unwrap_or(path)
}

/// Whether a rename can lead from one path to the other.
pub(super) fn on_same_mount(first: &Path, second: &Path) -> io::Result<bool> {
    // A bind mount has the device of its origin, and only this number tells them apart.
    if let (Some(first), Some(second)) = (mount_id(first), mount_id(second)) {
        return Ok(first == second);
    }
    Ok(fs::metadata(first)?.dev() == fs::metadata(second)?.dev())
}

/// The number of the mount that a path is on, where the system tells it.
#[cfg(target_os = "linux")]
pub(super) fn mount_id(path: &Path) -> Option<u64> {
    use rustix::fs::{AtFlags, StatxFlags, statx};
    let status = statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).ok()?;
    let is_known = status.stx_mask & StatxFlags::MNT_ID.bits() != 0;
    is_known.then_some(status.stx_mnt_id)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn mount_id(_path: &Path) -> Option<u64> {
    None
}

/// Waits until a file's contents, or a folder's names, are on the disk.
pub(super) fn sync(path: &Path) -> io::Result<()> {
    mutate(path, || File::open(path)?.sync_all())
}

pub(super) fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    mutate(path, || File::create(path)?.write_all(contents))
}

pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    mutate(path, || {
        DirBuilder::new().mode(OPEN_FOLDER_MODE).create(path)
    })
}

pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    mutate(path, || {
        DirBuilder::new().mode(PRIVATE_FOLDER_MODE).create(path)
    })
}

/// Makes a folder and those above it, as far as they are missing.
pub(super) fn create_folders(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    mutate(path, || fs::create_dir_all(path))
}

pub(super) fn hard_link(original: &Path, link: &Path) -> io::Result<()> {
    mutate(link, || fs::hard_link(original, link))
}

pub(super) fn remove_file(path: &Path) -> io::Result<()> {
    unless_missing(mutate(path, || fs::remove_file(path)))?;
    Ok(())
}

/// Removes a folder only if it is empty, and says whether it is gone.
pub(super) fn remove_if_empty(folder: &Path) -> bool {
    unless_missing(mutate(folder, || fs::remove_dir(folder))).is_ok()
}

/// Removes a file, or a folder with all that it holds.
pub(super) fn remove_all(path: &Path) -> io::Result<()> {
    match metadata(path)? {
        Some(found) if found.is_dir() => mutate(path, || fs::remove_dir_all(path)),
        Some(_) => remove_file(path),
        None => Ok(()),
    }
}

/// Renames, in the place of whatever has the new name.
pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    confirmed(from, to, || fs::rename(from, to))
}

/// Renames, but fails with `AlreadyExists` if the new name is in use.
pub(super) fn rename_to_free_name(from: &Path, to: &Path) -> io::Result<()> {
    confirmed(from, to, || {
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS) => link_or_rename(from, to),
            outcome => Ok(outcome?),
        }
    })
}

/// NFS has no rename that refuses to replace, but making a link never replaces.
fn link_or_rename(from: &Path, to: &Path) -> io::Result<()> {
    if fs::hard_link(from, to).is_ok() {
        return fs::remove_file(from);
    }
    if exists(to)? {
        return Err(ErrorKind::AlreadyExists.into());
    }
    fs::rename(from, to)
}

/// Gives two folders each other's names in one step. Fails with `Unsupported` where these two cannot be exchanged.
pub(super) fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    if forbids_exchange(second) {
        return Err(ErrorKind::Unsupported.into());
    }
    confirmed(first, second, || {
        match renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE) {
            // The file system has no such call, or the folder is a mount point or lies in an overlay's lower layer.
            Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS | Errno::BUSY | Errno::XDEV) => {
                Err(ErrorKind::Unsupported.into())
            }
            // The folder's parent is closed to this user.
            Err(Errno::ACCESS | Errno::PERM) => Err(ErrorKind::Unsupported.into()),
            outcome => Ok(outcome?),
        }
    })
}

/// Runs a rename, and believes its result over its reply: over a network, one that happened may report a failure.
fn confirmed(from: &Path, to: &Path, rename: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let moved = FileId::of(from)?;
    match mutate(to, rename) {
        Err(_) if moved.is_at(to)? => Ok(()),
        outcome => outcome,
    }
}

/// Moves a file that must not be lost to `to`. If that name is in use, `a.csv` becomes `a-1.csv`, or `a-2.csv`.
pub(super) fn rescue(file: &Path, to: &Path) -> io::Result<()> {
    create_folders(parent(to))?;
    let name = to.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
    let mut destination = to.to_owned();
    for number in 1_u64.. {
        match rename_to_free_name(file, &destination) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            outcome => return outcome,
        }
        destination = if stem.is_empty() {
            to.with_file_name(format!("{name}-{number}"))
        } else {
            to.with_file_name(format!("{stem}-{number}{extensions}"))
        };
    }
    Ok(())
}
