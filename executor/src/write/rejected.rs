//! A run's copy of the records that it has set aside.
//!
//! Several statements may name one rejects file, and each adds to what the others wrote. The file
//! may be in any format, so it is written anew from this copy each time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use mrsql_base::locked;
use mrsql_base::report::Reject;
use serde::{Deserialize, Serialize};

/// A record, and the version of the file that it came from.
#[derive(Serialize, Deserialize)]
pub struct Rejected {
    pub reject: Reject,
    /// When that file was last modified, if that is known.
    pub modified: Option<i64>,
}

/// The records in each rejects file of the run.
#[derive(Default)]
pub struct Rejects {
    by_file: Mutex<HashMap<PathBuf, File>>,
}

impl Rejects {
    /// The records that the run has written to a rejects file so far.
    pub fn written_to(
        &self,
        path: &Path,
    ) -> io::Result<impl Iterator<Item = io::Result<Rejected>> + use<>> {
        let copy = locked(&self.by_file).get(path).map(File::try_clone);
        let mut copy = copy.transpose()?;
        if let Some(file) = &mut copy {
            file.rewind()?;
        }
        let records =
            |file| serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter();
        Ok(copy.into_iter().flat_map(records).map(|record| Ok(record?)))
    }

    /// Notes that a rejects file now holds these records.
    pub fn replace(&self, path: &Path, records: RejectSpool) -> io::Result<()> {
        let file = records.0.into_inner()?;
        locked(&self.by_file).insert(path.to_owned(), file);
        Ok(())
    }
}

/// Records on their way into a temporary file.
pub struct RejectSpool(BufWriter<File>);

impl RejectSpool {
    pub fn new(temp_dir: &Path) -> io::Result<RejectSpool> {
        let file = tempfile::tempfile_in(temp_dir)?;
        Ok(RejectSpool(BufWriter::new(file)))
    }

    pub fn add(&mut self, reject: &Rejected) -> io::Result<()> {
        Ok(serde_json::to_writer(&mut self.0, reject)?)
    }
}
