//! Spells rows as delimited text or as JSON, for files and for the shell's output alike.
//!
//! A [`TextFormat`] says which, and a [`TextEncoder`] does it for rows of some columns. Its calls of
//! [`rows`](TextEncoder::rows) share no state, so they can run in parallel and be joined afterwards.

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::Batch;
use mrsql_column::spell::{Speller, write_json_text};
use mrsql_planner::Column;

use super::fields::unique_names;
use super::quoting::Quoting;
use crate::hive_serde::Serde;

/// How rows are spelled as text.
#[derive(Clone, Debug)]
pub enum TextFormat {
    /// A line for each row.
    Delimited {
        /// What goes between fields.
        delimiter: u8,
        /// What goes around a field that needs it. Without one, such a field is an error.
        quote: Option<u8>,
        /// What stands for NULL.
        null: String,
        /// Whether the first line names the columns.
        header: bool,
    },
    /// An object on each line.
    Json {
        /// Whether the objects are the elements of one array.
        array: bool,
    },
    /// As one of Hive's SerDes writes it.
    #[doc(hidden)]
    Hive(Serde),
}

impl TextFormat {
    /// CSV, with this delimiter.
    pub fn delimited(delimiter: u8) -> TextFormat {
        TextFormat::Delimited {
            delimiter,
            quote: Some(b'"'),
            null: String::new(),
            header: true,
        }
    }

    /// The extensions that are true of such text, with the usual one first.
    ///
    /// People save text with any delimiter as `.csv`, but `.tsv` promises tabs.
    pub fn extensions(&self) -> Vec<&'static str> {
        let mut extensions = match self {
            TextFormat::Json { array: true } => return vec!["json", "txt"],
            TextFormat::Json { array: false } => vec!["jsonl", "json", "ndjson"],
            TextFormat::Hive(_) => vec!["txt", "csv"],
            TextFormat::Delimited {
                delimiter, quote, ..
            } => match (delimiter, quote) {
                (b'\t', None) => vec!["txt", "tsv", "tab", "csv"],
                (b'\t', Some(_)) => vec!["tsv", "tab", "csv"],
                // Bare lines are whatever the query has spelled out.
                (_, None) => vec!["txt", "csv", "json", "jsonl", "ndjson", "md"],
                (_, Some(_)) => vec!["csv"],
            },
        };
        extensions.extend(["txt", "log", "lines"]);
        extensions
    }
}

/// Spells rows of some columns in one format.
pub struct TextEncoder<'a> {
    /// The format.
    pub format: &'a TextFormat,
    /// The rows' columns.
    pub columns: &'a [Column],
    /// It has the time zone that instants are shown in.
    pub clock: &'a Clock,
}

impl TextEncoder<'_> {
    /// What goes before all rows.
    pub fn opening(&self) -> Result<Vec<u8>> {
        match self.format {
            TextFormat::Delimited {
                delimiter,
                quote,
                header: true,
                ..
            } => self.header(&Quoting::new(*delimiter, *quote, "")),
            TextFormat::Json { array: true } => Ok(b"[".to_vec()),
            _ => Ok(vec![]),
        }
    }

    /// What goes between the rows of two calls of [`TextEncoder::rows`].
    pub fn separator(&self) -> &'static [u8] {
        match self.format {
            TextFormat::Json { array: true } => b",",
            _ => b"",
        }
    }

    /// What goes after all rows.
    pub fn closing(&self) -> &'static [u8] {
        match self.format {
            TextFormat::Json { array: true } => b"\n]\n",
            _ => b"",
        }
    }

    /// The text of these rows.
    pub fn rows(&self, batches: &[Batch]) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(batches.iter().map(Batch::bytes).sum());
        for batch in batches {
            let mut spellers = vec![];
            for (values, column) in batch.columns.iter().zip(self.columns) {
                spellers.push(Speller::new(values, column.ty(), self.clock));
            }
            match self.format {
                TextFormat::Hive(serde) => serde.write(&spellers, batch.rows, &mut out)?,
                TextFormat::Json { .. } => self.write_objects(&spellers, batch.rows, &mut out),
                TextFormat::Delimited {
                    delimiter,
                    quote,
                    null,
                    ..
                } => {
                    let quoting = Quoting::new(*delimiter, *quote, null);
                    self.write_records(&spellers, batch, &quoting, &mut out)?;
                }
            }
        }
        Ok(out)
    }

    fn header(&self, quoting: &Quoting) -> Result<Vec<u8>> {
        let mut out = vec![];
        for column in self.columns {
            let start = out.len();
            out.extend_from_slice(column.name().as_bytes());
            quoting.protect(&mut out, start)?;
            out.push(quoting.delimiter);
        }
        end_record(&mut out);
        Ok(out)
    }

    fn write_records(
        &self,
        spellers: &[Speller],
        batch: &Batch,
        quoting: &Quoting,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut suspects = vec![];
        for (values, column) in batch.columns.iter().zip(self.columns) {
            suspects.push(quoting.suspects(values, column.ty()));
        }
        let delimiter = quoting.delimiter;
        for row in 0..batch.rows {
            for (speller, suspects) in spellers.iter().zip(&suspects) {
                if speller.is_null(row) {
                    // It is a few bytes at most, and pushing those is quicker than a call to copy them.
                    for byte in quoting.null {
                        out.push(*byte);
                    }
                } else {
                    let start = out.len();
                    speller.write(row, out);
                    if suspects.as_ref().is_some_and(|rows| rows.value(row)) {
                        quoting.protect(out, start)?;
                    }
                }
                out.push(delimiter);
            }
            end_record(out);
        }
        Ok(())
    }

    fn write_objects(&self, spellers: &[Speller], rows: usize, out: &mut Vec<u8>) {
        let is_in_array = matches!(self.format, TextFormat::Json { array: true });
        let prefixes = self.member_prefixes();
        for row in 0..rows {
            if is_in_array {
                if !out.is_empty() {
                    out.push(b',');
                }
                out.push(b'\n');
            }
            for (prefix, speller) in prefixes.iter().zip(spellers) {
                out.extend_from_slice(prefix);
                speller.write_json(row, out);
            }
            out.push(b'}');
            if !is_in_array {
                out.push(b'\n');
            }
        }
    }

    /// What goes before each column's value in an object: `{"id":` for the first, and then `,"name":`.
    fn member_prefixes(&self) -> Vec<Vec<u8>> {
        let mut prefixes = vec![];
        for name in unique_names(self.columns) {
            let mut prefix = vec![if prefixes.is_empty() { b'{' } else { b',' }];
            write_json_text(&name, &mut prefix);
            prefix.push(b':');
            prefixes.push(prefix);
        }
        prefixes
    }
}

/// Puts a line break in place of the delimiter after the last field.
#[inline]
fn end_record(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}
