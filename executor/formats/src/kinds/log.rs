//! Text with a record on each line: logs, whose lines are taken apart, and plain lines, which are not.

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_planner::Column;

use super::csv::Style;
use super::text;
use crate::format::Format;
use crate::options::Options;
use crate::packed::Packed;
use crate::read::source::{OpenRequest, Source};
use crate::read::text_kind::TextKind;
use crate::write::encoder::Encoder;
use crate::write::text_file::TextFileEncoder;

pub(super) const FORMATS: &[&dyn Format] = &[&Lines, &Log];

/// Each line is a row, with the one column `line`.
struct Lines;

impl Format for Lines {
    fn names(&self) -> &'static [&'static str] {
        &["lines"]
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["lines"]
    }

    fn table_functions(&self) -> &'static [&'static str] {
        &["read_lines"]
    }

    fn open(&self, request: OpenRequest) -> Result<Arc<dyn Source>> {
        text::open(request, Some(TextKind::Lines), None)
    }

    fn reopen(&self, excerpt: &Packed) -> Result<Arc<dyn Source>> {
        text::reopen(excerpt)
    }

    fn encoder<'a>(
        &self,
        options: &mut Options,
        columns: &'a [Column],
        clock: &'a Clock,
    ) -> Result<Box<dyn Encoder + 'a>> {
        let format = Style::BARE.with_options(options)?;
        TextFileEncoder::boxed(format, options, columns, clock)
    }
}

/// A log. Its layout is named, as in `read_log('access.log', 'combined')`, or found from its first lines.
struct Log;

impl Format for Log {
    fn names(&self) -> &'static [&'static str] {
        &["log"]
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["log"]
    }

    fn table_functions(&self) -> &'static [&'static str] {
        &["read_log"]
    }

    fn positional_option(&self) -> Option<&'static str> {
        Some("format")
    }

    fn open(&self, mut request: OpenRequest) -> Result<Arc<dyn Source>> {
        let log_format = request.options.text("format")?;
        text::open(request, Some(TextKind::Log), log_format.as_deref())
    }

    fn reopen(&self, excerpt: &Packed) -> Result<Arc<dyn Source>> {
        text::reopen(excerpt)
    }

    fn encoder<'a>(
        &self,
        options: &mut Options,
        columns: &'a [Column],
        clock: &'a Clock,
    ) -> Result<Box<dyn Encoder + 'a>> {
        Lines.encoder(options, columns, clock)
    }
}
