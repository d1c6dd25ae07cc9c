//! [`Session`]: what programs call, the shell among them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use mrsql_base::memory::Budget;
use mrsql_base::report::{Monitor, Outcome, StatementReport};
use mrsql_base::{Error, Interrupt, Result, caught, thread_pool};
use mrsql_cluster::Cluster;
use mrsql_planner::Column;
use mrsql_planner::syntax::{Dialect, Language, Script, Unparsed, select_all_from};
use rayon::ThreadPool;

use super::state::State;
use crate::queries::Queries;
use crate::resume::{Receipts, log_file, prune_logs};
use crate::rows::Rows;
use crate::statement::set_hive_key;
use crate::table::Warehouse;

/// Runs scripts, and keeps their settings, variables and tables.
///
/// ```
/// let mut session = mrsql_executor::Session::new();
/// let rows = session.query("CREATE TABLE t AS FROM range(5); SELECT sum(range) FROM t")?;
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

impl Session {
    /// A session with default settings and no tables.
    pub fn new() -> Session {
        Session::default()
    }

    /// As `SET name = value`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.state.environment.settings.set(name, Some(value))
    }

    /// Chooses how scripts are understood from now on.
    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.state.environment.language = Language {
            dialect,
            ..Language::PLAIN
        };
    }

    /// How scripts are understood.
    pub fn dialect(&self) -> Dialect {
        self.state.environment.language.dialect
    }

    /// As `SET name=value` in the Hive dialect.
    pub fn set_hive_key(&mut self, name: &str, value: &str) -> Result<()> {
        let state = &mut self.state;
        let name = name.to_lowercase();
        set_hive_key(&mut state.environment, &mut state.variables, &name, value)
    }

    /// Gives `${name}` a value.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        let variables = &mut self.state.variables;
        variables.insert(name.to_lowercase(), value.to_owned());
    }

    /// From now on, tables and views are kept in this folder.
    pub fn use_warehouse(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        self.state.namespace.warehouse = Some(Warehouse::new(folder.as_ref())?);
        Ok(())
    }

    /// From now on, jobs run on this cluster. Files for programs are to be added after this.
    pub fn use_cluster(&mut self, cluster: impl Cluster + 'static) {
        self.state.environment.cluster = Some(Box::new(cluster));
    }

    /// Puts a file where the programs of `TRANSFORM` start.
    pub fn add_program_file(&mut self, path: &str) -> Result<()> {
        self.state.environment.add_program_file(path)
    }

    /// Gives up all that would outlive the process, and leaves the memory to go with it, which is
    /// quicker than freeing it.
    pub fn abandon(mut self) {
        let environment = &mut self.state.environment;
        environment.cluster = None;
        environment.settings.program_files = Default::default();
        std::mem::forget(self);
    }

    /// Records each write in a folder, so that a later run of the same `job` can be resumed. `job`
    /// is any text that tells it from others. What its earlier runs recorded is forgotten.
    pub fn keep_receipts(&mut self, folder: &Path, job: &str) {
        let receipts = Receipts::start(&log_file(folder, job));
        self.state.receipts = Some(Mutex::new(receipts));
        prune_logs(folder);
    }

    /// As [`Session::keep_receipts`], but the writes that earlier runs finished are skipped.
    pub fn resume(&mut self, folder: &Path, job: &str) -> Result<()> {
        let receipts = Receipts::resume(&log_file(folder, job))?;
        self.state.receipts = Some(Mutex::new(receipts));
        Ok(())
    }

    /// Finds a script's faults without running it. From now on the session only checks, and
    /// [`Session::planned_writes`] lists what would be written.
    pub fn check(&mut self, script: &str) -> Vec<Error> {
        self.state.environment.start_checking();
        self.state.receipts = None;
        let statements = match Script::new(script, self.dialect()) {
            Ok(statements) => statements,
            Err(error) => return vec![error.into()],
        };
        let mut faults: Vec<Error> = vec![];
        for statement in statements {
            let refusals = statement.refusals(self.dialect());
            let outcome = self.run_statement(statement);
            if !refusals.is_empty() {
                faults.extend(refusals.into_iter().map(Error::from));
            } else if let Err(failure) = outcome {
                // What an earlier statement failed to make is missing for that reason alone.
                let is_consequence = !faults.is_empty() && failure.is_about_something_missing();
                if !is_consequence {
                    faults.push(failure);
                }
            }
        }
        faults
    }

    /// What the scripts that were checked would write: an action and a target on each row.
    pub fn planned_writes(&mut self) -> Result<Rows> {
        let mut rows = vec![];
        if let Some(rehearsal) = self.state.environment.rehearsal() {
            for write in &rehearsal.writes {
                rows.push([write.action.words().to_owned(), write.target.clone()]);
            }
        }
        self.outside_statement(|queries| queries.text_listing(["action", "target"], rows))
    }

    /// Has the monitor keep the report of every statement, and not only the last.
    pub fn keep_reports(&mut self) {
        self.keeps_reports = true;
    }

    /// Before each statement, tells the program the memory limit, which its allocator must help to
    /// keep.
    pub fn on_memory_limit(&mut self, tell: fn(usize)) {
        self.on_memory_limit = Some(tell);
    }

    /// A handle with which any thread can watch the statements' counters.
    pub fn monitor(&self) -> Monitor {
        self.state.environment.monitor.clone()
    }

    /// A handle with which any thread can stop the running statement.
    pub fn interrupt(&self) -> Interrupt {
        self.state.environment.interrupt.clone()
    }

    /// Runs a script up to its first error, and hands each result to `each`.
    pub fn run(&mut self, script: &str, mut each: impl FnMut(Rows) -> Result<()>) -> Result<()> {
        let statements: Vec<Unparsed> = Script::new(script, self.dialect())?.collect();
        // What is known to be unsupported stops a script before it has done half its work.
        for statement in &statements {
            if let Some(refusal) = statement.refusals(self.dialect()).into_iter().next() {
                return Err(refusal.into());
            }
        }
        for statement in statements {
            self.state.environment.interrupt.check()?;
            if let Some(rows) = self.run_statement(statement)? {
                each(rows)?;
            }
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
        let query = select_all_from(name);
        self.outside_statement(|queries| Ok(queries.bind(&query)?.output))
    }

    /// Does work that is no statement of a script, and has no report.
    fn outside_statement<T: Send>(
        &mut self,
        work: impl FnOnce(Queries) -> Result<T> + Send,
    ) -> Result<T> {
        let pool = self.pool()?;
        pool.install(|| {
            self.state
                .with_writer("", &pool, |writer| work(writer.queries))
        })
    }

    /// The threads for the next statement: as many as the settings and the memory limit allow.
    fn pool(&mut self) -> Result<Arc<ThreadPool>> {
        let settings = &self.state.environment.settings;
        if let Some(tell) = self.on_memory_limit {
            tell(settings.memory_limit);
        }
        let tasks = Budget::new(settings, Arc::default()).sizes.tasks;
        if let Some(pool) = &self.pool
            && pool.current_num_threads() == tasks
        {
            return Ok(pool.clone());
        }
        let pool = Arc::new(thread_pool(tasks)?);
        self.pool = Some(pool.clone());
        Ok(pool)
    }

    /// Runs a statement on the pool, whose threads have stacks deep enough for any query.
    fn run_statement(&mut self, statement: Unparsed) -> Result<Option<Rows>> {
        let pool = self.pool()?;
        let span = statement.span();
        let monitor = self.monitor();
        monitor.begin(self.keeps_reports);
        let state = &mut self.state;
        let run = || {
            let (statement, sql) =
                statement.parse(&state.variables, &state.environment.language)?;
            monitor.update(|report| report.sql.clone_from(&sql));
            state.run(&statement, &sql, &pool)
        };
        let outcome = caught(|| pool.install(run));
        monitor.update(|report| end_report(report, outcome.as_ref().err()));
        outcome.map_err(|error| error.in_statement(span))
    }
}

fn end_report(report: &mut StatementReport, error: Option<&Error>) {
    if let Some(began) = report.began {
        report.microseconds = began.elapsed().as_micros() as usize;
    }
    if let Some(error) = error {
        report.error = Some(error.to_string());
        report.outcome = Outcome::Failed;
    } else if report.outcome == Outcome::Running {
        report.outcome = Outcome::Done;
    }
}
