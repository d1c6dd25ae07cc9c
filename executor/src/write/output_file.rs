//! A file that a program writes itself, with the same promise as a statement's.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Staging;
use crate::{Error, Result};

/// Its path keeps the old contents until [`OutputFile::publish`], and for good if that is never called.
pub struct OutputFile {
    path: PathBuf,
    staging: Staging,
    file: File,
}

const STAGED: &str = "0.tmp";

impl OutputFile {
    pub fn new(path: &Path) -> Result<OutputFile> {
        let staging = Staging::new(path, &std::env::temp_dir())?;
        Ok(OutputFile {
            path: path.to_owned(),
            file: File::create(staging.folder.join(STAGED)).map_err(Error::io(path))?,
            staging,
        })
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn publish(self) -> Result<()> {
        self.staging.publish_file(&self.staging.folder.join(STAGED)).map_err(Error::io(&self.path))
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
