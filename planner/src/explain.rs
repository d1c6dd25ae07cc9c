//! A job as the lines that `EXPLAIN` prints, in the order in which the work is done.

use std::fmt::{self, Display, Formatter};

use crate::job::{Combine, Input, Job, Join, Map, Reduce, Shuffle, Stage, StageId, Step};
use crate::names::{comma_separated, counted, string_literal};
use crate::plan::{Grouping, JoinKind, Limit};
use crate::{Column, Expr};

/// One step of a stage.
pub struct Line {
    pub phase: &'static str,
    pub text: String,
}

impl Job {
    /// The stages worth showing: a last stage that only hands on a reducer's rows is not.
    pub fn shown_stages(&self) -> std::ops::Range<StageId> {
        let idle = self
            .stages
            .len()
            .checked_sub(1)
            .is_some_and(|last| self.lines(last).is_empty());
        0..self.stages.len() - usize::from(idle)
    }

    pub fn heading(&self, id: StageId) -> String {
        match self.stages[id].needs().as_slice() {
            [] => format!("Stage {}", id + 1),
            needs => format!(
                "Stage {} (needs {})",
                id + 1,
                comma_separated(needs.iter().map(|need| need + 1))
            ),
        }
    }

    pub fn lines(&self, id: StageId) -> Vec<Line> {
        let stage = &self.stages[id];
        let line = |phase| move |text| Line { phase, text };
        let maps = stage.maps.iter().flat_map(|map| map_lines(map, stage));
        let repeat = stage
            .repeat
            .map(|repeat| format!("from stage {} until no rows come", repeat.anchor + 2));
        maps.map(line("map"))
            .chain(
                stage
                    .combine
                    .as_ref()
                    .map(combine_line)
                    .map(line("combine")),
            )
            .chain(self.shuffle_line(id).map(line("shuffle")))
            .chain(stage.reduce.as_ref().map(reduce_line).map(line("reduce")))
            .chain(repeat.map(line("repeat")))
            .collect()
    }

    fn shuffle_line(&self, id: StageId) -> Option<String> {
        Some(match &self.stages[id].shuffle {
            Shuffle::None => return None,
            Shuffle::Hash { keys, partitions } => {
                format!(
                    "hash({}) into {}",
                    comma_separated(keys),
                    counted(*partitions, "partition")
                )
            }
            Shuffle::Range {
                keys, partitions, ..
            } => {
                format!(
                    "range({}) into {}, sampled",
                    comma_separated(keys),
                    counted(*partitions, "partition")
                )
            }
            Shuffle::Distribute { keys, reducers } => {
                format!(
                    "distribute({}) to {}",
                    comma_separated(keys),
                    counted(*reducers, "reducer")
                )
            }
            Shuffle::Broadcast { .. } => {
                let joins = |step: &Step| matches!(step, Step::Join(join) if join.stage == id);
                let reader = self
                    .stages
                    .iter()
                    .position(|stage| stage.maps.iter().any(|m| m.steps.iter().any(joins)));
                format!("broadcast to stage {}", reader? + 1)
            }
            Shuffle::Gather => "gather".to_owned(),
        })
    }
}

impl Display for Job {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for id in self.shown_stages() {
            writeln!(f, "{}", self.heading(id))?;
            let mut previous = "";
            for Line { phase, text } in self.lines(id) {
                writeln!(
                    f,
                    "  {:9}{text}",
                    if phase == previous { "" } else { phase }
                )?;
                previous = phase;
            }
        }
        writeln!(f, "Result: {}", comma_separated(self.result_columns()))
    }
}

fn map_lines(map: &Map, stage: &Stage) -> Vec<String> {
    let names = comma_separated(map.columns.iter().map(|(_, column)| column));
    let names = if names.is_empty() {
        names
    } else {
        format!(": {names}")
    };
    let input = match &map.input {
        Input::Scan(table) => match &table.dialect {
            Some(dialect) => Some(format!("scan {} ({dialect}){names}", table.label)),
            None => Some(format!("scan {}{names}", table.label)),
        },
        Input::Values(rows) => Some(format!("values, {}{names}", counted(rows.len(), "row"))),
        Input::Stage(_) if stage.maps.len() == 1 && stage.needs().len() == 1 => None,
        Input::Stage(id) => Some(format!("read stage {}", id + 1)),
        Input::Rounds { all: false, .. } => Some(format!("read the last round{names}")),
        Input::Rounds { all: true, .. } => Some(format!("read all rounds{names}")),
    };
    input
        .into_iter()
        .chain(map.steps.iter().filter_map(step_line))
        .collect()
}

/// `name = value`, or just the value where that is its name.
fn definition((column, value): &(Column, impl Display)) -> String {
    let value = value.to_string();
    if column.name() == value {
        value
    } else {
        format!("{column} = {value}")
    }
}

fn step_line(step: &Step) -> Option<String> {
    Some(match step {
        Step::Filter(conditions) => format!("filter {}", Expr::all(conditions.iter().cloned())),
        Step::Sift { column, stage, key } => {
            format!("sift {column} by {key} of stage {}", stage + 1)
        }
        Step::Compute(columns) => {
            let copied = |(column, expr): &&(Column, Expr)| {
                expr.as_column().is_some_and(|c| c.name() == column.name())
            };
            let shown = comma_separated(
                columns
                    .iter()
                    .filter(|column| !copied(column))
                    .map(definition),
            );
            (!shown.is_empty()).then(|| format!("compute {shown}"))?
        }
        Step::Unnest(columns) => {
            format!("unnest {}", comma_separated(columns.iter().map(definition)))
        }
        Step::Expand { variants, .. } => {
            format!(
                "expand to {}",
                comma_separated(variants.iter().map(|v| format!("({})", comma_separated(v))))
            )
        }
        Step::Stream(stream) => {
            format!(
                "transform {} using {}",
                comma_separated(&stream.inputs),
                string_literal(&stream.command)
            )
        }
        Step::Join(join) => join_line(join),
    })
}

fn join_line(join: &Join) -> String {
    let keys = join.keys.iter().map(|key| {
        let comparison = if key.nulls_match {
            "IS NOT DISTINCT FROM"
        } else {
            "="
        };
        format!("{} {comparison} {}", key.left, key.right)
    });
    let rest = (!join.conditions.is_empty())
        .then(|| Expr::all(join.conditions.iter().cloned()).to_string());
    let on = keys.chain(rest).collect::<Vec<_>>().join(" AND ");
    let kind = match &join.kind {
        JoinKind::Inner if on.is_empty() => "cross ",
        JoinKind::Inner => "",
        JoinKind::Left => "left ",
        JoinKind::Right => "right ",
        JoinKind::Full => "full ",
        JoinKind::Semi => "semi ",
        JoinKind::Anti => "anti ",
        JoinKind::RightSemi => "right semi ",
        JoinKind::RightAnti => "right anti ",
        JoinKind::Mark(_) => "mark ",
    };
    format!(
        "{kind}join stage {}{}{on}",
        join.stage + 1,
        if on.is_empty() { "" } else { " on " }
    )
}

fn grouping_line(grouping: &Grouping) -> String {
    let keys = comma_separated(grouping.keys.iter().map(definition));
    let aggregates = comma_separated(grouping.aggregates.iter().map(definition));
    match (keys.is_empty(), aggregates.is_empty()) {
        (true, _) => format!("all rows: {aggregates}"),
        (_, true) => format!("distinct {keys}"),
        _ => format!("by {keys}: {aggregates}"),
    }
}

fn clause<T: Display>(keyword: &str, items: &[T]) -> String {
    if items.is_empty() {
        String::new()
    } else {
        format!(" {keyword} {}", comma_separated(items))
    }
}

fn combine_line(combine: &Combine) -> String {
    match combine {
        Combine::Aggregate(grouping) => grouping_line(grouping),
        Combine::Top { group, order, top } => {
            let ties = if top.with_ties { " with ties" } else { "" };
            format!(
                "top {}{ties}{}{}",
                top.rows,
                clause("by", order),
                clause("for each", group)
            )
        }
        Combine::First(rows) => format!("first {}", counted(*rows, "row")),
    }
}

fn limit_text(limit: &Limit) -> String {
    let count = limit
        .count
        .map_or("all".to_owned(), |count| count.to_string());
    if limit.offset == 0 {
        format!("limit {count}")
    } else {
        format!("limit {count} offset {}", limit.offset)
    }
}

fn reduce_line(reduce: &Reduce) -> String {
    match reduce {
        Reduce::Aggregate(grouping) => grouping_line(grouping),
        Reduce::Sort(keys, None) => format!("sort by {}", comma_separated(keys)),
        Reduce::Sort(keys, Some(limit)) => {
            format!("sort by {}, {}", comma_separated(keys), limit_text(limit))
        }
        Reduce::Limit(limit) => limit_text(limit),
        Reduce::Window(window) => {
            let calls = comma_separated(window.calls.iter().map(definition));
            format!(
                "window{}{}: {calls}",
                clause("by", &window.partition),
                clause("in order of", &window.order)
            )
        }
    }
}
