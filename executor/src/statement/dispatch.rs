//! Hands each statement to its module.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::Statement;

use super::creation::Creation;
use super::drop::Kind;
use super::effect::Effect;
use super::explain::{Detail, Style};
use super::{
    assert, copy, create_table, create_view, drop, explain, hive, insert, show, summarize, variable,
};
use crate::table::Namespace;
use crate::write::{Writer, publish_rejects};

/// Runs a statement, unless it is one that only changes the session, as `SET` does.
pub fn execute(writer: Writer, namespace: &Namespace, statement: &Statement) -> Result<Effect> {
    let queries = writer.queries;
    let effect = match statement {
        Statement::Query(query) => Effect::Result(queries.run(query)?),
        Statement::Explain {
            analyze,
            json,
            statement,
        } => {
            let detail = if *analyze {
                Detail::Measured
            } else {
                Detail::Plan
            };
            let style = if *json { Style::Json } else { Style::Text };
            Effect::Result(explain::explain(
                queries, namespace, statement, detail, style,
            )?)
        }
        Statement::Describe(query) => Effect::Result(show::describe(queries, query)?),
        Statement::Summarize(query) => Effect::Result(summarize::summarize(queries, query)?),
        Statement::Show(listing) => Effect::Result(show::show(queries, namespace, *listing)?),
        Statement::Copy {
            query,
            path,
            options,
        } => {
            copy::copy(writer, query, path, options)?;
            Effect::None
        }
        Statement::CreateTable(table) => create_table::create_table(writer, namespace, table)?,
        Statement::CreateView {
            name,
            query,
            conflict,
            temporary,
        } => {
            let creation = Creation {
                name,
                conflict: *conflict,
                is_temporary: *temporary,
            };
            create_view::create_view(writer, namespace, &creation, query)?
        }
        Statement::Insert(statement) => insert::insert(writer, namespace, statement)?,
        Statement::Drop {
            view,
            names,
            if_exists,
        } => {
            let kind = if *view { Kind::View } else { Kind::Table };
            let entries = drop::find(namespace, names, kind, *if_exists)?;
            drop::drop_entries(writer, entries)?
        }
        Statement::SetVariable { name, value } => variable::set_variable(writer, name, value)?,
        Statement::Assert { query, message } => {
            assert::assert(queries, query, message)?;
            Effect::None
        }
        Statement::Hive(statement) => hive::execute(writer, namespace, statement)?,
        Statement::Set { .. } => return Err(Error::internal("SET is for the session to run")),
    };
    publish_rejects(writer)?;
    Ok(effect)
}
