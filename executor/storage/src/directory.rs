//! Simple questions about a path, answered alike for this machine, S3 and HDFS.

use std::path::Path;
use std::{fs, io};

use mrsql_base::{Error, Result};

use crate::location::url;
use crate::remote;

/// What stands at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Nothing.
    Missing,
    /// A file, a device or a pipe.
    File,
    /// A folder, or on S3 a prefix of some key.
    Folder,
}

/// What stands at a path now.
pub fn kind(path: impl AsRef<Path>) -> Result<Kind> {
    let path = path.as_ref();
    if let Some(url) = url(path) {
        return remote_kind(url).map_err(Error::io(path));
    }
    Ok(match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => Kind::Folder,
        Ok(_) => Kind::File,
        Err(_) => Kind::Missing,
    })
}

fn remote_kind(url: &str) -> io::Result<Kind> {
    if remote::file_at(url)?.is_some() {
        return Ok(Kind::File);
    }
    if remote::children(url)?.is_empty() {
        return Ok(Kind::Missing);
    }
    Ok(Kind::Folder)
}

/// The names in a folder, each with whether it is a folder. One that is not there has none.
pub fn entries(folder: &Path) -> Result<Vec<(String, bool)>> {
    let entries = match url(folder) {
        Some(url) => remote_entries(url),
        None => local_entries(folder),
    };
    entries.map_err(Error::io(folder))
}

fn remote_entries(folder: &str) -> io::Result<Vec<(String, bool)>> {
    let children = remote::children(folder)?;
    let mut entries = vec![];
    for file in &children.files {
        entries.push((remote::name_of(&file.url).to_owned(), false));
    }
    for url in &children.folders {
        entries.push((remote::name_of(url).to_owned(), true));
    }
    Ok(entries)
}

fn local_entries(folder: &Path) -> io::Result<Vec<(String, bool)>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(vec![]),
        listing => listing?,
    };
    let mut entries = vec![];
    for entry in listing {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        entries.push((name, entry.path().is_dir()));
    }
    Ok(entries)
}
