//! Runs a job so that its rows end up as staged part files.

use mrsql_base::{Error, Result};
use mrsql_formats::Writing;
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{Input, Reduce, Shuffle};
use mrsql_planner::names::same;
use mrsql_planner::plan::Node;
use mrsql_planner::{self as planner, Column, Expr, Job, Layout, Query};
use mrsql_storage::{Part, Place, Staging};

use super::target::{Mode, Partitioning, Target};
use crate::runner::{Runner, Work};

/// Moves a query's partition columns to the end of its output, where the writers expect them.
pub fn with_keys_last(mut query: Query, keys: &[String]) -> Result<Query> {
    for key in keys {
        let is_key = |column: &Column| same(column.name(), key);
        let Some(position) = query.output.iter().position(is_key) else {
            let names = query.output.iter().map(Column::name);
            return Err(planner::Error::unknown("column", key, names).into());
        };
        query.output[position..].rotate_left(1);
    }
    if keys.len() >= query.output.len() {
        let problem = "every column is a partition column, so the files would hold nothing";
        return Err(Error::sql(problem));
    }
    for key in key_columns(&query, keys) {
        if matches!(key.ty().layout(), Layout::List | Layout::Struct) {
            return Err(Error::sql(format!(
                "column \"{key}\" is {}, which cannot name a folder",
                key.ty()
            )));
        }
    }
    Ok(query)
}

/// The partition columns of a query that has them last.
pub fn key_columns<'q>(query: &'q Query, keys: &[String]) -> &'q [Column] {
    &query.output[query.output.len() - keys.len()..]
}

/// Brings the rows of each partition together, so that one file at a time is open.
pub fn sorted_by_partition(mut query: Query, target: &Target) -> Query {
    if let Some(folder) = target.folder()
        && let Partitioning::ByRows { keys } = &folder.partitioning
    {
        let sort_key = |key: &Column| SortKey::ascending(Expr::from(key));
        let order = key_columns(&query, keys).iter().map(sort_key).collect();
        query.plan = query.plan.then(Node::Sort(order));
    }
    query
}

/// Runs the job, and gives the files that it staged.
pub fn stage_parts(
    runner: &dyn Runner,
    work: &Work,
    target: &Target,
    staging: &dyn Staging,
) -> Result<Vec<Part>> {
    staging.clear()?;
    let folder = target.folder();
    let reducers = match folder.map(|folder| &folder.partitioning) {
        Some(Partitioning::None | Partitioning::Named { .. }) => chosen_reducers(work.job),
        Some(Partitioning::ByRows { .. }) | None => None,
    };
    let file_bytes = folder.and_then(|folder| folder.file_bytes);
    let writing = Writing {
        encoding: target.encoding.clone(),
        staging: staging.folder().to_owned(),
        target: target.path.to_owned(),
        partitions: folder.map_or(0, |folder| folder.partitioning.keys().len()),
        file_bytes: file_bytes.unwrap_or(u64::MAX),
        by_reducer: reducers.is_some(),
        // Tasks on many machines cannot share a file, so each writes a fragment of it.
        in_fragments: folder.is_none() && runner.is_distributed(),
    };
    let parts = runner.write(work, &writing)?;
    let required = required_files(target, reducers);
    let mut parts = writing.complete(work.job.result_columns(), work.context, parts, required)?;
    if reducers.is_none() && work.job.needs_reducers() {
        // As in Hadoop, the names of the files say that reducers wrote them.
        for part in &mut parts {
            part.place.reducer = Some(0);
        }
    }
    Ok(parts)
}

/// The files that must exist even when no row reaches them, so that an empty result replaces the
/// old one and each requested reducer has its file.
fn required_files(target: &Target, reducers: Option<usize>) -> Vec<Place> {
    let Some(folder) = target.folder() else {
        return vec![Place::default()];
    };
    let partition = match &folder.partitioning {
        _ if folder.mode == Mode::Append => return vec![],
        // Only the rows say which partitions there are.
        Partitioning::ByRows { .. } => return vec![],
        Partitioning::None => "",
        Partitioning::Named { name, .. } => name,
    };
    let place = |reducer| Place {
        folder: partition.to_owned(),
        reducer,
    };
    match reducers {
        Some(count) => (0..count).map(Some).map(place).collect(),
        None => vec![place(None)],
    }
}

/// How many reducers the result's rows come straight from, if the user chose that number.
fn chosen_reducers(job: &Job) -> Option<usize> {
    let [map] = job.stages.last()?.maps.as_slice() else {
        return None;
    };
    let Input::Stage(input) = map.input else {
        return None;
    };
    let stage = &job.stages[input];
    let is_reduced = matches!(
        stage.reduce,
        Some(Reduce::Aggregate(_) | Reduce::Sort(..) | Reduce::Window(_))
    );
    match stage.shuffle {
        Shuffle::Distribute { reducers, .. } => Some(reducers),
        Shuffle::Hash { partitions, .. } | Shuffle::Range { partitions, .. }
            if is_reduced && job.fixed_reducers =>
        {
            Some(partitions)
        }
        _ => None,
    }
}
