//! What can be wrong with a statement, and where.

use std::fmt;

use crate::names::nearest;

pub use sqlparser::tokenizer::Span;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    span: Option<Span>,
    hint: Option<String>,
}

#[derive(Debug)]
pub enum ErrorKind {
    /// The text is not SQL.
    Syntax(String),
    /// No column, table, function or option has this name.
    Unknown { what: &'static str, name: String },
    /// The statement breaks a rule of SQL or a stated limit.
    Invalid(String),
    /// An operation does not apply to its operands' types.
    Type(String),
    /// A text column that looks like numbers or dates is used as if it were.
    Doubtful { column: String, reason: String },
    /// The catalog failed, for instance to open a file.
    Catalog(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        ErrorKind::Invalid(message.into()).into()
    }

    pub fn mistyped(message: impl Into<String>) -> Self {
        ErrorKind::Type(message.into()).into()
    }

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
            None if (1..=20).contains(&known.len()) => {
                error.hint(format!("choose from {}", known.join(", ")))
            }
            None => error,
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Places the error, unless a narrower place is already known.
    pub fn at(mut self, span: impl FnOnce() -> Span) -> Self {
        if self.0.span.is_none() {
            self.0.span = Some(span()).filter(|span| span.start.line > 0);
        }
        self
    }

    /// Forgets a place in text that the user cannot see, such as the body of a view.
    pub fn unplaced(mut self) -> Self {
        self.0.span = None;
        self
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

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
