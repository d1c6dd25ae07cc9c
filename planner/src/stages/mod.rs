//! Cuts a plan into stages: wherever rows must meet, one stage ends in a shuffle and the next begins.
//!
//! A `Cutter` walks the plan. For each operator it returns the *unfinished maps* that give that operator's rows. A
//! filter or a computation only adds a step to its input's maps. An aggregation or a sort finishes them as a stage, and
//! returns a new map that reads that stage.
//!
//! - `cutter` has the state of the walk, and finishes stages.
//! - `operators` is the walk itself, with the operators that need no shuffle.
//! - `reducers` and `join` have those that do.
//! - `runtime_filter` carries a join's keys down to the scans of its other side.
//! - `tuning` has the settings that all of them follow.

mod cutter;
mod join;
mod operators;
mod reducers;
mod runtime_filter;
mod tuning;

pub(crate) use operators::cut;
pub use tuning::Tuning;
