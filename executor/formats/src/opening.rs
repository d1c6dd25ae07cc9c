//! Opens files as a table: chooses their format, and works out the columns that come from their paths.

use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_planner::Type;
use mrsql_planner::syntax::ColumnDefinition;
use mrsql_storage::files::DataFile;

use crate::file_format::FileFormat;
use crate::options::Options;
use crate::read::path_columns::Files;
use crate::read::source::{OpenRequest, Source};

/// Some files, and what the user has said of them.
pub struct Input<'a> {
    /// What the files were found by. It stands for them in messages, and its extension counts if there are none.
    pub path: &'a str,
    /// The files, in the order in which they are read.
    pub files: Vec<DataFile>,
    /// The format, if a table function has named it.
    pub format: Option<FileFormat>,
    /// The options of the table function or of the table.
    pub options: Options,
    /// The columns, if a table's definition gives them.
    pub declared: Option<Declared<'a>>,
}

/// The columns that a table's definition gives its files.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    /// Those that the files hold.
    pub stored: &'a [ColumnDefinition],
    /// Those that name the table's folders. They come last in the table.
    pub partitions: &'a [ColumnDefinition],
}

/// Opens files as one table.
pub fn open(input: Input, context: &Context) -> Result<Arc<dyn Source>> {
    let path = input.path;
    open_in_format(input, context).map_err(|error| error.about(path))
}

fn open_in_format(mut input: Input, context: &Context) -> Result<Arc<dyn Source>> {
    let format = choose_format(&mut input)?;
    let mut options = input.options;

    // These options of DuckDB's ask for what is always done: files are matched by column name, their compression is
    // told by their contents, and what is not declared is detected.
    options.switch("union_by_name")?;
    options.text("compression")?;
    options.switch("auto_detect")?;

    let partitions = input.declared.map(|declared| declared.partitions);
    let files = Files::new(input.files, &mut options, partitions)?;
    format.open(OpenRequest {
        files,
        options,
        columns: input.declared.map(Declared::stored_types),
        context,
    })
}

/// The table function chooses, or else the option `format`, or else the first file.
fn choose_format(input: &mut Input) -> Result<FileFormat> {
    if let Some(format) = input.format {
        return Ok(format);
    }
    if let Some(name) = input.options.text("format")? {
        return FileFormat::named(&name);
    }
    let detected = match input.files.first() {
        Some(first) => FileFormat::of_file(first)?,
        None => FileFormat::of_path(input.path),
    };
    Ok(detected.unwrap_or(FileFormat::ANY_TEXT))
}

impl Declared<'_> {
    fn stored_types(self) -> Vec<(String, Type)> {
        let name_and_type = |column: &ColumnDefinition| (column.name.clone(), column.ty.clone());
        self.stored.iter().map(name_and_type).collect()
    }
}
