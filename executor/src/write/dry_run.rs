//! Writing under `--check`: a staging that publishes nothing, and a note of what would have changed.

use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use mrsql_planner::Column;
use mrsql_storage::{self as storage, Change, Kind, Staging, missing_folder};
use tempfile::TempDir;

use super::target::{Mode, Partitioning, Target};
use crate::rehearsal::{Action, Rehearsal};

/// Stages in a temporary folder, takes no lock, and leaves its target alone.
pub struct DryRun {
    target: PathBuf,
    folder: TempDir,
}

impl DryRun {
    pub fn new(target: &Path, temp_dir: &Path) -> Result<DryRun> {
        Ok(DryRun {
            target: target.to_owned(),
            folder: TempDir::new_in(temp_dir).map_err(Error::io(temp_dir))?,
        })
    }
}

impl Staging for DryRun {
    fn target(&self) -> &Path {
        &self.target
    }

    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn publish_file(&self, _staged: &Path) -> Result<()> {
        Ok(())
    }

    fn publish(&self, _change: &Change, proceed: &dyn Fn() -> Result<()>) -> Result<()> {
        proceed()
    }
}

/// Notes what a write would do, and that its columns could be read afterwards.
pub fn rehearse(rehearsal: &mut Rehearsal, target: &Target, columns: &[Column]) -> Result<()> {
    let path = PathBuf::from(storage::expanded(target.path)?);
    let would_exist = |path: &Path| -> Result<bool> {
        let is_rehearsed = rehearsal.columns_at(&path.to_string_lossy()).is_some();
        Ok(is_rehearsed || storage::kind(path)? != Kind::Missing)
    };
    let mut changed = path.clone();
    let action = match target.folder() {
        Some(folder) => {
            if let Partitioning::Named { name, .. } = &folder.partitioning {
                changed.push(folder.data_folder);
                changed.push(name);
            }
            match &folder.partitioning {
                _ if folder.mode == Mode::Append => Action::Append,
                _ if !would_exist(&changed)? => Action::Create,
                Partitioning::ByRows { .. } => Action::ReplacePartitions,
                Partitioning::None | Partitioning::Named { .. } => Action::Replace,
            }
        }
        None if would_exist(&path)? => Action::Replace,
        None => {
            if storage::url(&path).is_none()
                && let Some(parent) = path.parent()
                && parent != Path::new("")
                && !would_exist(parent)?
            {
                return Err(missing_folder(parent));
            }
            Action::Create
        }
    };
    rehearsal.add_write(action, &changed.display().to_string());
    rehearsal.add_output(target.path, columns);
    Ok(())
}
