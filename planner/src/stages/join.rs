//! The stages of a join. The right side always ends a stage of its own, and is built into hash tables.
//!
//! If it is small it is *broadcast*: every task gets all of it, and the join is one more step in the left side's maps.
//! Otherwise both sides are shuffled by the keys, and the join is the first step of the map that reads the left side's
//! partitions.

use super::cutter::{Cutter, with_step};
use super::runtime_filter::RuntimeFilter;
use crate::estimate;
use crate::expr::{ColumnSet, Comparison, Expr, Op, columns_of};
use crate::job::{Join, JoinKey, Map, Shuffle, Step};
use crate::join_keys::join_key;
use crate::plan::{JoinKind, Node, Plan};
use crate::types::Layout;

/// One task builds a broadcast table. Past this many rows that is worth it only to spare a much larger side its shuffle.
const QUICK_BUILD_ROWS: f64 = 1_000_000.0;
/// How many times more rows make a side much larger.
const MUCH_LARGER: f64 = 4.0;
/// The least that a row of the left side takes in a shuffle: one key.
const LEAST_ROW_BYTES: f64 = 8.0;

/// What is guessed of a join's inputs.
struct Sizes {
    left_rows: f64,
    right_rows: f64,
    /// Whether the right side is likely to lack many of the left side's keys.
    right_is_selective: bool,
}

impl Sizes {
    fn of(left: &Plan, right: &Plan) -> Sizes {
        let is_selective =
            |node: &Node| matches!(node, Node::Filter(_) | Node::Limit(_) | Node::Values { .. });
        Sizes {
            left_rows: estimate::rows(left),
            right_rows: estimate::rows(right),
            right_is_selective: right.contains(&is_selective),
        }
    }

    fn left_is_much_larger(&self) -> bool {
        self.right_rows * MUCH_LARGER <= self.left_rows
    }
}

/// Runtime filters, by the side of a join that they go down.
#[derive(Default)]
struct SideFilters {
    left: Vec<RuntimeFilter>,
    right: Vec<RuntimeFilter>,
}

impl Cutter<'_> {
    pub(super) fn join(
        &mut self,
        mut inputs: Vec<Plan>,
        kind: JoinKind,
        mut conditions: Vec<Expr>,
        wanted: &ColumnSet,
        filters: Vec<RuntimeFilter>,
    ) -> Vec<Map> {
        let left = inputs.remove(0);
        let right = inputs.remove(0);
        let number = self.join_count;
        self.join_count += 1;

        let sizes = Sizes::of(&left, &right);
        let right_columns = right.columns();
        let mut keys = take_keys(&mut conditions, &right_columns);
        let wanted = wanted | &columns_of(&conditions);
        let mut filters = route_filters(filters, &kind, &right_columns);

        let right_keys = keys.iter_mut().map(|key| &mut key.right);
        let right = self.shuffle_input(right, &wanted, right_keys, filters.right);
        // Each task of a broadcast join sees only some left rows, and cannot tell which right rows stay unmatched.
        let is_broadcast = !kind.tracks_right()
            && (keys.is_empty()
                || self.is_worth_broadcasting(number, right.estimated_bytes, &sizes));
        // Both sides must be cut into the same number of partitions.
        let shuffled_bytes = right.estimated_bytes.max(sizes.left_rows * LEAST_ROW_BYTES);
        let right_shuffle = if is_broadcast {
            Shuffle::Broadcast { join: number }
        } else {
            self.hash_shuffle(
                keys.iter().map(|key| key.right.clone()).collect(),
                shuffled_bytes,
            )
        };
        let mut join = Join {
            kind,
            right_columns: right.columns.iter().cloned().collect(),
            stage: self.add_stage(right.into_stage(right_shuffle)),
            keys,
            conditions,
        };

        // Dropping left rows early pays if many will go, or if it spares a large side some of its shuffle.
        let filters_pay =
            sizes.right_is_selective || (!is_broadcast && sizes.left_is_much_larger());
        if filters_pay && self.tuning.rewrites.has_runtime_filters() {
            filters.left.extend(filters_from(&join));
        }
        let maps = if is_broadcast {
            let key_columns = columns_of(join.keys.iter().map(|key| &key.left));
            self.maps(left, &(&wanted | &key_columns), filters.left)
        } else {
            self.shuffle_left(left, &mut join.keys, &wanted, filters.left, shuffled_bytes)
        };
        with_step(maps, Step::Join(join))
    }

    fn is_worth_broadcasting(&self, join_number: usize, right_bytes: f64, sizes: &Sizes) -> bool {
        let proved_too_big = self.tuning.shuffled_joins.contains(&join_number);
        let fits = right_bytes <= self.tuning.broadcast_bytes as f64 && !proved_too_big;
        fits && (sizes.right_rows <= QUICK_BUILD_ROWS || sizes.left_is_much_larger())
    }

    fn shuffle_left(
        &mut self,
        left: Plan,
        keys: &mut [JoinKey],
        wanted: &ColumnSet,
        filters: Vec<RuntimeFilter>,
        shuffled_bytes: f64,
    ) -> Vec<Map> {
        let left_keys = keys.iter_mut().map(|key| &mut key.left);
        let rows = self.shuffle_input(left, wanted, left_keys, filters);
        let left_keys = keys.iter().map(|key| key.left.clone()).collect();
        let shuffle = self.hash_shuffle(left_keys, shuffled_bytes);
        self.continue_from(rows.into_stage(shuffle))
    }
}

/// Takes the equalities between the sides out of the conditions. A volatile one must be evaluated for each pair.
fn take_keys(conditions: &mut Vec<Expr>, right_columns: &ColumnSet) -> Vec<JoinKey> {
    let mut keys = Vec::new();
    for condition in std::mem::take(conditions) {
        match join_key(&condition, right_columns) {
            Some(sides) if !condition.is_volatile() => keys.push(JoinKey {
                left: sides.left.clone(),
                right: sides.right.clone(),
                nulls_match: condition.op == Op::Compare(Comparison::NotDistinct),
            }),
            _ => conditions.push(condition),
        }
    }
    keys
}

/// Sends each filter from a join further up to the side that has its column. One on a padded side ends here: dropping
/// a row there would not remove its pairs, but put NULLs in them.
fn route_filters(
    filters: Vec<RuntimeFilter>,
    kind: &JoinKind,
    right_columns: &ColumnSet,
) -> SideFilters {
    let mut routed = SideFilters::default();
    for filter in filters {
        let is_on_right = right_columns.contains(&filter.column);
        if is_on_right && !kind.pads_right() {
            routed.right.push(filter);
        } else if !is_on_right && !kind.pads_left() {
            routed.left.push(filter);
        }
    }
    routed
}

/// The filters that a join's right side offers its left side: one for each key that is a column of integers or text.
fn filters_from(join: &Join) -> Vec<RuntimeFilter> {
    if join.kind.keeps_lone_left() {
        return vec![];
    }
    let mut filters = Vec::new();
    for key in &join.keys {
        if let Some(column) = key.left.as_column()
            && matches!(column.ty().layout(), Layout::Integer | Layout::Text)
        {
            filters.push(RuntimeFilter {
                column: column.clone(),
                stage: join.stage,
                key: key.right.clone(),
            });
        }
    }
    filters
}
