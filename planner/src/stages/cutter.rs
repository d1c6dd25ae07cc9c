//! The state of cutting a plan into stages, and the ways to extend a map and to finish a stage.

use std::collections::BTreeMap;

use super::tuning::Tuning;
use crate::column::Column;
use crate::expr::{ColumnSet, Expr};
use crate::job::{Input, Map, Shuffle, Stage, StageId, Step};

/// Builds a job's stages, in the order in which they will run.
pub(super) struct Cutter<'a> {
    pub stages: Vec<Stage>,
    /// The shared plans that have their stages, by index.
    pub stored_plans: BTreeMap<usize, StoredPlan>,
    /// The stage that each recursion starts from, by the recursion's id.
    pub anchors: BTreeMap<usize, StageId>,
    /// The joins cut so far. A join is known by its number when the same query is compiled again.
    pub join_count: usize,
    pub tuning: &'a Tuning,
}

/// Where a shared plan's rows are.
pub(super) struct StoredPlan {
    pub stage: StageId,
    /// The stage keeps only the columns that are read. These are their positions in the shared plan, ascending.
    pub positions: Vec<usize>,
}

/// Rows on their way to a shuffle.
pub(super) struct ShuffleInput {
    pub maps: Vec<Map>,
    pub columns: ColumnSet,
    pub estimated_bytes: f64,
}

impl ShuffleInput {
    pub fn into_stage(self, shuffle: Shuffle) -> Stage {
        new_stage(self.maps, self.columns.into_iter().collect(), shuffle)
    }
}

impl<'a> Cutter<'a> {
    pub fn new(tuning: &'a Tuning) -> Cutter<'a> {
        Cutter {
            stages: vec![],
            stored_plans: BTreeMap::new(),
            anchors: BTreeMap::new(),
            join_count: 0,
            tuning,
        }
    }

    /// Adds a finished stage to the job.
    pub fn add_stage(&mut self, mut stage: Stage) -> StageId {
        let wanted: ColumnSet = stage.mapped_columns().into_iter().collect();
        for map in &mut stage.maps {
            trim(map, wanted.clone());
        }
        self.stages.push(stage);
        self.stages.len() - 1
    }

    /// Adds a finished stage, and starts the map that reads it.
    pub fn continue_from(&mut self, stage: Stage) -> Vec<Map> {
        let columns = stage.output_columns();
        let id = self.add_stage(stage);
        vec![new_map(Input::Stage(id), columns)]
    }

    /// The shuffle that brings rows with equal keys together. Without keys, that is all the rows.
    pub fn hash_shuffle(&self, keys: Vec<Expr>, estimated_bytes: f64) -> Shuffle {
        if keys.is_empty() {
            return Shuffle::Gather;
        }
        let partitions = self.tuning.hash_partitions(estimated_bytes);
        Shuffle::Hash { keys, partitions }
    }
}

/// A stage without a combiner or a reducer.
pub(super) fn new_stage(maps: Vec<Map>, columns: Vec<Column>, shuffle: Shuffle) -> Stage {
    Stage {
        maps,
        combine: None,
        columns,
        shuffle,
        reduce: None,
        repeat: None,
    }
}

/// A map without steps, which reads all of an input's columns as these.
pub(super) fn new_map(input: Input, columns: Vec<Column>) -> Map {
    Map {
        input,
        columns: columns.into_iter().enumerate().collect(),
        steps: vec![],
    }
}

/// Ends each of the maps with this step.
pub(super) fn with_step(mut maps: Vec<Map>, step: Step) -> Vec<Map> {
    for map in &mut maps {
        map.steps.push(step.clone());
    }
    maps
}

/// Drops the computations and the input columns that `wanted` does not depend on.
pub(super) fn trim(map: &mut Map, mut wanted: ColumnSet) {
    for step in map.steps.iter_mut().rev() {
        if let Step::Compute(computed) = step {
            computed.retain(|(column, _)| wanted.contains(column));
        }
        wanted = step.needs(&wanted);
    }
    map.steps
        .retain(|step| !matches!(step, Step::Compute(computed) if computed.is_empty()));
    map.columns.retain(|(_, column)| wanted.contains(column));
}
