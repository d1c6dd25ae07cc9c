//! What the footers tell the planner of a column. These are estimates: they choose a plan, and never a result.

use mrsql_planner::{Layout, Statistics, Type};

use super::bounds::BoundedField;
use super::file::ParquetFile;

/// Of a table with more files than this, only some are asked.
const MOST_FILES_ASKED: usize = 50;

/// A dictionary below this size was surely not cut short, and is taken to hold all of its column's values.
const SMALL_DICTIONARY_BYTES: i64 = 5_000;

/// The usual size of a short text in a dictionary, with its length.
const ENTRY_BYTES: f64 = 12.0;

/// How many rows the files have.
pub(super) fn rows(files: &[ParquetFile]) -> f64 {
    files.iter().map(|file| file.rows() as f64).sum()
}

/// The statistics of the column with this name and type.
pub(super) fn of_column(files: &[ParquetFile], name: &str, ty: &Type) -> Statistics {
    let table_rows = rows(files);
    let mut statistics = Statistics {
        table_rows: Some(table_rows),
        ..Statistics::default()
    };
    let mut fields = sample(files).filter_map(|file| {
        let field = file.schema.field_named(name, 0)?;
        Some((file, field))
    });
    if ty.layout() == Layout::Text {
        if let Some((file, field)) = fields.next() {
            describe_text(file, field, &mut statistics);
        }
        return statistics;
    }

    statistics.range = range_of(fields);
    if let Some((least, greatest)) = statistics.range
        && ty.layout() == Layout::Integer
    {
        statistics.distinct = Some((greatest - least + 1.0).min(table_rows));
    }
    statistics
}

/// Files from across the table, and its last, which in sorted data has the greatest values.
fn sample(files: &[ParquetFile]) -> impl Iterator<Item = &ParquetFile> {
    let step = files.len().div_ceil(MOST_FILES_ASKED).max(1);
    let last_unless_first = files.iter().skip(1).last();
    files.iter().step_by(step).chain(last_unless_first)
}

/// Estimates the length and the variety of some text from its first chunk.
fn describe_text(file: &ParquetFile, field: usize, statistics: &mut Statistics) {
    let (Some(group), Some(leaf)) = (file.groups().first(), file.leaves.of(field).next()) else {
        return;
    };
    let chunk = group.column(leaf);
    statistics.bytes = Some(chunk.uncompressed_size() as f64 / chunk.num_values().max(1) as f64);

    // The dictionary is what lies between its own start and the first data page.
    let dictionary_start = chunk.dictionary_page_offset();
    let size = dictionary_start.and_then(|start| chunk.data_page_offset().checked_sub(start));
    if let Some(bytes @ 1..SMALL_DICTIONARY_BYTES) = size {
        statistics.distinct = Some((bytes as f64 / ENTRY_BYTES).max(2.0));
    }
}

/// The least and the greatest of all the fields' bounds.
fn range_of<'a>(fields: impl Iterator<Item = (&'a ParquetFile, usize)>) -> Option<(f64, f64)> {
    let mut ends = vec![];
    for (file, field) in fields {
        let bounds = BoundedField::new(file, field).and_then(|field| field.of_groups());
        for span in bounds.unwrap_or_default() {
            ends.extend(span.least.as_f64());
            ends.extend(span.greatest.as_f64());
        }
    }
    let least = ends.iter().copied().reduce(f64::min)?;
    let greatest = ends.iter().copied().reduce(f64::max)?;
    Some((least, greatest))
}
