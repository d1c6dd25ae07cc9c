//! The remote files that a path, a folder or a glob stands for.
//!
//! A commit that is under way, or that was killed, shows as wholly old or wholly new. It leaves a marker in each folder
//! that it changes, so a listing that has its files also has a marker, which leads to the files to skip.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};

use glob::{MatchOptions, Pattern};

use super::journal::VoidFiles;
use super::objects::{self, Found};
use super::run::{MARKER_PREFIX, Run};
use super::urls::{folders_above, name_of, path_of, root_of};
use crate::location::{is_glob, is_hidden};
use crate::scope::is_registry;

/// A listing this long takes several requests, and a marker may be put on an early page while a later one is read.
const PAGE_LENGTH: usize = 1_000;
const BY_LEVEL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// The file at a URL, unless there is none, or only an empty key that stands for a folder.
pub(crate) fn file_at(url: &str) -> io::Result<Option<Found>> {
    let Some(file) = objects::head(url)? else {
        return Ok(None);
    };
    if file.size == 0 && !objects::children(url)?.is_empty() {
        return Ok(None);
    }
    Ok(Some(file))
}

/// What a search for a path found.
pub(crate) struct RemoteFiles {
    /// The file that the path names, or the folder that was searched.
    pub(crate) root: String,
    /// The files that the path stands for.
    pub(crate) files: Vec<Found>,
    /// The other files that the search came across, hidden ones among them.
    pub(crate) others: Vec<Found>,
}

/// The files of a path, a folder or a glob. Hidden ones are left out, unless the glob asks for them.
pub(crate) fn remote_files(path: &str) -> io::Result<RemoteFiles> {
    if let Some(file) = file_at(path)? {
        return Ok(RemoteFiles {
            root: path.to_owned(),
            files: vec![file],
            others: vec![],
        });
    }
    let selection = Selection::new(path)?;
    let listing = Listing::settled(|| selection.candidates())?;
    let is_missing = listing.keys.is_empty();
    let all = listing.into_files().into_iter();
    let (files, others): (Vec<_>, Vec<_>) = all.partition(|file| selection.includes(file));

    if selection.is_glob() && files.is_empty() {
        return Err(io::Error::other("no file matches"));
    }
    if is_missing {
        return Err(io::Error::new(
            ErrorKind::NotFound,
            "there is no such file or folder",
        ));
    }
    Ok(RemoteFiles {
        root: selection.folder,
        files,
        others,
    })
}

/// All the files below a folder, hidden ones too, but for mrsql's own records of commits.
pub(crate) fn committed_files(folder: &str) -> io::Result<Vec<Found>> {
    let mut files = Listing::settled(|| objects::descendants(folder))?.into_files();
    files.retain(|file| {
        let Some(below) = below(folder, file) else {
            return false;
        };
        // The HDFS client writes `NAME` as `.NAME.tmp.1` first, and a killed run may leave that.
        let is_marker = name_of(&file.url)
            .trim_start_matches('.')
            .starts_with(MARKER_PREFIX);
        !is_marker && !below.split('/').any(|name| is_registry(name.as_ref()))
    });
    Ok(files)
}

/// The path of a file below a folder.
fn below<'a>(folder: &str, file: &'a Found) -> Option<&'a str> {
    file.url.strip_prefix(folder)?.strip_prefix('/')
}

/// A path cut at its first wildcard: `s3://b/logs/2024-*/*.gz` is the folder `s3://b/logs`, and two levels of pattern.
struct Selection<'a> {
    folder: String,
    levels: Vec<&'a str>,
    pattern: Pattern,
}

impl<'a> Selection<'a> {
    fn new(url: &'a str) -> io::Result<Selection<'a>> {
        let mut fixed: Vec<&str> = path_of(url).trim_end_matches('/').split('/').collect();
        let first_wildcard = fixed.iter().position(|level| is_glob(level));
        let levels = fixed.split_off(first_wildcard.unwrap_or(fixed.len()));
        let pattern =
            Pattern::new(&levels.join("/")).map_err(|error| io::Error::other(error.msg))?;
        Ok(Selection {
            folder: root_of(url).to_owned() + &fixed.join("/"),
            levels,
            pattern,
        })
    }

    fn is_glob(&self) -> bool {
        !self.levels.is_empty()
    }

    /// Leaves out the folders that the first level rules out, so that one day of many years is quick to find.
    fn candidates(&self) -> io::Result<Vec<Found>> {
        let narrowing = self
            .levels
            .first()
            .filter(|level| !level.trim_matches('*').is_empty());
        let Some(Ok(first_level)) = narrowing.map(|level| Pattern::new(level)) else {
            return objects::descendants(&self.folder);
        };
        let children = objects::children(&self.folder)?;
        let mut files = children.files;
        for folder in children.folders {
            if first_level.matches(name_of(&folder)) {
                files.extend(objects::descendants(&folder)?);
            }
        }
        Ok(files)
    }

    fn includes(&self, file: &Found) -> bool {
        let Some(path) = below(&self.folder, file) else {
            return false;
        };
        if path
            .split('/')
            .any(|name| is_hidden(name) && !self.asks_for_hidden(name))
        {
            return false;
        }
        // A glob that matches a folder stands for all that is below it.
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let mut prefixes = folders.chain([path]);
        !self.is_glob() || prefixes.any(|prefix| self.pattern.matches_with(prefix, BY_LEVEL))
    }

    /// A glob such as `_*` asks for the names that start as it does.
    fn asks_for_hidden(&self, name: &str) -> bool {
        let starts_alike = |level: &str| level.chars().next() == name.chars().next();
        self.levels
            .iter()
            .any(|level| is_hidden(level) && starts_alike(level))
    }
}

/// For each commit that has left a marker, by its code, the files that it makes void. `None` is a commit that is over.
type Commits = BTreeMap<String, Option<VoidFiles>>;

/// Keys, and the state of the commits among them.
struct Listing {
    keys: Vec<Found>,
    commits: Commits,
}

impl Listing {
    /// Lists until the commits are the same before a listing and after it, so that none moved on in between.
    fn settled(list: impl Fn() -> io::Result<Vec<Found>>) -> io::Result<Listing> {
        let mut before = Commits::new();
        loop {
            let keys = list()?;
            let mut commits = commits_among(&keys)?;
            if commits.is_empty() && keys.len() >= PAGE_LENGTH {
                commits = commits_among(&list()?)?;
            }
            if commits == before {
                return Ok(Listing { keys, commits });
            }
            before = commits;
        }
    }

    /// The keys that are neither void nor stand for a folder.
    fn into_files(self) -> Vec<Found> {
        let Listing { mut keys, commits } = self;
        let placeholders = placeholders_among(&keys);
        keys.retain(|key| !placeholders.contains(&key.url));
        for void in commits.values().flatten() {
            keys.retain(|key| !void.contains(path_of(&key.url), &key.stamp()));
        }
        keys
    }
}

fn commits_among(keys: &[Found]) -> io::Result<Commits> {
    let mut commits = Commits::new();
    for key in keys {
        let Some(code) = name_of(&key.url).strip_prefix(MARKER_PREFIX) else {
            continue;
        };
        if commits.contains_key(code) {
            continue;
        }
        let void = match Run::of_marker(&key.url)? {
            Some(run) => run.void_files()?,
            None => None,
        };
        commits.insert(code.to_owned(), void);
    }
    Ok(commits)
}

/// The URLs of the empty keys by which other tools mark folders: `a_$folder$`, or `a` or `a/` for the folder `a`.
fn placeholders_among(keys: &[Found]) -> BTreeSet<String> {
    let folders: BTreeSet<&str> = keys
        .iter()
        .flat_map(|key| folders_above(&key.url))
        .collect();
    let is_placeholder = |key: &&Found| {
        // A partition that is empty shows only by its name.
        let names_folder = folders.contains(key.url.as_str()) || name_of(&key.url).contains('=');
        key.is_named_as_placeholder() || (key.size == 0 && names_folder)
    };
    keys.iter()
        .filter(is_placeholder)
        .map(|key| key.url.clone())
        .collect()
}
