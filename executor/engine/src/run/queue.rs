//! Hands a stage's splits to its tasks, and makes the outcome that of reading them one by one.
//!
//! Tasks race, but what the user sees must not depend on who wins. So the [`Queue`] numbers the splits
//! in input order, and judges by those numbers. If splits 3 and 5 both fail, the error is that of 3,
//! even if 5 failed first. And if splits 0 to 2 have all the rows that a `LIMIT` needs, there is no
//! error at all, since a single thread would have stopped there.

use std::collections::BTreeMap;
use std::iter::Enumerate;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mrsql_base::error::Stop;
use mrsql_base::{Error, Result, locked};
use mrsql_column::scan::Splits;

use super::split::Split;

const NO_CUTOFF: usize = usize::MAX;

/// The splits of one stage, shared by its tasks.
pub struct Queue<'a> {
    splits: Mutex<Enumerate<Splits<'a, Split>>>,
    /// The splits from this number on are of no use.
    cutoff: AtomicUsize,
    earliest_failure: Mutex<Option<Failure>>,
    quota: Option<Quota>,
}

struct Failure {
    split: usize,
    error: Error,
}

/// The progress towards a `LIMIT`.
struct Quota {
    rows: usize,
    /// How many rows each finished split gave, if it gave any.
    rows_by_split: Mutex<BTreeMap<usize, usize>>,
}

impl<'a> Queue<'a> {
    /// With a `row_limit`, only so many of the first rows are needed.
    pub fn new(splits: Splits<'a, Split>, row_limit: Option<usize>) -> Self {
        let cutoff = if row_limit == Some(0) { 0 } else { NO_CUTOFF };
        let quota = row_limit.map(|rows| Quota {
            rows,
            rows_by_split: Mutex::default(),
        });
        Queue {
            splits: Mutex::new(splits.enumerate()),
            cutoff: AtomicUsize::new(cutoff),
            earliest_failure: Mutex::new(None),
            quota,
        }
    }

    /// The next split, with its number.
    pub fn take(&self) -> Option<(usize, Split)> {
        let mut splits = locked(&self.splits);
        // Every split before a cutoff has been handed out already.
        if self.cutoff.load(Relaxed) != NO_CUTOFF {
            return None;
        }
        let (number, split) = splits.next()?;
        match split {
            Ok(split) => Some((number, split)),
            Err(error) => {
                self.fail(number, error);
                None
            }
        }
    }

    /// Stops the reading of a split that has become useless.
    pub fn check_still_needed(&self, split: usize) -> Result<()> {
        if split >= self.cutoff.load(Relaxed) {
            return Err(Stop::Abandoned.into());
        }
        Ok(())
    }

    /// Notes a split's failure. Later splits are abandoned, but earlier ones go on, and may fail too.
    pub fn fail(&self, split: usize, error: Error) {
        self.cutoff.fetch_min(split + 1, Relaxed);
        if error.stop() == Some(Stop::Abandoned) {
            return;
        }
        let mut earliest = locked(&self.earliest_failure);
        if earliest.as_ref().is_none_or(|known| split < known.split) {
            *earliest = Some(Failure { split, error });
        }
    }

    /// How many rows this split need give at most, after those of the finished splits before it.
    pub fn rows_wanted(&self, split: usize) -> usize {
        let Some(quota) = &self.quota else {
            return usize::MAX;
        };
        let rows_by_split = locked(&quota.rows_by_split);
        let given_before: usize = rows_by_split.range(..split).map(|(_, rows)| rows).sum();
        quota.rows.saturating_sub(given_before)
    }

    /// Notes how many rows a split gave. Once the finished splits have enough between them, none
    /// after the last of those is needed.
    pub fn finish(&self, split: usize, rows: usize) {
        let Some(quota) = &self.quota else {
            return;
        };
        if rows == 0 {
            return;
        }
        let last_finished = {
            let mut rows_by_split = locked(&quota.rows_by_split);
            rows_by_split.insert(split, rows);
            rows_by_split
                .last_key_value()
                .map_or(split, |(last, _)| *last)
        };
        if self.rows_wanted(last_finished + 1) == 0 {
            self.cutoff.fetch_min(last_finished + 1, Relaxed);
        }
    }

    /// The earliest failure, unless it lies past the rows that a `LIMIT` needs.
    pub fn outcome(self) -> Result<()> {
        let failure = locked(&self.earliest_failure).take();
        match failure {
            Some(Failure { split, error }) if self.rows_wanted(split) > 0 => Err(error),
            _ => Ok(()),
        }
    }
}
