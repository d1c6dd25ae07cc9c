//! A file's first lines, read in one dialect to see what comes of it.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::read::text::csv::{Dialect, Ending, RecordReader};
use crate::read::text::evidence::{Evidence, Place};
use crate::read::text::options::TextOptions;

/// How many rows a trial reads.
const MAX_ROWS: usize = 200;
/// How many rows are enough to tell a column of values from one of words.
const EVIDENCE_ROWS: usize = 50;
/// The numbers that may be years, and so may be the names of columns.
const YEARS: Range<i32> = 1800..2200;

/// The first lines as rows of one dialect.
pub(super) struct Trial<'a> {
    /// The lines.
    pub text: &'a [u8],
    /// What the user said of the file.
    pub options: &'a TextOptions,
    /// The dialect on trial.
    pub dialect: Dialect,
    /// The records, without blank lines and comments.
    pub rows: Vec<Row>,
    /// The commonest number of fields, which is taken for the table's.
    pub width: usize,
}

/// One record of a trial.
pub(super) struct Row {
    /// Where it is in the text, with its line break.
    pub span: Range<usize>,
    /// Where its fields are.
    pub fields: Vec<Range<usize>>,
    /// Whether text follows a closing quote, which speaks against the dialect.
    pub has_stray_quote: bool,
}

impl<'a> Trial<'a> {
    /// Reads the first rows of the text.
    pub fn new(text: &'a [u8], dialect: Dialect, options: &'a TextOptions) -> Trial<'a> {
        let mut reader = RecordReader::new(&dialect, text);
        let mut rows = vec![];
        while !reader.is_at_end() && rows.len() < MAX_ROWS {
            let start = reader.position;
            let mut fields = vec![];
            let ending = reader.read(&mut fields);
            if ending == Ending::Unfinished {
                break;
            }
            if !fields.is_empty() {
                rows.push(Row {
                    span: start..reader.position,
                    fields,
                    has_stray_quote: ending == Ending::StrayQuote,
                });
            }
        }
        let width = commonest_width(&rows);
        Trial {
            text,
            options,
            dialect,
            rows,
            width,
        }
    }

    /// Whether a row has the table's width and is quoted properly.
    pub fn is_regular(&self, row: &Row) -> bool {
        row.fields.len() == self.width && !row.has_stray_quote
    }

    /// A field's text, without its quotes or the space around it.
    pub fn cell(&self, field: &Range<usize>) -> String {
        let raw = String::from_utf8_lossy(&self.text[field.clone()]);
        let token = self.dialect.syntax().token(&raw);
        token.scalar_text().unwrap_or_default().trim().to_owned()
    }

    /// The text of each of a row's fields.
    pub fn cells(&self, row: &Row) -> Vec<String> {
        row.fields.iter().map(|field| self.cell(field)).collect()
    }

    /// Whether a cell is a number, a date or the like, and not a word.
    pub fn is_value(&self, cell: &str) -> bool {
        Evidence::is_value(cell, &self.options.conventions)
    }

    /// For each field of a row, whether the cells below it are mostly values.
    pub fn typed_columns_below(&self, row_index: usize) -> Vec<bool> {
        let width = self.rows[row_index].fields.len();
        let mut columns = vec![Evidence::default(); width];
        let below = self.rows[row_index + 1..]
            .iter()
            .filter(|row| row.fields.len() == width);
        for row in below.take(EVIDENCE_ROWS) {
            for (column, cell) in columns.iter_mut().zip(self.cells(row)) {
                column.observe_text(&cell, Place::default(), &self.options.conventions);
            }
        }
        columns.iter().map(Evidence::is_typed).collect()
    }
}

/// The number of fields that most well-quoted rows have, and the larger if two are as common.
fn commonest_width(rows: &[Row]) -> usize {
    let mut counts = BTreeMap::new();
    for row in rows {
        let count = counts.entry(row.fields.len()).or_insert(0);
        if !row.has_stray_quote {
            *count += 1;
        }
    }
    let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
    commonest.map_or(1, |(width, _)| width)
}

/// The year that a cell may be.
pub(super) fn as_year(cell: &str) -> Option<i32> {
    let year = cell.parse().ok()?;
    (cell.len() == 4 && YEARS.contains(&year)).then_some(year)
}
