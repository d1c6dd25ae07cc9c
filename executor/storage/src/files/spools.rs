//! Copies of the inputs that can be read only once.
//!
//! A statement reads its input at least twice, for a sample and for the rows, and may have to start again. So a pipe
//! is first copied to a temporary file that has no name, and the session keeps that for its later statements too.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::sync::Mutex;

use mrsql_base::{Context, Error, Result, locked};

use super::data_file::DataFile;

/// The path that stands for standard input.
pub(super) const STANDARD_INPUT: &str = "-";

/// An interrupt is looked for each time so much has been copied.
const STEP_BYTES: u64 = 1 << 20;

/// Standard input and the named pipes that a session has read, by path.
#[derive(Default)]
pub struct Spools(Mutex<HashMap<String, DataFile>>);

impl Spools {
    /// All that comes through the pipe at this path.
    pub(super) fn copy_of(&self, path: &str, context: &Context) -> Result<DataFile> {
        if let Some(known) = locked(&self.0).get(path) {
            return Ok(known.clone());
        }
        let file = if path == STANDARD_INPUT {
            spool("standard input", io::stdin(), context)?
        } else {
            spool(path, File::open(path).map_err(Error::io(path))?, context)?
        };
        locked(&self.0).insert(path.to_owned(), file.clone());
        Ok(file)
    }
}

fn spool(name: &str, mut pipe: impl Read, context: &Context) -> Result<DataFile> {
    let folder = &context.settings.temp_dir;
    let mut copy = tempfile::tempfile_in(folder).map_err(Error::io(folder))?;
    let mut size = 0;
    loop {
        let mut step = pipe.by_ref().take(STEP_BYTES);
        let copied = io::copy(&mut step, &mut copy).map_err(Error::io(name))?;
        if copied == 0 {
            return Ok(DataFile::spooled(name, copy, size, context.clock.now));
        }
        size += copied;
        context.interrupt.check()?;
    }
}
