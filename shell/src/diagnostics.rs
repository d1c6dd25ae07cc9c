//! Errors as the user sees them: a message, its place in the script underlined, and a hint.

use std::io::{self, IsTerminal, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use mrsql_executor::{Error, ErrorKind, Span};

use crate::output::{escaped, has_colour};
use crate::script::Script;

const WRONG_USAGE: u8 = 2;
const LONGEST_MESSAGE: usize = 2_000;

/// An error that the user has been told of. All that is left of it is the exit status.
pub struct Failure {
    pub status: u8,
}

impl Failure {
    pub fn in_script(error: &Error, script: &Script) -> Failure {
        print(error, Some(script));
        Failure {
            status: error.exit_status(),
        }
    }

    /// For an error in the value of an option.
    pub fn of_usage(error: Error) -> Failure {
        print(&error, None);
        Failure {
            status: WRONG_USAGE,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        print(&error, None);
        Failure {
            status: error.exit_status(),
        }
    }
}

pub fn print(error: &Error, script: Option<&Script>) {
    let title = Level::ERROR.primary_title(printable(&error.to_string()));
    let mut group = Group::with_title(title);
    if let Some(script) = script
        && let Some(span) = place_of(error, script)
        && let Some(bytes) = bytes_of(span, &script.text)
    {
        let snippet = Snippet::source(&script.text).path(script.name.as_deref());
        group = group.element(snippet.annotation(AnnotationKind::Primary.span(bytes)));
    }
    if let Some(hint) = error.hint() {
        group = group.element(Level::HELP.message(printable(hint)));
    }
    let renderer = if has_colour(io::stderr().is_terminal()) {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    // If standard error is gone too, the exit status is all that can be said.
    let _ = writeln!(io::stderr(), "{}", renderer.render(&[group]));
}

/// A message may quote the user's data, so it is cut short and its control codes are escaped.
fn printable(message: &str) -> String {
    let start: String = message.chars().take(LONGEST_MESSAGE).collect();
    let lines: Vec<String> = start.lines().map(escaped).collect();
    lines.join("\n")
}

/// A statement as a whole is shown only where there are others that it could be taken for.
fn place_of(error: &Error, script: &Script) -> Option<Span> {
    let has_others = script.text.trim_end().trim_end_matches(';').contains(';');
    let is_interrupt = matches!(error.kind(), ErrorKind::Interrupted);
    match error.span() {
        None if has_others && !is_interrupt => error.statement(),
        span => span,
    }
}

/// The bytes of a span's first line. A span counts lines and characters from 1.
fn bytes_of(span: Span, text: &str) -> Option<Range<usize>> {
    let lines_before = (span.start.line as usize).checked_sub(1)?;
    let mut lines = text.split_inclusive('\n');
    let line_start: usize = lines.by_ref().take(lines_before).map(str::len).sum();
    let line = lines.next()?.trim_end();
    let offset_of = |column: u64| {
        let found = line.char_indices().nth(column.saturating_sub(1) as usize);
        found.map_or(line.len(), |(offset, _)| offset)
    };
    let start = offset_of(span.start.column);
    let end = if span.end.line == span.start.line {
        offset_of(span.end.column).max(start)
    } else {
        line.len()
    };
    Some(line_start + start..line_start + end)
}
