//! Where writers and readers come in: picks the way of publishing that suits a path.

use std::path::Path;

use mrsql_base::{Error, Result};

use crate::local::{self, LocalStaging, StreamStaging};
use crate::location::url;
use crate::remote::RemoteStaging;
use crate::staging::Staging;

/// Takes hold of a target, and puts right whatever a killed writer left there.
///
/// `temp_dir` is used only for a device or a pipe, which has no folder to stage in.
pub fn stage_for(path: &Path, temp_dir: &Path) -> Result<Box<dyn Staging>> {
    if let Some(url) = url(path) {
        return Ok(Box::new(RemoteStaging::new(url)?));
    }
    if local::is_stream(path) {
        return Ok(Box::new(StreamStaging::new(path, temp_dir)?));
    }
    Ok(Box::new(LocalStaging::new(path)?))
}

/// Prepares a file, a folder or a glob for reading: waits for a commit that is under way, and undoes a killed one.
///
/// It does nothing without write access. Nor does it for a remote path, whose listing skips what a commit left.
pub fn recover(path: &Path) -> Result<()> {
    if url(path).is_some() {
        return Ok(());
    }
    local::recover_around(path).map_err(Error::io(path))
}
