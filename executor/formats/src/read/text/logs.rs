//! The log formats.

use std::borrow::Cow;
use std::ops::Range;

use chrono::Datelike;
use mrsql_base::{Error, Result, time};
use mrsql_column::parse::{self, DayOrder};
use mrsql_functions::compile_regex;
use mrsql_planner::Type;
use mrsql_planner::spelling::MICROS_PER_DAY;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::cells::{Fault, Records};
use super::format::{Format, for_each_line};

pub const NAMES: [&str; 5] = ["combined", "common", "syslog", "log4j", "logfmt"];

const SYSLOG: &str = r"(?x-u) ^ (?:<\d+>)? (?P<ts> [A-Z][a-z]{2}\ +\d+\ \d\d:\d\d:\d\d | \d{4}-\d\d-\d\dT[\d:.+Z-]+ )
    \ (?P<host>[!-~]+) \ (?: (?P<program>[!-9;-Z\\-~]+) (?:\[(?P<pid>\d+)\])? :\ ? )? (?P<message>(?u:.*))";
const LOG4J: &str = r"(?x-u) ^ \[? (?P<ts> \d{4}-\d\d-\d\d[\ T]\d\d:\d\d:\d\d(?:[.,]\d+)? ) \]? \ +
    (?: \[(?P<thread>(?u:[^\]]*))\] \ + )? \[? (?P<level>TRACE|DEBUG|INFO|WARNING|WARN|ERROR|FATAL|SEVERE)\b \ *\]?\ * (?P<message>)";

pub fn named(name: &str) -> Option<Format> {
    let built_in = |name: &'static str, pattern, spans_lines| {
        let mut pattern = Pattern {
            name: name.into(),
            spans_lines,
            ..Pattern::new(pattern).ok()?
        };
        let type_of = |field: &str| match field {
            "ts" => Some(Type::Timestamp),
            "pid" => Some(Type::BigInt),
            _ => Some(Type::Text),
        };
        pattern
            .fields
            .iter_mut()
            .for_each(|(name, ty)| *ty = type_of(name));
        Some(Format::Pattern(pattern))
    };
    match name {
        "combined" | "common" => Some(Format::Access {
            combined: name == "combined",
        }),
        "syslog" => built_in("syslog", SYSLOG, false),
        "log4j" => built_in("log4j", LOG4J, true),
        "logfmt" => Some(Format::Logfmt),
        _ => None,
    }
}

/// A syslog stamp such as `Jan  2 10:00:00`. It has no year, and takes the last one that does not put it after the
/// day on which its file was `modified`.
pub fn yearless(text: &str, modified: i64) -> Option<i64> {
    let (latest, words) = (
        time::moment(modified + MICROS_PER_DAY)?,
        text.split_whitespace().collect::<Vec<_>>(),
    );
    let [month, day, clock] = words[..] else {
        return None;
    };
    let in_year = |year: i32| {
        parse::moment(&format!("{month} {day} {year} {clock}"), DayOrder::Unknown)?.local()
    };
    (latest.year() - 8..=latest.year())
        .rev()
        .filter_map(in_year)
        .find(|moment| *moment <= modified + MICROS_PER_DAY)
}

/// The named format that nearly all of the text fits.
pub fn detect(text: &str) -> Option<Format> {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    NAMES.into_iter().filter_map(named).find(|format| {
        let mut records = Records::default();
        format.cut(text, false, &mut records);
        let is_pairs = |line: &&str| {
            pairs(line).is_ok_and(|pairs| {
                pairs.len() > 1 && pairs.iter().all(|(_, value)| value.is_some())
            })
        };
        let fitting = if matches!(format, Format::Logfmt) {
            lines().filter(is_pairs).count()
        } else {
            records.rows
        };
        fitting > 0 && 10 * fitting >= 9 * (records.rows + records.faults.len())
    })
}

pub fn access_fields(combined: bool) -> Vec<(String, Option<Type>)> {
    let names = [
        "ip", "ident", "user", "ts", "method", "path", "protocol", "status", "bytes", "referer",
        "agent",
    ];
    let type_of = |name| match name {
        "ts" => Type::TimestampTz,
        "status" | "bytes" => Type::BigInt,
        _ => Type::Text,
    };
    names[..if combined { 11 } else { 9 }]
        .iter()
        .map(|name| (name.to_string(), Some(type_of(*name))))
        .collect()
}

pub fn cut_access(text: &str, combined: bool, records: &mut Records) {
    records.reset(if combined { 11 } else { 9 });
    for_each_line(text, |line| {
        records.push(line.clone());
        let mut cursor = Cursor {
            text: &text.as_bytes()[..line.end],
            at: line.start,
            field: 0,
            records,
        };
        if cursor.access_line(combined).is_none() {
            let missing = access_fields(true).swap_remove(cursor.field.min(10)).0;
            let problem = match cursor.field == records.fields {
                true => "the line goes on past its last field".to_owned(),
                false => format!(
                    "the line does not fit the {} log format at its {missing}",
                    if combined { "combined" } else { "common" }
                ),
            };
            records.pop();
            records
                .faults
                .extend((!text[line.clone()].trim().is_empty()).then(|| Fault::new(line, problem)));
        }
    });
}

struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
    field: usize,
    records: &'a mut Records,
}

impl Cursor<'_> {
    #[inline(always)]
    fn store(&mut self, span: Range<usize>) {
        if &self.text[span.clone()] != b"-" {
            self.records.set(self.field, span);
        }
        self.field += 1;
    }

    #[inline(always)]
    fn skip<const N: usize>(&mut self, expected: &[u8; N]) -> Option<()> {
        (self.text[self.at..].first_chunk() == Some(expected)).then(|| self.at += N)
    }

    /// Takes a short field that ends before `mark`, or with the line.
    #[inline(always)]
    fn until(&mut self, mark: u8) -> Option<()> {
        let length = self.text[self.at..]
            .iter()
            .take_while(|byte| **byte != mark)
            .count();
        (length > 0).then(|| self.store(self.at..self.at + length))?;
        self.at += length;
        Some(())
    }

    #[inline(always)]
    fn quoted(&mut self) -> Option<Range<usize>> {
        self.skip(b" \"")?;
        let start = self.at;
        loop {
            self.at += memchr::memchr2(b'"', b'\\', self.text.get(self.at..)?)? + 1;
            if self.text[self.at - 1] == b'"' {
                return Some(start..self.at - 1);
            }
            self.at += 1;
        }
    }

    /// What is no request, such as the start of a TLS handshake, is kept whole as the path.
    #[inline(always)]
    fn request(&mut self, span: Range<usize>) {
        let request = &self.text[span.clone()];
        let method = request
            .iter()
            .take_while(|byte| byte.is_ascii_uppercase())
            .count();
        let has_method = method > 0 && request.get(method) == Some(&b' ');
        let last_space = request.iter().rposition(|byte| *byte == b' ');
        let protocol = last_space
            .filter(|at| has_method && *at > method && request[at + 1..].starts_with(b"HTTP/"));
        if has_method {
            self.records
                .set(self.field, span.start..span.start + method);
        }
        self.field += 1;
        self.store(
            span.start + if has_method { method + 1 } else { 0 }
                ..protocol.map_or(span.end, |at| span.start + at),
        );
        protocol
            .into_iter()
            .for_each(|at| self.records.set(self.field, span.start + at + 1..span.end));
        self.field += 1;
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        self.skip(b" ")?;
        let digits = self.text[self.at..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        (digits > 0 || self.text.get(self.at) == Some(&b'-'))
            .then(|| self.store(self.at..self.at + digits.max(1)))?;
        self.at += digits.max(1);
        Some(())
    }

    #[inline(always)]
    fn access_line(&mut self, combined: bool) -> Option<()> {
        for _ in 0..2 {
            self.until(b' ')?;
            self.skip(b" ")?;
        }
        // A user's name may have spaces.
        let user = self.text[self.at..]
            .windows(2)
            .position(|pair| pair == b" [")?;
        self.store(self.at..self.at + user);
        self.at += user + 2;
        let stamp = memchr::memchr(b']', &self.text[self.at..])?;
        self.store(self.at..self.at + stamp);
        self.at += stamp + 1;
        let request = self.quoted()?;
        self.request(request);
        self.number()?;
        self.number()?;
        for _ in 0..if combined { 2 } else { 0 } {
            let span = self.quoted()?;
            self.store(span);
        }
        // Servers often add fields of their own to the combined format.
        let rest = &self.text[self.at..];
        (rest.trim_ascii().is_empty() || combined && rest.starts_with(b" ")).then_some(())
    }
}

/// A regular expression whose named groups are the fields.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pattern {
    pub name: Cow<'static, str>,
    #[serde(with = "by_source")]
    regex: Regex,
    pub fields: Vec<(String, Option<Type>)>,
    groups: Vec<usize>,
    /// Whether the last field takes the rest of the line, and the lines after it that do not match.
    pub spans_lines: bool,
}

pub mod by_source {
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(
        regex: &regex::Regex,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(regex.as_str())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<regex::Regex, D::Error> {
        regex::Regex::new(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Pattern> {
        let regex = compile_regex(pattern, "")?;
        let named = regex
            .capture_names()
            .enumerate()
            .filter_map(|(group, name)| Some((group, (name?.to_owned(), None))));
        let (groups, fields): (Vec<usize>, _) = named.unzip();
        if groups.is_empty() {
            return Err(Error::sql("the pattern has no named group")
                .with_hint("write each column as (?P<name>...)"));
        }
        Ok(Pattern {
            name: "pattern".into(),
            regex,
            fields,
            groups,
            spans_lines: false,
        })
    }

    /// Where the last entry starts, unless it is the first. More of it may be still to come.
    pub fn last_entry(&self, text: &[u8]) -> Option<usize> {
        let mut ends = memchr::memrchr_iter(b'\n', text);
        let mut end = ends.next()?;
        ends.map(|before| before + 1).find(|start| {
            self.regex.is_match(&String::from_utf8_lossy(
                &text[*start..std::mem::replace(&mut end, start - 1)],
            ))
        })
    }

    pub fn cut(&self, text: &str, records: &mut Records) {
        records.reset(self.fields.len());
        let (mut places, mut message) = (self.regex.capture_locations(), None);
        for_each_line(text, |line| {
            if self
                .regex
                .captures_read(&mut places, &text[line.clone()])
                .is_some()
            {
                records.push(line.clone());
                for (field, group) in self.groups.iter().enumerate() {
                    if let Some((start, end)) = places.get(*group) {
                        records.set(field, line.start + start..line.start + end);
                        message = self.spans_lines.then_some(line.start + start);
                    }
                }
            } else if text[line.clone()].trim().is_empty() {
                return;
            } else if message.is_none() {
                records.faults.push(Fault::new(
                    line.clone(),
                    format!("the line does not fit the {} format", self.name),
                ));
            }
            message
                .into_iter()
                .for_each(|start| records.set(self.fields.len() - 1, start..line.end));
        });
    }
}

/// The `key=value` pairs of a line of logfmt. A key may stand alone.
pub fn pairs(line: &str) -> std::result::Result<Vec<(&str, Option<&str>)>, String> {
    let (mut pairs, mut rest) = (vec![], line.trim_ascii());
    while !rest.is_empty() {
        let (key, after) = rest.split_at(rest.find(['=', ' ', '"']).unwrap_or(rest.len()));
        let length = match after.as_bytes() {
            _ if key.is_empty() => None,
            [b'=', b'"', quoted @ ..] => {
                let mut escaped = false;
                let closes = |byte: &u8| {
                    let closes = *byte == b'"' && !escaped;
                    escaped = *byte == b'\\' && !escaped;
                    closes
                };
                quoted.iter().position(closes).map(|at| at + 3)
            }
            [b'"', ..] => None,
            _ => Some(after.find(' ').unwrap_or(after.len())),
        };
        let (value, after) =
            after.split_at(length.ok_or("the line is not logfmt: a quote or a key is missing")?);
        pairs.push((key, value.strip_prefix('=')));
        rest = after.trim_ascii_start();
    }
    Ok(pairs)
}
