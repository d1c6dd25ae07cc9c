//! Text of no stated kind, and the way into the text reader that all kinds of text share.

use std::sync::Arc;

use mrsql_base::Result;

use crate::format::Format;
use crate::packed::Packed;
use crate::read::source::{OpenRequest, Source};
use crate::read::text::{TextOptions, TextSource};
use crate::read::text_kind::{TEXT, TextKind};

pub(super) const FORMATS: &[&dyn Format] = &[&AnyText];

/// Text whose first lines must tell whether it is CSV, JSON or a log. A file that no format claims is read as this.
pub(crate) struct AnyText;

impl Format for AnyText {
    fn names(&self) -> &'static [&'static str] {
        &[TEXT]
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn open(&self, request: OpenRequest) -> Result<Arc<dyn Source>> {
        open(request, None, None)
    }

    fn reopen(&self, excerpt: &Packed) -> Result<Arc<dyn Source>> {
        reopen(excerpt)
    }
}

/// Opens text files. The reader finds out for itself what `kind` and `log_format` leave open.
pub(super) fn open(
    request: OpenRequest,
    kind: Option<TextKind>,
    log_format: Option<&str>,
) -> Result<Arc<dyn Source>> {
    let options = TextOptions::new(kind, log_format, request.options, request.columns)?;
    let source = TextSource::open(request.files, options, request.context)?;
    Ok(Arc::new(source))
}

/// A text source travels whole, with all that it has found out about its files.
pub(super) fn reopen(excerpt: &Packed) -> Result<Arc<dyn Source>> {
    Ok(Arc::new(excerpt.unpack::<TextSource>()?))
}
