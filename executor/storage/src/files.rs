//! Finds the files that a path stands for, and reads their bytes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::{Arc, Mutex};

use mrsql_base::{Context, Error, ErrorKind, Result, locked};
use serde::{Deserialize, Serialize};

use crate::remote::{self, Found};
use crate::{Download, Kind, is_glob, is_hidden};

/// A file as it was when the statement began. What is appended to it later is not read.
#[derive(Clone, Serialize, Deserialize)]
pub struct DataFile {
    pub name: String,
    pub size: u64,
    /// In microseconds since 1970.
    pub modified: i64,
    /// The `key=value` folders that the file counts as being in, if those of its path do not count.
    pub partition: Option<String>,
    origin: Origin,
}

#[derive(Clone, Serialize, Deserialize)]
enum Origin {
    Local {
        inode: u64,
    },
    Remote {
        tag: Option<String>,
    },
    /// The copy of what cannot be read twice.
    #[serde(skip)]
    Spool(Arc<File>),
}

impl From<Found> for DataFile {
    fn from(
        Found {
            url,
            size,
            modified,
            tag,
        }: Found,
    ) -> DataFile {
        DataFile {
            name: url,
            size,
            modified,
            partition: None,
            origin: Origin::Remote { tag },
        }
    }
}

/// Standard input and the named pipes that a session has read, by path.
#[derive(Default)]
pub struct Spools(Mutex<HashMap<String, DataFile>>);

impl Spools {
    fn copy_of(&self, path: &str, context: &Context) -> Result<DataFile> {
        if let Some(known) = locked(&self.0).get(path) {
            return Ok(known.clone());
        }
        let (name, folder) = (
            if path == "-" { "standard input" } else { path },
            &context.settings.temp_dir,
        );
        let mut pipe: Box<dyn Read> = if path == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).map_err(Error::io(path))?)
        };
        let (mut spool, mut size) = (tempfile::tempfile_in(folder).map_err(Error::io(folder))?, 0);
        while let copied @ 1.. =
            io::copy(&mut pipe.by_ref().take(1 << 20), &mut spool).map_err(Error::io(name))?
        {
            size += copied;
            context.interrupt.check()?;
        }
        let file = DataFile {
            name: name.to_owned(),
            size,
            modified: context.clock.now,
            partition: None,
            origin: Origin::Spool(Arc::new(spool)),
        };
        locked(&self.0).insert(path.to_owned(), file.clone());
        Ok(file)
    }
}

/// The files of a path, a folder or a glob, in the order of their names. Empty files are left out.
pub fn list(path: &str, spools: &Spools, context: &Context) -> Result<Vec<DataFile>> {
    let (path, mut files) = (&*crate::expanded(path)?, vec![]);
    match fs::metadata(path) {
        _ if path == "-" => files.push(spools.copy_of(path, context)?),
        _ if crate::url(path).is_some() => files.extend(
            crate::remote_files(path)
                .map_err(Error::io(path))?
                .into_iter()
                .map(DataFile::from),
        ),
        Ok(found) if !found.is_dir() && (!found.is_file() || found.len() == 0) => {
            files.push(spools.copy_of(path, context)?)
        }
        Err(_) if is_glob(path) => {
            let matches = glob::glob(path)
                .map_err(|error| Error::sql(format!("\"{path}\" is not a glob: {}", error.msg)))?;
            let named = |part: &str| {
                path.split('/').any(|own| {
                    own == part
                        || is_hidden(own) && own.starts_with(&part[..1]) && own.contains('*')
                })
            };
            let mut matches = matches
                .collect::<std::result::Result<Vec<_>, _>>()
                .map_err(|error| Error::io(error.path().to_owned())(error.into()))?;
            matches.retain(|found| {
                found
                    .iter()
                    .filter_map(|part| part.to_str())
                    .all(|part| !is_hidden(part) || named(part))
            });
            if matches.is_empty() {
                return Err(Error::io(path)(io::Error::other("no file matches")));
            }
            matches
                .iter()
                .try_for_each(|found| walk(found, &mut files))?;
        }
        _ => walk(Path::new(path), &mut files)?,
    }
    files.retain(|file| file.size > 0);
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files.dedup_by(|a, b| a.name == b.name);
    Ok(files)
}

/// As [`list`], for a table or a partition, which need not have been written to yet.
pub fn list_if_any(location: &str, spools: &Spools, context: &Context) -> Result<Vec<DataFile>> {
    if crate::url(location).is_some() {
        let is_missing = |error: &Error| matches!(error.kind(), ErrorKind::Io { source, .. } if source.kind() == io::ErrorKind::NotFound);
        return list(location, spools, context).or_else(|error| {
            if is_missing(&error) {
                Ok(vec![])
            } else {
                Err(error)
            }
        });
    }
    let is_missing =
        !is_glob(location) && crate::kind(crate::expanded(location)?)? == Kind::Missing;
    if is_missing {
        Ok(vec![])
    } else {
        list(location, spools, context)
    }
}

fn walk(path: &Path, files: &mut Vec<DataFile>) -> Result<()> {
    let found = fs::metadata(path).map_err(Error::io(path))?;
    if !found.is_dir() {
        files.push(DataFile::local(path, &found));
        return Ok(());
    }
    for entry in fs::read_dir(path).map_err(Error::io(path))? {
        let entry = entry.map_err(Error::io(path))?;
        if !is_hidden(&entry.file_name().to_string_lossy()) {
            walk(&entry.path(), files)?;
        }
    }
    Ok(())
}

impl DataFile {
    fn local(path: &Path, found: &fs::Metadata) -> DataFile {
        let (modified, origin) = (
            found.mtime() * 1_000_000 + found.mtime_nsec() / 1_000,
            Origin::Local { inode: found.ino() },
        );
        DataFile {
            name: path.display().to_string(),
            size: found.len(),
            modified,
            partition: None,
            origin,
        }
    }

    /// One file, as it is now.
    pub fn at(path: &Path) -> io::Result<DataFile> {
        match crate::url(path) {
            Some(url) => Ok(remote::head(url)?.ok_or(io::ErrorKind::NotFound)?.into()),
            None => Ok(DataFile::local(path, &fs::metadata(path)?)),
        }
    }

    pub fn in_partition(self, name: &str) -> DataFile {
        DataFile {
            partition: Some(name.to_owned()),
            ..self
        }
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self.origin, Origin::Spool(_))
    }

    pub fn open(&self) -> Result<Bytes> {
        let failed = Error::io(&self.name);
        let file = match &self.origin {
            Origin::Remote { tag } => {
                return Ok(Bytes::remote(
                    Download::new(&self.name, tag.clone(), self.size).map_err(failed)?,
                    self.size,
                ));
            }
            Origin::Spool(spool) => spool.clone(),
            Origin::Local { inode } => {
                let file = File::open(&self.name).map_err(&failed)?;
                let found = file.metadata().map_err(&failed)?;
                // Another machine may give a shared file another number.
                let now = DataFile::local(self.name.as_ref(), &found);
                if found.ino() != *inode && (now.size, now.modified) != (self.size, self.modified) {
                    return Err(failed(io::Error::other(
                        "the file was replaced while it was being read",
                    )));
                }
                Arc::new(file)
            }
        };
        Ok(Bytes {
            file: Handle::Local(file),
            at: 0,
            end: self.size,
        })
    }

    pub fn head(&self, bytes: u64) -> Result<Vec<u8>> {
        let mut head = vec![0; bytes.min(self.size) as usize];
        self.open()?
            .within(0..head.len() as u64)
            .read_exact(&mut head)
            .map_err(Error::io(&self.name))?;
        Ok(head)
    }
}

/// Reads a range of a file by position, so that many can share one descriptor.
#[derive(Clone)]
pub struct Bytes {
    file: Handle,
    pub at: u64,
    pub end: u64,
}

#[derive(Clone)]
enum Handle {
    Local(Arc<File>),
    Remote(Arc<Download>),
}

impl Bytes {
    pub fn remote(download: Download, size: u64) -> Bytes {
        Bytes {
            file: Handle::Remote(download.into()),
            at: 0,
            end: size,
        }
    }

    /// A range that is going to be read through.
    pub fn within(&self, range: Range<u64>) -> Bytes {
        let end = range.end.min(self.end);
        let file = match &self.file {
            Handle::Remote(download) => Handle::Remote(download.until(end).into()),
            local => local.clone(),
        };
        Bytes {
            file,
            at: range.start,
            end,
        }
    }

    pub fn from(&self, at: u64) -> Bytes {
        Bytes { at, ..self.clone() }
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len().min(self.end.saturating_sub(self.at) as usize);
        let count = match &self.file {
            _ if wanted == 0 => return Ok(0),
            Handle::Local(file) => file.read_at(&mut buffer[..wanted], self.at)?,
            Handle::Remote(download) => download.read_at(&mut buffer[..wanted], self.at)?,
        };
        match count {
            0 => Err(io::Error::other(
                "the file got shorter while it was being read",
            )),
            count => {
                self.at += count as u64;
                Ok(count)
            }
        }
    }
}
