//! One statement at work: its clock, its memory budget and the tables that it has opened.
//!
//! Readers guess: column types from a sample, and where a record starts in the middle of a file.
//! When a guess proves wrong, [`Execution::attempts`] has the table learn the truth and does the
//! statement's work again. That is safe because nothing is published until the work has ended.

use std::cell::{Cell, RefCell, RefMut};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use mrsql_base::error::Stop;
use mrsql_base::memory::Budget;
use mrsql_base::time::Clock;
use mrsql_base::{Context, Error, ErrorKind, Result};
use mrsql_formats::read::{Guess, Profile, Source};
use mrsql_planner::ErrorKind as SqlError;
use mrsql_planner::catalog::Table;
use rayon::ThreadPool;

use crate::environment::Environment;
use crate::provenance::{FileVersion, Moment, Provenance};
use crate::runner::{ClusterRunner, LocalRunner, Runner};

/// The state of the statement that is running.
pub struct Execution<'a> {
    pub environment: &'a Environment,
    pub pool: &'a Arc<ThreadPool>,
    /// The statement's text, with its variables filled in.
    pub sql: &'a str,
    pub clock: Clock,
    /// When in the run the statement began.
    pub moment: Moment,
    /// Whether a job has run since the rejected records were last written.
    pub has_scanned: Cell<bool>,
    budget: Budget,
    began: Instant,
    /// The tables that the statement has asked for. A table's position is its id.
    tables: RefCell<Vec<OpenTable>>,
    /// What the rows depend on, besides the files of those tables.
    dependencies: RefCell<Provenance>,
}

struct OpenTable {
    /// What was asked for. Asking again gives the same table, so that one scan can serve both.
    key: String,
    source: Arc<dyn Source>,
    description: Arc<Table>,
}

impl<'a> Execution<'a> {
    pub fn new(
        environment: &'a Environment,
        pool: &'a Arc<ThreadPool>,
        sql: &'a str,
        moment: Moment,
    ) -> Execution<'a> {
        let settings = &environment.settings;
        Execution {
            environment,
            pool,
            sql,
            clock: Clock::starting_now(settings.timezone, environment.language.dialect),
            moment,
            has_scanned: Cell::new(false),
            budget: Budget::new(settings, environment.reserved_bytes.clone()),
            began: Instant::now(),
            tables: RefCell::default(),
            dependencies: RefCell::default(),
        }
    }

    /// What a task of this statement may use.
    pub fn context(&self) -> Context<'_> {
        Context {
            settings: &self.environment.settings,
            clock: self.clock,
            budget: &self.budget,
            open_ended: false,
            interrupt: &self.environment.interrupt,
            monitor: &self.environment.monitor,
            began: self.began,
            is_distributed: false,
        }
    }

    /// Where a job over these sources runs. Rows that only this process has are not worth sending.
    pub fn runner_for(&self, sources: &[Arc<dyn Source>]) -> Box<dyn Runner + 'a> {
        let are_held_here = sources.iter().all(|source| source.is_held_here());
        match self.environment.cluster.as_deref() {
            Some(cluster) if !are_held_here => Box::new(ClusterRunner(cluster)),
            _ => Box::new(LocalRunner),
        }
    }

    /// The table that is known by `key`, which `open` opens if it is asked for the first time.
    pub fn open(
        &self,
        key: &str,
        label: &str,
        open: impl FnOnce() -> Result<Arc<dyn Source>>,
    ) -> Result<Arc<Table>> {
        if let Some(table) = self.opened(key) {
            return Ok(table);
        }
        let source = open()?;
        self.environment.monitor.update(|report| {
            let names = source.files().iter().map(|file| file.name.clone());
            report.inputs.extend(names);
        });
        let description = describe(self.table_count(), label, source.profile());
        self.tables.borrow_mut().push(OpenTable {
            key: key.to_owned(),
            source,
            description: description.clone(),
        });
        Ok(description)
    }

    /// The table that is known by `key`, if it is open.
    pub fn opened(&self, key: &str) -> Option<Arc<Table>> {
        let tables = self.tables.borrow();
        let table = tables.iter().find(|table| table.key == key)?;
        Some(table.description.clone())
    }

    pub fn table_count(&self) -> usize {
        self.tables.borrow().len()
    }

    /// The sources of the open tables, by table id.
    pub fn sources(&self) -> Vec<Arc<dyn Source>> {
        let tables = self.tables.borrow();
        tables.iter().map(|table| table.source.clone()).collect()
    }

    /// For adding to what the statement's rows depend on.
    pub fn dependencies(&self) -> RefMut<'_, Provenance> {
        self.dependencies.borrow_mut()
    }

    /// All that the rows of the queries bound so far depend on.
    pub fn provenance(&self) -> Provenance {
        let mut provenance = self.dependencies.borrow().clone();
        for source in self.sources() {
            for file in source.files() {
                if file.is_pipe() {
                    provenance.varies = true;
                } else {
                    provenance.add_file(FileVersion::of(file), self.moment);
                }
            }
        }
        let reducers = self.environment.settings.reducers;
        provenance.add_fact(self.sql.to_owned());
        provenance.add_fact(format!("{:?} {reducers:?}", self.clock.zone));
        provenance
    }

    /// Does the work, and again after each guess that it finds wrong.
    pub fn attempts<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            let monitor = &self.environment.monitor;
            monitor.update(|report| report.attempts += 1);
            let error = match work() {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let Some((guess, suspects)) = self.blame(&error) else {
                return Err(error);
            };
            let mut has_learnt = false;
            for table in suspects {
                has_learnt |= self.revise(table, guess)?;
            }
            if !has_learnt {
                return Err(error);
            }
        }
    }

    /// The kind of guess that could have caused an error, and the tables that may have made it.
    fn blame(&self, error: &Error) -> Option<(Guess, Range<usize>)> {
        let every_table = 0..self.table_count();
        match error.kind() {
            ErrorKind::Stopped(Stop::WrongTypes { table }) => {
                Some((Guess::Types, *table..table + 1))
            }
            ErrorKind::Stopped(Stop::WrongBoundary { table }) => {
                Some((Guess::Boundaries, *table..table + 1))
            }
            ErrorKind::Sql(SqlError::Type(_) | SqlError::Doubtful { .. }) => {
                Some((Guess::Types, every_table))
            }
            ErrorKind::Sql(SqlError::Unknown { .. }) => Some((Guess::Columns, every_table)),
            _ => None,
        }
    }

    /// Replaces a table's guess by knowledge. Says whether there was such a guess.
    fn revise(&self, id: usize, guess: Guess) -> Result<bool> {
        let mut tables = self.tables.borrow_mut();
        let table = &mut tables[id];
        let runner = self.runner_for(std::slice::from_ref(&table.source));
        let context = Context {
            is_distributed: runner.is_distributed(),
            ..self.context()
        };
        let Some(source) = table.source.revised(guess, &context, runner.surveyor())? else {
            return Ok(false);
        };
        table.description = describe(id, &table.description.label, source.profile());
        table.source = source;
        Ok(true)
    }
}

/// A source as the planner is told of it.
fn describe(id: usize, label: &str, profile: &Profile) -> Arc<Table> {
    Arc::new(Table {
        id,
        label: label.to_owned(),
        dialect: profile.dialect.clone(),
        columns: profile.columns.clone(),
        estimated_rows: profile.estimated_rows,
        row_oriented: profile.row_oriented,
        seekable: profile.seekable,
    })
}
