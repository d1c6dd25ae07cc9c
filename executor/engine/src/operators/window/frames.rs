//! Where each row's frame starts and ends.

use std::cmp::Ordering;
use std::ops::Range;

use mrsql_base::Result;
use mrsql_column::key::Key;
use mrsql_functions::eval::Evaluator;
use mrsql_planner::Expr;
use mrsql_planner::plan::Bound;

use super::Sorted;

impl Sorted<'_> {
    pub fn frames(&self, frame: &[Bound; 2]) -> Result<Vec<Range<u32>>> {
        self.frames_with(frame, |_| false)
    }

    /// An edge that `is_summed_up` may stop at the end of the rows at hand, though the partition goes on.
    pub fn frames_with(
        &self,
        frame: &[Bound; 2],
        is_summed_up: impl Fn(&Bound) -> bool,
    ) -> Result<Vec<Range<u32>>> {
        let [starts, ends] = [self.edges(&frame[0], false)?, self.edges(&frame[1], true)?];
        for (bound, edges) in frame.iter().zip([&starts, &ends]) {
            if !is_summed_up(bound) && *bound != Bound::Rows(0) {
                edges[self.surroundings.wanted.clone()]
                    .iter()
                    .for_each(|edge| self.surroundings.reach(*edge, edges.len()));
            }
        }
        Ok(starts
            .into_iter()
            .zip(ends)
            .map(|(start, end)| start.min(end)..end)
            .collect())
    }

    /// For each row, its frame's first row or, if `is_end`, the row after its last.
    fn edges(&self, bound: &Bound, is_end: bool) -> Result<Vec<u32>> {
        let edge = |rows: &Range<u32>| if is_end { rows.end } else { rows.start };
        let within = |position: i64, partition: &Range<u32>| {
            position.clamp(partition.start.into(), partition.end.into()) as u32
        };
        let partitions = self.partitions.iter();
        Ok(match bound {
            Bound::Unbounded => partitions.map(edge).collect(),
            Bound::Peers => self.peers.iter().map(edge).collect(),
            Bound::Rows(offset) => partitions
                .zip(i64::from(is_end)..)
                .map(|(all, row)| within(offset.saturating_add(row), all))
                .collect(),
            Bound::Groups(offset) => {
                let mut starts: Vec<u32> = self
                    .peers
                    .iter()
                    .map(|peers| peers.start)
                    .chain([self.peers.len() as u32])
                    .collect();
                starts.dedup();
                let mut group = 0;
                let edges = partitions.zip(&self.peers).map(|(all, peers)| {
                    group += usize::from(starts[group] < peers.start);
                    let target = offset
                        .saturating_add(group as i64 + i64::from(is_end))
                        .clamp(0, starts.len() as i64 - 1);
                    within(starts[target as usize].into(), all)
                });
                edges.collect()
            }
            Bound::Value(limit) => self.edges_by_value(limit, is_end)?,
        })
    }

    fn edges_by_value(&self, limit: &Expr, is_end: bool) -> Result<Vec<u32>> {
        let order = &self.window.order[0];
        let key =
            |expr| Key::whole(&Evaluator::new(expr, self.columns, self.clock)?.column(&self.rows)?);
        let (keys, limits) = (key(&order.expr)?, key(limit)?);
        let is_null = |row: u32| {
            keys.nulls()
                .is_some_and(|nulls| nulls.is_null(row as usize))
        };
        // How a row stands to another's limit, in the window's order.
        let standing = |row: u32, owner: usize| {
            let ascending = match (&keys, &limits) {
                _ if is_null(row) => {
                    return if order.nulls_first {
                        Ordering::Less
                    } else {
                        Ordering::Greater
                    };
                }
                (Key::Words(keys), Key::Words(limits)) => {
                    keys.value(row as usize).cmp(&limits.value(owner))
                }
                (Key::Text(keys), Key::Text(limits)) => {
                    keys.value(row as usize).cmp(limits.value(owner))
                }
                _ => Ordering::Equal,
            };
            if order.descending {
                ascending.reverse()
            } else {
                ascending
            }
        };
        let mut edge = 0;
        let edges =
            self.partitions
                .iter()
                .zip(&self.peers)
                .enumerate()
                .map(|(row, (all, peers))| {
                    edge = edge.max(all.start);
                    if is_null(row as u32) {
                        edge = if is_end { peers.end } else { peers.start };
                    }
                    while !is_null(row as u32)
                        && edge < all.end
                        && (standing(edge, row).is_lt() || is_end && standing(edge, row).is_eq())
                    {
                        edge += 1;
                    }
                    edge
                });
        Ok(edges.collect())
    }
}
