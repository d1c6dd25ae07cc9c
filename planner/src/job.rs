//! The job: stages as plain data. `EXPLAIN` prints this value and the executor runs it.
//!
//! A [`Job`] is a list of [`Stage`]s. In a stage, each [`Map`] reads an [`Input`] and takes its rows through some
//! [`Step`]s. A [`Combine`] may then thin the rows out, a [`Shuffle`] sends them to partitions, and a [`Reduce`] works
//! on each partition. `SELECT deptno, sum(sal) FROM emp WHERE job = 'CLERK' GROUP BY deptno` is
//!
//! ```text
//! map      scan emp, filter job = 'CLERK'
//! combine  a partial sum for each deptno
//! shuffle  by the hash of deptno
//! reduce   the sum of each deptno's partial sums
//! ```
//!
//! and a last stage, which reads that one's rows as the result.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::column::Column;
use crate::expr::{ColumnSet, Expr, SortKey, columns_of};
use crate::plan::{Grouping, JoinKind, Limit, Stream, Top, Window, firsts};
use crate::table::Table;
use crate::value::Value;

/// A position in [`Job::stages`].
pub type StageId = usize;

/// All the work of one query.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// In the order in which they run. The last is map-only, and its columns are the result.
    pub stages: Vec<Stage>,
    /// Whether the user chose the number of reducers, so that small partitions must not be merged.
    pub fixed_reducers: bool,
}

/// The work between two points at which rows are stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    /// The stage's rows are those of all its maps, one after the other.
    pub maps: Vec<Map>,
    /// What each map task does to have fewer rows to shuffle.
    pub combine: Option<Combine>,
    /// The columns that are shuffled.
    pub columns: Vec<Column>,
    /// Where each row goes.
    pub shuffle: Shuffle,
    /// Runs on each partition as the next stage reads it, so its rows are never stored.
    pub reduce: Option<Reduce>,
    /// Set on the last stage of a recursion.
    pub repeat: Option<Repeat>,
}

/// Work that any part of an input can be given by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Map {
    /// Where the rows come from.
    pub input: Input,
    /// The input's columns that are used, by position.
    pub columns: Vec<(usize, Column)>,
    /// What is done to the rows, in order.
    pub steps: Vec<Step>,
}

/// What a map reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    /// A table, or files.
    Scan(Arc<Table>),
    /// Literal rows.
    Values(Vec<Vec<Value>>),
    /// The output of an earlier stage, through its reducer if it has one.
    Stage(StageId),
    /// What a recursion has given.
    Rounds {
        /// The stage that the recursion starts from.
        anchor: StageId,
        /// Whether the rows of every round so far are read, or only those of the last.
        all: bool,
    },
}

/// One thing that a map does to its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    /// Keeps the rows for which every condition is true.
    Filter(Vec<Expr>),
    /// A runtime filter: drops most of the rows that a later join would find no match for.
    RuntimeFilter {
        /// The join's key in these rows.
        column: Column,
        /// The stage that has the join's right side.
        stage: StageId,
        /// The join's key in that stage's rows.
        key: Expr,
    },
    /// Adds columns, each computed from those that were there.
    Compute(Vec<(Column, Expr)>),
    /// Gives each row once for each position in its longest list, with the lists' elements there.
    Unnest(Vec<(Column, Expr)>),
    /// Gives each row once for each variant.
    Expand {
        /// The columns that are added.
        columns: Vec<Column>,
        /// Each variant has a value for each added column.
        variants: Vec<Vec<Expr>>,
    },
    /// Looks each row up in another stage's rows.
    Join(Join),
    /// Pipes the rows through a program, whose output replaces them.
    Stream(Stream),
}

/// Joins the rows that flow by (the left side) with a stage's (the right side): with all of them if that stage is
/// broadcast, else with the partition that matches the one being read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    /// What becomes of rows with and without a match.
    pub kind: JoinKind,
    /// The stage that has the right side.
    pub stage: StageId,
    /// That stage's columns.
    pub right_columns: Vec<Column>,
    /// The values that must be equal. Without any, every pair of rows is tried.
    pub keys: Vec<JoinKey>,
    /// What else a pair of rows must satisfy to match.
    pub conditions: Vec<Expr>,
}

/// An equality between the sides of a join.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinKey {
    /// The value in a left row.
    pub left: Expr,
    /// The value in a right row.
    pub right: Expr,
    /// Whether NULL matches NULL, as with `IS NOT DISTINCT FROM`.
    pub nulls_match: bool,
}

/// The part of a reducer's work that a map task can do on its own rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Combine {
    /// Leaves partial states.
    Aggregate(Grouping),
    /// Keeps the first rows of each group.
    Top {
        /// The keys of the groups. With none, all the rows are one group.
        group: Vec<Expr>,
        /// The order in which rows count as first.
        order: Vec<SortKey>,
        /// How many to keep.
        top: Top,
    },
    /// Stops reading once so many rows are in.
    First(usize),
}

/// How a stage's rows are dealt to partitions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Shuffle {
    /// The rows stay in the order in which they were read.
    None,
    /// Rows with equal keys go to one partition.
    Hash {
        /// The values that are hashed.
        keys: Vec<Expr>,
        /// How many partitions to start with. The runner may merge or split them.
        partitions: usize,
    },
    /// Each partition's keys precede the next one's. The ranges are chosen from a sample.
    Range {
        /// The order that the partitions follow.
        keys: Vec<SortKey>,
        /// How many partitions to start with.
        partitions: usize,
        /// Reads the keys straight from the stage's input. Without it the rows are stored first, and sampled there.
        sampler: Option<Map>,
    },
    /// The user's own `DISTRIBUTE BY`.
    Distribute {
        /// A single integer key `k` goes to reducer `k mod reducers`. With no key, the splits take turns.
        keys: Vec<Expr>,
        /// Exactly how many partitions there are.
        reducers: usize,
    },
    /// Every task of a later stage gets all the rows.
    Broadcast {
        /// The number of the join that reads them, for [`crate::Tuning::shuffled_joins`].
        join: usize,
    },
    /// One task gets all the rows.
    Gather,
}

/// Work that needs a whole partition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reduce {
    /// Gives one row for each group.
    Aggregate(Grouping),
    /// Sorts the rows, and applies the limit if there is one.
    Sort(Vec<SortKey>, Option<Limit>),
    /// Gives a run of the rows.
    Limit(Limit),
    /// Adds the results of window functions.
    Window(Window),
}

/// Makes a stage the end of a loop. The stages after the anchor run again until this one gives no rows, and its
/// output is then the anchor's rows and those of every round.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Repeat {
    /// The stage that gives the rows to start from.
    pub anchor: StageId,
}

impl Job {
    /// The columns of the query's result.
    pub fn result_columns(&self) -> &[Column] {
        match self.stages.last() {
            Some(stage) => &stage.columns,
            None => &[],
        }
    }

    /// Whether rows must meet anywhere.
    pub fn needs_reducers(&self) -> bool {
        self.stages.iter().any(Stage::needs_reducers)
    }

    /// Each scan, with the columns that it reads and their positions in the table.
    pub fn scans(&self) -> impl Iterator<Item = (&Table, &[(usize, Column)])> {
        let maps = self.stages.iter().flat_map(|stage| &stage.maps);
        maps.filter_map(|map| match &map.input {
            Input::Scan(table) => Some((table.as_ref(), map.columns.as_slice())),
            _ => None,
        })
    }
}

impl Stage {
    /// The stages whose output this one reads, in ascending order.
    pub fn needs(&self) -> Vec<StageId> {
        let mut needs = Vec::new();
        if let Some(repeat) = self.repeat {
            needs.push(repeat.anchor);
        }
        for map in &self.maps {
            if let Input::Stage(stage) | Input::Rounds { anchor: stage, .. } = map.input {
                needs.push(stage);
            }
            for step in &map.steps {
                if let Step::RuntimeFilter { stage, .. } | Step::Join(Join { stage, .. }) = step {
                    needs.push(*stage);
                }
            }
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
            Some(Reduce::Window(window)) => {
                let mut columns = self.columns.clone();
                columns.extend(firsts(&window.calls));
                columns
            }
            _ => self.columns.clone(),
        }
    }

    /// As in Hadoop, a broadcast and a plain `LIMIT` take no reducer.
    fn needs_reducers(&self) -> bool {
        let is_map_only = matches!(self.shuffle, Shuffle::None | Shuffle::Broadcast { .. });
        let is_plain_limit = matches!(self.reduce, Some(Reduce::Limit(_)));
        !is_map_only && !is_plain_limit
    }
}

impl Map {
    /// The join that the map starts with, if its sides were shuffled to meet there.
    pub fn shuffled_join(&self, stages: &[Stage]) -> Option<&Join> {
        let join = self.steps.first()?.as_join()?;
        match stages[join.stage].shuffle {
            Shuffle::Broadcast { .. } => None,
            _ => Some(join),
        }
    }

    /// Whether one of the steps is a `TRANSFORM`.
    pub fn runs_a_program(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, Step::Stream(_)))
    }
}

impl Step {
    /// The join, if the step is one.
    pub fn as_join(&self) -> Option<&Join> {
        match self {
            Step::Join(join) => Some(join),
            _ => None,
        }
    }

    /// The columns that the step adds.
    pub fn defined(&self) -> Vec<Column> {
        match self {
            Step::Filter(_) | Step::RuntimeFilter { .. } => vec![],
            Step::Compute(definitions) | Step::Unnest(definitions) => firsts(definitions).collect(),
            Step::Expand { columns, .. } => columns.clone(),
            Step::Stream(stream) => stream.columns.clone(),
            Step::Join(join) => match &join.kind {
                JoinKind::Mark(mark) => vec![mark.clone()],
                _ => join.right_columns.clone(),
            },
        }
    }

    /// The columns that must reach this step, for `wanted` to leave it.
    pub fn needs(&self, wanted: &ColumnSet) -> ColumnSet {
        let mut needed = wanted.clone();
        for column in self.defined() {
            needed.remove(&column);
        }
        needed.extend(self.used_columns(wanted));
        needed
    }

    /// The columns that the step itself looks at.
    fn used_columns(&self, wanted: &ColumnSet) -> ColumnSet {
        match self {
            Step::Filter(conditions) => columns_of(conditions),
            Step::Stream(stream) => columns_of(&stream.inputs),
            Step::RuntimeFilter { column, .. } => ColumnSet::from([column.clone()]),
            Step::Compute(computed) => {
                let kept = computed
                    .iter()
                    .filter(|(column, _)| wanted.contains(column));
                columns_of(kept.map(|(_, value)| value))
            }
            Step::Unnest(lists) => columns_of(lists.iter().map(|(_, list)| list)),
            Step::Expand { variants, .. } => columns_of(variants.iter().flatten()),
            Step::Join(join) => {
                let mut used = columns_of(&join.conditions);
                used.retain(|column| !join.right_columns.contains(column));
                used.extend(columns_of(join.keys.iter().map(|key| &key.left)));
                used
            }
        }
    }
}
