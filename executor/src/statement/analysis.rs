//! The text of `EXPLAIN ANALYZE`: the lines of the plan, with what each phase counted beside them.

use std::sync::Arc;

use mrsql_base::locked;
use mrsql_base::report::{StageCounters, size};
use mrsql_planner::Job;

/// A longer step pushes its own figures to the right, and not those of every line.
const WIDEST_STEP: usize = 70;
/// The indent and the name of the phase, before a step.
const GUTTER: usize = 11;

pub fn analysis(job: &Job, stages: &[Arc<StageCounters>]) -> String {
    let steps = stages.iter().flat_map(|stage| &stage.plan);
    let widest = steps.map(|(_, step)| step.chars().count()).max();
    let width = widest.unwrap_or(0).min(WIDEST_STEP);
    let mut lines = vec![];
    for (id, stage) in stages.iter().enumerate() {
        let seconds = stage.microseconds.get() as f64 / 1e6;
        let heading = job.heading(id);
        lines.push(format!("{heading:0$} {seconds:>12.3} s", GUTTER + width));
        for steps in stage.plan.chunk_by(|a, b| a.0 == b.0) {
            lines.extend(phase_lines(stage, steps, width));
        }
    }
    let plan = job.to_string();
    let result_line = plan.lines().last().unwrap_or_default();
    lines.push(result_line.to_owned());
    lines.join("\n")
}

/// A phase's name is on its first line, and its figures are on its last.
fn phase_lines(stage: &StageCounters, steps: &[(&str, String)], width: usize) -> Vec<String> {
    let mut lines = vec![];
    for (index, (phase, step)) in steps.iter().enumerate() {
        let name = if index == 0 { phase } else { "" };
        let mut line = format!("  {name:9}{step:width$}");
        if index + 1 == steps.len() {
            let Figures { rows, notes } = figures(stage, phase);
            line += &format!(" {rows:>12} rows  {}", notes.join(", "));
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// The rows after a phase, and what else there is to say of it.
struct Figures {
    rows: usize,
    notes: Vec<String>,
}

fn figures(stage: &StageCounters, phase: &str) -> Figures {
    match phase {
        "map" => map_figures(stage),
        "combine" => {
            let rows = stage.combine_output_rows.get();
            let reduction = stage.map_output_rows.get().max(1) as f64 / rows.max(1) as f64;
            let notes = vec![format!("{reduction:.1}x fewer")];
            Figures { rows, notes }
        }
        "reduce" => Figures {
            rows: stage.reduce_output_rows.get(),
            notes: vec![],
        },
        _ => shuffle_figures(stage),
    }
}

fn map_figures(stage: &StageCounters) -> Figures {
    let bytes = size(stage.map_input_bytes.get());
    let mut notes = vec![format!(
        "{} rows and {bytes} in",
        stage.map_input_rows.get()
    )];
    let faults = [
        (stage.lines_rejected.get(), "rejected"),
        (stage.lines_ragged.get(), "ragged"),
        (stage.fields_unreadable.get(), "unreadable fields"),
    ];
    for (count, what) in faults {
        if count > 0 {
            notes.push(format!("{count} {what}"));
        }
    }
    let rows = stage.map_output_rows.get();
    Figures { rows, notes }
}

fn shuffle_figures(stage: &StageCounters) -> Figures {
    let mut notes = vec![size(stage.shuffle_bytes.get())];
    if stage.spill_bytes.get() > 0 {
        notes.push(format!("{} spilled", size(stage.spill_bytes.get())));
    }
    let partitions = locked(&stage.partition_rows);
    if partitions.len() > 1 {
        let total: usize = partitions.iter().sum();
        let percent = 100 * largest(&partitions) / total.max(1);
        let count = partitions.len();
        let bars = histogram(&partitions);
        notes.push(format!("{count} partitions {bars} largest {percent}%"));
    }
    if let Some(key) = &*locked(&stage.heavy_key) {
        notes.push(format!("heavy key {key}"));
    }
    let rows = stage.shuffle_rows.get();
    Figures { rows, notes }
}

/// The sizes of the partitions as bars. Where one bar stands for several, it shows the largest.
fn histogram(partition_rows: &[usize]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const MOST_BARS: usize = 16;
    let tallest = largest(partition_rows).max(1);
    let per_bar = partition_rows.len().div_ceil(MOST_BARS);
    let bar = |rows: &[usize]| BARS[largest(rows) * (BARS.len() - 1) / tallest];
    partition_rows.chunks(per_bar).map(bar).collect()
}

fn largest(counts: &[usize]) -> usize {
    counts.iter().copied().max().unwrap_or(0)
}
