//! A file that a program writes itself, with the same promise as a statement's.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};

use super::{Staging, stage_for};
use crate::StagedFile;

/// Its path keeps the old contents until [`OutputFile::publish`], and for good if that is never called.
pub struct OutputFile {
    path: PathBuf,
    file: StagedFile,
    staging: Box<dyn Staging>,
}

const STAGED: &str = "0.tmp";

impl OutputFile {
    pub fn new(path: &Path) -> Result<OutputFile> {
        let staging = stage_for(path, &std::env::temp_dir())?;
        Ok(OutputFile {
            path: path.to_owned(),
            file: StagedFile::create(&staging.folder().join(STAGED)).map_err(Error::io(path))?,
            staging,
        })
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn publish(self) -> Result<()> {
        let staged = self.staging.folder().join(STAGED);
        self.file
            .finish()
            .and_then(|()| self.staging.publish_file(&staged))
            .map_err(Error::io(&self.path))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
