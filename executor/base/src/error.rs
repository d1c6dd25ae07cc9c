//! Why a statement failed.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use mrsql_planner::{self as planner, Span};

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    span: Option<Span>,
    statement: Option<Span>,
    hint: Option<String>,
}

#[derive(Debug)]
pub enum ErrorKind {
    /// The statement is wrong, whatever the data.
    Sql(planner::ErrorKind),
    /// A file does not hold what it should.
    Data {
        file: String,
        line: Option<u64>,
        column: Option<String>,
        problem: String,
    },
    /// A value cannot be computed, or breaks a rule that the user stated.
    Value(String),
    Io {
        path: PathBuf,
        source: io::Error,
    },
    /// There is too little of something, or someone else holds it.
    Resources(String),
    Interrupted,
    /// A bug in mrsql.
    Internal(String),
    /// Not a failure: the work was cut short for this reason. It never leaves a `Session`.
    #[doc(hidden)]
    Stopped(Stop),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// A `LIMIT` has its rows.
    Enough,
    /// Another task has failed.
    Abandoned,
    /// A value does not fit the type that was guessed for its column.
    WrongTypes {
        table: usize,
    },
    /// A split began inside a record.
    WrongBoundary {
        table: usize,
    },
    TooBigToBroadcast {
        join: usize,
    },
}

impl Error {
    pub fn sql(message: impl Into<String>) -> Error {
        planner::Error::invalid(message).into()
    }

    pub fn value(message: impl Into<String>) -> Error {
        ErrorKind::Value(message.into()).into()
    }

    pub fn resources(message: impl Into<String>) -> Error {
        ErrorKind::Resources(message.into()).into()
    }

    pub fn internal(message: impl ToString) -> Error {
        ErrorKind::Internal(message.to_string()).into()
    }

    /// A problem with a file as a whole.
    pub fn data(file: impl ToString, problem: impl ToString) -> Error {
        ErrorKind::Data {
            file: file.to_string(),
            line: None,
            column: None,
            problem: problem.to_string(),
        }
        .into()
    }

    /// For `map_err`: names the path that an I/O error is about.
    pub fn io(path: impl AsRef<Path>) -> impl Fn(io::Error) -> Error {
        move |source| {
            ErrorKind::Io {
                path: path.as_ref().to_owned(),
                source,
            }
            .into()
        }
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Error {
        self.0.hint = Some(hint.into());
        self
    }

    /// Places the error in the script, unless a narrower place is already known.
    pub fn at(mut self, span: Span) -> Error {
        self.0.span = self
            .0
            .span
            .or(Some(span).filter(|span| span.start.line > 0));
        self
    }

    pub fn in_statement(mut self, statement: Span) -> Error {
        self.0.statement = Some(statement);
        self
    }

    /// Names the input that a problem is about, unless one of its files is named already.
    pub fn about(mut self, input: &str) -> Error {
        if let ErrorKind::Data { file, .. } = &mut self.0.kind
            && file.is_empty()
        {
            input.clone_into(file);
        }
        self
    }

    pub fn is_about_something_missing(&self) -> bool {
        match self.kind() {
            ErrorKind::Sql(planner::ErrorKind::Unknown { what, .. }) => {
                ["table", "variable"].contains(what)
            }
            ErrorKind::Io { source, .. } => source.kind() == io::ErrorKind::NotFound,
            _ => false,
        }
    }

    pub fn stop(&self) -> Option<Stop> {
        if let ErrorKind::Stopped(stop) = self.0.kind {
            Some(stop)
        } else {
            None
        }
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Where in the script the fault is, in lines and characters from 1.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// The statement that failed.
    pub fn statement(&self) -> Option<Span> {
        self.0.statement
    }

    /// A way out.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    pub fn exit_status(&self) -> u8 {
        match self.kind() {
            ErrorKind::Internal(_) | ErrorKind::Stopped(_) => 1,
            ErrorKind::Sql(planner::ErrorKind::Doubtful { .. })
            | ErrorKind::Data { .. }
            | ErrorKind::Value(_) => 4,
            ErrorKind::Sql(_) => 3,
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

impl From<planner::Error> for Error {
    fn from(error: planner::Error) -> Error {
        let (kind, span, hint) = error.into_parts();
        let error = match kind {
            planner::ErrorKind::Catalog(cause) => {
                cause.downcast().map_or_else(Error::internal, |ours| *ours)
            }
            kind => Error(Box::new(Details {
                kind: ErrorKind::Sql(kind),
                span: None,
                statement: None,
                hint,
            })),
        };
        span.into_iter().fold(error, Error::at)
    }
}

impl From<Error> for planner::Error {
    fn from(error: Error) -> planner::Error {
        planner::ErrorKind::Catalog(Box::new(error)).into()
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Error {
        match error {
            arrow_schema::ArrowError::OffsetOverflowError(_) => {
                Error::resources("a list has too many elements")
            }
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
                line.iter()
                    .try_for_each(|line| write!(f, ", line {line}"))?;
                column
                    .iter()
                    .try_for_each(|column| write!(f, ", column \"{column}\""))?;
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

/// A value as a message shows it: quoted, escaped, and cut short.
pub fn excerpt(value: &str) -> String {
    const LONGEST: usize = 80;
    match value.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}...", &value[..end]),
        None => format!("{value:?}"),
    }
}
