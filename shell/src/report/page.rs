//! A report as HTML: a section for each statement, with its stages' plans, counters and drawings.

use mrsql_executor::report::{Reject, StageCounters, StatementReport, size};

use super::drawings::{partition_sizes, seconds, stage_graph, timeline};

/// The page runs no script and loads nothing, whatever text is in it.
const HEAD: &str = r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>mrsql report</title>"#;

const STYLE: &str = "
:root { color-scheme: light dark; --line: #8884; --soft: #8881; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em; }
section { border-top: 1px solid var(--line); margin-top: 2em; }
pre { background: var(--soft); padding: .7em; overflow: auto; white-space: pre-wrap; margin: .5em 0; }
h2 small, h3 small, th, .note { color: #888; font-weight: normal; }
h3 { margin-bottom: 0; }
table { border-collapse: collapse; }
th, td { padding: .1em 1.2em .1em 0; text-align: left; vertical-align: top; }
svg { display: block; max-width: 100%; margin: .5em 0; }
svg text { fill: currentColor; font-size: 13px; }
svg path { stroke: #888; fill: none; }
.Failed { color: #d33; }
";

pub fn page(statements: &[StatementReport]) -> String {
    let microseconds = statements.iter().map(|statement| statement.microseconds);
    let time = seconds(microseconds.sum());
    let summary = note(&format!("Statements: {}. Time: {time}.", statements.len()));
    let mut html = format!("{HEAD}<style>{STYLE}</style>\n<h1>mrsql report</h1>{summary}");
    for (index, statement) in statements.iter().enumerate() {
        html += &statement_section(index + 1, statement);
    }
    html + "</html>\n"
}

/// Text that stays text in HTML.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn note(text: &str) -> String {
    format!("<p class=\"note\">{}</p>\n", escaped(text))
}

fn statement_section(number: usize, statement: &StatementReport) -> String {
    let outcome = statement.outcome;
    let time = seconds(statement.microseconds);
    let mut html = format!(
        "<section><h2>Statement {number} <small class=\"{outcome:?}\">{outcome:?} in {time}</small></h2>"
    );
    html += &format!("<pre>{}</pre>\n", escaped(&statement.sql));
    if let Some(error) = &statement.error {
        html += &format!("<p class=\"Failed\">{}</p>\n", escaped(error));
    }
    for output in &statement.outputs {
        html += &note(&format!("Wrote {output}"));
    }
    if !statement.stages.is_empty() {
        html += &stage_graph(&statement.stages);
        html += &timeline(&statement.stages, statement.microseconds);
    }
    for (index, stage) in statement.stages.iter().enumerate() {
        html += &stage_section(index, stage);
    }
    if !statement.rejects.is_empty() {
        html += &rejects_table(&statement.rejects);
    }
    html + "</section>\n"
}

fn rejects_table(rejects: &[Reject]) -> String {
    let mut html =
        "<h3>First rejects</h3><table><tr><th>file<th>line<th>reason<th>text\n".to_owned();
    for reject in rejects {
        html += &format!(
            "<tr><td>{}<td>{}<td>{}<td><code>{}</code>\n",
            escaped(&reject.file),
            reject.line,
            escaped(&reject.reason),
            escaped(&reject.raw)
        );
    }
    html + "</table>"
}

fn stage_section(index: usize, stage: &StageCounters) -> String {
    let mut plan = String::new();
    for (phase, step) in &stage.plan {
        plan += &format!("{phase:9}{}\n", escaped(step));
    }
    if plan.is_empty() {
        plan += "result";
    }
    let time = seconds(stage.microseconds.get());
    let heading = format!("<h3>Stage {} <small>{time}</small></h3>", index + 1);
    format!("{heading}<pre>{plan}</pre>") + &counters_table(stage) + &partitions(index, stage)
}

/// Every counter that is not zero, under the name that it has in the JSON report.
fn counters_table(stage: &StageCounters) -> String {
    let mut names = String::new();
    let mut values = String::new();
    let json = serde_json::json!(stage);
    for (name, value) in json.as_object().into_iter().flatten() {
        let shown = match value.as_u64() {
            None | Some(0) => continue,
            Some(_) if name == "microseconds" => continue,
            Some(bytes) if name.ends_with("bytes") => size(bytes as usize),
            Some(count) => count.to_string(),
        };
        names += &format!("<th>{}", name.replace('_', " "));
        values += &format!("<td>{shown}");
    }
    format!("<table><tr>{names}<tr>{values}</table>\n")
}

fn partitions(index: usize, stage: &StageCounters) -> String {
    let (Ok(rows), Ok(heavy_key)) = (stage.partition_rows.lock(), stage.heavy_key.lock()) else {
        return String::new();
    };
    let largest = rows.iter().copied().max().unwrap_or(0);
    if rows.len() < 2 || largest == 0 {
        return String::new();
    }
    let mut summary = format!("{} partitions, the largest with {largest} rows", rows.len());
    if let Some(key) = &*heavy_key {
        summary += &format!("; heavy key {key}");
    }
    partition_sizes(index, &rows, largest) + &note(&summary)
}
