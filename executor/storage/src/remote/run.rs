//! One writer's folder in a remote registry, and the protocol by which it commits.
//!
//! ```text
//! running   there until someone begins to clear the run away
//! rows/     the staging folder
//! journal   the new files and the old ones
//! verdict   "commit" or "abort"
//! ```
//!
//! The writer stores the journal, leaves a marker that names the run in each folder that changes, and moves the new
//! files in. Then it writes the verdict "commit". Whoever clears a run away first writes "abort". Both writes are on
//! the condition that there is no verdict yet, so exactly one takes effect, and everybody acts on that one.
//!
//! So a run can be cleared away without knowing whether its writer is dead. One that is alive learns that it has been
//! overtaken, and fails.

use std::io;
use std::sync::atomic::Ordering;

use super::journal::{Journal, Verdict, VoidFiles};
use super::objects::{self, Found};
use super::runtime::in_parallel;
use super::store::Store;
use super::urls::{folder_of, name_of, path_of, root_of};
use crate::scope::run_code;

/// A marker's name is this, and then its run's code.
pub(super) const MARKER_PREFIX: &str = "_COMMITTING-";

const RUNNING: &str = "running";
const STAGING: &str = "rows";
const JOURNAL: &str = "journal";
const VERDICT: &str = "verdict";
const PROBE: &str = "probe";

/// An attempt is in vain only when it meets another writer's, so a few are enough.
const VERDICT_ATTEMPTS: usize = 5;

pub(super) struct Run {
    /// The URL of its folder.
    pub url: String,
}

impl Run {
    /// The run that left this marker, unless the marker is gone.
    pub(super) fn of_marker(marker: &str) -> io::Result<Option<Run>> {
        let Some(path) = objects::get(marker)? else {
            return Ok(None);
        };
        let url = root_of(marker).to_owned() + &String::from_utf8_lossy(&path);
        Ok(Some(Run { url }))
    }

    pub(super) fn code(&self) -> &str {
        run_code(name_of(&self.url))
    }

    pub(super) fn staging_folder(&self) -> String {
        self.file(STAGING)
    }

    fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.url)
    }

    /// The URL of a path in this run's store.
    fn url_of(&self, path: &str) -> String {
        root_of(&self.url).to_owned() + path
    }

    fn markers(&self, journal: &Journal) -> Vec<String> {
        let marker_in =
            |folder: &str| format!("{}/{MARKER_PREFIX}{}", self.url_of(folder), self.code());
        journal.folders().into_iter().map(marker_in).collect()
    }

    pub(super) fn start(&self) -> io::Result<()> {
        if let Some(hdfs) = &Store::of(&self.url)?.hdfs {
            hdfs.create_folders(&self.url)?;
            hdfs.create_private_folder(&self.staging_folder())?;
        }
        objects::put(&self.file(RUNNING), vec![])
    }

    /// Fails once another writer has begun to clear this run away.
    pub(super) fn check(&self) -> io::Result<()> {
        if objects::exists(&self.file(RUNNING))? {
            Ok(())
        } else {
            Err(overtaken())
        }
    }

    /// Whether the store refuses a conditional write of a file that exists. Some take the condition and ignore it.
    pub(super) fn has_conditional_writes(&self) -> io::Result<bool> {
        let store = Store::of(&self.url)?;
        if store.honours_conditions.load(Ordering::Relaxed) {
            return Ok(true);
        }
        let probe = self.file(PROBE);
        objects::put(&probe, vec![])?;
        if objects::put_if_absent(&probe, vec![])? {
            // An overtaking writer deletes the probe, which would look the same.
            self.check()?;
            return Ok(false);
        }
        store.honours_conditions.store(true, Ordering::Relaxed);
        Ok(true)
    }

    /// From here on, readers skip the new files.
    pub(super) fn announce(&self, journal: &Journal) -> io::Result<()> {
        objects::put(&self.file(JOURNAL), serde_json::to_vec(journal)?)?;
        in_parallel(&self.markers(journal), |marker| {
            objects::create_folders(folder_of(marker))?;
            objects::put(marker, path_of(&self.url).into())
        })?;
        self.check()?;
        match &journal.success {
            Some(marker) => objects::delete(&[self.url_of(&marker.path)]),
            None => Ok(()),
        }
    }

    /// For a writer that gives up before its verdict. One that has overtaken it missed what was still on its way.
    pub(super) fn withdraw(&self, journal: &Journal) -> io::Result<()> {
        self.conclude(journal, Verdict::Abort)
    }

    /// Writes a verdict unless there is one, and gives the one that stands.
    /// None stands if it was cleared away at once, or if S3 turned this write down for another that is still on its way.
    fn propose(&self, verdict: Verdict) -> io::Result<Option<Verdict>> {
        let written = objects::put_if_absent(&self.file(VERDICT), verdict.as_bytes().to_vec());
        // A write that reports a failure may have taken effect.
        match self.verdict()? {
            Some(standing) => Ok(Some(standing)),
            None => written.map(|_| None),
        }
    }

    /// The verdict that stands, which is "abort" if there was none.
    fn force_verdict(&self) -> io::Result<Verdict> {
        if let Some(verdict) = self.verdict()? {
            return Ok(verdict);
        }
        for _ in 0..VERDICT_ATTEMPTS {
            if let Some(verdict) = self.propose(Verdict::Abort)? {
                return Ok(verdict);
            }
        }
        Err(io::Error::other("the store keeps no verdict for a commit"))
    }

    /// Tries to commit, and gives the verdict. From a verdict of "commit" on, readers skip the old files.
    /// An error means that the verdict is not known.
    pub(super) fn decide(&self, journal: &Journal) -> io::Result<Verdict> {
        let verdict = match self.propose(Verdict::Commit) {
            Ok(Some(verdict)) => verdict,
            // The write may yet arrive. An abort either finds it there, or shuts it out for good.
            Ok(None) | Err(_) => self.force_verdict()?,
        };
        // A run loses `running` before its verdict, so this verdict is the first.
        if objects::exists(&self.file(RUNNING))? {
            return Ok(verdict);
        }
        // Another writer is clearing the run away, and may have deleted the first verdict. Then only the files tell.
        self.clear_away()?;
        let is_committed = match (journal.new.first(), journal.old.first()) {
            (Some(new), _) => objects::exists(&self.url_of(new))?,
            (None, Some(old)) => !objects::exists(&self.url_of(old))?,
            (None, None) => true,
        };
        Ok(if is_committed {
            Verdict::Commit
        } else {
            Verdict::Abort
        })
    }

    fn verdict(&self) -> io::Result<Option<Verdict>> {
        let bytes = objects::get(&self.file(VERDICT))?;
        Ok(bytes.map(|bytes| Verdict::from_bytes(&bytes)))
    }

    fn journal(&self) -> io::Result<Option<Journal>> {
        match objects::get(&self.file(JOURNAL))? {
            Some(bytes) => Ok(Some(serde_json::from_slice(&bytes)?)),
            None => Ok(None),
        }
    }

    /// The files that readers must skip, or `None` if the run has no journal.
    pub(super) fn void_files(&self) -> io::Result<Option<VoidFiles>> {
        // The verdict is read first, since it is deleted last.
        let verdict = self.verdict()?;
        Ok(self.journal()?.map(|journal| journal.void_files(verdict)))
    }

    /// Finishes the commit or undoes it, and removes the run. It may be repeated from any point, and by anyone.
    pub(super) fn clear_away(&self) -> io::Result<()> {
        let verdict = self.force_verdict()?;
        objects::delete(&[self.file(RUNNING)])?;
        if let Some(journal) = self.journal()? {
            self.conclude(&journal, verdict)?;
        }
        objects::delete(&[self.file(JOURNAL)])?;
        objects::delete(&[self.file(VERDICT)])?;
        // Another user's staged files are closed to this one, and in nobody's way.
        match self.discard() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            outcome => outcome,
        }
    }

    /// Removes a run that is in no commit.
    pub(super) fn discard(&self) -> io::Result<()> {
        let files = objects::descendants(&self.url)?;
        let mut urls: Vec<String> = files.into_iter().map(|file| file.url).collect();
        // An overtaken writer may still store these two, and deleting them out of order would change their meaning.
        urls.retain(|url| *url != self.file(JOURNAL) && *url != self.file(VERDICT));
        objects::delete(&urls)?;
        let registry = folder_of(&self.url);
        objects::prune(&self.staging_folder(), folder_of(registry));
        Ok(())
    }

    /// Leaves in the folders only what the verdict says they hold.
    fn conclude(&self, journal: &Journal, verdict: Verdict) -> io::Result<()> {
        let void = journal.void_files(Some(verdict));
        let mut doomed = self.files_in(void.folders())?;
        doomed.retain(|file| void.contains(path_of(&file.url), &file.stamp()));
        objects::delete(&doomed.into_iter().map(|file| file.url).collect::<Vec<_>>())?;

        let markers = self.markers(journal);
        if let Some(success) = &journal.success
            && (success.was_there || verdict == Verdict::Commit)
            && any_exists(&markers)?
        {
            // Without any marker, either this is done already, or the user has deleted the table.
            write_success_marker(&self.url_of(&success.path))?;
        }
        objects::delete(&markers)?;

        if let Some(target) = &journal.target {
            for folder in journal.folders().into_iter().rev() {
                objects::prune(&self.url_of(folder), &self.url_of(target));
            }
        }
        Ok(())
    }

    /// The files that are directly in these folders of the run's store.
    pub(super) fn files_in<'a>(
        &self,
        folders: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<Vec<Found>> {
        let urls: Vec<String> = folders.into_iter().map(|path| self.url_of(path)).collect();
        let listings = in_parallel(&urls, |url| objects::children(url))?;
        Ok(listings
            .into_iter()
            .flat_map(|listing| listing.files)
            .collect())
    }
}

fn any_exists(urls: &[String]) -> io::Result<bool> {
    for url in urls {
        if objects::exists(url)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn write_success_marker(url: &str) -> io::Result<()> {
    objects::create_folders(folder_of(url))?;
    objects::put(url, vec![])?;
    match &Store::of(url)?.hdfs {
        Some(hdfs) => hdfs.apply_umask(url),
        None => Ok(()),
    }
}

pub(super) fn overtaken() -> io::Error {
    io::Error::other("a later run has begun to write here")
}
