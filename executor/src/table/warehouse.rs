//! Finds the tables and views that last between runs.
//!
//! Each is a folder with its definition and, if it has no location of its own, its data. So one
//! commit to that folder replaces both.

use std::fs;
use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use mrsql_storage::{self as storage, is_hidden};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::definition::Definition;
use super::entry::{Entry, Storage};
use super::stored_definition::from_json;

pub const DEFINITION_FILE: &str = "table.json";
pub const DATA_FOLDER: &str = "data";

/// A folder of tables and views.
pub struct Warehouse(PathBuf);

impl Warehouse {
    pub fn new(folder: &Path) -> Result<Warehouse> {
        if storage::url(folder).is_some() {
            let error = Error::sql("the warehouse must be a local or mounted folder");
            return Err(error.with_hint("give its tables a LOCATION on S3 or HDFS"));
        }
        let folder = std::path::absolute(folder).map_err(Error::io(folder))?;
        Ok(Warehouse(folder))
    }

    /// The folder of the table with this name.
    pub fn home_of(&self, name: &str) -> String {
        let encoded = utf8_percent_encode(&name.to_lowercase(), NON_ALPHANUMERIC).to_string();
        // An underscore is encoded only at the start, where it would hide the folder.
        let (first, rest) = encoded.split_at(encoded.len().min(1));
        let folder = first.to_owned() + &rest.replace("%5F", "_");
        self.0.join(folder).display().to_string()
    }

    pub fn entry(&self, name: &str) -> Result<Option<Entry>> {
        let home = self.home_of(name);
        storage::recover(Path::new(&home))?;
        let Some(definition) = read_definition(Path::new(&home))? else {
            return Ok(None);
        };
        let location = match &definition.location {
            Some(location) => location.clone(),
            None => format!("{home}/{DATA_FOLDER}"),
        };
        Ok(Some(Entry {
            definition,
            storage: Storage::Files(location),
            home: Some(home),
        }))
    }

    pub fn names(&self) -> Result<Vec<String>> {
        storage::recover(&self.0)?;
        let mut names = vec![];
        for (folder, _) in storage::entries(&self.0)? {
            if is_hidden(&folder) {
                continue;
            }
            if let Some(definition) = read_definition(&self.0.join(folder))? {
                names.push(definition.name);
            }
        }
        Ok(names)
    }
}

pub fn definition_file(home: impl AsRef<Path>) -> PathBuf {
    home.as_ref().join(DEFINITION_FILE)
}

/// The definition in a folder, if that is a table's.
pub fn read_definition(home: &Path) -> Result<Option<Definition>> {
    let file = definition_file(home);
    match fs::read_to_string(&file) {
        Ok(text) => from_json(&text, &file).map(Some),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => {
            Ok(None)
        }
        Err(error) => Err(Error::io(&file)(error)),
    }
}
