//! Results as they are printed.

mod chart;
mod table;

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::ValueEnum;
use mrsql_executor::{Error, OutputFile, Result, Rows, TextFormat, check_file_name};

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
    /// The format to write a file in: the chosen one, or else the one that its name says. The name must be true of it.
    pub fn of_file(chosen: Option<Format>, file: &Path) -> Result<Format> {
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let by_name = Format::from_str(&extension, true).ok();
        let format = chosen.or(by_name).unwrap_or(Format::Csv);
        let hint = "results are printed as plain text: rename the file, or write it with COPY (query) TO 'file'";
        check_file_name(&file.to_string_lossy(), &format.extensions())
            .map_err(|error| error.with_hint(hint))?;
        Ok(format)
    }

    /// The extensions that are true of a file in this format, with the usual one first.
    fn extensions(self) -> Vec<&'static str> {
        match self {
            Format::Csv => TextFormat::delimited(b',').extensions(),
            Format::Tsv => TextFormat::delimited(b'\t').extensions(),
            Format::Json => TextFormat::Json { array: true }.extensions(),
            Format::Jsonl => TextFormat::Json { array: false }.extensions(),
            Format::Markdown => vec!["md", "markdown", "txt"],
            Format::Table | Format::Chart => vec!["txt", "log"],
        }
    }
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
        let format = match file {
            Some(file) => Format::of_file(format, file)?,
            None if io::stdout().is_terminal() => format.unwrap_or(Format::Table),
            None => format.unwrap_or(Format::Csv),
        };
        Ok(Printer {
            format,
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
