//! The text formats, and how a file is found to be in one.

use mrsql_base::{Error, Result};
use mrsql_column::scan::Chunk;
use mrsql_planner::Type;
use serde::{Deserialize, Serialize};

use super::cells::{Records, Syntax};
use super::chunks::TextFile;
use super::csv::{self, Dialect};
use super::hive::HiveLines;
use super::json::{self, Framing};
use super::logs::{self, Pattern};
use super::options::TextOptions;
use crate::read::text_kind::TextKind;

#[derive(Clone, Serialize, Deserialize)]
pub enum Format {
    Csv(Dialect),
    Lines,
    /// A web server's access log, with or without the referer and the agent.
    Access {
        combined: bool,
    },
    Pattern(Pattern),
    Json(Framing),
    Logfmt,
    Hive(HiveLines),
}

/// How one file is laid out.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    pub format: Format,
    /// Where the first record starts.
    pub start: u64,
    /// The fields in order, with their types where the format fixes them. Records with keys have none.
    pub fields: Vec<(String, Option<Type>)>,
    pub has_header: bool,
    /// Whether a line break need not end a record.
    pub spans_lines: bool,
}

/// Gives each line without its line break.
#[inline]
pub fn for_each_line(text: &str, mut each: impl FnMut(std::ops::Range<usize>)) {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
        each(start..end - usize::from(end > start && text.as_bytes()[end - 1] == b'\r'));
        start = end + 1;
    }
}

impl Format {
    pub fn syntax(&self) -> Syntax {
        match self {
            Format::Csv(dialect) => dialect.syntax(),
            Format::Json(_) => Syntax::Json,
            Format::Logfmt => Syntax::Quoted {
                quote: Some(b'"'),
                escape: b'\\',
                skips_space: false,
            },
            _ => Syntax::Raw,
        }
    }

    /// Whether a record is one field that names its own values.
    pub fn has_keys(&self) -> bool {
        matches!(self, Format::Json(_) | Format::Logfmt)
    }

    /// Where the last whole record of the text ends, if it has one.
    pub fn whole_records(&self, text: &[u8]) -> Option<usize> {
        match self {
            Format::Csv(dialect) => dialect.whole_records(text),
            Format::Json(Framing::Array | Framing::Values) => json::whole_values(text),
            Format::Pattern(pattern) if pattern.spans_lines => pattern.last_entry(text),
            _ => memchr::memrchr(b'\n', text).map(|at| at + 1),
        }
    }

    pub fn cut(&self, text: &str, ends_file: bool, records: &mut Records) {
        match self {
            Format::Csv(dialect) => dialect.cut(text.as_bytes(), ends_file, records),
            Format::Access { combined } => logs::cut_access(text, *combined, records),
            Format::Hive(lines) => lines.cut(text, records),
            Format::Pattern(pattern) => pattern.cut(text, records),
            Format::Json(framing @ (Framing::Array | Framing::Values)) => {
                json::cut_values(text, *framing, ends_file, records)
            }
            Format::Lines | Format::Logfmt | Format::Json(Framing::Lines) => {
                records.reset(1);
                for_each_line(text, |line| {
                    if !self.has_keys() || !text[line.clone()].trim_ascii().is_empty() {
                        records.push(line.clone());
                        records.set(0, line);
                    }
                });
            }
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Format::Csv(dialect) => dialect.describe(),
            Format::Lines => "lines".to_owned(),
            Format::Access { combined } => {
                format!("{} log", if *combined { "combined" } else { "common" })
            }
            Format::Pattern(pattern) => pattern.name.to_string(),
            Format::Hive(lines) => lines.serde.describe(),
            Format::Json(_) => "JSON".to_owned(),
            Format::Logfmt => "logfmt".to_owned(),
        }
    }
}

impl Layout {
    pub fn of(format: Format, start: u64) -> Layout {
        let (fields, spans_lines) = match &format {
            Format::Lines => (vec![("line".to_owned(), Some(Type::Text))], false),
            Format::Access { combined } => (logs::access_fields(*combined), false),
            Format::Pattern(pattern) => (pattern.fields.clone(), pattern.spans_lines),
            Format::Json(framing) => (vec![], *framing != Framing::Lines),
            Format::Csv(_) | Format::Logfmt | Format::Hive(_) => (vec![], false),
        };
        Layout {
            format,
            start,
            fields,
            has_header: false,
            spans_lines,
        }
    }

    /// `first` is the layout of the table's first file, if this is a later one.
    pub fn detect(
        file: &TextFile,
        head: &Chunk,
        options: &TextOptions,
        first: Option<&Layout>,
    ) -> Result<Layout> {
        let text = String::from_utf8_lossy(&head.bytes);
        if text.starts_with("PK\u{3}\u{4}")
            || head.bytes.starts_with(b"\xd0\xcf\x11\xe0")
            || text.starts_with("PAR1")
        {
            return Err(Error::data(
                &file.data.name,
                "it is a spreadsheet, an archive or Parquet, and not text",
            ));
        }
        if let Some(lines) = &options.hive {
            let fields = options
                .columns
                .iter()
                .flatten()
                .map(|(name, _)| (name.clone(), None))
                .collect();
            return Ok(Layout {
                fields,
                ..Layout::of(Format::Hive(lines.clone()), head.offset)
            });
        }
        let is_json = || {
            text.trim_start()
                .strip_prefix('[')
                .unwrap_or(&text)
                .trim_start()
                .starts_with("{\"")
                || text.starts_with("{\n")
        };
        let is_declared = options.csv.delimiter.is_some()
            || options.csv.header.is_some()
            || options.columns.is_some();
        let log = || options.log.clone().or_else(|| logs::detect(&text));
        Ok(match (options.kind, first.map(|first| &first.format)) {
            (Some(TextKind::Json), _) | (_, Some(Format::Json(_))) => json::layout(head),
            (_, Some(Format::Csv(_))) => csv::layout(file, head, options, first)?,
            (_, Some(format)) => Layout::of(format.clone(), head.offset),
            (Some(TextKind::Log) | None, _) if options.log.is_none() && is_json() => {
                json::layout(head)
            }
            (Some(TextKind::Lines), _) => Layout::of(Format::Lines, head.offset),
            (Some(TextKind::Log), _) => Layout::of(log().unwrap_or(Format::Lines), head.offset),
            (None, _) if !is_declared && let Some(format) = log() => {
                Layout::of(format, head.offset)
            }
            _ => csv::layout(file, head, options, first)?,
        })
    }
}
