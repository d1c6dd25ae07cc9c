//! Publishes on this machine, so that a reader sees each file and each partition wholly old or wholly new.
//!
//! Output is staged in a hidden folder beside its target, which is also the target's lock. A file is published by one
//! rename. A folder is built anew in the staging folder and exchanged with the old one. Where several folders change,
//! a journal names them first, and removing it is the commit: whoever finds a journal undoes what it names.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use rayon::prelude::*;
use rustix::fs::{CWD, RenameFlags};
use rustix::io::Errno;

use super::commit::{Change, Staging, staging_name};

const JOURNAL: &str = "journal";

pub struct LocalStaging {
    target: PathBuf,
    folder: PathBuf,
    /// Whether the target is a device or a pipe, which can only be written to.
    is_stream: bool,
    _lock: File,
}

/// For each folder that changes, its path below the target and the inode of its new version.
type Journal = Vec<(PathBuf, u64)>;

fn inode(path: &Path) -> Option<u64> {
    fs::symlink_metadata(path).ok().map(|found| found.ino())
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Puts `new` in the place of `old`, which ends up at `new` or, where the file system cannot exchange, at `aside`.
fn exchange(new: &Path, old: &Path, aside: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE) {
        Err(Errno::NOENT) => old
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(new, old)),
        Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS) => {
            fs::rename(old, aside).and_then(|()| fs::rename(new, old))
        }
        outcome => Ok(outcome?),
    }
}

/// Links all that a folder holds into another.
fn link_contents(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (old, new) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_dir() {
            fs::create_dir(&new).and_then(|()| link_contents(&old, &new))?;
        } else {
            fs::hard_link(&old, &new).or_else(|_| fs::copy(&old, &new).and_then(|_| sync(&new)))?;
        }
    }
    Ok(())
}

pub fn missing_folder(folder: &Path) -> Error {
    Error::resources(format!(
        "cannot write into {}, since there is no such folder",
        folder.display()
    ))
}

impl LocalStaging {
    /// Locks the target, and undoes and clears whatever a killed writer left.
    pub fn new(path: &Path, temp_dir: &Path) -> Result<LocalStaging> {
        let is_stream = path.starts_with("/dev") && !path.starts_with("/dev/shm")
            || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir());
        let real = if is_stream {
            Ok(path.to_owned())
        } else {
            fs::canonicalize(path)
        };
        let target: PathBuf = real
            .or_else(|_| std::path::absolute(path))
            .map_err(Error::io(path))?
            .components()
            .collect();
        let folder = match is_stream {
            true => temp_dir.join(format!(
                ".mrsql-{}-{:x}.staging",
                std::process::id(),
                fastrand::u64(..)
            )),
            false => target.with_file_name(staging_name(&target)),
        };
        if let Some(parent) = folder.parent().filter(|parent| !parent.exists()) {
            return Err(missing_folder(parent));
        }
        let lock = loop {
            fs::create_dir(&folder)
                .or_else(|error| {
                    if error.kind() == ErrorKind::AlreadyExists {
                        Ok(())
                    } else {
                        Err(error)
                    }
                })
                .map_err(Error::io(path))?;
            let lock = match File::open(&folder) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                opened => opened.map_err(Error::io(&folder))?,
            };
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) => {
                    return Err(Error::resources(format!(
                        "another run is writing {}, or this run names it as two outputs",
                        path.display()
                    )));
                }
                Err(fs::TryLockError::Error(error)) => return Err(Error::io(&folder)(error)),
                // The last holder may have removed the folder since it was opened.
                Ok(()) if lock.metadata().ok().map(|own| own.ino()) == inode(&folder) => {
                    break lock;
                }
                Ok(()) => {}
            }
        };
        let staging = LocalStaging {
            target,
            folder,
            is_stream,
            _lock: lock,
        };
        staging.clear().map_err(Error::io(path))?;
        Ok(staging)
    }

    fn below(&self, folder: &Path) -> PathBuf {
        self.target.join(folder).components().collect()
    }

    fn numbered(&self, kind: &str, number: usize) -> PathBuf {
        self.folder.join(format!("{number}.{kind}"))
    }

    /// Removes the target in one step.
    pub fn remove_target(&self) -> io::Result<()> {
        fs::rename(&self.target, self.numbered("old", 0))?;
        self.target.parent().map_or(Ok(()), sync)
    }

    /// Builds a folder's new version, and gives its inode.
    fn build(&self, at: usize, change: &Change) -> io::Result<u64> {
        let (new, old) = (self.numbered("new", at), self.below(&change.folder));
        fs::create_dir(&new)?;
        if let Ok(found) = fs::metadata(&old) {
            fs::set_permissions(&new, found.permissions())?;
            if change.keeps_files {
                link_contents(&old, &new)?;
            }
        }
        for (name, staged) in &change.files {
            new.join(name).parent().map_or(Ok(()), fs::create_dir_all)?;
            sync(staged).and_then(|()| fs::rename(staged, new.join(name)))?;
        }
        sync(&new)?;
        Ok(fs::metadata(&new)?.ino())
    }
}

impl Staging for LocalStaging {
    fn target(&self) -> &Path {
        &self.target
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    /// Undoes a commit that did not finish, and removes all that is staged.
    fn clear(&self) -> io::Result<()> {
        if let Ok(journal) = fs::read(self.folder.join(JOURNAL)) {
            for (at, (folder, new)) in serde_json::from_slice::<Journal>(&journal)?
                .into_iter()
                .enumerate()
            {
                let (path, undone) = (self.below(&folder), self.numbered("undone", at));
                let old = ["new", "old"]
                    .map(|kind| self.numbered(kind, at))
                    .into_iter()
                    .find(|staged| inode(staged).is_some_and(|own| own != new));
                match (inode(&path), old) {
                    (now, Some(old)) if now.is_none_or(|now| now == new) => {
                        exchange(&old, &path, &undone)?
                    }
                    (Some(now), None) if now == new => fs::rename(&path, &undone)?,
                    _ => {}
                }
                // Only a folder that is empty can be removed so, and such a one was made for the commit.
                folder
                    .ancestors()
                    .skip(1)
                    .filter(|above| *above != Path::new(""))
                    .for_each(|above| drop(fs::remove_dir(self.below(above))));
            }
            fs::remove_file(self.folder.join(JOURNAL))?;
        }
        fs::read_dir(&self.folder)?.try_for_each(|entry| {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                fs::remove_dir_all(entry.path())
            } else {
                fs::remove_file(entry.path())
            }
        })
    }

    fn publish_file(&self, staged: &Path) -> io::Result<()> {
        if self.is_stream {
            return io::copy(
                &mut File::open(staged)?,
                &mut File::options().append(true).open(&self.target)?,
            )
            .map(drop);
        }
        if let Ok(old) = fs::metadata(&self.target) {
            fs::set_permissions(staged, old.permissions())?;
        }
        sync(staged)?;
        fs::rename(staged, &self.target)?;
        self.target.parent().map_or(Ok(()), sync)
    }

    fn publish_folders(&self, changes: &[Change], proceed: &dyn Fn() -> Result<()>) -> Result<()> {
        let step = |work: &dyn Fn() -> io::Result<()>| {
            proceed().and_then(|()| work().map_err(Error::io(&self.target)))
        };
        let journal = changes
            .par_iter()
            .enumerate()
            .map(|(at, change)| Ok((change.folder.clone(), self.build(at, change)?)));
        let journal: Journal = journal
            .collect::<io::Result<_>>()
            .map_err(Error::io(&self.target))?;
        let draft = self.folder.join("draft");
        step(&|| fs::write(&draft, serde_json::to_vec(&journal)?).and_then(|()| sync(&draft)))?;
        step(&|| fs::rename(&draft, self.folder.join(JOURNAL)).and_then(|()| sync(&self.folder)))?;
        let mut parents = vec![];
        for (at, change) in changes.iter().enumerate() {
            let path = self.below(&change.folder);
            step(&|| exchange(&self.numbered("new", at), &path, &self.numbered("old", at)))?;
            parents.extend(
                path.ancestors()
                    .skip(1)
                    .take(change.folder.components().count() + 1)
                    .map(Path::to_owned),
            );
        }
        parents.sort();
        parents.dedup();
        step(&|| parents.iter().try_for_each(|parent| sync(parent)))?;
        step(&|| fs::remove_file(self.folder.join(JOURNAL)).and_then(|()| sync(&self.folder)))
    }
}

/// What cannot be undone now stays in the journal, for the next writer.
impl Drop for LocalStaging {
    fn drop(&mut self) {
        let _ = self.clear().and_then(|()| fs::remove_dir(&self.folder));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::BTreeMap;

    use super::*;

    fn contents(folder: &Path) -> BTreeMap<String, String> {
        let files = glob::glob(&format!("{}/**/part*", folder.display()))
            .unwrap()
            .map(|file| file.unwrap());
        files
            .map(|file| {
                (
                    file.strip_prefix(folder).unwrap().display().to_string(),
                    fs::read_to_string(file).unwrap(),
                )
            })
            .collect()
    }

    /// Writes one file to each day, and fails before step `last`.
    fn write(staging: &LocalStaging, days: &[(&str, bool)], text: &str, last: usize) -> Result<()> {
        let change = |(at, (day, keeps_files)): (usize, &(&str, bool))| {
            fs::write(staging.numbered("tmp", at), text).unwrap();
            Change {
                folder: day.into(),
                files: vec![(format!("part-{text}").into(), staging.numbered("tmp", at))],
                keeps_files: *keeps_files,
            }
        };
        let steps = Cell::new(0);
        let proceed = || {
            if steps.replace(steps.get() + 1) == last {
                Err(Error::resources("stopped"))
            } else {
                Ok(())
            }
        };
        staging.publish_folders(
            &days.iter().enumerate().map(change).collect::<Vec<_>>(),
            &proceed,
        )
    }

    #[test]
    fn a_commit_that_stops_at_any_step_is_undone() {
        let days = [("m=1/d=1", false), ("m=1/d=2", true), ("m=2/d=1", false)];
        let pairs = |pairs: &[(&str, &str)]| {
            pairs
                .iter()
                .map(|(day, text)| (format!("{day}/part-{text}"), text.to_string()))
                .collect::<BTreeMap<_, _>>()
        };
        let old = pairs(&[("m=1/d=1", "old"), ("m=1/d=2", "old"), ("m=1/d=3", "old")]);
        let new = pairs(&[
            ("m=1/d=1", "new"),
            ("m=1/d=2", "old"),
            ("m=1/d=2", "new"),
            ("m=1/d=3", "old"),
            ("m=2/d=1", "new"),
        ]);
        for (last, is_killed) in (0..7).flat_map(|last| [(last, false), (last, true)]) {
            let scratch = tempfile::tempdir().unwrap();
            let target = scratch.path().join("out");
            let lock = || LocalStaging::new(&target, scratch.path()).unwrap();
            write(
                &lock(),
                &[("m=1/d=1", false), ("m=1/d=2", false), ("m=1/d=3", false)],
                "old",
                usize::MAX,
            )
            .unwrap();
            let staging = lock();
            assert!(write(&staging, &days, "new", last).is_err());
            if is_killed {
                staging._lock.unlock().unwrap();
                std::mem::forget(staging);
                for day in ["m=1/d=1", "m=1/d=2", "m=1/d=3", "m=2/d=1"] {
                    let of_day = |all: &BTreeMap<String, String>| {
                        all.keys()
                            .filter(|file| file.starts_with(day))
                            .cloned()
                            .collect::<Vec<_>>()
                    };
                    assert!(
                        [of_day(&old), of_day(&new)].contains(&of_day(&contents(&target))),
                        "{day} is mixed after step {last}"
                    );
                }
            } else {
                drop(staging);
                assert_eq!(contents(&target), old);
            }
            write(&lock(), &days, "new", 7).unwrap();
            assert_eq!(contents(&target), new);
            assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
        }
    }
}
