//! Logs that are cut by a regular expression, whose named groups are the fields.
//!
//! A [`Pattern`] is the user's own, or one of two that are built in. In log4j's an entry may take several lines: those
//! that do not match, such as a stack trace, go on the message of the entry before them.

use mrsql_base::{Error, Result};
use mrsql_functions::compile_regex;
use mrsql_planner::Type;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::read::text::cells::{Fault, Records};
use crate::read::text::field::Field;
use crate::read::text::lines::for_each_line;
use crate::read::text::regex_source;

/// Such as `Jun  3 17:45:10 web1 sshd[812]: Accepted`, or the same with an ISO timestamp.
const SYSLOG: &str = r"(?x-u) ^ (?:<\d+>)? (?P<ts> [A-Z][a-z]{2}\ +\d+\ \d\d:\d\d:\d\d | \d{4}-\d\d-\d\dT[\d:.+Z-]+ )
    \ (?P<host>[!-~]+) \ (?: (?P<program>[!-9;-Z\\-~]+) (?:\[(?P<pid>\d+)\])? :\ ? )? (?P<message>(?u:.*))";
/// Such as `2024-06-03 17:45:10,123 [main] ERROR Failed`. The last group only marks where the message starts.
const LOG4J: &str = r"(?x-u) ^ \[? (?P<ts> \d{4}-\d\d-\d\d[\ T]\d\d:\d\d:\d\d(?:[.,]\d+)? ) \]? \ +
    (?: \[(?P<thread>(?u:[^\]]*))\] \ + )? \[? (?P<level>TRACE|DEBUG|INFO|WARNING|WARN|ERROR|FATAL|SEVERE)\b \ *\]?\ * (?P<message>)";

/// A regular expression whose named groups are the fields.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pattern {
    kind: Kind,
    #[serde(with = "regex_source")]
    regex: Regex,
    /// One for each named group, in order.
    pub fields: Vec<Field>,
    /// The number of each field's group.
    groups: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    Custom,
    Syslog,
    Log4j,
}

impl Pattern {
    /// A pattern of the user's. The types of its fields are guessed from their values.
    pub fn new(source: &str) -> Result<Pattern> {
        let regex = compile_regex(source, "")?;
        let mut fields = vec![];
        let mut groups = vec![];
        for (group, name) in regex.capture_names().enumerate() {
            if let Some(name) = name {
                fields.push(Field::untyped(name));
                groups.push(group);
            }
        }
        if groups.is_empty() {
            let error = Error::sql("the pattern has no named group");
            return Err(error.with_hint("write each column as (?P<name>...)"));
        }
        Ok(Pattern {
            kind: Kind::Custom,
            regex,
            fields,
            groups,
        })
    }

    /// The pattern of a Unix system log.
    pub fn syslog() -> Result<Pattern> {
        Pattern::built_in(Kind::Syslog, SYSLOG)
    }

    /// The pattern of a Java application's log.
    pub fn log4j() -> Result<Pattern> {
        Pattern::built_in(Kind::Log4j, LOG4J)
    }

    fn built_in(kind: Kind, source: &str) -> Result<Pattern> {
        let mut pattern = Pattern::new(source)?;
        pattern.kind = kind;
        for field in &mut pattern.fields {
            field.ty = Some(match field.name.as_str() {
                "ts" => Type::Timestamp,
                "pid" => Type::BigInt,
                _ => Type::Text,
            });
        }
        Ok(pattern)
    }

    /// What plans and errors call the format.
    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Custom => "pattern",
            Kind::Syslog => "syslog",
            Kind::Log4j => "log4j",
        }
    }

    /// Whether the last field takes the rest of the line, and the lines after it that do not match.
    pub fn spans_lines(&self) -> bool {
        self.kind == Kind::Log4j
    }

    /// Whether a timestamp may lack its year.
    pub fn omits_years(&self) -> bool {
        self.kind == Kind::Syslog
    }

    /// Where the last entry starts, unless it is the first. A chunk ends there, since more of that entry may follow.
    pub fn last_entry_start(&self, text: &[u8]) -> Option<usize> {
        let mut line_feeds = memchr::memrchr_iter(b'\n', text);
        let mut line_end = line_feeds.next()?;
        for line_feed in line_feeds {
            let line_start = line_feed + 1;
            let line = String::from_utf8_lossy(&text[line_start..line_end]);
            if self.regex.is_match(&line) {
                return Some(line_start);
            }
            line_end = line_feed;
        }
        None
    }

    /// Makes each line of a chunk a record, the rest of the last one, or a fault. Blank lines are passed over.
    pub fn cut(&self, text: &str, records: &mut Records) {
        records.reset(self.fields.len());
        let mut locations = self.regex.capture_locations();
        // Where the last entry's message starts, if further lines can go on it.
        let mut message_start = None;
        for_each_line(text.as_bytes(), |line| {
            let line_text = &text[line.clone()];
            if self
                .regex
                .captures_read(&mut locations, line_text)
                .is_some()
            {
                records.push(line.clone());
                for (field, &group) in self.groups.iter().enumerate() {
                    if let Some((start, end)) = locations.get(group) {
                        records.set(field, line.start + start..line.start + end);
                        // The message is the last group, so its start is the one that stays.
                        message_start = self.spans_lines().then_some(line.start + start);
                    }
                }
            } else if line_text.trim().is_empty() {
                return;
            } else if message_start.is_none() {
                let problem = format!("the line does not fit the {} format", self.name());
                records.faults.push(Fault::new(line.clone(), problem));
            }
            if let Some(start) = message_start {
                records.set(self.fields.len() - 1, start..line.end);
            }
        });
    }
}
