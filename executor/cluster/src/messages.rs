//! What the driver and its tasks say to each other.
//!
//! A task gets its wave's [`WaveHeader`], which says what to do, and then the [`Input`]s to do it
//! with. It writes its output as more `Input`s, for the next wave, and ends with a [`Report`].

use std::borrow::Cow;
use std::path::PathBuf;

use mrsql_base::report::StageCounters;
use mrsql_base::settings::Settings;
use mrsql_base::time::Clock;
use mrsql_column::Batch;
use mrsql_engine::shuffle::Sample;
use mrsql_formats::read::Findings;
use mrsql_formats::{Portion, Writing};
use mrsql_planner::job::{Job, StageId};
use mrsql_storage::Part;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;

/// The first frame that all the tasks of a wave get.
#[derive(Serialize, Deserialize)]
pub struct WaveHeader<'a> {
    pub wave: usize,
    pub settings: Settings,
    pub clock: Clock,
    pub open_ended: bool,
    /// What relative paths start from.
    pub folder: PathBuf,
    /// Every attempt at a task draws the same random numbers, since reducers may read from
    /// different attempts.
    pub seed: u64,
    /// In ascending order of their first tasks.
    pub feeds: Vec<FeedStart>,
    pub work: Work<'a>,
}

impl WaveHeader<'_> {
    /// The feed that a task belongs to.
    pub fn feed_of(&self, task: usize) -> FeedStart {
        let feeds_begun = self.feeds.partition_point(|feed| feed.first_task <= task);
        self.feeds[feeds_begun - 1]
    }
}

/// Where one feed's tasks start among those of its wave.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FeedStart {
    pub first_task: usize,
    /// The position, in the stage, of the map that these tasks run.
    pub map: usize,
}

/// What a wave is for.
#[derive(Serialize, Deserialize)]
pub enum Work<'a> {
    /// Looks at every value of some text, for its columns' types.
    Survey,
    Stage(StageWork<'a>),
}

/// A stage, or a step towards one.
#[derive(Serialize, Deserialize)]
pub struct StageWork<'a> {
    pub job: Cow<'a, Job>,
    pub id: StageId,
    pub action: Box<Action>,
}

/// What each task does with its share of a stage.
#[derive(Serialize, Deserialize)]
pub enum Action {
    /// Maps, and deals the rows to buckets as the stage's shuffle says.
    Shuffle,
    /// Maps, and deals the rows to buckets by these split points.
    ShuffleByRange(Sample),
    /// Maps, and leaves the rows in the bucket of the task's own number.
    Keep,
    /// Maps, and stages the rows as files.
    Write(Writing),
    /// Takes keys for a range shuffle from the stage's table.
    SampleTable,
    /// Takes the key of one in every `stride` of the rows that the stage kept.
    SampleKeptRows { stride: usize },
    /// Deals the rows that the stage kept to buckets, by these split points.
    ScatterKeptRows(Sample),
}

/// One frame of a task's input.
#[derive(Serialize, Deserialize)]
pub enum Input {
    /// For a task whose rows are literals in the job.
    Nothing,
    Table(Box<Portion>),
    Rows(Rows),
}

/// A batch of a stage's output.
#[derive(Serialize, Deserialize)]
pub struct Rows {
    pub stage: StageId,
    pub origin: Origin,
    pub batch: Batch,
}

/// Where a batch comes from. Batches that are sorted by these fields are in input order.
#[derive(Default, Serialize, Deserialize)]
pub struct Origin {
    pub wave: usize,
    pub task: usize,
    /// A number that rises from each of the task's batches to the next.
    pub sequence: usize,
}

/// How much some buckets hold.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Size {
    pub rows: usize,
    pub bytes: usize,
}

impl Size {
    pub fn add(&mut self, more: Size) {
        self.rows += more.rows;
        self.bytes += more.bytes;
    }
}

/// A task's last frame.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub wave: usize,
    pub task: usize,
    pub outcome: Result<TaskResult, Failure>,
}

/// What the driver learns from a task that succeeded. The fields that its action has no use for are
/// empty.
#[derive(Default, Serialize, Deserialize)]
pub struct TaskResult {
    /// Each bucket that got rows, with how much it got.
    pub bucket_sizes: Vec<(usize, Size)>,
    /// For each stage that the task ran a part of.
    pub counts: Vec<StageCounts>,
    pub microseconds: usize,
    /// The id of the table that the task read.
    pub table: Option<usize>,
    /// What it found in that table's text: types, or rejected records.
    pub findings: Findings,
    pub sample: Sample,
    /// The files that it staged.
    pub parts: Vec<Part>,
}

/// What a task adds to one stage's counters.
#[derive(Serialize, Deserialize)]
pub struct StageCounts {
    pub stage: StageId,
    /// In the order of [`StageCounters::sums`].
    sums: Vec<usize>,
}

impl StageCounts {
    pub fn new(stage: StageId, counters: &StageCounters) -> StageCounts {
        let sums = counters.sums().map(|counter| counter.get());
        StageCounts {
            stage,
            sums: sums.to_vec(),
        }
    }

    pub fn are_zero(&self) -> bool {
        self.sums.iter().all(|sum| *sum == 0)
    }

    pub fn add_to(&self, counters: &StageCounters) {
        for (counter, &sum) in counters.sums().into_iter().zip(&self.sums) {
            counter.add(sum);
        }
    }
}
