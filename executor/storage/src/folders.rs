//! Hive's layout of a job's output: `key=value` folders of part files, and a marker of success.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};

use crate::directory::entries;
use crate::location::is_hidden;
use crate::part::Part;

/// What Hive calls the folder of NULL.
pub const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";
pub const SUCCESS: &str = "_SUCCESS";

/// What a write does about the data that is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Refuse,
    Overwrite,
    Append,
}

/// The new contents of one folder.
pub struct FolderChange {
    /// Below the target, or empty for the target itself.
    pub folder: PathBuf,
    /// Each file's path below the folder, and where it is staged.
    pub files: Vec<(PathBuf, PathBuf)>,
    /// Whether the files that are there now stay.
    pub keeps_files: bool,
}

pub fn escaped(text: &str) -> String {
    let escape = |(at, letter): (usize, char)| {
        let is_special = letter.is_ascii_control()
            || "\"#%'*/:=?\\{}[]^+".contains(letter)
            || (at == 0 && (letter == '.' || text == NULL_FOLDER));
        if is_special {
            format!("%{:02X}", letter as u8)
        } else {
            letter.to_string()
        }
    };
    text.chars().enumerate().map(escape).collect()
}

/// Whether mrsql, Hadoop, Hive, Spark, DuckDB or Polars could have given a file this name.
fn is_job_output(name: &str) -> bool {
    // The HDFS client writes `NAME` as `.NAME.tmp.1` first, and a killed run may leave that.
    let name = name
        .strip_prefix('.')
        .and_then(|rest| rest.rsplit_once(".tmp."))
        .map_or(name, |(whole, _)| whole);
    let stem = name.split('.').next().unwrap_or(name);
    let is_count = |text: &str| {
        !text.is_empty()
            && text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'_')
    };
    let is_marker = [
        SUCCESS,
        "_COMMITTING-",
        "_metadata",
        "_common_metadata",
        "_committed",
        "_started",
        ".DS_Store",
    ]
    .iter()
    .any(|marker| name.starts_with(marker));
    let is_part = stem.strip_prefix("part-").is_some_and(|rest| {
        rest.trim_start_matches(['m', 'r', '-'])
            .starts_with(|first: char| first.is_ascii_digit())
    });
    is_marker
        || is_part
        || (name.starts_with('.') && name.ends_with(".crc"))
        || stem
            .strip_prefix("data_")
            .is_some_and(|count| is_count(count) && count.len() < 4)
        || (is_count(&stem.replace("copy", "")) && (stem == "0" || stem.starts_with("000")))
}

fn refuse_strangers(folder: &Path) -> Result<()> {
    entries(folder)?
        .into_iter()
        .try_for_each(|(name, is_folder)| match is_folder {
            true if name.contains('=') => refuse_strangers(&folder.join(name)),
            false if is_job_output(&name) => Ok(()),
            _ => {
                let error = Error::resources(format!(
                    "{} is not a job's output, and overwriting would delete it",
                    folder.join(name).display()
                ));
                Err(error.with_hint("move it away, or write somewhere else"))
            }
        })
}

/// Refuses a write that the mode forbids, or that would leave a folder with two layouts.
pub fn refuse_conflicts(target: &Path, partitions: &[&str], mode: Mode) -> Result<()> {
    let data: Vec<_> = entries(target)?
        .into_iter()
        .filter(|(name, _)| !is_hidden(name))
        .collect();
    if mode == Mode::Refuse && !data.is_empty() {
        return Err(
            Error::resources(format!("{} already holds data", target.display()))
                .with_hint("say OVERWRITE or APPEND"),
        );
    }
    if mode != Mode::Append && partitions.is_empty() {
        return refuse_strangers(target);
    }
    let prefix = partitions
        .first()
        .map(|key| escaped(key).to_lowercase() + "=");
    let fits = |(name, is_folder): &&(String, bool)| {
        prefix.as_ref().map_or(!is_folder, |prefix| {
            *is_folder && name.to_lowercase().starts_with(prefix)
        })
    };
    if let Some((name, _)) = data.iter().find(|entry| !fits(entry)) {
        let layout = partitions
            .first()
            .map_or("part files".to_owned(), |key| format!("folders by {key}"));
        return Err(Error::resources(format!(
            "{} holds {name}, which does not belong among {layout}",
            target.display()
        )));
    }
    // One path down shows how the rest is laid out.
    data.first()
        .filter(|_| prefix.is_some())
        .map_or(Ok(()), |(name, _)| {
            refuse_conflicts(&target.join(name), &partitions[1..], Mode::Append)
        })
}

/// Names each part, and says which folders below `target` change.
pub fn arrange(
    target: &Path,
    mut parts: Vec<Part>,
    extension: &str,
    mode: Mode,
) -> Result<Vec<FolderChange>> {
    parts.sort_by_key(|part| part.place.reducer);
    let mut folders: BTreeMap<String, Vec<Part>> = BTreeMap::new();
    parts.into_iter().for_each(|part| {
        folders
            .entry(part.place.folder.clone())
            .or_default()
            .push(part)
    });
    let change = |(folder, parts): (String, Vec<Part>)| {
        let (path, keeps_files) = (target.join(&folder), mode == Mode::Append);
        let number = |(name, _): (String, bool)| {
            name.strip_prefix("part-")?
                .trim_start_matches(['m', 'r', '-'])
                .split(['.', '_', '-'])
                .next()?
                .parse::<usize>()
                .ok()
        };
        let first = if keeps_files {
            entries(&path)?
                .into_iter()
                .filter_map(number)
                .max()
                .map_or(0, |last| last + 1)
        } else {
            refuse_strangers(&path).map(|()| 0)?
        };
        let mut files = vec![];
        for same in parts.chunk_by(|a, b| a.place == b.place) {
            let name = |at: usize| match same[at].place.reducer {
                Some(reducer) if at > 0 => {
                    format!("part-r-{:05}_{at:05}{extension}", first + reducer)
                }
                Some(reducer) => format!("part-r-{:05}{extension}", first + reducer),
                None => format!("part-m-{:05}{extension}", first + at),
            };
            files.extend(
                (0..same.len()).map(|at| (PathBuf::from(name(at)), same[at].staged.clone())),
            );
        }
        Ok(FolderChange {
            folder: folder.into(),
            files,
            keeps_files,
        })
    };
    folders.into_iter().map(change).collect()
}

#[cfg(test)]
mod tests {
    use super::is_job_output;

    #[test]
    fn a_half_written_file_is_a_jobs_output_if_the_whole_one_would_be() {
        assert!(
            [
                "._COMMITTING-6ecd620b.tmp.1",
                "._SUCCESS.tmp.2",
                ".part-m-00000.csv.tmp.1"
            ]
            .into_iter()
            .all(is_job_output)
        );
        assert!(!is_job_output(".notes.txt.tmp.1"));
    }
}
