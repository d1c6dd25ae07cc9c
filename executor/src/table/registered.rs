//! The partitions of an external Hive table. As in a metastore, only the registered ones count.

use std::collections::BTreeSet;

use mrsql_base::Result;
use mrsql_storage::files::{self, DataFile};
use rayon::prelude::*;

use super::definition::{Definition, Registered};
use super::entry::{Entry, Storage, TableChange};
use super::keep::{lock_unchanged, publish_definition};
use crate::execution::Execution;
use crate::inputs;
use crate::write::Writer;

/// The files of the registered partitions of the table at `location`.
pub fn registered_files(
    execution: &Execution,
    location: &str,
    registered: &Registered,
) -> Result<Vec<DataFile>> {
    let spools = &execution.environment.spools;
    let context = execution.context();
    let files_of = |(name, elsewhere): (&String, &Option<String>)| {
        let folder = match elsewhere {
            Some(folder) => folder.clone(),
            None => format!("{}/{name}", location.trim_end_matches('/')),
        };
        let files = files::list_if_any(&folder, spools, &context)?.into_iter();
        Ok(files.map(|file| file.in_partition(name)).collect())
    };
    let lists: Vec<Vec<DataFile>> = registered.par_iter().map(files_of).collect::<Result<_>>()?;
    Ok(lists.concat())
}

/// The names of the partitions that have files in the table's own folder.
pub fn partitions_on_disk(execution: &Execution, entry: &Entry) -> Result<BTreeSet<String>> {
    let Storage::Files(location) = &entry.storage else {
        return Ok(BTreeSet::new());
    };
    let keys = entry.definition.key_names();
    let files = inputs::list_if_any(execution, location)?;
    let paths = files
        .iter()
        .filter_map(|file| file.name.get(location.len()..));
    Ok(paths.filter_map(|path| partition_of(path, &keys)).collect())
}

/// The leading folders of a file's path, if there is one for each key.
fn partition_of(path: &str, keys: &[String]) -> Option<String> {
    let (folders, _) = path.trim_start_matches('/').rsplit_once('/')?;
    let levels: Vec<&str> = folders.split('/').take(keys.len()).collect();
    let is_level_of = |(level, key): (&&str, &String)| {
        level
            .to_lowercase()
            .starts_with(&format!("{}=", key.to_lowercase()))
    };
    let fits = levels.len() == keys.len() && levels.iter().zip(keys).all(is_level_of);
    fits.then(|| levels.join("/"))
}

/// Adds the partitions that a table lacks, if it is one that registers them.
pub fn register(
    writer: Writer,
    entry: &Entry,
    names: &BTreeSet<String>,
) -> Result<Option<TableChange>> {
    let Some(mut registered) = entry.definition.registered.clone() else {
        return Ok(None);
    };
    for name in names {
        registered.entry(name.clone()).or_default();
    }
    with_registered(writer, entry, registered)
}

/// Makes these the partitions of a table.
pub fn with_registered(
    writer: Writer,
    entry: &Entry,
    registered: Registered,
) -> Result<Option<TableChange>> {
    let definition = Definition {
        registered: Some(registered),
        ..entry.definition.clone()
    };
    match &entry.home {
        Some(home) if !writer.queries.is_checking() => {
            let staging = lock_unchanged(writer, home, &entry.definition)?;
            publish_definition(writer, &*staging, &definition)?;
            Ok(None)
        }
        _ => Ok(Some(TableChange::define(definition, entry.storage.clone()))),
    }
}
