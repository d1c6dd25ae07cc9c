//! The statements about a Hive table's partitions.
//!
//! An external table has the partitions that are registered, and to drop one leaves its files. Any
//! other table has the partitions that hold rows, and to drop one deletes those.

use std::collections::BTreeSet;
use std::path::Path;

use mrsql_base::{Error, Result};
use mrsql_formats::read::partition_values;
use mrsql_planner::names::quoted;
use mrsql_planner::syntax::PartitionValues;
use mrsql_planner::{Column, Span, Type, Value};
use mrsql_storage as storage;

use crate::rows::Rows;
use crate::statement::effect::Effect;
use crate::statement::insert::named_partition;
use crate::table::{
    ChosenPartitions, Entry, partitions_on_disk, register, table_of, with_registered,
};
use crate::write::{Writer, partition_name};

/// The partitions of one table.
pub struct Partitions<'a> {
    pub writer: Writer<'a>,
    pub entry: &'a Entry,
    /// Where the statement names the table.
    pub span: Span,
}

impl Partitions<'_> {
    /// `SHOW PARTITIONS`.
    pub fn show(&self, condition: &str) -> Result<Effect> {
        let rows = self.chosen_by(condition)?.into_iter().map(|name| [name]);
        let listing = self.writer.queries.text_listing(["partition"], rows)?;
        Ok(Effect::Result(listing))
    }

    /// `ALTER TABLE ... ADD PARTITION`. Each partition may have a location of its own.
    pub fn add(
        &self,
        partitions: &[(PartitionValues, Option<String>)],
        may_exist: bool,
    ) -> Result<Effect> {
        let Some(mut registered) = self.entry.definition.registered.clone() else {
            if partitions.iter().any(|(_, location)| location.is_some()) {
                return Err(self.wrong("only an external table's partitions can have a LOCATION"));
            }
            return Ok(Effect::None);
        };
        for (values, location) in partitions {
            let name = self.name_of(values)?;
            if registered.contains_key(&name) && !may_exist && !self.writer.was_run_before() {
                let error = Error::sql(format!("partition {name} already exists"));
                return Err(error.with_hint("say ADD IF NOT EXISTS"));
            }
            let location = location.as_deref().map(|location| self.resolve(location));
            registered.entry(name).or_insert(location.transpose()?);
        }
        Ok(with_registered(self.writer, self.entry, registered)?.into())
    }

    /// `MSCK REPAIR TABLE`: registers the partitions that have files.
    pub fn repair(&self) -> Result<Effect> {
        let found = partitions_on_disk(self.writer.queries.execution, self.entry)?;
        Ok(register(self.writer, self.entry, &found)?.into())
    }

    /// `ALTER TABLE ... DROP PARTITION`.
    pub fn drop(&self, condition: &str) -> Result<Effect> {
        let Some(mut registered) = self.entry.definition.registered.clone() else {
            return self.delete(condition);
        };
        for name in self.chosen_by(condition)? {
            registered.remove(&name);
        }
        Ok(with_registered(self.writer, self.entry, registered)?.into())
    }

    /// `TRUNCATE TABLE`.
    pub fn truncate(&self, condition: &str) -> Result<Effect> {
        if self.entry.definition.registered.is_some() {
            return Err(self.wrong("an external table cannot be truncated"));
        }
        self.delete(condition)
    }

    fn delete(&self, condition: &str) -> Result<Effect> {
        let definition = &self.entry.definition;
        if definition.location.is_some() {
            return Err(self.wrong("an external table cannot be truncated"));
        }
        let names = match definition.partitions {
            0 => vec![String::new()],
            _ => self.chosen_by(condition)?,
        };
        let chosen = ChosenPartitions { condition, names };
        Ok(table_of(self.entry).delete(self.writer, &chosen)?.into())
    }

    fn wrong(&self, problem: &str) -> Error {
        Error::sql(problem).at(self.span)
    }

    fn name_of(&self, written: &PartitionValues) -> Result<String> {
        let queries = self.writer.queries;
        let keys = self.entry.definition.keys();
        match named_partition(queries, written, &keys)? {
            Some(values) => partition_name(&keys, &values, &queries.execution.clock),
            None => Err(self.wrong("a partition needs a value for each of its columns")),
        }
    }

    /// A partition's location is relative to its table's, unless it starts with a point.
    fn resolve(&self, location: &str) -> Result<String> {
        let location = storage::expanded(location)?;
        let path = match &self.entry.definition.location {
            Some(table) if storage::url(&location).is_none() && !location.starts_with('.') => {
                Path::new(table).join(location)
            }
            _ => storage::absolute(&location)?,
        };
        Ok(path.display().to_string())
    }

    fn ask(&self, sql: &str) -> Result<Rows> {
        let queries = self.writer.queries;
        queries.run_text(sql, &queries.language_of_full_names())
    }

    fn all_names(&self) -> Result<BTreeSet<String>> {
        let definition = &self.entry.definition;
        if let Some(registered) = &definition.registered {
            return Ok(registered.keys().cloned().collect());
        }
        let keys = definition.keys();
        let listed: Vec<String> = keys.iter().map(|key| quoted(key.name())).collect();
        let table = quoted(&definition.name);
        let distinct = self.ask(&format!(
            "SELECT DISTINCT {} FROM {table}",
            listed.join(", ")
        ))?;
        let clock = &self.writer.queries.execution.clock;
        let name = |values: &Vec<Value>| partition_name(&keys, values, clock);
        distinct.values()?.iter().map(name).collect()
    }

    /// The names of the partitions for which a condition holds, in order. The names are made a
    /// table, with a column for each key, and the condition is a query's `WHERE` on that.
    fn chosen_by(&self, condition: &str) -> Result<Vec<String>> {
        let queries = self.writer.queries;
        let mut columns = vec![Column::new("its name", Type::Text)];
        let mut select_list = quoted("its name");
        for key in self.entry.definition.keys() {
            columns.push(Column::new(key.name(), Type::Text));
            select_list += &format!(", CAST({0} AS {1}) AS {0}", quoted(key.name()), key.ty());
        }
        let mut rows = vec![];
        for name in self.all_names()? {
            let mut row = vec![Value::Text(name.clone())];
            row.extend(
                partition_values(&name).map(|(_, text)| text.map_or(Value::Null, Value::Text)),
            );
            rows.push(row);
        }
        let table = queries.name_rows(&queries.listing(columns.clone(), rows)?, &columns)?;
        let chosen = self.ask(&format!(
            "SELECT \"its name\" FROM (SELECT {select_list} FROM {table}) WHERE {condition}"
        ))?;
        let cells = chosen.cells(0..chosen.len())?;
        Ok(cells.into_iter().flatten().flatten().collect())
    }
}
