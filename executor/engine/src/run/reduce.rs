//! The reducers: what is done to a whole partition, as the next stage reads it.
//!
//! [`reduce`] takes one partition through its stage's aggregation, sort or window, and [`join`] takes
//! a [`JoinPair`] of partitions through a join. Their rows go straight on to the reading task, and
//! are never stored. Each asks the budget for its memory first, so that a partition which is too
//! large gives an error that names the cause.

use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::{Batch, Emit, indices};
use mrsql_planner::Column;
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{Join, Reduce, Stage};
use mrsql_planner::plan::{Grouping, Limit, Top, Window};

use crate::operators::aggregate::{Aggregator, SortedPass, sorted_passes};
use crate::operators::join::{BuildSide, JoinRoles, JoinTable, Joiner};
use crate::operators::top::TopRows;
use crate::operators::window::{self, SlicedWindow, WindowOperator};
use crate::order::Order;
use crate::shuffle::Partition;

/// What sorting takes beside the rows.
pub const SORT_BYTES_PER_ROW: usize = 32;
/// An aggregate that holds its values copies and sorts them to finish, and so needs this many times
/// their size.
pub const FINISHING_FACTOR: usize = 3;
/// A table for more groups than this is left to grow, since the rows may well have far fewer keys.
const MAX_RESERVED_GROUPS: usize = 1 << 17;

/// Gives what the stage's reducer makes of one partition.
pub fn reduce(stage: &Stage, partition: &Partition, context: &Context, emit: Emit) -> Result<()> {
    let reducer = Reducer {
        columns: &stage.columns,
        partition,
        context,
    };
    match &stage.reduce {
        Some(Reduce::Aggregate(grouping)) => reducer.aggregate(grouping, emit),
        Some(Reduce::Sort(keys, None)) => reducer.sort(keys, emit),
        Some(Reduce::Sort(keys, Some(limit))) => reducer.top(keys, *limit, emit),
        Some(Reduce::Window(window)) => reducer.window(window, emit),
        // Rebalancing has already cut the partition down to the limit.
        Some(Reduce::Limit(_)) | None => partition.for_each(context, emit),
    }
}

struct Reducer<'a> {
    columns: &'a [Column],
    partition: &'a Partition,
    context: &'a Context<'a>,
}

impl Reducer<'_> {
    fn aggregate(&self, grouping: &Grouping, emit: Emit) -> Result<()> {
        let mut aggregator = Aggregator::new(grouping, self.columns, &self.context.clock)?;
        if !grouping.keys.is_empty() {
            aggregator.reserve(self.partition.rows().min(MAX_RESERVED_GROUPS));
        }

        // With slices, the calls that would hold every value read the rows twice instead.
        let slices_by_order = &self.partition.slices_by_order;
        let passes = if slices_by_order.is_empty() {
            vec![]
        } else {
            sorted_passes(grouping)?
        };
        for pass in &passes {
            aggregator.start_pass(pass);
        }

        let budget = self.context.budget;
        let mut memory = None;
        self.partition.for_each(self.context, &mut |batch| {
            aggregator.push(&batch)?;
            // The old reservation goes first, or the two would be counted together.
            memory = None;
            let bytes = FINISHING_FACTOR * aggregator.bytes();
            memory = Some(budget.require_for_task(bytes, "one group of an aggregation")?);
            Ok(())
        })?;
        for (pass, slices) in passes.iter().zip(slices_by_order) {
            self.make_sorted_pass(&mut aggregator, pass, slices)?;
        }
        self.emit_in_batches(&aggregator.take()?, emit)
    }

    /// The slices are consecutive ranges of the pass's order, so sorting each sorts them all.
    fn make_sorted_pass(
        &self,
        aggregator: &mut Aggregator,
        pass: &SortedPass,
        slices: &[Partition],
    ) -> Result<()> {
        aggregator.start_pass(pass);
        let keys = std::slice::from_ref(&pass.key);
        for slice in slices {
            let sorter = Reducer {
                partition: slice,
                ..*self
            };
            sorter.sort(keys, &mut |batch| aggregator.push_to_pass(pass, &batch))?;
        }
        Ok(())
    }

    fn sort(&self, keys: &[SortKey], emit: Emit) -> Result<()> {
        // The rows are read, and then copied into one batch.
        let bytes = 2 * self.partition.bytes() + SORT_BYTES_PER_ROW * self.partition.rows();
        let _memory = self.context.budget.require_for_task(bytes, "a sort")?;
        let rows = self.partition.load()?.unwrap_or_default();
        self.emit_sorted(&rows, keys, 0, emit)
    }

    /// A sort with a limit, which holds only the best rows so far.
    fn top(&self, keys: &[SortKey], limit: Limit, emit: Emit) -> Result<()> {
        let top = Top {
            rows: limit.reach().unwrap_or(usize::MAX),
            with_ties: false,
        };
        let mut best = TopRows::new(&[], keys, top, self.columns, &self.context.clock)?;
        self.partition
            .for_each(self.context, &mut |batch| best.push(&batch))?;
        self.emit_sorted(&best.take()?, keys, limit.offset, emit)
    }

    /// Gives the rows in order, but for the first `offset`. Only one batch is copied at a time.
    fn emit_sorted(&self, rows: &Batch, keys: &[SortKey], offset: usize, emit: Emit) -> Result<()> {
        if rows.rows <= offset {
            return Ok(());
        }
        let order = Order::new(keys, self.columns, &self.context.clock)?;
        let sorted_rows = order.normalized_keys(rows)?.sort().rows;
        for chunk in sorted_rows[offset..].chunks(self.context.sizes().batch_rows) {
            emit(rows.take(&indices(chunk))?)?;
        }
        Ok(())
    }

    fn window(&self, window: &Window, emit: Emit) -> Result<()> {
        let operator = WindowOperator {
            window,
            columns: self.columns,
            clock: &self.context.clock,
        };
        if let [slices] = self.partition.slices_by_order.as_slice() {
            let sliced = SlicedWindow::new(operator, self.partition, slices, self.context)?;
            return sliced.evaluate(emit);
        }
        let bytes = window::bytes_needed(window, self.partition.bytes(), self.partition.rows());
        let budget = self.context.budget;
        let _memory = budget.require_for_task(bytes, "one partition of a window")?;
        let Some(rows) = self.partition.load()? else {
            return Ok(());
        };
        self.emit_in_batches(&window::evaluate_in_memory(operator, rows)?, emit)
    }

    fn emit_in_batches(&self, rows: &Batch, emit: Emit) -> Result<()> {
        for batch in rows.chunks(self.context.sizes().batch_rows) {
            emit(batch)?;
        }
        Ok(())
    }
}

/// The matching partitions of a join's two sides.
pub struct JoinPair {
    pub probe: Partition,
    pub build: Partition,
    /// Which of the join's sides `build` comes from.
    pub build_side: BuildSide,
}

/// Joins a pair of partitions, and gives the `output` columns.
pub fn join(
    join: &Join,
    left_columns: &[Column],
    pair: &JoinPair,
    output: &[Column],
    context: &Context,
    emit: Emit,
) -> Result<()> {
    let roles = JoinRoles::new(join, left_columns, pair.build_side);
    // Rebalancing has split every other kind of pair that is too large.
    let purpose = "a key that is common on both sides of a join";
    let reserve = |bytes| context.budget.require_for_task(bytes, purpose);
    let table = JoinTable::new(&roles, &pair.build, reserve, context)?;

    let mut joiner = Joiner::new(&roles, Arc::new(table), output, context)?;
    pair.probe
        .for_each(context, &mut |batch| joiner.probe(&batch, emit))?;
    joiner.finish(emit)
}
