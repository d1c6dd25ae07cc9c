//! The text that a `TRANSFORM` program reads and writes.
//!
//! A row is a line, with tabs between its fields and `\N` for NULL. Nothing is escaped, so a value
//! that would be misread is refused.

use std::sync::Arc;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::Batch;
use mrsql_column::text::TextBuilder;
use mrsql_column::typed::values;

const NULL: &str = "\\N";

/// Writes columns of text as lines.
pub fn encode(columns: &[ArrayRef], rows: usize) -> Result<Vec<u8>> {
    let mut readers: Vec<_> = columns
        .iter()
        .map(|column| values::<&str>(column))
        .collect();
    let mut lines = vec![];
    for _ in 0..rows {
        let fields = readers.iter_mut().filter_map(Iterator::next);
        for (index, field) in fields.enumerate() {
            // The last field takes the rest of the line, so a tab does it no harm.
            let is_last = index + 1 == columns.len();
            let terminator = if is_last { b'\n' } else { b'\t' };
            if let Some(text) = field
                && memchr::memchr2(b'\n', terminator, text.as_bytes()).is_some()
            {
                return Err(would_be_misread(text));
            }
            lines.extend_from_slice(field.unwrap_or(NULL).as_bytes());
            lines.push(terminator);
        }
    }
    Ok(lines)
}

fn would_be_misread(text: &str) -> Error {
    let text = excerpt(text);
    Error::value(format!(
        "{text} has a tab or a line break, and a program would misread it"
    ))
    .with_hint("replace those, or pass to_json(...) of the value")
}

/// Reads lines as so many columns of text. Missing fields are NULL, and the last field takes the
/// rest of the line.
pub fn decode(lines: &str, column_count: usize) -> Batch {
    let mut builders = vec![TextBuilder::new(0); column_count];
    let mut rows = 0;
    for line in lines.split_terminator('\n') {
        let mut fields = line.splitn(column_count, '\t');
        for builder in &mut builders {
            match fields.next() {
                Some(NULL) | None => builder.push_null(),
                Some(field) => builder.push(field),
            }
        }
        rows += 1;
    }
    let columns = builders
        .into_iter()
        .map(|builder| Arc::new(builder.finish()) as ArrayRef);
    Batch::new(columns.collect(), rows)
}
