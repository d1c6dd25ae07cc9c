//! What a statement's job runs with, beyond what each of its tasks needs.

use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_cluster::Cluster;
use mrsql_engine::run;
use mrsql_engine::shuffle::Partition;
use mrsql_formats::Writing;
use mrsql_formats::read::{Source, split_sources};
use mrsql_planner::Job;
use mrsql_storage::Part;

pub struct JobContext<'a> {
    pub task: Context<'a>,
    /// The sources of the job's tables, by id.
    pub sources: &'a [Arc<dyn Source>],
    /// Where the tasks run, unless it is here.
    pub cluster: Option<&'a dyn Cluster>,
}

impl JobContext<'_> {
    /// Runs a job, and stores its rows here.
    pub fn collect(&self, job: &Job) -> Result<Partition> {
        match self.cluster {
            Some(cluster) => mrsql_cluster::collect(cluster, job, self.sources, &self.task),
            None => run::run(job, split_sources(self.sources), &self.task, None),
        }
    }

    /// Runs a job, and stages its rows as files.
    pub fn write(&self, job: &Job, writing: &Writing) -> Result<Vec<Part>> {
        match self.cluster {
            Some(cluster) => mrsql_cluster::write(cluster, job, self.sources, &self.task, writing),
            None => writing.stage(job.result_columns(), &self.task, |destination| {
                let sources = split_sources(self.sources);
                run::run(job, sources, &self.task, Some(destination))
            }),
        }
    }
}
