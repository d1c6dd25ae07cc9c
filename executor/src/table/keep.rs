//! Puts definitions into the warehouse, and takes them out.

use std::io::Write;
use std::path::Path;

use mrsql_base::{Error, Result};
use mrsql_storage::{Change, NewFile, StagedFile, Staging};

use super::definition::Definition;
use super::entry::{Entry, TableChange};
use super::stored_definition::to_json;
use super::warehouse::{DEFINITION_FILE, read_definition};
use crate::provenance::Provenance;
use crate::resume::WriteKind;
use crate::write::{Contents, Writer};

/// Makes an entry last: in its home, in place of all that was there, or else for the run.
pub fn keep(writer: Writer, entry: Entry) -> Result<TableChange> {
    match &entry.home {
        Some(home) if !writer.queries.is_checking() => {
            let staging = lock_home(writer, home)?;
            publish_definition(writer, &*staging, &entry.definition)?;
            Ok(TableChange::Forget(entry.definition.name))
        }
        _ => Ok(TableChange::define(entry.definition, entry.storage)),
    }
}

/// Locks the folder of a table that is to be made, or replaced.
pub fn lock_home(writer: Writer, home: &str) -> Result<Box<dyn Staging>> {
    let staging = writer.lock_folder(home)?;
    let contents = Contents::of(staging.target())?;
    let mut files = contents.files.iter();
    let is_table = files.any(|file| file.path == Path::new(DEFINITION_FILE));
    if !is_table && !contents.files.is_empty() {
        return Err(Error::resources(format!(
            "{home} is in the way, and is not a table"
        )));
    }
    Ok(staging)
}

/// Locks the folder of a table that is to be changed. Another run may have replaced the table
/// since this statement looked it up, and rows for the old table must not go into the new one.
pub fn lock_unchanged(writer: Writer, home: &str, known: &Definition) -> Result<Box<dyn Staging>> {
    let staging = writer.lock_folder(home)?;
    let current = read_definition(staging.target())?;
    if current.as_ref().map(to_json) != Some(to_json(known)) {
        let problem = format!("another run has just changed table \"{}\"", known.name);
        return Err(Error::resources(problem).with_hint("run the statement again"));
    }
    Ok(staging)
}

/// Replaces all that a table's folder holds by a definition.
pub fn publish_definition(
    writer: Writer,
    staging: &dyn Staging,
    definition: &Definition,
) -> Result<()> {
    // The statement's text says all that there is to a definition.
    let provenance = Provenance::default();
    let intent = writer.intent(staging, WriteKind::Table, &provenance);
    if writer.is_finished(&intent)? {
        return Ok(());
    }
    let contents = Contents::of(staging.target())?;
    let mut change = removal_of(&contents);
    add_definition_file(&mut change, staging, definition)?;
    writer.commit_change(&intent, staging, &contents, &change)
}

/// Stages `table.json` as part of a change.
pub fn add_definition_file(
    change: &mut Change,
    staging: &dyn Staging,
    definition: &Definition,
) -> Result<()> {
    let staged = staging.folder().join("definition.tmp");
    let failed = Error::io(staging.target());
    let mut file = StagedFile::create(&staged).map_err(&failed)?;
    let json = to_json(definition);
    file.write_all(json.as_bytes()).map_err(&failed)?;
    file.finish().map_err(&failed)?;
    change.added.push(NewFile {
        staged,
        path: DEFINITION_FILE.into(),
    });
    Ok(())
}

/// Removes a table's folder. It leaves no receipt: a resumed run drops the table again.
pub fn remove_from_warehouse(writer: Writer, home: &str) -> Result<()> {
    let staging = writer.lock_folder(home)?;
    let change = removal_of(&Contents::of(staging.target())?);
    let interrupt = &writer.queries.execution.environment.interrupt;
    staging.publish(&change, &|| interrupt.check())?;
    // An empty folder is no table, so the drop is complete even if this fails.
    let _ = std::fs::remove_dir(staging.target());
    Ok(())
}

fn removal_of(contents: &Contents) -> Change {
    Change {
        added: vec![],
        removed: contents.files.clone(),
        success_marker: None,
    }
}
