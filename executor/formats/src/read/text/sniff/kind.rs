//! Chooses a file's format: the one that the table's first file has, or that the user named, or that its lines fit.

use mrsql_base::{Error, Result};
use mrsql_column::scan::Chunk;

use super::delimited::delimited_layout;
use crate::read::text::cells::Records;
use crate::read::text::file::TextFile;
use crate::read::text::format::{Format, LOG_NAMES, Layout};
use crate::read::text::json::Framing;
use crate::read::text::logs::logfmt;
use crate::read::text::options::TextOptions;
use crate::read::text_kind::TextKind;

/// How files start that people mistake for text: a zip archive or `.xlsx`, an `.xls`, and Parquet.
const BINARY_SIGNATURES: [&[u8]; 3] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"];

/// The layout of a file whose first lines are `head`. `first` is that of the table's first file, if this is a later one.
pub(crate) fn detect_layout(
    file: &TextFile,
    head: &Chunk,
    options: &TextOptions,
    first: Option<&Layout>,
) -> Result<Layout> {
    if BINARY_SIGNATURES
        .iter()
        .any(|signature| head.bytes.starts_with(signature))
    {
        let problem = "it is a spreadsheet, an archive or Parquet, and not text";
        return Err(Error::data(&file.data.name, problem));
    }
    if let Some(lines) = &options.hive {
        let mut layout = Layout::new(Format::Hive(lines.clone()), head.offset);
        layout.fields = options.declared_fields();
        return Ok(layout);
    }
    if options.kind == Some(TextKind::Json) {
        return Ok(json_layout(head));
    }
    // A table's files are all of one kind, though each of JSON or delimited text has its own framing or dialect.
    if let Some(first) = first {
        return match &first.format {
            Format::Json(_) => Ok(json_layout(head)),
            Format::Csv(_) => delimited_layout(file, head, options, Some(first)),
            format => Ok(Layout::new(format.clone(), head.offset)),
        };
    }

    let text = String::from_utf8_lossy(&head.bytes);
    let log_format = || options.log.clone().or_else(|| fitting_log_format(&text));
    let format = match options.kind {
        Some(TextKind::Log) | None if options.log.is_none() && looks_like_json(&text) => {
            return Ok(json_layout(head));
        }
        Some(TextKind::Lines) => Some(Format::Lines),
        Some(TextKind::Log) => Some(log_format().unwrap_or(Format::Lines)),
        None if !options.imply_delimited_text() => log_format(),
        _ => None,
    };
    match format {
        Some(format) => Ok(Layout::new(format, head.offset)),
        None => delimited_layout(file, head, options, None),
    }
}

/// Whether the text starts with an object, or with an array of them. A bracket alone could start a log's line.
fn looks_like_json(text: &str) -> bool {
    let trimmed = text.trim_start();
    let first_record = trimmed.strip_prefix('[').unwrap_or(trimmed).trim_start();
    first_record.starts_with("{\"") || text.starts_with("{\n")
}

fn json_layout(head: &Chunk) -> Layout {
    let text = head.bytes.trim_ascii_start();
    let framing = Framing::detect(text);
    let mut start = head.offset;
    if framing == Framing::Array {
        let leading_space = head.bytes.len() - text.len();
        start += (leading_space + "[".len()) as u64;
    }
    Layout::new(Format::Json(framing), start)
}

/// The first built-in log format that the text fits.
fn fitting_log_format(text: &str) -> Option<Format> {
    let mut formats = LOG_NAMES.into_iter().filter_map(Format::named_log);
    formats.find(|format| fits(format, text))
}

/// Whether at least nine records in ten fit the format. Real logs have the odd torn line.
fn fits(format: &Format, text: &str) -> bool {
    let mut records = Records::default();
    format.cut(text, false, &mut records);
    let fitting = match format {
        // Its lines are not parsed when they are cut.
        Format::Logfmt => text.lines().filter(|line| logfmt::is_evident(line)).count(),
        _ => records.rows,
    };
    let all = records.rows + records.faults.len();
    fitting > 0 && 10 * fitting >= 9 * all
}
