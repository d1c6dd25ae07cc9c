//! Runs one wave, and gathers its reports.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mrsql_base::{Context, Error, Result};
use mrsql_column::scan::{Split, Splits};
use mrsql_formats::Packed;
use mrsql_formats::read::{Source, Surveyor};

use super::feeds::{self, Sizing};
use super::frames::{decode, encode};
use super::messages::{Order, Product, Report, Work};
use super::{Cluster, Feed, Frame, Wave};

static NEXT_WAVE: AtomicUsize = AtomicUsize::new(0);

/// One job's use of the cluster. Its waves' output goes when this does.
pub struct Waves<'a> {
    cluster: &'a dyn Cluster,
    pub context: &'a Context<'a>,
    pub sizing: Sizing,
    first: usize,
}

/// The tasks of a wave.
#[derive(Clone)]
pub struct Tasks {
    /// Each feed with the map that it is for.
    pub feeds: Vec<(usize, Feed)>,
    /// The rows of broadcast stages.
    pub sides: Vec<Frame>,
}

impl Tasks {
    pub fn count(&self) -> usize {
        self.feeds.iter().map(|(_, feed)| feed.tasks).sum()
    }
}

impl<'a> Waves<'a> {
    pub fn new(cluster: &'a dyn Cluster, context: &'a Context) -> Result<Waves<'a>> {
        Ok(Waves {
            cluster,
            context,
            sizing: Sizing::new(cluster, context.settings)?,
            first: NEXT_WAVE.load(Relaxed),
        })
    }

    /// Gives the wave's id. `done` gets each task's product once, with the task's number.
    pub fn run(
        &self,
        work: Work,
        tasks: Tasks,
        buckets: usize,
        done: &mut dyn FnMut(usize, Product) -> Result<()>,
    ) -> Result<usize> {
        let (id, count, context) = (NEXT_WAVE.fetch_add(1, Relaxed), tasks.count(), self.context);
        let firsts = tasks.feeds.iter().scan(0, |next, (map, feed)| {
            Some((std::mem::replace(next, *next + feed.tasks), *map))
        });
        let order = Order {
            wave: id,
            settings: self.sizing.settings.clone(),
            clock: context.clock,
            open_ended: context.open_ended,
            folder: std::env::current_dir().map_err(Error::io("the current folder"))?,
            seed: fastrand::u64(..),
            feeds: firsts.collect(),
            work,
        };
        let shared = std::iter::once(encode(&order)?)
            .chain(tasks.sides)
            .collect();
        let wave = Wave {
            id,
            shared,
            feeds: tasks.feeds.into_iter().map(|(_, feed)| feed).collect(),
            buckets,
        };
        let (mut has_reported, mut next, mut failures) = (vec![false; count], 0, BTreeMap::new());
        self.cluster.run(wave, context.interrupt, &mut |frame| {
            let Report {
                wave,
                task,
                outcome,
            } = decode(&frame)?;
            match outcome {
                _ if wave < self.first || (wave == id && failures.contains_key(&task)) => {
                    return Ok(());
                }
                // A task that is run again for its lost output, and now fails, leaves rows missing.
                Err(failure) if wave != id || has_reported[task] => return Err(failure.into()),
                Ok(_) if wave != id || has_reported[task] => return Ok(()),
                Ok(product) => done(task, product)?,
                Err(failure) => drop(failures.insert(task, failure)),
            }
            has_reported[task] = true;
            // As on one machine, the earliest failure counts. A later one may only be an echo of it.
            while has_reported.get(next) == Some(&true) {
                failures.remove(&next).map_or(Ok(()), Err)?;
                next += 1;
            }
            Ok(())
        })?;
        if next == count {
            Ok(id)
        } else {
            Err(Error::internal(format!("task {next} did not report")))
        }
    }

    pub fn fetch(&self, wave: usize, buckets: Range<usize>) -> Result<Vec<Frame>> {
        self.cluster.fetch(
            wave,
            buckets,
            self.context.interrupt,
            &mut |frame| match decode(&frame)? {
                Report {
                    wave,
                    outcome: Err(failure),
                    ..
                } if wave >= self.first => Err(failure.into()),
                _ => Ok(()),
            },
        )
    }

    /// Runs tasks that shuffle nothing, and gives a part of each one's product, in their order.
    pub fn gather<T>(
        &self,
        work: Work,
        tasks: Tasks,
        mut part: impl FnMut(usize, Product) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut parts = BTreeMap::new();
        self.run(work, tasks, 0, &mut |task, product| {
            part(task, product).map(|part| drop(parts.insert(task, part)))
        })?;
        Ok(parts.into_values().collect())
    }
}

impl Drop for Waves<'_> {
    fn drop(&mut self) {
        let _ = self.cluster.forget();
    }
}

impl Surveyor for &dyn Cluster {
    fn survey(
        &self,
        text: &dyn Source,
        splits: Splits<Split>,
        context: &Context,
    ) -> Result<Vec<Packed>> {
        let waves = Waves::new(*self, context)?;
        let tasks = Tasks {
            feeds: vec![(0, feeds::of_table(text, splits, &waves.sizing)?)],
            sides: vec![],
        };
        waves.gather(Work::Survey, tasks, |_, product| {
            Packed::new(&product.findings)
        })
    }
}
