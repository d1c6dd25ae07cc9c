//! The `mrsql` program: runs scripts, or a REPL, in a [`Session`].

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod allocator;
mod args;
mod diagnostics;
mod output;
mod progress;
mod repl;
mod report;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use mrsql_executor::{Error, ErrorKind, Result, Session, cluster};

use args::{Args, Script};
use output::Printer;
use progress::Progress;
use report::Report;

const WRONG_USAGE: u8 = 2;
const INTERRUPTED: i32 = 130;

fn main() -> ExitCode {
    let (args, scripts) = Args::read();
    // A panic reaches the user as the error of its statement.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let outcome = match args.session() {
        _ if args.task => cluster::serve_task(allocator::suit).map_err(|error| fail(&error, None)),
        _ if args.completions.is_some() || args.man => {
            args.print_reference().map_err(|error| fail(&error, None))
        }
        Ok(session) if scripts.is_empty() && io::stdin().is_terminal() => {
            repl::run(session, &args).map_err(|error| fail(&error, None))
        }
        Ok(session) => run_batch(session, &args, scripts),
        Err(error) => Err(fail(&error, None).min(WRONG_USAGE)),
    };
    ExitCode::from(outcome.err().unwrap_or(0))
}

/// Tells the user, and gives the exit status. A reader that has seen enough is no failure.
fn fail(error: &Error, script: Option<&Script>) -> u8 {
    if matches!(error.kind(), ErrorKind::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    diagnostics::print(error, script);
    error.exit_status()
}

/// Where mrsql keeps what it remembers between runs.
fn state_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_STATE_HOME").filter(|folder| !folder.is_empty());
    Some(
        named
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?
            .join("mrsql"),
    )
}

/// Runs of the same files, from the same folder and with the same variables, share their receipts.
fn receipts_file(args: &Args) -> Option<PathBuf> {
    let (mut hasher, mut variables) = (
        DefaultHasher::new(),
        [&args.var[..], &args.hiveconf].concat(),
    );
    variables.sort();
    let files: Vec<_> = args
        .script
        .iter()
        .map(|file| std::fs::canonicalize(file).ok())
        .collect();
    (
        std::env::current_dir().ok(),
        files,
        variables,
        &args.warehouse,
    )
        .hash(&mut hasher);
    Some(
        state_folder()
            .unwrap_or_else(std::env::temp_dir)
            .join(format!("receipts/{:016x}.jsonl", hasher.finish())),
    )
    .filter(|_| !args.script.is_empty())
}

fn run_batch(
    mut session: Session,
    args: &Args,
    scripts: Vec<Result<Script>>,
) -> std::result::Result<(), u8> {
    let scripts = if scripts.is_empty() {
        vec![Script::read("-")]
    } else {
        scripts
    };
    let unplaced = |error| fail(&error, None);
    let scripts = scripts
        .into_iter()
        .collect::<Result<Vec<_>>>()
        .map_err(unplaced)?;
    args.connect(&mut session).map_err(unplaced)?;
    let interrupt = session.interrupt();
    // A statement stops within moments, unless it is waiting on a pipe. Ending it there is as safe as a kill.
    let _ = ctrlc::set_handler(move || {
        interrupt.raise();
        std::thread::sleep(Duration::from_secs(2));
        std::process::exit(INTERRUPTED);
    });
    if let Some(file) = receipts_file(args).filter(|_| !args.check) {
        session.keep_receipts(file, args.resume).map_err(unplaced)?;
    }
    if !args.report.is_empty() {
        session.keep_reports();
    }
    let mut printer = Printer::new(args.format, args.output.as_deref().filter(|_| !args.check))
        .map_err(unplaced)?;
    let reports = args
        .report
        .iter()
        .map(|path| Report::open(path))
        .collect::<Result<Vec<_>>>()
        .map_err(unplaced)?;
    let progress = Progress::watch(session.monitor());
    let mut run = |script: &Script| {
        if args.check {
            let statuses: Vec<u8> = session
                .check(&script.text)
                .iter()
                .map(|fault| fail(fault, Some(script)))
                .collect();
            return statuses.first().map_or(Ok(()), |status| Err(*status));
        }
        let outcome = session.run(&script.text, |rows| {
            progress.hidden(|| printer.print(&rows))
        });
        outcome.map_err(|error| progress.hidden(|| fail(&error, Some(script))))
    };
    let outcome = scripts.iter().try_for_each(&mut run).and_then(|()| {
        let listed = if args.check {
            session
                .planned_writes()
                .and_then(|writes| printer.print(&writes))
        } else {
            Ok(())
        };
        listed.and_then(|()| printer.finish()).map_err(unplaced)
    });
    drop(progress);
    let reported = reports
        .into_iter()
        .try_for_each(|report| report.write(&session.monitor().statements()))
        .map_err(unplaced);
    session.abandon();
    outcome.and(reported)
}
