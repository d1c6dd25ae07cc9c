//! Hive's databases. One is only the first part of some tables' names, and has no record of its own.

use std::collections::BTreeSet;

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::ast::Ident;

use crate::queries::Queries;
use crate::statement::drop::drop_entries;
use crate::statement::effect::Effect;
use crate::table::Namespace;
use crate::write::Writer;

pub fn show(queries: Queries, namespace: &Namespace) -> Result<Effect> {
    let mut databases = BTreeSet::from(["default".to_owned()]);
    for name in namespace.names()? {
        if let Some((database, _)) = name.split_once('.') {
            databases.insert(database.to_lowercase());
        }
    }
    let rows = databases.into_iter().map(|name| [name]);
    Ok(Effect::Result(
        queries.text_listing(["database_name"], rows)?,
    ))
}

pub fn refuse_tables(namespace: &Namespace, database: &Ident) -> Result<()> {
    if namespace.names_in(Some(&database.value))?.is_empty() {
        return Ok(());
    }
    let problem = format!("database \"{}\" has tables", database.value);
    Err(Error::sql(problem)
        .at(database.span)
        .with_hint("say CASCADE"))
}

pub fn drop_tables(writer: Writer, namespace: &Namespace, database: &Ident) -> Result<Effect> {
    let mut entries = vec![];
    for table in namespace.names_in(Some(&database.value))? {
        entries.extend(namespace.find(&format!("{}.{table}", database.value))?);
    }
    drop_entries(writer, entries)
}
