//! Writes rows as Hive's text, so that they read back as they are. Where that cannot be, Hive would write a broken row,
//! and this gives an error.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::spell::Speller;

use super::definition::Serde;

impl Serde {
    /// Appends a line for each row of the columns.
    pub(crate) fn write(&self, columns: &[Speller], rows: usize, out: &mut Vec<u8>) -> Result<()> {
        let null = self.null.as_deref().unwrap_or("");
        let protect = |out: &mut Vec<u8>, start: usize, marks_left: usize| {
            let depth = self.nested_marks.len() - marks_left;
            self.protect(out, start, depth)
        };
        for row in 0..rows {
            for (index, column) in columns.iter().enumerate() {
                if index > 0 {
                    out.extend_from_slice(&self.delimiter);
                }
                column.write_delimited(row, (&self.nested_marks, null), out, &protect)?;
            }
            out.push(b'\n');
        }
        Ok(())
    }

    /// Quotes or escapes the scalar that has just been written from `start` on, and that lies inside `depth` values.
    fn protect(&self, out: &mut Vec<u8>, start: usize, depth: usize) -> Result<()> {
        let quote = self.quote();
        let is_special = |byte: u8| self.is_special(byte, depth);
        let written = &out[start..];
        let has_long_delimiter =
            self.delimiter.len() > 1 && memchr::memmem::find(written, &self.delimiter).is_some();
        if quote.is_none() && !has_long_delimiter && !written.iter().copied().any(is_special) {
            return Ok(());
        }

        // Lines are cut before escapes are looked at, and an escape covers only one byte.
        let value = out.split_off(start);
        if has_long_delimiter || value.iter().copied().any(is_line_break) {
            return Err(unwritable(&value));
        }
        let Some(escape) = self.escape else {
            return Err(unwritable(&value));
        };
        out.extend(quote);
        for byte in value {
            if Some(byte) == quote {
                out.push(byte);
            } else if is_special(byte) {
                out.push(escape);
            }
            out.push(byte);
        }
        out.extend(quote);
        Ok(())
    }

    /// Whether a reader would take the byte for something other than part of a value at this depth.
    fn is_special(&self, byte: u8, depth: usize) -> bool {
        let is_mark = match self.quote() {
            Some(quote) => byte == quote,
            None => self.nested_marks[..depth].contains(&byte) || self.delimiter == [byte],
        };
        is_mark || is_line_break(byte) || Some(byte) == self.escape
    }
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn unwritable(value: &[u8]) -> Error {
    let value = excerpt(&String::from_utf8_lossy(value));
    let error = Error::value(format!("{value} has a delimiter or a line break"));
    error.with_hint("replace those, declare ESCAPED BY for delimiters, or store Parquet")
}
