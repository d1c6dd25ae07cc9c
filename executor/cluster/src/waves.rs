//! Runs a wave of tasks, and makes sense of their reports.
//!
//! [`Waves`] is one job's use of a cluster. A cluster may run a task twice, or run it again much later
//! because its output was lost, so reports come repeated and out of turn. The [`Ledger`] takes each
//! task's first report only. As on one machine, the failure that counts is that of the earliest task,
//! since a later one may only be an echo of it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mrsql_base::{Context, Error, Result};
use mrsql_column::scan::{Split, Splits};
use mrsql_formats::Packed;
use mrsql_formats::read::{Source, Surveyor};

use crate::cluster::{Cluster, Feed, Wave};
use crate::failure::Failure;
use crate::feeds;
use crate::frames::{Frame, decode, encode};
use crate::messages::{FeedStart, Report, TaskResult, WaveHeader, Work};
use crate::sizing::Sizing;

/// Waves are numbered across jobs, so that a late report from a cancelled job is known for one.
static NEXT_WAVE: AtomicUsize = AtomicUsize::new(0);

/// Takes a task's number and its result.
type OnResult<'a> = &'a mut dyn FnMut(usize, TaskResult) -> Result<()>;

/// One job's use of the cluster. Its waves' output goes when this does.
pub struct Waves<'a> {
    cluster: &'a dyn Cluster,
    context: &'a Context<'a>,
    pub sizing: Sizing,
    /// Waves with lower numbers belong to earlier jobs.
    first_wave: usize,
}

/// The tasks of a wave.
#[derive(Clone, Default)]
pub struct Tasks {
    feeds: Vec<Feed>,
    starts: Vec<FeedStart>,
    /// The rows of broadcast stages, which every task gets.
    broadcasts: Vec<Frame>,
}

impl Tasks {
    /// No tasks yet. All that are added will get these frames.
    pub fn sharing(broadcasts: Vec<Frame>) -> Tasks {
        Tasks {
            broadcasts,
            ..Tasks::default()
        }
    }

    /// Adds tasks for the map at this position in the stage.
    pub fn add(&mut self, map: usize, feeds: Vec<Feed>) {
        for feed in feeds {
            let first_task = self.count();
            self.starts.push(FeedStart { first_task, map });
            self.feeds.push(feed);
        }
    }

    pub fn count(&self) -> usize {
        match (self.starts.last(), self.feeds.last()) {
            (Some(start), Some(feed)) => start.first_task + feed.tasks,
            _ => 0,
        }
    }
}

impl<'a> Waves<'a> {
    pub fn new(cluster: &'a dyn Cluster, context: &'a Context) -> Result<Waves<'a>> {
        Ok(Waves {
            cluster,
            context,
            sizing: Sizing::new(cluster, context.settings)?,
            first_wave: NEXT_WAVE.load(Relaxed),
        })
    }

    /// Runs tasks that write to so many buckets, and gives the wave's id. `on_result` is called once
    /// for each task.
    pub fn run(
        &self,
        work: Work,
        tasks: Tasks,
        buckets: usize,
        on_result: OnResult,
    ) -> Result<usize> {
        let id = NEXT_WAVE.fetch_add(1, Relaxed);
        let mut ledger = Ledger::new(id, tasks.count());
        let header = WaveHeader {
            wave: id,
            settings: self.sizing.task_settings.clone(),
            clock: self.context.clock,
            open_ended: self.context.open_ended,
            folder: std::env::current_dir().map_err(Error::io("the current folder"))?,
            seed: fastrand::u64(..),
            feeds: tasks.starts,
            work,
        };
        let mut shared = vec![encode(&header)?];
        shared.extend(tasks.broadcasts);
        let wave = Wave {
            id,
            shared,
            feeds: tasks.feeds,
            buckets,
        };

        self.cluster
            .run(
                wave,
                self.context.interrupt,
                &mut |frame| match self.report_of_this_job(&frame)? {
                    Some(report) => ledger.enter(report, on_result),
                    None => Ok(()),
                },
            )?;
        ledger.check_complete()?;
        Ok(id)
    }

    /// Runs tasks that shuffle nothing, and gives what `extract` takes from each one's result, in the
    /// order of the tasks.
    pub fn gather<T>(
        &self,
        work: Work,
        tasks: Tasks,
        mut extract: impl FnMut(usize, TaskResult) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut by_task = BTreeMap::new();
        self.run(work, tasks, 0, &mut |task, result| {
            by_task.insert(task, extract(task, result)?);
            Ok(())
        })?;
        Ok(by_task.into_values().collect())
    }

    /// Brings some buckets of a wave's output here.
    pub fn fetch(&self, wave: usize, buckets: Range<usize>) -> Result<Vec<Frame>> {
        let mut on_report = |frame: Frame| match self.report_of_this_job(&frame)? {
            Some(report) => check_rerun(report),
            None => Ok(()),
        };
        self.cluster
            .fetch(wave, buckets, self.context.interrupt, &mut on_report)
    }

    fn report_of_this_job(&self, frame: &[u8]) -> Result<Option<Report>> {
        let report: Report = decode(frame)?;
        if report.wave < self.first_wave {
            return Ok(None);
        }
        Ok(Some(report))
    }
}

impl Drop for Waves<'_> {
    fn drop(&mut self) {
        // The job's outcome stands, whether or not the cluster can tidy up.
        let _ = self.cluster.forget();
    }
}

/// Judges the report of a task that has succeeded before. If it was run again for its lost output,
/// and now fails, then rows are missing.
fn check_rerun(report: Report) -> Result<()> {
    match report.outcome {
        Ok(_) => Ok(()),
        Err(failure) => Err(failure.into()),
    }
}

/// How each task of one wave has fared.
struct Ledger {
    wave: usize,
    has_reported: Vec<bool>,
    /// Every task before this one has succeeded.
    first_open: usize,
    /// The failures that wait for an earlier task's report.
    failures: BTreeMap<usize, Failure>,
}

impl Ledger {
    fn new(wave: usize, tasks: usize) -> Ledger {
        Ledger {
            wave,
            has_reported: vec![false; tasks],
            first_open: 0,
            failures: BTreeMap::new(),
        }
    }

    /// Takes a report, and fails as soon as the wave's earliest failure is known.
    fn enter(&mut self, report: Report, on_result: OnResult) -> Result<()> {
        let task = report.task;
        if report.wave != self.wave {
            return check_rerun(report);
        }
        if self.failures.contains_key(&task) {
            return Ok(());
        }
        if self.has_reported[task] {
            return check_rerun(report);
        }
        match report.outcome {
            Ok(result) => on_result(task, result)?,
            Err(failure) => {
                self.failures.insert(task, failure);
            }
        }
        self.has_reported[task] = true;

        while self.has_reported.get(self.first_open) == Some(&true) {
            if let Some(failure) = self.failures.remove(&self.first_open) {
                return Err(failure.into());
            }
            self.first_open += 1;
        }
        Ok(())
    }

    fn check_complete(&self) -> Result<()> {
        let task = self.first_open;
        if task < self.has_reported.len() {
            return Err(Error::internal(format!("task {task} did not report")));
        }
        Ok(())
    }
}

/// Reading a whole text for its types is a wave of its own, before the job is planned.
impl Surveyor for &dyn Cluster {
    fn survey(
        &self,
        text: &dyn Source,
        splits: Splits<Split>,
        context: &Context,
    ) -> Result<Vec<Packed>> {
        let waves = Waves::new(*self, context)?;
        let mut tasks = Tasks::default();
        tasks.add(0, vec![feeds::of_table(text, splits, &waves.sizing)?]);
        waves.gather(Work::Survey, tasks, |_, result| {
            Packed::new(&result.findings)
        })
    }
}
