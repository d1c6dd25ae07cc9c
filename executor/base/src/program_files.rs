//! The files that `TRANSFORM`'s programs need. Once there are any, programs start in a folder that holds only those,
//! on one machine as on a cluster.

use std::path::{Component, Path};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{Error, Result};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProgramFiles {
    /// The paths as the user gave them.
    pub names: Vec<String>,
    #[serde(skip)]
    folder: Option<Arc<TempDir>>,
}

impl ProgramFiles {
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref().map(TempDir::path)
    }

    /// Links the file in under its own name, and under `name` too if that is a path downwards.
    pub fn add(&mut self, name: &str, file: &Path) -> Result<()> {
        let (path, failed) = (Path::new(name), Error::io(name));
        let own = Path::new(path.file_name().unwrap_or_default());
        if self.names.iter().any(|known| known == name) {
            return Ok(());
        } else if !file.metadata().map_err(&failed)?.is_file() {
            return Err(Error::sql(format!("{name} is not a file")));
        } else if let Some(known) = self
            .names
            .iter()
            .find(|known| Path::new(known).ends_with(own))
        {
            return Err(Error::sql(format!(
                "{name} and {known} would have the same name for a program"
            )));
        }
        let folder = match &self.folder {
            Some(folder) => folder,
            None => self.folder.insert(TempDir::new().map_err(&failed)?.into()),
        };
        let leads_down = path
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        for link in [own, path]
            .iter()
            .take(1 + usize::from(leads_down))
            .map(|link| folder.path().join(link))
        {
            if !link.exists() {
                link.parent()
                    .map_or(Ok(()), std::fs::create_dir_all)
                    .map_err(&failed)?;
                std::os::unix::fs::symlink(file, link).map_err(&failed)?;
            }
        }
        self.names.push(name.to_owned());
        Ok(())
    }
}
