//! How many tasks read a table or a stage's output, and what each of them gets.

use std::sync::Arc;

use mrsql_base::limits::SMALLEST_LIMIT;
use mrsql_base::memory::{Budget, Sizes};
use mrsql_base::settings::Settings;
use mrsql_base::{Error, Result};
use mrsql_column::scan::{Split, Splits};
use mrsql_formats::Portion;
use mrsql_formats::read::Source;

use super::frames::encode;
use super::messages::{Input, Size};
use super::{Cluster, Feed};

const MOST_SPLITS: usize = 10_000_000;
const SPLITS_PER_TASK: usize = 16;

pub struct Sizing {
    pub slots: usize,
    /// As a task has them.
    pub settings: Settings,
    pub sizes: Sizes,
}

impl Sizing {
    pub fn new(cluster: &dyn Cluster, settings: &Settings) -> Result<Sizing> {
        let (capacity, mut settings) = (cluster.capacity()?, settings.clone());
        // With one thread, every attempt at a task gives the same rows in the same order.
        (settings.threads, settings.memory_limit) = (1, capacity.task_bytes.max(SMALLEST_LIMIT));
        Ok(Sizing {
            slots: capacity.slots.max(1),
            sizes: Budget::new(&settings, Arc::default()).sizes,
            settings,
        })
    }

    pub fn largest_task(&self) -> usize {
        SPLITS_PER_TASK * self.settings.split_size
    }

    /// Two tasks for each slot, within the sizes that are worth a process and quick to repeat.
    pub fn tasks_for(&self, bytes: usize) -> usize {
        let each = bytes
            .div_ceil(2 * self.slots)
            .clamp(self.settings.split_size.div_ceil(2), self.largest_task());
        bytes.div_ceil(each).max(1)
    }
}

/// The output of a wave, which the cluster holds.
#[derive(Clone)]
pub struct Output {
    pub wave: usize,
    pub buckets: Vec<Size>,
}

pub fn total<'a>(outputs: impl IntoIterator<Item = &'a Output>) -> Size {
    let add = |all: Size, one: &Size| Size {
        rows: all.rows + one.rows,
        bytes: all.bytes + one.bytes,
    };
    outputs
        .into_iter()
        .flat_map(|output| &output.buckets)
        .fold(Size::default(), add)
}

/// Which buckets may share a task.
#[derive(Clone, Copy)]
pub enum Sharing {
    Never,
    /// Neighbours could, but a cluster cannot be told which to put together.
    AllOrNone,
    Any,
    Always,
}

pub fn of_outputs(outputs: &[Output], sharing: Sharing, sizing: &Sizing) -> Vec<Feed> {
    let feed = |outputs: &[Output], tasks| Feed {
        tasks,
        given: vec![],
        waves: outputs.iter().map(|own| own.wave).collect(),
    };
    match (sharing, sizing.tasks_for(total(outputs).bytes)) {
        (Sharing::Always, _) | (Sharing::AllOrNone, 1) => vec![feed(outputs, 1)],
        (Sharing::Any, tasks) => vec![feed(outputs, tasks.min(outputs[0].buckets.len()))],
        (Sharing::AllOrNone, _) if outputs.len() > 1 => outputs
            .chunks(1)
            .flat_map(|one| of_outputs(one, sharing, sizing))
            .collect(),
        _ => vec![feed(outputs, outputs[0].buckets.len())],
    }
}

pub fn of_values() -> Result<Feed> {
    Ok(Feed {
        tasks: 1,
        given: vec![encode(&Input::Nothing)?],
        waves: vec![],
    })
}

/// Each task gets a run of neighbouring splits.
pub fn of_table(source: &dyn Source, splits: Splits<Split>, sizing: &Sizing) -> Result<Feed> {
    let splits = splits.take(MOST_SPLITS + 1).collect::<Result<Vec<_>>>()?;
    if splits.len() > MOST_SPLITS {
        return Err(
            Error::resources(format!("a table has more than {MOST_SPLITS} splits"))
                .with_hint("raise split_size"),
        );
    }
    let bytes: usize = splits.iter().map(Split::bytes).sum();
    let (share, mut runs, mut before) = (
        bytes.div_ceil(sizing.tasks_for(bytes)).max(1),
        vec![vec![]],
        0,
    );
    for split in splits {
        let middle = before + split.bytes() / 2;
        before += split.bytes();
        let is_later = middle / share >= runs.len();
        match runs.last_mut() {
            Some(run) if run.is_empty() || !is_later => run.push(split),
            _ => runs.push(vec![split]),
        }
    }
    let given = runs
        .into_iter()
        .map(|run| encode(&Input::Table(Portion::new(source, run)?.into())));
    let given = given.collect::<Result<Vec<_>>>()?;
    Ok(Feed {
        tasks: given.len(),
        given,
        waves: vec![],
    })
}
