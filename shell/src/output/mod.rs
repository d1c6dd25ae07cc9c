//! Results as they are printed.

mod chart;
mod table;

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::ValueEnum;
use mrsql_executor::{Error, OutputFile, Result, Rows, TextFormat};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Tsv,
    Json,
    Jsonl,
    #[value(alias = "md")]
    Markdown,
    /// Bars for a label and a number
    Chart,
}

pub fn has_colour(is_terminal: bool) -> bool {
    is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// The text with nothing in it that a terminal would obey, or that would reorder what is around it.
pub fn escaped(text: &str) -> String {
    let is_code = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
    };
    text.chars()
        .fold(String::with_capacity(text.len()), |mut out, letter| {
            if is_code(letter) {
                out.extend(letter.escape_default())
            } else {
                out.push(letter)
            }
            out
        })
}

/// The width that results must fit, if they go to a terminal.
#[derive(Clone, Copy)]
pub struct Screen {
    width: usize,
    has_colour: bool,
}

pub struct Printer {
    pub format: Format,
    file: Option<OutputFile>,
}

impl Printer {
    pub fn new(format: Option<Format>, file: Option<&Path>) -> Result<Printer> {
        let by_name =
            file.and_then(|file| Format::from_str(file.extension()?.to_str()?, true).ok());
        let usual = if file.is_none() && io::stdout().is_terminal() {
            Format::Table
        } else {
            Format::Csv
        };
        Ok(Printer {
            format: format.or(by_name).unwrap_or(usual),
            file: file.map(OutputFile::new).transpose()?,
        })
    }

    pub fn is_on_screen(&self) -> bool {
        self.file.is_none()
    }

    pub fn print(&mut self, rows: &Rows) -> Result<()> {
        let is_terminal = self.file.is_none() && io::stdout().is_terminal();
        let screen = is_terminal.then(|| Screen {
            width: comfy_table::Table::new()
                .width()
                .filter(|width| *width > 0)
                .map_or(80, usize::from),
            has_colour: has_colour(true),
        });
        let mut stdout = io::stdout();
        let (name, out): (String, &mut (dyn Write + Send)) = match &mut self.file {
            Some(file) => (file.name(), file),
            None => ("standard output".to_owned(), &mut stdout),
        };
        let mut print = |text: String| out.write_all(text.as_bytes()).map_err(Error::io(&name));
        match self.format {
            _ if rows.is_report() => print(
                rows.cells(0..rows.len())?
                    .iter()
                    .flatten()
                    .flatten()
                    .map(|line| escaped(line) + "\n")
                    .collect(),
            ),
            Format::Table => print(table::boxed(rows, screen)?),
            Format::Markdown => table::markdown(rows, &mut print),
            Format::Chart => print(chart::bars(rows, screen)?),
            Format::Csv => rows.write(&TextFormat::delimited(b','), out, &name),
            Format::Tsv => rows.write(&TextFormat::delimited(b'\t'), out, &name),
            Format::Json | Format::Jsonl => rows.write(
                &TextFormat::Json {
                    array: self.format == Format::Json,
                },
                out,
                &name,
            ),
        }?;
        out.flush().map_err(Error::io(name))
    }

    /// Publishes the file, if there is one. Later results go to standard output.
    pub fn finish(&mut self) -> Result<()> {
        self.file.take().map_or(Ok(()), OutputFile::publish)
    }
}
