//! Chooses where results go and how they look.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use mrsql_executor::{Error, ErrorKind, OutputFile, Result, Rows};

use super::format::Format;
use super::terminal::{Screen, escaped};
use super::{chart, markdown, table};

pub struct Printer {
    pub format: Format,
    destination: Destination,
}

enum Destination {
    StandardOutput,
    /// The reader of standard output has seen enough, as `head` does. The script's results are
    /// dropped from then on, and its writes still run.
    Closed,
    File(OutputFile),
}

impl Printer {
    /// Without a format, the file's extension or else the destination chooses one.
    pub fn new(format: Option<Format>, file: Option<&Path>) -> Result<Printer> {
        let format = match file {
            Some(file) => Format::of_file(format, file)?,
            None if io::stdout().is_terminal() => format.unwrap_or(Format::Table),
            None => format.unwrap_or(Format::Csv),
        };
        let destination = match file {
            Some(file) => Destination::File(OutputFile::new(file)?),
            None => Destination::StandardOutput,
        };
        Ok(Printer {
            format,
            destination,
        })
    }

    pub fn writes_file(&self) -> bool {
        matches!(self.destination, Destination::File(_))
    }

    pub fn print(&mut self, rows: &Rows) -> Result<()> {
        match &mut self.destination {
            Destination::Closed => Ok(()),
            Destination::File(file) => {
                let name = file.name();
                write(rows, self.format, None, file, &name)
            }
            Destination::StandardOutput => {
                let screen = Screen::of_standard_output();
                let out = &mut io::stdout();
                match write(rows, self.format, screen, out, "standard output") {
                    Err(error) if is_broken_pipe(&error) => {
                        self.destination = Destination::Closed;
                        Ok(())
                    }
                    outcome => outcome,
                }
            }
        }
    }

    /// Publishes the file, if there is one. Later results go to standard output.
    pub fn finish(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.destination, Destination::StandardOutput) {
            Destination::File(file) => file.publish(),
            Destination::StandardOutput | Destination::Closed => Ok(()),
        }
    }
}

fn is_broken_pipe(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
}

/// `name` is for messages about `out`.
fn write(
    rows: &Rows,
    format: Format,
    screen: Option<Screen>,
    out: &mut (dyn Write + Send),
    name: &str,
) -> Result<()> {
    let mut print = |text: String| out.write_all(text.as_bytes()).map_err(Error::io(name));
    match format {
        _ if rows.is_report() => print(lines_of(rows)?)?,
        _ if let Some(data) = format.as_data() => rows.write(&data, out, name)?,
        Format::Chart => print(chart::bars(rows, screen)?)?,
        Format::Markdown => markdown::table(rows, &mut print)?,
        _ => print(table::boxed(rows, screen)?)?,
    }
    out.flush().map_err(Error::io(name))
}

fn lines_of(report: &Rows) -> Result<String> {
    let lines = report.cells(0..report.len())?.concat();
    Ok(lines
        .iter()
        .flatten()
        .map(|line| escaped(line) + "\n")
        .collect())
}
