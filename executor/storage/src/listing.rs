//! The remote files that a path, a folder or a glob stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use glob::{MatchOptions, Pattern};

use super::journal::{MARKER, Run};
use super::remote::{self, Found, split_name, split_root};
use super::{is_glob, is_hidden};

/// A listing this long takes several requests, and a marker may be put on an early page while a later one is read.
const PAGE: usize = 1_000;
const BY_LEVEL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// A commit that is under way, or that was killed, shows as wholly old or wholly new.
pub fn remote_files(path: &str) -> io::Result<Vec<Found>> {
    if let Some(file) = remote::head(path)? {
        return Ok(vec![file]);
    }
    let path = path.trim_end_matches('/');
    let levels: Vec<&str> = split_root(path).1.split('/').collect();
    let fixed = levels.iter().take_while(|level| !is_glob(level)).count();
    let (folder, wanted) = (
        split_root(path).0.to_owned() + &levels[..fixed].join("/"),
        &levels[fixed..],
    );
    let pattern = Pattern::new(&wanted.join("/")).map_err(|error| io::Error::other(error.msg))?;
    let is_wanted = |file: &Found| {
        let below = file.url.get(folder.len() + 1..).unwrap_or_default();
        let is_named = |level: &str| {
            wanted
                .iter()
                .any(|own| is_hidden(own) && own.chars().next() == level.chars().next())
        };
        let mut ends = below
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([below.len()]);
        !below.is_empty()
            && below
                .split('/')
                .all(|level| !is_hidden(level) || is_named(level))
            && (wanted.is_empty() || ends.any(|end| pattern.matches_with(&below[..end], BY_LEVEL)))
    };
    let mut before = BTreeMap::new();
    loop {
        let mut files = candidates(&folder, wanted.first().copied())?;
        let mut after = commits(&files)?;
        if after.is_empty() && files.len() >= PAGE {
            after = commits(&candidates(&folder, wanted.first().copied())?)?;
        }
        if after != before {
            before = after;
            continue;
        }
        let void: BTreeSet<String> = after.into_values().flatten().flatten().collect();
        let is_missing = files.is_empty();
        files.retain(|file| is_wanted(file) && !void.contains(&file.url));
        return match (is_missing, wanted.is_empty()) {
            (true, true) => Err(io::Error::new(
                io::ErrorKind::NotFound,
                "there is no such file or folder",
            )),
            (_, false) if files.is_empty() => Err(io::Error::other("no file matches")),
            _ => Ok(files),
        };
    }
}

/// Leaves out the folders that a glob's first level rules out, so that one day of many years is quick to find.
fn candidates(folder: &str, first_level: Option<&str>) -> io::Result<Vec<Found>> {
    let Some(pattern) = first_level
        .filter(|level| !level.trim_matches('*').is_empty())
        .map(Pattern::new)
    else {
        return remote::descendants(folder);
    };
    let (mut files, folders) = remote::children(folder)?;
    for below in folders.iter().filter(|below| {
        pattern
            .as_ref()
            .is_ok_and(|level| level.matches(split_name(below).1))
    }) {
        files.extend(remote::descendants(below)?);
    }
    Ok(files)
}

/// For each commit that has left a marker among the files, those that it says do not count.
fn commits(files: &[Found]) -> io::Result<BTreeMap<String, Option<Vec<String>>>> {
    let markers: BTreeMap<&str, &str> = files
        .iter()
        .filter_map(|file| {
            Some((
                split_name(&file.url).1.strip_prefix(MARKER)?,
                file.url.as_str(),
            ))
        })
        .collect();
    let void_files = |marker| Run::of_marker(marker)?.map_or(Ok(None), |run| run.void_files());
    markers
        .into_iter()
        .map(|(run, marker)| Ok((run.to_owned(), void_files(marker)?)))
        .collect()
}
