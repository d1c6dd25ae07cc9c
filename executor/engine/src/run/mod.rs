//! Runs a job.
//!
//! A [`Schedule`] says which stage runs when, and a [`StageRunner`] runs it. The [`LocalRunner`] does
//! so on this machine's threads:
//!
//! 1. `inputs` cuts the stage's input into splits, and a `queue` hands them out.
//! 2. Each `task` reads splits through the stage's map, its combiner, and a sink. If the input is an
//!    earlier stage, reading a split means running that stage's reducer on it.
//! 3. [`rebalance`] turns the shuffled buckets into partitions of a good size.
//! 4. [`Outputs`] keeps those until no stage needs them.

mod combine;
mod inputs;
mod local;
mod outputs;
mod queue;
pub mod rebalance;
mod reduce;
pub mod sampling;
mod schedule;
mod split;
mod task;

pub use local::{LocalRunner, run};
pub use outputs::{Outputs, too_big_to_broadcast};
pub use schedule::{Schedule, StageRunner, counters};
