//! What `CREATE TABLE` and `CREATE VIEW` share: whether the name is free, and where it is kept.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::Conflict;
use mrsql_planner::syntax::ast::Ident;

use crate::rehearsal::Action;
use crate::table::Namespace;
use crate::write::Writer;

/// The head of a `CREATE` statement.
pub struct Creation<'a> {
    pub name: &'a Ident,
    pub conflict: Conflict,
    pub is_temporary: bool,
}

impl Creation<'_> {
    /// Whether the statement goes ahead.
    pub fn is_due(&self, writer: Writer, namespace: &Namespace) -> Result<bool> {
        let Some(existing) = namespace.find(&self.name.value)? else {
            return Ok(true);
        };
        let only_hides_it = self.is_temporary && existing.home.is_some();
        match self.conflict {
            _ if only_hides_it => Ok(true),
            Conflict::Replace => Ok(true),
            Conflict::Keep => {
                writer.pass_earlier_writes();
                Ok(false)
            }
            // A resumed run finds what it made before, and its receipt decides.
            Conflict::Fail if writer.was_run_before() => Ok(true),
            Conflict::Fail => Err(
                Error::sql(format!("\"{}\" already exists", self.name.value))
                    .at(self.name.span)
                    .with_hint("say CREATE OR REPLACE, or IF NOT EXISTS"),
            ),
        }
    }

    /// The folder in the warehouse in which the new table or view is kept, if it is.
    ///
    /// Under `--check` the write is only noted, and the table lasts for the run.
    pub fn home(&self, writer: Writer, namespace: &Namespace) -> Result<Option<String>> {
        let home = match &namespace.warehouse {
            Some(warehouse) if !self.is_temporary => warehouse.home_of(&self.name.value),
            _ => return Ok(None),
        };
        let Some(mut rehearsal) = writer.queries.execution.environment.rehearsal() else {
            return Ok(Some(home));
        };
        let action = match namespace.find(&self.name.value)? {
            Some(_) => Action::Replace,
            None => Action::Create,
        };
        rehearsal.add_write(action, &home);
        Ok(None)
    }
}
