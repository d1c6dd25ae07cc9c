//! `DESCRIBE`, `SUMMARIZE` and `SHOW`.

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_base::settings::SETTINGS;
use mrsql_formats::read::StoredRows;
use mrsql_functions as functions;
use mrsql_planner::names::string_literal;
use mrsql_planner::syntax::{Listing, ast};
use mrsql_planner::{Column, Layout, Type, Value};

use super::Rows;
use super::execution::Execution;

impl Execution<'_> {
    pub fn text_listing<const N: usize>(
        &self,
        names: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Result<Rows> {
        let rows = rows
            .into_iter()
            .map(|row| row.map(Value::Text).to_vec())
            .collect();
        self.listing(
            names.map(|name| Column::new(name, Type::Text)).to_vec(),
            rows,
        )
    }

    pub fn describe(&self, query: &ast::Query) -> Result<Rows> {
        let columns = self.attempts(|| self.bind(query))?.output;
        let row = |column: &Column| {
            let note = column
                .doubt()
                .map_or(Value::Null, |doubt| Value::Text(doubt.to_owned()));
            vec![
                Value::Text(column.name().to_owned()),
                Value::Text(column.ty().to_string()),
                note,
            ]
        };
        self.listing(
            ["column_name", "column_type", "note"]
                .map(|name| Column::new(name, Type::Text))
                .to_vec(),
            columns.iter().map(row).collect(),
        )
    }

    /// Makes stored rows a table for the rest of the statement, and gives its name as SQL.
    pub fn name_rows(&self, rows: &Rows, columns: &[Column]) -> Result<String> {
        let name = format!("stored rows {}", self.opened.borrow().len());
        self.open(&name, &name, || {
            Ok(Arc::new(StoredRows::new(columns, &rows.stored)))
        })?;
        Ok(mrsql_planner::names::quoted(&name))
    }

    pub fn summarize(&self, query: &ast::Query) -> Result<Rows> {
        let rows = self.attempts(|| self.result_of(self.bind(query)?))?;
        let numbered: Vec<Column> = rows
            .columns()
            .iter()
            .enumerate()
            .map(|(at, column)| Column::new(format!("c{at}"), column.ty().clone()))
            .collect();
        let table = self.name_rows(&rows, &numbered)?;
        let summary = |(at, column): (usize, &Column)| {
            let (ty, x) = (column.ty(), format!("c{at}"));
            let text = |applies: bool, call: String| {
                if applies {
                    format!("{call}::TEXT")
                } else {
                    "NULL::TEXT".to_owned()
                }
            };
            let is_ordered =
                column.doubt().is_none() && !matches!(ty.layout(), Layout::List | Layout::Struct);
            let [least, greatest] =
                ["min", "max"].map(|name| text(is_ordered, format!("{name}({x})")));
            let [mean, deviation] =
                ["avg", "stddev"].map(|name| text(ty.is_number(), format!("{name}({x})")));
            let [q25, q50, q75] = [0.25, 0.5, 0.75].map(|share| {
                text(
                    ty.is_number() || ty.is_instant(),
                    format!("quantile_disc({x}, {share})"),
                )
            });
            let [name, ty] = [column.name(), &ty.to_string()].map(string_literal);
            format!(
                "SELECT {at} AS place, {name} AS column_name, {ty} AS column_type, {least} AS min, {greatest} AS max, \
                 approx_count_distinct({x}) AS approx_unique, {mean} AS avg, {deviation} AS std, {q25} AS q25, {q50} AS q50, {q75} AS q75, \
                 count(*) AS count, (100 - 100 * count({x}) / nullif(count(*), 0))::DECIMAL(9, 2) AS null_percentage FROM {table}"
            )
        };
        let summaries: Vec<String> = rows.columns().iter().enumerate().map(summary).collect();
        self.collect_sql(&format!(
            "SELECT * EXCLUDE (place) FROM ({}) ORDER BY place",
            summaries.join(" UNION ALL ")
        ))
    }

    pub fn show(&self, listing: Listing) -> Result<Rows> {
        match listing {
            Listing::Tables if self.state.language.is_hive() => self.text_listing(
                ["name"],
                self.tables_in(self.state.language.database.as_deref())?
                    .into_iter()
                    .map(|name| [name]),
            ),
            Listing::Tables => {
                self.text_listing(["name"], self.state.names()?.into_iter().map(|name| [name]))
            }
            Listing::Settings => {
                let rows = SETTINGS.iter().map(|setting| {
                    [
                        setting.names[0].to_owned(),
                        (setting.get)(&self.state.settings),
                        setting.help.to_owned(),
                    ]
                });
                self.text_listing(["name", "value", "description"], rows)
            }
            Listing::Functions => {
                let rows = functions::entries().map(|entry| {
                    [
                        entry.name,
                        entry.family,
                        &entry.signatures.join("; "),
                        entry.help,
                    ]
                    .map(str::to_owned)
                });
                self.text_listing(["name", "family", "signatures", "description"], rows)
            }
        }
    }
}
