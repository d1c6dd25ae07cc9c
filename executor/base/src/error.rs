//! Why a statement failed.
//!
//! An [`Error`] is an [`ErrorKind`], which says whose fault it is, and what is known besides: its
//! place in the script, and a hint at a way out. Those are added as the error travels up.
//!
//! The same path also carries a [`Stop`], which is no failure: it is how a task deep inside a job
//! ends the work early, or has the statement planned again.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use arrow_schema::ArrowError;
use mrsql_planner::{self as planner, Span};
use serde::{Deserialize, Serialize};

/// The result of anything in the executor that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a statement failed. It is one pointer wide, since kernels give a `Result` for each row.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    span: Option<Span>,
    statement: Option<Span>,
    hint: Option<String>,
}

/// What went wrong.
#[derive(Debug)]
pub enum ErrorKind {
    /// The statement is wrong, whatever the data.
    Sql(planner::ErrorKind),
    /// A file does not hold what it should.
    Data {
        /// The file's name, as the user would write it.
        file: String,
        /// The line, counted from 1, if the problem is in one record.
        line: Option<u64>,
        /// The column's name, if the problem is in one field.
        column: Option<String>,
        /// What is wrong there.
        problem: String,
    },
    /// A value cannot be computed, or breaks a rule that the user stated.
    Value(String),
    /// A file or a folder could not be read or written.
    Io {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// There is too little of something, or someone else holds it.
    Resources(String),
    /// The user stopped the statement.
    Interrupted,
    /// A bug in mrsql.
    Internal(String),
    /// Not a failure: the work was cut short for this reason. It never leaves a `Session`.
    #[doc(hidden)]
    Stopped(Stop),
}

/// A reason to cut work short, which some caller is waiting to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// A `LIMIT` has its rows.
    Enough,
    /// Another task has failed, and its error is the one to report.
    Abandoned,
    /// A value does not fit the type that was guessed for its column. The statement is planned
    /// again, after a pass over the whole table.
    WrongTypes {
        /// The table's number in the statement.
        table: usize,
    },
    /// A split began inside a record. The table is read again, with exact boundaries.
    WrongBoundary {
        /// The table's number in the statement.
        table: usize,
    },
    /// A join's side is larger than was estimated. The join is planned again, with a shuffle.
    TooBigToBroadcast {
        /// The join's number in the statement.
        join: usize,
    },
}

impl Error {
    /// The statement is wrong, whatever the data.
    pub fn sql(message: impl Into<String>) -> Error {
        planner::Error::invalid(message).into()
    }

    /// A value cannot be computed, or breaks a rule that the user stated.
    pub fn value(message: impl Into<String>) -> Error {
        ErrorKind::Value(message.into()).into()
    }

    /// There is too little of something, or someone else holds it.
    pub fn resources(message: impl Into<String>) -> Error {
        ErrorKind::Resources(message.into()).into()
    }

    /// Something happened that only a bug in mrsql can cause.
    pub fn internal(message: impl ToString) -> Error {
        ErrorKind::Internal(message.to_string()).into()
    }

    /// A problem with a file as a whole. If the file's name is not at hand, it is left empty for
    /// [`about`](Error::about) to fill in.
    pub fn data(file: impl ToString, problem: impl ToString) -> Error {
        Error::from(ErrorKind::Data {
            file: file.to_string(),
            line: None,
            column: None,
            problem: problem.to_string(),
        })
    }

    /// For `map_err`: a function that makes an I/O error one about this path.
    pub fn io(path: impl AsRef<Path>) -> impl Fn(io::Error) -> Error {
        move |source| {
            let path = path.as_ref().to_owned();
            ErrorKind::Io { path, source }.into()
        }
    }

    /// Adds a way out, in place of any that the error had.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Error {
        self.0.hint = Some(hint.into());
        self
    }

    /// Places the error in the script. A place that it has already is narrower, and is kept.
    pub fn at(mut self, span: Span) -> Error {
        // Syntax that was not written in the script has a span at line 0.
        let is_in_script = span.start.line > 0;
        if is_in_script && self.0.span.is_none() {
            self.0.span = Some(span);
        }
        self
    }

    /// Notes which statement of the script failed.
    pub fn in_statement(mut self, statement: Span) -> Error {
        self.0.statement = Some(statement);
        self
    }

    /// Names the input that a problem with data is about, unless one of its files is named already.
    pub fn about(mut self, input: &str) -> Error {
        if let ErrorKind::Data { file, .. } = &mut self.0.kind
            && file.is_empty()
        {
            input.clone_into(file);
        }
        self
    }

    /// Whether a table, a variable or a file was not found. After an earlier statement has failed,
    /// that is likely to be a mere consequence.
    pub fn is_about_something_missing(&self) -> bool {
        match self.kind() {
            ErrorKind::Sql(planner::ErrorKind::Unknown { what, .. }) => {
                matches!(*what, "table" | "variable")
            }
            ErrorKind::Io { source, .. } => source.kind() == io::ErrorKind::NotFound,
            _ => false,
        }
    }

    /// Why the work was cut short, if this is no failure.
    pub fn stop(&self) -> Option<Stop> {
        match self.0.kind {
            ErrorKind::Stopped(stop) => Some(stop),
            _ => None,
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Where in the script the fault is, in lines and characters from 1.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// Where in the script the statement that failed is.
    pub fn statement(&self) -> Option<Span> {
        self.0.statement
    }

    /// A way out, to be shown after the message.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The status with which the `mrsql` program exits: 1 for a bug of its own, 3 for wrong SQL,
    /// 4 for bad data, 5 for I/O or resources, and 130 for an interrupt.
    pub fn exit_status(&self) -> u8 {
        match self.kind() {
            ErrorKind::Internal(_) | ErrorKind::Stopped(_) => 1,
            // The binder finds a doubtful column, but the data is to blame for it.
            ErrorKind::Sql(planner::ErrorKind::Doubtful { .. }) => 4,
            ErrorKind::Sql(_) => 3,
            ErrorKind::Data { .. } | ErrorKind::Value(_) => 4,
            ErrorKind::Io { .. } | ErrorKind::Resources(_) => 5,
            ErrorKind::Interrupted => 130,
        }
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Error {
        Error(Box::new(Details {
            kind,
            span: None,
            statement: None,
            hint: None,
        }))
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Error {
        ErrorKind::Stopped(stop).into()
    }
}

/// The planner calls back into the executor, to open a file or to fold a constant. An error from
/// there passes through the planner in a box.
impl From<Error> for planner::Error {
    fn from(error: Error) -> planner::Error {
        planner::ErrorKind::Catalog(Box::new(error)).into()
    }
}

/// An error of ours that passed through the planner comes out as it went in, but with its place.
impl From<planner::Error> for Error {
    fn from(error: planner::Error) -> Error {
        let (kind, span, hint) = error.into_parts();
        let error = match kind {
            planner::ErrorKind::Catalog(cause) => match cause.downcast::<Error>() {
                Ok(ours) => *ours,
                Err(foreign) => Error::internal(foreign),
            },
            kind => {
                let mut error = Error::from(ErrorKind::Sql(kind));
                error.0.hint = hint;
                error
            }
        };
        match span {
            Some(span) => error.at(span),
            None => error,
        }
    }
}

/// The engine checks its input before it calls Arrow's kernels, so only a bug makes one fail,
/// unless a list outgrows its offsets.
impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Error {
        match error {
            ArrowError::OffsetOverflowError(_) => Error::resources("a list has too many elements"),
            other => Error::internal(other),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind() {
            ErrorKind::Sql(kind) => kind.fmt(f),
            ErrorKind::Data {
                file,
                line,
                column,
                problem,
            } => {
                f.write_str(file)?;
                if let Some(line) = line {
                    write!(f, ", line {line}")?;
                }
                if let Some(column) = column {
                    write!(f, ", column \"{column}\"")?;
                }
                write!(f, ": {problem}")
            }
            ErrorKind::Value(message) | ErrorKind::Resources(message) => f.write_str(message),
            ErrorKind::Io { path, source } => write!(f, "{}: {source}", path.display()),
            ErrorKind::Interrupted => f.write_str("interrupted"),
            ErrorKind::Internal(message) => write!(f, "bug in mrsql: {message}"),
            ErrorKind::Stopped(stop) => write!(f, "bug in mrsql: stopped for {stop:?}"),
        }
    }
}

impl std::error::Error for Error {}

/// A value as a message shows it: quoted, cut short, and escaped so that it cannot send control
/// codes to a terminal.
pub fn excerpt(value: &str) -> String {
    const MOST_CHARACTERS: usize = 80;
    match value.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{:?}...", &value[..end]),
        None => format!("{value:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_the_same_after_passing_through_the_planner() {
        let error = Error::data("", "it is empty").about("a.csv");
        let passed = Error::from(planner::Error::from(error.with_hint("fill it")));
        assert_eq!(passed.to_string(), "a.csv: it is empty");
        assert_eq!(passed.hint(), Some("fill it"));
        assert_eq!(passed.exit_status(), 4);
    }
}
