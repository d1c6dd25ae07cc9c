//! A map's steps, ready for batches. Each step hands on only the columns that something after it uses.

use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::scan::{KeyFilters, wanted_columns};
use mrsql_column::sift::Sifter;
use mrsql_column::{Batch, Emit};
use mrsql_functions::eval::{Evaluators, position, positions};
use mrsql_planner::job::{Join, Step};
use mrsql_planner::{Column, Expr};

use super::stream::Streamer;
use super::unnest::unnest;
use super::{JoinTable, Joiner, Roles};

/// What a map needs of earlier stages, beside its input.
pub trait Sides: KeyFilters {
    fn table(&self, join: &Join) -> Result<Arc<JoinTable>>;
}

pub struct Pipeline {
    operators: Vec<Operator>,
    output: Vec<usize>,
}

struct Operator {
    work: Work,
    /// Which of the input's columns are handed on, ahead of any new ones.
    kept: Vec<usize>,
    batch_rows: usize,
}

enum Work {
    Filter(Evaluators),
    Sift(usize, Sifter),
    Compute(Evaluators),
    Unnest(Evaluators),
    Expand(Vec<Evaluators>),
    Join(Box<Joiner>),
    Stream(Evaluators, Streamer),
}

impl Pipeline {
    pub fn new(
        input: &[Column],
        steps: &[Step],
        output: &[Column],
        sides: &dyn Sides,
        context: &Context,
    ) -> Result<Pipeline> {
        let (mut columns, mut operators, clock) = (input.to_vec(), vec![], &context.clock);
        for (step, wanted) in steps.iter().zip(&wanted_columns(steps, output)[1..]) {
            let defined = step.defined();
            let kept: Vec<usize> = (0..columns.len())
                .filter(|at| wanted.contains(&columns[*at]) && !defined.contains(&columns[*at]))
                .collect();
            let mut next: Vec<Column> = kept
                .iter()
                .map(|at| columns[*at].clone())
                .chain(defined)
                .collect();
            let values = |named: &[(Column, Expr)]| {
                Evaluators::new(named.iter().map(|(_, value)| value), &columns, clock)
            };
            let work = match step {
                Step::Filter(conditions) => {
                    Work::Filter(Evaluators::new(conditions, &columns, clock)?)
                }
                Step::Sift { column, stage, key } => Work::Sift(
                    position(&columns, column)?,
                    Sifter::new(sides.filter(*stage, key)?),
                ),
                Step::Compute(named) => Work::Compute(values(named)?),
                Step::Unnest(named) => Work::Unnest(values(named)?),
                Step::Expand { variants, .. } => Work::Expand(
                    variants
                        .iter()
                        .map(|variant| Evaluators::new(variant, &columns, clock))
                        .collect::<Result<_>>()?,
                ),
                Step::Stream(stream) => {
                    next.clone_from(&stream.columns);
                    Work::Stream(
                        Evaluators::new(&stream.inputs, &columns, clock)?,
                        Streamer::new(&stream.command, next.len(), context),
                    )
                }
                Step::Join(join) => {
                    next = wanted.iter().cloned().collect();
                    let roles = Roles::new(join, &columns, false);
                    Work::Join(Box::new(Joiner::new(
                        &roles,
                        sides.table(join)?,
                        &next,
                        context,
                    )?))
                }
            };
            operators.push(Operator {
                work,
                kept,
                batch_rows: context.sizes().batch_rows,
            });
            columns = next;
        }
        Ok(Pipeline {
            operators,
            output: positions(&columns, output)?,
        })
    }

    pub fn push(&mut self, batch: Batch, emit: Emit) -> Result<()> {
        push_through(&mut self.operators, batch, &mut |batch| {
            emit(batch.select(&self.output))
        })
    }

    /// Gives the rows that are still on their way when a split ends.
    pub fn finish(&mut self, emit: Emit) -> Result<()> {
        let mut operators = self.operators.as_mut_slice();
        while let Some((first, rest)) = operators.split_first_mut() {
            if let Work::Stream(_, streamer) = &mut first.work {
                streamer.finish(&mut |batch| {
                    push_through(rest, batch, &mut |batch| emit(batch.select(&self.output)))
                })?;
            }
            operators = rest;
        }
        Ok(())
    }
}

fn push_through(operators: &mut [Operator], batch: Batch, emit: Emit) -> Result<()> {
    match operators.split_first_mut() {
        _ if batch.rows == 0 => Ok(()),
        Some((first, rest)) => first.push(batch, &mut |batch| push_through(rest, batch, emit)),
        None => emit(batch),
    }
}

impl Operator {
    fn push(&mut self, batch: Batch, emit: Emit) -> Result<()> {
        let kept = batch.select(&self.kept);
        let extended = |new: &Evaluators| {
            Ok::<_, mrsql_base::Error>(Batch::new(
                [kept.columns.clone(), new.columns(&batch)?].concat(),
                batch.rows,
            ))
        };
        match &mut self.work {
            Work::Filter(conditions) => emit(kept.filter(&conditions.all_true(&batch)?)?),
            Work::Sift(at, sifter) => match sifter.candidates(&batch.columns[*at])? {
                Some(candidates) => emit(kept.filter(&candidates)?),
                None => emit(kept),
            },
            Work::Compute(values) => emit(extended(values)?),
            Work::Expand(variants) => variants
                .iter()
                .try_for_each(|variant| emit(extended(variant)?)),
            Work::Unnest(lists) => unnest(&kept, &lists.columns(&batch)?, self.batch_rows, emit),
            Work::Stream(inputs, streamer) => {
                streamer.push(&inputs.columns(&batch)?, batch.rows, emit)
            }
            Work::Join(joiner) => joiner.probe(&batch, emit),
        }
    }
}
