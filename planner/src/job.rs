//! The job: stages as plain data. `EXPLAIN` prints this value and the executor runs it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::catalog::Table;
use crate::expr::{ColumnSet, SortKey, columns_of};
use crate::plan::{Grouping, JoinKind, Limit, Stream, Top, Window, firsts};
use crate::{Column, Expr, Value};

/// A position in [`Job::stages`].
pub type StageId = usize;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// In the order in which they run. The last is map-only, and its columns are the result.
    pub stages: Vec<Stage>,
    /// Whether the user chose the number of reducers, so that small partitions must not be merged.
    pub fixed_reducers: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    /// The stage's rows are those of all its maps, one after the other.
    pub maps: Vec<Map>,
    pub combine: Option<Combine>,
    /// The columns that are shuffled.
    pub columns: Vec<Column>,
    pub shuffle: Shuffle,
    /// Runs on each partition as the next stage reads it, so its rows are never stored.
    pub reduce: Option<Reduce>,
    pub repeat: Option<Repeat>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Map {
    pub input: Input,
    /// The input's columns that are used, by position.
    pub columns: Vec<(usize, Column)>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    Scan(Arc<Table>),
    Values(Vec<Vec<Value>>),
    Stage(StageId),
    /// What the recursion that starts from stage `anchor` gave in its last round, or in all of them.
    Rounds {
        anchor: StageId,
        all: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    Filter(Vec<Expr>),
    /// Drops most rows whose `column` is no `key` of a stage that they will be joined with.
    Sift {
        column: Column,
        stage: StageId,
        key: Expr,
    },
    Compute(Vec<(Column, Expr)>),
    Unnest(Vec<(Column, Expr)>),
    Expand {
        columns: Vec<Column>,
        variants: Vec<Vec<Expr>>,
    },
    Join(Join),
    Stream(Stream),
}

/// Joins the rows that flow by (the left side) with a stage's (the right side): with all of them if that stage is
/// broadcast, else with the partition that matches the one being read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    pub kind: JoinKind,
    pub stage: StageId,
    pub right_columns: Vec<Column>,
    pub keys: Vec<JoinKey>,
    /// What else a pair of rows must satisfy to match.
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    pub nulls_match: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Combine {
    /// Leaves partial states.
    Aggregate(Grouping),
    /// Keeps the first rows of each group in the given order.
    Top {
        group: Vec<Expr>,
        order: Vec<SortKey>,
        top: Top,
    },
    /// Stops reading once so many rows are in.
    First(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Shuffle {
    /// The rows stay in the order in which they were read.
    None,
    Hash {
        keys: Vec<Expr>,
        partitions: usize,
    },
    /// Each partition's keys precede the next one's. `sampler` reads the keys straight from the stage's input;
    /// without one the rows are stored first, and sampled there.
    Range {
        keys: Vec<SortKey>,
        partitions: usize,
        sampler: Option<Map>,
    },
    /// Exactly so many reducers, as the user asked. A single integer key `k` goes to reducer `k mod reducers`;
    /// with no key, the splits take turns.
    Distribute {
        keys: Vec<Expr>,
        reducers: usize,
    },
    /// Every task of a later stage gets all the rows. `join` numbers the join, for [`crate::Tuning::shuffled_joins`].
    Broadcast {
        join: usize,
    },
    /// One task gets all the rows.
    Gather,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reduce {
    Aggregate(Grouping),
    Sort(Vec<SortKey>, Option<Limit>),
    Limit(Limit),
    Window(Window),
}

/// Makes a stage the end of a loop. The stages after `anchor` run again until this one gives no rows, and its
/// output is then the anchor's rows and those of every round.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Repeat {
    pub anchor: StageId,
}

impl Job {
    pub fn result_columns(&self) -> &[Column] {
        self.stages.last().map_or(&[], |stage| &stage.columns)
    }

    /// Whether rows must meet anywhere. A broadcast and a plain `LIMIT` take no reducer.
    pub fn needs_reducers(&self) -> bool {
        let is_map_only =
            |stage: &Stage| matches!(stage.shuffle, Shuffle::None | Shuffle::Broadcast { .. });
        self.stages
            .iter()
            .any(|stage| !is_map_only(stage) && !matches!(stage.reduce, Some(Reduce::Limit(_))))
    }

    /// Each scan, with the positions of the columns that it reads.
    pub fn scans(&self) -> impl Iterator<Item = (&Table, &[(usize, Column)])> {
        self.stages
            .iter()
            .flat_map(|stage| &stage.maps)
            .filter_map(|map| match &map.input {
                Input::Scan(table) => Some((table.as_ref(), map.columns.as_slice())),
                _ => None,
            })
    }
}

impl Stage {
    /// The stages whose output this one reads.
    pub fn needs(&self) -> Vec<StageId> {
        let mut needs: Vec<StageId> = self.repeat.iter().map(|repeat| repeat.anchor).collect();
        for map in &self.maps {
            if let Input::Stage(stage) | Input::Rounds { anchor: stage, .. } = map.input {
                needs.push(stage);
            }
            needs.extend(map.steps.iter().filter_map(|step| match step {
                Step::Sift { stage, .. } | Step::Join(Join { stage, .. }) => Some(*stage),
                _ => None,
            }));
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    }

    /// The columns that each map must deliver.
    pub fn mapped_columns(&self) -> Vec<Column> {
        match &self.combine {
            Some(Combine::Aggregate(grouping)) => {
                columns_of(grouping.exprs()).into_iter().collect()
            }
            _ => self.columns.clone(),
        }
    }

    /// The columns that a reader of this stage sees.
    pub fn output_columns(&self) -> Vec<Column> {
        match &self.reduce {
            Some(Reduce::Aggregate(grouping)) => grouping.columns(),
            Some(Reduce::Window(window)) => self
                .columns
                .iter()
                .cloned()
                .chain(firsts(&window.calls))
                .collect(),
            _ => self.columns.clone(),
        }
    }
}

impl Map {
    /// The join that the map starts with, if its sides were shuffled to meet there.
    pub fn shuffled_join(&self, stages: &[Stage]) -> Option<&Join> {
        self.steps
            .first()?
            .as_join()
            .filter(|join| !matches!(stages[join.stage].shuffle, Shuffle::Broadcast { .. }))
    }

    pub fn runs_a_program(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, Step::Stream(_)))
    }
}

impl Step {
    pub fn as_join(&self) -> Option<&Join> {
        if let Step::Join(join) = self {
            Some(join)
        } else {
            None
        }
    }

    /// The columns that the step adds.
    pub fn defined(&self) -> Vec<Column> {
        match self {
            Step::Filter(_) | Step::Sift { .. } => vec![],
            Step::Compute(columns) | Step::Unnest(columns) => firsts(columns).collect(),
            Step::Expand { columns, .. } | Step::Stream(Stream { columns, .. }) => columns.clone(),
            Step::Join(Join {
                kind: JoinKind::Mark(mark),
                ..
            }) => vec![mark.clone()],
            Step::Join(join) => join.right_columns.clone(),
        }
    }

    /// The columns that must reach this step, for `wanted` to leave it.
    pub fn needs(&self, wanted: &ColumnSet) -> ColumnSet {
        let mut needed = wanted.clone();
        for column in self.defined() {
            needed.remove(&column);
        }
        needed.extend(match self {
            Step::Filter(conditions) => columns_of(conditions),
            Step::Stream(stream) => columns_of(&stream.inputs),
            Step::Sift { column, .. } => [column.clone()].into(),
            Step::Compute(columns) => columns_of(
                columns
                    .iter()
                    .filter(|(column, _)| wanted.contains(column))
                    .map(|(_, expr)| expr),
            ),
            Step::Unnest(columns) => columns_of(columns.iter().map(|(_, expr)| expr)),
            Step::Expand { variants, .. } => columns_of(variants.iter().flatten()),
            Step::Join(join) => {
                let mut used = columns_of(&join.conditions);
                used.retain(|column| !join.right_columns.contains(column));
                used.extend(columns_of(join.keys.iter().map(|key| &key.left)));
                used
            }
        });
        needed
    }
}
