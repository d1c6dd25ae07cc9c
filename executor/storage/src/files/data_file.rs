//! One input file.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use mrsql_base::{Error, Result};
use serde::{Deserialize, Serialize};

use super::bytes::{Bytes, Handle};
use super::version::Version;
use crate::location::url;
use crate::remote::{self, Download, Found};

/// A file as it was when the statement began. What is appended to it later is not read.
#[derive(Clone, Serialize, Deserialize)]
pub struct DataFile {
    /// Its path or URL.
    pub name: String,
    /// In bytes.
    pub size: u64,
    /// In microseconds since 1970.
    pub modified: i64,
    /// The `key=value` folders that the file counts as being in, if those of its path do not count.
    pub partition: Option<String>,
    origin: Origin,
}

/// Where a file is, and what tells it from a later file of the same name.
#[derive(Clone, Serialize, Deserialize)]
enum Origin {
    Local(Arc<Version>),
    Remote {
        tag: Option<String>,
    },
    /// The copy of what cannot be read twice.
    #[serde(skip)]
    Spool(Arc<File>),
}

impl From<Found> for DataFile {
    fn from(found: Found) -> DataFile {
        DataFile {
            name: found.url,
            size: found.size,
            modified: found.modified,
            partition: None,
            origin: Origin::Remote { tag: found.tag },
        }
    }
}

impl DataFile {
    /// The one file at this path, as it is at this moment.
    pub fn at(path: &Path) -> io::Result<DataFile> {
        let Some(url) = url(path) else {
            return Ok(DataFile::local(path, &fs::metadata(path)?));
        };
        let found = remote::head(url)?.ok_or(io::ErrorKind::NotFound)?;
        Ok(found.into())
    }

    pub(super) fn local(path: &Path, metadata: &Metadata) -> DataFile {
        let version = Version::of(metadata);
        DataFile {
            name: path.display().to_string(),
            size: metadata.len(),
            modified: version.modified_micros(),
            partition: None,
            origin: Origin::Local(Arc::new(version)),
        }
    }

    pub(super) fn spooled(name: &str, copy: File, size: u64, modified: i64) -> DataFile {
        DataFile {
            name: name.to_owned(),
            size,
            modified,
            partition: None,
            origin: Origin::Spool(Arc::new(copy)),
        }
    }

    /// The same file, counted as being in these `key=value` folders whatever its path says.
    pub fn in_partition(self, folders: &str) -> DataFile {
        DataFile {
            partition: Some(folders.to_owned()),
            ..self
        }
    }

    /// Whether it is the copy of a pipe, which no other process or later run can read.
    pub fn is_pipe(&self) -> bool {
        matches!(self.origin, Origin::Spool(_))
    }

    /// A reader of the whole file.
    pub fn open(&self) -> Result<Bytes> {
        let failed = Error::io(&self.name);
        let handle = match &self.origin {
            Origin::Local(version) => {
                let file = version.open(&self.name).map_err(failed)?;
                Handle::Local(Arc::new(file), version.clone())
            }
            Origin::Remote { tag } => {
                let download = Download::new(&self.name, tag.clone(), self.size);
                Handle::Remote(Arc::new(download.map_err(failed)?))
            }
            Origin::Spool(copy) => Handle::Spool(copy.clone()),
        };
        Ok(Bytes::new(handle, self.size))
    }

    /// The first so many bytes, or all of a shorter file.
    pub fn head(&self, bytes: u64) -> Result<Vec<u8>> {
        let length = bytes.min(self.size);
        let mut head = vec![0; length as usize];
        let mut start = self.open()?.within(0..length);
        start.read_exact(&mut head).map_err(Error::io(&self.name))?;
        Ok(head)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::time::SystemTime;

    use super::*;

    const SIZE: usize = 10_000;

    /// Reads the first half of a file, lets `change` have the file, and gives the second half.
    fn rest_after(change: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("data");
        let mut file = File::create(&path)?;
        file.write_all(&[b'a'; SIZE])?;
        file.set_modified(SystemTime::UNIX_EPOCH)?;

        let mut bytes = DataFile::at(&path)?.open().unwrap();
        bytes.read_exact(&mut [0; SIZE / 2])?;
        change(&path)?;
        let mut rest = vec![];
        bytes.read_to_end(&mut rest)?;
        Ok(rest)
    }

    #[test]
    fn a_file_that_grows_is_read_to_the_size_that_it_had() {
        let append = |path: &Path| File::options().append(true).open(path)?.write_all(b"more");
        assert_eq!(rest_after(append).unwrap(), [b'a'; SIZE / 2]);
    }

    #[test]
    fn an_open_file_is_read_on_when_another_is_renamed_over_it() {
        let replace = |path: &Path| {
            fs::write(path.with_extension("new"), "new")?;
            fs::rename(path.with_extension("new"), path)
        };
        assert_eq!(rest_after(replace).unwrap(), [b'a'; SIZE / 2]);
    }

    #[test]
    fn a_file_that_is_rewritten_in_place_is_an_error() {
        let mut one_byte_changed = vec![b'a'; SIZE];
        one_byte_changed[SIZE * 3 / 4] = b'b';
        for (contents, problem) in [
            (one_byte_changed, "was rewritten"),
            (vec![b'b'; 2 * SIZE], "was rewritten"),
            (vec![b'b'; SIZE - 1], "got shorter"),
        ] {
            let error = rest_after(|path| fs::write(path, contents)).unwrap_err();
            assert!(error.to_string().contains(problem), "{error}");
        }
    }
}
