//! Adapts a shuffle's partitions to the data, once its real sizes are known.
//!
//! The planner can only guess how many buckets a shuffle needs. Afterwards a [`Rebalancer`] merges the
//! small ones and splits the large ones, and `JoinPairer` does the like for the two sides of a join.
//! `sizing` says what is small and what is large, and a [`Reshuffler`] moves the rows that must move.

mod join;
mod partitions;
mod reshuffle;
mod sizing;
mod skew;

pub(super) use join::JoinPairer;
pub use partitions::Rebalancer;
pub use reshuffle::Reshuffler;
pub use sizing::merge_neighbours;
pub(super) use sizing::{Consumer, Target};
