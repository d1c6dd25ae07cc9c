//! What the driver and its tasks say to each other.

use std::borrow::Cow;
use std::path::PathBuf;

use mrsql_base::error::Stop;
use mrsql_base::settings::Settings;
use mrsql_base::time::Clock;
use mrsql_base::{Error, ErrorKind};
use mrsql_column::Batch;
use mrsql_engine::shuffle::Sample;
use mrsql_formats::read::Findings;
use mrsql_formats::{Portion, Writing};
use mrsql_planner::job::{Job, StageId};
use mrsql_storage::Part;
use serde::{Deserialize, Serialize};

/// The first frame that all the tasks of a wave get.
#[derive(Serialize, Deserialize)]
pub struct Order<'a> {
    pub wave: usize,
    pub settings: Settings,
    pub clock: Clock,
    pub open_ended: bool,
    /// What relative paths start from.
    pub folder: PathBuf,
    /// Every attempt at a task draws the same random numbers, since reducers may read from different attempts.
    pub seed: u64,
    /// For each feed, its first task and the map that it is for.
    pub feeds: Vec<(usize, usize)>,
    pub work: Work<'a>,
}

#[derive(Serialize, Deserialize)]
pub enum Work<'a> {
    /// Looks at every value of some text, for its columns' types.
    Survey,
    Stage {
        job: Cow<'a, Job>,
        id: StageId,
        action: Box<Action>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    /// Maps and shuffles. A range shuffle comes with its split points.
    Shuffle(Option<Sample>),
    /// Maps, and leaves the rows in the bucket of the task's own number.
    Keep,
    Write(Writing),
    /// Takes keys for a range shuffle from the stage's table.
    SampleTable,
    /// Takes every so many keys from the rows that the stage kept.
    SampleRows(usize),
    /// Shuffles the rows that the stage kept by these split points.
    Scatter(Sample),
}

#[derive(Serialize, Deserialize)]
pub enum Input {
    Nothing,
    Table(Box<Portion>),
    Rows(Rows),
}

#[derive(Serialize, Deserialize)]
pub struct Rows {
    pub stage: StageId,
    /// The wave, the task, and a count. Rows in this order are in input order.
    pub order: [usize; 3],
    pub batch: Batch,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Size {
    pub rows: usize,
    pub bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub wave: usize,
    pub task: usize,
    pub outcome: Result<Product, Failure>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Product {
    /// Of each bucket that got rows.
    pub sizes: Vec<(usize, Size)>,
    /// The sums of each stage that the task ran a part of.
    pub counted: Vec<(StageId, Vec<usize>)>,
    pub microseconds: usize,
    /// The table that the task read, and what it found there.
    pub table: Option<usize>,
    pub findings: Findings,
    pub sample: Sample,
    pub parts: Vec<Part>,
}

/// An error on its way from a task.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    cause: Cause,
    hint: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Cause {
    Sql(String),
    Data {
        file: String,
        line: Option<u64>,
        column: Option<String>,
        problem: String,
    },
    Value(String),
    Io(PathBuf, String),
    Resources(String),
    Internal(String),
    Stopped(Stop),
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Failure {
        let cause = match error.kind() {
            ErrorKind::Sql(kind) => Cause::Sql(kind.to_string()),
            ErrorKind::Data {
                file,
                line,
                column,
                problem,
            } => Cause::Data {
                file: file.clone(),
                line: *line,
                column: column.clone(),
                problem: problem.clone(),
            },
            ErrorKind::Value(message) => Cause::Value(message.clone()),
            ErrorKind::Io { path, source } => Cause::Io(path.clone(), source.to_string()),
            ErrorKind::Resources(_) | ErrorKind::Interrupted => Cause::Resources(error.to_string()),
            ErrorKind::Internal(message) => Cause::Internal(message.clone()),
            ErrorKind::Stopped(stop) => Cause::Stopped(*stop),
        };
        Failure {
            cause,
            hint: error.hint().map(str::to_owned),
        }
    }
}

impl From<Failure> for Error {
    fn from(Failure { cause, hint }: Failure) -> Error {
        let error = match cause {
            Cause::Sql(message) => Error::sql(message),
            Cause::Data {
                file,
                line,
                column,
                problem,
            } => ErrorKind::Data {
                file,
                line,
                column,
                problem,
            }
            .into(),
            Cause::Value(message) => Error::value(message),
            Cause::Io(path, problem) => {
                let hint = match mrsql_storage::url(&path) {
                    Some(_) => {
                        "each executor takes the endpoint and the credentials from its own environment"
                    }
                    None => {
                        "each executor must see this path: use s3://, hdfs:// or a folder that all machines mount"
                    }
                };
                Error::io(path)(std::io::Error::other(format!("{problem}, on an executor")))
                    .with_hint(hint)
            }
            Cause::Resources(message) => {
                return Error::resources(message)
                    .with_hint("raise --conf spark.executor.memoryOverhead");
            }
            Cause::Internal(message) => Error::internal(message),
            Cause::Stopped(stop) => stop.into(),
        };
        hint.into_iter().fold(error, Error::with_hint)
    }
}
