//! Rows as delimited text or as JSON.

use mrsql_planner::{Column, Layout};

use crate::column::Batch;
use crate::column::spell::{Speller, write_json_text};
use crate::column::time::Clock;
use crate::error::excerpt;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub enum TextFormat {
    Delimited {
        delimiter: u8,
        quote: Option<u8>,
        null: String,
        header: bool,
    },
    /// An object on each line, and perhaps an array around them all.
    Json {
        array: bool,
    },
}

impl TextFormat {
    /// CSV, with this delimiter.
    pub fn delimited(delimiter: u8) -> TextFormat {
        TextFormat::Delimited { delimiter, quote: Some(b'"'), null: String::new(), header: true }
    }

    pub(super) fn extension(&self) -> &'static str {
        match self {
            TextFormat::Delimited { quote: None, .. } => ".txt",
            TextFormat::Delimited { delimiter: b'\t', .. } => ".tsv",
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
        let is_special =
            std::array::from_fn(|byte| [Some(delimiter), quote, Some(b'\n'), Some(b'\r')].contains(&Some(byte as u8)));
        Quoting { is_special, quote, null: null.as_bytes() }
    }

    /// The field is what `out` holds from `start` on.
    #[inline]
    fn protect(&self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let field = &out[start..];
        let has_special = field.iter().fold(false, |found, byte| found | self.is_special[usize::from(*byte)]);
        if has_special || (field.len() == self.null.len() && field == self.null) {
            self.enclose(out, start)
        } else {
            Ok(())
        }
    }

    fn enclose(&self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let Some(quote) = self.quote else {
            let problem =
                format!("{} cannot be written without quotes", excerpt(&String::from_utf8_lossy(&out[start..])));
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

impl TextEncoder<'_> {
    pub fn opening(&self) -> Result<Vec<u8>> {
        let mut out = vec![];
        match self.format {
            TextFormat::Delimited { delimiter, quote, header: true, .. } => {
                for (at, column) in self.columns.iter().enumerate() {
                    let start = out.len();
                    out.extend_from_slice(column.name().as_bytes());
                    Quoting::new(*delimiter, *quote, "").protect(&mut out, start)?;
                    out.push(if at + 1 < self.columns.len() { *delimiter } else { b'\n' });
                }
            }
            TextFormat::Json { array: true } => out.push(b'['),
            _ => {}
        }
        Ok(out)
    }

    /// What goes between the rows of two calls of [`TextEncoder::rows`].
    pub fn separator(&self) -> &'static [u8] {
        if matches!(self.format, TextFormat::Json { array: true }) { b"," } else { b"" }
    }

    pub fn closing(&self) -> &'static [u8] {
        if matches!(self.format, TextFormat::Json { array: true }) { b"\n]\n" } else { b"" }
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
                TextFormat::Json { array } => self.objects(&cells, batch.rows, *array, &mut out),
                TextFormat::Delimited { delimiter, quote, null, .. } => {
                    self.records(&cells, batch.rows, *delimiter, &Quoting::new(*delimiter, *quote, null), &mut out)?;
                }
            }
        }
        Ok(out)
    }

    fn records(
        &self,
        cells: &[Speller],
        rows: usize,
        delimiter: u8,
        quoting: &Quoting,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let is_ordinary = b",;|\t\x01".contains(&delimiter)
            && quoting.quote.is_none_or(|quote| quote == b'"')
            && quoting.null.is_empty();
        let is_safe = |column: &Column| {
            is_ordinary
                && matches!(column.ty().layout(), Layout::Boolean | Layout::Integer | Layout::Wide | Layout::Double)
        };
        let safe: Vec<bool> = self.columns.iter().map(is_safe).collect();
        for row in 0..rows {
            for (cell, is_safe) in cells.iter().zip(&safe) {
                let start = out.len();
                if cell.is_null(row) {
                    out.extend_from_slice(quoting.null);
                } else {
                    cell.write(row, out);
                    if !is_safe {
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
        let mut names: Vec<String> = self.columns.iter().map(|column| column.name().to_owned()).collect();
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
