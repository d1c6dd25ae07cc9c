//! Arrow's own formats on disk: the IPC file, also called Feather, and the IPC stream.
//!
//! A stream is a sequence of messages: the schema, then dictionaries and batches of rows, then an end mark. A file is
//! such a stream between two signatures, with a footer that says where each message is. Either format's reader takes
//! both, since files that are named `.arrow` often hold a stream.
//!
//! `messages` finds the messages, `file` decodes them, `source` makes a table of files, and `encoder` writes.

mod encoder;
mod file;
mod messages;
mod source;

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_planner::Column;

use crate::format::Format;
use crate::options::Options;
use crate::packed::Packed;
use crate::read::source::{OpenRequest, Source};
use crate::write::encoder::Encoder;
use encoder::{ArrowEncoder, Framing};
use source::ArrowSource;

pub(super) const FORMATS: &[&dyn Format] = &[&ArrowIpc(Framing::File), &ArrowIpc(Framing::Stream)];

struct ArrowIpc(Framing);

impl Format for ArrowIpc {
    fn names(&self) -> &'static [&'static str] {
        self.extensions()
    }

    fn extensions(&self) -> &'static [&'static str] {
        self.0.extensions()
    }

    fn table_functions(&self) -> &'static [&'static str] {
        match self.0 {
            Framing::File => &["read_arrow"],
            Framing::Stream => &[],
        }
    }

    fn signature(&self) -> Option<&'static [u8]> {
        match self.0 {
            Framing::File => Some(messages::FILE_SIGNATURE),
            Framing::Stream => Some(&messages::MESSAGE_MARK),
        }
    }

    fn open(&self, request: OpenRequest) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(ArrowSource::open(request)?))
    }

    fn reopen(&self, excerpt: &Packed) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(ArrowSource::reopen(excerpt)?))
    }

    fn encoder<'a>(
        &self,
        options: &mut Options,
        columns: &'a [Column],
        _clock: &'a Clock,
    ) -> Result<Box<dyn Encoder + 'a>> {
        Ok(Box::new(ArrowEncoder::new(self.0, options, columns)?))
    }
}
