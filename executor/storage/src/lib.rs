//! Places that hold files: this machine, S3 and HDFS. A path says which by its scheme.

#![deny(unsafe_code)]

mod commit;
mod download;
pub mod files;
pub mod folders;
mod governed;
pub mod journal;
mod listing;
mod local_commit;
mod output_file;
mod part;
pub mod remote;
mod remote_commit;
mod staged_file;

use std::path::{Path, PathBuf};
use std::{fs, io};

use mrsql_base::{Error, Result};

pub use commit::{Change, Staging, stage_for};
pub use download::Download;
pub use governed::refuse_governed;
pub use listing::remote_files;
pub use local_commit::{LocalStaging, missing_folder};
pub use output_file::OutputFile;
pub use part::{Part, Place};
pub use staged_file::StagedFile;

const SCHEMES: [&str; 3] = ["s3", "s3a", "hdfs"];

/// The path as a URL, unless it is on this machine.
pub fn url<P: AsRef<Path> + ?Sized>(path: &P) -> Option<&str> {
    path.as_ref().to_str().filter(|path| {
        path.split_once("://")
            .is_some_and(|(scheme, _)| SCHEMES.contains(&scheme))
    })
}

/// The path with `~` and `file://` worked out.
pub fn expanded(path: &str) -> Result<String> {
    let path = path
        .strip_prefix("file://")
        .or_else(|| {
            path.strip_prefix("file:")
                .filter(|rest| rest.starts_with('/'))
        })
        .unwrap_or(path);
    match path
        .split_once("://")
        .filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    {
        Some((scheme, rest))
            if rest.split('/').next().is_some_and(|host| {
                host.contains(if scheme == "hdfs" {
                    &['@'][..]
                } else {
                    &['@', ':']
                })
            }) && rest.contains('@') =>
        {
            Err(Error::sql("a path cannot hold credentials")
                .with_hint("put them in the environment"))
        }
        Some((scheme, _)) if !SCHEMES.contains(&scheme) => {
            Err(Error::sql(format!("mrsql cannot reach {scheme}:// paths"))
                .with_hint("it reads and writes local files, s3:// and hdfs://"))
        }
        None if path.is_empty() => Err(Error::sql("the path is empty")),
        _ => Ok(path
            .strip_prefix("~/")
            .zip(std::env::home_dir())
            .map_or(path.to_owned(), |(rest, home)| {
                home.join(rest).display().to_string()
            })),
    }
}

pub fn absolute(path: &str) -> Result<PathBuf> {
    let path = expanded(path)?;
    if url(&path).is_some() {
        Ok(path.into())
    } else {
        std::path::absolute(&path).map_err(Error::io(&path))
    }
}

/// The one spelling of a path that exists.
pub fn canonical(path: &str) -> Option<PathBuf> {
    url(path)
        .map(PathBuf::from)
        .or_else(|| fs::canonicalize(path).ok())
}

/// Names that jobs give to their markers and to what they have not finished.
pub fn is_hidden(name: &str) -> bool {
    let is_marker = name.ends_with("._COPYING_") || name.ends_with("_$folder$");
    is_marker || name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Missing,
    File,
    Folder,
}

pub fn kind(path: impl AsRef<Path>) -> Result<Kind> {
    let path = path.as_ref();
    Ok(match url(path) {
        Some(url) if remote::head(url).map_err(Error::io(path))?.is_some() => Kind::File,
        Some(_) if !entries(path)?.is_empty() => Kind::Folder,
        None if let Ok(found) = fs::metadata(path) => {
            [Kind::File, Kind::Folder][usize::from(found.is_dir())]
        }
        _ => Kind::Missing,
    })
}

/// The names in a folder, each with whether it is a folder. One that is not there has none.
pub fn entries(folder: &Path) -> Result<Vec<(String, bool)>> {
    if let Some(url) = url(folder) {
        let (files, folders) = remote::children(url).map_err(Error::io(folder))?;
        let all = files
            .into_iter()
            .map(|file| (file.url, false))
            .chain(folders.into_iter().map(|url| (url, true)));
        return Ok(all
            .map(|(url, is_folder)| (remote::split_name(&url).1.to_owned(), is_folder))
            .collect());
    }
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(vec![]),
        listing => listing.map_err(Error::io(folder))?,
    };
    let entry = |entry: io::Result<fs::DirEntry>| {
        entry.map(|entry| {
            (
                entry.file_name().to_string_lossy().into_owned(),
                entry.path().is_dir(),
            )
        })
    };
    listing
        .map(entry)
        .collect::<io::Result<_>>()
        .map_err(Error::io(folder))
}

/// Leaves an empty file in a folder, which need not exist.
pub fn mark(folder: &Path, name: &str) -> io::Result<()> {
    match url(&folder.join(name)) {
        Some(url) => remote::put(url, vec![]),
        None => fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(name), "")),
    }
}
