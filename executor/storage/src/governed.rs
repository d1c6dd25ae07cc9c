//! Folders that are governed by a log, and so cannot be read or written as plain files.
//!
//! Delta Lake and its like never change a data file. An update writes new files, and notes in a log that the old ones
//! are void. The old files stay in the folder, so reading them all would bring back deleted rows, and a file that
//! was added behind the log's back would be seen by no one.
//!
//! A table is known by its log, which may be in the folder that was named, above it, or below it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use rayon::prelude::*;

use crate::directory::entries;
use crate::location::url;

/// A kind of table whose log is a folder beside its data.
struct Log {
    /// What such a table is called in messages.
    table: &'static str,
    /// The folder's name.
    folder: &'static str,
    /// Whether a name in that folder shows it to be a log.
    is_entry: fn(&str) -> bool,
}

const LOGS: [Log; 4] = [
    Log {
        table: "a Delta Lake table",
        folder: "_delta_log",
        is_entry: |_| true,
    },
    Log {
        table: "a Hudi table",
        folder: ".hoodie",
        is_entry: |_| true,
    },
    Log {
        table: "the output of a Spark stream",
        folder: "_spark_metadata",
        is_entry: |_| true,
    },
    Log {
        table: "an Iceberg table",
        folder: "metadata",
        is_entry: is_iceberg_metadata,
    },
];

/// Hive pads the numbers of transactions to this many digits.
const TRANSACTION_DIGITS: usize = 7;

/// Refuses a folder that is such a table, or is inside one. The folder need not exist.
pub fn refuse_governed(folder: &Path) -> Result<()> {
    refuse_folders([folder])?;
    refuse_transactions_below(folder)
}

/// Refuses folders that are such tables or are inside them. What is below the folders is not looked at.
pub(crate) fn refuse_folders<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let mut suspects = BTreeSet::new();
    for folder in folders {
        let folder = resolved(folder);
        let is_remote = url(&folder).is_some();
        for ancestor in folder.ancestors() {
            // Above a bucket there is only its scheme.
            let is_place = !is_remote || url(ancestor).is_some();
            if !is_place || !suspects.insert(ancestor.to_owned()) {
                break;
            }
        }
    }
    for suspect in &suspects {
        refuse_transaction(suspect)?;
    }

    // On a remote store each look is a request, so they are made side by side.
    let mut looks = vec![];
    for suspect in &suspects {
        looks.extend(LOGS.iter().map(|log| (suspect, log)));
    }
    match looks
        .par_iter()
        .find_first(|(suspect, log)| log.is_in(suspect))
    {
        Some((table, log)) => Err(log.refusal(table)),
        None => Ok(()),
    }
}

/// As [`refuse_folders`], but for the logs that are among some `listed` files, which it need not look for.
pub(crate) fn refuse_by_listing<'a>(
    folders: &BTreeSet<&Path>,
    listed: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let mut tables = BTreeMap::new();
    for entry in listed.flat_map(Path::ancestors) {
        if let Some(log) = Log::holding(entry)
            && let Some(table) = entry.parent().and_then(Path::parent)
        {
            tables.insert(table, log);
        }
    }
    let suspects: BTreeSet<&Path> = folders
        .iter()
        .flat_map(|folder| folder.ancestors())
        .collect();
    for suspect in suspects {
        if let Some(log) = tables.get(suspect) {
            return Err(log.refusal(suspect));
        }
        refuse_transaction(suspect)?;
    }
    Ok(())
}

/// Whether a file is part of a log. Someone who asks for those files wants to see the log itself, and may.
pub(crate) fn is_in_log(file: &Path) -> bool {
    file.ancestors().any(|entry| Log::holding(entry).is_some())
}

impl Log {
    /// The kind of log that this path is an entry of, going by its last two names.
    fn holding(entry: &Path) -> Option<&'static Log> {
        let name = entry.file_name()?.to_str()?;
        let folder = entry.parent()?.file_name()?;
        LOGS.iter()
            .find(|log| folder == log.folder && (log.is_entry)(name))
    }

    /// A folder that cannot be listed counts as having no log: users often may not look above their own data.
    fn is_in(&self, table: &Path) -> bool {
        let names = entries(&table.join(self.folder)).unwrap_or_default();
        names.iter().any(|(name, _)| (self.is_entry)(name))
    }

    fn refusal(&self, table: &Path) -> Error {
        refusal(table, self.table, self.folder)
    }
}

/// Such as `v3.metadata.json` or `00003-6d1f.gz.metadata.json`.
fn is_iceberg_metadata(name: &str) -> bool {
    let version = name.strip_prefix('v').unwrap_or(name);
    version.starts_with(|first: char| first.is_ascii_digit()) && name.contains(".metadata.json")
}

/// The folder's whole path, with links followed as far as it exists.
fn resolved(folder: &Path) -> PathBuf {
    if url(folder).is_some() {
        return folder.to_owned();
    }
    let absolute = std::path::absolute(Path::new(".").join(folder));
    let absolute = absolute.unwrap_or_else(|_| folder.to_owned());
    let existing = absolute.ancestors().find_map(|ancestor| {
        let missing = absolute.strip_prefix(ancestor).ok()?;
        Some(ancestor.canonicalize().ok()?.join(missing))
    });
    existing.unwrap_or(absolute)
}

/// Refuses a folder that holds the rows of some of Hive's transactions.
///
/// Hive's log is in its metastore, so its tables are known by these folders alone: `base_0000005`,
/// `delta_0000006_0000006_0000` and `delete_delta_0000007_0000007`. Someone's own `base_2024` is told from them by
/// having other than Hive's padding, and none of Hive's files.
fn refuse_transaction(folder: &Path) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let words: Vec<&str> = name.split('_').collect();
    let numbers = match words.as_slice() {
        ["base", last, ..] => [*last, *last],
        ["delta", first, last, ..] | ["delete", "delta", first, last, ..] => [*first, *last],
        _ => return Ok(()),
    };
    if !numbers.iter().all(|number| number.parse::<u64>().is_ok()) {
        return Ok(());
    }
    let is_hives = |name: &str| name.starts_with("bucket_") || name == "_orc_acid_version";
    let has_hives_files = || {
        let names = entries(folder).unwrap_or_default();
        names.iter().any(|(name, _)| is_hives(name))
    };
    if numbers[0].len() == TRANSACTION_DIGITS || has_hives_files() {
        let table = folder.parent().unwrap_or(folder);
        return Err(refusal(table, "a transactional table of Hive's", &name));
    }
    Ok(())
}

/// Looks for Hive's transactions in a folder and in its first partition, which is enough since all have them.
fn refuse_transactions_below(folder: &Path) -> Result<()> {
    let mut first_partition = None;
    for (name, is_folder) in entries(folder).unwrap_or_default() {
        if !is_folder {
            continue;
        }
        let below = folder.join(&name);
        refuse_transaction(&below)?;
        if name.contains('=') {
            first_partition.get_or_insert(below);
        }
    }
    match first_partition {
        Some(partition) => refuse_transactions_below(&partition),
        None => Ok(()),
    }
}

fn refusal(table: &Path, kind: &str, evidence: &str) -> Error {
    let problem =
        format!("it is {kind} (it has {evidence}), and only its log says which files count");
    Error::data(table.display(), problem)
        .with_hint("use an engine that knows the log, or export the table as plain Parquet")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::remote;

    #[test]
    fn a_remote_table_is_known_from_any_folder_inside_it() {
        remote::serve_from_memory("s3://governed");
        for key in [
            "delta/_delta_log/0.json",
            "iceberg/metadata/v1.metadata.json",
            "hive/day=1/base_0000001/000000_0",
            "plain/metadata/notes.txt",
        ] {
            remote::put(&format!("s3://governed/{key}"), vec![0]).unwrap();
        }
        let verdict = |folder: &str| refuse_governed(&Path::new("s3://governed").join(folder));
        for (folder, name) in [
            ("delta", "Delta Lake"),
            ("delta/day=9/hour=1", "Delta Lake"),
            ("iceberg/data", "Iceberg"),
            ("hive", "transactional"),
        ] {
            assert!(verdict(folder).unwrap_err().to_string().contains(name));
        }
        assert!(verdict("plain/day=1").is_ok());
    }
}
