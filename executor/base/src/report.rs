//! What a run counted, for the display of progress, `EXPLAIN ANALYZE` and `--report`.
//!
//! A session's [`Monitor`] holds a [`StatementReport`] for each statement, and that holds the
//! [`StageCounters`] of each stage. Tasks add to the counters as they go, and another thread may
//! read them meanwhile. The names of the fields are the keys in a JSON report.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::{Deserialize, Serialize, Serializer};

use crate::threads::locked;

/// Enough for a timeline, and a bound for a recursion of many rounds.
const MOST_SPLITS_TIMED: usize = 5_000;

/// A number that all tasks add to. They do so once for each batch, never for each row.
#[derive(Debug, Default)]
pub struct Counter(AtomicUsize);

impl Counter {
    /// Adds to the count.
    #[inline]
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount, Relaxed);
    }

    /// The count so far.
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Serialize for Counter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}

/// What one stage of a job did, in the order in which rows pass through it.
#[derive(Debug, Default, Serialize)]
pub struct StageCounters {
    /// The stage as `EXPLAIN` shows it: each line's phase and text.
    pub plan: Vec<(&'static str, String)>,
    /// The stages that this one reads, counted from 1.
    pub needs: Vec<usize>,
    /// The records that were read from text files: those kept and those rejected.
    pub lines_read: Counter,
    /// The records that became rows.
    pub lines_kept: Counter,
    /// The records that were set aside.
    pub lines_rejected: Counter,
    /// In Hive's text files, the lines that were kept with too few fields, too many, or no match.
    pub lines_ragged: Counter,
    /// In Hive's text files, the fields that did not fit their type and became NULL.
    pub fields_unreadable: Counter,
    /// The rows that went into the maps.
    pub map_input_rows: Counter,
    /// The size of the maps' input.
    pub map_input_bytes: Counter,
    /// The rows that came out of the maps.
    pub map_output_rows: Counter,
    /// The rows that the combiner made of those.
    pub combine_output_rows: Counter,
    /// The rows that were shuffled.
    pub shuffle_rows: Counter,
    /// Their size.
    pub shuffle_bytes: Counter,
    /// The rows that went to disk.
    pub spill_rows: Counter,
    /// Their size there.
    pub spill_bytes: Counter,
    /// The rows that came out of the reducers.
    pub reduce_output_rows: Counter,
    /// The time that the stage took.
    pub microseconds: Counter,
    /// The rows of each partition, as its reducer got it.
    pub partition_rows: Mutex<Vec<usize>>,
    /// The commonest key in a partition that was far larger than the rest.
    pub heavy_key: Mutex<Option<String>>,
    /// When the first few thousand splits were worked on.
    pub splits: Mutex<Vec<SplitTime>>,
    /// How much work there is, in bytes of input.
    #[serde(skip)]
    pub work: Counter,
    /// How much of that is done.
    #[serde(skip)]
    pub work_done: Counter,
}

impl StageCounters {
    /// The counters that are sums over the stage's tasks. A cluster's executors send theirs in
    /// this order, to be added up.
    pub fn sums(&self) -> [&Counter; 13] {
        [
            &self.lines_read,
            &self.lines_kept,
            &self.lines_rejected,
            &self.lines_ragged,
            &self.fields_unreadable,
            &self.map_input_rows,
            &self.map_input_bytes,
            &self.map_output_rows,
            &self.combine_output_rows,
            &self.spill_rows,
            &self.spill_bytes,
            &self.reduce_output_rows,
            &self.work_done,
        ]
    }

    /// Adds a split to the stage's timeline, unless that is full.
    pub fn time(&self, split: SplitTime) {
        let mut timeline = locked(&self.splits);
        if timeline.len() < MOST_SPLITS_TIMED {
            timeline.push(split);
        }
    }
}

/// When one split was worked on, in microseconds since the statement began.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SplitTime {
    /// The number of the thread that did the work.
    pub thread: usize,
    /// When it started.
    pub start: usize,
    /// When it ended.
    pub end: usize,
}

/// What one statement did, or has done so far.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StatementReport {
    /// The statement's text.
    pub sql: String,
    /// Whether it has ended, and how.
    pub outcome: Outcome,
    /// The message, if it failed.
    pub error: Option<String>,
    /// The time that it took, once it has ended.
    pub microseconds: usize,
    /// How often it was planned. It is planned again when a guess about its input proves wrong.
    pub attempts: usize,
    /// The counters of its job's stages.
    pub stages: Vec<Arc<StageCounters>>,
    /// The files that it read.
    #[serde(skip)]
    pub inputs: Vec<String>,
    /// The files and folders that it published.
    pub outputs: Vec<String>,
    /// The first few records that it set aside.
    pub rejects: Vec<Reject>,
    /// When it began.
    #[serde(skip)]
    pub began: Option<Instant>,
}

impl StatementReport {
    fn starting_now() -> StatementReport {
        StatementReport {
            began: Some(Instant::now()),
            ..StatementReport::default()
        }
    }

    /// Notes the time taken, and that it went well unless another outcome is noted already.
    fn end(&mut self) {
        if let Some(began) = self.began {
            self.microseconds = began.elapsed().as_micros() as usize;
        }
        if self.outcome == Outcome::Running {
            self.outcome = Outcome::Done;
        }
    }
}

/// A record of a text file that was set aside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reject {
    /// The file's name.
    pub file: String,
    /// The line on which the record starts, counted from 1.
    pub line: u64,
    /// What is wrong with it.
    pub reason: String,
    /// The record as it stands in the file.
    pub raw: String,
}

/// How far a statement has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It has not ended yet.
    #[default]
    Running,
    /// It succeeded.
    Done,
    /// An earlier run had finished it, so `--resume` passed over it.
    Skipped,
    /// It ended with an error.
    Failed,
}

/// A number of bytes for people to read, such as `1.5 MB`.
pub fn size(bytes: usize) -> String {
    const UNITS: [&str; 7] = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
    let thousands = bytes.checked_ilog10().unwrap_or(0) / 3;
    if thousands == 0 {
        return format!("{bytes} B");
    }
    let amount = bytes as f64 / 1_000_f64.powi(thousands as i32);
    format!("{amount:.1} {}", UNITS[thousands as usize])
}

/// The reports of a session's statements. All clones share them, so another thread can watch the
/// statement that is running.
#[derive(Clone, Default)]
pub struct Monitor(Arc<Mutex<Vec<StatementReport>>>);

impl Monitor {
    /// The reports that have been kept, with the latest last.
    pub fn statements(&self) -> Vec<StatementReport> {
        locked(&self.0).clone()
    }

    /// The report of the statement that is running, or that ran last.
    pub fn latest(&self) -> Option<StatementReport> {
        locked(&self.0).last().cloned()
    }

    /// Starts the report of the next statement. A session that may run for long, and of which no
    /// report is wanted, does not keep the earlier ones.
    pub fn begin(&self, keeps_earlier: bool) {
        let mut reports = locked(&self.0);
        if !keeps_earlier {
            reports.clear();
        }
        reports.push(StatementReport::starting_now());
    }

    /// Ends the running statement's report, and starts another for its next job. A statement with
    /// several jobs, such as Hive's multi-insert, so has a report for each.
    pub fn begin_step(&self) {
        let mut reports = locked(&self.0);
        let mut next = StatementReport::starting_now();
        if let Some(running) = reports.last_mut() {
            running.end();
            next.sql.clone_from(&running.sql);
        }
        reports.push(next);
    }

    /// Changes the latest report, if there is one.
    pub fn update(&self, change: impl FnOnce(&mut StatementReport)) {
        if let Some(latest) = locked(&self.0).last_mut() {
            change(latest);
        }
    }
}
