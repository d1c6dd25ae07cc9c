//! Where each row's frame starts and ends.
//!
//! The two edges are found separately, for all rows at once. A start is the frame's first row and an
//! end is the row after its last, so `ROWS BETWEEN 1 PRECEDING AND CURRENT ROW` gives row 5 the frame
//! `4..6`. Neither edge ever moves back from one row to the next, which lets each be found in one
//! sweep.

use std::cmp::Ordering;
use std::ops::Range;

use mrsql_base::Result;
use mrsql_column::key::Key;
use mrsql_functions::eval::Evaluator;
use mrsql_planner::Expr;
use mrsql_planner::expr::SortKey;
use mrsql_planner::plan::Bound;

use super::sorted::{Level, SortedRows};

/// What becomes of an edge at the end of a partition or of the peers, if that run goes on beyond the
/// loaded rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CutRuns {
    /// The rows' surroundings note that more must be loaded.
    FallShort,
    /// The frame stops with the loaded rows, and the caller adds the rest from summaries.
    AreSummarized,
}

#[derive(Clone, Copy)]
enum Edge {
    Start,
    End,
}

impl Edge {
    fn of(self, run: &Range<u32>) -> u32 {
        match self {
            Edge::Start => run.start,
            Edge::End => run.end,
        }
    }

    /// An end lies one past the row or the group that its bound names.
    fn shift(self) -> i64 {
        match self {
            Edge::Start => 0,
            Edge::End => 1,
        }
    }
}

/// Each row's frame. One that would start after its end is empty.
pub fn frames(
    sorted: &SortedRows,
    frame: &[Bound; 2],
    cut_runs: CutRuns,
) -> Result<Vec<Range<u32>>> {
    let [start_bound, end_bound] = frame;
    let starts = edges(sorted, start_bound, Edge::Start)?;
    let ends = edges(sorted, end_bound, Edge::End)?;
    note_reach(sorted, start_bound, &starts, cut_runs);
    note_reach(sorted, end_bound, &ends, cut_runs);

    let both_edges = starts.into_iter().zip(ends);
    Ok(both_edges.map(|(start, end)| start.min(end)..end).collect())
}

/// Tells the surroundings how far the wanted rows' edges go. One that touches the end of the loaded
/// rows may really lie beyond it.
fn note_reach(sorted: &SortedRows, bound: &Bound, edges: &[u32], cut_runs: CutRuns) {
    let is_current_row = *bound == Bound::Rows(0);
    let is_summarized = cut_runs == CutRuns::AreSummarized && Level::of_bound(bound).is_some();
    if is_current_row || is_summarized {
        return;
    }
    let surroundings = &sorted.surroundings;
    for &edge in &edges[surroundings.wanted.clone()] {
        surroundings.reach(edge, edges.len());
    }
}

/// One edge of each row's frame.
fn edges(sorted: &SortedRows, bound: &Bound, edge: Edge) -> Result<Vec<u32>> {
    Ok(match bound {
        Bound::Unbounded => sorted.partitions.iter().map(|run| edge.of(run)).collect(),
        Bound::Peers => sorted.peers.iter().map(|run| edge.of(run)).collect(),
        Bound::Rows(offset) => edges_by_rows(sorted, *offset, edge),
        Bound::Groups(offset) => edges_by_groups(sorted, *offset, edge),
        Bound::Value(limit) => edges_by_value(sorted, limit, edge)?,
    })
}

#[inline]
fn clamp_to(partition: &Range<u32>, row: i64) -> u32 {
    row.clamp(partition.start.into(), partition.end.into()) as u32
}

/// `ROWS n PRECEDING`, with a negative offset, or `ROWS n FOLLOWING`.
fn edges_by_rows(sorted: &SortedRows, offset: i64, edge: Edge) -> Vec<u32> {
    let rows = sorted.partitions.iter().zip(edge.shift()..);
    rows.map(|(partition, row)| clamp_to(partition, offset.saturating_add(row)))
        .collect()
}

/// `GROUPS n PRECEDING` or `FOLLOWING`, where the offset counts sets of peers.
fn edges_by_groups(sorted: &SortedRows, offset: i64, edge: Edge) -> Vec<u32> {
    let mut group_starts: Vec<u32> = sorted.peers.iter().map(|peers| peers.start).collect();
    group_starts.push(sorted.count() as u32);
    group_starts.dedup();
    let group_count = group_starts.len() as i64 - 1;

    let mut group: usize = 0;
    let edge_of_row = |(partition, peers): (&Range<u32>, &Range<u32>)| {
        if group_starts[group] < peers.start {
            group += 1;
        }
        let target = offset.saturating_add(group as i64 + edge.shift());
        let target_start = group_starts[target.clamp(0, group_count) as usize];
        clamp_to(partition, target_start.into())
    };
    let rows = sorted.partitions.iter().zip(&sorted.peers);
    rows.map(edge_of_row).collect()
}

/// `RANGE x PRECEDING` or `FOLLOWING`. `limit` is the sort key with `x` taken off or added. A start
/// passes the rows that come before the limit, and an end also those that equal it.
fn edges_by_value(sorted: &SortedRows, limit: &Expr, edge: Edge) -> Result<Vec<u32>> {
    let values = RangeValues::new(sorted, limit)?;
    let passes = |candidate: u32, row: usize| {
        let ordering = values.compare_to_limit(candidate as usize, row);
        match edge {
            Edge::Start => ordering.is_lt(),
            Edge::End => ordering.is_le(),
        }
    };

    let mut edges = Vec::with_capacity(sorted.count());
    let mut cursor = 0;
    for (row, (partition, peers)) in sorted.partitions.iter().zip(&sorted.peers).enumerate() {
        if values.is_null(row) {
            // Only the other NULLs are within any distance of NULL.
            cursor = edge.of(peers);
        } else {
            cursor = cursor.max(partition.start);
            while cursor < partition.end && passes(cursor, row) {
                cursor += 1;
            }
        }
        edges.push(cursor);
    }
    Ok(edges)
}

/// Each row's sort key, and the limit of its `RANGE` frame.
struct RangeValues<'a> {
    order: &'a SortKey,
    keys: Key,
    limits: Key,
}

impl<'a> RangeValues<'a> {
    fn new(sorted: &SortedRows<'a>, limit: &Expr) -> Result<RangeValues<'a>> {
        let operator = sorted.operator;
        let evaluate = |expr: &Expr| {
            let evaluator = Evaluator::new(expr, operator.columns, operator.clock)?;
            Key::whole(&evaluator.column(&sorted.batch)?)
        };
        // A window with such a frame has exactly one sort key.
        let order = &operator.window.order[0];
        Ok(RangeValues {
            order,
            keys: evaluate(&order.expr)?,
            limits: evaluate(limit)?,
        })
    }

    #[inline]
    fn is_null(&self, row: usize) -> bool {
        self.keys.nulls().is_some_and(|nulls| nulls.is_null(row))
    }

    /// How the key of `candidate` stands to the limit of `row`, in the window's order.
    #[inline]
    fn compare_to_limit(&self, candidate: usize, row: usize) -> Ordering {
        if self.is_null(candidate) {
            return if self.order.nulls_first {
                Ordering::Less
            } else {
                Ordering::Greater
            };
        }
        let ascending = match (&self.keys, &self.limits) {
            (Key::Words(keys), Key::Words(limits)) => keys.value(candidate).cmp(&limits.value(row)),
            (Key::Text(keys), Key::Text(limits)) => keys.value(candidate).cmp(limits.value(row)),
            _ => Ordering::Equal,
        };
        if self.order.descending {
            ascending.reverse()
        } else {
            ascending
        }
    }
}
