//! Finds the files that a path stands for, and reads their bytes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::run::{Context, locked};
use crate::{Error, Result};

/// A file as it was when the statement began. What is appended to it later is not read.
#[derive(Clone)]
pub struct DataFile {
    pub name: String,
    pub size: u64,
    /// In microseconds since 1970.
    pub modified: i64,
    inode: u64,
    /// The copy of what cannot be read twice.
    spool: Option<Arc<File>>,
}

/// Standard input and the named pipes that a session has read, by path.
#[derive(Default)]
pub struct Spools(Mutex<HashMap<String, DataFile>>);

impl Spools {
    fn copy_of(&self, path: &str, context: &Context) -> Result<DataFile> {
        if let Some(known) = locked(&self.0).get(path) {
            return Ok(known.clone());
        }
        let (name, folder) = (if path == "-" { "standard input" } else { path }, &context.settings.temp_dir);
        let mut pipe: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(Error::io(path))?) };
        let (mut spool, mut size) = (tempfile::tempfile_in(folder).map_err(Error::io(folder))?, 0);
        while let copied @ 1.. = io::copy(&mut pipe.by_ref().take(1 << 20), &mut spool).map_err(Error::io(name))? {
            size += copied;
            context.interrupt.check()?;
        }
        let file = DataFile {
            name: name.to_owned(),
            size,
            modified: context.clock.now,
            inode: 0,
            spool: Some(Arc::new(spool)),
        };
        locked(&self.0).insert(path.to_owned(), file.clone());
        Ok(file)
    }
}

/// Names that jobs give to their markers and to what they have not finished.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

/// The path with `~` and `file://` worked out.
pub fn expanded(path: &str) -> Result<String> {
    let path = path.strip_prefix("file://").unwrap_or(path);
    if path.split_once("://").is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        || path.is_empty()
    {
        return Err(Error::sql(format!("\"{path}\" is not a path on this machine")));
    }
    Ok(path
        .strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or(path.to_owned(), |(rest, home)| home.join(rest).display().to_string()))
}

/// The files of a path, a folder or a glob, in the order of their names. Empty files are left out.
pub fn list(path: &str, spools: &Spools, context: &Context) -> Result<Vec<DataFile>> {
    let (path, mut files) = (&*expanded(path)?, vec![]);
    match fs::metadata(path) {
        _ if path == "-" => files.push(spools.copy_of(path, context)?),
        Ok(found) if !found.is_dir() && (!found.is_file() || found.len() == 0) => {
            files.push(spools.copy_of(path, context)?)
        }
        Err(_) if path.contains(['*', '?', '[']) => {
            let matches =
                glob::glob(path).map_err(|error| Error::sql(format!("\"{path}\" is not a glob: {}", error.msg)))?;
            let named = |part: &str| {
                path.split('/')
                    .any(|own| own == part || is_hidden(own) && own.starts_with(&part[..1]) && own.contains('*'))
            };
            let mut matches = matches
                .collect::<std::result::Result<Vec<_>, _>>()
                .map_err(|error| Error::io(error.path().to_owned())(error.into()))?;
            matches.retain(|found| {
                found.iter().filter_map(|part| part.to_str()).all(|part| !is_hidden(part) || named(part))
            });
            if matches.is_empty() {
                return Err(Error::io(path)(io::Error::other("no file matches")));
            }
            matches.iter().try_for_each(|found| walk(found, &mut files))?;
        }
        _ => walk(Path::new(path), &mut files)?,
    }
    files.retain(|file| file.size > 0);
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files.dedup_by(|a, b| a.name == b.name);
    Ok(files)
}

fn walk(path: &Path, files: &mut Vec<DataFile>) -> Result<()> {
    let found = fs::metadata(path).map_err(Error::io(path))?;
    if !found.is_dir() {
        let modified = found.mtime() * 1_000_000 + found.mtime_nsec() / 1_000;
        files.push(DataFile {
            name: path.display().to_string(),
            size: found.len(),
            modified,
            inode: found.ino(),
            spool: None,
        });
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
    pub fn is_pipe(&self) -> bool {
        self.spool.is_some()
    }

    pub fn open(&self) -> Result<Bytes> {
        let file = match &self.spool {
            Some(spool) => spool.clone(),
            None => {
                let file = File::open(&self.name).map_err(Error::io(&self.name))?;
                if file.metadata().map_err(Error::io(&self.name))?.ino() != self.inode {
                    return Err(Error::io(&self.name)(io::Error::other(
                        "the file was replaced while it was being read",
                    )));
                }
                Arc::new(file)
            }
        };
        Ok(Bytes { file, at: 0, end: self.size })
    }

    pub fn head(&self, bytes: u64) -> Result<Vec<u8>> {
        let mut head = vec![0; bytes.min(self.size) as usize];
        self.open()?.read_exact(&mut head).map_err(Error::io(&self.name))?;
        Ok(head)
    }
}

/// Reads a range of a file by position, so that many can share one descriptor.
#[derive(Clone)]
pub struct Bytes {
    file: Arc<File>,
    pub at: u64,
    pub end: u64,
}

impl Bytes {
    pub fn from(&self, at: u64) -> Bytes {
        Bytes { at, ..self.clone() }
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len().min(self.end.saturating_sub(self.at) as usize);
        match if wanted == 0 { 0 } else { self.file.read_at(&mut buffer[..wanted], self.at)? } {
            0 if wanted > 0 => Err(io::Error::other("the file got shorter while it was being read")),
            count => {
                self.at += count as u64;
                Ok(count)
            }
        }
    }
}
