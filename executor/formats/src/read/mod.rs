//! Where a job's rows come from. A [`Source`] describes a table, and is the [`SplitSource`] that the engine scans.

mod computed;
mod late;
mod parquet;
mod path_columns;
mod portion;
mod text;

use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::scan::{Split, SplitSource, Splits};
use mrsql_planner::Column;
use mrsql_planner::syntax::ColumnDefinition;
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};

use crate::file_format::FileFormat;
use crate::options::Options;

pub use computed::{Series, StoredRows};
pub use path_columns::partition_values;
pub use portion::{Excerpt, Portion};
pub use text::{Findings, TextSource};

/// More than a spreadsheet can hold.
pub const MAX_COLUMNS: usize = 20_000;

/// What the planner is told of a source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub columns: Vec<Column>,
    pub estimated_rows: f64,
    pub row_oriented: bool,
    pub seekable: bool,
    pub dialect: Option<String>,
}

/// What a source is asked to put right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    Types,
    Columns,
    Boundaries,
}

/// A table as a statement knows it.
pub trait Source: SplitSource {
    fn profile(&self) -> &Profile;

    /// The table with only these parts, for another machine.
    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt>;

    /// Whether its rows are nowhere but in this process.
    fn is_held_here(&self) -> bool {
        self.files().iter().all(DataFile::is_pipe)
    }

    /// The same table, known instead of guessed. `None` if nothing of that kind was a guess.
    fn revised(
        &self,
        _guess: Guess,
        _context: &Context,
        _surveyor: Option<&dyn Surveyor>,
    ) -> Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    fn files(&self) -> &[DataFile] {
        &[]
    }

    fn as_text(&self) -> Option<&TextSource> {
        None
    }
}

/// Has other machines read all of some text, to learn its types.
pub trait Surveyor {
    /// What is found in the splits, in order.
    fn survey(
        &self,
        text: &dyn Source,
        splits: Splits<Split>,
        context: &Context,
    ) -> Result<Vec<Findings>>;
}

/// The same tables, as the engine takes them.
pub fn split_sources(sources: &[Arc<dyn Source>]) -> Vec<Arc<dyn SplitSource>> {
    sources.iter().map(|source| source.clone() as _).collect()
}

/// The columns that a table's definition gives its files, with those that name its folders last.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub stored: &'a [ColumnDefinition],
    pub partitions: &'a [ColumnDefinition],
}

/// Opens files as one table. Without a format, the first file's name and contents choose one.
pub fn open(
    files: Vec<DataFile>,
    format: Option<FileFormat>,
    mut options: Options,
    declared: Option<Declared>,
    context: &Context,
) -> Result<Arc<dyn Source>> {
    let named = options.text("format")?;
    let shape = named
        .as_deref()
        .filter(|_| matches!(format, Some(FileFormat::Log | FileFormat::Json)));
    let format = match (format, &named, files.first()) {
        (Some(format), ..) => Some(format),
        (_, Some(name), _) => Some(FileFormat::named(name)?),
        (.., Some(first)) if first.head(4)? == b"PAR1" => Some(FileFormat::Parquet),
        (.., first) => first.and_then(|first| FileFormat::of_path(&first.name)),
    };
    // Files are always matched by column name, and compression is told by their contents.
    let _ = (
        options.switch("union_by_name")?,
        options.text("compression")?,
        options.switch("auto_detect")?,
    );
    let files = path_columns::Files::new(
        files,
        &mut options,
        declared.map(|declared| declared.partitions),
    )?;
    let stored = declared.map(|declared| {
        declared
            .stored
            .iter()
            .map(|column| (column.name.clone(), column.ty.clone()))
            .collect()
    });
    Ok(match format {
        Some(FileFormat::Parquet) => {
            Arc::new(parquet::ParquetSource::open(files, options, stored)?)
        }
        _ => Arc::new(TextSource::open(
            files,
            text::TextOptions::new(format, shape, options, stored)?,
            context,
        )?),
    })
}
