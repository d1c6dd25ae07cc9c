//! Hands each of Hive's statements to its module.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::ast::Ident;
use mrsql_planner::syntax::{HiveStatement, Insert, InsertColumns, TableAction};

use super::partitions::Partitions;
use super::{databases, load};
use crate::statement::effect::Effect;
use crate::statement::insert::insert;
use crate::table::Namespace;
use crate::write::Writer;

/// Runs a statement, unless it is one that only changes the session, as `USE` does.
pub fn execute(writer: Writer, namespace: &Namespace, statement: &HiveStatement) -> Result<Effect> {
    match statement {
        HiveStatement::Nothing => Ok(Effect::None),
        HiveStatement::ShowDatabases => databases::show(writer.queries, namespace),
        HiveStatement::DropDatabase { name, cascade } => {
            if !cascade {
                databases::refuse_tables(namespace, name)?;
            }
            databases::drop_tables(writer, namespace, name)
        }
        HiveStatement::OnTable { table, action } => change_table(writer, namespace, table, action),
        HiveStatement::Use(_)
        | HiveStatement::Set { .. }
        | HiveStatement::AddFiles(_)
        | HiveStatement::MultiInsert(_) => {
            Err(Error::internal("this statement is for the session to run"))
        }
    }
}

fn change_table(
    writer: Writer,
    namespace: &Namespace,
    name: &Ident,
    action: &TableAction,
) -> Result<Effect> {
    let entry = namespace.require(name)?;
    let definition = &entry.definition;
    let needs_partitions = !matches!(action, TableAction::Load { .. } | TableAction::Truncate(_));
    if definition.is_view() || (needs_partitions && definition.partitions == 0) {
        let problem = format!("\"{}\" is not a partitioned table", name.value);
        return Err(Error::sql(problem).at(name.span));
    }
    let partitions = Partitions {
        writer,
        entry: &entry,
        span: name.span,
    };
    match action {
        TableAction::Load {
            path,
            overwrite,
            partition,
        } => {
            let load = Insert {
                table: name.clone(),
                overwrite: *overwrite,
                partition: partition.clone(),
                columns: InsertColumns::InOrder,
                query: load::query_of_files(writer.queries, definition, path, partition.len())?,
            };
            insert(writer, namespace, &load)
        }
        TableAction::ShowPartitions(condition) => partitions.show(condition),
        TableAction::AddPartitions {
            partitions: added,
            if_not_exists,
        } => partitions.add(added, *if_not_exists),
        TableAction::Repair => partitions.repair(),
        TableAction::DropPartitions(condition) => partitions.drop(condition),
        TableAction::Truncate(condition) => partitions.truncate(condition),
    }
}
