//! Reads one partition through its stage's reducer, or a pair of them through a join.

use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::{Batch, Emit, indices};
use mrsql_planner::Column;
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{Join, Reduce, Stage};
use mrsql_planner::plan::{Grouping, Limit, Top, Window};

use crate::operators::aggregate::{Aggregator, pass_orders};
use crate::operators::order::Order;
use crate::operators::top::TopRows;
use crate::operators::{JoinTable, Joiner, Roles, window};
use crate::shuffle::Partition;

/// What sorting takes beside the rows.
pub const SORT_BYTES_PER_ROW: usize = 32;
/// A table for more groups than this is left to grow, since the rows may well have far fewer keys.
const MOST_GROUPS_EXPECTED: usize = 1 << 17;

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
        // The runner has already cut the partition down to the limit.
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
        aggregator.expect(
            self.partition.rows().min(MOST_GROUPS_EXPECTED)
                * usize::from(!grouping.keys.is_empty()),
        );
        let orders = if self.partition.in_pieces.is_empty() {
            vec![]
        } else {
            pass_orders(grouping)?
        };
        orders
            .iter()
            .for_each(|(_, calls)| aggregator.start_pass(calls));
        let mut memory = None;
        self.partition.for_each(self.context, &mut |batch| {
            aggregator.push(&batch)?;
            // Finishing copies and sorts what is held.
            memory = None;
            memory = Some(
                self.context
                    .budget
                    .require_for_task(3 * aggregator.bytes(), "one group of an aggregation")?,
            );
            Ok(())
        })?;
        for ((key, calls), pieces) in orders.iter().zip(&self.partition.in_pieces) {
            aggregator.start_pass(calls);
            for partition in pieces {
                Reducer { partition, ..*self }.sort(std::slice::from_ref(key), &mut |batch| {
                    aggregator.push_to(calls, &batch)
                })?;
            }
        }
        aggregator
            .take()?
            .chunks(self.context.sizes().batch_rows)
            .try_for_each(emit)
    }

    fn sort(&self, keys: &[SortKey], emit: Emit) -> Result<()> {
        let bytes = 2 * self.partition.bytes() + SORT_BYTES_PER_ROW * self.partition.rows();
        let _memory = self.context.budget.require_for_task(bytes, "a sort")?;
        self.give_sorted(self.partition.load()?.unwrap_or_default(), keys, 0, emit)
    }

    fn top(&self, keys: &[SortKey], limit: Limit, emit: Emit) -> Result<()> {
        let top = Top {
            rows: limit.reach().unwrap_or(usize::MAX),
            with_ties: false,
        };
        let mut best = TopRows::new(&[], keys, top, self.columns, &self.context.clock)?;
        self.partition
            .for_each(self.context, &mut |batch| best.push(&batch))?;
        self.give_sorted(best.take()?, keys, limit.offset, emit)
    }

    fn give_sorted(&self, rows: Batch, keys: &[SortKey], skipped: usize, emit: Emit) -> Result<()> {
        if rows.rows <= skipped {
            return Ok(());
        }
        let order = Order::new(keys, self.columns, &self.context.clock)?
            .words(&rows)?
            .sort()
            .rows;
        order[skipped..]
            .chunks(self.context.sizes().batch_rows)
            .try_for_each(|part| emit(rows.take(&indices(part))?))
    }

    fn window(&self, window: &Window, emit: Emit) -> Result<()> {
        if let [pieces] = &self.partition.in_pieces[..] {
            return window::Pieces::new(
                window,
                self.columns,
                self.partition,
                pieces,
                self.context,
            )?
            .evaluate(emit);
        }
        let bytes = window::bytes_needed(window, self.partition.bytes(), self.partition.rows());
        let _memory = self
            .context
            .budget
            .require_for_task(bytes, "one partition of a window")?;
        let Some(rows) = self.partition.load()? else {
            return Ok(());
        };
        window::evaluate(window, self.columns, rows, &self.context.clock)?
            .chunks(self.context.sizes().batch_rows)
            .try_for_each(emit)
    }
}

/// The matching partitions of a join's two sides.
pub struct Pair {
    pub probe: Partition,
    pub build: Partition,
    /// Whether it is the left side that is built.
    pub swapped: bool,
}

pub fn join(
    join: &Join,
    left_columns: &[Column],
    pair: &Pair,
    output: &[Column],
    context: &Context,
    emit: Emit,
) -> Result<()> {
    let roles = Roles::new(join, left_columns, pair.swapped);
    let reserve = |bytes| {
        context
            .budget
            .require_for_task(bytes, "a key that is common on both sides of a join")
    };
    let mut joiner = Joiner::new(
        &roles,
        Arc::new(JoinTable::new(&roles, &pair.build, reserve, context)?),
        output,
        context,
    )?;
    pair.probe
        .for_each(context, &mut |batch| joiner.probe(&batch, emit))?;
    joiner.finish(emit)
}
