//! `INSERT`, and the constraints that rows must keep.

use super::tables::{Definition, Entry, Storage};
use std::path::Path;

use mrsql_base::{Error, Result};
use mrsql_column::{data_type, from_values};
use mrsql_engine::shuffle::Partition;
use mrsql_formats::options::Options;
use mrsql_formats::write::folder_name;
use mrsql_formats::{Encoding, FileFormat};
use mrsql_functions::eval;
use mrsql_planner::names::{quoted, same};
use mrsql_planner::syntax::{Constraint, Insert, Language, PartitionValues};
use mrsql_planner::{self as planner, Column, Expr, Query, Value};
use mrsql_storage::folders::Mode;
use mrsql_storage::{self as storage, Kind};

use super::Rows;
use super::copy::{Folder, Target, file_bytes};
use super::execution::Execution;
use super::statements::Effect;
use super::warehouse::DATA;

impl Execution<'_> {
    pub fn digest_of_rows(&self) -> String {
        format!(
            "{}{:?}",
            self.inputs(None),
            self.varies.get().then_some(self.clock.now)
        )
    }

    pub fn target<'t>(
        &self,
        definition: &Definition,
        path: &'t str,
        folder: Folder,
    ) -> Result<Target<'t>> {
        let mut options = if definition.has_own_format() {
            self.table_options(definition)?
        } else {
            Options::default()
        };
        let kind = storage::kind(path)?;
        if kind == Kind::File || (storage::is_glob(path) && kind == Kind::Missing) {
            return Err(Error::sql(format!(
                "table \"{}\" cannot be written to, since its location is not a folder",
                definition.name
            )));
        }
        let usual = if definition.location.is_some() {
            self.format_held(path)?
        } else {
            None
        };
        let (encoding, file_bytes) = (
            Encoding::of_folder("", usual.unwrap_or(FileFormat::PARQUET), &mut options)?,
            file_bytes(&mut options)?,
        );
        let _ = (
            options.switch("null_padding")?,
            options.text("rejects")?,
            options.count("max_rejects")?,
        );
        options.finish().map_err(|error| {
            error.with_hint("a table with this option can be read, but not written")
        })?;
        Ok(Target {
            path,
            encoding,
            folder: Some(Folder {
                file_bytes,
                ..folder
            }),
        })
    }

    /// The query's rows, once they are known to keep the table's constraints.
    pub fn checked(
        &self,
        query: Query,
        definition: &Definition,
        keeps_rows: bool,
    ) -> Result<Query> {
        if definition.constraints.is_empty() {
            return Ok(query);
        }
        let new = self.name_rows(&self.result_of(query)?, &definition.typed_columns())?;
        let all = if keeps_rows {
            format!("(FROM {new} UNION ALL FROM {})", quoted(&definition.name))
        } else {
            new.clone()
        };
        for constraint in &definition.constraints {
            let (rule, breaches) = match constraint {
                Constraint::Check(condition) => (
                    condition.clone(),
                    format!("FROM {new} WHERE NOT ({condition}) LIMIT 1"),
                ),
                Constraint::Unique(columns) => {
                    let quoted: Vec<String> = columns.iter().map(|column| quoted(column)).collect();
                    let (key, known) = (quoted.join(", "), quoted.join(" IS NOT NULL AND "));
                    (
                        format!("UNIQUE ({key})"),
                        format!(
                            "SELECT {key} FROM {all} WHERE {known} IS NOT NULL GROUP BY ALL HAVING count(*) > 1 LIMIT 1"
                        ),
                    )
                }
            };
            let breaches: Rows = self.collect_sql(&breaches)?;
            if let Some(row) = breaches.first_row()? {
                return Err(Error::value(format!(
                    "table \"{}\" requires {rule}, and a row has {row}",
                    definition.name
                )));
            }
        }
        self.bind_text(&format!("FROM {new}"), &Language::PLAIN)
    }

    pub fn bind_insert(&self, insert: &Insert, entry: &Entry) -> Result<Query> {
        let Definition {
            name,
            columns,
            partitions,
            query,
            ..
        } = &entry.definition;
        if query.is_some() || columns.is_empty() {
            let what = if query.is_some() {
                "is a view"
            } else {
                "declares no columns"
            };
            return Err(
                Error::sql(format!("\"{name}\" {what}, and cannot be written to"))
                    .at(insert.table.span),
            );
        }
        let keys = &columns[columns.len() - partitions..];
        if let Some((key, _)) = insert
            .partition
            .iter()
            .find(|(key, _)| !keys.iter().any(|known| same(&known.name, &key.value)))
        {
            return Err(planner::Error::unknown(
                "partition column",
                &key.value,
                keys.iter().map(|key| &key.name),
            )
            .at(|| key.span)
            .into());
        }
        Ok(planner::bind_insert(
            insert,
            columns,
            &self.state.language,
            self,
        )?)
    }

    /// The values of the partition that the statement names in full, if it does.
    fn named_partition(
        &self,
        partition: &PartitionValues,
        keys: &[Column],
    ) -> Result<Option<Vec<Value>>> {
        let value = |key: &Column| {
            let written = partition
                .iter()
                .find(|(name, _)| same(&name.value, key.name()))?
                .1
                .as_ref()?;
            let cast = |value: Expr| {
                eval::constant(
                    &Expr::new(planner::expr::Op::Cast, vec![value], key.ty().clone()),
                    &self.clock,
                )
            };
            Some(
                planner::bind_constant(written, &self.state.language, self)
                    .map_err(Error::from)
                    .and_then(cast),
            )
        };
        keys.iter()
            .map(value)
            .collect::<Option<Result<Vec<_>>>>()
            .filter(|_| !keys.is_empty())
            .transpose()
    }

    pub fn folder_of(&self, keys: &[Column], values: &[Value]) -> Result<String> {
        let single = |(value, key): (&Value, &Column)| from_values([value], &data_type(key.ty()));
        Ok(folder_name(
            keys,
            &values
                .iter()
                .zip(keys)
                .map(single)
                .collect::<Result<Vec<_>>>()?,
            0,
            &self.clock,
        ))
    }

    pub fn partition_name(
        &self,
        partition: &PartitionValues,
        keys: &[Column],
    ) -> Result<Option<String>> {
        self.named_partition(partition, keys)?
            .map(|values| self.folder_of(keys, &values))
            .transpose()
    }

    pub fn insert(&self, insert: &Insert) -> Result<Effect> {
        let entry = self.table_named(&insert.table)?;
        let (definition, keys) = (&entry.definition, &entry.definition.keys());
        let bind = || {
            self.checked(
                self.bind_insert(insert, &entry)?,
                definition,
                !insert.overwrite,
            )
        };
        let named = self.named_partition(&insert.partition, keys)?;
        let location = match &entry.storage {
            Storage::Files(location) => location,
            Storage::Rows(old, digest) => {
                let new = self.attempts(|| self.result_of(bind()?))?;
                let kept = match insert.overwrite {
                    false => old.clone(),
                    true if keys.is_empty() => Partition::default(),
                    true => self.other_partitions(definition, &new, keys, named)?,
                };
                let storage = Storage::Rows(
                    Partition::chained([&kept, &new.stored]),
                    super::resume::digest(&(self.digest_of_rows() + digest)),
                );
                return self.define(entry.definition.clone(), storage, None);
            }
        };
        let named = named
            .map(|values| self.folder_of(keys, &values))
            .transpose()?;
        if let Some(registered) = &definition.registered {
            let is_elsewhere = |(name, own): (&String, &Option<String>)| {
                named.as_ref().is_none_or(|named| named == name)
                    && own
                        .as_ref()
                        .is_some_and(|own| Path::new(own) != Path::new(location).join(name))
            };
            if definition.location.is_none() || registered.iter().any(is_elsewhere) {
                return Err(Error::sql(
                    "a partition outside its table's LOCATION cannot be written",
                )
                .at(insert.table.span));
            }
        }
        let folder = Folder {
            partitions: keys.iter().map(|key| key.name().to_owned()).collect(),
            named,
            ..Folder::new(if insert.overwrite {
                Mode::Overwrite
            } else {
                Mode::Append
            })
        };
        let (path, below) = entry
            .home
            .as_ref()
            .filter(|_| definition.location.is_none())
            .map_or((location, ""), |home| (home, DATA));
        let written = self.write(
            &self.target(
                definition,
                path,
                Folder {
                    below,
                    ..folder.clone()
                },
            )?,
            None,
            bind,
        )?;
        let written = match (written, folder.named) {
            (_, Some(named)) => vec![named],
            // The run that is being resumed wrote them.
            (None, _) if definition.registered.is_some() => {
                self.folders_of(&entry)?.into_iter().collect()
            }
            (written, _) => written.unwrap_or_default(),
        };
        self.register(written, entry)
    }

    /// The rows of a stored table that are in no partition that an overwrite names or writes.
    fn other_partitions(
        &self,
        definition: &Definition,
        new: &Rows,
        keys: &[Column],
        named: Option<Vec<Value>>,
    ) -> Result<Partition> {
        let replaced = match named {
            Some(values) => self.name_rows(&self.listing(keys.to_vec(), vec![values])?, keys)?,
            None => self.name_rows(new, &definition.typed_columns())?,
        };
        let same: Vec<String> = keys
            .iter()
            .map(|key| format!("old.{0} IS NOT DISTINCT FROM new.{0}", quoted(key.name())))
            .collect();
        let sql = format!(
            "FROM {} AS old WHERE NOT EXISTS (FROM {replaced} AS new WHERE {})",
            quoted(&definition.name),
            same.join(" AND ")
        );
        Ok(self.collect_sql(&sql)?.stored)
    }
}
