//! Output to a device or a pipe, which can only be written to. It is staged whole, so that a failed query sends nothing.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mrsql_base::{Error, Result};

use super::disk;
use crate::abandon::{Abandon, tracked};
use crate::change::Change;
use crate::staging::Staging;

pub(crate) fn is_stream(path: &Path) -> bool {
    // `/dev/stdout` may lead to a regular file, which the shell has open and which must not be replaced.
    if path.starts_with("/dev") && !path.starts_with("/dev/shm") {
        return true;
    }
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

pub(crate) struct StreamStaging {
    target: PathBuf,
    folder: Arc<TemporaryFolder>,
}

struct TemporaryFolder(PathBuf);

impl Abandon for TemporaryFolder {
    fn abandon(&self) {
        let _ = disk::remove_all(&self.0);
    }
}

impl StreamStaging {
    pub(crate) fn new(target: &Path, temp_dir: &Path) -> Result<StreamStaging> {
        let name = format!(".mrsql-{:016x}.staging", fastrand::u64(..));
        let folder = temp_dir.join(name);
        disk::create_private_folder(&folder).map_err(Error::io(temp_dir))?;
        Ok(StreamStaging {
            target: target.to_owned(),
            folder: tracked(TemporaryFolder(folder)),
        })
    }

    fn send(&self, staged: &Path) -> io::Result<()> {
        let mut rows = File::open(staged)?;
        let mut stream = File::options().append(true).open(&self.target)?;
        io::copy(&mut rows, &mut stream)?;
        Ok(())
    }
}

impl Staging for StreamStaging {
    fn target(&self) -> &Path {
        &self.target
    }

    fn folder(&self) -> &Path {
        &self.folder.0
    }

    fn publish_file(&self, staged: &Path) -> Result<()> {
        self.send(staged).map_err(Error::io(&self.target))
    }

    fn publish(&self, _: &Change, _: &dyn Fn() -> Result<()>) -> Result<()> {
        Err(Error::io(&self.target)(io::ErrorKind::NotADirectory.into()))
    }
}

impl Drop for StreamStaging {
    fn drop(&mut self) {
        self.folder.abandon();
    }
}
