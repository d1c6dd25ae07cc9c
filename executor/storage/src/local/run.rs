//! One writer's folder in a registry, and the states that a commit takes it through.
//!
//! ```text
//! lock        locked for as long as the writer lives
//! rows/       the staging folder, closed to other users
//! journal     there while steps are being taken: recovery undoes them
//! committed   the journal, renamed once all steps are taken: recovery only tidies up
//! ```
//!
//! That rename is the commit. A lock ends with its process, so a run that nobody has locked is a killed writer's.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::access;
use super::disk::{self, FileId};
use super::journal::{Journal, Step};
use super::site::{Site, below};
use crate::faults::mutate;

const LOCK: &str = "lock";
const STAGING: &str = "rows";
const DRAFT: &str = "draft";
const JOURNAL: &str = "journal";
const COMMITTED: &str = "committed";

/// Whatever the umask, other users must be able to tell whether a run is alive, and whether it is committing.
const RUN_MODE: u32 = 0o755;
const LOCK_MODE: u32 = 0o644;

pub(super) struct Run {
    pub folder: PathBuf,
}

impl Run {
    /// Makes the run. It is alive until the file that this gives is closed.
    pub(super) fn start(&self) -> io::Result<File> {
        disk::create_folder(&self.folder)?;
        // NFS locks only regular files, and only those that are open for writing.
        let path = self.folder.join(LOCK);
        let lock = mutate(&path, || File::create(&path))?;
        lock.lock()?;
        disk::create_private_folder(&self.staging_folder())?;
        let _ = access::set_mode(&self.folder, RUN_MODE);
        let _ = access::set_mode(&path, LOCK_MODE);
        Ok(lock)
    }

    pub(super) fn is_alive(&self) -> io::Result<bool> {
        let Some(lock) = disk::unless_missing(File::open(self.folder.join(LOCK)))? else {
            return Ok(false);
        };
        match lock.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub(super) fn is_committing(&self) -> bool {
        self.folder.join(JOURNAL).exists() || self.folder.join(COMMITTED).exists()
    }

    pub(super) fn staging_folder(&self) -> PathBuf {
        self.folder.join(STAGING)
    }

    /// The folder that holds the registry. The target is that folder, or is below it.
    fn base(&self) -> &Path {
        disk::parent(disk::parent(&self.folder))
    }

    pub(super) fn journal_of(&self, site: &Site, steps: Vec<Step>) -> io::Result<Journal> {
        Ok(Journal {
            target: below(self.base(), &site.target),
            staging: FileId::of(&site.staging)?,
            steps,
        })
    }

    /// From here on, recovery undoes the journal's steps.
    pub(super) fn begin(&self, journal: &Journal) -> io::Result<()> {
        let draft = self.folder.join(DRAFT);
        disk::write(&draft, &serde_json::to_vec(journal)?)?;
        disk::sync(&draft)?;
        disk::rename(&draft, &self.folder.join(JOURNAL))?;
        // After a loss of power, the whole way to the journal must be there.
        disk::sync(&self.staging_folder())?;
        for folder in self.folder.ancestors().take(3) {
            disk::sync(folder)?;
        }
        Ok(())
    }

    /// From here on, the steps stand.
    pub(super) fn commit(&self) -> io::Result<()> {
        disk::rename(&self.folder.join(JOURNAL), &self.folder.join(COMMITTED))?;
        let _ = disk::sync(&self.folder);
        Ok(())
    }

    /// Takes back the steps of a commit that is not decided, and leaves its files staged.
    pub(super) fn roll_back(&self, journal: &Journal, site: &Site) -> io::Result<()> {
        journal.undo(site)?;
        self.forget(JOURNAL)
    }

    /// Undoes or finishes the commit that the run is in, if any. It may be repeated from any point.
    pub(super) fn recover(&self) -> io::Result<()> {
        if let Some(journal) = self.read(JOURNAL)? {
            let site = self.site_of(&journal)?;
            self.roll_back(&journal, &site)?;
            journal.sweep(&site)?;
        }
        if let Some(journal) = self.read(COMMITTED)? {
            let site = self.site_of(&journal)?;
            journal.finish(&site)?;
            self.forget(COMMITTED)?;
            journal.sweep(&site)?;
        }
        Ok(())
    }

    /// Recovers, and then deletes the run. What cannot be recovered stays, for the next reader or writer.
    pub(super) fn clear_away(&self) -> io::Result<()> {
        self.recover()?;
        disk::remove_all(&self.folder)
    }

    fn read(&self, name: &str) -> io::Result<Option<Journal>> {
        match disk::unless_missing(fs::read(self.folder.join(name)))? {
            Some(bytes) => Ok(Some(serde_json::from_slice(&bytes)?)),
            None => Ok(None),
        }
    }

    fn forget(&self, name: &str) -> io::Result<()> {
        disk::remove_file(&self.folder.join(name))?;
        disk::sync(&self.folder)
    }

    fn site_of(&self, journal: &Journal) -> io::Result<Site> {
        let staging = self.staging_folder();
        if !journal.staging.is_at(&staging)? {
            return Err(io::Error::other(format!(
                "a commit was killed here and its files have been copied since, so it cannot be undone: \
                 take what you need from {}, and delete that folder",
                self.folder.display()
            )));
        }
        let target = disk::joined(self.base(), &journal.target);
        Ok(Site { target, staging })
    }
}
