//! The shell's own commands, which start with a dot.

use std::error::Error;
use std::process::Command;

use clap::ValueEnum;
use mrsql_executor::reference;

use super::Shell;
use crate::args::Script;
use crate::output::{Format, Printer, escaped};

/// Each command's name, its argument, and what it does.
pub const COMMANDS: [(&str, &str, &str); 9] = [
    (
        "help",
        "[FUNCTION]",
        "Show this list, or how a function is called",
    ),
    ("tables", "", "List the tables and views"),
    (
        "schema",
        "[TABLE | FILE]",
        "Show the columns of every table, or of one table or file",
    ),
    ("read", "FILE", "Run a script"),
    (
        "mode",
        "[FORMAT]",
        "Print results as table, csv, tsv, json, jsonl, markdown or chart",
    ),
    (
        "output",
        "[FILE]",
        "Send results to a file, which is written at the next .output or on leaving",
    ),
    ("timer", "on | off", "Show how long each statement takes"),
    (
        "edit",
        "",
        "Change the last statement in $VISUAL or $EDITOR, and run it",
    ),
    ("quit", "", "Leave, as Ctrl-D does"),
];

const FIRST_STEPS: &str = "
  FROM 'emp.csv' LIMIT 5;        look at a file       SHOW FUNCTIONS;   list the functions
  DESCRIBE 'emp.csv';            see its types        SHOW SETTINGS;    list the settings
  EXPLAIN ANALYZE SELECT ...;    see a job's stages

Tab completes, Ctrl-R searches the history, and Ctrl-C stops a statement.";

type Outcome = Result<(), Box<dyn Error>>;

fn function_help(name: &str) -> Outcome {
    let name = name.to_lowercase();
    let entry = reference::functions()
        .find(|entry| entry.name == name || entry.aliases.contains(&name.as_str()));
    let entry =
        entry.ok_or_else(|| format!("unknown function \"{name}\"; SHOW FUNCTIONS; lists them"))?;
    println!(
        "{}\n\n{}\n\n  {} gives {}",
        entry.signatures.join("\n"),
        entry.help,
        entry.example,
        entry.result
    );
    Ok(())
}

impl Shell {
    pub fn command(&mut self, line: &str) -> Outcome {
        let (name, argument) = line
            .trim_end_matches(';')
            .split_once(char::is_whitespace)
            .unwrap_or((line.trim_end_matches(';'), ""));
        match (
            name.to_lowercase().as_str(),
            argument.trim().trim_matches(['\'', '"']),
        ) {
            ("help" | "h", "") => {
                COMMANDS.iter().for_each(|(name, argument, help)| {
                    println!("  {:24}{help}", format!(".{name} {argument}"))
                });
                println!("{FIRST_STEPS}");
            }
            ("help" | "h", function) => function_help(function)?,
            ("tables", _) => self
                .printer
                .print(&self.session.borrow_mut().query("SHOW TABLES")?)?,
            ("schema", "") => {
                let tables = self.session.borrow_mut().query("SHOW TABLES")?;
                tables
                    .cells(0..tables.len())?
                    .iter()
                    .flatten()
                    .flatten()
                    .try_for_each(|table| self.schema(table))?;
            }
            ("schema", table) => self.schema(table)?,
            ("read", file) if !["", "-"].contains(&file) => self.run(&Script::read(file)?),
            ("mode", "") => println!("{}", format!("{:?}", self.printer.format).to_lowercase()),
            ("mode", format) => {
                self.printer.format = Format::from_str(format, true).map_err(|_| usage("mode"))?
            }
            ("output", file) => {
                let (format, file) = (
                    Some(self.printer.format).filter(|format| *format != Format::Table),
                    Some(file).filter(|file| !file.is_empty()),
                );
                let chosen = format.filter(|_| self.printer.is_on_screen());
                self.printer.finish()?;
                self.printer = Printer::new(chosen, file.map(std::path::Path::new))?;
            }
            ("timer", switch @ ("on" | "off")) => self.is_timed = switch == "on",
            ("edit", _) => self.edit()?,
            ("quit" | "exit" | "q", _) => self.has_quit = true,
            (name, _) => return Err(usage(name).into()),
        }
        Ok(())
    }

    fn schema(&mut self, table: &str) -> Outcome {
        println!("{}", escaped(table));
        let columns = self.session.borrow_mut().columns_of(table)?;
        let width = columns
            .iter()
            .map(|column| column.name().chars().count())
            .max()
            .unwrap_or(0);
        columns.iter().for_each(|column| {
            println!(
                "  {:width$}  {}",
                escaped(column.name()),
                escaped(&column.ty().to_string())
            )
        });
        Ok(())
    }

    fn edit(&mut self) -> Outcome {
        let file = tempfile::Builder::new().suffix(".sql").tempfile()?;
        std::fs::write(&file, format!("{}\n", self.last_statement))?;
        let editor = ["VISUAL", "EDITOR"].iter().find_map(|name| {
            std::env::var(name)
                .ok()
                .filter(|editor| !editor.trim().is_empty())
        });
        let mut words = editor.as_deref().unwrap_or("vi").split_whitespace();
        let program = words.next().unwrap_or_default();
        if !Command::new(program)
            .args(words)
            .arg(file.path())
            .status()
            .map_err(|error| format!("{program}: {error}"))?
            .success()
        {
            return Err(format!("{program} failed, so nothing was run").into());
        }
        self.run(&Script {
            name: String::new(),
            text: std::fs::read_to_string(&file)?.trim_end().to_owned(),
        });
        Ok(())
    }
}

fn usage(name: &str) -> String {
    match COMMANDS.iter().find(|(known, ..)| *known == name) {
        Some((name, argument, help)) => {
            format!("write .{name} {argument} ({})", help.to_lowercase())
        }
        None => format!("unknown command \".{name}\"; .help lists them"),
    }
}
