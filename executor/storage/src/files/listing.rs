//! Finds the files that a path, a folder or a glob stands for.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use mrsql_base::{Context, Error, ErrorKind, Result};

use super::data_file::DataFile;
use super::spools::{STANDARD_INPUT, Spools};
use crate::directory::{Kind, kind};
use crate::governed;
use crate::location::{expanded, is_glob, is_hidden, url};
use crate::remote::remote_files;
use crate::target::recover;

/// The files of a path, a folder or a glob, in the order of their names.
///
/// Empty and hidden files are left out, and a folder that a log governs is refused.
pub fn list(path: &str, spools: &Spools, context: &Context) -> Result<Vec<DataFile>> {
    let path = expanded(path)?;
    recover(path.as_ref())?;
    let mut files = if url(&path).is_some() {
        list_remote(&path)?
    } else if is_pipe(&path) {
        vec![spools.copy_of(&path, context)?]
    } else {
        list_local(&path)?
    };
    files.retain(|file| file.size > 0);
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files.dedup_by(|a, b| a.name == b.name);
    Ok(files)
}

/// As [`list`], for a table or a partition, which need not have been written to yet.
pub fn list_if_any(location: &str, spools: &Spools, context: &Context) -> Result<Vec<DataFile>> {
    if url(location).is_some() {
        // Asking first whether it exists would cost one more request.
        return match list(location, spools, context) {
            Err(error) if is_not_found(&error) => Ok(vec![]),
            listed => listed,
        };
    }
    let path = expanded(location)?;
    // Undoing a killed commit may remove the folder that it made.
    recover(path.as_ref())?;
    if !is_glob(location) && kind(&path)? == Kind::Missing {
        return Ok(vec![]);
    }
    list(location, spools, context)
}

fn is_not_found(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Io { source, .. } => source.kind() == io::ErrorKind::NotFound,
        _ => false,
    }
}

/// Whether a path must be read to its end to learn its size. That is also so of the files in `/proc`, which claim to
/// be empty.
fn is_pipe(path: &str) -> bool {
    let has_no_size =
        |found: fs::Metadata| !found.is_dir() && (!found.is_file() || found.len() == 0);
    path == STANDARD_INPUT || fs::metadata(path).is_ok_and(has_no_size)
}

/// Whether `path` names just this one file. Whoever does that knows which file they want, in any kind of table.
fn is_named_alone(path: &str, files: &[DataFile]) -> bool {
    matches!(files, [only] if only.name == path)
}

/// The folders that hold the files, but for files that are part of a table's log.
fn data_folders(files: &[DataFile]) -> BTreeSet<&Path> {
    let paths = files.iter().map(|file| Path::new(&file.name));
    let data = paths.filter(|path| !governed::is_in_log(path));
    data.filter_map(Path::parent).collect()
}

fn list_remote(path: &str) -> Result<Vec<DataFile>> {
    let found = remote_files(path).map_err(Error::io(path))?;
    let files: Vec<DataFile> = found.files.into_iter().map(DataFile::from).collect();
    let folders = data_folders(&files);
    if !is_named_alone(path, &files) && !folders.is_empty() {
        // Asking the store about each folder would take too many requests. Below the root, the listing tells.
        governed::refuse_folders([Path::new(&found.root)])?;
        let others = found.others.iter().map(|other| other.url.as_str());
        let listed = files.iter().map(|file| file.name.as_str()).chain(others);
        governed::refuse_by_listing(&folders, listed.map(Path::new))?;
    }
    Ok(files)
}

fn list_local(path: &str) -> Result<Vec<DataFile>> {
    let mut files = vec![];
    // A file may really have a bracket or a star in its name.
    if is_glob(path) && !Path::new(path).exists() {
        add_matches(path, &mut files)?;
    } else {
        add_all_below(Path::new(path), &mut files)?;
    }
    if !is_named_alone(path, &files) {
        governed::refuse_folders(data_folders(&files))?;
    }
    Ok(files)
}

/// Adds the files that a glob matches, and all those in the folders that it matches.
fn add_matches(pattern: &str, files: &mut Vec<DataFile>) -> Result<()> {
    let matches = glob::glob(pattern)
        .map_err(|error| Error::sql(format!("\"{pattern}\" is not a glob: {}", error.msg)))?;
    let mut has_match = false;
    for found in matches {
        let found = found.map_err(|error| Error::io(error.path().to_owned())(error.into()))?;
        let mut names = found.iter().filter_map(|name| name.to_str());
        if names.all(|name| !is_hidden(name) || asks_for_hidden(pattern, name)) {
            has_match = true;
            add_all_below(&found, files)?;
        }
    }
    if !has_match {
        return Err(Error::io(pattern)(io::Error::other("no file matches")));
    }
    Ok(())
}

/// Whether a glob asks for a hidden name, by spelling it out or by starting as it does. `*` does not match `_old.csv`,
/// and `_*` does.
fn asks_for_hidden(pattern: &str, name: &str) -> bool {
    pattern.split('/').any(|level| {
        let starts_alike = level.chars().next() == name.chars().next();
        level == name || (is_glob(level) && is_hidden(level) && starts_alike)
    })
}

/// Adds a file, or all the files in a folder and below it that are not hidden.
fn add_all_below(path: &Path, files: &mut Vec<DataFile>) -> Result<()> {
    let metadata = fs::metadata(path).map_err(Error::io(path))?;
    if !metadata.is_dir() {
        files.push(DataFile::local(path, &metadata));
        return Ok(());
    }
    for entry in fs::read_dir(path).map_err(Error::io(path))? {
        let entry = entry.map_err(Error::io(path))?;
        if !is_hidden(&entry.file_name().to_string_lossy()) {
            add_all_below(&entry.path(), files)?;
        }
    }
    Ok(())
}
