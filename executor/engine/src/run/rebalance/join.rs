//! Pairs up the buckets of a shuffled join's two sides.
//!
//! Both sides were hashed alike, so bucket `n` of the left can match only bucket `n` of the right.
//! Whatever is done to one side is therefore done to the other. The [`JoinPairer`] merges small pairs
//! of buckets, and hashes a pair again if even its smaller side is too large to build a table of.
//!
//! Each resulting [`JoinPair`] builds whichever of its own sides is smaller. If the other is far
//! larger, as when one key is very common there, it is cut into runs that each probe their own copy
//! of the table. That needs no shuffle, and so works even on a single key.

use std::ops::Range;

use mrsql_base::Result;
use mrsql_planner::Column;
use mrsql_planner::job::Join;

use super::reshuffle::Reshuffler;
use super::sizing::{Consumer, FIRST_REHASH, LAST_ROUND, Target, merge_neighbours};
use crate::operators::join::{BuildSide, JoinRoles};
use crate::run::reduce::JoinPair;
use crate::shuffle::{HashKeys, Partition};

/// Makes the units of work of one shuffled join.
pub struct JoinPairer<'a> {
    pub join: &'a Join,
    pub left_columns: &'a [Column],
    pub reshuffler: Reshuffler<'a>,
}

/// The same buckets of both sides.
struct Sides {
    left: Partition,
    right: Partition,
}

impl Sides {
    fn only_buckets(&self, buckets: Range<usize>) -> Sides {
        Sides {
            left: self.left.only_buckets(buckets.clone()),
            right: self.right.only_buckets(buckets),
        }
    }

    fn smaller_bytes(&self) -> usize {
        self.left.bytes().min(self.right.bytes())
    }

    fn larger_bytes(&self) -> usize {
        self.left.bytes().max(self.right.bytes())
    }
}

impl JoinPairer<'_> {
    /// The pairs that together cover all the rows of both sides.
    pub fn pair(&self, left: Partition, right: Partition) -> Result<Vec<JoinPair>> {
        self.pair_buckets(Sides { left, right }, FIRST_REHASH)
    }

    /// `round` is the round of hashing in which an oversized pair of these buckets would be split.
    fn pair_buckets(&self, all: Sides, round: u64) -> Result<Vec<JoinPair>> {
        let context = self.reshuffler.context;
        let all_build_bytes = all.smaller_bytes();
        let build_target = Target::new(all_build_bytes, Consumer::HashTable, context);
        let probe_target = Target::new(all.larger_bytes(), Consumer::Sequential, context);

        // A pair is full when either side reaches its target, so the probe side is scaled to match.
        let weight_of = |bucket: usize| {
            let sides = all.only_buckets(bucket..bucket + 1);
            let scaled_probe_bytes =
                sides.larger_bytes() as f64 * build_target.bytes as f64 / probe_target.bytes as f64;
            sides.smaller_bytes().max(scaled_probe_bytes as usize)
        };

        let mut pairs = vec![];
        for buckets in merge_neighbours(all.left.buckets(), build_target.bytes, weight_of) {
            let sides = all.only_buckets(buckets);
            let build_bytes = sides.smaller_bytes();
            let can_rehash = round <= LAST_ROUND && !self.join.keys.is_empty();
            if can_rehash && build_target.is_exceeded_by(build_bytes) {
                // If the last hashing left most rows together they share a key, and this try is the
                // last.
                let is_one_heavy_key = round > FIRST_REHASH && build_bytes > all_build_bytes / 2;
                let next_round = 1 + if is_one_heavy_key { LAST_ROUND } else { round };
                let bucket_count = build_target.buckets_for(build_bytes).max(2);
                let rehashed = self.rehash(sides, round, bucket_count)?;
                pairs.extend(self.pair_buckets(rehashed, next_round)?);
            } else {
                pairs.extend(self.assign_roles(sides, probe_target));
            }
        }
        Ok(pairs)
    }

    fn rehash(&self, sides: Sides, round: u64, buckets: usize) -> Result<Sides> {
        let join = self.join;
        let left_exprs = join.keys.iter().map(|key| &key.left);
        let left_keys = HashKeys::new(left_exprs, self.left_columns).for_join(join);
        let right_exprs = join.keys.iter().map(|key| &key.right);
        let right_keys = HashKeys::new(right_exprs, &join.right_columns).for_join(join);

        let reshuffler = self.reshuffler;
        Ok(Sides {
            left: reshuffler.by_hash(sides.left, &left_keys, round, buckets)?,
            right: reshuffler.by_hash(sides.right, &right_keys, round, buckets)?,
        })
    }

    /// Gives one pair, or one for each run of a probe side that is worth sharing among tasks.
    fn assign_roles(&self, sides: Sides, probe_target: Target) -> Vec<JoinPair> {
        // Each run builds the table anew, which pays only if the run is at least as large.
        let run_bytes = probe_target.bytes.max(sides.smaller_bytes());
        let build_side = self.choose_build_side(&sides);
        let (probe, build) = match build_side {
            BuildSide::Left => (sides.right, sides.left),
            BuildSide::Right => (sides.left, sides.right),
        };
        let can_share_probing = !self.roles(build_side).gives_lone_build_rows();
        let probe_runs = if can_share_probing && probe.bytes() > 2 * run_bytes {
            probe.into_runs(run_bytes)
        } else {
            vec![probe]
        };
        let pair_with_build = |probe| JoinPair {
            probe,
            build: build.clone(),
            build_side,
        };
        probe_runs.into_iter().map(pair_with_build).collect()
    }

    /// The smaller side, unless neither fits in memory and one need only be kept as its distinct keys.
    fn choose_build_side(&self, sides: &Sides) -> BuildSide {
        if sides.smaller_bytes() > self.reshuffler.context.sizes().largest_partition {
            let left_needs_only_keys = self.roles(BuildSide::Left).builds_only_keys();
            let right_needs_only_keys = self.roles(BuildSide::Right).builds_only_keys();
            if left_needs_only_keys && !right_needs_only_keys {
                return BuildSide::Left;
            }
            if right_needs_only_keys && !left_needs_only_keys {
                return BuildSide::Right;
            }
        }
        if sides.left.bytes() < sides.right.bytes() {
            BuildSide::Left
        } else {
            BuildSide::Right
        }
    }

    fn roles(&self, build_side: BuildSide) -> JoinRoles<'_> {
        JoinRoles::new(self.join, self.left_columns, build_side)
    }
}
