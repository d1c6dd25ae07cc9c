//! The columns that come from a file's path: its `key=value` folders, and its name.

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

#[derive(Clone, Serialize, Deserialize)]
pub struct Files {
    pub list: Vec<DataFile>,
    /// Each with a batch of one column, and one row for each file.
    columns: Vec<(Column, Batch)>,
    /// The position of the first of them in the table.
    first: usize,
}

fn folders(file: &DataFile) -> impl Iterator<Item = (String, Option<String>)> {
    partition_values(
        file.partition
            .as_deref()
            .unwrap_or(file.name.rsplit_once('/').unwrap_or_default().0),
    )
}

/// The key and the value of each `key=value` in a folder's path.
pub fn partition_values(folder: &str) -> impl Iterator<Item = (String, Option<String>)> {
    let decoded = |text| {
        percent_encoding::percent_decode_str(text)
            .decode_utf8_lossy()
            .into_owned()
    };
    let pairs = folder.split('/').filter_map(|level| level.split_once('='));
    pairs
        .filter(|(key, _)| !key.is_empty())
        .map(move |(key, value)| (decoded(key), (value != NULL_FOLDER).then(|| decoded(value))))
}

/// The first type in which every value reads back as it is written.
fn type_of(text: &ArrayRef, clock: &Clock) -> Type {
    let round_trip = |ty: &Type| {
        cast(
            &try_cast(text, &Type::Text, ty, clock)?,
            ty,
            &Type::Text,
            clock,
        )
    };
    let keeps =
        |ty: &Type| round_trip(ty).is_ok_and(|back| values::<&str>(&back).eq(values::<&str>(text)));
    [
        Type::BigInt,
        Type::Date,
        Type::Timestamp,
        Type::Double,
        Type::Boolean,
    ]
    .into_iter()
    .find(keeps)
    .unwrap_or(Type::Text)
}

impl Files {
    pub fn new(
        list: Vec<DataFile>,
        options: &mut Options,
        declared: Option<&[ColumnDefinition]>,
    ) -> Result<Files> {
        let (clock, mut types) = (
            Clock::default(),
            options.types("hive_types")?.unwrap_or_default(),
        );
        let (mut keys, mut columns): (Vec<String>, _) = (vec![], vec![]);
        types.extend(
            declared
                .into_iter()
                .flatten()
                .map(|column| (column.name.clone(), column.ty.clone())),
        );
        keys.extend(
            declared
                .into_iter()
                .flatten()
                .map(|column| column.name.clone()),
        );
        if options.switch("hive_partitioning")?.unwrap_or(true) && declared.is_none() {
            for (key, _) in list.iter().flat_map(folders) {
                keys.extend(Some(key).filter(|key| !keys.iter().any(|known| same(known, key))));
            }
        }
        for key in keys {
            let text = collect(
                list.iter()
                    .map(|file| folders(file).filter(|(own, _)| same(own, &key)).last()?.1),
            )?;
            let ty = types
                .iter()
                .find(|(name, _)| same(name, &key))
                .map_or_else(|| type_of(&text, &clock), |(_, ty)| ty.clone());
            let typed = cast(&text, &Type::Text, &ty, &clock)
                .map_err(|error| Error::data(format!("folder {key}=..."), error))?;
            columns.push((Column::new(key, ty), typed));
        }
        if options.switch("filename")?.unwrap_or(false) {
            columns.push((
                Column::new("filename", Type::Text),
                collect(list.iter().map(|file| file.name.as_str()))?,
            ));
        }
        let columns = columns
            .into_iter()
            .map(|(column, values)| (column, Batch::new(vec![values], list.len())));
        Ok(Files {
            columns: columns.collect(),
            list,
            first: 0,
        })
    }

    pub fn only(&self, files: &[usize]) -> Result<Files> {
        let rows = indices(files.iter().map(|file| *file as u32).collect::<Vec<_>>());
        let columns = self
            .columns
            .iter()
            .map(|(column, values)| Ok((column.clone(), values.take(&rows)?)));
        let list = files.iter().map(|file| self.list[*file].clone()).collect();
        Ok(Files {
            list,
            columns: columns.collect::<Result<_>>()?,
            first: self.first,
        })
    }

    /// Adds the path's columns to those that the files hold, unless one of those has the name.
    pub fn complete(&mut self, columns: &mut Vec<Column>) {
        self.columns
            .retain(|(own, _)| !columns.iter().any(|stored| same(stored.name(), own.name())));
        self.first = columns.len();
        columns.extend(
            self.columns
                .iter()
                .map(|(column, _)| column.marked_as_from_path()),
        );
    }

    fn values(&self, position: usize) -> Option<&ArrayRef> {
        Some(
            &self
                .columns
                .get(position.checked_sub(self.first)?)?
                .1
                .columns[0],
        )
    }

    /// The column at this position of the table, if it is one of the path's.
    pub fn column(&self, position: usize, file: usize, rows: usize) -> Option<Result<ArrayRef>> {
        Some(repeated(&self.values(position)?.slice(file, 1), rows))
    }

    /// The files whose paths pass the scan's conditions.
    pub fn kept(&self, scan: &Scan) -> Result<Vec<usize>> {
        let own = scan
            .columns
            .iter()
            .filter_map(|(at, column)| Some((column.clone(), self.values(*at)?.clone())));
        let (columns, values): (Vec<Column>, _) = own.unzip();
        let (known, paths) = (
            columns.iter().cloned().collect(),
            Batch::new(values, self.list.len()),
        );
        let terms = scan
            .conditions
            .iter()
            .copied()
            .filter(|term| term.uses_only(&known) && !term.is_volatile());
        // A term that fails may be guarded by another. The map will tell.
        let Ok(mut kept) = Evaluators::new(terms, &columns, &scan.context.clock)?.all_true(&paths)
        else {
            return Ok((0..paths.rows).collect());
        };
        for (column, filter) in &scan.key_filters {
            if let Some(at) = columns.iter().position(|own| own == *column) {
                kept = &kept & &filter.candidates(&paths.columns[at])?;
            }
        }
        Ok(kept.set_indices().collect())
    }
}
