//! Finds a format in the list: by its name, by a file's extension, or by a file's first bytes.

use std::ops::Deref;

use mrsql_base::{Error, Result};
use mrsql_planner as planner;
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};

use crate::format::Format;
use crate::kinds::{self, KINDS};

/// No format's signature is longer.
const SIGNATURE_BYTES: u64 = 8;

/// One of the listed formats. It can be compared, and travels to other machines by its name.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FileFormat(&'static dyn Format);

impl FileFormat {
    /// What `COPY` writes where nothing names a format.
    pub const CSV: FileFormat = FileFormat(&kinds::CSV);
    /// What a table's rows are kept in where nothing names a format.
    pub const PARQUET: FileFormat = FileFormat(&kinds::Parquet);
    /// What a table with a SerDe holds.
    pub(crate) const HIVE_TEXT: FileFormat = FileFormat(&kinds::HIVE_TEXT);
    /// What a file is read as when no format claims it.
    pub(crate) const ANY_TEXT: FileFormat = FileFormat(&kinds::AnyText);

    /// Every format, in the order of the list.
    pub(crate) fn all() -> impl Iterator<Item = FileFormat> {
        KINDS.iter().copied().flatten().copied().map(FileFormat)
    }

    /// The format with this name, in any letter case.
    pub(crate) fn named(name: &str) -> Result<FileFormat> {
        let lower = name.to_lowercase();
        let found = FileFormat::all().find(|format| format.names().contains(&lower.as_str()));
        found.ok_or_else(|| {
            let known = FileFormat::all().flat_map(|format| format.names());
            planner::Error::unknown("format", name, known).into()
        })
    }

    /// The format that an extension marks. The extension is in lower case and has no dot.
    pub(crate) fn of_extension(extension: &str) -> Option<FileFormat> {
        FileFormat::all().find(|format| format.extensions().contains(&extension))
    }

    /// The format of the last extension that marks one. Rotated files have more after it: both `access.log.2.gz` and
    /// `access.log-20240603` are logs.
    pub fn of_path(path: &str) -> Option<FileFormat> {
        let name = path.rsplit('/').next()?.to_lowercase();
        let (_stem, extensions) = name.split_once('.')?;
        extensions.rsplit('.').find_map(|extension| {
            let undated = extension.split('-').next()?;
            FileFormat::of_extension(undated)
        })
    }

    /// The format whose signature the file starts with, or else the one that its name says.
    pub fn of_file(file: &DataFile) -> Result<Option<FileFormat>> {
        let head = file.head(SIGNATURE_BYTES)?;
        let signed = FileFormat::all().find(|format| {
            let signature = format.signature();
            signature.is_some_and(|signature| head.starts_with(signature))
        });
        Ok(signed.or_else(|| FileFormat::of_path(&file.name)))
    }

    /// The format's own name, such as `parquet`.
    pub fn name(self) -> &'static str {
        self.0.names()[0]
    }
}

impl Deref for FileFormat {
    type Target = dyn Format;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for FileFormat {
    fn eq(&self, other: &FileFormat) -> bool {
        self.name() == other.name()
    }
}

impl TryFrom<String> for FileFormat {
    type Error = Error;

    fn try_from(name: String) -> Result<FileFormat> {
        FileFormat::named(&name)
    }
}

impl From<FileFormat> for String {
    fn from(format: FileFormat) -> String {
        format.name().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_format_hides_another_in_the_list() {
        for format in FileFormat::all() {
            for name in format.names() {
                assert_eq!(FileFormat::named(name).unwrap().name(), format.name());
            }
            for extension in format.extensions() {
                let found = FileFormat::of_extension(extension).unwrap();
                assert_eq!(found.name(), format.name());
            }
            assert!(format.signature().unwrap_or_default().len() as u64 <= SIGNATURE_BYTES);
        }
    }

    #[test]
    fn the_last_known_extension_counts() {
        for (path, expected) in [
            ("logs/access.log.2.gz", Some("log")),
            ("access.log-20240603", Some("log")),
            ("export.json.CSV", Some("csv")),
            ("sales.parquet/part-0", None),
            ("csv", None),
        ] {
            assert_eq!(FileFormat::of_path(path).map(FileFormat::name), expected);
        }
    }
}
