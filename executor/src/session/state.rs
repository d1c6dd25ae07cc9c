//! What lasts from one statement to the next, and how a statement changes it.

use std::sync::{Arc, Mutex};

use mrsql_base::{Result, locked};
use mrsql_planner::syntax::{HiveStatement, MULTI_INSERT_ROWS, Statement, Variables};
use rayon::ThreadPool;

use crate::catalog::StatementCatalog;
use crate::environment::Environment;
use crate::execution::Execution;
use crate::resume::Receipts;
use crate::rows::Rows;
use crate::statement::{Effect, execute, set_hive_key};
use crate::table::{Namespace, TableChange};
use crate::write::{Rejects, Writer};

#[derive(Default)]
pub struct State {
    pub environment: Environment,
    pub variables: Variables,
    pub namespace: Namespace,
    pub receipts: Option<Mutex<Receipts>>,
    rejects: Rejects,
}

impl State {
    /// Runs a statement whose text is `sql`, and gives its result if it has one.
    pub fn run(
        &mut self,
        statement: &Statement,
        sql: &str,
        pool: &Arc<ThreadPool>,
    ) -> Result<Option<Rows>> {
        let environment = &mut self.environment;
        match statement {
            Statement::Set { name, value } => {
                let outcome = environment.settings.set(&name.value, value.as_deref());
                outcome.map_err(|error| error.at(name.span))?;
            }
            Statement::Hive(HiveStatement::Set { name, value }) => {
                let outcome = set_hive_key(environment, &mut self.variables, &name.value, value);
                outcome.map_err(|error| error.at(name.span))?;
            }
            Statement::Hive(HiveStatement::Use(database)) => {
                environment.language.database.clone_from(database);
            }
            Statement::Hive(HiveStatement::AddFiles(paths)) => {
                for path in paths {
                    environment.add_program_file(path)?;
                }
            }
            Statement::Hive(HiveStatement::MultiInsert(steps)) => {
                let outcome = self.run_steps(steps, sql, pool);
                let shared_rows = self.environment.language.qualified(MULTI_INSERT_ROWS);
                self.namespace.forget(&shared_rows);
                outcome?;
            }
            _ => {
                let run = |writer: Writer| execute(writer, &self.namespace, statement);
                let effect = self.with_writer(sql, pool, run)?;
                return Ok(self.apply(effect));
            }
        }
        Ok(None)
    }

    /// Runs the steps of a multi-insert, each with a report of its own.
    fn run_steps(&mut self, steps: &[Statement], sql: &str, pool: &Arc<ThreadPool>) -> Result<()> {
        for (index, step) in steps.iter().enumerate() {
            if index > 0 {
                self.environment.monitor.begin_step();
            }
            self.run(step, sql, pool)?;
        }
        Ok(())
    }

    /// Lends `work` what one statement may use.
    pub fn with_writer<T>(
        &self,
        sql: &str,
        pool: &Arc<ThreadPool>,
        work: impl FnOnce(Writer) -> T,
    ) -> T {
        let receipts = self.receipts.as_ref();
        let moment = receipts.map_or(0, |receipts| locked(receipts).moment());
        let execution = Execution::new(&self.environment, pool, sql, moment);
        let catalog = StatementCatalog {
            execution: &execution,
            namespace: &self.namespace,
        };
        work(Writer {
            queries: catalog.queries(),
            rejects: &self.rejects,
            receipts,
        })
    }

    fn apply(&mut self, effect: Effect) -> Option<Rows> {
        let is_checking = self.environment.is_checking();
        match effect {
            Effect::Result(rows) if !is_checking => return Some(rows),
            Effect::Result(_) | Effect::None => {}
            Effect::Variable { name, value } => {
                self.variables.insert(name, value);
            }
            Effect::Tables(changes) => {
                for change in changes {
                    match change {
                        TableChange::Define(entry) => self.namespace.define(entry),
                        TableChange::Forget(name) if is_checking => self.namespace.hide(&name),
                        TableChange::Forget(name) => self.namespace.forget(&name),
                    }
                }
            }
        }
        None
    }
}
