//! The file in which a script's receipts are kept: one JSON record to a line, only ever added to.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use serde::{Deserialize, Serialize};

use super::receipt::{Receipt, StepId};
use crate::provenance::FileVersion;

/// A line of the log.
#[derive(Serialize, Deserialize)]
pub enum Record {
    /// A commit is about to begin.
    Begun(Receipt),
    /// The commit that was last begun has happened, and added these files.
    Committed(Vec<FileVersion>),
    /// A variable got its value from a query.
    Variable { step: StepId, value: String },
}

/// An open log. Its file is made when the first record is added.
pub struct Log {
    path: PathBuf,
    file: Option<File>,
    /// Whether the run was asked to resume, and so must not go on without receipts.
    is_required: bool,
}

impl Log {
    /// Starts a log anew.
    pub fn start(path: &Path) -> Log {
        // Most often there is no old log. One that cannot be removed cannot be added to either.
        let _ = fs::remove_file(path);
        Log {
            path: path.to_owned(),
            file: None,
            is_required: false,
        }
    }

    /// Goes on with a log, and gives what it holds.
    pub fn resume(path: &Path) -> Result<(Log, Vec<Record>)> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => vec![],
            read => read.map_err(Error::io(path))?,
        };
        let mut records = vec![];
        for line in bytes.split(|byte| *byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(record) => records.push(record),
                // A line that a kill cut short was for a commit that never began.
                Err(error) if !error.is_data() => {}
                Err(_) => return Err(unreadable(path)),
            }
        }
        let log = Log {
            path: path.to_owned(),
            file: None,
            is_required: true,
        };
        Ok((log, records))
    }

    /// Adds a record that must outlast a power cut.
    ///
    /// A script still runs where no log can be made, as in a container without a home folder.
    pub fn add(&mut self, record: &Record) -> Result<()> {
        let outcome = self.append(record).and_then(File::sync_data);
        if self.file.is_none() && !self.is_required {
            return Ok(());
        }
        outcome.map_err(Error::io(&self.path))
    }

    /// Adds a record that can be worked out again if it is lost.
    pub fn add_if_possible(&mut self, record: &Record) {
        let _ = self.append(record);
    }

    fn append(&mut self, record: &Record) -> io::Result<&File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => create_private(&self.path)?,
        };
        let file = self.file.insert(file);
        // The line break comes first, to end a line that a kill cut short.
        let line = format!("\n{}", serde_json::to_string(record)?);
        file.write_all(line.as_bytes())?;
        Ok(file)
    }
}

/// Receipts name the user's files and hold values of variables, so only the user may read them.
fn create_private(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
    }
    File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
}

fn unreadable(path: &Path) -> Error {
    Error::resources(format!(
        "{} holds receipts of another version of mrsql",
        path.display()
    ))
    .with_hint("finish the run with that version, or run without --resume")
}
