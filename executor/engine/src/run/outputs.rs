//! The outputs of finished stages, and what later stages derive from them.
//!
//! [`Outputs`] keeps each stage's partitions until the schedule releases them. A broadcast join's
//! hash table and a runtime filter are made from those on first use, and then shared by all tasks.

use std::sync::{Arc, Mutex};

use mrsql_base::error::Stop;
use mrsql_base::{Context, Error, Result, locked};
use mrsql_column::runtime_filter::KeyFilter;
use mrsql_column::scan::{KeyFilters, SplitSource};
use mrsql_functions::eval::Evaluator;
use mrsql_planner::Expr;
use mrsql_planner::job::{Job, Join, Shuffle, StageId};

use crate::operators::SideInputs;
use crate::operators::join::{BuildSide, JoinRoles, JoinTable};
use crate::shuffle::Partition;

/// More keys than this take too long to gather into a runtime filter.
const MAX_FILTER_KEYS: usize = 2_000_000;

/// All that a job's stages can read: its tables, and the rows of the stages that have run.
pub struct Outputs<'a> {
    /// The job that the stages belong to.
    pub job: &'a Job,
    /// The statement's settings and memory.
    pub context: &'a Context<'a>,
    /// For each recursion's anchor, what the anchor and each round since gave.
    pub rounds: Vec<Vec<Partition>>,
    /// The sources of the job's tables, by table id.
    pub(super) sources: Vec<Arc<dyn SplitSource>>,
    stages: Vec<Option<StageOutput>>,
}

struct StageOutput {
    partitions: Vec<Partition>,
    join_table: Mutex<Option<Arc<JoinTable>>>,
    /// Each runtime filter so far, with the key whose values it has.
    filters: Mutex<Vec<(Expr, Arc<KeyFilter>)>>,
}

impl<'a> Outputs<'a> {
    /// The outputs of a job of which no stage has run.
    pub fn new(
        job: &'a Job,
        sources: Vec<Arc<dyn SplitSource>>,
        context: &'a Context,
    ) -> Outputs<'a> {
        Outputs {
            job,
            context,
            rounds: vec![vec![]; job.stages.len()],
            sources,
            stages: job.stages.iter().map(|_| None).collect(),
        }
    }

    /// Makes these partitions a stage's output, in place of any that it had.
    pub fn store(&mut self, stage: StageId, partitions: Vec<Partition>) {
        self.stages[stage] = Some(StageOutput {
            partitions,
            join_table: Mutex::default(),
            filters: Mutex::default(),
        });
    }

    /// Frees a stage's output, and all that was derived from it.
    pub fn release(&mut self, stage: StageId) {
        self.stages[stage] = None;
    }

    /// Whether a stage's output is here.
    pub fn has(&self, stage: StageId) -> bool {
        self.stages[stage].is_some()
    }

    /// All the rows of a stage that has no reducer, and so only one partition.
    pub fn rows(&self, stage: StageId) -> Result<&Partition> {
        Ok(&self.partitions(stage)?[0])
    }

    /// What a stage's reducers read.
    pub(super) fn partitions(&self, stage: StageId) -> Result<&[Partition]> {
        Ok(&self.output_of(stage)?.partitions)
    }

    fn output_of(&self, stage: StageId) -> Result<&StageOutput> {
        self.stages[stage]
            .as_ref()
            .ok_or_else(|| Error::internal(format!("the output of stage {} is gone", stage + 1)))
    }

    fn build_join_table(&self, join: &Join) -> Result<JoinTable> {
        let purpose = "the smaller side of a join without equal keys";
        let reserve = |bytes| {
            let granted = self.context.budget.require(bytes, purpose);
            granted.map_err(|refusal| too_big_to_broadcast(self.job, join).unwrap_or(refusal))
        };
        // Building looks only at the right side's columns.
        let roles = JoinRoles::new(join, &[], BuildSide::Right);
        JoinTable::new(&roles, self.rows(join.stage)?, reserve, self.context)
    }

    /// Gives `None` if the stage has too many rows for a filter to pay.
    fn build_filter(&self, stage: StageId, key: &Expr) -> Result<Option<KeyFilter>> {
        let rows = self.rows(stage)?;
        if rows.rows() > MAX_FILTER_KEYS || rows.bytes() > self.context.sizes().task_bytes / 2 {
            return Ok(None);
        }
        let key = Evaluator::new(key, &self.job.stages[stage].columns, &self.context.clock)?;
        let mut key_columns = vec![];
        rows.for_each(self.context, &mut |batch| {
            key_columns.push(key.column(&batch)?);
            Ok(())
        })?;
        Ok(Some(KeyFilter::new(&key_columns)?))
    }
}

impl SideInputs for Outputs<'_> {
    fn join_table(&self, join: &Join) -> Result<Arc<JoinTable>> {
        // The lock is held while the table is built, so that only one task builds it.
        let mut cached = locked(&self.output_of(join.stage)?.join_table);
        if let Some(table) = cached.as_ref() {
            return Ok(table.clone());
        }
        let table = Arc::new(self.build_join_table(join)?);
        *cached = Some(table.clone());
        Ok(table)
    }
}

impl KeyFilters for Outputs<'_> {
    fn filter(&self, stage: StageId, key: &Expr) -> Result<Option<Arc<KeyFilter>>> {
        // On a cluster, only small stages are brought to every task.
        let Some(output) = &self.stages[stage] else {
            return Ok(None);
        };
        let mut cached = locked(&output.filters);
        if let Some((_, filter)) = cached.iter().find(|(known, _)| known == key) {
            return Ok(Some(filter.clone()));
        }
        let Some(filter) = self.build_filter(stage, key)? else {
            return Ok(None);
        };
        let filter = Arc::new(filter);
        cached.push((key.clone(), filter.clone()));
        Ok(Some(filter))
    }
}

/// The signal to plan the statement again with this broadcast join shuffled. There is none for a join
/// that has no keys to be shuffled by.
pub fn too_big_to_broadcast(job: &Job, join: &Join) -> Option<Error> {
    match job.stages[join.stage].shuffle {
        Shuffle::Broadcast { join: number } if !join.keys.is_empty() => {
            Some(Stop::TooBigToBroadcast { join: number }.into())
        }
        _ => None,
    }
}
