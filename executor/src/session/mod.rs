//! The front door: a [`Session`] runs scripts, and keeps their settings, variables and tables.

mod catalog;
mod check;
mod copy;
mod create;
mod execution;
mod explain;
mod hive;
mod insert;
mod inspect;
mod rejects;
mod resume;
mod rows;
mod statements;
mod tables;
mod warehouse;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use mrsql_base::memory::Budget;
use mrsql_base::report::{Monitor, Outcome};
use mrsql_base::settings::Settings;
use mrsql_base::{Error, Interrupt, Result, caught, thread_pool};
use mrsql_cluster::Cluster;
use mrsql_planner::Column;
use mrsql_planner::names::quoted;
use mrsql_planner::syntax::{Dialect, Language, Script, Unparsed, Variables, parse_query};
use mrsql_storage::files::Spools;
use rayon::ThreadPool;

use check::Rehearsal;
use resume::Receipts;
use tables::Entry;
use warehouse::Warehouse;

pub use rows::Rows;

/// ```
/// let mut session = mrsql_executor::Session::new();
/// let rows = session.query("CREATE TABLE t AS FROM range(5); SELECT sum(range) AS total FROM t")?;
/// assert_eq!(rows.cells(0..1)?, [[Some("10".to_owned())]]);
/// # Ok::<(), mrsql_executor::Error>(())
/// ```
#[derive(Default)]
pub struct Session {
    state: State,
    pool: Option<Arc<ThreadPool>>,
    keeps_reports: bool,
    on_memory_limit: Option<fn(usize)>,
}

/// What lasts from one statement to the next.
#[derive(Default)]
struct State {
    settings: Settings,
    language: Language,
    variables: Variables,
    /// The tables and views that last for the run, by lower-case name. They hide the warehouse's, and so does `None`.
    tables: BTreeMap<String, Option<Entry>>,
    warehouse: Option<Warehouse>,
    cluster: Option<Box<dyn Cluster>>,
    spools: Spools,
    rejects: rejects::RejectsSoFar,
    reserved: Arc<AtomicUsize>,
    interrupt: Interrupt,
    monitor: Monitor,
    receipts: Option<Mutex<Receipts>>,
    /// Present while scripts are checked instead of run.
    rehearsal: Option<Mutex<Rehearsal>>,
}

impl Session {
    pub fn new() -> Session {
        Session::default()
    }

    /// As `SET name = value`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.state.settings.set(name, Some(value))
    }

    /// How scripts are understood from now on.
    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.state.language = Language {
            dialect,
            ..Language::PLAIN
        };
    }

    pub fn dialect(&self) -> Dialect {
        self.state.language.dialect
    }

    /// As `SET name=value` in the Hive dialect.
    pub fn set_hive_key(&mut self, name: &str, value: &str) -> Result<()> {
        self.state.set_hive_key(&name.to_lowercase(), value)
    }

    /// Gives `${name}` a value.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.state
            .variables
            .insert(name.to_lowercase(), value.to_owned());
    }

    /// From now on, tables and views are kept in this folder.
    pub fn use_warehouse(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        self.state.warehouse = Some(Warehouse::new(folder.as_ref())?);
        Ok(())
    }

    /// From now on, jobs run on this cluster. Files for programs are to be added after this.
    pub fn use_cluster(&mut self, cluster: impl Cluster + 'static) {
        self.state.cluster = Some(Box::new(cluster));
    }

    /// Puts a file where the programs of `TRANSFORM` start.
    pub fn add_program_file(&mut self, path: &str) -> Result<()> {
        self.state.add_program_file(path)
    }

    /// Gives up all that outlives the process, and leaves the memory to go with it, which is quicker than dropping.
    pub fn abandon(mut self) {
        drop((
            self.state.cluster.take(),
            std::mem::take(&mut self.state.settings.program_files),
        ));
        std::mem::forget(self);
    }

    /// Records each write in this file. With `resume`, the writes that it already records as finished are skipped.
    pub fn keep_receipts(&mut self, file: impl AsRef<Path>, resume: bool) -> Result<()> {
        self.state.receipts = Some(Mutex::new(Receipts::open(file.as_ref(), resume)?));
        Ok(())
    }

    /// Finds a script's faults without running it. From now on the session only checks, and
    /// [`Session::planned_writes`] lists what would be written.
    pub fn check(&mut self, script: &str) -> Vec<Error> {
        self.state.rehearsal.get_or_insert_default();
        let statements = match Script::new(script, self.dialect()) {
            Ok(statements) => statements,
            Err(error) => return vec![error.into()],
        };
        let mut faults: Vec<Error> = vec![];
        for statement in statements {
            let refusals = statement.refusals(self.dialect());
            let failure = self
                .run_statement(statement)
                .err()
                .filter(|_| refusals.is_empty());
            // What an earlier statement failed to make is missing for that reason alone.
            faults.extend(
                failure
                    .filter(|failure| faults.is_empty() || !failure.is_about_something_missing()),
            );
            faults.extend(refusals.into_iter().map(Error::from));
        }
        faults
    }

    pub fn planned_writes(&mut self) -> Result<Rows> {
        let pool = self.pool()?;
        pool.install(|| execution::Execution::new(&self.state, &pool, "").planned_writes())
    }

    /// Has the monitor keep the report of every statement, and not only the last.
    pub fn keep_reports(&mut self) {
        self.keeps_reports = true;
    }

    /// Before each statement, tells the program the memory limit, which its allocator must help to keep.
    pub fn on_memory_limit(&mut self, tell: fn(usize)) {
        self.on_memory_limit = Some(tell);
    }

    pub fn monitor(&self) -> Monitor {
        self.state.monitor.clone()
    }

    pub fn interrupt(&self) -> Interrupt {
        self.state.interrupt.clone()
    }

    /// Runs a script up to its first error, and hands each result to `each`.
    pub fn run(&mut self, script: &str, mut each: impl FnMut(Rows) -> Result<()>) -> Result<()> {
        let statements: Vec<Unparsed> = Script::new(script, self.dialect())?.collect();
        if let Some(refusal) = statements
            .iter()
            .flat_map(|statement| statement.refusals(self.dialect()))
            .next()
        {
            return Err(refusal.into());
        }
        for statement in statements {
            self.state.interrupt.check()?;
            self.run_statement(statement)?.map_or(Ok(()), &mut each)?;
        }
        Ok(())
    }

    /// Runs a script, and gives its last result.
    pub fn query(&mut self, script: &str) -> Result<Rows> {
        let mut last = None;
        self.run(script, |rows| {
            last = Some(rows);
            Ok(())
        })?;
        last.ok_or_else(|| Error::sql("the script has no query"))
    }

    /// The columns of a table, a view or a path.
    pub fn columns_of(&mut self, name: &str) -> Result<Vec<Column>> {
        let (pool, query) = (
            self.pool()?,
            parse_query(&format!("FROM {}", quoted(name)))?,
        );
        pool.install(|| {
            Ok(execution::Execution::new(&self.state, &pool, "")
                .bind(&query)?
                .output)
        })
    }

    fn pool(&mut self) -> Result<Arc<ThreadPool>> {
        self.on_memory_limit
            .inspect(|tell| tell(self.state.settings.memory_limit));
        let tasks = Budget::new(&self.state.settings, Arc::default())
            .sizes
            .tasks;
        if let Some(pool) = self
            .pool
            .clone()
            .filter(|pool| pool.current_num_threads() == tasks)
        {
            return Ok(pool);
        }
        Ok(self.pool.insert(thread_pool(tasks)?.into()).clone())
    }

    fn run_statement(&mut self, statement: Unparsed) -> Result<Option<Rows>> {
        let (pool, span, state) = (self.pool()?, statement.span(), &mut self.state);
        state.monitor.begin(self.keeps_reports);
        let run = || {
            let (statement, sql) = statement.parse(&state.variables, &state.language)?;
            state.monitor.update(|report| report.sql.clone_from(&sql));
            state.run(&statement, &sql, &pool)
        };
        let outcome = caught(|| pool.install(run));
        self.state.monitor.update(|report| {
            (report.microseconds, report.error) = (
                report
                    .began
                    .map_or(0, |began| began.elapsed().as_micros() as usize),
                outcome.as_ref().err().map(Error::to_string),
            );
            report.outcome = match report.outcome {
                _ if outcome.is_err() => Outcome::Failed,
                Outcome::Running => Outcome::Done,
                other => other,
            };
        });
        outcome.map_err(|error| error.in_statement(span))
    }
}
