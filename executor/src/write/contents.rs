//! What a folder held when a statement began to write it.
//!
//! A commit removes only files that its statement saw. They are listed once, before the query is
//! bound, so a file that another program adds while the query runs is never deleted unread.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use mrsql_planner::names::same;
use mrsql_storage::{SeenFile, Snapshot, is_hidden};

use super::partition_names::key_of;
use super::target::{Folder, Mode};
use crate::provenance::Provenance;

/// The files of a target.
pub struct Contents {
    target: PathBuf,
    /// With their paths below the target.
    pub files: Vec<SeenFile>,
}

impl Contents {
    pub fn of(target: &Path) -> Result<Contents> {
        Ok(Contents {
            target: target.to_owned(),
            files: Snapshot::of(target)?.files,
        })
    }

    /// For a target that is no folder.
    pub fn none() -> Contents {
        Contents {
            target: PathBuf::new(),
            files: vec![],
        }
    }

    /// Adds the files that arrived too late for the listing, but in time for the query to read them.
    /// To keep those beside the query's output would double their rows.
    pub fn add_files_read(&mut self, rows: &Provenance) -> Result<()> {
        let mut unseen: BTreeSet<&Path> = rows
            .files
            .keys()
            .filter_map(|file| file.path.strip_prefix(&self.target).ok())
            .collect();
        for file in &self.files {
            unseen.remove(file.path.as_path());
        }
        if !unseen.is_empty() {
            let mut late = Snapshot::of(&self.target)?.files;
            late.retain(|file| unseen.contains(file.path.as_path()));
            self.files.extend(late);
        }
        Ok(())
    }

    /// A file's full path, for messages.
    pub fn path_of(&self, file: &SeenFile) -> PathBuf {
        self.target.join(&file.path)
    }

    /// The files that a reader of the folder reads, by their paths below `data_folder`.
    pub fn data_files(&self, data_folder: &str) -> impl Iterator<Item = &Path> {
        self.files
            .iter()
            .filter_map(move |file| file.path.strip_prefix(data_folder).ok())
            .filter(|path| is_data(path))
    }

    /// Refuses a write that its mode forbids, or that would leave a folder with two layouts.
    pub fn refuse_conflicts(&self, folder: &Folder) -> Result<()> {
        let keys = folder.partitioning.keys();
        let mut data_files = self.data_files(folder.data_folder);
        match folder.mode {
            Mode::Recreate => Ok(()),
            Mode::Overwrite if keys.is_empty() => Ok(()),
            Mode::Refuse => match data_files.next() {
                None => Ok(()),
                Some(_) => {
                    let problem = format!("{} already holds data", self.target.display());
                    Err(Error::resources(problem).with_hint("say OVERWRITE or APPEND"))
                }
            },
            Mode::Overwrite | Mode::Append => match data_files.find(|file| !fits(file, keys)) {
                None => Ok(()),
                Some(misfit) => Err(self.other_layout(misfit, keys)),
            },
        }
    }

    fn other_layout(&self, misfit: &Path, keys: &[String]) -> Error {
        let layout = match keys {
            [] => "part files".to_owned(),
            keys => format!("folders by {}", keys.join(", ")),
        };
        Error::resources(format!(
            "{} holds {}, which does not belong among {layout}",
            self.target.display(),
            misfit.display()
        ))
    }
}

/// Whether a reader of a folder reads the file at this path below it.
pub fn is_data(path: &Path) -> bool {
    !path.iter().any(|name| is_hidden(&name.to_string_lossy()))
}

/// Whether a file lies in one level of folders for each key, and no deeper.
fn fits(file: &Path, keys: &[String]) -> bool {
    let levels = file.parent().unwrap_or(file);
    let is_level_of = |(level, key): (&std::ffi::OsStr, &String)| {
        key_of(&level.to_string_lossy()).is_some_and(|found| same(&found, key))
    };
    levels.iter().count() == keys.len() && levels.iter().zip(keys).all(is_level_of)
}
