//! `CREATE VIEW`: keeps a query's text, which is bound anew each time that the view is used.

use std::path::Path;

use mrsql_base::Result;
use mrsql_storage as storage;

use super::creation::Creation;
use super::effect::Effect;
use crate::execution::Execution;
use crate::table::{Definition, Entry, Namespace, Storage, keep};
use crate::write::Writer;

pub fn create_view(
    writer: Writer,
    namespace: &Namespace,
    creation: &Creation,
    query: &str,
) -> Result<Effect> {
    if !creation.is_due(writer, namespace)? {
        return Ok(Effect::None);
    }
    let queries = writer.queries;
    let execution = queries.execution;
    execution.attempts(|| queries.bind_text(query, queries.language()))?;
    let mut definition = Definition {
        name: creation.name.value.clone(),
        query: Some(query.to_owned()),
        language: queries.language().clone(),
        ..Definition::default()
    };
    if reads_relative_paths(execution) {
        definition.read_from = std::env::current_dir().ok();
    }
    let entry = Entry {
        definition,
        storage: Storage::empty(),
        home: creation.home(writer, namespace)?,
    };
    Ok(keep(writer, entry)?.into())
}

fn reads_relative_paths(execution: &Execution) -> bool {
    let sources = execution.sources();
    let mut files = sources.iter().flat_map(|source| source.files());
    files.any(|file| Path::new(&file.name).is_relative() && storage::url(&file.name).is_none())
}
