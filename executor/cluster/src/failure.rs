//! An error on its way from a task to the driver.
//!
//! An [`Error`] may hold an operating system's error, which cannot be serialized. A [`Failure`] is its
//! plain copy. Back on the driver it becomes an error of the same kind, with a hint that fits a
//! cluster if the task had none that does.

use std::io;
use std::path::PathBuf;

use mrsql_base::error::Stop;
use mrsql_base::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Failure {
    cause: Cause,
    hint: Option<String>,
}

/// The variants of [`ErrorKind`], as plain data.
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
    Io {
        path: PathBuf,
        problem: String,
    },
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
            ErrorKind::Io { path, source } => Cause::Io {
                path: path.clone(),
                problem: source.to_string(),
            },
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
    fn from(failure: Failure) -> Error {
        let error = match failure.cause {
            Cause::Sql(message) => Error::sql(message),
            Cause::Data {
                file,
                line,
                column,
                problem,
            } => Error::from(ErrorKind::Data {
                file,
                line,
                column,
                problem,
            }),
            Cause::Value(message) => Error::value(message),
            Cause::Io { path, problem } => io_error_on_executor(path, &problem),
            Cause::Resources(message) => {
                // The task's own hint names a setting that has no effect on an executor.
                let hint = "raise --conf spark.executor.memoryOverhead";
                return Error::resources(message).with_hint(hint);
            }
            Cause::Internal(message) => Error::internal(message),
            Cause::Stopped(stop) => Error::from(stop),
        };
        match failure.hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}

/// The driver could reach the path, so the likely cause is that an executor's view differs.
fn io_error_on_executor(path: PathBuf, problem: &str) -> Error {
    let hint = if mrsql_storage::url(&path).is_some() {
        "each executor takes the endpoint and the credentials from its own environment"
    } else {
        "each executor must see this path: use s3://, hdfs:// or a folder that all machines mount"
    };
    let source = io::Error::other(format!("{problem}, on an executor"));
    Error::io(path)(source).with_hint(hint)
}
