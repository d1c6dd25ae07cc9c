//! `COPY ... TO` and `INSERT OVERWRITE DIRECTORY`: reads from the path and the options what kind of
//! target is meant, and writes a query's rows there.
//!
//! | The statement | Its target |
//! |---|---|
//! | `TO 'pay.csv'` | One file, which is replaced |
//! | `TO 'pay/'`, or a folder that exists | A folder of part files, which must hold no data yet |
//! | `(PARTITION_BY day)`, `(FILE_SIZE_BYTES '1GB')` | Likewise, whatever the path |
//! | `(OVERWRITE)`, `(APPEND)` | The folder may hold data. A new path without an extension is a folder |

use mrsql_base::{Error, Result};
use mrsql_formats::options::Options;
use mrsql_formats::{Encoding, FileFormat};
use mrsql_planner::Query;
use mrsql_planner::syntax::{self, ast};
use mrsql_storage::files::DataFile;
use mrsql_storage::{self as storage, Kind};

use crate::inputs;
use crate::queries::Queries;
use crate::write::{
    Folder, Layout, Mode, Partitioning, RowsToWrite, Target, Writer, file_size_option,
    is_standard_output, with_types_of, write_rows,
};

pub fn copy(
    writer: Writer,
    query: &ast::Query,
    path: &str,
    options: &syntax::Options,
) -> Result<()> {
    let queries = writer.queries;
    let given = options
        .iter()
        .map(|(name, value)| (name.value.as_str(), value));
    let mut options = queries.options(given)?;
    let layout = layout_of(path, &mut options)?;
    let (staging, held_files) = match layout {
        Layout::File => (writer.lock_file(path)?, vec![]),
        Layout::Folder(_) => (writer.lock_folder(path)?, files_in(queries, path)?),
    };
    let held_format = inputs::format_of(&held_files)?;
    let encoding = match layout {
        Layout::File => Encoding::of_file(path, &mut options)?,
        // Without `FORMAT`, a folder keeps the format of its files.
        Layout::Folder(_) => {
            Encoding::of_folder(path, held_format.unwrap_or(FileFormat::CSV), &mut options)?
        }
    };
    options.finish()?;
    let target = Target {
        path,
        encoding,
        layout,
    };
    refuse_mixed_formats(&target, held_format)?;
    let rows = CopiedRows {
        queries,
        query,
        target: &target,
        held_files,
    };
    write_rows(writer, &*staging, &target, &rows)?;
    Ok(())
}

/// Decides between a file and a folder, and takes the options about folders.
fn layout_of(path: &str, options: &mut Options) -> Result<Layout> {
    let keys = options.texts("partition_by")?.unwrap_or_default();
    let mode = mode_of(options)?;
    let file_bytes = file_size_option(options)?;
    let says_folder = options.switch("directory|per_thread_output")? == Some(true);
    let needs_folder = says_folder || !keys.is_empty() || file_bytes.is_some();
    let is_folder = needs_folder || names_folder(path, mode)?;
    if is_folder && is_standard_output(path) {
        return Err(Error::sql("standard output cannot hold a folder"));
    }
    if is_folder {
        return Ok(Layout::Folder(Folder {
            mode,
            partitioning: Partitioning::by(keys),
            file_bytes,
            // The parts go straight into the target.
            data_folder: "",
        }));
    }
    if mode == Mode::Append {
        let error = Error::sql("APPEND adds files to a folder, and this path is a file");
        return Err(error.with_hint("end the path with / to make it a folder"));
    }
    Ok(Layout::File)
}

fn mode_of(options: &mut Options) -> Result<Mode> {
    let overwrites = options.switch("overwrite|overwrite_or_ignore")? == Some(true);
    let appends = options.switch("append")? == Some(true);
    match (overwrites, appends) {
        (true, true) => Err(Error::sql("say OVERWRITE or APPEND, and not both")),
        (true, false) => Ok(Mode::Overwrite),
        (false, true) => Ok(Mode::Append),
        (false, false) => Ok(Mode::Refuse),
    }
}

fn names_folder(path: &str, mode: Mode) -> Result<bool> {
    if is_standard_output(path) {
        return Ok(false);
    }
    Ok(match storage::kind(storage::expanded(path)?)? {
        _ if path.ends_with('/') => true,
        Kind::Folder => true,
        Kind::File => false,
        // `TO 'out' (OVERWRITE)` must mean the same on the first run as on the second.
        Kind::Missing => mode != Mode::Refuse && FileFormat::of_path(path).is_none(),
    })
}

fn files_in(queries: Queries, folder: &str) -> Result<Vec<DataFile>> {
    match storage::kind(storage::expanded(folder)?)? {
        Kind::Folder => inputs::list_if_any(queries.execution, folder),
        Kind::File | Kind::Missing => Ok(vec![]),
    }
}

/// Files that stay must have the format of the new ones, or no reader could read the folder.
fn refuse_mixed_formats(target: &Target, held: Option<FileFormat>) -> Result<()> {
    let keeps_files = target.folder().is_some_and(|folder| match folder.mode {
        Mode::Append => true,
        // The partitions that get no rows stay.
        Mode::Overwrite => !folder.partitioning.keys().is_empty(),
        Mode::Refuse | Mode::Recreate => false,
    });
    let written = FileFormat::of_path(&target.encoding.extension());
    if keeps_files && held.is_some() && held != written {
        let problem = format!(
            "{} holds files of another format, and a mixed folder cannot be read",
            target.path
        );
        return Err(Error::sql(problem).with_hint("leave out FORMAT, or write somewhere else"));
    }
    Ok(())
}

/// The query of a `COPY`.
struct CopiedRows<'a> {
    queries: Queries<'a>,
    query: &'a ast::Query,
    target: &'a Target<'a>,
    /// The files that the target holds, if it is a folder.
    held_files: Vec<DataFile>,
}

impl RowsToWrite for CopiedRows<'_> {
    fn bind(&self) -> Result<Query> {
        let query = self.queries.bind(self.query)?;
        match self.target.folder() {
            Some(folder) if folder.mode == Mode::Append => {
                let keys = folder.partitioning.keys();
                with_types_of(self.queries, &self.held_files, keys, query)
            }
            _ => Ok(query),
        }
    }
}
