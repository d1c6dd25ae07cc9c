//! Keeps the first few rows of each group, in some order, and drops the rest as early as it can.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::key_table::KeyTable;
use mrsql_column::words::{Direction, TIE, Words};
use mrsql_column::{Batch, indices};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::expr::SortKey;
use mrsql_planner::plan::Top;
use mrsql_planner::{Column, Expr};

use super::order::Order;

/// With more groups than this, a task sees too few rows of each to drop any.
const MOST_GROUPS: usize = 100_000;
const SMALLEST_SORT: usize = 1_024;

pub struct TopRows {
    group: Evaluators,
    order: Order,
    top: Top,
    groups: KeyTable,
    /// For each group, a first word that enough rows have already matched or beaten.
    thresholds: Vec<u64>,
    held: Vec<Batch>,
    held_rows: usize,
    pub held_bytes: usize,
    sort_at: usize,
}

impl TopRows {
    pub fn new(
        group: &[Expr],
        order: &[SortKey],
        top: Top,
        columns: &[Column],
        clock: &Clock,
    ) -> Result<TopRows> {
        let (group, order) = (
            Evaluators::new(group, columns, clock)?,
            Order::new(order, columns, clock)?,
        );
        let (groups, sort_at) = (KeyTable::default(), SMALLEST_SORT.max(2 * top.rows));
        Ok(TopRows {
            group,
            order,
            top,
            groups,
            thresholds: vec![],
            held: vec![],
            held_rows: 0,
            held_bytes: 0,
            sort_at,
        })
    }

    pub fn has_given_up(&self) -> bool {
        self.groups.len() > MOST_GROUPS
    }

    /// Each row's group and first word.
    fn describe(&mut self, batch: &Batch) -> Result<(Vec<u32>, Vec<u64>)> {
        let ids = self.groups.insert(&self.group.keys(batch)?, batch.rows);
        self.thresholds.resize(self.groups.len(), u64::MAX);
        let (words, mut firsts) = (self.order.words(batch)?, vec![0; batch.rows]);
        words.first().into_iter().for_each(|place| {
            words.read(
                place,
                &(0..batch.rows as u32).collect::<Vec<_>>(),
                &mut firsts,
            )
        });
        Ok((ids, firsts))
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let (ids, firsts) = self.describe(batch)?;
        self.hold(
            batch.filter(&BooleanBuffer::collect_bool(batch.rows, |row| {
                firsts[row] <= self.thresholds[ids[row] as usize]
            }))?,
        );
        if self.held_rows >= self.sort_at {
            let best = self.take()?;
            self.sort_at = self.sort_at.max(4 * best.rows);
            self.hold(best);
        }
        Ok(())
    }

    fn hold(&mut self, batch: Batch) {
        if batch.rows > 0 {
            let (batch, bytes) = batch.for_holding();
            (self.held_rows, self.held_bytes) =
                (self.held_rows + batch.rows, self.held_bytes + bytes);
            self.held.push(batch);
        }
    }

    /// The best of the rows held, in the order in which they came.
    pub fn take(&mut self) -> Result<Batch> {
        let all = Batch::concat(&std::mem::take(&mut self.held))?;
        (self.held_rows, self.held_bytes) = (0, 0);
        if all.rows == 0 {
            return Ok(all);
        }
        let (ids, firsts) = self.describe(&all)?;
        let group: ArrayRef = Arc::new(Int64Array::from_iter_values(
            ids.iter().map(|id| i64::from(*id)),
        ));
        let keys = self.order.columns(&all)?;
        let sorted = Words::new(
            [(&group, Direction::default())]
                .into_iter()
                .chain(self.order.directed(&keys)),
            all.rows,
        )?
        .sort();
        let (mut kept, mut place, mut keeps) = (vec![], 0, true);
        for (row, differs_at) in sorted.rows.into_iter().zip(sorted.differs_at) {
            place = if differs_at == 0 { 1 } else { place + 1 };
            keeps = place <= self.top.rows || (keeps && self.top.with_ties && differs_at == TIE);
            kept.extend(keeps.then_some(row));
            if place == self.top.rows {
                self.thresholds[ids[row as usize] as usize] = firsts[row as usize];
            }
        }
        kept.sort_unstable();
        all.take(&indices(kept))
    }
}
