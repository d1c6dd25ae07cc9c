//! Turns `sqlparser`'s errors into ours: worded our way, and with the place apart from the message.

use sqlparser::parser::ParserError;
use sqlparser::tokenizer::{Location, TokenizerError};

use super::limits::too_deep;
use crate::{Error, ErrorKind, Span};

impl From<TokenizerError> for Error {
    fn from(error: TokenizerError) -> Error {
        let TokenizerError { message, location } = error;
        syntax_error(&message).at(|| one_character(location))
    }
}

impl From<ParserError> for Error {
    fn from(error: ParserError) -> Error {
        let message = match error {
            ParserError::TokenizerError(message) | ParserError::ParserError(message) => message,
            ParserError::RecursionLimitExceeded => return too_deep(),
        };
        match split_location(&message) {
            Some((fact, location)) => syntax_error(fact).at(|| one_character(location)),
            None => syntax_error(&message),
        }
    }
}

/// The parser gives the place only as the end of its message: `... at Line: 1, Column: 8`.
fn split_location(message: &str) -> Option<(&str, Location)> {
    let (fact, place) = message.rsplit_once(" at Line: ")?;
    let (line, column) = place.split_once(", Column: ")?;
    let location = Location::new(line.parse().ok()?, column.parse().ok()?);
    Some((fact, location))
}

fn one_character(start: Location) -> Span {
    Span::new(start, Location::new(start.line, start.column + 1))
}

fn syntax_error(message: &str) -> Error {
    if message.starts_with("No infix parser") {
        return ErrorKind::Syntax("this operator is not supported".to_owned()).into();
    }
    let reworded = message
        .replace("Expected:", "expected")
        .replace("found: EOF", "found the end of the statement")
        .replace("found: ", "found ");
    ErrorKind::Syntax(with_small_initial(&reworded)).into()
}

fn with_small_initial(sentence: &str) -> String {
    let mut letters = sentence.chars();
    match letters.next() {
        Some(initial) => initial.to_lowercase().chain(letters).collect(),
        None => String::new(),
    }
}
