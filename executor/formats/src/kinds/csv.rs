//! Delimited text: CSV, TSV and Hive's text files. They differ only in their defaults.

use std::sync::Arc;

use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_planner::{Column, Value};

use super::text;
use crate::format::Format;
use crate::hive_serde::Serde;
use crate::options::Options;
use crate::packed::Packed;
use crate::read::source::{OpenRequest, Source};
use crate::read::text_kind::TextKind;
use crate::write::encoder::Encoder;
use crate::write::text::TextFormat;
use crate::write::text_file::TextFileEncoder;

pub(super) const FORMATS: &[&dyn Format] = &[&CSV, &TSV, &HIVE_TEXT];

/// A kind of delimited text.
pub(crate) struct Delimited {
    names: &'static [&'static str],
    extensions: &'static [&'static str],
    table_functions: &'static [&'static str],
    kind: TextKind,
    style: Style,
}

/// Comma-separated values.
pub(crate) const CSV: Delimited = Delimited {
    names: &["csv"],
    extensions: &["csv"],
    table_functions: &["read_csv", "read_csv_auto"],
    kind: TextKind::Csv,
    style: Style::quoted(b','),
};

/// Tab-separated values.
const TSV: Delimited = Delimited {
    names: &["tsv", "tab"],
    extensions: &["tsv", "tab"],
    table_functions: &[],
    kind: TextKind::Tsv,
    style: Style::quoted(b'\t'),
};

/// Hive's text files: Ctrl-A between fields, `\N` for NULL, and no header.
pub(crate) const HIVE_TEXT: Delimited = Delimited {
    names: &["textfile"],
    extensions: &[],
    table_functions: &[],
    kind: TextKind::HiveText,
    style: Style {
        null: "\\N",
        ..Style::BARE
    },
};

impl Format for Delimited {
    fn names(&self) -> &'static [&'static str] {
        self.names
    }

    fn extensions(&self) -> &'static [&'static str] {
        self.extensions
    }

    fn table_functions(&self) -> &'static [&'static str] {
        self.table_functions
    }

    fn open(&self, request: OpenRequest) -> Result<Arc<dyn Source>> {
        text::open(request, Some(self.kind), None)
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
        let format = match Serde::new(options)? {
            Some(serde) if serde.pattern().is_some() => {
                return Err(Error::sql(
                    "a table with RegexSerDe can be read, but not written",
                ));
            }
            Some(serde) => TextFormat::Hive(serde),
            None => self.style.with_options(options)?,
        };
        TextFileEncoder::boxed(format, options, columns, clock)
    }
}

/// How fields are written where no option says otherwise.
pub(super) struct Style {
    delimiter: u8,
    quote: Option<u8>,
    null: &'static str,
    header: bool,
}

impl Style {
    /// No quotes and no header. Ctrl-A is the delimiter, since text seldom holds one.
    pub(super) const BARE: Style = Style {
        delimiter: 1,
        quote: None,
        null: "",
        header: false,
    };

    const fn quoted(delimiter: u8) -> Style {
        Style {
            delimiter,
            quote: Some(b'"'),
            null: "",
            header: true,
        }
    }

    /// This style, as the options change it.
    pub(super) fn with_options(&self, options: &mut Options) -> Result<TextFormat> {
        let delimiter = options.mark("delim|sep|delimiter|separator")?.flatten();
        let delimiter = delimiter.unwrap_or(self.delimiter);
        let quote = options.mark("quote")?.unwrap_or(self.quote);
        let null = null_text(options)?.unwrap_or_else(|| self.null.to_owned());
        let header = options.switch("header")?.unwrap_or(self.header);

        let is_special = |byte: u8| byte == delimiter || Some(byte) == quote || byte == b'\n';
        if quote == Some(delimiter) || null.bytes().any(is_special) {
            return Err(Error::sql(
                "the delimiter, the quote and the text for NULL must all differ",
            ));
        }
        Ok(TextFormat::Delimited {
            delimiter,
            quote,
            null,
            header,
        })
    }
}

/// A table may list several spellings of NULL for reading. The first is the one that is written.
fn null_text(options: &mut Options) -> Result<Option<String>> {
    options.take("nullstr|null", "text", |value, _| {
        let first = match value {
            Value::List(several) => several.first()?,
            one => one,
        };
        first.as_text().map(str::to_owned)
    })
}
