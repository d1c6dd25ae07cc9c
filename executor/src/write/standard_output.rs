//! `COPY ... TO '-'`. The rows are staged first, so that a statement that fails prints nothing.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use mrsql_base::{Error, Result};
use mrsql_storage::{Change, Staging};
use tempfile::TempDir;

const NAME: &str = "standard output";

/// `/dev/stdout` counts too: to open it anew would empty a file that the output is being added to.
pub fn is_standard_output(path: &str) -> bool {
    matches!(path, "-" | "/dev/stdout")
}

/// Publishes a file by printing it.
pub struct StandardOutput {
    folder: TempDir,
}

impl StandardOutput {
    pub fn new(temp_dir: &Path) -> Result<StandardOutput> {
        let folder = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir_in(temp_dir)
            .map_err(Error::io(temp_dir))?;
        Ok(StandardOutput { folder })
    }
}

impl Staging for StandardOutput {
    fn target(&self) -> &Path {
        Path::new(NAME)
    }

    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn publish_file(&self, staged: &Path) -> Result<()> {
        let mut file = File::open(staged).map_err(Error::io(staged))?;
        let mut out = io::stdout().lock();
        io::copy(&mut file, &mut out).map_err(Error::io(NAME))?;
        out.flush().map_err(Error::io(NAME))
    }

    fn publish(&self, _change: &Change, _proceed: &dyn Fn() -> Result<()>) -> Result<()> {
        Err(Error::sql("standard output cannot hold a folder"))
    }
}
