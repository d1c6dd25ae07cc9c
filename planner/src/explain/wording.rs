//! The words for each part of a stage: one line each, with the user's own names and SQL's syntax for expressions.

use std::fmt::Display;

use crate::column::Column;
use crate::expr::Expr;
use crate::job::{Combine, Input, Job, Join, Map, Reduce, Shuffle, Stage, StageId, Step};
use crate::names::{comma_separated, counted, string_literal};
use crate::plan::{Grouping, JoinKind, Limit};

/// People count stages from 1.
pub(super) fn stage_number(id: StageId) -> usize {
    id + 1
}

pub(super) fn input_text(map: &Map) -> String {
    let source = match &map.input {
        Input::Scan(table) => match &table.dialect {
            Some(dialect) => format!("scan {} ({dialect})", table.label),
            None => format!("scan {}", table.label),
        },
        Input::Values(rows) => format!("values, {}", counted(rows.len(), "row")),
        Input::Stage(id) => return format!("read stage {}", stage_number(*id)),
        Input::Rounds { all: false, .. } => "read the last round".to_owned(),
        Input::Rounds { all: true, .. } => "read all rounds".to_owned(),
    };
    let names = comma_separated(map.columns.iter().map(|(_, column)| column));
    if names.is_empty() {
        source
    } else {
        format!("{source}: {names}")
    }
}

/// `None` for a step that does nothing that the user would know by name.
pub(super) fn step_text(step: &Step) -> Option<String> {
    let text = match step {
        Step::Filter(conditions) => format!("filter {}", Expr::all(conditions.clone())),
        Step::RuntimeFilter { column, stage, key } => {
            format!("sift {column} by {key} of stage {}", stage_number(*stage))
        }
        Step::Compute(computed) => return compute_text(computed),
        Step::Unnest(lists) => format!("unnest {}", definitions_text(lists)),
        Step::Expand { variants, .. } => {
            let rows = variants
                .iter()
                .map(|values| format!("({})", comma_separated(values)));
            format!("expand to {}", comma_separated(rows))
        }
        Step::Stream(stream) => {
            let inputs = comma_separated(&stream.inputs);
            format!(
                "transform {inputs} using {}",
                string_literal(&stream.command)
            )
        }
        Step::Join(join) => join_text(join),
    };
    Some(text)
}

/// Leaves out each copy of a column under its own name.
fn compute_text(computed: &[(Column, Expr)]) -> Option<String> {
    let mut shown = computed.to_vec();
    shown.retain(|(column, value)| value.as_column().map(Column::name) != Some(column.name()));
    if shown.is_empty() {
        return None;
    }
    Some(format!("compute {}", definitions_text(&shown)))
}

fn join_text(join: &Join) -> String {
    let mut conditions = Vec::new();
    for key in &join.keys {
        let operator = if key.nulls_match {
            "IS NOT DISTINCT FROM"
        } else {
            "="
        };
        conditions.push(format!("{} {operator} {}", key.left, key.right));
    }
    if !join.conditions.is_empty() {
        conditions.push(Expr::all(join.conditions.clone()).to_string());
    }
    let name = match &join.kind {
        JoinKind::Inner if conditions.is_empty() => "cross join",
        JoinKind::Inner => "join",
        JoinKind::Left => "left join",
        JoinKind::Right => "right join",
        JoinKind::Full => "full join",
        JoinKind::Semi => "semi join",
        JoinKind::Anti => "anti join",
        JoinKind::RightSemi => "right semi join",
        JoinKind::RightAnti => "right anti join",
        JoinKind::Mark(_) => "mark join",
    };
    let stage = stage_number(join.stage);
    if conditions.is_empty() {
        format!("{name} stage {stage}")
    } else {
        format!("{name} stage {stage} on {}", conditions.join(" AND "))
    }
}

pub(super) fn combine_text(combine: &Combine) -> String {
    match combine {
        Combine::Aggregate(grouping) => grouping_text(grouping),
        Combine::Top { group, order, top } => {
            let ties = if top.with_ties { " with ties" } else { "" };
            let order = optional_clause("by", order);
            let group = optional_clause("for each", group);
            format!("top {}{ties}{order}{group}", top.rows)
        }
        Combine::First(rows) => format!("first {}", counted(rows, "row")),
    }
}

/// `None` if the stage's rows stay where they are.
pub(super) fn shuffle_text(job: &Job, id: StageId) -> Option<String> {
    let text = match &job.stages[id].shuffle {
        Shuffle::None => return None,
        Shuffle::Hash { keys, partitions } => {
            let partitions = counted(partitions, "partition");
            format!("hash({}) into {partitions}", comma_separated(keys))
        }
        Shuffle::Range {
            keys, partitions, ..
        } => {
            let partitions = counted(partitions, "partition");
            format!(
                "range({}) into {partitions}, sampled",
                comma_separated(keys)
            )
        }
        Shuffle::Distribute { keys, reducers } => {
            let reducers = counted(reducers, "reducer");
            format!("distribute({}) to {reducers}", comma_separated(keys))
        }
        Shuffle::Broadcast { .. } => {
            let reader = job.stages.iter().position(|stage| joins_with(stage, id))?;
            format!("broadcast to stage {}", stage_number(reader))
        }
        Shuffle::Gather => "gather".to_owned(),
    };
    Some(text)
}

fn joins_with(stage: &Stage, right_side: StageId) -> bool {
    let steps = stage.maps.iter().flat_map(|map| &map.steps);
    steps
        .filter_map(Step::as_join)
        .any(|join| join.stage == right_side)
}

pub(super) fn reduce_text(reduce: &Reduce) -> String {
    match reduce {
        Reduce::Aggregate(grouping) => grouping_text(grouping),
        Reduce::Sort(keys, None) => format!("sort by {}", comma_separated(keys)),
        Reduce::Sort(keys, Some(limit)) => {
            format!("sort by {}, {}", comma_separated(keys), limit_text(limit))
        }
        Reduce::Limit(limit) => limit_text(limit),
        Reduce::Window(window) => {
            let partition = optional_clause("by", &window.partition);
            let order = optional_clause("in order of", &window.order);
            format!(
                "window{partition}{order}: {}",
                definitions_text(&window.calls)
            )
        }
    }
}

fn grouping_text(grouping: &Grouping) -> String {
    let keys = definitions_text(&grouping.keys);
    let aggregates = definitions_text(&grouping.aggregates);
    if keys.is_empty() {
        format!("all rows: {aggregates}")
    } else if aggregates.is_empty() {
        format!("distinct {keys}")
    } else {
        format!("by {keys}: {aggregates}")
    }
}

fn limit_text(limit: &Limit) -> String {
    let mut text = match limit.count {
        Some(count) => format!("limit {count}"),
        None => "limit all".to_owned(),
    };
    if limit.offset > 0 {
        text += &format!(" offset {}", limit.offset);
    }
    text
}

/// Each as `name = value`, or just the value where that is its name.
fn definitions_text(definitions: &[(Column, impl Display)]) -> String {
    let mut texts = Vec::new();
    for (column, value) in definitions {
        let value = value.to_string();
        if column.name() == value {
            texts.push(value);
        } else {
            texts.push(format!("{column} = {value}"));
        }
    }
    comma_separated(texts)
}

/// A space, the keyword and the items, or nothing if there are no items.
fn optional_clause(keyword: &str, items: &[impl Display]) -> String {
    if items.is_empty() {
        return String::new();
    }
    format!(" {keyword} {}", comma_separated(items))
}
