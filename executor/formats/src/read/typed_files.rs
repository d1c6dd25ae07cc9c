//! What the formats share whose files state their own columns and types, as Parquet's do.
//!
//! Each file has a [`FileSchema`]. The table's columns are declared, or else are the [`union`] of its files'. To read
//! a file, a scan finds the [`Origin`] of each of its columns, and casts what the file stores to the table's type.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field};
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::cast::cast;
use mrsql_column::interchange::{import, sql_type};
use mrsql_column::nulls;
use mrsql_column::scan::Scan;
use mrsql_planner::names::{make_unique, same};
use mrsql_planner::{Column, Type};
use mrsql_storage::files::DataFile;
use rayon::prelude::*;

use super::path_columns::Files;

/// The columns of one file. Their positions are called fields, to tell them from the table's.
pub(crate) struct FileSchema {
    /// For messages.
    file_name: String,
    names: Vec<String>,
    types: Vec<Type>,
}

/// Where one of a scan's columns comes from, in one file.
pub(crate) enum Origin {
    /// The file stores it in this field.
    Field(usize),
    /// Every row has this one value: the folder's, or NULL because the file lacks the column.
    Constant(ArrayRef),
}

impl Origin {
    pub(crate) fn field(&self) -> Option<usize> {
        match self {
            Origin::Field(field) => Some(*field),
            Origin::Constant(_) => None,
        }
    }
}

impl FileSchema {
    /// The schema of a file with these fields. `read_as` gives the Arrow type that each is read in.
    pub(crate) fn new<'a>(
        file: &DataFile,
        fields: impl IntoIterator<Item = &'a Field>,
        mut read_as: impl FnMut(usize, &Field) -> Result<DataType>,
    ) -> Result<FileSchema> {
        let mut names = vec![];
        let mut types = vec![];
        for (index, field) in fields.into_iter().enumerate() {
            let Some(ty) = read_as(index, field).ok().as_ref().and_then(sql_type) else {
                let problem = format!(
                    "column \"{}\" has a type that mrsql lacks: {}",
                    field.name(),
                    field.data_type()
                );
                return Err(Error::data(&file.name, problem));
            };
            names.push(field.name().clone());
            types.push(ty);
        }
        make_unique(&mut names, 2);
        Ok(FileSchema {
            file_name: file.name.clone(),
            names,
            types,
        })
    }

    pub(crate) fn type_of(&self, field: usize) -> &Type {
        &self.types[field]
    }

    /// The field with this name. Most tables' files are all alike, so `likely` is tried before any search.
    pub(crate) fn field_named(&self, name: &str, likely: usize) -> Option<usize> {
        let is_named = |own: &String| same(own, name);
        if self.names.get(likely).is_some_and(is_named) {
            return Some(likely);
        }
        self.names.iter().position(is_named)
    }

    /// The origin of each of a scan's columns, if this is the schema of the file numbered `file` in a table that has
    /// these `columns`.
    pub(crate) fn origins(
        &self,
        scan: &Scan,
        columns: &[Column],
        files: &Files,
        file: usize,
    ) -> Result<Vec<Origin>> {
        let mut origins = vec![];
        for (position, _) in scan.columns {
            let column = &columns[*position];
            let origin = if let Some(value) = files.column(*position, file, 1) {
                Origin::Constant(value?)
            } else if let Some(field) = self.field_named(column.name(), *position) {
                Origin::Field(field)
            } else {
                Origin::Constant(nulls(column.ty(), 1))
            };
            origins.push(origin);
        }
        Ok(origins)
    }

    /// Refuses to read a field as a column whose type is of another kind, or would round its fractions away.
    pub(crate) fn check_readable_as(&self, field: usize, column: &Column) -> Result<()> {
        let stored = self.type_of(field);
        let has_fractions = stored.is_float() || stored.scale() > 0;
        let would_round = has_fractions && column.ty().is_integer();
        if stored.casts_to(column.ty()) && !would_round {
            return Ok(());
        }
        let problem = format!(
            "column \"{column}\" holds {stored}, and is declared as {}",
            column.ty()
        );
        Err(Error::data(&self.file_name, problem))
    }

    /// Arrow values of a field, in the engine's layout for the column's type.
    pub(crate) fn convert(
        &self,
        values: &ArrayRef,
        field: usize,
        column: &Column,
        clock: &Clock,
    ) -> Result<ArrayRef> {
        let stored = self.type_of(field);
        cast(&import(values, stored)?, stored, column.ty(), clock)
    }

    /// An error about some value, as one that names this file and the column.
    pub(crate) fn locate(&self, error: Error, column: &Column) -> Error {
        let located = Error::data(&self.file_name, format!("column \"{column}\": {error}"));
        match error.hint() {
            Some(hint) => located.with_hint(hint),
            None => located,
        }
    }
}

/// The columns of all the files, matched by name, each in the type that holds its values in all of them.
pub(crate) fn union<'a>(
    schemas: impl IntoIterator<Item = &'a FileSchema>,
) -> Result<Vec<(String, Type)>> {
    let mut schemas = schemas.into_iter();
    let Some(first) = schemas.next() else {
        return Err(Error::data("", "it has no files to take columns from"));
    };
    let mut all = FileSchema {
        file_name: String::new(),
        names: first.names.clone(),
        types: first.types.clone(),
    };
    for schema in schemas {
        for (field, (name, ty)) in schema.names.iter().zip(&schema.types).enumerate() {
            let Some(known) = all.field_named(name, field) else {
                all.names.push(name.clone());
                all.types.push(ty.clone());
                continue;
            };
            let earlier = &all.types[known];
            let Some(common) = earlier.common(ty) else {
                let problem =
                    format!("column \"{name}\" is {ty} here, and {earlier} in an earlier file");
                let error = Error::data(&schema.file_name, problem);
                return Err(error.with_hint("declare its type with columns => {...}"));
            };
            all.types[known] = common;
        }
    }
    Ok(all.names.into_iter().zip(all.types).collect())
}

/// Opens all the files side by side. If several are bad, the first is named, whichever thread meets one soonest.
pub(crate) fn open_each<T: Send>(
    files: &Files,
    open: impl Fn(&DataFile) -> Result<T> + Send + Sync,
) -> Result<Vec<T>> {
    let results: Vec<Result<T>> = files.list.par_iter().map(open).collect();
    results.into_iter().collect()
}

/// Runs a call of a format's library, which over a damaged file may panic as well as fail.
pub(crate) fn guarded<T, E: ToString>(
    file: &DataFile,
    format: &str,
    call: impl FnOnce() -> std::result::Result<T, E>,
) -> Result<T> {
    let message = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_panic) => "it is damaged".to_owned(),
    };
    // Each layer of a library adds a prefix such as "Parquet error: " or "Io Error: ".
    let cause = message.rsplit("rror: ").next().unwrap_or(&message);
    let problem = format!("cannot be read as {format}: {cause}");
    Err(Error::data(&file.name, problem))
}
