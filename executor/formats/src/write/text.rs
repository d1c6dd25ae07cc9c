//! Rows as delimited text or as JSON.

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use arrow::buffer::BooleanBuffer;
use mrsql_base::error::excerpt;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::spell::{Speller, write_json_text};
use mrsql_column::text::INLINE;
use mrsql_column::{Batch, test_each};
use mrsql_planner::{Column, Layout};
use serde::{Deserialize, Serialize};

use crate::hive_serde::Serde;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TextFormat {
    Delimited {
        delimiter: u8,
        quote: Option<u8>,
        null: String,
        header: bool,
    },
    /// An object on each line, and perhaps an array around them all.
    Json { array: bool },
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

    pub(super) fn extension(&self) -> &'static str {
        match self {
            TextFormat::Delimited { quote: None, .. } | TextFormat::Hive(_) => ".txt",
            TextFormat::Delimited {
                delimiter: b'\t', ..
            } => ".tsv",
            TextFormat::Delimited { .. } => ".csv",
            TextFormat::Json { array } => [".jsonl", ".json"][usize::from(*array)],
        }
    }
}

pub struct TextEncoder<'a> {
    pub format: &'a TextFormat,
    pub columns: &'a [Column],
    pub clock: &'a Clock,
}

/// Puts a field in quotes where it would otherwise read as something else.
struct Quoting<'a> {
    is_special: [bool; 256],
    quote: Option<u8>,
    null: &'a [u8],
}

impl<'a> Quoting<'a> {
    fn new(delimiter: u8, quote: Option<u8>, null: &'a str) -> Quoting<'a> {
        let is_special = std::array::from_fn(|byte| {
            [Some(delimiter), quote, Some(b'\n'), Some(b'\r')].contains(&Some(byte as u8))
        });
        Quoting {
            is_special,
            quote,
            null: null.as_bytes(),
        }
    }

    /// The field is what `out` holds from `start` on.
    #[inline]
    fn protect(&self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let field = &out[start..];
        let has_special = field.iter().fold(false, |found, byte| {
            found | self.is_special[usize::from(*byte)]
        });
        if has_special || (field.len() == self.null.len() && field == self.null) {
            self.enclose(out, start)
        } else {
            Ok(())
        }
    }

    fn enclose(&self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let Some(quote) = self.quote else {
            let problem = format!(
                "{} cannot be written without quotes",
                excerpt(&String::from_utf8_lossy(&out[start..]))
            );
            return if out.len() == start {
                Ok(())
            } else {
                Err(Error::value(problem).with_hint("write CSV or Parquet instead"))
            };
        };
        let mut at = start;
        while let Some(next) = out[at..].iter().position(|byte| *byte == quote) {
            out.insert(at + next, quote);
            at += next + 2;
        }
        out.insert(start, quote);
        out.push(quote);
        Ok(())
    }
}

/// The rows that are empty or have the delimiter, a quote or a line break, and perhaps a few others.
fn may_need_quotes(column: &StringViewArray, delimiter: u8) -> BooleanBuffer {
    let has_special = |window: &[u8; 16]| {
        window.iter().fold(0, |found, byte| {
            found
                | u8::from(
                    (*byte == delimiter) | (*byte == b'"') | (*byte == b'\n') | (*byte == b'\r'),
                )
        }) != 0
    };
    let buffers = column.data_buffers();
    test_each(column.views(), |view| match view as u32 as usize {
        0 => true,
        1..=INLINE => has_special(&(view >> 32).to_le_bytes()),
        length => {
            let rest = &buffers[(view >> 64) as u32 as usize][(view >> 96) as usize..];
            (0..length).step_by(16).any(|at| {
                rest[at.min(length.saturating_sub(16))..]
                    .first_chunk()
                    .is_none_or(has_special)
            })
        }
    })
}

impl TextEncoder<'_> {
    pub fn opening(&self) -> Result<Vec<u8>> {
        let mut out = vec![];
        match self.format {
            TextFormat::Delimited {
                delimiter,
                quote,
                header: true,
                ..
            } => {
                for (at, column) in self.columns.iter().enumerate() {
                    let start = out.len();
                    out.extend_from_slice(column.name().as_bytes());
                    Quoting::new(*delimiter, *quote, "").protect(&mut out, start)?;
                    out.push(if at + 1 < self.columns.len() {
                        *delimiter
                    } else {
                        b'\n'
                    });
                }
            }
            TextFormat::Json { array: true } => out.push(b'['),
            _ => {}
        }
        Ok(out)
    }

    /// What goes between the rows of two calls of [`TextEncoder::rows`].
    pub fn separator(&self) -> &'static [u8] {
        if matches!(self.format, TextFormat::Json { array: true }) {
            b","
        } else {
            b""
        }
    }

    pub fn closing(&self) -> &'static [u8] {
        if matches!(self.format, TextFormat::Json { array: true }) {
            b"\n]\n"
        } else {
            b""
        }
    }

    pub fn rows(&self, batches: &[Batch]) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(batches.iter().map(Batch::bytes).sum());
        for batch in batches {
            let cells: Vec<Speller> = batch
                .columns
                .iter()
                .zip(self.columns)
                .map(|(values, column)| Speller::new(values, column.ty(), self.clock))
                .collect();
            match self.format {
                TextFormat::Hive(serde) => serde.write(&cells, batch.rows, &mut out)?,
                TextFormat::Json { array } => self.objects(&cells, batch.rows, *array, &mut out),
                TextFormat::Delimited {
                    delimiter,
                    quote,
                    null,
                    ..
                } => {
                    self.records(
                        &cells,
                        batch,
                        *delimiter,
                        &Quoting::new(*delimiter, *quote, null),
                        &mut out,
                    )?;
                }
            }
        }
        Ok(out)
    }

    fn records(
        &self,
        cells: &[Speller],
        batch: &Batch,
        delimiter: u8,
        quoting: &Quoting,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let is_ordinary = b",;|\t\x01".contains(&delimiter)
            && quoting.quote.is_none_or(|quote| quote == b'"')
            && quoting.null.is_empty();
        let suspects_of = |(column, values): (&Column, &ArrayRef)| match column.ty().layout() {
            Layout::Boolean | Layout::Integer | Layout::Wide | Layout::Double if is_ordinary => {
                None
            }
            Layout::Text if is_ordinary => {
                Some(may_need_quotes(values.as_string_view(), delimiter))
            }
            _ => Some(BooleanBuffer::new_set(batch.rows)),
        };
        let (suspects, rows): (Vec<_>, _) = (
            self.columns
                .iter()
                .zip(&batch.columns)
                .map(suspects_of)
                .collect(),
            batch.rows,
        );
        for row in 0..rows {
            for (cell, suspects) in cells.iter().zip(&suspects) {
                let start = out.len();
                if cell.is_null(row) {
                    quoting.null.iter().for_each(|byte| out.push(*byte));
                } else {
                    cell.write(row, out);
                    if suspects
                        .as_ref()
                        .is_some_and(|suspects| suspects.value(row))
                    {
                        quoting.protect(out, start)?;
                    }
                }
                out.push(delimiter);
            }
            out.pop();
            out.push(b'\n');
        }
        Ok(())
    }

    fn objects(&self, cells: &[Speller], rows: usize, array: bool, out: &mut Vec<u8>) {
        let mut names: Vec<String> = self
            .columns
            .iter()
            .map(|column| column.name().to_owned())
            .collect();
        mrsql_planner::names::make_unique(&mut names, 1);
        let key = |(at, name): (usize, &String)| {
            let mut key = vec![if at == 0 { b'{' } else { b',' }];
            write_json_text(name, &mut key);
            [key, vec![b':']].concat()
        };
        let keys: Vec<Vec<u8>> = names.iter().enumerate().map(key).collect();
        for row in 0..rows {
            if array {
                out.extend_from_slice(if out.is_empty() { b"\n" } else { b",\n" });
            }
            for (key, cell) in keys.iter().zip(cells) {
                out.extend_from_slice(key);
                cell.write_json(row, out);
            }
            out.extend_from_slice(if array { b"}" } else { b"}\n" });
        }
    }
}
