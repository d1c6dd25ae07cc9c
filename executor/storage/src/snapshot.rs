//! What a folder holds, as a writer sees it before deciding what to remove.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};

use crate::change::SeenFile;
use crate::local::{disk, recover_around};
use crate::location::url;
use crate::remote;
use crate::scope::is_registry;
use crate::stamp::Stamp;

/// All that is below a folder, however deep, and hidden or not. Only mrsql's own records of commits are left out.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// In the order of their paths.
    pub files: Vec<SeenFile>,
    /// Below the listed folder, in order.
    pub folders: Vec<PathBuf>,
}

impl Snapshot {
    /// Lists a folder. One that is not there is empty.
    pub fn of(folder: &Path) -> Result<Snapshot> {
        let listed = match url(folder) {
            Some(url) => Snapshot::of_remote(url),
            None => Snapshot::of_local(folder),
        };
        let mut snapshot = listed.map_err(Error::io(folder))?;
        snapshot.files.sort_by(|a, b| a.path.cmp(&b.path));
        snapshot.folders.sort();
        Ok(snapshot)
    }

    fn of_local(folder: &Path) -> io::Result<Snapshot> {
        recover_around(folder)?;
        let mut snapshot = Snapshot::default();
        snapshot.add_local(folder, Path::new(""))?;
        Ok(snapshot)
    }

    /// Adds what the folder `top/below` holds. A link to a folder is followed, as it is by readers.
    fn add_local(&mut self, top: &Path, below: &Path) -> io::Result<()> {
        for name in disk::names_in(&top.join(below))? {
            if is_registry(&name) {
                continue;
            }
            let path = below.join(name);
            let full_path = top.join(&path);
            // Another program may have removed it since the folder was read.
            let Some(metadata) = disk::metadata(&full_path)? else {
                continue;
            };
            if metadata.is_dir() || (metadata.is_symlink() && full_path.is_dir()) {
                self.add_local(top, &path)?;
                self.folders.push(path);
            } else {
                let stamp = Stamp::local(&metadata);
                self.files.push(SeenFile { path, stamp });
            }
        }
        Ok(())
    }

    fn of_remote(folder: &str) -> io::Result<Snapshot> {
        let folder = folder.trim_end_matches('/');
        let mut files = vec![];
        let mut folders = BTreeSet::new();
        for file in remote::committed_files(folder)? {
            let path = PathBuf::from(&file.url[folder.len() + 1..]);
            let above = path.ancestors().skip(1);
            folders.extend(above.map(Path::to_owned));
            let stamp = file.stamp();
            files.push(SeenFile { path, stamp });
        }
        folders.remove(Path::new(""));
        let folders = folders.into_iter().collect();
        Ok(Snapshot { files, folders })
    }
}
