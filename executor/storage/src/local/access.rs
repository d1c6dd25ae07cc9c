//! Who may read what is published.
//!
//! A staged file gets its owner and group from the staging folder. Before it is published it takes those of the file
//! that it replaces, or those that it would have got if it had been created in its place.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use super::disk;

const MODE_BITS: u32 = 0o7777;
const GROUP_BITS: u32 = 0o070;
const OTHERS_BITS: u32 = 0o007;
const SET_GROUP_ID: u32 = 0o2000;

pub(super) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    // A file system without modes refuses to set any, even the one that it shows.
    if fs::metadata(path)?.mode() & MODE_BITS == mode & MODE_BITS {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(mode & MODE_BITS))
}

/// Gives `new` the owner, group, mode and access lists of `old`, as far as this user may.
pub(super) fn copy(old: &Path, new: &Path) -> io::Result<()> {
    let wanted = fs::metadata(old)?;
    // Only root may give a file away, but its owner may choose among their own groups.
    let _ = chown(new, None, Some(wanted.gid()));
    let _ = chown(new, Some(wanted.uid()), None);
    copy_access_lists(old, new);

    let mut mode = wanted.mode();
    if fs::metadata(new)?.gid() != wanted.gid() {
        // The rights of the old group must not pass to another, so that one gets what everybody has.
        mode = (mode & !GROUP_BITS) | ((mode & OTHERS_BITS) << 3);
    }
    set_mode(new, mode)
}

pub(super) fn have_same_owners(first: &Metadata, second: &Metadata) -> bool {
    first.uid() == second.uid() && first.gid() == second.gid()
}

/// Gives a new file or folder the group of the folder that it is going into, if that folder hands its group down.
pub(super) fn inherit_group(new: &Path, folder: &Path) -> io::Result<()> {
    let folder = fs::metadata(disk::nearest_existing(folder))?;
    if folder.mode() & SET_GROUP_ID == 0 {
        return Ok(());
    }
    // This is refused to a user outside the group, who can do nothing about it.
    let _ = chown(new, None, Some(folder.gid()));
    let metadata = fs::metadata(new)?;
    if metadata.is_dir() {
        set_mode(new, metadata.mode() | SET_GROUP_ID)?;
    }
    Ok(())
}

/// Readies a staged file for `destination`: gives it the access that it is to have there, and syncs it.
pub(super) fn prepare_file(staged: &Path, destination: &Path) -> io::Result<()> {
    disk::sync(staged)?;
    if destination.is_file() {
        copy(destination, staged)
    } else {
        inherit_group(staged, disk::parent(destination))
    }
}

#[cfg(target_os = "linux")]
fn copy_access_lists(old: &Path, new: &Path) {
    use rustix::fs::{XattrFlags, getxattr, removexattr, setxattr};
    /// Room for some five hundred entries.
    const LONGEST_LIST: usize = 4096;

    let mut list = [0_u8; LONGEST_LIST];
    for name in ["system.posix_acl_access", "system.posix_acl_default"] {
        let _ = match getxattr(old, name, &mut list[..]) {
            Ok(length) => setxattr(new, name, &list[..length], XattrFlags::empty()),
            Err(_) => removexattr(new, name),
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn copy_access_lists(_old: &Path, _new: &Path) {}
