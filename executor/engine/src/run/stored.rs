//! The outputs of finished stages, and the tables and filters that later stages make of them.

use std::sync::{Arc, Mutex};

use mrsql_base::{Context, Error, Result, locked};
use mrsql_column::scan::{KeyFilters, SplitSource};
use mrsql_column::sift::KeyFilter;
use mrsql_functions::eval::Evaluator;
use mrsql_planner::Expr;
use mrsql_planner::job::{Job, Join, StageId};

use crate::operators::{JoinTable, Roles, Sides};
use crate::shuffle::Partition;

/// More keys than this take too long to gather into a filter.
const MOST_SIFTED_KEYS: usize = 2_000_000;

#[derive(Default)]
pub struct Stored {
    /// What reducers read. A stage without a reducer has its rows in one.
    pub partitions: Vec<Partition>,
    table: Mutex<Option<Arc<JoinTable>>>,
    filters: Mutex<Vec<(Expr, Arc<KeyFilter>)>>,
}

impl Stored {
    pub fn new(partitions: Vec<Partition>) -> Stored {
        Stored {
            partitions,
            ..Stored::default()
        }
    }
}

pub struct Outputs<'a> {
    pub job: &'a Job,
    pub context: &'a Context<'a>,
    /// The sources of the job's tables, by id.
    pub sources: Vec<Arc<dyn SplitSource>>,
    pub stages: Vec<Option<Stored>>,
    /// For each recursion's anchor, what the anchor and each round since gave.
    pub rounds: Vec<Vec<Partition>>,
}

impl<'a> Outputs<'a> {
    pub fn new(
        job: &'a Job,
        sources: Vec<Arc<dyn SplitSource>>,
        context: &'a Context,
    ) -> Outputs<'a> {
        Outputs {
            job,
            context,
            sources,
            stages: job.stages.iter().map(|_| None).collect(),
            rounds: vec![vec![]; job.stages.len()],
        }
    }

    pub fn of(&self, stage: StageId) -> Result<&Stored> {
        self.stages[stage]
            .as_ref()
            .ok_or_else(|| Error::internal(format!("the output of stage {} is gone", stage + 1)))
    }
}

impl Sides for Outputs<'_> {
    fn table(&self, join: &Join) -> Result<Arc<JoinTable>> {
        let stored = self.of(join.stage)?;
        let mut table = locked(&stored.table);
        if let Some(table) = table.as_ref() {
            return Ok(table.clone());
        }
        let reserve = |bytes| {
            let refused = self
                .context
                .budget
                .require(bytes, "the smaller side of a join without equal keys");
            refused.map_err(|error| {
                super::local::too_big_to_broadcast(self.job, join).unwrap_or(error)
            })
        };
        let built = JoinTable::new(
            &Roles::new(join, &[], false),
            &stored.partitions[0],
            reserve,
            self.context,
        )?;
        Ok(table.insert(Arc::new(built)).clone())
    }
}

impl KeyFilters for Outputs<'_> {
    fn filter(&self, stage: StageId, key: &Expr) -> Result<Option<Arc<KeyFilter>>> {
        // On a cluster, only small stages are brought to every task.
        let Some(stored) = &self.stages[stage] else {
            return Ok(None);
        };
        let rows = &stored.partitions[0];
        let mut filters = locked(&stored.filters);
        if let Some((_, filter)) = filters.iter().find(|(known, _)| known == key) {
            return Ok(Some(filter.clone()));
        }
        if rows.rows() > MOST_SIFTED_KEYS || rows.bytes() > self.context.sizes().task_bytes / 2 {
            return Ok(None);
        }
        let (values, mut keys) = (
            Evaluator::new(key, &self.job.stages[stage].columns, &self.context.clock)?,
            vec![],
        );
        rows.for_each(self.context, &mut |batch| {
            values.column(&batch).map(|column| keys.push(column))
        })?;
        let filter = Arc::new(KeyFilter::new(&keys)?);
        filters.push((key.clone(), filter.clone()));
        Ok(Some(filter))
    }
}
