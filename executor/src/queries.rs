//! Binds, compiles and runs the queries of one statement.
//!
//! Most statements have one query, the user's. Some add queries of their own, as to check a
//! constraint. Those reach stored rows by a temporary name: see [`Queries::name_rows`].

use std::sync::Arc;

use mrsql_base::error::Stop;
use mrsql_base::report::Monitor;
use mrsql_base::{Context, Error, Result};
use mrsql_engine::shuffle::Partition;
use mrsql_formats::options::Options;
use mrsql_formats::read::StoredRows;
use mrsql_planner::names::quoted;
use mrsql_planner::plan::Node;
use mrsql_planner::syntax::{Language, ast, parse_query};
use mrsql_planner::{self as planner, Catalog, Column, Expr, Query, Tuning, Type, Value};

use crate::execution::Execution;
use crate::rows::Rows;
use crate::runner::{DryRunner, LocalRunner, Runner, Work};

/// A statement's way to the planner and the runner.
#[derive(Clone, Copy)]
pub struct Queries<'a> {
    pub execution: &'a Execution<'a>,
    pub catalog: &'a dyn Catalog,
}

impl<'a> Queries<'a> {
    /// The language of the script.
    pub fn language(&self) -> &'a Language {
        &self.execution.environment.language
    }

    /// The same, for text that names each table in full, whichever Hive database is in use.
    pub fn language_of_full_names(&self) -> Language {
        Language {
            database: None,
            ..self.language().clone()
        }
    }

    pub fn is_checking(&self) -> bool {
        self.execution.environment.is_checking()
    }

    pub fn bind(&self, query: &ast::Query) -> Result<Query> {
        Ok(planner::bind(query, self.language(), self.catalog)?)
    }

    /// Binds text that is not in the script, so that an error cannot point at a place there.
    pub fn bind_text(&self, sql: &str, language: &Language) -> Result<Query> {
        let bound =
            parse_query(sql).and_then(|query| planner::bind(&query, language, self.catalog));
        Ok(bound.map_err(planner::Error::unplaced)?)
    }

    /// The value of an expression that uses no column, as a literal.
    pub fn constant(&self, expr: &ast::Expr) -> Result<Expr> {
        Ok(planner::bind_constant(expr, self.language(), self.catalog)?)
    }

    /// Evaluates options. Their values mean the same in every dialect.
    pub fn options<'o>(
        &self,
        written: impl IntoIterator<Item = (&'o str, &'o ast::Expr)>,
    ) -> Result<Options> {
        let mut options = vec![];
        for (name, value) in written {
            let value = planner::bind_constant(value, &Language::PLAIN, self.catalog)?;
            options.push((name.to_lowercase(), value));
        }
        Ok(Options::new(options))
    }

    /// Binds and runs a query of the script, with as many attempts as it takes.
    pub fn run(&self, query: &ast::Query) -> Result<Rows> {
        self.execution
            .attempts(|| self.result_of(self.bind(query)?))
    }

    /// Binds and runs a query that mrsql wrote, with as many attempts as it takes.
    pub fn run_text(&self, sql: &str, language: &Language) -> Result<Rows> {
        self.execution
            .attempts(|| self.collect(self.bind_text(sql, language)?))
    }

    /// Runs the user's query. Under `--check` it is only compiled, and gives no rows.
    pub fn result_of(&self, query: Query) -> Result<Rows> {
        self.collect_with(&*self.runner_of_result(), query)
    }

    /// Runs a query, also under `--check`: binding may need its answer.
    pub fn collect(&self, query: Query) -> Result<Rows> {
        self.collect_with(&*self.runner(), query)
    }

    /// Runs a query without a trace in the statement's report.
    pub fn collect_unreported(&self, query: Query) -> Result<Rows> {
        let columns = query.output.clone();
        let runner = self.runner();
        let stored = self.with_job(&*runner, query, |work| unreported(&*runner, work))?;
        Ok(self.rows(columns, stored))
    }

    fn collect_with(&self, runner: &dyn Runner, query: Query) -> Result<Rows> {
        self.note_programs(&query);
        let columns = query.output.clone();
        let stored = self.with_job(runner, query, |work| runner.collect(work))?;
        self.execution.has_scanned.set(true);
        Ok(self.rows(columns, stored))
    }

    /// A program of `TRANSFORM` may give other rows each time.
    pub fn note_programs(&self, query: &Query) {
        self.execution.dependencies().varies |= query.runs_programs();
    }

    /// The runner for the tables that are open.
    pub fn runner(&self) -> Box<dyn Runner + 'a> {
        self.execution.runner_for(&self.execution.sources())
    }

    /// The runner for the user's own query.
    pub fn runner_of_result(&self) -> Box<dyn Runner + 'a> {
        if self.is_checking() {
            Box::new(DryRunner)
        } else {
            self.runner()
        }
    }

    /// Compiles a query and hands `run` its job.
    ///
    /// A join broadcasts a side that is estimated to be small. If that side proves too big, the
    /// query is compiled again with that join shuffled, and `run` is called once more.
    pub fn with_job<T>(
        &self,
        runner: &dyn Runner,
        query: Query,
        mut run: impl FnMut(&Work) -> Result<T>,
    ) -> Result<T> {
        let context = Context {
            open_ended: query.open_ended,
            is_distributed: runner.is_distributed(),
            ..self.execution.context()
        };
        let mut tuning = runner.tune(context.settings, local_tuning(&context))?;
        loop {
            let job = planner::compile(query.clone(), self.catalog, &tuning);
            if context.settings.reducers == Some(0) && job.needs_reducers() {
                let problem = "this query needs a shuffle, and reducers = 0 allows only map tasks";
                return Err(Error::sql(problem).with_hint("SET reducers = auto"));
            }
            let outcome = run(&Work {
                job: &job,
                sources: &self.execution.sources(),
                context: &context,
            });
            let stop = outcome.as_ref().err().and_then(Error::stop);
            let Some(Stop::TooBigToBroadcast { join }) = stop else {
                return outcome;
            };
            let is_news = tuning.shuffled_joins.insert(join);
            if !is_news {
                return outcome;
            }
        }
    }

    /// Literal rows as a result.
    pub fn listing(&self, columns: Vec<Column>, rows: Vec<Vec<Value>>) -> Result<Rows> {
        let query = literal_rows(columns.clone(), rows);
        let work = Work {
            job: &planner::compile(query, self.catalog, &Tuning::default()),
            sources: &[],
            context: &self.execution.context(),
        };
        Ok(self.rows(columns, unreported(&LocalRunner, &work)?))
    }

    /// Literal rows of text as a result.
    pub fn text_listing<const N: usize>(
        &self,
        names: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Result<Rows> {
        let columns = names.map(|name| Column::new(name, Type::Text));
        let rows = rows.into_iter().map(|row| row.map(Value::Text).to_vec());
        self.listing(columns.to_vec(), rows.collect())
    }

    /// Makes stored rows a table for the rest of the statement, and gives its name as SQL.
    pub fn name_rows(&self, rows: &Rows, columns: &[Column]) -> Result<String> {
        let name = format!("stored rows {}", self.execution.table_count());
        self.execution.open(&name, &name, || {
            Ok(Arc::new(StoredRows::new(columns, rows.stored())))
        })?;
        Ok(quoted(&name))
    }

    /// A query whose every column is replaced by an expression, and keeps its name. The expressions
    /// are SQL, in which the old columns are `c0`, `c1` and so on.
    pub fn map_columns(&self, mut query: Query, select_list: &[String]) -> Result<Query> {
        // The expressions are bound over a table without rows, whose place the query then takes.
        let columns = numbered(&query.output);
        let stand_in = self.name_rows(&self.listing(columns.clone(), vec![])?, &columns)?;
        let sql = format!("SELECT {} FROM {stand_in}", select_list.join(", "));
        let mapped = self.bind_text(&sql, &Language::PLAIN)?;
        query.plan = mapped.plan.transform_up(&mut |plan| {
            let Node::Read { columns, .. } = &plan.node else {
                return plan;
            };
            let old_value = |(position, read): &(usize, Column)| {
                (read.clone(), Expr::from(&query.output[*position]))
            };
            query
                .plan
                .clone()
                .compute(columns.iter().map(old_value).collect())
        });
        for (old, new) in query.output.iter_mut().zip(&mapped.output) {
            *old = new.shown_as(old.name());
        }
        Ok(query)
    }

    fn rows(&self, columns: Vec<Column>, stored: Partition) -> Rows {
        let pool = self.execution.pool.clone();
        Rows::new(columns, stored, self.execution.clock, pool)
    }
}

/// Columns of the same types, named `c0`, `c1` and so on. A query's own names may repeat.
pub fn numbered(columns: &[Column]) -> Vec<Column> {
    let renamed = |(position, column): (usize, &Column)| {
        Column::new(format!("c{position}"), column.ty().clone())
    };
    columns.iter().enumerate().map(renamed).collect()
}

/// A query that gives these rows.
pub fn literal_rows(columns: Vec<Column>, rows: Vec<Vec<Value>>) -> Query {
    Query {
        output: columns.clone(),
        plan: Node::Values { columns, rows }.into(),
        shared: vec![],
        open_ended: false,
    }
}

/// Runs a job with a monitor that nobody looks at.
fn unreported(runner: &dyn Runner, work: &Work) -> Result<Partition> {
    let context = Context {
        monitor: &Monitor::default(),
        ..*work.context
    };
    runner.collect(&Work {
        context: &context,
        ..*work
    })
}

/// The sizes of a plan that runs on this machine.
fn local_tuning(context: &Context) -> Tuning {
    let settings = context.settings;
    let sizes = context.sizes();
    Tuning {
        rewrites: settings.rewrites,
        combiner: settings.combiner,
        reducers: settings.reducers,
        threads: sizes.tasks,
        partition_bytes: sizes.partition_bytes,
        // An estimate may be low by half before the join must be planned again.
        broadcast_bytes: sizes.largest_broadcast / 2,
        shuffled_joins: Default::default(),
    }
}
