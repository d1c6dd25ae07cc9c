//! `DROP TABLE` and `DROP VIEW`. The files at a table's `LOCATION` stay.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::ast::Ident;

use super::effect::Effect;
use crate::rehearsal::Action;
use crate::table::{Entry, Namespace, TableChange, remove_from_warehouse};
use crate::write::Writer;

/// What the statement says that it drops.
#[derive(Clone, Copy)]
pub enum Kind {
    Table,
    View,
}

/// Looks up every name before any is dropped, so that a wrong one drops nothing.
pub fn find(
    namespace: &Namespace,
    names: &[Ident],
    kind: Kind,
    skips_missing: bool,
) -> Result<Vec<Entry>> {
    let mut entries = vec![];
    for name in names {
        if skips_missing && namespace.find(&name.value)?.is_none() {
            continue;
        }
        let entry = namespace.require(name)?;
        let is_instead = |what| Error::sql(format!("\"{}\" is a {what}", name.value)).at(name.span);
        match kind {
            Kind::Table if entry.definition.is_view() => return Err(is_instead("view")),
            Kind::View if !entry.definition.is_view() => return Err(is_instead("table")),
            Kind::Table | Kind::View => entries.push(entry),
        }
    }
    Ok(entries)
}

pub fn drop_entries(writer: Writer, entries: Vec<Entry>) -> Result<Effect> {
    let environment = writer.queries.execution.environment;
    let mut changes = vec![];
    for entry in entries {
        if let Some(home) = &entry.home {
            match environment.rehearsal() {
                Some(mut rehearsal) => rehearsal.add_write(Action::Drop, home),
                None => remove_from_warehouse(writer, home)?,
            }
        }
        changes.push(TableChange::Forget(entry.definition.name));
    }
    Ok(Effect::Tables(changes))
}
