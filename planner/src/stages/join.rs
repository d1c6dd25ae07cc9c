//! The stages of a join: the right side is broadcast if it is small, and otherwise both sides are shuffled.

use super::sift::Sift;
use super::{Cutter, with_step};
use crate::estimate::{self, join_key};
use crate::expr::{ColumnSet, Comparison, Op, columns_of};
use crate::job::{Join, JoinKey, Map, Shuffle, Stage, Step};
use crate::plan::{JoinKind, Node, Plan};
use crate::{Expr, Layout};

/// One task builds a broadcast table. Past this many rows that is worth it only to spare a much larger side its shuffle.
const QUICK_BUILD_ROWS: f64 = 1_000_000.0;
const MUCH_LARGER: f64 = 4.0;

impl Cutter<'_> {
    pub(super) fn join(
        &mut self,
        mut plan: Plan,
        wanted: &ColumnSet,
        sifts: Vec<Sift>,
    ) -> Vec<Map> {
        let (left, right) = plan.take_sides();
        let Node::Join { kind, conditions } = plan.node else {
            return vec![];
        };
        let (number, right_columns) = (self.joins, right.columns());
        self.joins += 1;
        let (mut keys, conditions) = split_keys(conditions, &right_columns);
        let wanted = wanted | &columns_of(&conditions);
        let (left_rows, right_rows) = (estimate::rows(&left), estimate::rows(&right));
        let is_selective = right.contains(&|node| {
            matches!(node, Node::Filter(_) | Node::Limit(_) | Node::Values { .. })
        });

        let (mut right_sifts, mut left_sifts): (Vec<Sift>, Vec<Sift>) = sifts
            .into_iter()
            .partition(|sift| right_columns.contains(&sift.column));
        right_sifts.retain(|_| !matches!(kind, JoinKind::Left | JoinKind::Full));
        left_sifts.retain(|_| !matches!(kind, JoinKind::Right | JoinKind::Full));
        let built = self.outgoing(
            right,
            &wanted,
            keys.iter_mut().map(|key| &mut key.right),
            right_sifts,
        );
        let is_small = built.estimated_bytes <= self.tuning.broadcast_bytes as f64
            && (right_rows <= QUICK_BUILD_ROWS || right_rows * MUCH_LARGER <= left_rows)
            && !self.tuning.shuffled_joins.contains(&number);
        let broadcasts = !kind.tracks_right() && (is_small || keys.is_empty());
        let partitions = self
            .tuning
            .hash_partitions(built.estimated_bytes.max(left_rows * 8.0));
        let by = |side: Vec<Expr>| {
            if side.is_empty() {
                Shuffle::Gather
            } else {
                Shuffle::Hash {
                    keys: side,
                    partitions,
                }
            }
        };
        let shuffle = if broadcasts {
            Shuffle::Broadcast { join: number }
        } else {
            by(keys.iter().map(|key| key.right.clone()).collect())
        };
        let stage = self.add(Stage::new(
            built.maps,
            built.columns.iter().cloned(),
            shuffle,
        ));

        if self.tuning.rewrites.has_runtime_filters()
            && !kind.keeps_lone_left()
            && (is_selective || !broadcasts && right_rows * MUCH_LARGER <= left_rows)
        {
            let siftable = keys
                .iter()
                .filter(|key| matches!(key.left.ty.layout(), Layout::Integer | Layout::Text));
            left_sifts.extend(siftable.filter_map(|key| {
                Some(Sift {
                    column: key.left.as_column()?.clone(),
                    stage,
                    key: key.right.clone(),
                })
            }));
        }
        let maps = if broadcasts {
            self.maps(
                left,
                &(&wanted | &columns_of(keys.iter().map(|key| &key.left))),
                left_sifts,
            )
        } else {
            let rows = self.outgoing(
                left,
                &wanted,
                keys.iter_mut().map(|key| &mut key.left),
                left_sifts,
            );
            self.then(Stage::new(
                rows.maps,
                rows.columns,
                by(keys.iter().map(|key| key.left.clone()).collect()),
            ))
        };
        with_step(
            maps,
            Step::Join(Join {
                kind,
                stage,
                right_columns: built.columns.into_iter().collect(),
                keys,
                conditions,
            }),
        )
    }
}

/// The equalities between the sides, and the other conditions.
fn split_keys(mut conditions: Vec<Expr>, right_columns: &ColumnSet) -> (Vec<JoinKey>, Vec<Expr>) {
    let mut keys = vec![];
    conditions.retain(|condition| {
        let nulls_match = condition.op == Op::Compare(Comparison::NotDistinct);
        let key = join_key(condition, right_columns).filter(|_| !condition.is_volatile());
        keys.extend(key.map(|(left, right)| JoinKey {
            left: left.clone(),
            right: right.clone(),
            nulls_match,
        }));
        key.is_none()
    });
    (keys, conditions)
}
