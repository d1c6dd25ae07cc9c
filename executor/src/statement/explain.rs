//! `EXPLAIN`, which prints a job, and `EXPLAIN ANALYZE`, which runs it and adds what was counted.
//!
//! Of a statement that writes, only the query is run, so that `EXPLAIN` never changes anything.

use std::sync::Arc;

use mrsql_base::report::StageCounters;
use mrsql_base::{Error, Result};
use mrsql_engine::run;
use mrsql_planner::syntax::Statement;
use mrsql_planner::{Column, Job, Query};
use serde_json::json;

use super::analysis::analysis;
use super::insert::bind_insert;
use crate::queries::Queries;
use crate::rows::Rows;
use crate::runner::Work;
use crate::table::Namespace;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Plan,
    /// The plan, with what a run of it counted.
    Measured,
}

#[derive(Clone, Copy)]
pub enum Style {
    Text,
    Json,
}

pub fn explain(
    queries: Queries,
    namespace: &Namespace,
    statement: &Statement,
    detail: Detail,
    style: Style,
) -> Result<Rows> {
    let detail = if queries.is_checking() {
        Detail::Plan
    } else {
        detail
    };
    let text = queries.execution.attempts(|| {
        let query = query_of(queries, namespace, statement)?;
        let runner = queries.runner();
        queries.with_job(&*runner, query, |work: &Work| {
            let stages = match detail {
                Detail::Plan => run::counters(work.job),
                Detail::Measured => {
                    runner.collect(work)?;
                    work.context.monitor.latest().unwrap_or_default().stages
                }
            };
            let stages = &stages[work.job.shown_stages()];
            Ok(match (style, detail) {
                (Style::Json, _) => as_json(work.job, stages, detail),
                (Style::Text, Detail::Plan) => work.job.to_string(),
                (Style::Text, Detail::Measured) => analysis(work.job, stages),
            })
        })
    })?;
    let lines = text.lines().map(|line| [line.to_owned()]);
    Ok(queries.text_listing(["plan"], lines)?.into_report())
}

fn query_of(queries: Queries, namespace: &Namespace, statement: &Statement) -> Result<Query> {
    match statement {
        Statement::Query(query)
        | Statement::Copy { query, .. }
        | Statement::Assert { query, .. } => queries.bind(query),
        Statement::CreateTable(table) if let Some(query) = &table.query => queries.bind(query),
        Statement::Insert(insert) => {
            let entry = namespace.require(&insert.table)?;
            bind_insert(queries, insert, &entry.definition)
        }
        _ => Err(Error::sql("only a statement with a query has a plan")),
    }
}

fn as_json(job: &Job, stages: &[Arc<StageCounters>], detail: Detail) -> String {
    let describe = |stage: &Arc<StageCounters>| match detail {
        Detail::Plan => json!({ "plan": stage.plan, "needs": stage.needs }),
        Detail::Measured => json!(stage),
    };
    let stages: Vec<_> = stages.iter().map(describe).collect();
    let result: Vec<&str> = job.result_columns().iter().map(Column::name).collect();
    format!("{:#}", json!({ "stages": stages, "result": result }))
}
