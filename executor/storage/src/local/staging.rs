//! A writer's hold on a target on this machine, from entering the registry to the commit.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use mrsql_base::{Error, Result, locked};
use rayon::prelude::*;

use super::journal::Journal;
use super::plan::{self, Method};
use super::registry::{Registry, recover_around, resolved};
use super::run::Run;
use super::site::{Edits, Site};
use super::{access, disk, old_staging};
use crate::abandon::{Abandon, tracked};
use crate::change::{Change, NewFile};
use crate::scope::{Scope, registry_beside, registry_places};
use crate::staging::Staging;

/// The error for a target whose folder does not exist.
pub fn missing_folder(folder: &Path) -> Error {
    let folder = folder.display();
    Error::resources(format!(
        "cannot write into {folder}, since there is no such folder"
    ))
}

pub(crate) struct LocalStaging {
    /// The target as the user wrote it, for messages.
    name: PathBuf,
    site: Site,
    held: Arc<HeldRun>,
}

/// A run of this process.
struct HeldRun {
    run: Run,
    /// The file whose lock keeps the run alive. A commit holds the mutex, so that it is not abandoned half way.
    lock: Mutex<Option<File>>,
}

impl HeldRun {
    fn start(run: Run) -> io::Result<HeldRun> {
        match run.start() {
            Ok(file) => {
                let lock = Mutex::new(Some(file));
                Ok(HeldRun { run, lock })
            }
            Err(error) => {
                let _ = run.clear_away();
                Err(error)
            }
        }
    }

    fn registry(&self) -> io::Result<Registry> {
        Registry::lock(disk::parent(&self.run.folder))
    }
}

impl Abandon for HeldRun {
    fn abandon(&self) {
        let mut lock = locked(&self.lock);
        let Some(file) = lock.take() else {
            return;
        };
        // Deleting many rows takes long, so it is done before the registry is locked.
        if !self.run.is_committing() {
            let _ = disk::remove_all(&self.run.staging_folder());
        }
        let registry = self.registry();
        // Closing is not enough while a child process that is being started has a copy of the descriptor.
        let _ = file.unlock();
        drop(file);
        if registry.is_ok() {
            let _ = self.run.clear_away();
        }
    }
}

/// How an attempt at a commit ended, short of an error.
enum Outcome {
    Committed,
    /// A folder could not be exchanged. Nothing has changed, and the added files are staged at these places.
    CannotExchange(Vec<NewFile>),
}

impl LocalStaging {
    /// Starts a run for the target, unless a live run overlaps it. What killed writers left is undone and cleared.
    pub(crate) fn new(path: &Path) -> Result<LocalStaging> {
        let target = resolved(&std::path::absolute(path).map_err(Error::io(path))?);
        check_place(&target)?;
        recover_around(&target).map_err(Error::io(path))?;

        let scope = Scope::of_target(&target);
        let Some(held) = start_run(&target, &scope).map_err(Error::io(path))? else {
            return Err(another_writer(path));
        };
        let staging = LocalStaging {
            name: path.to_owned(),
            site: Site {
                target,
                staging: held.run.staging_folder(),
            },
            held: tracked(held),
        };
        if staging
            .has_rival_elsewhere(&scope)
            .map_err(Error::io(path))?
        {
            return Err(another_writer(path));
        }
        Ok(staging)
    }

    /// Looks in the other places where the table's registry may be: a user with other rights picks another.
    /// Each writer starts its run before it looks, so of two rivals at least one sees the other.
    fn has_rival_elsewhere(&self, scope: &Scope) -> io::Result<bool> {
        let mut places = registry_places(&self.site.target);
        places.push(registry_beside(&self.site.target));
        for place in places {
            if !place.is_dir() || self.held.run.folder.starts_with(&place) {
                continue;
            }
            match Registry::lock(&place) {
                Ok(registry) if has_rival(&registry, &place, scope)? => return Ok(true),
                Err(error) if !disk::is_denied(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(false)
    }

    /// The change as files to move, all synced and with their final owners. A missing marker is one more such file.
    fn prepare(&self, change: &Change) -> io::Result<Edits> {
        let mut edits = Edits {
            added: change.added.clone(),
            removed: change.removals().cloned().collect(),
        };
        if let Some(path) = change.success_marker.clone()
            && !disk::exists(&self.site.in_target(&path))?
        {
            let staged = self.site.in_staging(&Site::spare_name());
            disk::write(&staged, b"")?;
            edits.added.push(NewFile { staged, path });
        }
        edits.added.par_iter().try_for_each(|file| {
            access::prepare_file(&file.staged, &self.site.in_target(&file.path))
        })?;
        Ok(edits)
    }

    fn commit(
        &self,
        edits: Edits,
        method: Method,
        proceed: &dyn Fn() -> Result<()>,
    ) -> Result<Outcome> {
        let failed = Error::io(&self.name);
        plan::check(&self.site, &edits).map_err(&failed)?;
        let steps = plan::steps(&self.site, edits, method).map_err(&failed)?;
        let journal = self
            .held
            .run
            .journal_of(&self.site, steps)
            .map_err(&failed)?;

        let _registry = self.held.registry().map_err(&failed)?;
        proceed()?;
        if journal.is_one_rename() {
            for step in &journal.steps {
                step.apply(&self.site).map_err(&failed)?;
            }
            let _ = journal.sync(&self.site);
            return Ok(Outcome::Committed);
        }
        let outcome = self.take_steps(&journal, proceed);
        // This undoes a failure and tidies up after a success. If it cannot, the next reader or writer does.
        let _ = self.held.run.recover();
        outcome
    }

    fn take_steps(&self, journal: &Journal, proceed: &dyn Fn() -> Result<()>) -> Result<Outcome> {
        let failed = Error::io(&self.name);
        let run = &self.held.run;
        run.begin(journal).map_err(&failed)?;
        for step in &journal.steps {
            proceed()?;
            match step.apply(&self.site) {
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    run.roll_back(journal, &self.site).map_err(&failed)?;
                    return Ok(Outcome::CannotExchange(journal.staged_files(&self.site)));
                }
                outcome => outcome.map_err(&failed)?,
            }
        }
        journal.sync(&self.site).map_err(&failed)?;
        proceed()?;
        run.commit().map_err(&failed)?;
        Ok(Outcome::Committed)
    }

    fn replace_file(&self, staged: &Path) -> io::Result<()> {
        let target = &self.site.target;
        access::prepare_file(staged, target)?;
        disk::rename(staged, target)?;
        let _ = disk::sync(disk::parent(target));
        Ok(())
    }

    fn remove_staged_files(&self) -> io::Result<()> {
        self.held.run.recover()?;
        for name in disk::names_in(&self.site.staging)? {
            disk::remove_all(&self.site.staging.join(name))?;
        }
        Ok(())
    }
}

impl Staging for LocalStaging {
    fn target(&self) -> &Path {
        &self.site.target
    }

    fn folder(&self) -> &Path {
        &self.site.staging
    }

    fn clear(&self) -> Result<()> {
        self.remove_staged_files().map_err(Error::io(&self.name))
    }

    fn publish_file(&self, staged: &Path) -> Result<()> {
        let _not_abandoned = locked(&self.held.lock);
        self.replace_file(staged).map_err(Error::io(&self.name))
    }

    fn publish(&self, change: &Change, proceed: &dyn Fn() -> Result<()>) -> Result<()> {
        let failed = Error::io(&self.name);
        let edits = self.prepare(change).map_err(&failed)?;
        let _not_abandoned = locked(&self.held.lock);
        if let Outcome::CannotExchange(added) = self.commit(edits, Method::Exchange, proceed)? {
            let removed = change.removals().cloned().collect();
            let second = self.commit(Edits { added, removed }, Method::FileByFile, proceed)?;
            if let Outcome::CannotExchange(_) = second {
                return Err(failed(ErrorKind::Unsupported.into()));
            }
        }
        // Some programs watch the marker's time.
        if let Some(marker) = &change.success_marker {
            let _ = disk::write(&self.site.in_target(marker), b"");
        }
        Ok(())
    }
}

impl Drop for LocalStaging {
    fn drop(&mut self) {
        self.held.abandon();
    }
}

/// Refuses a target that no rename can lead to.
fn check_place(target: &Path) -> Result<()> {
    let parent = disk::parent(target);
    if !target.exists() && !parent.exists() {
        return Err(missing_folder(parent));
    }
    if target.is_file() && disk::mount_id(target) != disk::mount_id(parent) {
        let target = target.display();
        let error = Error::resources(format!(
            "{target} is a mount point, which cannot be replaced"
        ));
        return Err(error.with_hint("mount the folder that holds it"));
    }
    Ok(())
}

/// Starts a run in the first registry that this user may write to and that is on the target's mount.
/// Gives `None` if a rival is there.
fn start_run(target: &Path, scope: &Scope) -> io::Result<Option<HeldRun>> {
    let on_target_mount = if target.is_dir() {
        target
    } else {
        disk::parent(target)
    };
    let mut refusal = io::Error::from(ErrorKind::PermissionDenied);
    for place in registry_places(target) {
        let holder = disk::parent(&place);
        if !holder.is_dir() || !disk::on_same_mount(holder, on_target_mount)? {
            continue;
        }
        let registry = match Registry::lock(&place) {
            Err(error) if disk::is_denied(&error) => {
                refusal = error;
                continue;
            }
            registry => registry?,
        };
        if has_rival(&registry, &place, scope)? {
            return Ok(None);
        }
        let folder = place.join(scope.new_run_name());
        return HeldRun::start(Run { folder }).map(Some);
    }
    Err(refusal)
}

/// Recovers a registry, and says whether a live writer there overlaps this scope.
fn has_rival(registry: &Registry, place: &Path, scope: &Scope) -> io::Result<bool> {
    let live = registry.recover()?;
    Ok(live.iter().any(|other| other.overlaps(scope)) || old_staging::is_in_use(place))
}

fn another_writer(path: &Path) -> Error {
    let path = path.display();
    Error::resources(format!(
        "another run is writing {path}, or this run names it as two outputs"
    ))
}
