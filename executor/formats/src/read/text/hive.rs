//! Cuts the lines of a Hive table into fields, however many each has.
//!
//! No line is a fault here. Fields that it lacks are NULL and extra ones are dropped, as in Hive, and it is only counted
//! as ragged. The fields become values in `hive_serde`, by Hive's rules and not by those for other text.

use mrsql_base::{Error, Result};
use mrsql_functions::{compile_regex, java_regex};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::cells::Records;
use super::lines::for_each_line;
use super::regex_source;
use crate::hive_serde::Serde;

/// The tokenizer of a table with a SerDe.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HiveLines {
    /// How the lines are written.
    pub serde: Serde,
    /// The pattern of a `RegexSerDe`.
    pattern: Option<LinePattern>,
    /// How many columns the table has.
    columns: usize,
}

/// A regular expression that matches whole lines.
#[derive(Clone, Serialize, Deserialize)]
struct LinePattern(#[serde(with = "regex_source")] Regex);

impl HiveLines {
    /// The tokenizer for a table that declares so many columns.
    pub fn new(serde: Serde, columns: usize) -> Result<HiveLines> {
        if columns == 0 {
            return Err(Error::sql("a table with a SerDe must declare its columns"));
        }
        let mut pattern = None;
        if let Some(source) = serde.pattern() {
            let regex = compile_regex(&java_regex(source)?, "^")?;
            let groups = regex.captures_len() - 1;
            if groups != columns {
                return Err(Error::sql(format!(
                    "the pattern has {groups} groups, and the table has {columns} columns"
                )));
            }
            pattern = Some(LinePattern(regex));
        }
        Ok(HiveLines {
            serde,
            pattern,
            columns,
        })
    }

    /// Makes each line of a chunk a record. A binary mark may lie inside a character, where text
    /// cannot be cut, so such a table's records get no fields here: a sample only counts them.
    pub fn cut(&self, text: &str, records: &mut Records) {
        match &self.pattern {
            Some(LinePattern(regex)) => self.cut_by_pattern(regex, text, records),
            None if self.serde.has_binary_marks() => {
                records.reset(0);
                for_each_line(text.as_bytes(), |line| records.push(line));
            }
            None => self.cut_at_delimiters(text.as_bytes(), records),
        }
    }

    /// Makes each line a record with its fields, which need not be UTF-8. The table has no pattern.
    pub fn cut_at_delimiters(&self, bytes: &[u8], records: &mut Records) {
        records.reset(self.columns);
        for_each_line(bytes, |line| {
            records.push(line.clone());
            let mut found = 0;
            self.serde.for_each_field(&bytes[line.clone()], |field| {
                if found < self.columns {
                    records.set(found, line.start + field.start..line.start + field.end);
                }
                found += 1;
            });
            records.ragged_rows += usize::from(found != self.columns);
        });
    }

    /// A line that does not match is a row of NULLs.
    fn cut_by_pattern(&self, regex: &Regex, text: &str, records: &mut Records) {
        records.reset(self.columns);
        let mut groups = regex.capture_locations();
        for_each_line(text.as_bytes(), |line| {
            records.push(line.clone());
            if regex
                .captures_read(&mut groups, &text[line.clone()])
                .is_none()
            {
                records.ragged_rows += 1;
                return;
            }
            for field in 0..self.columns {
                if let Some((start, end)) = groups.get(field + 1) {
                    records.set(field, line.start + start..line.start + end);
                }
            }
        });
    }
}
