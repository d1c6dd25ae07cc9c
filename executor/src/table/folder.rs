//! A table whose rows are files: in a location that the user named, or in the warehouse.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_formats::Declared;
use mrsql_formats::options::Options;
use mrsql_formats::read::Source;
use mrsql_planner::Query;
use mrsql_storage::{Change, Staging};

use super::constraints::checked;
use super::entry::{Entry, TableChange};
use super::format::{reading_options, target_for};
use super::keep::lock_unchanged;
use super::registered::{partitions_on_disk, register, registered_files};
use super::seam::{ChosenPartitions, Insertion, Table};
use super::warehouse::DATA_FOLDER;
use crate::inputs;
use crate::queries::Queries;
use crate::resume::WriteKind;
use crate::write::{
    Contents, Folder, Partitioning, RowsToWrite, WriteOutcome, Writer, our_spelling,
    partition_name, write_rows,
};

pub struct FolderTable<'a> {
    pub entry: &'a Entry,
    /// Where the data is.
    pub location: &'a str,
}

impl Table for FolderTable<'_> {
    fn open(&self, queries: Queries) -> Result<Arc<dyn Source>> {
        let execution = queries.execution;
        let definition = &self.entry.definition;
        let options = if definition.has_own_format() {
            reading_options(queries, definition)?
        } else {
            Options::default()
        };
        let (stored, partitions) = definition.columns.split_at(definition.stored_count());
        if stored.is_empty() {
            return inputs::open_paths(execution, &[self.location.to_owned()], None, options);
        }
        let files = match &definition.registered {
            Some(registered) => registered_files(execution, self.location, registered)?,
            None => inputs::list_if_any(execution, self.location)?,
        };
        let declared = Declared { stored, partitions };
        inputs::open_declared(execution, files, self.location, options, declared)
    }

    fn insert(&self, writer: Writer, insertion: &Insertion) -> Result<Option<TableChange>> {
        let queries = writer.queries;
        let definition = &self.entry.definition;
        let named = match &insertion.partition {
            Some(values) => Some(partition_name(
                &definition.keys(),
                values,
                &queries.execution.clock,
            )?),
            None => None,
        };
        self.refuse_outside_partitions(named.as_deref())
            .map_err(|error| error.at(insertion.span))?;
        let keys = definition.key_names();
        let partitioning = match named.clone() {
            Some(name) => Partitioning::Named { keys, name },
            None => Partitioning::by(keys),
        };
        let (path, data_folder) = match self.managed_home() {
            Some(home) => (home, DATA_FOLDER),
            None => (self.location, ""),
        };
        let folder = Folder {
            mode: insertion.mode,
            partitioning,
            file_bytes: None,
            data_folder,
        };
        let target = target_for(queries, definition, path, folder)?;
        let rows = InsertedRows {
            writer,
            entry: self.entry,
            insertion,
            named,
            registration: RefCell::default(),
        };
        let outcome = write_rows(writer, &*self.lock(writer)?, &target, &rows)?;
        if outcome == WriteOutcome::Skipped && definition.registered.is_some() {
            rows.register(partitions_on_disk(queries.execution, self.entry)?)?;
        }
        Ok(rows.registration.take())
    }

    fn delete(&self, writer: Writer, partitions: &ChosenPartitions) -> Result<Option<TableChange>> {
        let staging = self.lock(writer)?;
        // The condition alone says what goes, whatever the table holds by now.
        let provenance = Default::default();
        let intent = writer.intent(&*staging, WriteKind::Delete, &provenance);
        if writer.is_finished(&intent)? {
            return Ok(None);
        }
        let contents = Contents::of(staging.target())?;
        let mut removed = contents.files.clone();
        removed.retain(|file| {
            let is_in = |name| file.path.starts_with(Path::new(DATA_FOLDER).join(name));
            partitions.names.iter().any(is_in)
        });
        let change = Change {
            added: vec![],
            removed,
            success_marker: None,
        };
        writer.commit_change(&intent, &*staging, &contents, &change)?;
        Ok(None)
    }
}

impl FolderTable<'_> {
    /// The table's folder in the warehouse, if its data is there too.
    fn managed_home(&self) -> Option<&str> {
        match self.entry.definition.location {
            Some(_) => None,
            None => self.entry.home.as_deref(),
        }
    }

    fn lock(&self, writer: Writer) -> Result<Box<dyn Staging>> {
        match self.managed_home() {
            Some(home) => lock_unchanged(writer, home, &self.entry.definition),
            None => writer.lock_folder(self.location),
        }
    }

    /// A commit has one target, so it cannot reach a partition that was registered elsewhere.
    fn refuse_outside_partitions(&self, named: Option<&str>) -> Result<()> {
        let definition = &self.entry.definition;
        let Some(registered) = &definition.registered else {
            return Ok(());
        };
        let mut is_outside = definition.location.is_none();
        for (name, location) in registered {
            let may_be_written = named.is_none_or(|named| named == name);
            if may_be_written && let Some(location) = location {
                is_outside |= Path::new(location) != Path::new(self.location).join(name);
            }
        }
        if is_outside {
            let problem = "a partition outside its table's LOCATION cannot be written";
            return Err(Error::sql(problem));
        }
        Ok(())
    }
}

/// The rows of an `INSERT`.
struct InsertedRows<'a> {
    writer: Writer<'a>,
    entry: &'a Entry,
    insertion: &'a Insertion<'a>,
    /// The partition that the statement names.
    named: Option<String>,
    /// What registering the partitions leaves to be done.
    registration: RefCell<Option<TableChange>>,
}

impl InsertedRows<'_> {
    /// Registers folders under the names that they have, which may be another program's spelling.
    fn register(&self, mut folders: BTreeSet<String>) -> Result<()> {
        if let Some(named) = &self.named {
            let keys = self.entry.definition.keys();
            let clock = &self.writer.queries.execution.clock;
            folders.retain(|folder| our_spelling(folder, &keys, clock).as_ref() == Some(named));
            if folders.is_empty() {
                folders.insert(named.clone());
            }
        }
        let change = register(self.writer, self.entry, &folders)?;
        self.registration.replace(change);
        Ok(())
    }
}

impl RowsToWrite for InsertedRows<'_> {
    fn bind(&self) -> Result<Query> {
        (self.insertion.bind)()
    }

    fn checked(&self, query: Query) -> Result<Query> {
        let survivors = self.insertion.survivors();
        checked(
            self.writer.queries,
            query,
            &self.entry.definition,
            survivors,
        )
    }

    /// Partitions are registered first. A kill then leaves an empty partition, and not rows that
    /// nobody sees until a second run has doubled them.
    fn before_commit(&self, change: &mut Change) -> Result<()> {
        let folders = change.added.iter().filter_map(|file| file.path.parent());
        self.register(folders.map(|folder| folder.display().to_string()).collect())
    }
}
