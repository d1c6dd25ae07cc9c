//! The order in which a job's stages run. Where they run is up to a [`StageRunner`].
//!
//! The [`Schedule`] runs the stages one after the other, and releases each output after its last
//! reader. A recursive query is a loop in that list. Its anchor stage gives the first round of rows.
//! The stages from there to the loop's end make the next round out of the last, and run again and
//! again until a round is empty. The loop's output is then all the rounds together.

use std::sync::Arc;
use std::time::Instant;

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Error, Result};
use mrsql_planner::job::{Job, StageId};
use mrsql_planner::names::counted;

/// Runs stages, and keeps their outputs.
pub trait StageRunner {
    /// Runs a stage whose inputs are ready. In a loop, the new output replaces the old one.
    fn run_stage(&mut self, id: StageId) -> Result<()>;

    /// Whether a stage's output has any rows.
    fn has_rows(&self, id: StageId) -> bool;

    /// Makes a stage's output the latest round of the recursion that starts from `anchor`.
    fn add_round(&mut self, anchor: StageId, stage: StageId) -> Result<()>;

    /// Makes all the rounds of the recursion that starts from `anchor` the output of `end`.
    fn end_rounds(&mut self, anchor: StageId, end: StageId);

    /// Says that no stage will read this output again.
    fn release(&mut self, id: StageId);
}

/// Each stage's counters, at zero, with the lines of its plan.
pub fn counters(job: &Job) -> Vec<Arc<StageCounters>> {
    let mut counters = vec![];
    for (id, stage) in job.stages.iter().enumerate() {
        let lines = job.lines(id).into_iter();
        counters.push(Arc::new(StageCounters {
            plan: lines.map(|line| (line.phase, line.text)).collect(),
            // Users see the stages numbered from 1.
            needs: stage.needs().iter().map(|need| need + 1).collect(),
            ..StageCounters::default()
        }));
    }
    counters
}

/// One run of a job.
pub struct Schedule<'a> {
    job: &'a Job,
    max_rounds: usize,
    /// For each stage, the stages that it reads.
    needs: Vec<Vec<StageId>>,
    /// Each stage's counters, which the statement's monitor shares.
    pub counters: Vec<Arc<StageCounters>>,
}

impl<'a> Schedule<'a> {
    /// Prepares a run, and shows its stages to the statement's monitor.
    pub fn new(job: &'a Job, context: &Context) -> Schedule<'a> {
        let counters = counters(job);
        context
            .monitor
            .update(|report| report.stages.clone_from(&counters));
        Schedule {
            job,
            max_rounds: context.settings.max_rounds,
            needs: job.stages.iter().map(|stage| stage.needs()).collect(),
            counters,
        }
    }

    /// Runs every stage. The runner is left with the output of the last.
    pub fn run(&self, runner: &mut dyn StageRunner) -> Result<()> {
        let last_readers = self.last_readers();
        for id in 0..self.job.stages.len() {
            self.run_stage(id, runner)?;
            self.finish_loop_ending_at(id, runner)?;
            for (earlier, &last_reader) in last_readers[..id].iter().enumerate() {
                if last_reader == id {
                    runner.release(earlier);
                }
            }
        }
        Ok(())
    }

    /// For each stage, the one after which its output can go.
    fn last_readers(&self) -> Vec<StageId> {
        let mut last_readers: Vec<StageId> = (0..self.job.stages.len()).collect();
        for (reader, needs) in self.needs.iter().enumerate() {
            // A stage in a loop reads its inputs again in every round.
            let done_after = self.end_of_outermost_loop(reader).unwrap_or(reader);
            for &need in needs {
                last_readers[need] = last_readers[need].max(done_after);
            }
        }
        last_readers
    }

    fn end_of_outermost_loop(&self, stage: StageId) -> Option<StageId> {
        let encloses_stage =
            |end: &StageId| self.anchor_of(*end).is_some_and(|anchor| anchor < stage);
        (stage..self.job.stages.len()).rfind(encloses_stage)
    }

    /// The anchor of the loop that ends at this stage, if one does.
    fn anchor_of(&self, end: StageId) -> Option<StageId> {
        self.job.stages[end].repeat.map(|repeat| repeat.anchor)
    }

    fn run_stage(&self, id: StageId, runner: &mut dyn StageRunner) -> Result<()> {
        let began = Instant::now();
        let outcome = runner.run_stage(id);
        let microseconds = began.elapsed().as_micros() as usize;
        self.counters[id].microseconds.add(microseconds);
        outcome?;

        let is_anchor = (0..self.job.stages.len()).any(|end| self.anchor_of(end) == Some(id));
        if is_anchor {
            runner.add_round(id, id)?;
        }
        Ok(())
    }

    /// If a loop ends at this stage, which has just run for the first time, runs its other rounds.
    fn finish_loop_ending_at(&self, end: StageId, runner: &mut dyn StageRunner) -> Result<()> {
        let Some(anchor) = self.anchor_of(end) else {
            return Ok(());
        };
        let body = self.loop_body(anchor, end);
        let mut rounds = 0;
        while runner.has_rows(end) {
            if rounds == self.max_rounds {
                return Err(endless_recursion(rounds));
            }
            rounds += 1;
            runner.add_round(anchor, end)?;
            for &id in &body {
                self.run_stage(id, runner)?;
                if id != end {
                    self.finish_loop_ending_at(id, runner)?;
                }
            }
        }
        runner.end_rounds(anchor, end);
        Ok(())
    }

    /// The stages of a loop that depend on its anchor. The others give the same rows in every round,
    /// and run only once.
    fn loop_body(&self, anchor: StageId, end: StageId) -> Vec<StageId> {
        let mut body = vec![];
        for id in anchor + 1..=end {
            let varies = |need: &StageId| *need == anchor || body.contains(need);
            if self.needs[id].iter().any(varies) {
                body.push(id);
            }
        }
        body
    }
}

fn endless_recursion(rounds: usize) -> Error {
    let rounds = counted(rounds, "round");
    Error::value(format!("a recursive query still gives rows after {rounds}")).with_hint(
        "give it a condition that ends it, use UNION if the data has cycles, or SET max_rounds",
    )
}
