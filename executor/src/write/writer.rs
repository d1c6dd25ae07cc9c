//! Locks targets and commits to them, with a receipt for each commit.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use mrsql_base::report::Outcome;
use mrsql_base::{Error, Result, locked};
use mrsql_storage::{self as storage, Change, Staging, stage_for};
use rayon::prelude::*;

use super::contents::{Contents, is_data};
use super::dry_run::DryRun;
use super::rejected::Rejects;
use super::standard_output::{StandardOutput, is_standard_output};
use crate::provenance::{FileVersion, Provenance};
use crate::queries::Queries;
use crate::resume::{Decision, Intent, Outputs, Receipts, WriteKind};

/// What a statement needs in order to change files.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub queries: Queries<'a>,
    pub rejects: &'a Rejects,
    /// Absent unless the run is a script's, which could be resumed.
    pub receipts: Option<&'a Mutex<Receipts>>,
}

impl<'a> Writer<'a> {
    pub fn receipts(&self) -> Option<MutexGuard<'a, Receipts>> {
        self.receipts.map(locked)
    }

    /// Takes hold of a file that is to be written.
    pub fn lock_file(&self, path: &str) -> Result<Box<dyn Staging>> {
        let temp_dir = &self.queries.execution.environment.settings.temp_dir;
        let expanded = PathBuf::from(storage::expanded(path)?);
        if self.queries.is_checking() {
            Ok(Box::new(DryRun::new(&expanded, temp_dir)?))
        } else if is_standard_output(path) {
            Ok(Box::new(StandardOutput::new(temp_dir)?))
        } else {
            stage_for(&expanded, temp_dir)
        }
    }

    /// Takes hold of a folder that is to be written, and makes the folders above it.
    pub fn lock_folder(&self, path: &str) -> Result<Box<dyn Staging>> {
        let expanded = PathBuf::from(storage::expanded(path)?);
        storage::refuse_governed(&expanded)?;
        if !self.queries.is_checking()
            && storage::url(&expanded).is_none()
            && let Some(parent) = expanded.parent()
        {
            std::fs::create_dir_all(parent).map_err(Error::io(parent))?;
        }
        self.lock_file(path)
    }

    /// Whether the run that is being resumed got as far as publishing this statement.
    pub fn was_run_before(&self) -> bool {
        let sql = self.queries.execution.sql;
        self.receipts()
            .is_some_and(|receipts| receipts.was_run_before(sql))
    }

    /// Says that the statement has nothing to do, whatever it wrote in the run that is being resumed.
    pub fn pass_earlier_writes(&self) {
        if let Some(mut receipts) = self.receipts() {
            receipts.pass_statement(self.queries.execution.sql);
        }
    }

    /// A write by this statement, of rows with this provenance.
    pub fn intent<'i>(
        &'i self,
        staging: &'i dyn Staging,
        kind: WriteKind,
        rows: &'i Provenance,
    ) -> Intent<'i> {
        Intent {
            sql: self.queries.execution.sql,
            target: staging.target(),
            kind,
            rows,
        }
    }

    /// Whether an earlier run has made this write, so that it is skipped now.
    pub fn is_finished(&self, intent: &Intent) -> Result<bool> {
        let Some(mut receipts) = self.receipts() else {
            return Ok(false);
        };
        if receipts.decide(intent)? == Decision::Run {
            return Ok(false);
        }
        let monitor = &self.queries.execution.environment.monitor;
        monitor.update(|report| report.outcome = Outcome::Skipped);
        Ok(true)
    }

    /// Puts a staged file in the target's place.
    pub fn commit_file(&self, intent: &Intent, staging: &dyn Staging, staged: &Path) -> Result<()> {
        let outputs = || {
            let old = FileVersion::at(intent.target)?;
            Ok(Outputs {
                added: vec![version_once_moved(staged, intent.target.to_owned())?],
                was_empty: old.is_none(),
                removed: old.into_iter().collect(),
            })
        };
        self.commit(intent, outputs, || staging.publish_file(staged))
    }

    /// Makes a change to a folder that had these contents.
    pub fn commit_change(
        &self,
        intent: &Intent,
        staging: &dyn Staging,
        contents: &Contents,
        change: &Change,
    ) -> Result<()> {
        let target = intent.target;
        let outputs = || {
            let added = change.added.par_iter();
            let added = added.map(|file| version_once_moved(&file.staged, target.join(&file.path)));
            let removed = change.removed.par_iter().filter(|file| is_data(&file.path));
            let removed =
                removed.filter_map(|file| FileVersion::at(&target.join(&file.path)).transpose());
            Ok(Outputs {
                added: added.collect::<Result<_>>()?,
                removed: removed.collect::<Result<_>>()?,
                was_empty: contents.data_files("").next().is_none(),
            })
        };
        let interrupt = &self.queries.execution.environment.interrupt;
        self.commit(intent, outputs, || {
            staging.publish(change, &|| interrupt.check())
        })
    }

    fn commit(
        &self,
        intent: &Intent,
        outputs: impl FnOnce() -> Result<Outputs>,
        publish: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let environment = self.queries.execution.environment;
        environment.interrupt.check()?;
        match self.receipts() {
            Some(mut receipts) => receipts.record(intent, outputs()?, publish)?,
            None => publish()?,
        }
        if !environment.is_checking() {
            let target = intent.target.display().to_string();
            let monitor = &environment.monitor;
            monitor.update(|report| report.outputs.push(target));
        }
        Ok(())
    }
}

/// The version that a staged file has when it is at `path`.
fn version_once_moved(staged: &Path, path: PathBuf) -> Result<FileVersion> {
    let missing = || Error::io(staged)(std::io::ErrorKind::NotFound.into());
    let version = FileVersion::at(staged)?.ok_or_else(missing)?;
    Ok(FileVersion { path, ..version })
}
