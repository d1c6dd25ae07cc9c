//! `--report`: what a run counted, as JSON or as one page that needs nothing else.

use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;

use mrsql_executor::report::{StageCounters, StatementReport, size};
use mrsql_executor::{Error, OutputFile, Result};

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
const COLOURS: [&str; 6] = [
    "#4c78a8", "#f58518", "#54a24b", "#b279a2", "#e45756", "#72b7b2",
];
const WIDTH: f64 = 960.0;

/// A report's file. It is opened before the run, so that a bad path stops the run before it writes anything.
pub struct Report<'a> {
    path: &'a Path,
    file: OutputFile,
}

pub fn is_same_file(one: impl AsRef<Path>, other: impl AsRef<Path>) -> bool {
    one.as_ref().canonicalize().is_ok_and(|one| {
        other
            .as_ref()
            .canonicalize()
            .is_ok_and(|other| one == other)
    })
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

pub fn report_file(path: &str) -> std::result::Result<std::path::PathBuf, &'static str> {
    let is_known = matches!(extension(Path::new(path)).as_str(), "json" | "html" | "htm")
        || path.starts_with("/dev/");
    if is_known {
        Ok(path.into())
    } else {
        Err("its name must end with .json or .html")
    }
}

impl Report<'_> {
    pub fn open(path: &Path) -> Result<Report<'_>> {
        Ok(Report {
            path,
            file: OutputFile::new(path)?,
        })
    }

    pub fn write(mut self, statements: &[StatementReport]) -> Result<()> {
        if statements
            .iter()
            .flat_map(|statement| &statement.inputs)
            .any(|input| is_same_file(self.path, input))
        {
            return Err(Error::io(self.path)(std::io::Error::other(
                "the report would overwrite this file, which the run reads",
            )));
        }
        let text = match extension(self.path).starts_with("htm") {
            true => page(statements),
            false => format!(
                "{:#}\n",
                serde_json::json!({ "version": 1, "statements": statements })
            ),
        };
        self.file
            .write_all(text.as_bytes())
            .map_err(Error::io(self.path))?;
        self.file.publish()
    }
}

fn text(plain: &str) -> String {
    plain
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn seconds(microseconds: usize) -> String {
    format!("{:.3} s", microseconds as f64 / 1e6)
}

fn page(statements: &[StatementReport]) -> String {
    let sections: String = statements
        .iter()
        .enumerate()
        .map(|(at, statement)| section(at + 1, statement))
        .collect();
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>mrsql report</title><style>{STYLE}</style>\n<h1>mrsql report</h1><p class=\"note\">Statements: {}. Time: {}.</p>\n{sections}</html>\n",
        statements.len(),
        seconds(
            statements
                .iter()
                .map(|statement| statement.microseconds)
                .sum()
        ),
    )
}

fn section(number: usize, statement: &StatementReport) -> String {
    let StatementReport {
        sql,
        outcome,
        microseconds,
        ..
    } = statement;
    let mut out = format!(
        "<section><h2>Statement {number} <small class=\"{outcome:?}\">{outcome:?} in {}</small></h2><pre>{}</pre>\n",
        seconds(*microseconds),
        text(sql)
    );
    out.extend(
        statement
            .error
            .iter()
            .map(|error| format!("<p class=\"Failed\">{}</p>\n", text(error))),
    );
    out.extend(
        statement
            .outputs
            .iter()
            .map(|output| format!("<p class=\"note\">Wrote {}</p>\n", text(output))),
    );
    let stages: Vec<&StageCounters> = statement.stages.iter().map(AsRef::as_ref).collect();
    if !stages.is_empty() {
        out += &(graph(&stages) + &timeline(&stages, *microseconds));
    }
    out.extend(
        stages
            .iter()
            .enumerate()
            .map(|(at, stage)| details(at, stage)),
    );
    if !statement.rejects.is_empty() {
        out += "<h3>First rejects</h3><table><tr><th>file<th>line<th>reason<th>text\n";
        for reject in &statement.rejects {
            let _ = writeln!(
                out,
                "<tr><td>{}<td>{}<td>{}<td><code>{}</code>",
                text(&reject.file),
                reject.line,
                text(&reject.reason),
                text(&reject.raw)
            );
        }
        out += "</table>";
    }
    out + "</section>\n"
}

fn svg(width: f64, height: f64, label: &str, shapes: &str) -> String {
    format!(
        "<svg role=\"img\" aria-label=\"{label}\" width=\"{width}\" viewBox=\"0 0 {width} {height}\">{shapes}</svg>\n"
    )
}

/// Each stage stands one column to the right of the last stage that it needs.
fn graph(stages: &[&StageCounters]) -> String {
    let (mut places, mut shapes): (Vec<(f64, f64)>, _) = (vec![], String::new());
    for (at, stage) in stages.iter().enumerate() {
        let x = stage
            .needs
            .iter()
            .map(|need| places[need - 1].0 + 150.0)
            .fold(0.0, f64::max);
        let y = 44.0 * places.iter().filter(|place| place.0 == x).count() as f64;
        for (from_x, from_y) in stage.needs.iter().map(|need| places[need - 1]) {
            let _ = write!(
                shapes,
                "<path d=\"M{} {} C{x} {1} {0} {2} {x} {2}\"/>",
                from_x + 110.0,
                from_y + 16.0,
                y + 16.0
            );
        }
        let colour = COLOURS[at % COLOURS.len()];
        let _ = write!(
            shapes,
            "<rect x=\"{x}\" y=\"{y}\" width=\"110\" height=\"32\" rx=\"6\" fill=\"{colour}\" fill-opacity=\".5\"/>"
        );
        let _ = write!(
            shapes,
            "<text x=\"{}\" y=\"{}\" text-anchor=\"middle\">Stage {}</text>",
            x + 55.0,
            y + 21.0,
            at + 1
        );
        places.push((x, y));
    }
    let (width, height) = places
        .iter()
        .fold((0.0_f64, 0.0_f64), |(width, height), (x, y)| {
            (width.max(x + 110.0), height.max(y + 32.0))
        });
    svg(width, height, "stages", &shapes)
}

fn timeline(stages: &[&StageCounters], microseconds: usize) -> String {
    const LABELS: f64 = 70.0;
    let (scale, mut shapes, mut threads) = (
        (WIDTH - LABELS) / microseconds.max(1) as f64,
        String::new(),
        0,
    );
    for (at, stage) in stages.iter().enumerate() {
        for split in stage.splits.lock().iter().flat_map(|splits| splits.iter()) {
            let (x, y, width) = (
                LABELS + split.start as f64 * scale,
                20 * split.thread,
                ((split.end - split.start) as f64 * scale - 0.5).max(0.5),
            );
            let title = format!(
                "<title>stage {}, {}</title>",
                at + 1,
                seconds(split.end - split.start)
            );
            let _ = write!(
                shapes,
                "<rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"16\" fill=\"{}\">{title}</rect>",
                COLOURS[at % COLOURS.len()]
            );
            threads = threads.max(split.thread + 1);
        }
    }
    shapes.extend((0..threads).map(|thread| {
        format!(
            "<text y=\"{}\">thread {}</text>",
            20 * thread + 13,
            thread + 1
        )
    }));
    let _ = write!(
        shapes,
        "<text x=\"{WIDTH}\" y=\"{}\" text-anchor=\"end\">{}</text>",
        20 * threads + 13,
        seconds(microseconds)
    );
    svg(
        WIDTH,
        20.0 * (threads + 1) as f64,
        "tasks by thread",
        &shapes,
    )
}

fn details(at: usize, stage: &StageCounters) -> String {
    let lines: String = stage
        .plan
        .iter()
        .map(|(phase, line)| format!("{phase:9}{}\n", text(line)))
        .collect();
    let plan = if lines.is_empty() { "result" } else { &lines };
    let mut out = format!(
        "<h3>Stage {} <small>{}</small></h3><pre>{plan}</pre>",
        at + 1,
        seconds(stage.microseconds.get())
    );
    let all = serde_json::json!(stage);
    let counters = all
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((name, value.as_u64().filter(|count| *count > 0)?)));
    let (mut names, mut values) = (String::new(), String::new());
    for (name, count) in counters.filter(|(name, _)| *name != "microseconds") {
        let _ = write!(names, "<th>{}", name.replace('_', " "));
        let _ = write!(
            values,
            "<td>{}",
            if name.ends_with("bytes") {
                size(count as usize)
            } else {
                count.to_string()
            }
        );
    }
    let _ = writeln!(out, "<table><tr>{names}<tr>{values}</table>");
    let partitions = stage
        .partition_rows
        .lock()
        .map(|rows| rows.clone())
        .unwrap_or_default();
    if let (Some(most @ 1..), true) = (partitions.iter().copied().max(), partitions.len() > 1) {
        let step = (WIDTH / partitions.len() as f64).min(24.0);
        let bar = |(place, rows): (usize, &usize)| {
            let (x, height, colour) = (
                step * place as f64,
                40.0 * *rows as f64 / most as f64,
                COLOURS[at % COLOURS.len()],
            );
            format!(
                "<rect x=\"{x:.2}\" y=\"{:.1}\" width=\"{:.2}\" height=\"{height:.1}\" fill=\"{colour}\"><title>{rows} rows</title></rect>",
                40.0 - height,
                0.9 * step
            )
        };
        out += &svg(
            WIDTH,
            40.0,
            "rows in each partition",
            &partitions.iter().enumerate().map(bar).collect::<String>(),
        );
        let heavy = all["heavy_key"]
            .as_str()
            .map(|key| format!("; heavy key {}", text(key)))
            .unwrap_or_default();
        let _ = writeln!(
            out,
            "<p class=\"note\">{} partitions, the largest with {most} rows{heavy}</p>",
            partitions.len()
        );
    }
    out
}
