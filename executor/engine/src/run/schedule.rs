//! The order in which a job's stages run, with the rounds of its loops. Where they run is up to a [`Runner`].

use std::sync::Arc;
use std::time::Instant;

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Error, Result};
use mrsql_planner::job::{Job, StageId};

/// Runs stages, and keeps their outputs.
pub trait Runner {
    fn run_stage(&mut self, id: StageId) -> Result<()>;

    fn has_rows(&self, id: StageId) -> bool;

    /// Makes a stage's output the latest round of the recursion that starts from `anchor`.
    fn add_round(&mut self, anchor: StageId, stage: StageId) -> Result<()>;

    /// Makes all the rounds the output of `end`.
    fn end_rounds(&mut self, anchor: StageId, end: StageId);

    /// No stage will read this output again.
    fn release(&mut self, id: StageId);
}

/// Each stage's counters, at zero.
pub fn counters(job: &Job) -> Vec<Arc<StageCounters>> {
    let counters = |id| StageCounters {
        plan: job
            .lines(id)
            .into_iter()
            .map(|line| (line.phase, line.text))
            .collect(),
        needs: job.stages[id].needs().iter().map(|need| need + 1).collect(),
        ..StageCounters::default()
    };
    (0..job.stages.len())
        .map(|id| Arc::new(counters(id)))
        .collect()
}

pub struct Schedule<'a> {
    job: &'a Job,
    max_rounds: usize,
    needs: Vec<Vec<StageId>>,
    pub counters: Vec<Arc<StageCounters>>,
}

impl<'a> Schedule<'a> {
    pub fn new(job: &'a Job, context: &Context) -> Schedule<'a> {
        let (needs, counters) = (
            job.stages.iter().map(|stage| stage.needs()).collect(),
            counters(job),
        );
        context
            .monitor
            .update(|report| report.stages.clone_from(&counters));
        Schedule {
            job,
            max_rounds: context.settings.max_rounds,
            needs,
            counters,
        }
    }

    pub fn run(&self, runner: &mut dyn Runner) -> Result<()> {
        let last_uses = self.last_uses();
        (0..last_uses.len()).try_for_each(|id| {
            self.run_stage(id, runner)?;
            self.repeat(id, runner)?;
            (0..id)
                .filter(|earlier| last_uses[*earlier] == id)
                .for_each(|earlier| runner.release(earlier));
            Ok(())
        })
    }

    /// For each stage, the one after which its output can go. What a loop reads lasts until the loop ends.
    fn last_uses(&self) -> Vec<StageId> {
        let mut last_uses: Vec<StageId> = (0..self.needs.len()).collect();
        for (id, needs) in self.needs.iter().enumerate() {
            let encloses = |end: &StageId| {
                self.job.stages[*end]
                    .repeat
                    .is_some_and(|repeat| repeat.anchor < id)
            };
            let until = (id..self.needs.len()).rfind(encloses).unwrap_or(id);
            needs
                .iter()
                .for_each(|need| last_uses[*need] = last_uses[*need].max(until));
        }
        last_uses
    }

    fn run_stage(&self, id: StageId, runner: &mut dyn Runner) -> Result<()> {
        let began = Instant::now();
        let outcome = runner.run_stage(id);
        self.counters[id]
            .microseconds
            .add(began.elapsed().as_micros() as usize);
        let is_anchor = self
            .job
            .stages
            .iter()
            .any(|stage| stage.repeat.is_some_and(|repeat| repeat.anchor == id));
        outcome.and_then(|()| {
            if is_anchor {
                runner.add_round(id, id)
            } else {
                Ok(())
            }
        })
    }

    /// If a loop ends at this stage, which has just run for the first time, runs its other rounds.
    fn repeat(&self, end: StageId, runner: &mut dyn Runner) -> Result<()> {
        let Some(anchor) = self.job.stages[end].repeat.map(|repeat| repeat.anchor) else {
            return Ok(());
        };
        let (mut varying, mut rounds) = (vec![anchor], 0);
        for id in anchor + 1..=end {
            varying.extend(
                self.needs[id]
                    .iter()
                    .any(|need| varying.contains(need))
                    .then_some(id),
            );
        }
        while runner.has_rows(end) {
            if rounds == self.max_rounds {
                return Err(Error::value(format!("a recursive query still gives rows after {rounds} rounds"))
                    .with_hint(
                        "give it a condition that ends it, use UNION if the data has cycles, or SET max_rounds",
                    ));
            }
            rounds += 1;
            runner.add_round(anchor, end)?;
            for id in varying[1..].iter().copied() {
                self.run_stage(id, runner)?;
                if id != end {
                    self.repeat(id, runner)?;
                }
            }
        }
        runner.end_rounds(anchor, end);
        Ok(())
    }
}
