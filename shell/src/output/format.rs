//! The forms in which results can be printed.

use std::path::Path;

use clap::ValueEnum;
use mrsql_executor::{Result, TextFormat, check_file_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    #[value(alias = "tab")]
    Tsv,
    Json,
    #[value(alias = "ndjson")]
    Jsonl,
    #[value(alias = "md")]
    Markdown,
    /// Bars for a label and a number
    Chart,
}

impl Format {
    /// The format with this name, in any letter case.
    pub fn named(name: &str) -> Option<Format> {
        Format::from_str(name, true).ok()
    }

    /// The format to write a file in: the chosen one, or else the one that its name says. The name
    /// must be true of it.
    pub fn of_file(chosen: Option<Format>, file: &Path) -> Result<Format> {
        const HINT: &str = "results are printed as plain text: rename the file, \
                            or write it with COPY (query) TO 'file'";
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let format = chosen.or(Format::named(&extension)).unwrap_or(Format::Csv);
        check_file_name(&file.to_string_lossy(), &format.extensions())
            .map_err(|error| error.with_hint(HINT))?;
        Ok(format)
    }

    /// The engine's own form, if this is one that is meant for programs.
    pub fn as_data(self) -> Option<TextFormat> {
        match self {
            Format::Csv => Some(TextFormat::delimited(b',')),
            Format::Tsv => Some(TextFormat::delimited(b'\t')),
            Format::Json => Some(TextFormat::Json { array: true }),
            Format::Jsonl => Some(TextFormat::Json { array: false }),
            Format::Table | Format::Markdown | Format::Chart => None,
        }
    }

    /// The extensions that are true of a file in this format, with the usual one first.
    fn extensions(self) -> Vec<&'static str> {
        match self.as_data() {
            Some(data) => data.extensions(),
            None if self == Format::Markdown => vec!["md", "markdown", "txt"],
            None => vec!["txt", "log"],
        }
    }
}
