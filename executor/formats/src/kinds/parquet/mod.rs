//! Parquet.
//!
//! Reading: `source` is a table of files. It opens each `file`'s footer, has `prune` rule out the rows that no filter
//! can pass, and has `group` read the rest. Most columns are decoded by `pages`, and the others by the library,
//! with `logical_types` to say what they mean.
//!
//! Writing: `encoder` makes row groups, and `writer` appends them to a file.

mod bounds;
mod bytes;
mod encoder;
mod estimates;
mod file;
mod group;
mod logical_types;
mod pages;
mod plain;
mod prune;
mod runs;
mod source;
mod writer;

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_planner::Column;

use crate::format::Format;
use crate::options::Options;
use crate::packed::Packed;
use crate::read::source::{OpenRequest, Source};
use crate::write::encoder::Encoder;
use encoder::ParquetEncoder;
use source::ParquetSource;

pub(super) const FORMATS: &[&dyn Format] = &[&Parquet];

/// The format.
pub(crate) struct Parquet;

impl Format for Parquet {
    fn names(&self) -> &'static [&'static str] {
        &[source::FORMAT_NAME]
    }

    fn extensions(&self) -> &'static [&'static str] {
        encoder::EXTENSIONS
    }

    fn table_functions(&self) -> &'static [&'static str] {
        &["read_parquet", "parquet_scan"]
    }

    fn signature(&self) -> Option<&'static [u8]> {
        Some(b"PAR1")
    }

    fn open(&self, request: OpenRequest) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(ParquetSource::open(request)?))
    }

    fn reopen(&self, excerpt: &Packed) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(ParquetSource::reopen(excerpt)?))
    }

    fn encoder<'a>(
        &self,
        options: &mut Options,
        columns: &'a [Column],
        clock: &'a Clock,
    ) -> Result<Box<dyn Encoder + 'a>> {
        Ok(Box::new(ParquetEncoder::new(options, columns, clock)?))
    }
}
