//! How a table's options say that its files are read and written.

use mrsql_base::{Error, Result};
use mrsql_formats::options::Options;
use mrsql_formats::{Encoding, FileFormat};
use mrsql_planner::syntax::parse_expr;
use mrsql_storage::{self as storage, Kind};

use super::definition::Definition;
use crate::inputs;
use crate::queries::Queries;
use crate::write::{Folder, Layout, Target, file_size_option};

fn options_of(queries: Queries, definition: &Definition) -> Result<Options> {
    let mut parsed = vec![];
    for (name, value) in &definition.options {
        parsed.push((name.as_str(), parse_expr(value)?));
    }
    queries.options(parsed.iter().map(|(name, value)| (*name, value)))
}

/// A table's options, without those that are only for writing it.
pub fn reading_options(queries: Queries, definition: &Definition) -> Result<Options> {
    let mut options = options_of(queries, definition)?;
    options.count("row_group_size")?;
    file_size_option(&mut options)?;
    Ok(options)
}

/// A table's options, without those that are only for reading it.
fn writing_options(queries: Queries, definition: &Definition) -> Result<Options> {
    if !definition.has_own_format() {
        return Ok(Options::default());
    }
    let mut options = options_of(queries, definition)?;
    options.switch("null_padding")?;
    options.text("rejects")?;
    options.count("max_rejects")?;
    Ok(options)
}

/// The target for writing a table's rows to the folder at `path`.
pub fn target_for<'p>(
    queries: Queries,
    definition: &Definition,
    path: &'p str,
    folder: Folder,
) -> Result<Target<'p>> {
    let kind = storage::kind(path)?;
    let is_glob = kind == Kind::Missing && definition.location.is_some() && storage::is_glob(path);
    if kind == Kind::File || is_glob {
        return Err(Error::sql(format!(
            "table \"{}\" cannot be written to, since its location is not a folder",
            definition.name
        )));
    }
    let mut held = None;
    if definition.location.is_some() {
        held = inputs::format_of(&inputs::list_if_any(queries.execution, path)?)?;
    }
    let mut options = writing_options(queries, definition)?;
    let encoding = Encoding::of_folder("", held.unwrap_or(FileFormat::PARQUET), &mut options)?;
    let file_bytes = file_size_option(&mut options)?;
    options.finish().map_err(|error| {
        error.with_hint("a table with this option can be read, but not written")
    })?;
    Ok(Target {
        path,
        encoding,
        layout: Layout::Folder(Folder {
            file_bytes,
            ..folder
        }),
    })
}
