//! One statement at work. It is planned again, from the start, each time that a guess about its input proves wrong.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Instant;

use mrsql_base::error::Stop;
use mrsql_base::memory::Budget;
use mrsql_base::time::Clock;
use mrsql_base::{Context, Error, ErrorKind, Result};
use mrsql_cluster::{self as cluster, Cluster};
use mrsql_engine::run;
use mrsql_formats::read::{Guess, Source, Surveyor};
use mrsql_planner::catalog::Table;
use mrsql_planner::plan::{Node, Plan};
use mrsql_planner::syntax::{Language, ast, parse_query};
use mrsql_planner::{self as planner, Column, Job, Query, Tuning, Value};
use rayon::ThreadPool;

use super::{Rows, State};
use crate::job_context::JobContext;

pub struct Execution<'a> {
    pub state: &'a State,
    pub sql: &'a str,
    pub clock: Clock,
    pool: &'a Arc<ThreadPool>,
    budget: Budget,
    began: Instant,
    /// The tables that the statement has asked for, by id.
    pub opened: RefCell<Vec<Opened>>,
    /// The definitions and stored rows that it has used, as text that changes whenever they do.
    pub lineage: RefCell<Vec<String>>,
    /// Whether it could give other rows from the same files.
    pub varies: Cell<bool>,
    /// Whether a job has run since the rejects were last written.
    pub has_scanned: Cell<bool>,
}

pub struct Opened {
    /// What was asked for. Asking again gives the same table, so that one scan can serve both.
    pub key: String,
    pub source: Arc<dyn Source>,
    pub table: Arc<Table>,
}

impl<'a> Execution<'a> {
    pub fn new(state: &'a State, pool: &'a Arc<ThreadPool>, sql: &'a str) -> Execution<'a> {
        let (clock, budget) = (
            Clock::starting_now(state.settings.timezone, state.language.dialect),
            Budget::new(&state.settings, state.reserved.clone()),
        );
        Execution {
            state,
            sql,
            clock,
            pool,
            budget,
            began: Instant::now(),
            opened: RefCell::default(),
            lineage: RefCell::default(),
            varies: Cell::new(false),
            has_scanned: Cell::new(false),
        }
    }

    pub fn context(&self) -> Context<'_> {
        let State {
            settings,
            interrupt,
            monitor,
            ..
        } = self.state;
        Context {
            settings,
            clock: self.clock,
            budget: &self.budget,
            open_ended: false,
            interrupt,
            monitor,
            began: self.began,
            is_distributed: false,
        }
    }

    /// The cluster, unless these tables are all in this process alone.
    fn cluster_for(&self, sources: &[Arc<dyn Source>]) -> Option<&'a dyn Cluster> {
        self.state
            .cluster
            .as_deref()
            .filter(|_| !sources.iter().all(|source| source.is_held_here()))
    }

    pub fn sources(&self) -> Vec<Arc<dyn Source>> {
        self.opened
            .borrow()
            .iter()
            .map(|opened| opened.source.clone())
            .collect()
    }

    /// Does the work, and again after each guess that it finds wrong.
    pub fn attempts<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            self.state.monitor.update(|report| report.attempts += 1);
            let error = match work() {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let all = 0..self.opened.borrow().len();
            let (guess, tables) = match error.kind() {
                ErrorKind::Stopped(Stop::WrongTypes { table }) => (Guess::Types, *table..table + 1),
                ErrorKind::Stopped(Stop::WrongBoundary { table }) => {
                    (Guess::Boundaries, *table..table + 1)
                }
                ErrorKind::Sql(
                    planner::ErrorKind::Type(_) | planner::ErrorKind::Doubtful { .. },
                ) => (Guess::Types, all),
                ErrorKind::Sql(planner::ErrorKind::Unknown { .. }) => (Guess::Columns, all),
                _ => return Err(error),
            };
            if !tables
                .map(|table| self.revise(table, guess))
                .try_fold(false, |any, one| Ok::<_, Error>(any | one?))?
            {
                return Err(error);
            }
        }
    }

    fn revise(&self, table: usize, guess: Guess) -> Result<bool> {
        let opened = &mut self.opened.borrow_mut()[table];
        let cluster = self.cluster_for(std::slice::from_ref(&opened.source));
        let surveyor = cluster.as_ref().map(|cluster| cluster as &dyn Surveyor);
        let context = Context {
            is_distributed: cluster.is_some(),
            ..self.context()
        };
        let Some(source) = opened.source.revised(guess, &context, surveyor)? else {
            return Ok(false);
        };
        (opened.table, opened.source) = (
            super::catalog::describe(table, &opened.table.label, source.profile().clone()),
            source,
        );
        Ok(true)
    }

    pub fn bind(&self, query: &ast::Query) -> Result<Query> {
        Ok(planner::bind(query, &self.state.language, self)?)
    }

    /// Binds text that is not in the script as it stands.
    pub fn bind_text(&self, sql: &str, language: &Language) -> Result<Query> {
        Ok(parse_query(sql)
            .and_then(|query| planner::bind(&query, language, self))
            .map_err(planner::Error::unplaced)?)
    }

    /// Compiles the query and hands `run` its job, again with another plan if a join's side proves too big.
    pub fn with_job<T>(
        &self,
        query: Query,
        mut run: impl FnMut(&Job, &JobContext) -> Result<T>,
    ) -> Result<T> {
        let (settings, sizes) = (&self.state.settings, &self.budget.sizes);
        let mut tuning = Tuning {
            rewrites: settings.rewrites,
            combiner: settings.combiner,
            reducers: settings.reducers,
            threads: sizes.tasks,
            partition_bytes: sizes.partition_bytes,
            broadcast_bytes: sizes.largest_broadcast / 2,
            shuffled_joins: Default::default(),
        };
        let cluster = self.cluster_for(&self.sources());
        if let Some(cluster) = cluster {
            tuning = cluster::tune(cluster, settings, tuning)?;
        }
        loop {
            let job = planner::compile(query.clone(), self, &tuning);
            if settings.reducers == Some(0) && job.needs_reducers() {
                return Err(Error::sql(
                    "this query needs a shuffle, and reducers = 0 allows only map tasks",
                )
                .with_hint("SET reducers = auto"));
            }
            match run(
                &job,
                &JobContext {
                    task: Context {
                        open_ended: query.open_ended,
                        is_distributed: cluster.is_some(),
                        ..self.context()
                    },
                    sources: &self.sources(),
                    cluster,
                },
            ) {
                Err(error)
                    if let Some(Stop::TooBigToBroadcast { join }) = error.stop()
                        && tuning.shuffled_joins.insert(join) => {}
                outcome => return outcome,
            }
        }
    }

    pub fn collect(&self, query: Query) -> Result<Rows> {
        self.varies.set(self.varies.get() || query.runs_programs());
        let columns = query.output.clone();
        let stored = self.with_job(query, |job, context| context.collect(job))?;
        self.has_scanned.set(true);
        Ok(Rows::new(columns, stored, self.clock, self.pool.clone()))
    }

    /// A result that the session makes up itself.
    pub fn listing(&self, columns: Vec<Column>, rows: Vec<Vec<Value>>) -> Result<Rows> {
        let monitor = Default::default();
        let job = planner::compile(values(columns.clone(), rows), self, &Tuning::default());
        let stored = run::run(
            &job,
            vec![],
            &Context {
                monitor: &monitor,
                ..self.context()
            },
            None,
        )?;
        Ok(Rows::new(columns, stored, self.clock, self.pool.clone()))
    }

    /// Runs a query that the session wrote itself.
    pub fn collect_sql(&self, sql: &str) -> Result<Rows> {
        self.attempts(|| self.collect(self.bind_text(sql, &Language::PLAIN)?))
    }

    /// Runs the user's query, or under `--check` only plans it.
    pub fn result_of(&self, query: Query) -> Result<Rows> {
        if self.state.rehearsal.is_none() {
            return self.collect(query);
        }
        let columns = query.output.clone();
        self.has_scanned.set(true);
        self.with_job(query, |_, _| self.listing(columns.clone(), vec![]))
    }
}

pub fn values(columns: Vec<Column>, rows: Vec<Vec<Value>>) -> Query {
    Query {
        output: columns.clone(),
        plan: Plan {
            node: Node::Values { columns, rows },
            inputs: vec![],
        },
        shared: vec![],
        open_ended: false,
    }
}
