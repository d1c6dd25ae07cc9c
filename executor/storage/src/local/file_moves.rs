//! A step that changes the target file by file: removed files move into the staging folder, and added ones out of it.
//!
//! It leaves the folders themselves alone, and so cannot disturb another program that works in them. But readers see
//! each move, so it serves only where one file of rows changes, or where a folder cannot be exchanged.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::{self, FileId};
use super::site::{Edits, Site, below, is_data};
use crate::change::{NewFile, SeenFile, appeared_meanwhile, changed_meanwhile};
use crate::stamp::Stamp;

#[derive(Serialize, Deserialize)]
pub(super) struct FileMoves {
    removals: Vec<Removal>,
    additions: Vec<Addition>,
    /// The folders that the additions lack, each before those that it holds.
    new_folders: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Removal {
    file: SeenFile,
    /// Where it waits, in the staging folder, until the commit is decided.
    spare: PathBuf,
    /// The folder that held it. If the user deletes that, the file must not come back.
    folder: FileId,
}

#[derive(Serialize, Deserialize)]
struct Addition {
    path: PathBuf,
    staged: PathBuf,
    stamp: Stamp,
}

impl FileMoves {
    pub(super) fn prepare(site: &Site, edits: Edits) -> io::Result<FileMoves> {
        let mut removals = vec![];
        for file in edits.removed {
            let folder = folder_of(site, &file.path)?;
            let folder = folder.ok_or_else(|| changed_meanwhile(&file.path))?;
            let spare = Site::spare_name();
            removals.push(Removal {
                file,
                spare,
                folder,
            });
        }

        let mut additions = vec![];
        let mut new_folders = BTreeSet::new();
        for NewFile { staged, path } in edits.added {
            let above = path.ancestors().skip(1);
            let missing = above.take_while(|folder| !site.in_target(folder).exists());
            new_folders.extend(missing.map(Path::to_owned));
            additions.push(Addition {
                path,
                stamp: Stamp::local(&fs::metadata(&staged)?),
                staged: below(&site.staging, &staged),
            });
        }
        // A marker says that the rows are complete, so it comes after them.
        additions.sort_by_key(|addition| !is_data(&addition.path));
        Ok(FileMoves {
            removals,
            additions,
            new_folders,
        })
    }

    pub(super) fn is_one_rename(&self) -> bool {
        self.additions.len() == 1 && self.removals.is_empty() && self.new_folders.is_empty()
    }

    pub(super) fn staged_files(&self, site: &Site) -> Vec<NewFile> {
        let staged_file = |addition: &Addition| NewFile {
            staged: site.in_staging(&addition.staged),
            path: addition.path.clone(),
        };
        self.additions.iter().map(staged_file).collect()
    }

    /// The folders whose names this step changes.
    pub(super) fn changed_folders(&self, site: &Site) -> Vec<PathBuf> {
        let removed = self.removals.iter().map(|removal| &removal.file.path);
        let added = self.additions.iter().map(|addition| &addition.path);
        let paths = removed.chain(added).chain(&self.new_folders);
        paths
            .map(|path| site.in_target(disk::parent(path)))
            .collect()
    }

    pub(super) fn apply(&self, site: &Site) -> io::Result<()> {
        for Removal { file, spare, .. } in &self.removals {
            let spare = site.in_staging(spare);
            disk::rename(&site.in_target(&file.path), &spare)?;
            // Only here is the file out of every other program's reach, so that a check of it stays true.
            if !disk::stamp_at(&spare)?.is_some_and(|stamp| stamp.has_same_contents(&file.stamp)) {
                return Err(changed_meanwhile(&file.path));
            }
        }
        for folder in &self.new_folders {
            disk::create_folders(&site.in_target(folder))?;
        }
        for Addition { path, staged, .. } in &self.additions {
            match disk::rename_to_free_name(&site.in_staging(staged), &site.in_target(path)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    return Err(appeared_meanwhile(path));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Takes back as much as was applied. It may be repeated from any point.
    pub(super) fn undo(&self, site: &Site) -> io::Result<()> {
        if self.is_superseded(site)? {
            return Ok(());
        }
        for addition in &self.additions {
            addition.undo(site)?;
        }
        for folder in self.new_folders.iter().rev() {
            disk::remove_if_empty(&site.in_target(folder));
        }
        for removal in &self.removals {
            removal.undo(site)?;
        }
        Ok(())
    }

    /// Whether all the new rows were in place, and someone has since deleted or changed some. To that user the new
    /// rows were the folder's, and the old ones would be deleted rows that come back.
    fn is_superseded(&self, site: &Site) -> io::Result<bool> {
        if self.removals.is_empty() {
            return Ok(false);
        }
        let mut is_disturbed = false;
        for addition in self
            .additions
            .iter()
            .filter(|addition| is_data(&addition.path))
        {
            if disk::exists(&site.in_staging(&addition.staged))? {
                return Ok(false);
            }
            is_disturbed |= !addition.is_in_place(site)?;
        }
        Ok(is_disturbed)
    }

    /// Tidies up after a commit.
    pub(super) fn finish(&self, site: &Site) {
        for removal in &self.removals {
            site.prune_above(&removal.file.path);
        }
    }
}

impl Addition {
    fn is_in_place(&self, site: &Site) -> io::Result<bool> {
        disk::has_stamp(&site.in_target(&self.path), &self.stamp)
    }

    /// Moves the file back, and does not just delete it: that would look like a user's doing to a second attempt.
    fn undo(&self, site: &Site) -> io::Result<()> {
        if !self.is_in_place(site)? {
            return Ok(());
        }
        let published = site.in_target(&self.path);
        let staged = site.in_staging(&self.staged);
        // Where a move is a link and then an unlink, a kill can leave the file under both names.
        if disk::exists(&staged)? {
            disk::remove_file(&published)
        } else {
            disk::rename(&published, &staged)
        }
    }
}

impl Removal {
    fn undo(&self, site: &Site) -> io::Result<()> {
        let spare = site.in_staging(&self.spare);
        if disk::exists(&spare)? && folder_of(site, &self.file.path)? == Some(self.folder) {
            disk::rescue(&spare, &site.in_target(&self.file.path))?;
        }
        Ok(())
    }
}

/// The folder that holds a file of the target, if it exists.
fn folder_of(site: &Site, file: &Path) -> io::Result<Option<FileId>> {
    FileId::at(&site.in_target(disk::parent(file)))
}
