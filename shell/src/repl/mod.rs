//! The interactive shell.

mod commands;
mod editing;

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::Instant;

use mrsql_executor::{Error, Result, Session};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::args::{Args, Script};
use crate::diagnostics;
use crate::output::Printer;
use crate::progress::Progress;
use editing::Assistant;

struct Shell {
    /// Completion asks it for names while a line is being typed.
    session: Rc<RefCell<Session>>,
    printer: Printer,
    progress: Progress,
    is_timed: bool,
    /// What `.edit` starts from.
    last_statement: String,
    has_quit: bool,
}

fn terminal_error(error: ReadlineError) -> Error {
    Error::io("the terminal")(io::Error::other(error))
}

pub fn run(mut session: Session, args: &Args) -> Result<()> {
    args.connect(&mut session)?;
    let (interrupt, handler, progress) = (
        session.interrupt(),
        session.interrupt(),
        Progress::watch(session.monitor()),
    );
    let _ = ctrlc::set_handler(move || handler.raise());
    let (session, printer) = (
        Rc::new(RefCell::new(session)),
        Printer::new(args.format, args.output.as_deref())?,
    );
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .max_history_size(10_000)
        .map_err(terminal_error)?
        .build();
    let mut editor: Editor<Assistant, FileHistory> =
        Editor::with_config(config).map_err(terminal_error)?;
    editor.set_helper(Some(Assistant::new(session.clone())));
    let history = crate::state_folder()
        .filter(|folder| std::fs::create_dir_all(folder).is_ok())
        .map(|folder| folder.join("history"));
    // The shell is of use without a history too.
    history
        .iter()
        .for_each(|file| drop(editor.load_history(file)));
    let mut shell = Shell {
        session,
        printer,
        progress,
        is_timed: false,
        last_statement: String::new(),
        has_quit: false,
    };
    println!(
        "mrsql {}. End a statement with ; and type .help for help.",
        env!("CARGO_PKG_VERSION")
    );
    while !shell.has_quit {
        let entry = match editor.readline("mrsql> ") {
            Ok(entry) if !entry.trim().is_empty() => entry,
            Ok(_) | Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(terminal_error(error)),
        };
        let _ = editor.add_history_entry(entry.trim());
        history
            .iter()
            .for_each(|file| drop(editor.append_history(file)));
        match editing::command_in(&entry) {
            Some(command) => shell.command(command).unwrap_or_else(|problem| {
                eprintln!("error: {}", crate::output::escaped(&problem.to_string()))
            }),
            None => shell.run(&Script {
                name: String::new(),
                text: entry,
            }),
        }
        interrupt.clear();
    }
    shell.printer.finish()
}

impl Shell {
    fn run(&mut self, script: &Script) {
        let began = Instant::now();
        if script.name.is_empty() {
            self.last_statement.clone_from(&script.text);
        }
        let outcome = self.session.borrow_mut().run(&script.text, |rows| {
            self.progress.hidden(|| self.printer.print(&rows))
        });
        self.progress.hidden(|| match outcome {
            Err(error) => diagnostics::print(&error, Some(script)),
            Ok(()) if self.is_timed => eprintln!("{:.3} s", began.elapsed().as_secs_f64()),
            Ok(()) => {}
        });
    }
}
