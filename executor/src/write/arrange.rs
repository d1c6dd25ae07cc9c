//! Works out a folder's change: the name of each staged part, and the files that the parts replace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_planner::Column;
use mrsql_storage::folders::SUCCESS;
use mrsql_storage::{Change, NewFile, Part, SeenFile, is_hidden};

use super::contents::Contents;
use super::job_files::{is_job_file, part_number};
use super::partition_names::{key_of, our_spelling};
use super::target::{Folder, Mode};

/// A folder's contents, sorted into partitions by value.
pub struct Arranger<'a> {
    contents: &'a Contents,
    folder: &'a Folder,
    /// By our spelling of their names. A folder without partitions has one, with an empty name.
    partitions: BTreeMap<String, Partition<'a>>,
}

/// The files of one partition. They are in several folders if writers spelled its value differently.
struct Partition<'a> {
    /// The first of those folders, below the target.
    folder: PathBuf,
    files: Vec<&'a SeenFile>,
}

impl<'a> Arranger<'a> {
    pub fn new(
        contents: &'a Contents,
        folder: &'a Folder,
        keys: &[Column],
        clock: &Clock,
    ) -> Arranger<'a> {
        let mut by_folder: BTreeMap<PathBuf, Vec<&SeenFile>> = BTreeMap::new();
        for file in &contents.files {
            if folder.mode != Mode::Recreate
                && let Ok(path) = file.path.strip_prefix(folder.data_folder)
                && let Some(parent) = path.parent()
            {
                let levels = parent.iter().take(keys.len()).collect();
                by_folder.entry(levels).or_default().push(file);
            }
        }
        let mut partitions = BTreeMap::new();
        for (levels, files) in by_folder {
            let Some(name) = our_spelling(&levels.to_string_lossy(), keys, clock) else {
                continue;
            };
            let partition = partitions.entry(name).or_insert_with(|| Partition {
                folder: Path::new(folder.data_folder).join(levels),
                files: vec![],
            });
            partition.files.extend(files);
        }
        Arranger {
            contents,
            folder,
            partitions,
        }
    }

    /// The names of the partitions that hold files.
    pub fn existing_partitions(&self) -> impl Iterator<Item = &String> {
        self.partitions.keys()
    }

    /// The change that publishes some parts. `extension` ends the name of each.
    pub fn change(&self, parts: Vec<Part>, extension: &str) -> Result<Change> {
        let mut by_partition: BTreeMap<String, Vec<Part>> = BTreeMap::new();
        for part in parts {
            let name = part.place.folder.clone();
            by_partition.entry(name).or_default().push(part);
        }
        let mut change = Change {
            added: vec![],
            removed: vec![],
            success_marker: Some(self.success_marker()),
        };
        for (name, parts) in by_partition {
            refuse_empty_value(&name)?;
            change.removed.extend(self.replaced_files(&name)?);
            change.added.extend(self.new_files(&name, parts, extension));
        }
        Ok(change)
    }

    fn success_marker(&self) -> PathBuf {
        Path::new(self.folder.data_folder).join(SUCCESS)
    }

    /// The files that go when a partition is written.
    pub fn replaced_files(&self, partition: &str) -> Result<Vec<SeenFile>> {
        let files = match (self.folder.mode, self.partitions.get(partition)) {
            (Mode::Overwrite, Some(partition)) => &partition.files,
            _ => return Ok(vec![]),
        };
        let marker = self.success_marker();
        let mut replaced = vec![];
        for file in files.iter().filter(|file| file.path != marker) {
            match self.kind_of(file) {
                FileKind::JobOutput => replaced.push((*file).clone()),
                FileKind::Hidden => {}
                FileKind::Foreign => return Err(self.not_ours(file)),
            }
        }
        Ok(replaced)
    }

    fn kind_of(&self, file: &SeenFile) -> FileKind {
        let path = file.path.strip_prefix(self.folder.data_folder);
        let names = path.unwrap_or(&file.path).iter();
        let names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
        if let [folders @ .., name] = names.as_slice()
            && folders.iter().all(|level| key_of(level).is_some())
            && is_job_file(name)
        {
            FileKind::JobOutput
        } else if names.iter().any(|name| is_hidden(name)) {
            FileKind::Hidden
        } else {
            FileKind::Foreign
        }
    }

    fn not_ours(&self, file: &SeenFile) -> Error {
        Error::resources(format!(
            "{} is not a job's output, and overwriting would delete it",
            self.contents.path_of(file).display()
        ))
        .with_hint("move it away, or write somewhere else")
    }

    /// Names a partition's parts so that the order of the names is the order of the rows.
    fn new_files(&self, name: &str, mut parts: Vec<Part>, extension: &str) -> Vec<NewFile> {
        // A partition keeps the spelling that it has, which other programs may rely on.
        let folder = match self.partitions.get(name) {
            Some(partition) => partition.folder.clone(),
            None => Path::new(self.folder.data_folder).join(name),
        };
        let first = self.first_free_number(name);
        parts.sort_by_key(|part| part.place.reducer);
        let mut files = vec![];
        for of_one_task in parts.chunk_by(|a, b| a.place.reducer == b.place.reducer) {
            for (index, part) in of_one_task.iter().enumerate() {
                let stem = match part.place.reducer {
                    None => format!("part-m-{:05}", first + index),
                    Some(reducer) if index == 0 => format!("part-r-{:05}", first + reducer),
                    Some(reducer) => format!("part-r-{:05}_{index:05}", first + reducer),
                };
                files.push(NewFile {
                    staged: part.staged.clone(),
                    path: folder.join(stem + extension),
                });
            }
        }
        files
    }

    fn first_free_number(&self, partition: &str) -> usize {
        let files = match (self.folder.mode, self.partitions.get(partition)) {
            (Mode::Append, Some(partition)) => &partition.files,
            _ => return 0,
        };
        let number = |file: &&SeenFile| part_number(file.path.file_name()?.to_str()?);
        let last = files.iter().filter_map(number).max();
        last.map_or(0, |last| last + 1)
    }
}

/// What an overwrite makes of a file that is in its way.
enum FileKind {
    /// It is replaced.
    JobOutput,
    /// It stays, since readers skip it. `.gitkeep` is one.
    Hidden,
    /// It could neither stay nor go without harm.
    Foreign,
}

/// Spark refuses a table that has a folder such as `city=`, and Hive reads it as NULL.
fn refuse_empty_value(partition: &str) -> Result<()> {
    let Some(level) = partition.split('/').find(|level| level.ends_with('=')) else {
        return Ok(());
    };
    let key = key_of(level).unwrap_or_default();
    let problem =
        format!("partition column \"{key}\" has an empty value, which cannot name a folder");
    Err(Error::value(problem).with_hint(format!("write it as NULL with nullif({key}, '')")))
}
