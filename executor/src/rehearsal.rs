//! What `--check` remembers of the writes that it does not make.
//!
//! A script often reads a file that an earlier statement writes. Under `--check` that file never
//! appears, so the [`Rehearsal`] keeps its columns, and later statements bind against those.

use std::path::{Path, PathBuf};

use mrsql_planner::Column;

/// The writes of the statements that were checked so far.
#[derive(Default)]
pub struct Rehearsal {
    outputs: Vec<Output>,
    pub writes: Vec<PlannedWrite>,
}

/// One line of what `--check` prints.
pub struct PlannedWrite {
    pub action: Action,
    pub target: String,
}

/// What a write would do to its target.
#[derive(Clone, Copy)]
pub enum Action {
    Create,
    Replace,
    ReplacePartitions,
    Append,
    Drop,
}

/// A file or folder that would exist by now.
struct Output {
    path: PathBuf,
    columns: Vec<Column>,
}

impl Action {
    pub fn words(self) -> &'static str {
        match self {
            Action::Create => "create",
            Action::Replace => "replace",
            Action::ReplacePartitions => "replace partitions of",
            Action::Append => "append to",
            Action::Drop => "drop",
        }
    }
}

impl Rehearsal {
    pub fn add_write(&mut self, action: Action, target: &str) {
        self.writes.push(PlannedWrite {
            action,
            target: target.to_owned(),
        });
    }

    pub fn add_output(&mut self, path: &str, columns: &[Column]) {
        self.outputs.push(Output {
            path: absolute(path),
            columns: columns.to_vec(),
        });
    }

    /// The columns of the last output that this path or glob would read.
    pub fn columns_at(&self, path: &str) -> Option<Vec<Column>> {
        let asked = absolute(path);
        let output = self
            .outputs
            .iter()
            .rfind(|output| would_read(&asked, &output.path))?;
        Some(output.columns.clone())
    }
}

fn would_read(asked: &Path, written: &Path) -> bool {
    let is_inside_output = asked.starts_with(written);
    let is_made_by_output = written.starts_with(asked) && !asked.exists();
    let matches_as_glob = glob::Pattern::new(&asked.to_string_lossy())
        .is_ok_and(|pattern| pattern.matches_path(written));
    is_inside_output || is_made_by_output || matches_as_glob
}

/// A path that cannot be resolved is kept as it is. Whoever opens it reports why.
fn absolute(path: &str) -> PathBuf {
    mrsql_storage::absolute(path).unwrap_or_else(|_| path.into())
}
