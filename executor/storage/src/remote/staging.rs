//! A writer's hold on a target on S3 or HDFS.
//!
//! No lock there ends with its holder, so a killed writer looks like a slow one. So that a killed job can run again at
//! once, the later of two writers wins: it clears away every run that overlaps its own.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mrsql_base::{Error, Result};

use super::journal::{Journal, SuccessMarker, Verdict};
use super::objects;
use super::run::{Run, overtaken, write_success_marker};
use super::runtime::in_parallel;
use super::urls::{folder_of, is_hdfs, name_of, path_of, root_of};
use crate::abandon::{Abandon, tracked};
use crate::change::{Change, appeared_meanwhile, changed_meanwhile};
use crate::scope::{Scope, registry_beside, registry_places};
use crate::staging::Staging;
use crate::stamp::Stamp;

pub(crate) struct RemoteStaging {
    /// Its URL, without a slash at the end.
    target: String,
    staging_folder: String,
    held: Arc<HeldRun>,
}

/// A run of this process.
struct HeldRun {
    run: Run,
    /// Until then the run needs no verdict, and so no conditional write.
    has_begun_commit: AtomicBool,
}

impl Abandon for HeldRun {
    fn abandon(&self) {
        let _ = if self.has_begun_commit.load(Ordering::SeqCst) {
            self.run.clear_away()
        } else {
            self.run.discard()
        };
    }
}

impl RemoteStaging {
    /// Starts a run for the target, and clears away those that overlap it.
    pub(crate) fn new(url: &str) -> Result<RemoteStaging> {
        if path_of(url).trim_matches('/').is_empty() {
            let error = Error::sql(format!("cannot write to the root of {url}"));
            return Err(error.with_hint("name a folder below it"));
        }
        let target = url.trim_end_matches('/').to_owned();
        let run = start_run(&target).map_err(Error::io(url))?;
        let has_begun_commit = AtomicBool::new(false);
        let staging = RemoteStaging {
            target,
            staging_folder: run.staging_folder(),
            held: tracked(HeldRun {
                run,
                has_begun_commit,
            }),
        };
        staging.overtake_rivals().map_err(Error::io(url))?;
        Ok(staging)
    }

    fn run(&self) -> &Run {
        &self.held.run
    }

    /// Each writer starts its run before it looks, so of two rivals at least one sees the other.
    fn overtake_rivals(&self) -> io::Result<()> {
        let scope = scope_of(&self.target);
        let mut registries = registries_of(&self.target);
        let old_registry = in_store_of(
            &self.target,
            &registry_beside(path_of(&self.target).as_ref()),
        );
        if !registries.contains(&old_registry) {
            registries.push(old_registry);
        }
        for registry in registries {
            let runs = match objects::children(&registry) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => continue,
                listing => listing?.folders,
            };
            for url in runs {
                let overlaps =
                    Scope::of_run(name_of(&url)).is_some_and(|other| other.overlaps(&scope));
                if overlaps && url != self.run().url {
                    Run { url }.clear_away()?;
                }
            }
        }
        Ok(())
    }

    fn url_of(&self, below_target: &Path) -> String {
        format!("{}/{}", self.target, below_target.display())
    }

    /// The path in the store of a file of the target.
    fn stored_path(&self, below_target: &Path) -> String {
        path_of(&self.url_of(below_target)).to_owned()
    }

    fn journal_of(&self, change: &Change) -> io::Result<Journal> {
        let success = match &change.success_marker {
            Some(marker) => Some(SuccessMarker {
                path: self.stored_path(marker),
                was_there: objects::exists(&self.url_of(marker))?,
            }),
            None => None,
        };
        let removals = change.removals();
        let stamps: BTreeMap<String, Stamp> = removals
            .map(|file| (self.stored_path(&file.path), file.stamp.clone()))
            .collect();
        Ok(Journal {
            new: change
                .added
                .iter()
                .map(|file| self.stored_path(&file.path))
                .collect(),
            old: stamps.keys().cloned().collect(),
            stamps,
            success,
            target: Some(path_of(&self.target).to_owned()),
        })
    }

    /// Fails unless each file to remove is as it was seen, and each name to add is free.
    fn check_files(&self, journal: &Journal) -> io::Result<()> {
        let files = self.run().files_in(journal.folders())?;
        let present: BTreeMap<&str, Stamp> = files
            .iter()
            .map(|file| (path_of(&file.url), file.stamp()))
            .collect();
        for (path, stamp) in &journal.stamps {
            if present.get(path.as_str()) != Some(stamp) {
                return Err(changed_meanwhile(path.as_ref()));
            }
        }
        for path in &journal.new {
            if present.contains_key(path.as_str()) {
                return Err(appeared_meanwhile(path.as_ref()));
            }
        }
        Ok(())
    }

    fn require_conditional_writes(&self) -> Result<()> {
        if self
            .run()
            .has_conditional_writes()
            .map_err(Error::io(&self.target))?
        {
            return Ok(());
        }
        let error = Error::resources(format!(
            "{} is on a store that ignores If-None-Match, so two writers of a folder could undo each other",
            self.target
        ));
        Err(error.with_hint("write a single file, or use a store that has conditional writes"))
    }

    /// Does all that comes before the verdict. Readers see none of it.
    fn move_in(
        &self,
        change: &Change,
        journal: &Journal,
        proceed: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let failed = Error::io(&self.target);
        self.run().announce(journal).map_err(&failed)?;
        proceed()?;
        let moved = in_parallel(&change.added, |file| {
            objects::publish(&file.staged.to_string_lossy(), &self.url_of(&file.path))
        });
        // Being overtaken explains a failed move, and also rules out a commit after moves that succeeded.
        self.run().check().map_err(&failed)?;
        moved.map_err(&failed)?;
        proceed()
    }

    fn commit(&self, journal: &Journal) -> Result<()> {
        let failed = Error::io(&self.target);
        match self.run().decide(journal) {
            Ok(Verdict::Commit) => Ok(()),
            Ok(Verdict::Abort) if self.run().check().is_ok() => Err(failed(io::Error::other(
                "the store failed to take the commit, so nothing was written",
            ))),
            Ok(Verdict::Abort) => Err(failed(overtaken())),
            Err(error) => Err(failed(error).with_hint(
                "the commit may have gone through: look, or run the script again with --resume",
            )),
        }
    }

    /// A change of no files needs no journal.
    fn publish_nothing(&self, change: &Change) -> io::Result<()> {
        objects::create_folders(&self.target)?;
        match &change.success_marker {
            Some(marker) => write_success_marker(&self.url_of(marker)),
            None => Ok(()),
        }
    }

    fn replace_file(&self, staged: &str) -> io::Result<()> {
        self.run().check()?;
        objects::create_folders(folder_of(&self.target))?;
        let Err(error) = objects::publish(staged, &self.target) else {
            return Ok(());
        };
        if self.has_arrived(staged)? {
            return Ok(());
        }
        Err(error)
    }

    /// Whether a staged file is at the target, although the call that was to put it there reported a failure.
    fn has_arrived(&self, staged: &str) -> io::Result<bool> {
        let Some(target) = objects::head(&self.target)? else {
            return Ok(false);
        };
        match objects::head(staged)? {
            // S3 makes a tag from the contents.
            Some(staged) => Ok(staged.tag.is_some() && staged.tag == target.tag),
            // On HDFS the file has moved, unless an overtaking writer has deleted it.
            None => self.run().check().map(|()| is_hdfs(staged)),
        }
    }
}

impl Staging for RemoteStaging {
    fn target(&self) -> &Path {
        self.target.as_ref()
    }

    fn folder(&self) -> &Path {
        self.staging_folder.as_ref()
    }

    /// Old and new files stand side by side during a commit, so their names must differ.
    fn part_suffix(&self) -> String {
        format!("-{}", self.run().code())
    }

    fn publish_file(&self, staged: &Path) -> Result<()> {
        self.replace_file(&staged.to_string_lossy())
            .map_err(Error::io(&self.target))
    }

    fn publish(&self, change: &Change, proceed: &dyn Fn() -> Result<()>) -> Result<()> {
        let failed = Error::io(&self.target);
        self.run().check().map_err(&failed)?;
        self.require_conditional_writes()?;
        let journal = self.journal_of(change).map_err(&failed)?;
        self.check_files(&journal).map_err(&failed)?;
        proceed()?;
        if journal.folders().is_empty() {
            return self.publish_nothing(change).map_err(&failed);
        }

        self.held.has_begun_commit.store(true, Ordering::SeqCst);
        if let Err(error) = self.move_in(change, &journal, proceed) {
            let _ = self.run().withdraw(&journal);
            return Err(error);
        }
        self.commit(&journal)?;
        // The new files count, whatever becomes of this. What is left is cleared by the next writer.
        if self.run().clear_away().is_ok() {
            self.held.has_begun_commit.store(false, Ordering::SeqCst);
        }
        Ok(())
    }
}

impl Drop for RemoteStaging {
    fn drop(&mut self) {
        self.held.abandon();
    }
}

fn scope_of(target: &str) -> Scope {
    Scope::of_target(path_of(target).as_ref())
}

/// The URL of a path in the same store as another URL.
fn in_store_of(url: &str, path: &Path) -> String {
    format!("{}{}", root_of(url), path.display())
}

/// The URLs at which the registry of a target's table may be, best first.
fn registries_of(target: &str) -> Vec<String> {
    let places = registry_places(path_of(target).as_ref());
    places
        .iter()
        .map(|place| in_store_of(target, place))
        .collect()
}

/// Starts a run in the first registry that this user may write to.
fn start_run(target: &str) -> io::Result<Run> {
    let name = scope_of(target).new_run_name();
    let mut refusal = io::Error::from(ErrorKind::PermissionDenied);
    for registry in registries_of(target) {
        let url = format!("{registry}/{name}");
        let run = Run { url };
        match run.start() {
            Ok(()) => return Ok(run),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => refusal = error,
            Err(error) => return Err(error),
        }
    }
    Err(refusal)
}
