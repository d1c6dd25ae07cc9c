//! The columns that come from a file's path: its `key=value` folders, and its name.
//!
//! Every row of `sales/day=2024-06-03/part-0.csv` has the `day` 2024-06-03. Such a column has one value for each
//! file, so a filter on it rules out whole files before any is read.
//!
//! Some programs store the key in the files as well, and others do not. The folder decides in either case, so that a
//! table written by both reads the same throughout. A stored value counts only for a file that has no such folder.

use arrow::array::ArrayRef;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::cast::{cast, try_cast};
use mrsql_column::scan::Scan;
use mrsql_column::typed::{collect, values};
use mrsql_column::{Batch, indices, repeated};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::names::same;
use mrsql_planner::syntax::ColumnDefinition;
use mrsql_planner::{Column, Type};
use mrsql_storage::files::DataFile;
use mrsql_storage::folders::NULL_FOLDER;
use serde::{Deserialize, Serialize};

use crate::options::Options;

/// The types that a key is tried in, in order, when none is declared.
const GUESSED_TYPES: [Type; 5] = [
    Type::BigInt,
    Type::Date,
    Type::Timestamp,
    Type::Double,
    Type::Boolean,
];

/// A table's files, with the columns that come from their paths.
#[derive(Clone, Serialize, Deserialize)]
pub struct Files {
    /// The files, in the order in which they are read.
    pub list: Vec<DataFile>,
    keys: Vec<PathKey>,
    /// The keys as columns of the table. It is empty until [`Files::complete`] has seen the stored columns.
    columns: Vec<PathColumn>,
}

/// What the paths say under one name.
#[derive(Clone, Serialize, Deserialize)]
struct PathKey {
    name: String,
    declared_type: Option<Type>,
    /// For each file.
    values: Vec<PathValue>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum PathValue {
    /// The file's path has no folder for the key.
    Absent,
    /// The folder is Hive's name for NULL.
    Null,
    Text(String),
}

/// A key in its place in the table.
#[derive(Clone, Serialize, Deserialize)]
struct PathColumn {
    position: usize,
    /// One column, with a row for each file.
    values: Batch,
    /// The files that must give the column's values themselves, in order.
    left_to_files: Vec<usize>,
}

/// The key and the value of each `key=value` in a folder's path. The value is `None` for NULL.
pub fn partition_values(folder: &str) -> impl Iterator<Item = (String, Option<String>)> {
    folder.split('/').filter_map(|level| {
        let (key, value) = level.split_once('=')?;
        if key.is_empty() {
            return None;
        }
        let value = (value != NULL_FOLDER).then(|| unescaped(value));
        Some((unescaped(key), value))
    })
}

fn unescaped(text: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(text);
    decoded.decode_utf8_lossy().into_owned()
}

/// The keys and values of the folders that a file is in, or counts as being in.
fn folders_of(file: &DataFile) -> impl Iterator<Item = (String, Option<String>)> {
    let (parent, _name) = file.name.rsplit_once('/').unwrap_or_default();
    partition_values(file.partition.as_deref().unwrap_or(parent))
}

/// Every key that is in any file's path, in the order in which they first appear.
fn names_of_keys(files: &[DataFile]) -> Vec<String> {
    let mut names: Vec<String> = vec![];
    for (name, _) in files.iter().flat_map(folders_of) {
        if !names.iter().any(|known| same(known, &name)) {
            names.push(name);
        }
    }
    names
}

impl PathKey {
    fn of_folders(name: String, declared_type: Option<Type>, files: &[DataFile]) -> PathKey {
        let value_of = |file: &DataFile| {
            let innermost = folders_of(file).filter(|(key, _)| same(key, &name)).last();
            match innermost {
                None => PathValue::Absent,
                Some((_, None)) => PathValue::Null,
                Some((_, Some(text))) => PathValue::Text(text),
            }
        };
        PathKey {
            values: files.iter().map(value_of).collect(),
            name,
            declared_type,
        }
    }

    fn of_file_names(files: &[DataFile]) -> PathKey {
        let name_of = |file: &DataFile| PathValue::Text(file.name.clone());
        PathKey {
            name: "filename".to_owned(),
            declared_type: Some(Type::Text),
            values: files.iter().map(name_of).collect(),
        }
    }

    /// The files whose paths do not have the key.
    fn files_without(&self) -> Vec<usize> {
        let files = 0..self.values.len();
        files
            .filter(|file| self.values[*file] == PathValue::Absent)
            .collect()
    }

    /// The value of each file, as text.
    fn text(&self) -> Result<ArrayRef> {
        collect(self.values.iter().map(|value| match value {
            PathValue::Text(text) => Some(text.as_str()),
            PathValue::Absent | PathValue::Null => None,
        }))
    }

    /// The value of each file, in this type.
    fn typed(&self, ty: &Type) -> Result<ArrayRef> {
        cast(&self.text()?, &Type::Text, ty, &Clock::default())
            .map_err(|error| Error::data(format!("folder {}=...", self.name), error))
    }

    /// The declared type, or else the first in which every value reads back as it is written. So `7` is a number, and
    /// `07` stays text.
    fn own_type(&self) -> Result<Type> {
        if let Some(declared) = &self.declared_type {
            return Ok(declared.clone());
        }
        let text = self.text()?;
        let clock = Clock::default();
        let reads_back = |ty: &Type| {
            let typed = try_cast(&text, &Type::Text, ty, &clock);
            let spelled = typed.and_then(|typed| cast(&typed, ty, &Type::Text, &clock));
            spelled.is_ok_and(|spelled| values::<&str>(&spelled).eq(values::<&str>(&text)))
        };
        let guessed = GUESSED_TYPES.into_iter().find(reads_back);
        Ok(guessed.unwrap_or(Type::Text))
    }

    /// Whether the type that the files store the key in also holds each folder's value, without rounding it.
    fn fits(&self, stored: &Type) -> Result<bool> {
        let own = self.own_type()?;
        let is_same_kind = own == Type::Text
            || *stored == Type::Text
            || (own.is_integer() && stored.is_integer())
            || own.common(stored).as_ref() == Some(stored);
        Ok(is_same_kind && self.typed(stored).is_ok())
    }

    /// The column that takes the place of one that the files store under the key's name.
    fn in_place_of(&self, stored: &Column) -> Result<Column> {
        let fits = self.fits(stored.ty())?;
        if self.files_without().is_empty() {
            let keeps_type = fits && self.declared_type.is_none();
            let ty = if keeps_type {
                stored.ty().clone()
            } else {
                self.own_type()?
            };
            return Ok(Column::new(stored.name(), ty).marked_as_from_path());
        }
        if fits {
            return Ok(stored.clone());
        }
        let problem = format!(
            "its values do not fit the column \"{stored}\", which other files store as {}",
            stored.ty()
        );
        Err(Error::data(format!("folder {}=...", self.name), problem)
            .with_hint("read only the stored column with hive_partitioning => false"))
    }
}

impl Files {
    /// Finds the keys in the files' paths. If a table's definition has `declared` its keys, no others count.
    pub(crate) fn new(
        list: Vec<DataFile>,
        options: &mut Options,
        declared: Option<&[ColumnDefinition]>,
    ) -> Result<Files> {
        let given_types = options.types("hive_types")?.unwrap_or_default();
        let given_type = |name: &str| {
            let given = given_types.iter().find(|(given, _)| same(given, name));
            given.map(|(_, ty)| ty.clone())
        };
        let finds_keys = options.switch("hive_partitioning")?.unwrap_or(true);

        let mut keys = vec![];
        if let Some(declared) = declared {
            for column in declared {
                let ty = given_type(&column.name).unwrap_or_else(|| column.ty.clone());
                keys.push(PathKey::of_folders(column.name.clone(), Some(ty), &list));
            }
        } else if finds_keys {
            for name in names_of_keys(&list) {
                let ty = given_type(&name);
                keys.push(PathKey::of_folders(name, ty, &list));
            }
        }
        if options.switch("filename")?.unwrap_or(false) {
            keys.push(PathKey::of_file_names(&list));
        }
        Ok(Files {
            list,
            keys,
            columns: vec![],
        })
    }

    /// Makes the columns that the files store into the table's columns. A key with the name of a stored column takes
    /// that column's place, and the other keys come last.
    pub(crate) fn complete(&mut self, columns: &mut Vec<Column>) -> Result<()> {
        self.columns.clear();
        for key in &self.keys {
            let stored = columns
                .iter()
                .position(|column| same(column.name(), &key.name));
            let position = stored.unwrap_or(columns.len());
            let mut left_to_files = vec![];
            if stored.is_some() {
                columns[position] = key.in_place_of(&columns[position])?;
                left_to_files = key.files_without();
            } else {
                let column = Column::new(key.name.clone(), key.own_type()?);
                columns.push(column.marked_as_from_path());
            }
            let values = key.typed(columns[position].ty())?;
            self.columns.push(PathColumn {
                position,
                values: Batch::new(vec![values], self.list.len()),
                left_to_files,
            });
        }
        Ok(())
    }

    /// These files alone, for a task to read. Their columns are complete and stay as they are.
    pub(crate) fn only(&self, files: &[usize]) -> Result<Files> {
        let rows = indices(files.iter().map(|file| *file as u32).collect::<Vec<_>>());
        let mut columns = vec![];
        for column in &self.columns {
            let left_to_files = (0..files.len()).filter(|new| column.is_left_to(files[*new]));
            columns.push(PathColumn {
                position: column.position,
                values: column.values.take(&rows)?,
                left_to_files: left_to_files.collect(),
            });
        }
        Ok(Files {
            list: files.iter().map(|file| self.list[*file].clone()).collect(),
            keys: vec![],
            columns,
        })
    }

    fn column_at(&self, position: usize) -> Option<&PathColumn> {
        self.columns
            .iter()
            .find(|column| column.position == position)
    }

    /// So many rows of the column at this position of the table, if the file's path gives it.
    pub(crate) fn column(
        &self,
        position: usize,
        file: usize,
        rows: usize,
    ) -> Option<Result<ArrayRef>> {
        let column = self.column_at(position)?;
        if column.is_left_to(file) {
            return None;
        }
        Some(repeated(&column.values.columns[0].slice(file, 1), rows))
    }

    /// The files whose paths do not rule them out of a scan.
    ///
    /// The paths are a small table of their own, with a row for each file. Each condition that needs no other column
    /// is evaluated on that table.
    pub(crate) fn kept(&self, scan: &Scan) -> Result<Vec<usize>> {
        let mut columns = vec![];
        let mut values = vec![];
        for (position, column) in scan.columns {
            if let Some(from_paths) = self.column_at(*position)
                && from_paths.left_to_files.is_empty()
            {
                columns.push(column.clone());
                values.push(from_paths.values.columns[0].clone());
            }
        }
        let paths = Batch::new(values, self.list.len());

        let known = columns.iter().cloned().collect();
        let conditions = scan.conditions.iter().copied();
        let usable = conditions.filter(|term| term.uses_only(&known) && !term.is_volatile());
        let usable = Evaluators::new(usable, &columns, &scan.context.clock)?;
        let Ok(mut kept) = usable.all_true(&paths) else {
            // A condition that fails here may be guarded by one on the rows. Reading them will tell.
            return Ok((0..paths.rows).collect());
        };
        for (column, filter) in &scan.key_filters {
            if let Some(index) = columns.iter().position(|known| known == *column) {
                kept = &kept & &filter.candidates(&paths.columns[index])?;
            }
        }
        Ok(kept.set_indices().collect())
    }
}

impl PathColumn {
    fn is_left_to(&self, file: usize) -> bool {
        self.left_to_files.binary_search(&file).is_ok()
    }
}
