//! The `mrsql` program: runs scripts, or a REPL, in a `Session`.
//!
//! [`args`] reads the command line and [`setup`] makes a session of it. [`batch`] or [`repl`] then
//! feeds it SQL. Results go to [`output`], errors to [`diagnostics`], and counters to [`progress`]
//! and [`report`].

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod allocator;
mod args;
mod batch;
mod diagnostics;
mod output;
mod paths;
mod progress;
mod repl;
mod report;
mod script;
mod setup;
mod signals;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use mrsql_executor::cluster;

use args::Args;
use diagnostics::Failure;
use script::Script;

fn main() -> ExitCode {
    // A panic reaches the user as the error of its statement.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => ExitCode::from(failure.status),
    }
}

fn run() -> Result<(), Failure> {
    let (args, scripts) = Args::read();
    if args.task {
        return Ok(cluster::serve_task(allocator::suit)?);
    }
    if args.completions.is_some() || args.man {
        return Ok(args.print_reference()?);
    }
    let session = setup::session(&args).map_err(Failure::of_usage)?;
    if args.names_scripts() {
        batch::run(session, &args, &scripts?)
    } else if io::stdin().is_terminal() {
        Ok(repl::run(session, &args)?)
    } else {
        batch::run(session, &args, &[Script::read("-")?])
    }
}
