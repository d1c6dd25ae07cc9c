//! What can be wrong with a statement, and where.
//!
//! An [`Error`] has an [`ErrorKind`], and may have a place in the statement's text and a hint. It is made where the
//! fault is found, and gets its place on the way out, from the innermost piece of syntax that knows one.

use std::fmt;

use crate::names::nearest;

pub use sqlparser::tokenizer::Span;

/// With more names than this, a list of them all is no help.
const MOST_NAMES_LISTED: usize = 20;

/// The result of planning.
pub type Result<T> = std::result::Result<T, Error>;

/// A mistake in a statement. It is boxed, so that a `Result` stays small in the binder's deep recursion.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    span: Option<Span>,
    hint: Option<String>,
}

/// What is wrong. The executor looks at this to see whether a better guess at a file's types could help.
#[derive(Debug)]
pub enum ErrorKind {
    /// The text is not SQL.
    Syntax(String),
    /// No column, table, function or option has this name.
    Unknown {
        /// The kind of thing that was looked for, such as `column`.
        what: &'static str,
        /// The name as the user wrote it.
        name: String,
    },
    /// The statement breaks a rule of SQL or a stated limit.
    Invalid(String),
    /// An operation does not apply to its operands' types.
    Type(String),
    /// A text column that looks like numbers or dates is used as if it were.
    Doubtful {
        /// The column's name.
        column: String,
        /// The first value that did not fit, and where it is.
        reason: String,
    },
    /// The catalog failed, for instance to open a file.
    Catalog(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// The statement breaks a rule of SQL or a stated limit.
    pub fn invalid(message: impl Into<String>) -> Self {
        ErrorKind::Invalid(message.into()).into()
    }

    /// An operation does not apply to its operands' types.
    pub fn mistyped(message: impl Into<String>) -> Self {
        ErrorKind::Type(message.into()).into()
    }

    /// The statement is valid SQL that mrsql does not run.
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::invalid(format!("{what} is not supported"))
    }

    /// An unknown name, with the nearest of the known ones as its hint.
    pub fn unknown<S: AsRef<str>>(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let error = Self::from(ErrorKind::Unknown {
            what,
            name: name.to_owned(),
        });
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        match nearest(name, &known) {
            Some(nearest) => error.hint(format!("did you mean \"{nearest}\"?")),
            None if (1..=MOST_NAMES_LISTED).contains(&known.len()) => {
                error.hint(format!("choose from {}", known.join(", ")))
            }
            None => error,
        }
    }

    /// Adds a way out, to be shown beneath the message.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Places the error, unless a narrower place is already known. Finding a span walks the syntax tree, so it is
    /// asked for only when it is needed.
    pub fn at(mut self, span: impl FnOnce() -> Span) -> Self {
        if self.0.span.is_none() {
            let span = span();
            // Lines count from 1. Syntax that the user did not write has a span on line 0.
            if span.start.line > 0 {
                self.0.span = Some(span);
            }
        }
        self
    }

    /// Forgets a place in text that the user cannot see, such as the body of a view.
    pub fn unplaced(mut self) -> Self {
        self.0.span = None;
        self
    }

    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The kind, the place and the hint.
    pub fn into_parts(self) -> (ErrorKind, Option<Span>, Option<String>) {
        (self.0.kind, self.0.span, self.0.hint)
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            span: None,
            hint: None,
        }))
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Syntax(message) | Self::Invalid(message) | Self::Type(message) => {
                f.write_str(message)
            }
            Self::Unknown { what, name } => write!(f, "unknown {what} \"{name}\""),
            Self::Doubtful { column, reason } => {
                write!(f, "column \"{column}\" was read as text: {reason}")
            }
            Self::Catalog(error) => error.fmt(f),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.kind.fmt(f)
    }
}

impl std::error::Error for Error {}
