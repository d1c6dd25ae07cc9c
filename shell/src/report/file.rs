//! The file that a report goes to. Its extension chooses the format.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mrsql_executor::report::StatementReport;
use mrsql_executor::{Error, OutputFile, Result};

use super::page::page;
use crate::paths::is_same_file;

enum Format {
    Json,
    Html,
}

fn format_of(path: &Path) -> Option<Format> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("html" | "htm") => Some(Format::Html),
        Some("json") => Some(Format::Json),
        _ if path.starts_with("/dev") => Some(Format::Json),
        _ => None,
    }
}

/// Accepts a path for a report.
pub fn report_file(path: &str) -> std::result::Result<PathBuf, &'static str> {
    match format_of(Path::new(path)) {
        Some(_) => Ok(path.into()),
        None => Err("its name must end with .json or .html"),
    }
}

/// A report that is yet to be written.
pub struct Report<'a> {
    path: &'a Path,
    file: OutputFile,
}

impl Report<'_> {
    pub fn open(path: &Path) -> Result<Report<'_>> {
        let file = OutputFile::new(path)?;
        Ok(Report { path, file })
    }

    pub fn write(mut self, statements: &[StatementReport]) -> Result<()> {
        let failed = Error::io(self.path);
        let mut inputs = statements.iter().flat_map(|statement| &statement.inputs);
        if inputs.any(|input| is_same_file(self.path, input)) {
            let problem = "the report would overwrite this file, which the run reads";
            return Err(failed(io::Error::other(problem)));
        }
        let text = match format_of(self.path) {
            Some(Format::Html) => page(statements),
            Some(Format::Json) | None => {
                let json = serde_json::json!({ "version": 1, "statements": statements });
                format!("{json:#}\n")
            }
        };
        self.file.write_all(text.as_bytes()).map_err(failed)?;
        self.file.publish()
    }
}
