//! `--check`: what the statements so far would have written.

use std::path::{Path, PathBuf};

use mrsql_planner::Column;

use super::Rows;
use super::execution::Execution;
use crate::Result;
use crate::run::locked;

#[derive(Default)]
pub struct Rehearsal {
    files: Vec<(PathBuf, Vec<Column>)>,
    writes: Vec<[String; 2]>,
}

fn absolute(path: &str) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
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
                || pattern.as_ref().is_some_and(|pattern| pattern.matches_path(written))
        };
        self.files.iter().rfind(|(written, _)| is_read(written)).map(|(_, columns)| columns.clone())
    }
}

impl Execution<'_> {
    pub fn rehearsed_columns(&self, path: &str) -> Option<Vec<Column>> {
        locked(self.state.rehearsal.as_ref()?).columns_at(path)
    }

    pub fn planned_writes(&self) -> Result<Rows> {
        self.text_listing(
            ["action", "target"],
            self.state.rehearsal.iter().flat_map(|rehearsal| locked(rehearsal).writes.clone()),
        )
    }
}
