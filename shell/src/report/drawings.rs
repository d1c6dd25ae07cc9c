//! The report's drawings, as SVG. A stage has the same colour in all of them.

use std::sync::Arc;

use mrsql_executor::report::{SplitTime, StageCounters};

const COLOURS: [&str; 6] = [
    "#4c78a8", "#f58518", "#54a24b", "#b279a2", "#e45756", "#72b7b2",
];
const PAGE_WIDTH: f64 = 960.0;

const BOX_WIDTH: f64 = 110.0;
const BOX_HEIGHT: f64 = 32.0;
const COLUMN_STEP: f64 = BOX_WIDTH + 40.0;
const ROW_STEP: f64 = BOX_HEIGHT + 12.0;

/// The room for a thread's name, to the left of its lane.
const LANE_START: f64 = 70.0;
const LANE_HEIGHT: usize = 20;
/// How far below the top of a lane its text stands.
const BASELINE: usize = 13;

pub fn seconds(microseconds: usize) -> String {
    format!("{:.3} s", microseconds as f64 / 1e6)
}

fn colour_of(stage_index: usize) -> &'static str {
    COLOURS[stage_index % COLOURS.len()]
}

fn svg(width: f64, height: f64, label: &str, shapes: &str) -> String {
    let size = format!(r#"width="{width}" viewBox="0 0 {width} {height}""#);
    format!("<svg role=\"img\" aria-label=\"{label}\" {size}>{shapes}</svg>\n")
}

/// The top left corner of a stage's box.
#[derive(Clone, Copy)]
struct Corner {
    x: f64,
    y: f64,
}

/// Each stage stands one column to the right of the last stage that it needs.
pub fn stage_graph(stages: &[Arc<StageCounters>]) -> String {
    let mut corners: Vec<Corner> = vec![];
    let mut shapes = String::new();
    for (index, stage) in stages.iter().enumerate() {
        let inputs: Vec<Corner> = stage
            .needs
            .iter()
            .map(|number| corners[number - 1])
            .collect();
        let x = inputs
            .iter()
            .map(|input| input.x + COLUMN_STEP)
            .fold(0.0, f64::max);
        let boxes_above = corners.iter().filter(|other| other.x == x).count();
        let y = ROW_STEP * boxes_above as f64;
        let corner = Corner { x, y };
        for input in inputs {
            shapes += &edge(input, corner);
        }
        shapes += &stage_box(index, corner);
        corners.push(corner);
    }
    let right = corners.iter().map(|corner| corner.x).fold(0.0, f64::max);
    let bottom = corners.iter().map(|corner| corner.y).fold(0.0, f64::max);
    svg(right + BOX_WIDTH, bottom + BOX_HEIGHT, "stages", &shapes)
}

/// A curve from the right side of one box to the left side of another.
fn edge(from: Corner, to: Corner) -> String {
    let x1 = from.x + BOX_WIDTH;
    let y1 = from.y + BOX_HEIGHT / 2.0;
    let x2 = to.x;
    let y2 = to.y + BOX_HEIGHT / 2.0;
    format!(r#"<path d="M{x1} {y1} C{x2} {y1} {x1} {y2} {x2} {y2}"/>"#)
}

fn stage_box(index: usize, Corner { x, y }: Corner) -> String {
    let place = format!(r#"x="{x}" y="{y}" width="{BOX_WIDTH}" height="{BOX_HEIGHT}""#);
    let fill = format!(r#"fill="{}" fill-opacity=".5""#, colour_of(index));
    let middle = format!(r#"x="{}" y="{}""#, x + BOX_WIDTH / 2.0, y + 21.0);
    let number = index + 1;
    format!(
        r#"<rect {place} rx="6" {fill}/><text {middle} text-anchor="middle">Stage {number}</text>"#
    )
}

/// A lane for each thread, with a bar for each split that it worked on.
pub fn timeline(stages: &[Arc<StageCounters>], microseconds: usize) -> String {
    let scale = (PAGE_WIDTH - LANE_START) / microseconds.max(1) as f64;
    let mut shapes = String::new();
    let mut lanes = 0;
    for (index, stage) in stages.iter().enumerate() {
        let Ok(splits) = stage.splits.lock() else {
            continue;
        };
        for split in splits.iter() {
            shapes += &split_bar(index, split, scale);
            lanes = lanes.max(split.thread + 1);
        }
    }
    for lane in 0..lanes {
        let y = LANE_HEIGHT * lane + BASELINE;
        shapes += &format!(r#"<text y="{y}">thread {}</text>"#, lane + 1);
    }
    let y = LANE_HEIGHT * lanes + BASELINE;
    let total = seconds(microseconds);
    shapes += &format!(r#"<text x="{PAGE_WIDTH}" y="{y}" text-anchor="end">{total}</text>"#);
    let height = LANE_HEIGHT * (lanes + 1);
    svg(PAGE_WIDTH, height as f64, "tasks by thread", &shapes)
}

fn split_bar(stage_index: usize, split: &SplitTime, scale: f64) -> String {
    const GAP: f64 = 0.5;
    let duration = split.end - split.start;
    let x = LANE_START + split.start as f64 * scale;
    let y = LANE_HEIGHT * split.thread;
    let width = (duration as f64 * scale - GAP).max(GAP);
    let place = format!(r#"x="{x:.1}" y="{y}" width="{width:.1}" height="16""#);
    let title = format!("stage {}, {}", stage_index + 1, seconds(duration));
    titled_bar(&place, stage_index, &title)
}

/// A bar for each partition of a stage's shuffle.
pub fn partition_sizes(stage_index: usize, partition_rows: &[usize], largest: usize) -> String {
    const HEIGHT: f64 = 40.0;
    const WIDEST_STEP: f64 = 24.0;
    let step = (PAGE_WIDTH / partition_rows.len() as f64).min(WIDEST_STEP);
    let width = 0.9 * step;
    let mut shapes = String::new();
    for (partition, rows) in partition_rows.iter().enumerate() {
        let height = HEIGHT * *rows as f64 / largest as f64;
        let x = step * partition as f64;
        let y = HEIGHT - height;
        let place = format!(r#"x="{x:.2}" y="{y:.1}" width="{width:.2}" height="{height:.1}""#);
        shapes += &titled_bar(&place, stage_index, &format!("{rows} rows"));
    }
    svg(PAGE_WIDTH, HEIGHT, "rows in each partition", &shapes)
}

fn titled_bar(place: &str, stage_index: usize, title: &str) -> String {
    let colour = colour_of(stage_index);
    format!(r#"<rect {place} fill="{colour}"><title>{title}</title></rect>"#)
}
