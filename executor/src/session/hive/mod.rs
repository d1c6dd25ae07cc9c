//! What the statements of HiveQL do, beyond those that our own SQL has too.

mod keys;
mod partitions;

use std::collections::BTreeSet;
use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::ast::Ident;
use mrsql_planner::syntax::{HiveStatement, MULTI_INSERT_ROWS};
use rayon::ThreadPool;

use super::State;
use super::execution::Execution;
use super::statements::Effect;

pub use partitions::Registered;

impl State {
    /// Does the statements that change the session itself. Any other is left to [`Execution::hive_effect_of`].
    pub(super) fn run_hive(
        &mut self,
        statement: &HiveStatement,
        sql: &str,
        pool: &Arc<ThreadPool>,
    ) -> Option<Result<()>> {
        Some(match statement {
            HiveStatement::Use(database) => {
                self.language.database.clone_from(database);
                Ok(())
            }
            HiveStatement::Set { name, value } => self
                .set_hive_key(&name.value, value)
                .map_err(|error| error.at(name.span)),
            HiveStatement::AddFiles(paths) => paths
                .iter()
                .try_for_each(|path| self.add_program_file(path)),
            HiveStatement::MultiInsert(steps) => {
                let outcome = steps.iter().enumerate().try_for_each(|(at, step)| {
                    if at > 0 {
                        self.monitor.begin_step();
                    }
                    self.run(step, sql, pool).map(drop)
                });
                self.tables
                    .remove(&self.language.qualified(MULTI_INSERT_ROWS).to_lowercase());
                outcome
            }
            _ => return None,
        })
    }
}

impl Execution<'_> {
    pub fn hive_effect_of(&self, statement: &HiveStatement) -> Result<Effect> {
        match statement {
            HiveStatement::ShowDatabases => {
                let names = self.state.names()?;
                let databases = names
                    .iter()
                    .filter_map(|name| Some(name.split_once('.')?.0.to_lowercase()));
                let databases: BTreeSet<String> = databases.chain(["default".to_owned()]).collect();
                self.text_listing(["database_name"], databases.into_iter().map(|name| [name]))
                    .map(Effect::Result)
            }
            HiveStatement::DropDatabase { name, cascade } => {
                let tables = self
                    .tables_in(Some(&name.value))?
                    .into_iter()
                    .map(|own| Ident::new(format!("{}.{own}", name.value)));
                match tables.collect::<Vec<_>>().as_slice() {
                    [_, ..] if !cascade => Err(Error::sql(format!(
                        "database \"{}\" has tables",
                        name.value
                    ))
                    .at(name.span)
                    .with_hint("say CASCADE")),
                    tables => self.drop(tables, None, false),
                }
            }
            HiveStatement::OnTable { table, action } => self.change_table(table, action),
            HiveStatement::Nothing => Ok(Effect::None),
            _ => Err(Error::sql("this statement has no plan")),
        }
    }

    /// The names, without the database's.
    pub fn tables_in(&self, database: Option<&str>) -> Result<Vec<String>> {
        let own = |name: String| match (name.split_once('.'), database) {
            (Some((its, own)), Some(database)) => {
                its.eq_ignore_ascii_case(database).then(|| own.to_owned())
            }
            (its, _) => (its.is_none() && database.is_none()).then_some(name),
        };
        Ok(self.state.names()?.into_iter().filter_map(own).collect())
    }
}
