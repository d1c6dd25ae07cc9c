//! Where some rows came from, so that `--resume` can tell whether they would be the same again.
//!
//! A [`Provenance`] follows rows through temporary tables. After `CREATE TEMP TABLE m AS FROM
//! 'pay.csv'`, a statement that reads `m` depends on that version of `pay.csv`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A moment in a run: the number of writes that it has made or skipped so far.
pub type Moment = usize;

/// A file at one time. Size and modification time tell its versions apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileVersion {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub size: u64,
    /// In microseconds since 1970.
    pub modified: i64,
}

impl FileVersion {
    pub fn of(file: &DataFile) -> FileVersion {
        let path = mrsql_storage::canonical(&file.name);
        FileVersion {
            path: path.unwrap_or_else(|| PathBuf::from(&file.name)),
            size: file.size,
            modified: file.modified,
        }
    }

    /// The version that is at a resolved path now, if there is a file.
    pub fn at(path: &Path) -> Result<Option<FileVersion>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match DataFile::at(path) {
            Ok(file) => Ok(Some(FileVersion {
                path: path.to_owned(),
                size: file.size,
                modified: file.modified,
            })),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
            Err(error) => Err(Error::io(path)(error)),
        }
    }

    pub fn is_in_place(&self) -> Result<bool> {
        Ok(FileVersion::at(&self.path)?.as_ref() == Some(self))
    }
}

/// All that some rows depend on.
#[derive(Clone, Default)]
pub struct Provenance {
    /// Each file, with the moment at which it was first read.
    pub files: BTreeMap<FileVersion, Moment>,
    /// Everything else, as text that changes when it does: SQL, definitions and settings.
    facts: BTreeSet<String>,
    /// Whether the rows could differ although all of that is the same, as with `random()`.
    pub varies: bool,
}

impl Provenance {
    pub fn add_file(&mut self, file: FileVersion, read_at: Moment) {
        let earliest = self.files.entry(file).or_insert(read_at);
        *earliest = read_at.min(*earliest);
    }

    pub fn add_fact(&mut self, fact: String) {
        self.facts.insert(fact);
    }

    /// Depends on all that `other` depends on. Its facts count as one, so that a table that is
    /// filled by many statements does not carry all their text.
    pub fn inherit(&mut self, other: &Provenance) {
        for (file, read_at) in &other.files {
            self.add_file(file.clone(), *read_at);
        }
        self.add_fact(other.digest_of_facts());
        self.varies |= other.varies;
    }

    pub fn digest_of_facts(&self) -> String {
        digest(&serde_json::json!(self.facts).to_string())
    }
}

/// A short name for a text, which is the same in every release.
pub fn digest(text: &str) -> String {
    const BYTES_KEPT: usize = 16;
    let hash = Sha256::digest(text);
    let digits = hash[..BYTES_KEPT].iter().map(|byte| format!("{byte:02x}"));
    digits.collect()
}
