//! What mrsql asks of a cluster.
//!
//! A [`Cluster`] is given one [`Wave`] of tasks at a time. The wave's [`Feed`]s say how many tasks
//! there are, and what each reads: a frame from the driver, or buckets that earlier waves wrote.

use std::ops::Range;
use std::path::Path;

use mrsql_base::{Interrupt, Result};
use serde::{Deserialize, Serialize};

use crate::frames::Frame;

/// Takes a task's report. If it fails, the work that is under way is cancelled.
pub type Reported<'a> = &'a mut dyn FnMut(Frame) -> Result<()>;

/// An engine that schedules tasks, retries them, and moves their output.
///
/// A task reads, in this order:
///
/// 1. a frame with its number in its wave, as decimal digits;
/// 2. the wave's shared frames;
/// 3. its own frames;
/// 4. an empty frame.
///
/// It writes pairs of frames: a bucket as decimal digits, and what goes there. The last bucket is
/// [`REPORT`](crate::REPORT), or [`RETRIABLE_REPORT`](crate::RETRIABLE_REPORT) if another attempt
/// might do better.
pub trait Cluster: Send + Sync {
    /// How many tasks can run, and how large they may be.
    fn capacity(&self) -> Result<Capacity>;

    /// Puts a file in the folder in which tasks start.
    fn ship(&self, file: &Path) -> Result<()>;

    /// Runs the tasks, and keeps their output. A report may come more than once, and also from a
    /// task of an earlier wave whose output was lost.
    fn run(&self, wave: Wave, interrupt: &Interrupt, reported: Reported) -> Result<()>;

    /// The frames in some buckets of a wave's output, in any order. Lost output is computed again,
    /// and reported.
    fn fetch(
        &self,
        wave: usize,
        buckets: Range<usize>,
        interrupt: &Interrupt,
        reported: Reported,
    ) -> Result<Vec<Frame>>;

    /// Drops the output of every wave so far.
    fn forget(&self) -> Result<()>;
}

/// What a cluster has to offer.
#[derive(Clone, Copy, Deserialize)]
pub struct Capacity {
    /// How many tasks can run at once.
    pub slots: usize,
    /// The memory that each may use.
    pub task_bytes: usize,
}

/// Tasks that can all run at once. They are numbered from 0, feed after feed.
#[derive(Serialize)]
pub struct Wave {
    /// The number by which later waves, and [`Cluster::fetch`], name this one's output.
    pub id: usize,
    /// The frames that every task gets.
    #[serde(skip)]
    pub shared: Vec<Frame>,
    /// The tasks.
    pub feeds: Vec<Feed>,
    /// How many buckets the tasks write to: none at all, if they only report.
    pub buckets: usize,
}

/// Some tasks, and where their own frames come from.
#[derive(Clone, Serialize)]
pub struct Feed {
    /// How many tasks there are.
    pub tasks: usize,
    /// One frame for each task, unless they read earlier waves.
    #[serde(skip)]
    pub given: Vec<Frame>,
    /// The earlier waves that the tasks read. Each of their buckets goes to one task, and with as
    /// many tasks as buckets, to the task of its number. Unless there is only one task, the waves
    /// have equally many buckets, and equal buckets meet.
    pub waves: Vec<usize>,
}
