//! The table functions that read files, such as `read_csv`. Each format in the list names its own.

use mrsql_base::{Error, Result};
use mrsql_planner::{self as planner, Expr};

use crate::file_format::FileFormat;
use crate::options::{Options, texts};

/// Reads files of any format, as `FROM 'path'` does, but with options.
const READ_FILES: &str = "read_files";

/// The names of all the table functions that read files.
pub fn table_functions() -> impl Iterator<Item = &'static str> {
    let of_formats = FileFormat::all().flat_map(|format| format.table_functions());
    of_formats.copied().chain([READ_FILES])
}

/// What a call of a table function asks for.
pub struct TableCall {
    /// The files, folders and globs to read.
    pub paths: Vec<String>,
    /// The function's format. `read_files` has none.
    pub format: Option<FileFormat>,
    /// The options, whether they were given by name or by position.
    pub options: Options,
}

impl TableCall {
    /// Makes sense of `name(args..., named...)`, in which every value is a literal.
    pub fn new(name: &str, args: &[Expr], named: &[(String, Expr)]) -> Result<TableCall> {
        let format = FileFormat::all().find(|format| format.table_functions().contains(&name));
        if format.is_none() && name != READ_FILES {
            return Err(planner::Error::unknown("table function", name, table_functions()).into());
        }
        let wrong_arguments = || {
            Error::sql(format!(
                "{name} takes a path or a list of paths, and then options such as name => value"
            ))
        };
        let paths = args.first().and_then(Expr::as_literal).and_then(texts);
        let paths = paths.ok_or_else(wrong_arguments)?;

        let mut options = Options::new(named.to_vec());
        let positional_option = format.and_then(|format| format.positional_option());
        match (&args[1..], positional_option) {
            ([], _) => {}
            ([value], Some(option)) => options.set_default(option, value.clone()),
            _ => return Err(wrong_arguments()),
        }
        Ok(TableCall {
            paths,
            format,
            options,
        })
    }
}
