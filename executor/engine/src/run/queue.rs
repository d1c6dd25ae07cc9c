//! Hands a stage's splits to its tasks in order, and settles which failure counts.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mrsql_base::error::Stop;
use mrsql_base::{Error, Result, locked};
use mrsql_column::scan::Splits;

pub struct Queue<'a, T> {
    splits: Mutex<std::iter::Enumerate<Splits<'a, T>>>,
    /// The splits from this one on are of no use.
    cutoff: AtomicUsize,
    /// The failure in the earliest split. A later one may only be an echo of it, and would vary from run to run.
    failure: Mutex<Option<(usize, Error)>>,
    /// For a `LIMIT`: how many rows will do, and how many each finished split gave.
    quota: Option<(usize, Mutex<BTreeMap<usize, usize>>)>,
}

impl<'a, T> Queue<'a, T> {
    pub fn new(splits: Splits<'a, T>, quota: Option<usize>) -> Self {
        let cutoff = AtomicUsize::new(if quota == Some(0) { 0 } else { usize::MAX });
        Queue {
            splits: Mutex::new(splits.enumerate()),
            cutoff,
            failure: Mutex::new(None),
            quota: quota.map(|rows| (rows, Mutex::default())),
        }
    }

    pub fn next(&self) -> Option<(usize, T)> {
        let mut splits = locked(&self.splits);
        match (self.cutoff.load(Relaxed) == usize::MAX).then(|| splits.next())?? {
            (number, Ok(split)) => Some((number, split)),
            (number, Err(error)) => {
                self.fail(number, error);
                None
            }
        }
    }

    pub fn check(&self, split: usize) -> Result<()> {
        if split >= self.cutoff.load(Relaxed) {
            Err(Stop::Abandoned.into())
        } else {
            Ok(())
        }
    }

    pub fn fail(&self, split: usize, error: Error) {
        self.cutoff.fetch_min(split + 1, Relaxed);
        let mut failure = locked(&self.failure);
        if error.stop() != Some(Stop::Abandoned)
            && failure.as_ref().is_none_or(|(earlier, _)| split < *earlier)
        {
            *failure = Some((split, error));
        }
    }

    /// How many rows this split need give at most.
    pub fn rows_wanted(&self, split: usize) -> usize {
        let given = |finished: &Mutex<BTreeMap<usize, usize>>| {
            locked(finished).range(..split).map(|(_, rows)| rows).sum()
        };
        self.quota.as_ref().map_or(usize::MAX, |(rows, finished)| {
            rows.saturating_sub(given(finished))
        })
    }

    pub fn finished(&self, split: usize, rows: usize) {
        if let Some((_, finished)) = self.quota.as_ref().filter(|_| rows > 0) {
            locked(finished).insert(split, rows);
            let last = locked(finished)
                .last_key_value()
                .map_or(split, |(last, _)| *last);
            if self.rows_wanted(last + 1) == 0 {
                self.cutoff.fetch_min(last + 1, Relaxed);
            }
        }
    }

    /// A failure past the rows that a `LIMIT` needs is none, since with fewer threads it would not have been met.
    pub fn outcome(self) -> Result<()> {
        let failure = locked(&self.failure).take();
        failure
            .filter(|(split, _)| self.rows_wanted(*split) > 0)
            .map_or(Ok(()), |(_, error)| Err(error))
    }
}
