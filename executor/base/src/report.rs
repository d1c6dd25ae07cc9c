//! What a run counted: for progress, `EXPLAIN ANALYZE` and `--report`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::{Serialize, Serializer};

use crate::locked;

/// A number that tasks add to once for each batch.
#[derive(Debug, Default)]
pub struct Counter(AtomicUsize);

impl Counter {
    #[inline]
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Serialize for Counter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}

#[derive(Debug, Default, Serialize)]
pub struct StageCounters {
    /// As `EXPLAIN` shows the stage: each line's phase and text.
    pub plan: Vec<(&'static str, String)>,
    /// The stages that this one reads, counted from 1.
    pub needs: Vec<usize>,
    /// The records of text files. Those read are those kept and those rejected.
    pub lines_read: Counter,
    pub lines_kept: Counter,
    pub lines_rejected: Counter,
    /// In Hive's text: the lines kept with too few fields, too many or no match, and the fields that were made NULL.
    pub lines_ragged: Counter,
    pub fields_unreadable: Counter,
    pub map_input_rows: Counter,
    pub map_input_bytes: Counter,
    pub map_output_rows: Counter,
    pub combine_output_rows: Counter,
    pub shuffle_rows: Counter,
    pub shuffle_bytes: Counter,
    pub spill_rows: Counter,
    pub spill_bytes: Counter,
    pub reduce_output_rows: Counter,
    pub microseconds: Counter,
    /// The rows of each partition, as its reducer got it.
    pub partition_rows: Mutex<Vec<usize>>,
    /// The key of most rows in a partition that was far larger than the rest.
    pub heavy_key: Mutex<Option<String>>,
    pub splits: Mutex<Vec<SplitTime>>,
    /// How much work there is and how much is done, in bytes of input.
    #[serde(skip)]
    pub work: Counter,
    #[serde(skip)]
    pub work_done: Counter,
}

impl StageCounters {
    /// Those that are sums over the stage's tasks.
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

    pub fn time(&self, split: SplitTime) {
        /// Enough for a timeline, and a bound for a loop of many rounds.
        const MOST_SPLITS_TIMED: usize = 5_000;
        let mut times = locked(&self.splits);
        if times.len() < MOST_SPLITS_TIMED {
            times.push(split);
        }
    }
}

/// When a thread worked on one split, in microseconds since the statement began.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SplitTime {
    pub thread: usize,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct StatementReport {
    pub sql: String,
    pub outcome: Outcome,
    pub error: Option<String>,
    pub microseconds: usize,
    /// How often the statement was planned. It is planned again when a guess about its input proves wrong.
    pub attempts: usize,
    pub stages: Vec<Arc<StageCounters>>,
    /// The files that it read.
    #[serde(skip)]
    pub inputs: Vec<String>,
    /// The files and folders that it published.
    pub outputs: Vec<String>,
    /// The first few records that it set aside.
    pub rejects: Vec<Reject>,
    #[serde(skip)]
    pub began: Option<Instant>,
}

#[derive(Clone, Debug, Serialize, serde::Deserialize)]
pub struct Reject {
    pub file: String,
    pub line: u64,
    pub reason: String,
    pub raw: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Running,
    Done,
    /// An earlier run had finished it.
    Skipped,
    Failed,
}

/// A number of bytes, for people.
pub fn size(bytes: usize) -> String {
    match bytes.checked_ilog10().unwrap_or(0) / 3 {
        0 => format!("{bytes} B"),
        power => {
            format!(
                "{:.1} {}B",
                bytes as f64 / 1_000_f64.powi(power as i32),
                &"kMGTPE"[power as usize - 1..][..1]
            )
        }
    }
}

/// The reports of a session's statements. Another thread may look at them while one runs.
#[derive(Clone, Default)]
pub struct Monitor(Arc<Mutex<Vec<StatementReport>>>);

impl Monitor {
    pub fn statements(&self) -> Vec<StatementReport> {
        locked(&self.0).clone()
    }

    pub fn latest(&self) -> Option<StatementReport> {
        locked(&self.0).last().cloned()
    }

    pub fn begin(&self, keeps_earlier: bool) {
        let mut statements = locked(&self.0);
        if !keeps_earlier {
            statements.clear();
        }
        statements.push(StatementReport {
            began: Some(Instant::now()),
            ..StatementReport::default()
        });
    }

    /// Ends the running statement's report, and starts another for its next job.
    pub fn begin_step(&self) {
        let mut sql = String::new();
        self.update(|report| {
            report.microseconds = report
                .began
                .map_or(0, |began| began.elapsed().as_micros() as usize);
            report.outcome = if report.outcome == Outcome::Running {
                Outcome::Done
            } else {
                report.outcome
            };
            sql.clone_from(&report.sql);
        });
        self.begin(true);
        self.update(|report| report.sql = sql);
    }

    pub fn update(&self, change: impl FnOnce(&mut StatementReport)) {
        locked(&self.0).last_mut().map(change);
    }
}
