//! Top-N: keeps the first few rows of each group, in some order, without sorting all the rows.
//!
//! [`TopRows`] holds candidates, and now and then sorts them and keeps the best. The last row kept
//! of a full group sets that group's threshold, by which later rows are dropped as they come. If the
//! three smallest so far are 2, 5 and 7, a row with 8 can never be among the first three.
//!
//! A threshold is only the prefix of a key: the first word of its normalized form. A row with a
//! greater prefix surely comes later, and one with an equal prefix is held until the next sort.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::key_table::KeyTable;
use mrsql_column::words::{Direction, Sorted, TIE, Words};
use mrsql_column::{Batch, indices};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::expr::SortKey;
use mrsql_planner::plan::Top;
use mrsql_planner::{Column, Expr};

use crate::order::Order;

/// With more groups than this, a task sees too few rows of each to drop any.
const MAX_GROUPS: usize = 100_000;
/// Fewer candidates than this are not worth a sort.
const MIN_SORT_ROWS: usize = 1_024;
/// The next sort waits for this many times the rows that the last one kept, so that the same rows
/// are not sorted over and over.
const GROWTH_BETWEEN_SORTS: usize = 4;

/// The best rows so far of each group.
pub struct TopRows {
    group_keys: Evaluators,
    order: Order,
    top: Top,
    groups: KeyTable,
    /// For each group, a prefix that enough rows have already matched or beaten.
    thresholds: Vec<u64>,
    candidates: Vec<Batch>,
    candidate_rows: usize,
    candidate_bytes: usize,
    /// How many candidates set off the next sort.
    rows_to_sort_at: usize,
}

/// The group and the key prefix of each row of a batch.
struct Ranking {
    groups: Vec<u32>,
    prefixes: Vec<u64>,
}

impl TopRows {
    pub fn new(
        group_keys: &[Expr],
        order: &[SortKey],
        top: Top,
        columns: &[Column],
        clock: &Clock,
    ) -> Result<TopRows> {
        Ok(TopRows {
            group_keys: Evaluators::new(group_keys, columns, clock)?,
            order: Order::new(order, columns, clock)?,
            top,
            groups: KeyTable::default(),
            thresholds: vec![],
            candidates: vec![],
            candidate_rows: 0,
            candidate_bytes: 0,
            rows_to_sort_at: MIN_SORT_ROWS.max(2 * top.rows),
        })
    }

    /// Whether a combiner had better let the rest of its rows pass.
    pub fn has_too_many_groups(&self) -> bool {
        self.groups.len() > MAX_GROUPS
    }

    /// The memory that the candidates take.
    pub fn bytes(&self) -> usize {
        self.candidate_bytes
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let Ranking { groups, prefixes } = self.rank(batch)?;
        let is_candidate = |row: usize| prefixes[row] <= self.thresholds[groups[row] as usize];
        let candidates = BooleanBuffer::collect_bool(batch.rows, is_candidate);
        self.hold(batch.filter(&candidates)?);

        if self.candidate_rows >= self.rows_to_sort_at {
            let best = self.take()?;
            self.rows_to_sort_at = self.rows_to_sort_at.max(GROWTH_BETWEEN_SORTS * best.rows);
            self.hold(best);
        }
        Ok(())
    }

    /// Gives the best of the candidates, in the order in which they came. The thresholds stay.
    pub fn take(&mut self) -> Result<Batch> {
        let candidates = Batch::concat(&std::mem::take(&mut self.candidates))?;
        self.candidate_rows = 0;
        self.candidate_bytes = 0;
        if candidates.rows == 0 {
            return Ok(candidates);
        }
        let ranking = self.rank(&candidates)?;
        let sorted = self.sort_within_groups(&candidates, &ranking.groups)?;
        let mut best = self.first_of_each_group(sorted, &ranking);
        best.sort_unstable();
        candidates.take(&indices(best))
    }

    fn rank(&mut self, batch: &Batch) -> Result<Ranking> {
        let group_keys = self.group_keys.keys(batch)?;
        let groups = self.groups.insert(&group_keys, batch.rows);
        // A new group lets every row in.
        self.thresholds.resize(self.groups.len(), u64::MAX);

        let keys = self.order.normalized_keys(batch)?;
        let mut prefixes = vec![0; batch.rows];
        if let Some(first_word) = keys.first() {
            let rows: Vec<u32> = (0..batch.rows as u32).collect();
            keys.read(first_word, &rows, &mut prefixes);
        }
        Ok(Ranking { groups, prefixes })
    }

    fn hold(&mut self, batch: Batch) {
        if batch.rows == 0 {
            return;
        }
        let (batch, bytes) = batch.for_holding();
        self.candidate_rows += batch.rows;
        self.candidate_bytes += bytes;
        self.candidates.push(batch);
    }

    /// Sorts by the group's number as column 0, and then by the keys.
    fn sort_within_groups(&self, rows: &Batch, groups: &[u32]) -> Result<Sorted> {
        let numbers = groups.iter().map(|group| i64::from(*group));
        let group_column: ArrayRef = Arc::new(Int64Array::from_iter_values(numbers));
        let keys = self.order.keys(rows)?;

        let mut sort_columns = vec![(&group_column, Direction::default())];
        sort_columns.extend(self.order.with_directions(&keys));
        Ok(Words::new(sort_columns, rows.rows)?.sort())
    }

    /// The rows to keep. It also tightens the threshold of each group that is full.
    fn first_of_each_group(&mut self, sorted: Sorted, ranking: &Ranking) -> Vec<u32> {
        let mut kept = vec![];
        let mut number_in_group = 0;
        let mut is_kept = true;
        for (row, differs_at) in sorted.rows.into_iter().zip(sorted.differs_at) {
            let starts_group = differs_at == 0;
            number_in_group = if starts_group { 1 } else { number_in_group + 1 };

            let ties_with_kept_row = is_kept && differs_at == TIE;
            is_kept =
                number_in_group <= self.top.rows || (self.top.with_ties && ties_with_kept_row);
            if is_kept {
                kept.push(row);
            }
            if number_in_group == self.top.rows {
                let group = ranking.groups[row as usize];
                self.thresholds[group as usize] = ranking.prefixes[row as usize];
            }
        }
        kept
    }
}
