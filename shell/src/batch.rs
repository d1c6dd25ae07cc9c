//! Runs or checks scripts, one after the other, up to the first error.

use mrsql_executor::{Result, Session};

use crate::args::Args;
use crate::diagnostics::Failure;
use crate::output::Printer;
use crate::paths::state_folder;
use crate::progress::Progress;
use crate::report::Report;
use crate::script::Script;
use crate::setup;
use crate::signals::{self, CtrlC};

type Outcome = std::result::Result<(), Failure>;

pub fn run(mut session: Session, args: &Args, scripts: &[Script]) -> Outcome {
    setup::connect(&mut session, args)?;
    signals::watch(session.interrupt(), CtrlC::EndsProcess)?;
    if !args.script.is_empty() && !args.check {
        keep_receipts(&mut session, args)?;
    }
    // Output files are opened first, so that a bad path stops the run before it writes anything.
    let output = if args.check {
        None
    } else {
        args.output.as_deref()
    };
    let printer = Printer::new(args.format, output)?;
    let mut reports = vec![];
    for path in &args.report {
        session.keep_reports();
        reports.push(Report::open(path)?);
    }

    let outcome = if args.check {
        check_scripts(&mut session, scripts, printer)
    } else {
        run_scripts(&mut session, scripts, printer)
    };
    let reported = write_reports(&session, reports);
    session.abandon();
    outcome.and(reported)
}

fn run_scripts(session: &mut Session, scripts: &[Script], mut printer: Printer) -> Outcome {
    let progress = Progress::watch(session.monitor());
    for script in scripts {
        let print = |rows| progress.hidden(|| printer.print(&rows));
        if let Err(error) = session.run(&script.text, print) {
            return Err(progress.hidden(|| Failure::in_script(&error, script)));
        }
    }
    Ok(printer.finish()?)
}

/// Shows all the faults of the first script that has any, or else what the scripts would write.
fn check_scripts(session: &mut Session, scripts: &[Script], mut printer: Printer) -> Outcome {
    for script in scripts {
        let mut first_failure = None;
        for fault in session.check(&script.text) {
            first_failure.get_or_insert(Failure::in_script(&fault, script));
        }
        if let Some(failure) = first_failure {
            return Err(failure);
        }
    }
    Ok(printer.print(&session.planned_writes()?)?)
}

fn write_reports(session: &Session, reports: Vec<Report>) -> Outcome {
    for report in reports {
        report.write(&session.monitor().statements())?;
    }
    Ok(())
}

fn keep_receipts(session: &mut Session, args: &Args) -> Result<()> {
    let folder = state_folder().unwrap_or_else(std::env::temp_dir);
    let folder = folder.join("receipts");
    let job = job_name(args);
    if args.resume {
        return session.resume(&folder, &job);
    }
    session.keep_receipts(&folder, &job);
    Ok(())
}

/// Runs of the same files, from the same folder and with the same variables, are one job.
fn job_name(args: &Args) -> String {
    let resolved = |path: &str| {
        let path = std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
        path.to_string_lossy().into_owned()
    };
    let files: Vec<String> = args.script.iter().map(|file| resolved(file)).collect();
    let mut variables = [&args.var[..], &args.hiveconf].concat();
    variables.sort();
    let warehouse = args.warehouse.as_ref().map(|path| path.to_string_lossy());
    serde_json::json!([resolved("."), files, variables, warehouse]).to_string()
}
