//! `DESCRIBE` and `SHOW`: results that list what the session knows.

use mrsql_base::Result;
use mrsql_base::settings::SETTINGS;
use mrsql_functions as functions;
use mrsql_planner::syntax::{Listing, ast};
use mrsql_planner::{Column, Type, Value};

use crate::queries::Queries;
use crate::rows::Rows;
use crate::table::Namespace;

/// The name and type of each column of a query, and why it is doubtful if it is.
pub fn describe(queries: Queries, query: &ast::Query) -> Result<Rows> {
    let query = queries.execution.attempts(|| queries.bind(query))?;
    let text = |text: &str| Value::Text(text.to_owned());
    let mut rows = vec![];
    for column in &query.output {
        let note = column.doubt().map_or(Value::Null, text);
        rows.push(vec![
            text(column.name()),
            text(&column.ty().to_string()),
            note,
        ]);
    }
    let columns = ["column_name", "column_type", "note"].map(|name| Column::new(name, Type::Text));
    queries.listing(columns.to_vec(), rows)
}

pub fn show(queries: Queries, namespace: &Namespace, listing: Listing) -> Result<Rows> {
    match listing {
        Listing::Tables => tables(queries, namespace),
        Listing::Settings => settings(queries),
        Listing::Functions => functions(queries),
    }
}

fn tables(queries: Queries, namespace: &Namespace) -> Result<Rows> {
    let language = queries.language();
    let names = if language.is_hive() {
        namespace.names_in(language.database.as_deref())?
    } else {
        namespace.names()?.into_iter().collect()
    };
    queries.text_listing(["name"], names.into_iter().map(|name| [name]))
}

fn settings(queries: Queries) -> Result<Rows> {
    let settings = &queries.execution.environment.settings;
    let rows = SETTINGS.iter().map(|setting| {
        let value = (setting.get)(settings);
        [setting.names[0].to_owned(), value, setting.help.to_owned()]
    });
    queries.text_listing(["name", "value", "description"], rows)
}

fn functions(queries: Queries) -> Result<Rows> {
    let rows = functions::entries().map(|entry| {
        let signatures = entry.signatures.join("; ");
        [entry.name, entry.family, &signatures, entry.help].map(str::to_owned)
    });
    queries.text_listing(["name", "family", "signatures", "description"], rows)
}
