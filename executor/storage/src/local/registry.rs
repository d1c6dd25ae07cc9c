//! The hidden folder in which a table's writers meet. It exists only while it holds a run.
//!
//! Its file `mutex` is locked for the short while that it takes to start a run, to commit, or to recover. So nobody
//! sees a run that is half made, and no two programs recover the same one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::disk::{self, FileId};
use super::run::Run;
use super::{access, old_staging};
use crate::location::is_glob;
use crate::scope::{Scope, is_registry, registry_beside, registry_places};

const MUTEX: &str = "mutex";
/// Whoever may write beside the registry must be able to lock it.
const MUTEX_MODE: u32 = 0o666;
const OWNER_BITS: u32 = 0o700;
const STICKY_BIT: u32 = 0o1000;

/// A registry, locked for as long as this lives.
pub(super) struct Registry {
    folder: PathBuf,
    mutex: Option<File>,
}

impl Registry {
    /// Makes the registry if it is missing, and waits for its mutex.
    pub(super) fn lock(folder: &Path) -> io::Result<Registry> {
        let path = folder.join(MUTEX);
        loop {
            create(folder)?;
            // The last to leave a registry removes it, and may do so at any point of this loop.
            let mut options = File::options();
            options.write(true).create(true).truncate(false);
            let Some(mutex) = disk::unless_missing(options.open(&path))? else {
                continue;
            };
            mutex.lock()?;
            if FileId::new(&mutex.metadata()?).is_at(&path)? {
                let _ = access::set_mode(&path, MUTEX_MODE);
                return Ok(Registry {
                    folder: folder.to_owned(),
                    mutex: Some(mutex),
                });
            }
        }
    }

    /// Clears away the runs of killed writers, and gives the scopes of those that are alive.
    pub(super) fn recover(&self) -> io::Result<Vec<Scope>> {
        let mut live = vec![];
        for (run, scope) in runs_in(&self.folder)? {
            if run.is_alive()? {
                live.push(scope);
            } else if let Err(error) = self.clear_away(&run)
                && run.is_committing()
            {
                // Staged files that cannot be deleted are in nobody's way, but half a commit is.
                let problem = format!(
                    "cannot undo the killed commit in {}: {error}",
                    run.folder.display()
                );
                return Err(io::Error::new(error.kind(), problem));
            }
        }
        if self.is_trusted(&self.folder)? {
            old_staging::recover(&self.folder)?;
        }
        Ok(live)
    }

    fn clear_away(&self, run: &Run) -> io::Result<()> {
        if !self.is_trusted(&run.folder)? {
            return Err(ErrorKind::PermissionDenied.into());
        }
        run.clear_away()
    }

    /// In a folder like `/tmp`, users may not touch each other's files, and so must not follow each other's journals.
    fn is_trusted(&self, record: &Path) -> io::Result<bool> {
        let is_shared = fs::metadata(disk::parent(&self.folder))?.mode() & STICKY_BIT != 0;
        let is_own = fs::symlink_metadata(record)?.uid() == rustix::process::geteuid().as_raw();
        Ok(is_own || !is_shared)
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        if disk::names_in(&self.folder).is_ok_and(|names| names == [MUTEX]) {
            let _ = disk::remove_file(&self.folder.join(MUTEX));
            // NFS keeps a deleted file, under another name, until it is closed.
            self.mutex.take();
            disk::remove_if_empty(&self.folder);
        }
    }
}

/// Makes a registry that is open to the same users as the folder that holds it.
fn create(folder: &Path) -> io::Result<()> {
    match disk::create_folder(folder) {
        Ok(()) => {
            let parent = fs::metadata(disk::parent(folder))?;
            let _ = std::os::unix::fs::chown(folder, None, Some(parent.gid()));
            let _ = access::set_mode(folder, parent.mode() | OWNER_BITS);
            Ok(())
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => match disk::metadata(folder)? {
            Some(found) if !found.is_dir() => Err(error),
            _ => Ok(()),
        },
        Err(error) => Err(error),
    }
}

fn runs_in(registry: &Path) -> io::Result<Vec<(Run, Scope)>> {
    let mut runs = vec![];
    for name in disk::names_in(registry)? {
        if let Some(scope) = name.to_str().and_then(Scope::of_run) {
            let folder = registry.join(name);
            runs.push((Run { folder }, scope));
        }
    }
    Ok(runs)
}

/// Waits for, or recovers, each commit that may concern a reader of this path or glob.
pub(crate) fn recover_around(path: &Path) -> io::Result<()> {
    for folder in registries_around(path) {
        if !holds_commit(&folder) {
            continue;
        }
        let recovered = Registry::lock(&folder).and_then(|registry| registry.recover());
        if let Err(error) = recovered
            && !disk::is_denied(&error)
        {
            return Err(error);
        }
    }
    Ok(())
}

fn holds_commit(registry: &Path) -> bool {
    let runs = runs_in(registry).unwrap_or_default();
    runs.iter().any(|(run, _)| run.is_committing()) || old_staging::is_committing(registry)
}

/// The registries of the tables that a path is in, and of those that it directly holds.
fn registries_around(path: &Path) -> Vec<PathBuf> {
    let Ok(path) = std::path::absolute(path) else {
        return vec![];
    };
    let is_literal = |above: &&Path| above.exists() || !is_glob(&above.to_string_lossy());
    let folder = resolved(path.ancestors().find(is_literal).unwrap_or(&path));

    let mut registries = vec![];
    for table in folder.ancestors() {
        registries.extend(registry_places(table));
        registries.push(registry_beside(table));
    }
    let names = disk::names_in(&folder).unwrap_or_default();
    let inside = names.iter().filter(|name| is_registry(name));
    registries.extend(inside.map(|name| folder.join(name)));
    registries.sort();
    registries.dedup();
    registries
}

/// The one spelling of an absolute path, whose last levels need not exist.
pub(super) fn resolved(path: &Path) -> PathBuf {
    for above in path.ancestors() {
        if let (Ok(real), Ok(rest)) = (fs::canonicalize(above), path.strip_prefix(above)) {
            return disk::joined(&real, rest);
        }
    }
    path.to_owned()
}
