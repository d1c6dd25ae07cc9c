//! What each kind of statement does.

use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_column::spell::Speller;
use mrsql_column::{data_type, from_values};
use mrsql_planner::syntax::{Statement, ast};
use mrsql_planner::{self as planner, Type, Value};
use rayon::ThreadPool;

use super::execution::Execution;
use super::tables::Entry;
use super::{Rows, State};

/// What is left to do once a statement has run.
pub enum Effect {
    None,
    Result(Rows),
    /// Defines, or with `None` hides or drops, tables that last for the run.
    Tables(Vec<(String, Option<Entry>)>),
    Variable(String, String),
}

impl State {
    pub fn add_program_file(&mut self, path: &str) -> Result<()> {
        let file = mrsql_storage::absolute(path)?;
        self.settings.program_files.add(path, &file)?;
        self.cluster
            .iter()
            .try_for_each(|cluster| cluster.ship(&file))
    }

    pub fn run(
        &mut self,
        statement: &Statement,
        sql: &str,
        pool: &Arc<ThreadPool>,
    ) -> Result<Option<Rows>> {
        if let Statement::Set { name, value } = statement {
            return self
                .settings
                .set(&name.value, value.as_deref())
                .map(|()| None)
                .map_err(|error| error.at(name.span));
        }
        if let Statement::Hive(statement) = statement
            && let Some(outcome) = self.run_hive(statement, sql, pool)
        {
            return outcome.map(|()| None);
        }
        let execution = Execution::new(self, pool, sql);
        let effect = execution.effect_of(statement)?;
        execution.publish_rejects()?;
        match effect {
            Effect::Result(rows) => return Ok(Some(rows).filter(|_| self.rehearsal.is_none())),
            Effect::Variable(name, value) => drop(self.variables.insert(name, value)),
            Effect::Tables(tables) => tables.into_iter().for_each(|(name, entry)| match entry {
                None if self.rehearsal.is_none() => drop(self.tables.remove(&name.to_lowercase())),
                entry => drop(self.tables.insert(name.to_lowercase(), entry)),
            }),
            Effect::None => {}
        }
        Ok(None)
    }
}

impl Execution<'_> {
    pub fn effect_of(&self, statement: &Statement) -> Result<Effect> {
        match statement {
            Statement::Query(query) => self
                .attempts(|| self.result_of(self.bind(query)?))
                .map(Effect::Result),
            Statement::Explain {
                analyze,
                json,
                statement,
            } => self.explain(statement, *analyze, *json),
            Statement::Describe(query) => self.describe(query).map(Effect::Result),
            Statement::Summarize(query) => self.summarize(query).map(Effect::Result),
            Statement::Show(listing) => self.show(*listing).map(Effect::Result),
            Statement::Copy {
                query,
                path,
                options,
            } => self.copy(query, path, options).map(|()| Effect::None),
            Statement::CreateTable(table) => self.create_table(table),
            Statement::CreateView {
                name,
                query,
                conflict,
                temporary,
            } => self.create_view(name, query, *conflict, *temporary),
            Statement::Insert(insert) => self.insert(insert),
            Statement::Drop {
                view,
                names,
                if_exists,
            } => self.drop(names, Some(*view), *if_exists),
            Statement::SetVariable { name, value } => Ok(Effect::Variable(
                name.value.to_lowercase(),
                self.text_of(value)?,
            )),
            Statement::Assert { query, message } => {
                self.assert(query, message).map(|()| Effect::None)
            }
            Statement::Hive(statement) => self.hive_effect_of(statement),
            Statement::Set { .. } => Err(Error::sql("SET has no plan")),
        }
    }

    fn text_of(&self, value: &ast::Expr) -> Result<String> {
        let value =
            self.attempts(|| Ok(planner::bind_constant(value, &self.state.language, self)?))?;
        match value.as_literal() {
            Some(Value::Null) | None if self.state.rehearsal.is_some() => Ok("NULL".to_owned()),
            Some(Value::Null) | None => Err(Error::value("a variable cannot be NULL")
                .with_hint("give it a value with coalesce")),
            Some(literal) => Ok(Speller::new(
                &from_values([literal], &data_type(&value.ty))?,
                &value.ty,
                &self.clock,
            )
            .text(0)),
        }
    }

    /// A query of one boolean column must give true, and nothing else. Any other query must give no rows.
    fn assert(&self, query: &ast::Query, message: &str) -> Result<()> {
        let rows = self.attempts(|| self.result_of(self.bind(query)?))?;
        let is_test = matches!(rows.columns(), [only] if *only.ty() == Type::Boolean);
        let holds = if is_test {
            !rows.is_empty()
                && rows
                    .values()?
                    .iter()
                    .all(|row| row[0] == Value::Boolean(true))
        } else {
            rows.is_empty()
        };
        if holds || self.state.rehearsal.is_some() {
            return Ok(());
        }
        let error = Error::value(format!("assertion failed: {message}"));
        let Some(first) = rows.first_row()?.filter(|_| !is_test) else {
            return Err(error);
        };
        Err(error.with_hint(format!(
            "the query should give no rows, and gives {}; the first has {first}",
            rows.len()
        )))
    }
}
