//! `EXPLAIN`, which prints a job, and `EXPLAIN ANALYZE`, which runs it and adds what was counted.

use std::fmt::Write;

use mrsql_base::report::{StageCounters, size};
use mrsql_base::{Error, Result, locked};
use mrsql_engine::run;
use mrsql_planner::syntax::Statement;
use mrsql_planner::{Job, Query};

use super::Rows;
use super::execution::Execution;
use super::statements::Effect;
use crate::job_context::JobContext;

impl Execution<'_> {
    fn query_of(&self, statement: &Statement) -> Result<Query> {
        match statement {
            Statement::Query(query)
            | Statement::Copy { query, .. }
            | Statement::Assert { query, .. } => self.bind(query),
            Statement::CreateTable(table) if let Some(query) = &table.query => self.bind(query),
            Statement::Insert(insert) => {
                self.bind_insert(insert, &self.table_named(&insert.table)?)
            }
            _ => Err(Error::sql("only a statement with a query has a plan")),
        }
    }

    /// A statement that writes is analysed by running its query alone, so that `EXPLAIN` never changes anything.
    pub fn explain(&self, statement: &Statement, analyze: bool, json: bool) -> Result<Effect> {
        let analyze = analyze && self.state.rehearsal.is_none();
        let explain = |job: &Job, context: &JobContext| {
            let stages = if analyze {
                context
                    .collect(job)
                    .map(|_| context.task.monitor.latest().unwrap_or_default().stages)?
            } else {
                run::counters(job)
            };
            let shown = &stages[job.shown_stages()];
            Ok(match (json, analyze) {
                (true, _) => {
                    let result: Vec<&str> = job
                        .result_columns()
                        .iter()
                        .map(|column| column.name())
                        .collect();
                    let stage = |stage: &StageCounters| {
                        if analyze {
                            serde_json::json!(stage)
                        } else {
                            serde_json::json!({ "plan": stage.plan, "needs": stage.needs })
                        }
                    };
                    format!(
                        "{:#}",
                        serde_json::json!({ "stages": shown.iter().map(|own| stage(own)).collect::<Vec<_>>(), "result": result })
                    )
                }
                (_, true) => analysis(job, shown.iter().map(AsRef::as_ref)),
                _ => job.to_string(),
            })
        };
        let text = self.attempts(|| self.with_job(self.query_of(statement)?, explain))?;
        let mut lines: Rows =
            self.text_listing(["plan"], text.lines().map(|line| [line.to_owned()]))?;
        lines.is_report = true;
        Ok(Effect::Result(lines))
    }
}

fn histogram(partitions: &[usize]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let tallest: Vec<usize> = partitions
        .chunks(partitions.len().div_ceil(16))
        .map(|some| some.iter().copied().max().unwrap_or(0))
        .collect();
    let most = tallest.iter().copied().max().unwrap_or(0).max(1);
    tallest.iter().map(|rows| BARS[rows * 7 / most]).collect()
}

/// The rows after a phase, and what else there is to say of it.
fn measures(stage: &StageCounters, phase: &str) -> (usize, String) {
    let partitions = locked(&stage.partition_rows);
    let mut notes = vec![];
    let rows = match phase {
        "map" => {
            notes.push(format!(
                "{} rows and {} in",
                stage.map_input_rows.get(),
                size(stage.map_input_bytes.get())
            ));
            let faults = [
                (&stage.lines_rejected, "rejected"),
                (&stage.lines_ragged, "ragged"),
                (&stage.fields_unreadable, "unreadable fields"),
            ];
            notes.extend(
                faults
                    .iter()
                    .filter(|(count, _)| count.get() > 0)
                    .map(|(count, what)| format!("{} {what}", count.get())),
            );
            stage.map_output_rows.get()
        }
        "combine" => {
            notes.push(format!(
                "{:.1}x fewer",
                stage.map_output_rows.get().max(1) as f64
                    / stage.combine_output_rows.get().max(1) as f64
            ));
            stage.combine_output_rows.get()
        }
        "reduce" => stage.reduce_output_rows.get(),
        _ => {
            notes.push(size(stage.shuffle_bytes.get()));
            notes.extend(
                (stage.spill_bytes.get() > 0)
                    .then(|| format!("{} spilled", size(stage.spill_bytes.get()))),
            );
            if let [_, _, ..] = partitions.as_slice() {
                let share = 100 * partitions.iter().max().unwrap_or(&0)
                    / partitions.iter().sum::<usize>().max(1);
                notes.push(format!(
                    "{} partitions {} largest {share}%",
                    partitions.len(),
                    histogram(&partitions)
                ));
            }
            notes.extend(
                locked(&stage.heavy_key)
                    .as_ref()
                    .map(|key| format!("heavy key {key}")),
            );
            stage.shuffle_rows.get()
        }
    };
    (rows, notes.join(", "))
}

fn analysis<'a>(job: &Job, stages: impl Iterator<Item = &'a StageCounters> + Clone) -> String {
    const WIDEST: usize = 70;
    let width = stages
        .clone()
        .flat_map(|stage| &stage.plan)
        .map(|(_, text)| text.chars().count())
        .max()
        .unwrap_or(0)
        .min(WIDEST);
    let mut out = String::new();
    for (id, stage) in stages.enumerate() {
        let _ = writeln!(
            out,
            "{:1$} {2:>12.3} s",
            job.heading(id),
            width + 11,
            stage.microseconds.get() as f64 / 1e6
        );
        for lines in stage.plan.chunk_by(|a, b| a.0 == b.0) {
            for (at, (phase, text)) in lines.iter().enumerate() {
                let (rows, notes) = measures(stage, phase);
                let measured = if at + 1 == lines.len() {
                    format!("{rows:>12} rows  {notes}")
                } else {
                    String::new()
                };
                let _ = writeln!(
                    out,
                    "{}",
                    format!(
                        "  {:9}{text:width$} {measured}",
                        if at == 0 { phase } else { "" }
                    )
                    .trim_end()
                );
            }
        }
    }
    out + job.to_string().lines().last().unwrap_or_default()
}
