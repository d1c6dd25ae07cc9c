//! JSON objects: one to a line, one after the other, or in one array.

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_planner::Column;

use super::text;
use crate::format::Format;
use crate::options::Options;
use crate::packed::Packed;
use crate::read::source::{OpenRequest, Source};
use crate::read::text_kind::TextKind;
use crate::write::encoder::Encoder;
use crate::write::text::TextFormat;
use crate::write::text_file::TextFileEncoder;

pub(super) const FORMATS: &[&dyn Format] = &[&Json];

struct Json;

impl Format for Json {
    fn names(&self) -> &'static [&'static str] {
        &["json", "jsonl", "ndjson", "jsonfile"]
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["json", "jsonl", "ndjson"]
    }

    fn table_functions(&self) -> &'static [&'static str] {
        &[
            "read_json",
            "read_json_auto",
            "read_ndjson",
            "read_ndjson_auto",
        ]
    }

    fn open(&self, mut request: OpenRequest) -> Result<Arc<dyn Source>> {
        // DuckDB's `format` says how the objects are framed, which the reader sees for itself.
        request.options.text("format")?;
        text::open(request, Some(TextKind::Json), None)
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
        let array = options.switch("array")?.unwrap_or(false);
        TextFileEncoder::boxed(TextFormat::Json { array }, options, columns, clock)
    }
}
