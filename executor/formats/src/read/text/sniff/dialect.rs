//! Finds the dialect of delimited text, by reading its first lines with each delimiter that occurs in them.
//!
//! The right delimiter gives rows of equal width, and a wrong one seldom does. Each [`Trial`] first settles its escape
//! and its spacing, and then the one with the best [`Score`] wins.

use super::trial::{Row, Trial};
use crate::read::text::csv::Dialect;
use crate::read::text::options::TextOptions;

/// The delimiters that are tried besides the comma. Of two that score the same, the comma or else the earlier wins.
const OTHER_DELIMITERS: [u8; 4] = [b'\t', b';', b'|', 0x01];
/// What is left inside cells when a file is cut by the wrong delimiter.
const LEFTOVER_MARKS: [char; 4] = ['\t', ';', '|', '"'];
/// How many rows are searched for those.
const ROWS_SEARCHED: usize = 20;
/// The share of regular rows is rounded down to so many steps, so that one bad row in a long file decides nothing.
const REGULARITY_STEPS: usize = 20;

/// How well a dialect explains the lines. The fields are compared in order, and greater is better.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// It gives as many columns as the user declared.
    fits_declared_columns: bool,
    /// It cuts the lines at all.
    has_columns: bool,
    /// The share of the rows that are regular.
    regularity: usize,
    /// The file's name suggests it.
    is_likely: bool,
    /// It leaves no other delimiter or quote in the cells.
    is_clean: bool,
    /// The number of columns.
    width: usize,
}

/// The lines in the dialect that suits them best, given the delimiter if that is known.
pub(super) fn best_trial<'a>(
    text: &'a [u8],
    known_delimiter: Option<u8>,
    options: &'a TextOptions,
) -> Trial<'a> {
    let try_delimiter = |delimiter| {
        let trial = Trial::new(text, options.csv.dialect(delimiter), options);
        with_best_spacing(with_best_escape(trial))
    };
    if let Some(delimiter) = known_delimiter {
        return try_delimiter(delimiter);
    }
    let mut best = try_delimiter(b',');
    for delimiter in OTHER_DELIMITERS {
        if text.contains(&delimiter) {
            let rival = try_delimiter(delimiter);
            if score(&rival) > score(&best) {
                best = rival;
            }
        }
    }
    best
}

fn score(trial: &Trial) -> Score {
    let options = trial.options;
    let mut score = Score {
        fits_declared_columns: options
            .columns
            .as_ref()
            .is_some_and(|columns| columns.len() == trial.width),
        is_likely: options.csv.likely_delimiter == Some(trial.dialect.delimiter),
        ..Score::default()
    };
    let table = &trial.rows[trial.title_rows()..];
    // Both the header and the rows must be cut. A decimal comma cuts only the rows, and a mark in a name only the header.
    let cuts_header = table.first().is_some_and(|first| first.fields.len() > 1);
    let cuts_rows = trial.width > 1 || options.csv.pads;
    if cuts_header && cuts_rows {
        let regular_rows = table.iter().filter(|row| trial.is_regular(row)).count();
        let mut cells = table
            .iter()
            .take(ROWS_SEARCHED)
            .flat_map(|row| trial.cells(row));
        score.has_columns = true;
        score.regularity = REGULARITY_STEPS * regular_rows / table.len();
        score.is_clean = !cells.any(|cell| cell.contains(LEFTOVER_MARKS));
        score.width = trial.width;
    }
    score
}

/// The same lines with `\"` for a quote within quotes, if that mends some rows and loses none.
fn with_best_escape(trial: Trial) -> Trial {
    let irregular_rows = |trial: &Trial| {
        trial
            .rows
            .iter()
            .filter(|row| !trial.is_regular(row))
            .count()
    };
    let is_worth_trying = trial.options.csv.escape.is_none()
        && irregular_rows(&trial) > 0
        && memchr::memmem::find(trial.text, b"\\\"").is_some();
    if !is_worth_trying {
        return trial;
    }
    let dialect = Dialect {
        escape: b'\\',
        ..trial.dialect
    };
    let escaped = Trial::new(trial.text, dialect, trial.options);
    let is_better =
        irregular_rows(&escaped) < irregular_rows(&trial) && escaped.rows.len() >= trial.rows.len();
    if is_better { escaped } else { trial }
}

/// The same lines without the spaces around fields, if every row is written like `a, b, c`. Where only some fields
/// start with a space, it is part of their text.
fn with_best_spacing(trial: Trial) -> Trial {
    let text = trial.text;
    let has_space = |row: &Row| {
        row.fields[1..]
            .iter()
            .any(|field| text[field.start] == b' ')
    };
    if trial.dialect.delimiter == b' ' || !trial.rows.iter().any(has_space) {
        return trial;
    }
    let dialect = Dialect {
        skips_space: true,
        ..trial.dialect
    };
    let spaced = Trial::new(text, dialect, trial.options);
    let is_spaced = |row: &&Row| {
        let mut later_fields = row.fields[1..].iter();
        later_fields.all(|field| field.is_empty() || matches!(text[field.start], b' ' | b'"'))
    };
    let table: Vec<&Row> = spaced
        .rows
        .iter()
        .filter(|row| row.fields.len() == spaced.width)
        .collect();
    if table.len() > 1 && table.iter().all(is_spaced) {
        spaced
    } else {
        trial
    }
}
