//! `--resume`: receipts for a script's writes, by which a later run knows those that are finished.
//!
//! A receipt is written before its commit and names the new files. Whether they are in place then tells whether the
//! commit happened, wherever the run was killed.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mrsql_base::report::Outcome;
use mrsql_base::{Error, Result, locked};
use mrsql_storage::folders::FolderChange;
use mrsql_storage::{self as storage, Kind, Staging, is_hidden, remote};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::execution::Execution;

pub fn digest(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .take(16)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// A file's size, and two numbers that tell its versions apart.
type Stamp = (u64, i64, i64);

/// A remote part file is known by its name, which no other write gives.
fn stamp(path: &Path, is_part: bool) -> Result<Option<Stamp>> {
    Ok(match storage::url(path) {
        Some(url) => {
            let found = remote::head(url.trim_end_matches('/')).map_err(Error::io(path))?;
            found.map(|found| (found.size, if is_part { 0 } else { found.modified }, 0))
        }
        None => fs::metadata(path.components().as_path())
            .ok()
            .map(|found| (found.len(), found.mtime(), found.mtime_nsec())),
    })
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// A digest of the SQL, and how often the script had written with that SQL before.
    statement: (String, usize),
    inputs: String,
    target: PathBuf,
    /// The new files and the folders that hold nothing else, below the target.
    files: Vec<(PathBuf, Option<Stamp>)>,
    replaced: Vec<PathBuf>,
    /// A second copy of the receipt says so, once it is known.
    is_committed: bool,
}

impl Receipt {
    pub fn of_file(staged: &Path) -> Result<Receipt> {
        Ok(Receipt {
            files: vec![(PathBuf::new(), stamp(staged, false)?)],
            ..Receipt::default()
        })
    }

    pub fn of_changes(changes: &[FolderChange]) -> Result<Receipt> {
        let files = changes.iter().flat_map(|change| {
            change
                .files
                .iter()
                .map(|(name, staged)| Ok((change.folder.join(name), stamp(staged, true)?)))
        });
        let replaced = changes
            .iter()
            .filter(|change| !change.keeps_files)
            .map(|change| change.folder.clone());
        Ok(Receipt {
            files: files.collect::<Result<_>>()?,
            replaced: replaced.collect(),
            ..Receipt::default()
        })
    }

    fn appends(&self) -> bool {
        self.replaced.is_empty() && self.files.iter().all(|(file, _)| file != Path::new(""))
    }

    fn files_in_place(&self) -> Result<usize> {
        self.files.iter().try_fold(0, |count, (file, known)| {
            let now = stamp(&self.target.join(file), file != Path::new(""))?;
            Ok(count + usize::from(now.is_some() && now == *known))
        })
    }

    fn is_intact(&self) -> Result<bool> {
        if self.files_in_place()? < self.files.len() {
            return Ok(false);
        }
        let own: BTreeSet<PathBuf> = self
            .files
            .iter()
            .map(|(file, _)| self.target.join(file))
            .collect();
        for folder in self.replaced.iter().map(|folder| self.target.join(folder)) {
            let is_stranger = |(name, is_folder): &(String, bool)| {
                !is_hidden(name) && !is_folder && !own.contains(&folder.join(name))
            };
            if storage::entries(&folder)?.iter().any(is_stranger) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Whether any passes a test that can fail.
fn any<'a>(
    mut receipts: impl Iterator<Item = &'a Receipt>,
    test: impl Fn(&Receipt) -> Result<bool>,
) -> Result<bool> {
    receipts.try_fold(false, |found, receipt| Ok(found || test(receipt)?))
}

pub struct Receipts {
    path: PathBuf,
    file: Option<File>,
    /// What the runs that are being resumed recorded.
    earlier: Vec<Receipt>,
    /// How often each statement has written in this run, and where this run has replaced data.
    counts: HashMap<String, usize>,
    rewritten: BTreeSet<PathBuf>,
    is_required: bool,
}

impl Receipts {
    pub fn open(path: &Path, resume: bool) -> Result<Receipts> {
        let text = match if resume {
            fs::read_to_string(path)
        } else {
            fs::remove_file(path).map(|()| String::new())
        } {
            Err(error) if resume && error.kind() != std::io::ErrorKind::NotFound => {
                return Err(Error::io(path)(error));
            }
            text => text.unwrap_or_default(),
        };
        // A line that a kill cut short was for a commit that never began.
        let earlier = text
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        Ok(Receipts {
            path: path.to_owned(),
            file: None,
            earlier,
            counts: HashMap::new(),
            rewritten: BTreeSet::new(),
            is_required: resume,
        })
    }

    /// Where receipts cannot be kept, a script still runs, and `--resume` is refused.
    fn add(&mut self, receipt: &Receipt, is_synced: bool) -> Result<()> {
        let mut add = || {
            if self.file.is_none() {
                self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
                self.file = Some(File::options().create(true).append(true).open(&self.path)?);
            }
            let line = format!("\n{}", serde_json::to_string(receipt)?);
            self.file.iter_mut().try_for_each(|file| {
                file.write_all(line.as_bytes())
                    .and_then(|()| if is_synced { file.sync_data() } else { Ok(()) })
            })
        };
        add().or_else(|error| {
            if self.is_required || self.file.is_some() {
                Err(Error::io(&self.path)(error))
            } else {
                Ok(())
            }
        })
    }

    fn next(&self, sql: &str) -> (String, usize) {
        (
            digest(sql),
            self.counts.get(&digest(sql)).copied().unwrap_or(0),
        )
    }
}

fn appended_before(staging: &dyn Staging) -> Error {
    let target = staging.target().display();
    Error::resources(format!(
        "an earlier run appended to {target}, and its SQL, its input or that output has changed since"
    ))
    .with_hint("to append once more, run without --resume")
}

impl Execution<'_> {
    /// A digest of all that the statement's rows depend on. What it reads of its own target is left out, since it
    /// changes that itself.
    pub fn inputs(&self, target: Option<&Path>) -> String {
        let sources = self.sources();
        let is_own = |name: &str| {
            target.is_some_and(|target| {
                storage::canonical(name).is_some_and(|path| path.starts_with(target))
            })
        };
        let files = sources
            .iter()
            .flat_map(|source| source.files())
            .filter(|file| !is_own(&file.name));
        let files: BTreeSet<_> = files
            .map(|file| (&file.name, file.size, file.modified))
            .collect();
        let lineage: BTreeSet<String> = self.lineage.borrow().iter().cloned().collect();
        digest(&format!(
            "{:?}",
            (
                self.sql,
                files,
                lineage,
                self.clock.zone,
                self.state.settings.reducers
            )
        ))
    }

    /// Whether the run that is being resumed got as far as publishing this statement.
    pub fn was_run_before(&self) -> bool {
        self.state.receipts.iter().map(locked).any(|receipts| {
            receipts
                .earlier
                .iter()
                .any(|receipt| receipt.statement == receipts.next(self.sql))
        })
    }

    /// Whether an earlier run has done this write, so that it is skipped now.
    pub fn is_finished(&self, staging: &dyn Staging, appends: bool) -> Result<bool> {
        let Some(mut receipts) = self.state.receipts.as_ref().map(locked) else {
            return Ok(false);
        };
        let statement = receipts.next(self.sql);
        let Some(at) = receipts.earlier.iter().rposition(|receipt| {
            receipt.statement == statement && receipt.target == staging.target()
        }) else {
            // An append that no statement has claimed may be this one, reworded.
            let is_unclaimed = |receipt: &Receipt| {
                let (sql, earlier_writes) = &receipt.statement;
                receipts
                    .counts
                    .get(sql)
                    .is_none_or(|count| count <= earlier_writes)
            };
            let appended = receipts
                .earlier
                .iter()
                .filter(|receipt| receipt.target == staging.target() && receipt.appends());
            let is_in_doubt = appends
                && any(appended, |receipt| {
                    Ok(is_unclaimed(receipt) && receipt.files_in_place()? > 0)
                })?;
            return if is_in_doubt {
                Err(appended_before(staging))
            } else {
                Ok(false)
            };
        };
        let (receipt, is_rewritten) = (
            &receipts.earlier[at],
            receipts.rewritten.contains(staging.target()),
        );
        // A later write of the same run may have changed the target since.
        let later = receipts.earlier[at + 1..]
            .iter()
            .filter(|later| later.target == staging.target());
        let stands = receipt.is_intact()?
            || (receipt.is_committed && !is_rewritten && any(later, Receipt::is_intact)?);
        if stands
            && receipt.inputs == self.inputs(Some(staging.target()))
            && (appends || !self.varies.get())
        {
            *receipts.counts.entry(statement.0).or_default() += 1;
            self.state
                .monitor
                .update(|report| report.outcome = Outcome::Skipped);
            return Ok(true);
        }
        if appends
            && (stands
                || receipt.files_in_place()? > 0
                || (receipt.is_committed
                    && !is_rewritten
                    && storage::kind(staging.target())? != Kind::Missing))
        {
            return Err(appended_before(staging));
        }
        Ok(false)
    }

    /// Commits, with a receipt.
    pub fn record(
        &self,
        staging: &dyn Staging,
        receipt: impl FnOnce() -> Result<Receipt>,
        commit: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.state.interrupt.check()?;
        let Some(mut receipts) = self.state.receipts.as_ref().map(locked) else {
            return self.reported(staging, commit());
        };
        let mut receipt = receipt()?;
        (receipt.statement, receipt.inputs, receipt.target) = (
            receipts.next(self.sql),
            self.inputs(Some(staging.target())),
            staging.target().to_owned(),
        );
        let appends = receipt.appends();
        receipts.add(&receipt, appends)?;
        self.reported(staging, commit())?;
        *receipts
            .counts
            .entry(receipt.statement.0.clone())
            .or_default() += 1;
        receipts
            .rewritten
            .extend((!appends).then(|| staging.target().to_owned()));
        if let [(name, known)] = &mut receipt.files[..]
            && name == Path::new("")
        {
            // S3 publishes a copy, which is newer than the staged file.
            *known = stamp(staging.target(), false)?;
        }
        receipts.add(
            &Receipt {
                is_committed: true,
                ..receipt
            },
            false,
        )
    }

    fn reported(&self, staging: &dyn Staging, outcome: Result<()>) -> Result<()> {
        outcome.map(|()| {
            self.state
                .monitor
                .update(|report| report.outputs.push(staging.target().display().to_string()))
        })
    }
}
