//! Tables and views that last between runs. Each is a folder with its definition and, if it is managed, its data, so
//! that one exchange replaces both. `docs/etl.md` describes the format.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};
use mrsql_planner::Type;
use mrsql_planner::names::quoted;
use mrsql_planner::syntax::{ColumnDefinition, Constraint, Language, parse_type};
use mrsql_storage::folders::FolderChange;
use mrsql_storage::{self as storage, Staging, is_hidden};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::execution::Execution;
use super::hive::Registered;
use super::tables::{Definition, Entry, Storage};

const VERSION: u32 = 1;
const DEFINITION: &str = "table.json";
pub const DATA: &str = "data";

pub struct Warehouse(PathBuf);

/// A definition as it is stored.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    version: u32,
    name: String,
    query: Option<String>,
    read_from: Option<PathBuf>,
    columns: Vec<StoredColumn>,
    partitions: usize,
    checks: Vec<String>,
    unique: Vec<Vec<String>>,
    location: Option<String>,
    options: Vec<(String, String)>,
    #[serde(skip_serializing_if = "is_plain")]
    language: Language,
    #[serde(skip_serializing_if = "Option::is_none")]
    registered: Option<Registered>,
}

fn is_plain(language: &Language) -> bool {
    *language == Language::PLAIN
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    r#type: String,
    default: Option<String>,
    doubt: Option<String>,
}

/// The type as SQL that reads back as the same type.
fn spelled(ty: &Type) -> String {
    match ty {
        Type::Null => "VARCHAR".to_owned(),
        Type::List(element) => format!("{}[]", spelled(element)),
        Type::Map(key, value) => format!("MAP({}, {})", spelled(key), spelled(value)),
        Type::Struct(fields) => {
            let name = |at: usize, name: &str| {
                if name.is_empty() {
                    format!("v{}", at + 1)
                } else {
                    quoted(name)
                }
            };
            let fields: Vec<String> = fields
                .iter()
                .enumerate()
                .map(|(at, (own, ty))| format!("{} {}", name(at, own), spelled(ty)))
                .collect();
            format!("STRUCT({})", fields.join(", "))
        }
        plain => plain.to_string(),
    }
}

impl Definition {
    pub fn to_json(&self) -> String {
        let column = |ColumnDefinition { name, ty, default }: &ColumnDefinition| StoredColumn {
            name: name.clone(),
            r#type: spelled(ty),
            default: default.clone(),
            doubt: self.doubts.get(name).cloned(),
        };
        let Definition {
            name,
            query,
            read_from,
            partitions,
            location,
            options,
            language,
            registered,
            ..
        } = self.clone();
        let mut stored = Stored {
            version: VERSION,
            name,
            query,
            read_from,
            columns: self.columns.iter().map(column).collect(),
            partitions,
            location,
            options,
            language,
            registered,
            ..Stored::default()
        };
        self.constraints
            .iter()
            .cloned()
            .for_each(|constraint| match constraint {
                Constraint::Check(condition) => stored.checks.push(condition),
                Constraint::Unique(columns) => stored.unique.push(columns),
            });
        format!("{:#}\n", serde_json::json!(stored))
    }

    fn from_json(text: &str) -> std::result::Result<Definition, String> {
        let any: serde_json::Value =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        if any["version"] != VERSION {
            return Err(format!(
                "its format version is {}, and this mrsql reads version {VERSION}",
                any["version"]
            ));
        }
        let Stored {
            name,
            query,
            read_from,
            columns,
            partitions,
            checks,
            unique,
            location,
            options,
            language,
            registered,
            ..
        } = serde_json::from_value(any).map_err(|error| error.to_string())?;
        let doubts: BTreeMap<_, _> = columns
            .iter()
            .filter_map(|column| Some((column.name.clone(), column.doubt.clone()?)))
            .collect();
        let column = |column: StoredColumn| {
            parse_type(&column.r#type).map(|ty| ColumnDefinition {
                name: column.name,
                ty,
                default: column.default,
            })
        };
        let columns = columns
            .into_iter()
            .map(column)
            .collect::<std::result::Result<Vec<_>, _>>()
            .map_err(|error| error.to_string())?;
        if partitions > columns.len() {
            return Err("it has more partition columns than columns".to_owned());
        }
        let constraints = checks
            .into_iter()
            .map(Constraint::Check)
            .chain(unique.into_iter().map(Constraint::Unique))
            .collect();
        Ok(Definition {
            name,
            query,
            read_from,
            columns,
            partitions,
            constraints,
            location,
            options,
            doubts,
            language,
            registered,
        })
    }
}

impl Warehouse {
    pub fn new(folder: &Path) -> Result<Warehouse> {
        if storage::url(folder).is_some() {
            return Err(
                Error::sql("the warehouse must be a local or mounted folder")
                    .with_hint("give its tables a LOCATION on S3 or HDFS"),
            );
        }
        std::path::absolute(folder)
            .map(Warehouse)
            .map_err(Error::io(folder))
    }

    pub fn folder(&self, name: &str) -> String {
        let name = utf8_percent_encode(&name.to_lowercase(), NON_ALPHANUMERIC).to_string();
        // A folder whose name starts with an underscore is taken for a marker.
        let (first, rest) = name.split_at(name.len().min(1));
        self.0
            .join(first.to_owned() + &rest.replace("%5F", "_"))
            .display()
            .to_string()
    }

    fn read(&self, folder: &Path) -> Result<Option<Definition>> {
        let path = folder.join(DEFINITION);
        match fs::read_to_string(&path) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
                ) =>
            {
                Ok(None)
            }
            text => Definition::from_json(&text.map_err(Error::io(&path))?)
                .map(Some)
                .map_err(|problem| Error::data(path.display(), problem)),
        }
    }

    pub fn entry(&self, name: &str) -> Result<Option<Entry>> {
        let folder = self.folder(name);
        storage::recover(folder.as_ref())?;
        Ok(self.read(Path::new(&folder))?.map(|definition| {
            let storage = Storage::Files(
                definition
                    .location
                    .clone()
                    .unwrap_or_else(|| format!("{folder}/{DATA}")),
            );
            Entry {
                definition,
                storage,
                home: Some(folder),
            }
        }))
    }

    pub fn names(&self) -> Result<Vec<String>> {
        storage::recover(&self.0)?;
        let folders = fs::read_dir(&self.0)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| !is_hidden(&entry.file_name().to_string_lossy()));
        folders
            .filter_map(|entry| self.read(&entry.path()).transpose())
            .map(|definition| Ok(definition?.name))
            .collect()
    }
}

impl Execution<'_> {
    /// Replaces a table's folder by one with this definition and these files.
    pub fn publish_definition(
        &self,
        staging: &dyn Staging,
        definition: &str,
        data: Vec<FolderChange>,
        success_marker: Option<PathBuf>,
    ) -> Result<()> {
        if fs::read_dir(staging.target()).is_ok_and(|mut held| held.next().is_some())
            && !staging.target().join(DEFINITION).exists()
        {
            return Err(Error::resources(format!(
                "{} is in the way, and is not a table",
                staging.target().display()
            )));
        }
        let staged = staging.folder().join("definition.tmp");
        fs::write(&staged, definition).map_err(Error::io(staging.target()))?;
        let files = data
            .into_iter()
            .flat_map(|FolderChange { folder, files, .. }| {
                files
                    .into_iter()
                    .map(move |(name, staged)| (folder.join(name), staged))
            });
        let files = files.chain([(DEFINITION.into(), staged)]).collect();
        self.publish_changes(
            staging,
            &[FolderChange {
                folder: PathBuf::new(),
                files,
                keeps_files: false,
            }],
            success_marker,
        )
    }
}
