//! Runs a job on many machines. The driver makes each stage a [`Wave`] of tasks, which a [`Cluster`] schedules
//! and whose output it shuffles. Each task is a process of this program, which runs its share of the stage as the
//! local runner would. The cluster sees only the opaque frames that they exchange.

#![deny(unsafe_code)]

mod driver;
mod feeds;
mod frames;
mod inbox;
mod messages;
mod share;
mod spark;
mod waves;
mod worker;

use std::ops::Range;
use std::path::Path;

use mrsql_base::{Interrupt, Result};
use serde::{Deserialize, Serialize};

pub use driver::{collect, tune, write};
pub use frames::{Frame, REPORT, RETRIABLE_REPORT, read_frame, write_frame};
pub use spark::Spark;
pub use worker::{run_task, serve_task};

/// Takes a task's report. If it fails, the work that is under way is cancelled.
pub type Reported<'a> = &'a mut dyn FnMut(Frame) -> Result<()>;

/// An engine that schedules tasks, retries them, and moves their output.
///
/// A task reads a frame with its number in its wave as decimal digits, the wave's shared frames, its own, and an empty
/// frame. It writes pairs of frames: a bucket as decimal digits, and what goes there. The last bucket is [`REPORT`],
/// or [`RETRIABLE_REPORT`] if another attempt might do better.
pub trait Cluster: Send + Sync {
    fn capacity(&self) -> Result<Capacity>;

    /// Puts a file in the folder in which tasks start.
    fn ship(&self, file: &Path) -> Result<()>;

    /// Runs the tasks, and keeps their output. A report may come more than once, and also from a task of an earlier
    /// wave whose output was lost.
    fn run(&self, wave: Wave, interrupt: &Interrupt, reported: Reported) -> Result<()>;

    /// The frames in some buckets of a wave's output, in any order. Lost output is computed again, and reported.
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
    pub id: usize,
    #[serde(skip)]
    pub shared: Vec<Frame>,
    pub feeds: Vec<Feed>,
    /// None at all, if the tasks only report.
    pub buckets: usize,
}

/// Some tasks, and where their own frames come from.
#[derive(Clone, Serialize)]
pub struct Feed {
    pub tasks: usize,
    /// One frame for each task, unless they read earlier waves.
    #[serde(skip)]
    pub given: Vec<Frame>,
    /// Each bucket of these waves goes to one task, and with as many tasks as buckets, to the task of its number.
    /// Unless there is only one task, the waves have equally many buckets, and equal buckets meet.
    pub waves: Vec<usize>,
}
