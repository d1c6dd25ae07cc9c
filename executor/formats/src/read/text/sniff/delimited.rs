//! The layout of a file of delimited text: its dialect, where its rows start, and the names of its columns.

use mrsql_base::{Error, Result};
use mrsql_column::scan::Chunk;
use mrsql_planner::names::make_unique;

use super::dialect::best_trial;
use super::header::FirstRow;
use super::trial::{Row, Trial};
use crate::read::source::MAX_COLUMNS;
use crate::read::text::csv::Dialect;
use crate::read::text::field::Field;
use crate::read::text::file::TextFile;
use crate::read::text::format::{Format, Layout};
use crate::read::text::options::TextOptions;
use crate::read::text::utf8::{NAME_THE_ENCODING, NOT_UTF8};

/// The layout of a file whose first lines are `head`. `first_file` is that of the table's first, if this is a later one.
pub(super) fn delimited_layout(
    file: &TextFile,
    head: &Chunk,
    options: &TextOptions,
    first_file: Option<&Layout>,
) -> Result<Layout> {
    // Excel reads and writes a first line that names the delimiter.
    let (named_delimiter, text) = match head.bytes.as_slice() {
        [b's', b'e', b'p', b'=', mark, b'\r' | b'\n', rest @ ..] => (Some(*mark), rest),
        all => (None, all),
    };
    let text_offset = head.offset + (head.bytes.len() - text.len()) as u64;

    let trial = best_trial(text, options.csv.delimiter.or(named_delimiter), options);
    let title_rows = trial.title_rows();
    let table = &trial.rows[title_rows..];
    let Some(first_row) = table.first() else {
        return Ok(layout_without_rows(&trial, text_offset));
    };
    let has_header = match options.csv.header {
        Some(has_header) => has_header,
        None => FirstRow::new(&trial, title_rows, first_file).is_header(&file.data.name)?,
    };

    let width = match &options.columns {
        Some(declared) if !has_header => declared.len(),
        _ if options.csv.pads => table.iter().map(|row| row.fields.len()).fold(0, usize::max),
        _ => first_row.fields.len(),
    };
    if width > MAX_COLUMNS {
        let problem = format!("it has more than {MAX_COLUMNS} columns");
        return Err(Error::data(&file.data.name, problem));
    }

    // No scan reads the header, so it is checked here. NULs are the sign of UTF-16 without a byte order mark.
    let first_bytes = &text[first_row.span.clone()];
    if (has_header && str::from_utf8(first_bytes).is_err()) || first_bytes.contains(&0) {
        let error = file.error_at(text_offset + first_row.span.start as u64, None, NOT_UTF8);
        return Err(error.with_hint(NAME_THE_ENCODING));
    }

    let mut dialect = Dialect {
        fields: width,
        ..trial.dialect
    };
    if width == 1 && options.csv.delimiter.is_none() && are_single_values(&trial, &table[1..]) {
        // In a lone column of numbers a comma is a decimal comma, so something else must be the delimiter.
        dialect.delimiter = b';';
    }
    let header = if has_header {
        trial.cells(first_row)
    } else {
        vec![]
    };
    let start = if has_header {
        first_row.span.end
    } else {
        first_row.span.start
    };
    Ok(Layout {
        format: Format::Csv(dialect),
        start: text_offset + start as u64,
        fields: named_fields(header, width),
        has_header,
        spans_lines: trial.rows.iter().any(|row| is_not_one_line(row, text)),
    })
}

/// What is in the file, if anything, is no record, and a scan will say why.
fn layout_without_rows(trial: &Trial, start: u64) -> Layout {
    let fields = trial.options.declared_fields();
    // With just one field, blank lines would be rows.
    let dialect = Dialect {
        fields: fields.len().max(2),
        ..trial.dialect
    };
    Layout {
        format: Format::Csv(dialect),
        start,
        fields,
        has_header: false,
        spans_lines: true,
    }
}

/// Whether each row, taken whole, is one number, date or the like.
fn are_single_values(trial: &Trial, rows: &[Row]) -> bool {
    rows.iter().all(|row| {
        let line = String::from_utf8_lossy(&trial.text[row.span.clone()]);
        trial.is_value(line.trim())
    })
}

/// Columns that the header does not name are `c1`, `c2` and so on, by their position.
fn named_fields(mut names: Vec<String>, width: usize) -> Vec<Field> {
    names.resize(width, String::new());
    for (index, name) in names.iter_mut().enumerate() {
        if name.is_empty() {
            *name = format!("c{}", index + 1);
        }
    }
    make_unique(&mut names, 2);
    names.into_iter().map(Field::untyped).collect()
}

/// Whether a row has a line feed inside it, or ends in a lone carriage return. Its file cannot be cut at line feeds then.
fn is_not_one_line(row: &Row, text: &[u8]) -> bool {
    let has_inner_break = row
        .fields
        .iter()
        .any(|field| text[field.clone()].contains(&b'\n'));
    has_inner_break || !text[row.span.clone()].ends_with(b"\n")
}
