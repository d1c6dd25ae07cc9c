//! The mapper: a map's steps, ready for batches.
//!
//! A [`Pipeline`] has an [`Operator`] for each step, and pushes each batch through all of them before
//! it takes the next. An operator hands on only the columns that something after it uses, so that a
//! filter, say, does not copy a column that only its own condition reads.

use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::runtime_filter::AdaptiveFilter;
use mrsql_column::scan::{KeyFilters, wanted_columns};
use mrsql_column::{Batch, Emit};
use mrsql_functions::eval::{Evaluators, position, positions};
use mrsql_planner::expr::ColumnSet;
use mrsql_planner::job::{Join, Step};
use mrsql_planner::{Column, Expr};

use super::join::{BuildSide, JoinRoles, JoinTable, Joiner};
use super::transform::Transform;
use super::unnest::unnest;

/// What a map needs of earlier stages, beside its input: runtime filters and join tables.
pub trait SideInputs: KeyFilters {
    /// The hash table of a broadcast join's right side.
    fn join_table(&self, join: &Join) -> Result<Arc<JoinTable>>;
}

/// One task's operators for one map.
pub struct Pipeline {
    operators: Vec<Operator>,
    /// Where the map's output columns are among those of the last operator.
    output: Vec<usize>,
}

struct Operator {
    kind: Kind,
    /// Which of the input's columns are handed on, ahead of any new ones. A join and a transform
    /// make up their whole output themselves.
    kept: Vec<usize>,
}

enum Kind {
    Filter(Evaluators),
    RuntimeFilter {
        key_column: usize,
        filter: AdaptiveFilter,
    },
    Compute(Evaluators),
    Unnest {
        lists: Evaluators,
        batch_rows: usize,
    },
    /// The new columns of each variant.
    Expand(Vec<Evaluators>),
    Join(Box<Joiner>),
    Transform {
        inputs: Evaluators,
        program: Transform,
    },
}

impl Pipeline {
    /// The pipeline that takes batches of the `input` columns to batches of the `output` columns.
    pub fn new(
        input: &[Column],
        steps: &[Step],
        output: &[Column],
        side_inputs: &dyn SideInputs,
        context: &Context,
    ) -> Result<Pipeline> {
        let wanted = wanted_columns(steps, output);
        let wanted_after_each_step = &wanted[1..];

        let mut columns = input.to_vec();
        let mut operators = vec![];
        for (step, wanted) in steps.iter().zip(wanted_after_each_step) {
            let kept = kept_positions(step, &columns, wanted);
            let step_output = output_columns(step, &columns, &kept, wanted);
            let kind = Kind::new(step, &columns, &step_output, side_inputs, context)?;
            operators.push(Operator { kind, kept });
            columns = step_output;
        }
        Ok(Pipeline {
            operators,
            output: positions(&columns, output)?,
        })
    }

    pub fn push(&mut self, batch: Batch, emit: Emit) -> Result<()> {
        let mut emit_output = |batch: Batch| emit(batch.select(&self.output));
        push_through(&mut self.operators, batch, &mut emit_output)
    }

    /// Gives the rows that are still on their way when a split ends. Only a program holds any back.
    pub fn finish(&mut self, emit: Emit) -> Result<()> {
        let mut emit_output = |batch: Batch| emit(batch.select(&self.output));
        let mut remaining = self.operators.as_mut_slice();
        while let Some((operator, later)) = remaining.split_first_mut() {
            if let Kind::Transform { program, .. } = &mut operator.kind {
                program.finish(&mut |batch| push_through(later, batch, &mut emit_output))?;
            }
            remaining = later;
        }
        Ok(())
    }
}

/// The positions of the input columns that are wanted after a step, and that it does not replace.
fn kept_positions(step: &Step, input: &[Column], wanted: &ColumnSet) -> Vec<usize> {
    let defined = step.defined();
    let is_kept = |column: &Column| wanted.contains(column) && !defined.contains(column);
    (0..input.len())
        .filter(|index| is_kept(&input[*index]))
        .collect()
}

fn output_columns(
    step: &Step,
    input: &[Column],
    kept: &[usize],
    wanted: &ColumnSet,
) -> Vec<Column> {
    match step {
        Step::Stream(stream) => stream.columns.clone(),
        Step::Join(_) => wanted.iter().cloned().collect(),
        _ => {
            let kept_columns = kept.iter().map(|index| input[*index].clone());
            kept_columns.chain(step.defined()).collect()
        }
    }
}

fn push_through(operators: &mut [Operator], batch: Batch, emit: Emit) -> Result<()> {
    if batch.rows == 0 {
        return Ok(());
    }
    match operators.split_first_mut() {
        Some((first, later)) => first.push(batch, &mut |batch| push_through(later, batch, emit)),
        None => emit(batch),
    }
}

impl Kind {
    fn new(
        step: &Step,
        input: &[Column],
        output: &[Column],
        side_inputs: &dyn SideInputs,
        context: &Context,
    ) -> Result<Kind> {
        let clock = &context.clock;
        let compile = |exprs: &[Expr]| Evaluators::new(exprs, input, clock);
        let compile_definitions = |definitions: &[(Column, Expr)]| {
            Evaluators::new(definitions.iter().map(|(_, value)| value), input, clock)
        };
        Ok(match step {
            Step::Filter(conditions) => Kind::Filter(compile(conditions)?),
            Step::RuntimeFilter { column, stage, key } => Kind::RuntimeFilter {
                key_column: position(input, column)?,
                filter: AdaptiveFilter::new(side_inputs.filter(*stage, key)?),
            },
            Step::Compute(definitions) => Kind::Compute(compile_definitions(definitions)?),
            Step::Unnest(definitions) => Kind::Unnest {
                lists: compile_definitions(definitions)?,
                batch_rows: context.sizes().batch_rows,
            },
            Step::Expand { variants, .. } => {
                let compiled = variants.iter().map(|variant| compile(variant));
                Kind::Expand(compiled.collect::<Result<_>>()?)
            }
            Step::Stream(stream) => Kind::Transform {
                inputs: compile(&stream.inputs)?,
                program: Transform::new(&stream.command, output.len(), context),
            },
            Step::Join(join) => {
                let roles = JoinRoles::new(join, input, BuildSide::Right);
                let table = side_inputs.join_table(join)?;
                Kind::Join(Box::new(Joiner::new(&roles, table, output, context)?))
            }
        })
    }
}

impl Operator {
    fn push(&mut self, batch: Batch, emit: Emit) -> Result<()> {
        let kept = batch.select(&self.kept);
        let with_new_columns = |new: &Evaluators| -> Result<Batch> {
            let mut columns = kept.columns.clone();
            columns.extend(new.columns(&batch)?);
            Ok(Batch::new(columns, batch.rows))
        };
        match &mut self.kind {
            Kind::Filter(conditions) => {
                let passing = conditions.all_true(&batch)?;
                emit(kept.filter(&passing)?)
            }
            Kind::RuntimeFilter { key_column, filter } => {
                match filter.candidates(&batch.columns[*key_column])? {
                    Some(candidates) => emit(kept.filter(&candidates)?),
                    None => emit(kept),
                }
            }
            Kind::Compute(values) => emit(with_new_columns(values)?),
            Kind::Expand(variants) => {
                for variant in variants.iter() {
                    emit(with_new_columns(variant)?)?;
                }
                Ok(())
            }
            Kind::Unnest { lists, batch_rows } => {
                unnest(&kept, &lists.columns(&batch)?, *batch_rows, emit)
            }
            Kind::Transform { inputs, program } => {
                program.push(&inputs.columns(&batch)?, batch.rows, emit)
            }
            Kind::Join(joiner) => joiner.probe(&batch, emit),
        }
    }
}
