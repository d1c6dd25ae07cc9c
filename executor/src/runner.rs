//! Where a job's tasks run: on this machine's threads, on a cluster, or, under `--check`, nowhere.

use std::sync::Arc;

use mrsql_base::settings::Settings;
use mrsql_base::{Context, Result};
use mrsql_cluster::Cluster;
use mrsql_engine::run;
use mrsql_engine::shuffle::Partition;
use mrsql_formats::Writing;
use mrsql_formats::read::{Source, Surveyor, split_sources};
use mrsql_planner::{Job, Tuning};
use mrsql_storage::Part;

/// A job, with all that its tasks need.
pub struct Work<'a> {
    pub job: &'a Job,
    /// The sources of the job's tables, by table id.
    pub sources: &'a [Arc<dyn Source>],
    pub context: &'a Context<'a>,
}

/// Runs a job's tasks.
pub trait Runner {
    /// Runs the job, and stores its rows in this process.
    fn collect(&self, work: &Work) -> Result<Partition>;

    /// Runs the job, and stages its rows as files.
    fn write(&self, work: &Work, writing: &Writing) -> Result<Vec<Part>>;

    /// Fits a plan's sizes, which were chosen for this machine, to where the tasks run.
    fn tune(&self, _settings: &Settings, tuning: Tuning) -> Result<Tuning> {
        Ok(tuning)
    }

    /// Whether the tasks run on other machines.
    fn is_distributed(&self) -> bool {
        false
    }

    /// What reads a whole text file to learn its types, unless this process does so itself.
    fn surveyor(&self) -> Option<&dyn Surveyor> {
        None
    }
}

/// Runs tasks on the session's threads.
pub struct LocalRunner;

impl Runner for LocalRunner {
    fn collect(&self, work: &Work) -> Result<Partition> {
        run::run(work.job, split_sources(work.sources), work.context, None)
    }

    fn write(&self, work: &Work, writing: &Writing) -> Result<Vec<Part>> {
        writing.stage(work.job.result_columns(), work.context, |destination| {
            let sources = split_sources(work.sources);
            run::run(work.job, sources, work.context, Some(destination))
        })
    }
}

/// Hands tasks to a cluster.
pub struct ClusterRunner<'a>(pub &'a dyn Cluster);

impl Runner for ClusterRunner<'_> {
    fn collect(&self, work: &Work) -> Result<Partition> {
        mrsql_cluster::collect(self.0, work.job, work.sources, work.context)
    }

    fn write(&self, work: &Work, writing: &Writing) -> Result<Vec<Part>> {
        mrsql_cluster::write(self.0, work.job, work.sources, work.context, writing)
    }

    fn tune(&self, settings: &Settings, tuning: Tuning) -> Result<Tuning> {
        mrsql_cluster::tune(self.0, settings, tuning)
    }

    fn is_distributed(&self) -> bool {
        true
    }

    fn surveyor(&self) -> Option<&dyn Surveyor> {
        Some(&self.0)
    }
}

/// Runs no task, so that every job gives no rows.
pub struct DryRunner;

impl Runner for DryRunner {
    fn collect(&self, _work: &Work) -> Result<Partition> {
        Ok(Partition::default())
    }

    fn write(&self, _work: &Work, _writing: &Writing) -> Result<Vec<Part>> {
        Ok(vec![])
    }
}
