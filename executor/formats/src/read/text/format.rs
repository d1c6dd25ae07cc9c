//! The text formats. A [`Format`] says how text is cut into records and fields, and hands that work to its own
//! tokenizer. A [`Layout`] adds what is particular to one file: where its records start, and what its fields are called.

use mrsql_planner::Type;
use serde::{Deserialize, Serialize};

use super::cells::Records;
use super::csv::Dialect;
use super::field::Field;
use super::hive::HiveLines;
use super::json::{self, Framing};
use super::lines::{for_each_line, last_line_end};
use super::logs::{AccessLog, Pattern, logfmt};
use super::token::Syntax;

/// The name of the only column of plain lines.
pub(crate) const LINE_COLUMN: &str = "line";
/// The built-in log formats, in the order in which they are tried on a file.
pub(crate) const LOG_NAMES: [&str; 5] = ["combined", "common", "syslog", "log4j", "logfmt"];

/// How text is cut into records and fields.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Format {
    /// Delimited fields, perhaps in quotes.
    Csv(Dialect),
    /// Each line is one field.
    Lines,
    /// A web server's access log.
    Access(AccessLog),
    /// A log whose fields are the groups of a regular expression.
    Pattern(Pattern),
    /// JSON objects.
    Json(Framing),
    /// Lines of `key=value` pairs.
    Logfmt,
    /// The lines of a table with one of Hive's SerDes.
    Hive(HiveLines),
}

impl Format {
    /// The log format with one of the [`LOG_NAMES`].
    pub fn named_log(name: &str) -> Option<Format> {
        match name {
            "combined" => Some(Format::Access(AccessLog::Combined)),
            "common" => Some(Format::Access(AccessLog::Common)),
            "syslog" => Pattern::syslog().ok().map(Format::Pattern),
            "log4j" => Pattern::log4j().ok().map(Format::Pattern),
            "logfmt" => Some(Format::Logfmt),
            _ => None,
        }
    }

    /// How its fields are quoted.
    pub fn syntax(&self) -> Syntax {
        match self {
            Format::Csv(dialect) => dialect.syntax(),
            Format::Json(_) => Syntax::Json,
            Format::Logfmt => logfmt::SYNTAX,
            Format::Lines | Format::Access(_) | Format::Pattern(_) | Format::Hive(_) => Syntax::Raw,
        }
    }

    /// Whether it is delimited text, which alone can have a header.
    pub fn is_csv(&self) -> bool {
        matches!(self, Format::Csv(_))
    }

    /// Whether a record names its own values. It is then cut as one field, which the `keyed` module takes apart.
    pub fn has_keys(&self) -> bool {
        matches!(self, Format::Json(_) | Format::Logfmt)
    }

    /// Where the last whole record of the text ends, if it has one. The text must start with a record.
    pub fn last_record_end(&self, text: &[u8]) -> Option<usize> {
        match self {
            Format::Csv(dialect) => dialect.last_record_end(text),
            Format::Json(Framing::Array | Framing::Values) => json::last_value_end(text),
            Format::Pattern(pattern) if pattern.spans_lines() => pattern.last_entry_start(text),
            _ => last_line_end(text),
        }
    }

    /// Finds the records and fields of a chunk, and puts them in place of those in `records`.
    pub fn cut(&self, text: &str, ends_file: bool, records: &mut Records) {
        match self {
            Format::Csv(dialect) => dialect.cut(text.as_bytes(), ends_file, records),
            Format::Access(log) => log.cut(text, records),
            Format::Hive(lines) => lines.cut(text, records),
            Format::Pattern(pattern) => pattern.cut(text, records),
            Format::Json(framing @ (Framing::Array | Framing::Values)) => {
                json::cut_values(text, *framing, ends_file, records)
            }
            Format::Lines | Format::Logfmt | Format::Json(Framing::Lines) => {
                self.cut_lines(text.as_bytes(), records)
            }
        }
    }

    /// Makes each line a record of one field. A blank line is a row only among plain lines.
    fn cut_lines(&self, text: &[u8], records: &mut Records) {
        records.reset(1);
        let keeps_blank_lines = !self.has_keys();
        for_each_line(text, |line| {
            if keeps_blank_lines || !text[line.clone()].trim_ascii().is_empty() {
                records.push_whole(line);
            }
        });
    }

    fn describe(&self) -> String {
        match self {
            Format::Csv(dialect) => dialect.describe(),
            Format::Lines => "lines".to_owned(),
            Format::Access(log) => format!("{} log", log.name()),
            Format::Pattern(pattern) => pattern.name().to_owned(),
            Format::Hive(lines) => lines.serde.describe(),
            Format::Json(_) => "JSON".to_owned(),
            Format::Logfmt => "logfmt".to_owned(),
        }
    }
}

/// How one file is laid out.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// How its text is cut.
    pub format: Format,
    /// The offset of the first record, after any title and header.
    pub start: u64,
    /// The fields of each record, in order. Records with keys have none.
    pub fields: Vec<Field>,
    /// Whether the fields' names come from the file.
    pub has_header: bool,
    /// Whether a line break is known to occur inside records.
    pub spans_lines: bool,
}

impl Layout {
    /// The layout as far as the format alone fixes it.
    pub fn new(format: Format, start: u64) -> Layout {
        let fields = match &format {
            Format::Lines => vec![Field::typed(LINE_COLUMN, Type::Text)],
            Format::Access(log) => log.fields(),
            Format::Pattern(pattern) => pattern.fields.clone(),
            Format::Csv(_) | Format::Json(_) | Format::Logfmt | Format::Hive(_) => vec![],
        };
        let spans_lines = match &format {
            Format::Pattern(pattern) => pattern.spans_lines(),
            Format::Json(framing) => *framing != Framing::Lines,
            _ => false,
        };
        Layout {
            format,
            start,
            fields,
            has_header: false,
            spans_lines,
        }
    }

    /// The layout as a plan shows it, such as `delim ';', header`.
    pub fn describe(&self) -> String {
        let format = self.format.describe();
        if !self.format.is_csv() {
            format
        } else if self.has_header {
            format + ", header"
        } else {
            format + ", no header"
        }
    }
}
