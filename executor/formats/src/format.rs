//! The seam between mrsql and a kind of file.

use std::sync::Arc;

use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_planner::Column;

use crate::options::Options;
use crate::packed::Packed;
use crate::read::source::{OpenRequest, Source};
use crate::write::encoder::Encoder;

/// A kind of file: what users call it, how it is read, and how it is written.
pub trait Format: Sync {
    /// What `FORMAT` and `STORED AS` call it. The first is its own name.
    fn names(&self) -> &'static [&'static str];

    /// The extensions that mark its files, without the dot.
    fn extensions(&self) -> &'static [&'static str];

    /// The table functions that read it, such as `read_csv`.
    fn table_functions(&self) -> &'static [&'static str] {
        &[]
    }

    /// The option that those functions also take without its name, after the path.
    fn positional_option(&self) -> Option<&'static str> {
        None
    }

    /// The bytes that each of its files starts with, if there are such. They count for more than a file's name.
    fn signature(&self) -> Option<&'static [u8]> {
        None
    }

    /// Opens files as one table. An option that the format does not know is an error.
    fn open(&self, request: OpenRequest) -> Result<Arc<dyn Source>>;

    /// Opens a table again on another machine, from what its [`Source::excerpt`] packed.
    fn reopen(&self, excerpt: &Packed) -> Result<Arc<dyn Source>>;

    /// An encoder for rows of these columns. It takes the options that it knows, and leaves the others.
    fn encoder<'a>(
        &self,
        _options: &mut Options,
        _columns: &'a [Column],
        _clock: &'a Clock,
    ) -> Result<Box<dyn Encoder + 'a>> {
        let problem = format!(
            "the format {} can be read, but not written",
            self.names()[0]
        );
        Err(Error::sql(problem).with_hint("write csv, json or parquet"))
    }
}
