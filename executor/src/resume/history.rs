//! Decides, from the receipts of earlier runs, whether a write is skipped, run or refused.
//!
//! A resumed run starts at the top of the script, but the files are as the earlier run left them
//! further down. So a file may differ from a write's receipt only because the script itself has
//! changed it since. Take this script, which failed at its third statement:
//!
//! ```sql
//! COPY (SELECT pay * 2 AS pay FROM 'pay.csv') TO 'tmp.csv';  -- read pay v0, added tmp v1
//! COPY (FROM 'tmp.csv') TO 'pay.csv';                        -- removed pay v0, added pay v1
//! ASSERT false;
//! ```
//!
//! The resumed run finds pay v1 where the first statement read v0. That is no change of input: the
//! second receipt removed exactly v0 and added exactly v1. So both statements are skipped.
//!
//! The receipts that the resumed run has not reached yet are *ahead* of it. These rules follow.
//!
//! 1. A write is skipped if its inputs and outputs are as its receipt says, apart from what the
//!    receipts ahead did to them. But rows that vary, as with `now()`, are written afresh where
//!    that does no harm.
//! 2. A write that must run is refused if it reads a file that a receipt ahead added. It would see
//!    the script's own later result: above, pay would be doubled again.
//! 3. An append that must run is refused unless its earlier rows are known to be gone.
//! 4. A table that must be made again is refused if someone else has added to it since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use mrsql_storage::{self as storage, Kind, Snapshot, is_hidden};

use super::receipt::{Receipt, StepId, WriteKind, any_in_place};
use crate::provenance::{FileVersion, Moment, Provenance};

/// What to do about a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Skip,
    Run,
}

/// The commits of the earlier runs and of this one, oldest first.
#[derive(Default)]
pub struct History {
    commits: Vec<Commit>,
}

struct Commit {
    receipt: Receipt,
    /// How many writes this run had passed when it skipped or made this one.
    reached_at: Option<Moment>,
}

impl Commit {
    fn is_ahead(&self) -> bool {
        self.reached_at.is_none()
    }

    fn was_ahead_at(&self, moment: Moment) -> bool {
        self.reached_at.is_none_or(|reached| reached >= moment)
    }
}

impl History {
    pub fn add(&mut self, receipt: Receipt) {
        self.commits.push(Commit {
            receipt,
            reached_at: None,
        });
    }

    /// Notes that this run has skipped or made a write.
    pub fn reach(&mut self, step: &StepId, moment: Moment) {
        for commit in &mut self.commits {
            if commit.receipt.step == *step {
                commit.reached_at = Some(moment);
            }
        }
    }

    /// The writes that a statement made in earlier runs, and that this run has yet to pass.
    pub fn steps_ahead(&self, sql_digest: &str) -> Vec<StepId> {
        let steps = self.ahead().map(|receipt| &receipt.step);
        steps
            .filter(|step| step.sql == sql_digest)
            .cloned()
            .collect()
    }

    fn ahead(&self) -> impl Iterator<Item = &Receipt> {
        let commits = self.commits.iter().filter(|commit| commit.is_ahead());
        commits.map(|commit| &commit.receipt)
    }

    pub fn decide(&self, step: &StepId, kind: WriteKind, rows: &Provenance) -> Result<Decision> {
        let too_new = self.files_from_ahead(rows).next();
        let latest = self
            .commits
            .iter()
            .rposition(|commit| commit.receipt.step == *step);
        if let Some(index) = latest
            && self.has_same_inputs(&self.commits[index].receipt, rows)
            && self.output_stands(index)?
        {
            let can_repeat = !matches!(kind, WriteKind::Append | WriteKind::NewFolder);
            let is_refreshed = rows.varies && can_repeat && too_new.is_none();
            if !is_refreshed {
                return Ok(Decision::Skip);
            }
        }
        if let Some(file) = too_new {
            return Err(rewritten_input(&file.path));
        }
        if kind == WriteKind::Append && self.could_append_twice(step, latest)? {
            return Err(appended_before(&step.target));
        }
        if kind == WriteKind::Table
            && latest.is_some()
            && let Some(file) = self.foreign_file_in(&step.target)?
        {
            return Err(added_to_since(&file));
        }
        Ok(Decision::Run)
    }

    /// The files that the rows come from, although the script writes them only after reading them.
    pub fn files_from_ahead<'a>(
        &'a self,
        rows: &'a Provenance,
    ) -> impl Iterator<Item = &'a FileVersion> {
        self.commits.iter().flat_map(|commit| {
            commit.receipt.outputs.added.iter().filter(|added| {
                let read_at = rows.files.get(*added);
                read_at.is_some_and(|read_at| commit.was_ahead_at(*read_at))
            })
        })
    }

    /// Whether the rows come from the same SQL, definitions, settings and files as the receipt says,
    /// apart from the script's own later writes.
    fn has_same_inputs(&self, receipt: &Receipt, rows: &Provenance) -> bool {
        // Rows in a temporary table were read before this statement, when more was ahead.
        let first_read = rows.files.values().min().copied().unwrap_or(Moment::MAX);
        let removed_later: BTreeSet<&FileVersion> = self
            .commits
            .iter()
            .filter(|commit| commit.was_ahead_at(first_read))
            .flat_map(|commit| &commit.receipt.outputs.removed)
            .collect();
        let added_later: BTreeSet<&FileVersion> = self.files_from_ahead(rows).collect();
        let is_accounted_for =
            |file: &FileVersion| receipt.inputs.contains(file) || added_later.contains(file);
        let is_read_again =
            |file: &FileVersion| rows.files.contains_key(file) || removed_later.contains(file);
        receipt.facts == rows.digest_of_facts()
            && rows.files.keys().all(is_accounted_for)
            && receipt.inputs.iter().all(is_read_again)
    }

    /// Whether each file that a commit added is still there, or gave way to a commit ahead whose
    /// own output stands.
    fn output_stands(&self, index: usize) -> Result<bool> {
        let receipt = &self.commits[index].receipt;
        if receipt.kind == WriteKind::Delete {
            // It added nothing to look for. But a write that the script makes before it, and that
            // has been made again since, may have brought the partitions back.
            let is_written_before = |later: &Commit| {
                !later.is_ahead() && later.receipt.step.target == receipt.step.target
            };
            return Ok(!self.commits[index + 1..].iter().any(is_written_before));
        }
        let mut successors = BTreeSet::new();
        for file in &receipt.outputs.added {
            if file.is_in_place()? {
                continue;
            }
            match self.remover_of(file, index) {
                Some(remover) if self.commits[remover].is_ahead() => successors.insert(remover),
                _ => return Ok(false),
            };
        }
        for successor in successors {
            if !self.output_stands(successor)? {
                return Ok(false);
            }
        }
        Ok(receipt.kind != WriteKind::Overwrite || !self.has_foreign_neighbours(receipt)?)
    }

    /// A file of data below a folder that no run of the script has written.
    fn foreign_file_in(&self, folder: &Path) -> Result<Option<PathBuf>> {
        let added = self
            .commits
            .iter()
            .flat_map(|commit| &commit.receipt.outputs.added);
        let added: BTreeSet<&FileVersion> = added.collect();
        for file in Snapshot::of(folder)?.files {
            let name = file.path.file_name().unwrap_or_default();
            if !is_hidden(&name.to_string_lossy())
                && let Some(version) = FileVersion::at(&folder.join(&file.path))?
                && !added.contains(&version)
            {
                return Ok(Some(version.path));
            }
        }
        Ok(None)
    }

    /// The commit after the one at `index` that removed a file.
    fn remover_of(&self, file: &FileVersion, index: usize) -> Option<usize> {
        let mut later = index + 1..self.commits.len();
        later.find(|later| self.commits[*later].receipt.outputs.removed.contains(file))
    }

    /// Whether a folder that was overwritten has since got a file that the script did not write.
    fn has_foreign_neighbours(&self, receipt: &Receipt) -> Result<bool> {
        // The receipt itself is among those ahead.
        let written: BTreeSet<&Path> = self
            .ahead()
            .flat_map(|receipt| &receipt.outputs.added)
            .map(|file| file.path.as_path())
            .collect();
        let added = receipt.outputs.added.iter();
        let folders: BTreeSet<&Path> = added.filter_map(|file| file.path.parent()).collect();
        for folder in folders {
            for (name, is_folder) in storage::entries(folder)? {
                let is_data = !is_folder && !is_hidden(&name);
                if is_data && !written.contains(folder.join(name).as_path()) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether the target may still hold what this append gave it in an earlier run.
    fn could_append_twice(&self, step: &StepId, latest: Option<usize>) -> Result<bool> {
        if let Some(index) = latest {
            return Ok(!self.is_undone(index)?);
        }
        // Without a receipt of its own, it may be an earlier append in other words.
        for (index, commit) in self.commits.iter().enumerate() {
            if commit.is_ahead()
                && commit.receipt.kind == WriteKind::Append
                && commit.receipt.step.target == step.target
                && !self.is_undone(index)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether an append's rows are surely gone. That its files are gone does not prove it, since
    /// they may have been merged into others.
    fn is_undone(&self, index: usize) -> Result<bool> {
        let receipt = &self.commits[index].receipt;
        let target = &receipt.step.target;
        if any_in_place(&receipt.outputs.added)? {
            return Ok(false);
        }
        let is_cleared_by_script = receipt.outputs.added.iter().all(|file| {
            let remover = self.remover_of(file, index);
            remover.is_some_and(|remover| !self.commits[remover].is_ahead())
        });
        let was_found_empty = self.commits[index + 1..]
            .iter()
            .any(|later| later.receipt.step.target == *target && later.receipt.outputs.was_empty);
        Ok(is_cleared_by_script || was_found_empty || storage::kind(target)? == Kind::Missing)
    }
}

/// The refusal of rule 2.
pub fn rewritten_input(file: &Path) -> Error {
    Error::resources(format!(
        "this statement must run, but needs {} as it was before an earlier run rewrote it",
        file.display()
    ))
    .with_hint("restore that input if need be, and run without --resume")
}

/// The refusal of rule 3.
fn appended_before(target: &Path) -> Error {
    Error::resources(format!(
        "an earlier run appended to {}, and its SQL, its input or that output has changed since",
        target.display()
    ))
    .with_hint("to append once more, run without --resume")
}

/// The refusal of rule 4.
fn added_to_since(file: &Path) -> Error {
    Error::resources(format!(
        "this table must be made again, but that would delete {}, which the script did not write",
        file.display()
    ))
    .with_hint("run without --resume")
}
