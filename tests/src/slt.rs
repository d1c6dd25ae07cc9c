//! Runs every `.slt` file of `tests/slt` under each of the settings, and on a simulated cluster.
//!
//! The folder is listed when the test runs, so a new file needs no other change. `SLT=joins` runs only the files
//! whose names contain that text.

use std::fs;
use std::path::{Path, PathBuf};

use mrsql_executor::{Error, Session};
use sqllogictest::{DB, DBOutput, DefaultColumnType, Runner};

use crate::scratch::{SETTINGS, project, session};
use crate::simulated_cluster;

/// A session, as `sqllogictest` drives it.
struct Database(Session);

impl DB for Database {
    type Error = Error;
    type ColumnType = DefaultColumnType;

    fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>, Error> {
        let mut output = DBOutput::StatementComplete(0);
        self.0.run(sql, |result| {
            let mut rows = Vec::new();
            for row in result.cells(0..result.len())? {
                rows.push(row.into_iter().map(spell_cell).collect());
            }
            let types = vec![DefaultColumnType::Any; result.columns().len()];
            output = DBOutput::Rows { types, rows };
            Ok(())
        })?;
        Ok(output)
    }
}

/// A cell as `.slt` files spell it.
fn spell_cell(cell: Option<String>) -> String {
    match cell {
        None => "NULL".to_owned(),
        Some(text) if text.is_empty() => "(empty)".to_owned(),
        Some(text) => text,
    }
}

/// The files to run, in the order of their names.
fn slt_files() -> Vec<PathBuf> {
    let name_filter = std::env::var("SLT").unwrap_or_default();
    let mut files = Vec::new();
    for entry in fs::read_dir(project("tests/slt")).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        // A part runs where another file includes it.
        if name.ends_with(".slt.part") {
            continue;
        }
        assert!(name.ends_with(".slt"), "tests/slt/{name} would never run");
        if name.contains(&name_filter) {
            files.push(entry.path());
        }
    }
    assert!(!files.is_empty(), "no .slt file matches {name_filter:?}");
    files.sort();
    files
}

/// Runs one file under each of these settings in turn, and describes the first wrong record.
fn run_file(
    file: &Path,
    connect: fn(&str) -> Session,
    all_settings: &[&str],
) -> Result<(), String> {
    for settings in all_settings {
        let mut runner = Runner::new(|| async { Ok(Database(connect(settings))) });
        if let Err(error) = runner.run_file(file) {
            return Err(format!("with {settings}\n{}", error.display(false)));
        }
    }
    Ok(())
}

/// Runs the files side by side, and reports each one that fails.
fn run_all_files(connect: fn(&str) -> Session, all_settings: &[&str]) {
    let mut failures = Vec::new();
    std::thread::scope(|scope| {
        let mut runs = Vec::new();
        for file in slt_files() {
            runs.push(scope.spawn(move || run_file(&file, connect, all_settings)));
        }
        for run in runs {
            if let Err(failure) = run.join().unwrap() {
                failures.push(failure);
            }
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_file_passes_on_one_machine() {
    run_all_files(session, &SETTINGS);
}

#[test]
fn every_file_passes_on_a_simulated_cluster() {
    // These are the settings that cut tiny inputs into several tasks.
    run_all_files(simulated_cluster::session, &SETTINGS[1..3]);
}
