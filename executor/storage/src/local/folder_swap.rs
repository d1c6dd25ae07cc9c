//! A step that changes a whole folder with one rename, so that every reader sees it wholly old or wholly new.
//!
//! The folder's new version is built in the staging folder, from the added files and from hard links to the files that
//! stay. Then the two versions are exchanged, and the one that is out of sight is called the *spare*.
//!
//! Another program may use the folder all the while. What it does before the exchange lands in the old version, and what
//! it does afterwards in the new one. So whichever version ends up as the spare is compared with what this step knows
//! it to hold, and the differences are carried over:
//!
//! | In the spare                       | Means that another program | So                            |
//! |------------------------------------|----------------------------|-------------------------------|
//! | A file that the step does not know | added it                   | it moves to the folder        |
//! | A linked file is missing           | deleted it                 | the folder's link is removed  |

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::access;
use super::disk::{self, FileId, Tree};
use super::site::{Edits, Site, below, is_data};
use crate::change::{NewFile, appeared_meanwhile, changed_meanwhile};
use crate::scope::is_registry;
use crate::stamp::Stamp;

/// How often a spare is emptied before giving up on a program that has it open and goes on writing into it.
const SWEEPS: usize = 10;

/// Files by their paths below the swapped folder.
type Stamps = BTreeMap<PathBuf, Stamp>;

#[derive(Serialize, Deserialize)]
pub(super) struct FolderSwap {
    /// Below the target.
    folder: PathBuf,
    /// Below the staging folder.
    spare: PathBuf,
    new_version: FileId,
    /// Whether there is an old version. Without one, the exchange is a plain rename.
    replaces_folder: bool,
    added: Stamps,
    removed: Stamps,
    /// The files that both versions hold.
    linked: BTreeMap<PathBuf, FileId>,
}

impl FolderSwap {
    /// Builds the new version of `folder`. Gives `None`, and leaves the staged files, if no true copy can be made.
    pub(super) fn prepare(
        site: &Site,
        folder: &Path,
        edits: &Edits,
    ) -> io::Result<Option<FolderSwap>> {
        let spare = Site::spare_name();
        let old = site.in_target(folder);
        let new = site.in_staging(&spare);
        disk::create_folder(&new)?;
        let removed = edits.removed.iter();
        let removed = removed.map(|file| (below(folder, &file.path), file.stamp.clone()));
        let mut swap = FolderSwap {
            folder: folder.to_owned(),
            spare,
            new_version: FileId::of(&new)?,
            replaces_folder: disk::exists(&old)?,
            added: Stamps::new(),
            removed: removed.collect(),
            linked: BTreeMap::new(),
        };

        if !swap.replaces_folder {
            access::inherit_group(&new, disk::parent(&old))?;
        } else if swap.mirror(&old, &new).is_err() {
            return Ok(None);
        }
        for file in &edits.added {
            swap.add(file, &new)?;
        }
        for built in Tree::of(&new)?.folders {
            disk::sync(&new.join(built))?;
        }
        Ok(Some(swap))
    }

    /// Gives the new version all the folders of the old one, and links to the files that stay.
    fn mirror(&mut self, old: &Path, new: &Path) -> io::Result<()> {
        let tree = Tree::of(old)?;
        if !can_be_replaced(old, &tree) {
            return Err(ErrorKind::Unsupported.into());
        }
        for folder in &tree.folders {
            let original = old.join(folder);
            let copy = new.join(folder);
            disk::create_folders(&copy)?;
            access::copy(&original, &copy)?;
            if !access::have_same_owners(&fs::metadata(original)?, &fs::metadata(copy)?) {
                return Err(ErrorKind::PermissionDenied.into());
            }
        }
        for file in tree.files {
            if !self.removed.contains_key(&file) {
                let link = new.join(&file);
                disk::hard_link(&old.join(&file), &link)?;
                self.linked.insert(file, FileId::of(&link)?);
            }
        }
        Ok(())
    }

    fn add(&mut self, file: &NewFile, new: &Path) -> io::Result<()> {
        let path = below(&self.folder, &file.path);
        if self.linked.contains_key(&path) {
            return Err(appeared_meanwhile(&file.path));
        }
        let built = new.join(&path);
        disk::create_folders(disk::parent(&built))?;
        disk::rename(&file.staged, &built)?;
        self.added.insert(path, Stamp::local(&fs::metadata(built)?));
        Ok(())
    }

    /// An exchange is not: the spare needs care afterwards, even if the writer is killed.
    pub(super) fn is_one_rename(&self) -> bool {
        !self.replaces_folder
    }

    pub(super) fn staged_files(&self, site: &Site) -> Vec<NewFile> {
        let staged_file = |path: &PathBuf| NewFile {
            staged: site.in_staging(&self.spare).join(path),
            path: self.folder.join(path),
        };
        self.added.keys().map(staged_file).collect()
    }

    /// The folder whose names this step changes.
    pub(super) fn changed_folder(&self, site: &Site) -> PathBuf {
        disk::parent(&site.in_target(&self.folder)).to_owned()
    }

    pub(super) fn apply(&self, site: &Site) -> io::Result<()> {
        let folder = site.in_target(&self.folder);
        let spare = site.in_staging(&self.spare);
        if !self.replaces_folder {
            disk::create_folders(disk::parent(&folder))?;
            return disk::rename_to_free_name(&spare, &folder).map_err(|error| {
                match error.kind() {
                    ErrorKind::AlreadyExists => appeared_meanwhile(&folder),
                    _ => error,
                }
            });
        }
        disk::exchange(&spare, &folder)?;
        // Only here are the old files out of every other program's reach, so that a check of them stays true.
        for (path, stamp) in &self.removed {
            if !disk::has_stamp(&spare.join(path), stamp)? {
                return Err(changed_meanwhile(&self.folder.join(path)));
            }
        }
        Ok(())
    }

    /// Takes the step back, if it was applied and its result is still in place. It may be repeated from any point.
    pub(super) fn undo(&self, site: &Site) -> io::Result<()> {
        let folder = site.in_target(&self.folder);
        let spare = site.in_staging(&self.spare);
        if self.new_version.is_at(&folder)? && !self.is_superseded(&folder)? {
            if self.replaces_folder {
                disk::exchange(&spare, &folder)?;
            } else {
                disk::rename(&folder, &spare)?;
            }
        }
        self.carry_over(site)
    }

    /// Whether someone has deleted or changed new rows that replaced old ones. To that user the new rows were the
    /// folder's, and the old ones would be deleted rows that come back.
    fn is_superseded(&self, folder: &Path) -> io::Result<bool> {
        if self.removed.is_empty() {
            return Ok(false);
        }
        for (path, stamp) in &self.added {
            if is_data(path) && !disk::has_stamp(&folder.join(path), stamp)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Repeats in the folder what other programs did to the spare. It may be repeated until [`FolderSwap::sweep`].
    pub(super) fn carry_over(&self, site: &Site) -> io::Result<()> {
        let folder = site.in_target(&self.folder);
        let spare = site.in_staging(&self.spare);
        if !disk::exists(&spare)? {
            return Ok(());
        }
        for (path, id) in &self.linked {
            if !id.is_at(&spare.join(path))? && id.is_at(&folder.join(path))? {
                disk::remove_file(&folder.join(path))?;
            }
        }
        for path in Tree::of(&spare)?.files {
            if !self.knows(&spare, &path)? {
                disk::rescue(&spare.join(&path), &folder.join(&path))?;
            }
        }
        Ok(())
    }

    /// Whether a file in the spare is one that this step added, removed or linked.
    fn knows(&self, spare: &Path, path: &Path) -> io::Result<bool> {
        let Some(metadata) = disk::metadata(&spare.join(path))? else {
            return Ok(true);
        };
        let stamp = Stamp::local(&metadata);
        Ok(self.added.get(path) == Some(&stamp)
            || self.removed.get(path) == Some(&stamp)
            || self.linked.get(path) == Some(&FileId::new(&metadata)))
    }

    /// Removes the folders that a commit has left empty.
    pub(super) fn prune(&self, site: &Site) {
        let mut pruned = BTreeSet::new();
        for path in self.removed.keys() {
            if pruned.insert(disk::parent(path)) {
                site.prune_above(&self.folder.join(path));
            }
        }
    }

    /// Deletes the spare. A program that has it open can still add to it, so no unknown file is deleted, and each
    /// folder only when it is empty. From then on that program gets an error, and so loses nothing unawares.
    pub(super) fn sweep(&self, site: &Site) -> io::Result<()> {
        let folder = site.in_target(&self.folder);
        let spare = site.in_staging(&self.spare);
        for _ in 0..SWEEPS {
            if !disk::exists(&spare)? {
                break;
            }
            let tree = Tree::of(&spare)?;
            for path in &tree.files {
                if self.knows(&spare, path)? {
                    disk::remove_file(&spare.join(path))?;
                } else {
                    disk::rescue(&spare.join(path), &folder.join(path))?;
                }
            }
            for emptied in tree.folders.iter().rev() {
                disk::remove_if_empty(&spare.join(emptied));
            }
        }
        Ok(())
    }
}

/// Whether a copy made of links would serve in this folder's place.
fn can_be_replaced(folder: &Path, tree: &Tree) -> bool {
    if folder.is_symlink() || !folder.is_dir() {
        return false;
    }
    // This process and the user's shell would be left in the old version.
    if std::env::current_dir().is_ok_and(|current| current.starts_with(folder)) {
        return false;
    }
    // Another writer's staging must stay where it is.
    let mut names = tree.folders.iter().filter_map(|path| path.file_name());
    if names.any(is_registry) {
        return false;
    }
    // The journal holds names as text, and a link to a folder leads out of the copy.
    let is_plain = |file: &PathBuf| file.to_str().is_some() && !folder.join(file).is_dir();
    tree.files.iter().all(is_plain)
}
