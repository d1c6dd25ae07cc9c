//! A run's receipts: it asks them before each write, and adds to them as it commits.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use mrsql_base::Result;

use super::history::{Decision, History, rewritten_input};
use super::log::{Log, Record};
use super::receipt::{Outputs, Receipt, StepId, WriteKind};
use crate::provenance::{FileVersion, Moment, Provenance, digest};

/// A write that a statement means to make.
pub struct Intent<'a> {
    pub sql: &'a str,
    pub target: &'a Path,
    pub kind: WriteKind,
    pub rows: &'a Provenance,
}

/// The receipts of one script.
pub struct Receipts {
    log: Log,
    history: History,
    /// The values that queries gave variables in earlier runs, oldest first.
    variables: Vec<(StepId, String)>,
    /// How often this run has taken each step, by SQL and target.
    repeats: HashMap<(String, PathBuf), usize>,
    moment: Moment,
}

impl Receipts {
    /// Starts anew, and forgets what earlier runs did.
    pub fn start(path: &Path) -> Receipts {
        Receipts::with_log(Log::start(path))
    }

    /// Goes on from the earlier runs.
    pub fn resume(path: &Path) -> Result<Receipts> {
        let (log, records) = Log::resume(path)?;
        let mut receipts = Receipts::with_log(log);
        let mut in_doubt: Option<Receipt> = None;
        for record in records {
            match record {
                Record::Begun(receipt) => {
                    if let Some(unconfirmed) = in_doubt.replace(receipt) {
                        receipts.resolve(unconfirmed)?;
                    }
                }
                Record::Committed(added) => {
                    if let Some(mut receipt) = in_doubt.take() {
                        receipt.outputs.added = added;
                        receipts.history.add(receipt);
                    }
                }
                Record::Variable { step, value } => receipts.variables.push((step, value)),
            }
        }
        if let Some(last) = in_doubt
            && let Some(added) = receipts.resolve(last)?
        {
            // This run may replace the files that prove it.
            receipts.log.add(&Record::Committed(added))?;
        }
        Ok(receipts)
    }

    fn with_log(log: Log) -> Receipts {
        Receipts {
            log,
            history: History::default(),
            variables: vec![],
            repeats: HashMap::new(),
            moment: 0,
        }
    }

    /// Finds out whether a commit without a confirmation has happened, and gives its files if so.
    fn resolve(&mut self, mut receipt: Receipt) -> Result<Option<Vec<FileVersion>>> {
        mrsql_storage::recover(&receipt.step.target)?;
        let published = receipt.outputs.published()?;
        if let Some(added) = &published {
            receipt.outputs.added.clone_from(added);
            self.history.add(receipt);
        }
        Ok(published)
    }

    pub fn moment(&self) -> Moment {
        self.moment
    }

    /// Whether an earlier run got as far as publishing something for this statement.
    pub fn was_run_before(&self, sql: &str) -> bool {
        !self.history.steps_ahead(&digest(sql)).is_empty()
    }

    /// Passes what a statement wrote in earlier runs, as if that had been skipped.
    pub fn pass_statement(&mut self, sql: &str) {
        for step in self.history.steps_ahead(&digest(sql)) {
            if step == self.next_step(sql, &step.target) {
                self.pass(step);
            }
        }
    }

    /// Says whether a write is skipped. If so, the run has passed it.
    pub fn decide(&mut self, intent: &Intent) -> Result<Decision> {
        let step = self.next_step(intent.sql, intent.target);
        let decision = self.history.decide(&step, intent.kind, intent.rows)?;
        if decision == Decision::Skip {
            self.pass(step);
        }
        Ok(decision)
    }

    /// Makes a commit, with a receipt before it and a confirmation after it.
    pub fn record(
        &mut self,
        intent: &Intent,
        outputs: Outputs,
        commit: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let step = self.next_step(intent.sql, intent.target);
        let mut receipt = Receipt {
            step: step.clone(),
            kind: intent.kind,
            inputs: intent.rows.files.keys().cloned().collect(),
            facts: intent.rows.digest_of_facts(),
            outputs,
        };
        self.log.add(&Record::Begun(receipt.clone()))?;
        commit()?;
        // The write is published, so nothing from here on may fail the statement.
        if let Ok(Some(added)) = receipt.outputs.published() {
            receipt.outputs.added = added;
        }
        let confirmation = Record::Committed(receipt.outputs.added.clone());
        self.log.add_if_possible(&confirmation);
        self.history.add(receipt);
        self.pass(step);
        Ok(())
    }

    /// The value of a variable that a query has just worked out as `value`.
    ///
    /// If the query read what the script writes later, as a counter or a high-water mark does, the
    /// earlier run's value is the right one.
    pub fn variable(&mut self, sql: &str, rows: &Provenance, value: String) -> Result<String> {
        let step = self.next_step(sql, Path::new(""));
        self.count(step.clone());
        if let Some(file) = self.history.files_from_ahead(rows).next() {
            let earlier = self.variables.iter().rfind(|(known, _)| *known == step);
            let (_, value) = earlier.ok_or_else(|| rewritten_input(&file.path))?;
            return Ok(value.clone());
        }
        if !rows.files.is_empty() {
            let value = value.clone();
            self.log.add(&Record::Variable { step, value })?;
        }
        Ok(value)
    }

    fn next_step(&self, sql: &str, target: &Path) -> StepId {
        let key = (digest(sql), target.to_owned());
        let repeat = self.repeats.get(&key).copied().unwrap_or(0);
        let (sql, target) = key;
        StepId {
            sql,
            target,
            repeat,
        }
    }

    fn count(&mut self, step: StepId) {
        *self.repeats.entry((step.sql, step.target)).or_default() += 1;
    }

    fn pass(&mut self, step: StepId) {
        self.history.reach(&step, self.moment);
        self.count(step);
        self.moment += 1;
    }
}
