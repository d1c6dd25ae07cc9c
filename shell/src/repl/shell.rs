//! Runs what was entered: SQL, or a command.

use std::cell::RefCell;
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;
use std::time::Instant;

use mrsql_executor::{Session, reference};

use super::commands::{command_in, overview, usage};
use super::completion::table_names;
use crate::diagnostics;
use crate::output::{Format, Printer, escaped};
use crate::progress::Progress;
use crate::script::Script;

type Outcome = Result<(), Box<dyn Error>>;

pub struct Shell {
    /// Completion asks it for names while a line is being typed.
    session: Rc<RefCell<Session>>,
    printer: Printer,
    progress: Progress,
    is_timed: bool,
    /// What `.edit` starts from.
    last_statement: String,
    pub has_quit: bool,
}

impl Shell {
    pub fn new(session: Rc<RefCell<Session>>, printer: Printer) -> Shell {
        let progress = Progress::watch(session.borrow().monitor());
        Shell {
            session,
            printer,
            progress,
            is_timed: false,
            last_statement: String::new(),
            has_quit: false,
        }
    }

    /// Runs an entry, and tells the user if it fails.
    pub fn enter(&mut self, entry: String) {
        let Some(command) = command_in(&entry) else {
            return self.run_typed(entry);
        };
        if let Err(problem) = self.command(command) {
            eprintln!("error: {}", escaped(&problem.to_string()));
        }
    }

    /// Publishes the file of `.output`, if there is one.
    pub fn finish(mut self) -> mrsql_executor::Result<()> {
        self.printer.finish()
    }

    fn run_typed(&mut self, sql: String) {
        self.last_statement.clone_from(&sql);
        self.run(&Script::unnamed(sql));
    }

    fn run(&mut self, script: &Script) {
        let began = Instant::now();
        let print = |rows| self.progress.hidden(|| self.printer.print(&rows));
        let outcome = self.session.borrow_mut().run(&script.text, print);
        self.progress.hidden(|| match outcome {
            Err(error) => diagnostics::print(&error, Some(script)),
            Ok(()) if self.is_timed => eprintln!("{:.3} s", began.elapsed().as_secs_f64()),
            Ok(()) => {}
        });
    }

    fn command(&mut self, line: &str) -> Outcome {
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let argument = argument.trim().trim_matches(['\'', '"']);
        match (name.to_lowercase().as_str(), argument) {
            ("help" | "h", "") => println!("{}", overview()),
            ("help" | "h", function) => print_function_help(function)?,
            ("tables", _) => {
                let tables = self.session.borrow_mut().query("SHOW TABLES")?;
                self.printer.print(&tables)?;
            }
            ("schema", "") => {
                let tables = table_names(&mut self.session.borrow_mut())?;
                for table in tables {
                    self.print_schema(&table)?;
                }
            }
            ("schema", table) => self.print_schema(table)?,
            // Standard input is the terminal, and cannot be a script too.
            ("read", file) if !matches!(file, "" | "-") => self.run(&Script::read(file)?),
            ("mode", "") => {
                let format = format!("{:?}", self.printer.format);
                println!("{}", format.to_lowercase());
            }
            ("mode", format) => {
                self.printer.format = Format::named(format).ok_or_else(|| usage("mode"))?;
            }
            ("output", file) => self.redirect(file)?,
            ("timer", "on") => self.is_timed = true,
            ("timer", "off") => self.is_timed = false,
            ("edit", _) => self.edit()?,
            ("quit" | "exit" | "q", _) => self.has_quit = true,
            (name, _) => return Err(usage(name).into()),
        }
        Ok(())
    }

    /// Sends results to a file, or back to the terminal if none is named.
    fn redirect(&mut self, file: &str) -> Outcome {
        // A format that the user chose for the terminal is kept. Any other came with its destination.
        let is_chosen = !self.printer.writes_file() && self.printer.format != Format::Table;
        let format = is_chosen.then_some(self.printer.format);
        self.printer.finish()?;
        self.printer = match file {
            "" => Printer::new(format, None)?,
            file => Printer::new(format, Some(Path::new(file)))?,
        };
        Ok(())
    }

    fn print_schema(&mut self, table: &str) -> Outcome {
        println!("{}", escaped(table));
        let columns = self.session.borrow_mut().columns_of(table)?;
        let lengths = columns.iter().map(|column| column.name().chars().count());
        let width = lengths.max().unwrap_or(0);
        for column in &columns {
            let name = escaped(column.name());
            println!("  {name:width$}  {}", escaped(&column.ty().to_string()));
        }
        Ok(())
    }

    fn edit(&mut self) -> Outcome {
        let file = tempfile::Builder::new().suffix(".sql").tempfile()?;
        std::fs::write(&file, format!("{}\n", self.last_statement))?;
        let editor = preferred_editor();
        let mut words = editor.split_whitespace();
        let program = words.next().unwrap_or_default();
        let status = Command::new(program).args(words).arg(file.path()).status();
        let status = status.map_err(|error| format!("{program}: {error}"))?;
        if !status.success() {
            return Err(format!("{program} failed, so nothing was run").into());
        }
        let edited = std::fs::read_to_string(&file)?;
        self.run_typed(edited.trim_end().to_owned());
        Ok(())
    }
}

/// A program, perhaps with arguments.
fn preferred_editor() -> String {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(editor) = std::env::var(variable)
            && !editor.trim().is_empty()
        {
            return editor;
        }
    }
    "vi".to_owned()
}

fn print_function_help(name: &str) -> Outcome {
    let name = name.to_lowercase();
    let mut functions = reference::functions();
    let entry =
        functions.find(|entry| entry.name == name || entry.aliases.contains(&name.as_str()));
    let Some(entry) = entry else {
        return Err(format!("unknown function \"{name}\"; SHOW FUNCTIONS; lists them").into());
    };
    println!("{}\n\n{}\n", entry.signatures.join("\n"), entry.help);
    println!("  {} gives {}", entry.example, entry.result);
    Ok(())
}
