//! `--check`: what the statements so far would have written.

use std::path::{Path, PathBuf};

use mrsql_base::{Result, locked};
use mrsql_planner::Column;
use mrsql_storage::folders::{Mode, refuse_conflicts};
use mrsql_storage::{self as storage, Kind, missing_folder};

use super::Rows;
use super::copy::{Folder, Target};
use super::execution::Execution;

#[derive(Default)]
pub struct Rehearsal {
    files: Vec<(PathBuf, Vec<Column>)>,
    writes: Vec<[String; 2]>,
}

fn absolute(path: &str) -> PathBuf {
    storage::absolute(path).unwrap_or_else(|_| path.into())
}

impl Rehearsal {
    pub fn note(&mut self, action: &str, target: &str) {
        self.writes.push([action.to_owned(), target.to_owned()]);
    }

    pub fn add_file(&mut self, path: &str, columns: &[Column]) {
        self.files.push((absolute(path), columns.to_vec()));
    }

    /// The columns of the last write that this path or glob would read.
    pub fn columns_at(&self, path: &str) -> Option<Vec<Column>> {
        let asked = absolute(path);
        let pattern = glob::Pattern::new(&asked.to_string_lossy()).ok();
        let is_read = |written: &Path| {
            asked.starts_with(written)
                || (written.starts_with(&asked) && !asked.exists())
                || pattern
                    .as_ref()
                    .is_some_and(|pattern| pattern.matches_path(written))
        };
        self.files
            .iter()
            .rfind(|(written, _)| is_read(written))
            .map(|(_, columns)| columns.clone())
    }
}

impl Execution<'_> {
    pub fn rehearsed_columns(&self, path: &str) -> Option<Vec<Column>> {
        locked(self.state.rehearsal.as_ref()?).columns_at(path)
    }

    pub fn rehearse_write(&self, target: &Target, columns: &[Column]) -> Result<()> {
        let (folder, expanded) = (target.folder.as_ref(), storage::expanded(target.path)?);
        let path = Path::new(&expanded);
        let mut rehearsal = self.state.rehearsal.iter().map(locked);
        let Some(mut rehearsal) = rehearsal.next() else {
            return Ok(());
        };
        let exists =
            storage::kind(path)? != Kind::Missing || rehearsal.columns_at(target.path).is_some();
        let parent = path.parent().filter(|parent| {
            folder.is_none()
                && storage::url(path).is_none()
                && *parent != Path::new("")
                && !parent.exists()
        });
        if let Some(parent) =
            parent.filter(|parent| rehearsal.columns_at(&parent.to_string_lossy()).is_none())
        {
            return Err(missing_folder(parent));
        }
        target.encoding.encoder(columns, &self.clock)?;
        if let Some(folder) = folder {
            refuse_conflicts(
                &path.join(folder.below),
                &folder
                    .partitions
                    .iter()
                    .map(String::as_str)
                    .collect::<Vec<_>>(),
                folder.mode,
            )?;
        }
        let named = folder
            .and_then(|folder| folder.named.as_ref())
            .map(|named| path.join(named));
        let action = match folder {
            Some(Folder {
                mode: Mode::Append, ..
            }) => "append to",
            _ if !exists
                || named.as_ref().map(storage::kind).transpose()? == Some(Kind::Missing) =>
            {
                "create"
            }
            Some(Folder {
                partitions,
                named: None,
                ..
            }) if !partitions.is_empty() => "replace partitions of",
            _ => "replace",
        };
        rehearsal.note(
            action,
            &named.as_deref().unwrap_or(path).display().to_string(),
        );
        rehearsal.add_file(target.path, columns);
        Ok(())
    }

    pub fn planned_writes(&self) -> Result<Rows> {
        self.text_listing(
            ["action", "target"],
            self.state
                .rehearsal
                .iter()
                .flat_map(|rehearsal| locked(rehearsal).writes.clone()),
        )
    }
}
