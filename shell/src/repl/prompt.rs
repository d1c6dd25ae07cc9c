//! Reads entries from the terminal, and keeps their history.

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use mrsql_executor::{Error, Result, Session};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::assistant::Assistant;
use super::shell::Shell;
use crate::args::Args;
use crate::output::Printer;
use crate::paths::state_folder;
use crate::setup;
use crate::signals::{self, CtrlC};

const HISTORY_ENTRIES: usize = 10_000;

pub fn run(mut session: Session, args: &Args) -> Result<()> {
    setup::connect(&mut session, args)?;
    let interrupt = session.interrupt();
    signals::watch(interrupt.clone(), CtrlC::StopsStatement)?;
    let printer = Printer::new(args.format, args.output.as_deref())?;
    let session = Rc::new(RefCell::new(session));
    let mut editor = editor(Assistant::new(session.clone())).map_err(terminal_error)?;
    let mut shell = Shell::new(session, printer);
    // The shell is of use without a history too, so errors about that are passed over.
    let history = history_file();
    if let Some(file) = &history {
        let _ = editor.load_history(file);
    }

    let version = env!("CARGO_PKG_VERSION");
    println!("mrsql {version}. End a statement with ; and type .help for help.");
    while !shell.has_quit {
        let entry = match editor.readline("mrsql> ") {
            Ok(entry) if !entry.trim().is_empty() => entry,
            Ok(_) | Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(terminal_error(error)),
        };
        let _ = editor.add_history_entry(entry.trim());
        if let Some(file) = &history {
            let _ = editor.append_history(file);
        }
        shell.enter(entry);
        interrupt.clear();
    }
    shell.finish()
}

fn editor(assistant: Assistant) -> rustyline::Result<Editor<Assistant, FileHistory>> {
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .max_history_size(HISTORY_ENTRIES)?
        .build();
    let mut editor = Editor::with_config(config)?;
    editor.set_helper(Some(assistant));
    Ok(editor)
}

fn history_file() -> Option<PathBuf> {
    let folder = state_folder()?;
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

fn terminal_error(error: ReadlineError) -> Error {
    Error::io("the terminal")(io::Error::other(error))
}
