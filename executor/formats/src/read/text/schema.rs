//! Decides a table's columns: which there are, what they are called, and how each is read.
//!
//! What the user declared comes first, then what the format fixes, and only then what the evidence suggests.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_planner::names::{make_unique, same};
use mrsql_planner::{self as planner, Column, Statistics, Type};
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::format::{Format, LINE_COLUMN};
use super::options::TextOptions;
use super::part::Part;
use super::reading::{Doubt, Judge, Reading};
use crate::read::source::MAX_COLUMNS;
use crate::read::text_kind::TextKind;

/// A column that the files hold, as a scan needs to know it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredColumn {
    /// Its name or key in the files.
    pub key: String,
    /// How its values are read.
    pub reading: Reading,
}

/// The columns of a table's files, in two forms.
#[derive(Default)]
pub(crate) struct Schema {
    /// For scans.
    pub stored: Vec<StoredColumn>,
    /// For the planner.
    pub described: Vec<Column>,
}

/// What a [`Schema`] is made from, besides the evidence.
pub(crate) struct SchemaBuilder<'a> {
    /// The table's files.
    pub parts: &'a [Part],
    /// What the user said of them.
    pub options: &'a TextOptions,
    /// About how many rows they have.
    pub estimated_rows: f64,
}

impl SchemaBuilder<'_> {
    /// `table` is the evidence whose fields are the columns. `distinct` estimates how many values a key has.
    pub fn build(
        &self,
        mut table: Evidence,
        distinct: impl Fn(&str) -> Option<f64>,
    ) -> Result<Schema> {
        let keys = self.keys(&table)?;
        self.check_typed_names(&keys)?;
        let mut names = match &self.options.columns {
            Some(_) => self.options.declared_names().map(str::to_owned).collect(),
            None => keys.clone(),
        };
        make_unique(&mut names, 2);

        let judge = Judge::new(&table, &self.options.conventions, self.has_semicolons());
        let mut schema = Schema::default();
        for (index, (key, name)) in keys.into_iter().zip(names).enumerate() {
            let evidence = table.field(&key);
            let reading = match self.given_type(index, &key) {
                Some(ty) => judge.declared(evidence, &ty),
                None => judge.inferred(evidence),
            };
            let statistics = Statistics {
                distinct: distinct(&key),
                table_rows: Some(self.estimated_rows),
                bytes: Some(evidence.bytes as f64 / evidence.values.max(1) as f64),
                range: None,
            };
            let doubt = reading.doubt.as_ref().map(|doubt| self.explain(doubt));
            schema.described.push(Column::described(
                name,
                reading.ty.clone(),
                doubt,
                statistics,
            ));
            schema.stored.push(StoredColumn { key, reading });
        }
        Ok(schema)
    }

    /// The keys of the declared columns, as the files spell them, or else all that the files have.
    fn keys(&self, table: &Evidence) -> Result<Vec<String>> {
        let found = || table.fields.iter().map(|(key, _)| key.as_str());
        let as_found = |name| {
            found()
                .find(|key| same(key, name))
                .unwrap_or(name)
                .to_owned()
        };
        let keys: Vec<String> = match self.options.columns {
            Some(_) => self.options.declared_names().map(as_found).collect(),
            None => found().map(str::to_owned).collect(),
        };
        let problem = if keys.len() > MAX_COLUMNS {
            format!("it has more than {MAX_COLUMNS} columns")
        } else if !keys.is_empty() {
            return Ok(keys);
        } else if self.options.kind == Some(TextKind::Lines) {
            return Ok(vec![LINE_COLUMN.to_owned()]);
        } else {
            "it has no rows to take columns from".to_owned()
        };
        let file_name = self.parts.first().map_or("", |first| &first.file.data.name);
        Err(Error::data(file_name, problem)
            .with_hint("declare them with columns => {'name': 'TYPE', ...}"))
    }

    /// A name in the option `types` that no column has is a mistake, and would otherwise go unnoticed.
    fn check_typed_names(&self, keys: &[String]) -> Result<()> {
        for (name, _) in &self.options.types {
            if !name.is_empty() && !keys.iter().any(|key| same(key, name)) {
                return Err(planner::Error::unknown("column", name, keys).into());
            }
        }
        Ok(())
    }

    /// Semicolons are the delimiter where people write decimal commas, and points between thousands.
    fn has_semicolons(&self) -> bool {
        let format = self.parts.first().map(|first| &first.layout.format);
        matches!(format, Some(Format::Csv(dialect)) if dialect.delimiter == b';')
    }

    /// The type of a column, unless it is to be guessed.
    fn given_type(&self, index: usize, key: &str) -> Option<Type> {
        for (position, (name, ty)) in self.options.types.iter().enumerate() {
            if same(name, key) || (name.is_empty() && position == index) {
                return Some(ty.clone());
            }
        }
        if let Some(declared) = &self.options.columns {
            let (_, ty) = declared.get(index)?;
            return Some(ty.clone());
        }
        match self.parts.first() {
            Some(first) if !self.options.all_text => first.layout.fields.get(index)?.ty.clone(),
            _ => Some(Type::Text),
        }
    }

    /// A doubt as the user is told of it, with the file and line of its example.
    fn explain(&self, doubt: &Doubt) -> String {
        let place = doubt.example.place;
        let problem = format!("{} {}", excerpt(&doubt.example.value), doubt.problem);
        let error = self.parts[place.file]
            .file
            .error_at(place.offset, None, &problem);
        error.to_string()
    }
}
