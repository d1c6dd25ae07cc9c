//! The files that `TRANSFORM`'s programs need, as `ADD FILE` names them.
//!
//! Once there are any, programs start in a temporary folder that holds links to just those files.
//! A cluster's executors see no more than that, so a script that works on one machine works there.

use std::io;
use std::path::{Component, Path};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::error::{Error, Result};

/// The files that have been added, and the folder in which programs find them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProgramFiles {
    /// The paths as the user gave them.
    pub names: Vec<String>,
    /// Each machine makes its own.
    #[serde(skip)]
    folder: Option<Arc<TempDir>>,
}

impl ProgramFiles {
    /// The folder in which programs start, once a file has been added.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref().map(TempDir::path)
    }

    /// Adds the file that the user calls `name`, and that is at the absolute path `file`.
    ///
    /// Programs find `scripts/clean.py` as `clean.py`, which is how Hive has it, and also under
    /// its whole name, unless that would lead out of the folder.
    pub fn add(&mut self, name: &str, file: &Path) -> Result<()> {
        if self.names.iter().any(|known| known == name) {
            return Ok(());
        }
        let io_error = Error::io(name);
        if !file.metadata().map_err(&io_error)?.is_file() {
            return Err(Error::sql(format!("{name} is not a file")));
        }
        let path = Path::new(name);
        let file_name = Path::new(path.file_name().unwrap_or_default());
        let is_namesake = |known: &&String| Path::new(known).ends_with(file_name);
        if let Some(known) = self.names.iter().find(is_namesake) {
            let problem = format!("{name} and {known} would have the same name for a program");
            return Err(Error::sql(problem));
        }

        self.link(file_name, file).map_err(&io_error)?;
        if stays_inside_folder(path) {
            self.link(path, file).map_err(&io_error)?;
        }
        self.names.push(name.to_owned());
        Ok(())
    }

    /// Makes `name` in the folder a link to `file`, unless it is there already.
    fn link(&mut self, name: &Path, file: &Path) -> io::Result<()> {
        let folder = match &self.folder {
            Some(folder) => folder,
            None => self.folder.insert(TempDir::new()?.into()),
        };
        let link = folder.path().join(name);
        if link.exists() {
            return Ok(());
        }
        if let Some(parent) = link.parent() {
            std::fs::create_dir_all(parent)?;
        }
        std::os::unix::fs::symlink(file, link)
    }
}

/// Whether the path is relative, and has no `..` in it.
fn stays_inside_folder(path: &Path) -> bool {
    let leads_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    path.components().all(leads_down)
}
