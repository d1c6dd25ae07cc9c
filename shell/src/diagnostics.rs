//! Errors as the user sees them.

use std::io::{self, IsTerminal, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use mrsql_executor::{Error, ErrorKind, Span};

use crate::args::Script;
use crate::output::{escaped, has_colour};

/// The span's bytes on its first line.
fn bytes_of(span: Span, text: &str) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines
        .by_ref()
        .take((span.start.line as usize).checked_sub(1)?)
        .map(str::len)
        .sum();
    let line = lines.next()?.trim_end();
    let at = |column: u64| {
        start
            + line
                .char_indices()
                .nth(column.saturating_sub(1) as usize)
                .map_or(line.len(), |(at, _)| at)
    };
    Some(
        at(span.start.column)..at(if span.end.line == span.start.line {
            span.end.column.max(span.start.column)
        } else {
            u64::MAX
        }),
    )
}

pub fn print(error: &Error, script: Option<&Script>) {
    const LONGEST_MESSAGE: usize = 2_000;
    let shown = |text: &str| {
        text.chars()
            .take(LONGEST_MESSAGE)
            .collect::<String>()
            .lines()
            .map(escaped)
            .collect::<Vec<_>>()
            .join("\n")
    };
    let mut group = Group::with_title(Level::ERROR.primary_title(shown(&error.to_string())));
    // A statement as a whole is shown only where there are others that it could be taken for.
    let has_others = |script: &Script| script.text.trim_end().trim_end_matches(';').contains(';');
    let span = error.span().or(error.statement().filter(|_| {
        script.is_some_and(has_others) && !matches!(error.kind(), ErrorKind::Interrupted)
    }));
    if let Some((script, bytes)) = script
        .zip(span)
        .and_then(|(script, span)| Some((script, bytes_of(span, &script.text)?)))
    {
        let name = Some(script.name.as_str()).filter(|name| !name.is_empty() && *name != "-c");
        group = group.element(
            Snippet::source(&script.text)
                .path(name)
                .annotation(AnnotationKind::Primary.span(bytes)),
        );
    }
    let group = group.elements(error.hint().map(|hint| Level::HELP.message(shown(hint))));
    let renderer = if has_colour(io::stderr().is_terminal()) {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let _ = writeln!(io::stderr(), "{}", renderer.render(&[group]));
}
