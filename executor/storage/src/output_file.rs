//! A file that a program writes itself, with the same promise as a statement's: it is old or new, and never half.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};

use crate::staged_file::StagedFile;
use crate::staging::Staging;
use crate::target::stage_for;

const STAGED_NAME: &str = "0.tmp";

/// Its path keeps the old contents until [`OutputFile::publish`], and for good if that is never called.
pub struct OutputFile {
    path: PathBuf,
    file: StagedFile,
    staging: Box<dyn Staging>,
}

impl OutputFile {
    /// Takes hold of the path, and starts an empty file for it.
    pub fn new(path: &Path) -> Result<OutputFile> {
        let staging = stage_for(path, &std::env::temp_dir())?;
        let staged = staging.folder().join(STAGED_NAME);
        let file = StagedFile::create(&staged).map_err(Error::io(path))?;
        Ok(OutputFile {
            path: path.to_owned(),
            file,
            staging,
        })
    }

    /// The path, for messages.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Puts what was written in the path's place.
    pub fn publish(self) -> Result<()> {
        self.file.finish().map_err(Error::io(&self.path))?;
        let staged = self.staging.folder().join(STAGED_NAME);
        self.staging.publish_file(&staged)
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
