//! What the text of a path says: which store it is in, and whether it is hidden or a glob.

use std::fs;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};

const REMOTE_SCHEMES: [&str; 3] = ["s3", "s3a", "hdfs"];

/// The path as a URL, unless it is on this machine.
pub fn url<P: AsRef<Path> + ?Sized>(path: &P) -> Option<&str> {
    let text = path.as_ref().to_str()?;
    let (scheme, _) = text.split_once("://")?;
    REMOTE_SCHEMES.contains(&scheme).then_some(text)
}

/// The path with `~` and `file://` worked out. A URL that mrsql cannot or must not use is refused.
pub fn expanded(path: &str) -> Result<String> {
    let path = without_file_scheme(path);
    if path.is_empty() {
        return Err(Error::sql("the path is empty"));
    }
    if let Some((scheme, rest)) = path.split_once("://")
        && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())
    {
        check_url(scheme, rest)?;
    }
    if let Some(below_home) = path.strip_prefix("~/")
        && let Some(home) = std::env::home_dir()
    {
        return Ok(home.join(below_home).display().to_string());
    }
    Ok(path.to_owned())
}

/// Both `file:///data` and Hadoop's `file:/data` mean `/data`.
fn without_file_scheme(path: &str) -> &str {
    if let Some(rest) = path.strip_prefix("file://") {
        return rest;
    }
    match path.strip_prefix("file:") {
        Some(rest) if rest.starts_with('/') => rest,
        _ => path,
    }
}

fn check_url(scheme: &str, rest: &str) -> Result<()> {
    if holds_credentials(scheme, rest) {
        let error = Error::sql("a path cannot hold credentials");
        return Err(error.with_hint("put them in the environment"));
    }
    if !REMOTE_SCHEMES.contains(&scheme) {
        let error = Error::sql(format!("mrsql cannot reach {scheme}:// paths"));
        return Err(error.with_hint("it reads and writes local files, s3:// and hdfs://"));
    }
    Ok(())
}

/// Whether what follows `://` starts with `user@` or `key:secret@`.
fn holds_credentials(scheme: &str, rest: &str) -> bool {
    let authority = rest.split('/').next().unwrap_or_default();
    if authority.contains('@') {
        return true;
    }
    // A secret may hold a slash, which puts its `@` further on. On HDFS a colon only starts the port.
    scheme != "hdfs" && authority.contains(':') && rest.contains('@')
}

/// The path [`expanded`], and made independent of the working folder.
pub fn absolute(path: &str) -> Result<PathBuf> {
    let path = expanded(path)?;
    if url(&path).is_some() {
        return Ok(path.into());
    }
    std::path::absolute(&path).map_err(Error::io(&path))
}

/// The one spelling of a path that exists.
pub fn canonical(path: &str) -> Option<PathBuf> {
    match url(path) {
        Some(url) => Some(url.into()),
        None => fs::canonicalize(path).ok(),
    }
}

/// Whether readers skip this name. Jobs give such names to their markers and to what they have not finished.
pub fn is_hidden(name: &str) -> bool {
    // Hadoop's tools end the name of a copy that is under way, and of a key that stands for a folder, in these ways.
    let is_hadoops = name.ends_with("._COPYING_") || name.ends_with("_$folder$");
    // `_id=7` is a partition.
    is_hadoops || name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

/// Whether the path holds a wildcard.
pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}
