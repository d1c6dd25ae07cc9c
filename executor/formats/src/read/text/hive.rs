//! Cuts the lines of a Hive table into fields, however many each has.

use mrsql_base::{Error, Result};
use mrsql_functions::{compile_regex, java_regex};
use serde::{Deserialize, Serialize};

use super::cells::Records;
use super::format::for_each_line;
use super::logs::by_source;
use crate::hive_serde::Serde;

#[derive(Clone, Serialize, Deserialize)]
pub struct HiveLines {
    pub serde: Serde,
    regex: Option<WholeLine>,
    fields: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct WholeLine(#[serde(with = "by_source")] regex::Regex);

impl HiveLines {
    pub fn new(serde: Serde, fields: usize) -> Result<HiveLines> {
        let regex = serde
            .pattern()
            .map(|pattern| compile_regex(&java_regex(pattern)?, "^"))
            .transpose()?;
        match regex.as_ref().map(|regex| regex.captures_len() - 1) {
            _ if fields == 0 => Err(Error::sql("a table with a SerDe must declare its columns")),
            Some(groups) if groups != fields => Err(Error::sql(format!(
                "the pattern has {groups} groups, and the table has {fields} columns"
            ))),
            _ => Ok(HiveLines {
                serde,
                regex: regex.map(WholeLine),
                fields,
            }),
        }
    }

    /// A line that does not match the pattern is a row of NULLs.
    pub fn cut(&self, text: &str, records: &mut Records) {
        records.reset(self.fields);
        let mut matcher = self
            .regex
            .as_ref()
            .map(|WholeLine(regex)| (regex, regex.capture_locations()));
        for_each_line(text, |line| {
            let (own, mut found) = (&text[line.clone()], 0);
            records.push(line.clone());
            let mut next_field = |span: Option<(usize, usize)>| {
                if let Some((start, end)) = span.filter(|_| found < self.fields) {
                    records.set(found, line.start + start..line.start + end);
                }
                found += 1;
            };
            match &mut matcher {
                Some((regex, groups)) => {
                    let count = regex.captures_read(groups, own).map_or(0, |_| self.fields);
                    (1..=count).for_each(|group| next_field(groups.get(group)));
                }
                None => self
                    .serde
                    .for_each_field(own, |span| next_field(Some((span.start, span.end)))),
            }
            records.ragged += usize::from(found != self.fields);
        });
    }
}
