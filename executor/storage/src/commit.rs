//! Staging: output is written under hidden names, and published when it is complete.

use std::io;
use std::path::{Path, PathBuf};

use mrsql_base::Result;

use super::local_commit::LocalStaging;
use super::remote_commit::RemoteStaging;

/// The new contents of one folder.
pub struct Change {
    /// Below the target, or empty for the target itself.
    pub folder: PathBuf,
    /// Each file's path below the folder, and where it is staged.
    pub files: Vec<(PathBuf, PathBuf)>,
    /// Whether the files that are there now stay.
    pub keeps_files: bool,
}

/// One writer's hold on a target. Dropping it removes all that was not published.
pub trait Staging: Send + Sync {
    fn target(&self) -> &Path;

    /// Where files are staged.
    fn folder(&self) -> &Path;

    /// What the name of a part file must end with, before its extension.
    fn part_suffix(&self) -> String {
        String::new()
    }

    /// Removes what an earlier attempt staged, if that cannot wait.
    fn clear(&self) -> io::Result<()> {
        Ok(())
    }

    fn publish_file(&self, staged: &Path) -> io::Result<()>;

    /// Makes all the changes, or none. `proceed` is asked before each step, and stops the commit by failing.
    fn publish_folders(&self, changes: &[Change], proceed: &dyn Fn() -> Result<()>) -> Result<()>;
}

/// Takes hold of a target, and puts right whatever a killed writer left there.
pub fn stage_for(path: &Path, temp_dir: &Path) -> Result<Box<dyn Staging>> {
    Ok(match crate::url(path) {
        Some(url) => Box::new(RemoteStaging::new(url)?),
        None => Box::new(LocalStaging::new(path, temp_dir)?),
    })
}

/// The name of the hidden folder beside a target.
pub(super) fn staging_name(target: &Path) -> String {
    let name = target.file_name().unwrap_or_default();
    let start: String = name.to_string_lossy().chars().take(60).collect();
    format!(
        ".{start}.{:08x}.staging",
        crc32fast::hash(name.as_encoded_bytes())
    )
}
