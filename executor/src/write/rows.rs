//! The steps of writing a query's rows: bind, stage, and publish.

use std::collections::BTreeSet;
use std::path::Path;

use mrsql_base::Result;
use mrsql_planner::{Column, Query};
use mrsql_storage::files::DataFile;
use mrsql_storage::{Change, Part, Staging};

use super::arrange::Arranger;
use super::contents::Contents;
use super::dry_run::rehearse;
use super::emptied::refuse_emptied_partitions;
use super::partition_names::values_of;
use super::parts::{key_columns, sorted_by_partition, stage_parts, with_keys_last};
use super::rejects::{adopt_rejects, publish_rejects};
use super::target::{Folder, Mode, Partitioning, Target};
use super::writer::Writer;
use crate::provenance::{FileVersion, Provenance};
use crate::resume::WriteKind;

/// What a statement writes. A plain `COPY` needs only [`RowsToWrite::bind`].
pub trait RowsToWrite {
    /// Binds the query. It is called again for each attempt.
    fn bind(&self) -> Result<Query>;

    /// The same rows, once they are known to keep the target's constraints.
    fn checked(&self, query: Query) -> Result<Query> {
        Ok(query)
    }

    /// Is told of a partition that an overwrite leaves as it is, and may refuse that.
    fn leaving(&self, _partition: &str) -> Result<()> {
        Ok(())
    }

    /// Has the last word on a folder's change.
    fn before_commit(&self, _change: &mut Change) -> Result<()> {
        Ok(())
    }
}

#[derive(PartialEq, Eq)]
pub enum WriteOutcome {
    Written,
    /// The run that is being resumed has written the rows.
    Skipped,
}

/// Writes rows to a target, which `staging` has locked.
pub fn write_rows(
    writer: Writer,
    staging: &dyn Staging,
    target: &Target,
    rows: &dyn RowsToWrite,
) -> Result<WriteOutcome> {
    let mut write = Write {
        writer,
        staging,
        target,
        rows,
        contents: match target.folder() {
            Some(_) => Contents::of(staging.target())?,
            None => Contents::none(),
        },
        provenance: None,
    };
    let execution = writer.queries.execution;
    let Some(staged) = execution.attempts(|| write.attempt())? else {
        adopt_rejects(writer)?;
        return Ok(WriteOutcome::Skipped);
    };
    write.publish(staged)?;
    Ok(WriteOutcome::Written)
}

/// One write in progress.
struct Write<'a> {
    writer: Writer<'a>,
    staging: &'a dyn Staging,
    target: &'a Target<'a>,
    rows: &'a dyn RowsToWrite,
    contents: Contents,
    /// As of the first binding. Later ones add only what checks of constraints have read.
    provenance: Option<Provenance>,
}

/// Rows that are ready to be published.
struct Staged {
    /// The query as the user wrote it, but with its partition columns last.
    query: Query,
    parts: Vec<Part>,
}

impl Write<'_> {
    /// Stages the rows, unless an earlier run has written them.
    fn attempt(&mut self) -> Result<Option<Staged>> {
        let queries = self.writer.queries;
        let mut query = self.rows.bind()?;
        if let Some(folder) = self.target.folder() {
            query = with_keys_last(query, folder.partitioning.keys())?;
        }
        if self.provenance.is_none() {
            queries.note_programs(&query);
            let provenance = queries.execution.provenance();
            let intent = self.writer.intent(self.staging, self.kind(), &provenance);
            if self.writer.is_finished(&intent)? {
                return Ok(None);
            }
            self.provenance = Some(provenance);
        }
        if let Some(folder) = self.target.folder() {
            self.contents.refuse_conflicts(folder)?;
            self.refuse_foreign_files(folder, &query)?;
        }
        let checked = self.rows.checked(query.clone())?;
        let runner = queries.runner_of_result();
        let sorted = sorted_by_partition(checked, self.target);
        let parts = queries.with_job(&*runner, sorted, |work| {
            stage_parts(&*runner, work, self.target, self.staging)
        })?;
        queries.execution.has_scanned.set(true);
        Ok(Some(Staged { query, parts }))
    }

    fn kind(&self) -> WriteKind {
        match self.target.folder().map(|folder| folder.mode) {
            None => WriteKind::File,
            Some(Mode::Refuse) => WriteKind::NewFolder,
            Some(Mode::Overwrite) => WriteKind::Overwrite,
            Some(Mode::Append) => WriteKind::Append,
            Some(Mode::Recreate) => WriteKind::Table,
        }
    }

    fn arranger<'s>(&'s self, folder: &'s Folder, query: &Query) -> Arranger<'s> {
        let keys = key_columns(query, folder.partitioning.keys());
        let clock = &self.writer.queries.execution.clock;
        Arranger::new(&self.contents, folder, keys, clock)
    }

    /// Where it is known what an overwrite replaces, a file in its way need not wait for the job.
    fn refuse_foreign_files(&self, folder: &Folder, query: &Query) -> Result<()> {
        let partition = match &folder.partitioning {
            Partitioning::None => "",
            Partitioning::Named { name, .. } => name,
            Partitioning::ByRows { .. } => return Ok(()),
        };
        self.arranger(folder, query).replaced_files(partition)?;
        Ok(())
    }

    fn publish(mut self, Staged { query, parts }: Staged) -> Result<()> {
        let writer = self.writer;
        let provenance = self.provenance.take().unwrap_or_default();
        let intent = writer.intent(self.staging, self.kind(), &provenance);
        match self.target.folder() {
            None => {
                publish_rejects(writer)?;
                writer.commit_file(&intent, self.staging, &parts[0].staged)?;
            }
            Some(folder) => {
                self.contents.add_files_read(&provenance)?;
                let change = self.change_of(folder, &query, parts)?;
                writer.commit_change(&intent, self.staging, &self.contents, &change)?;
            }
        }
        if let Some(mut rehearsal) = writer.queries.execution.environment.rehearsal() {
            rehearse(&mut rehearsal, self.target, &query.output)?;
        }
        Ok(())
    }

    /// Works out a folder's change, and does all that must precede its commit.
    fn change_of(&self, folder: &Folder, query: &Query, parts: Vec<Part>) -> Result<Change> {
        let written: BTreeSet<String> =
            parts.iter().map(|part| part.place.folder.clone()).collect();
        let arranger = self.arranger(folder, query);
        let extension = self.staging.part_suffix() + &self.target.encoding.extension();
        let mut change = arranger.change(parts, &extension)?;
        if folder.mode == Mode::Recreate {
            change.removed.clone_from(&self.contents.files);
        }
        publish_rejects(self.writer)?;
        if folder.mode == Mode::Overwrite
            && let Partitioning::ByRows { keys } = &folder.partitioning
            && let Some(left) = arranger
                .existing_partitions()
                .find(|name| !written.contains(*name))
        {
            self.rows.leaving(left)?;
            self.refuse_emptied(query, key_columns(query, keys), &written)?;
        }
        self.rows.before_commit(&mut change)?;
        Ok(change)
    }

    fn refuse_emptied(
        &self,
        query: &Query,
        keys: &[Column],
        written: &BTreeSet<String>,
    ) -> Result<()> {
        let queries = self.writer.queries;
        let clock = &queries.execution.clock;
        let written: Vec<_> = written
            .iter()
            .filter_map(|name| values_of(name, keys, clock))
            .collect();
        let mut own_tables = vec![];
        for (id, source) in queries.execution.sources().iter().enumerate() {
            if reaches_into(source.files(), self.staging.target()) {
                own_tables.push(id);
            }
        }
        refuse_emptied_partitions(queries, query, &own_tables, keys, &written)
    }
}

fn reaches_into(files: &[DataFile], folder: &Path) -> bool {
    let is_below = |file| FileVersion::of(file).path.starts_with(folder);
    files.iter().any(is_below)
}
