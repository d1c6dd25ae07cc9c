//! Runs a job. [`task`] is the work of one task, which depends only on its stage and its splits; [`schedule`] orders
//! the stages, and [`local`] puts their tasks on threads.

mod combine;
mod local;
mod queue;
mod reduce;
pub mod sampling;
mod schedule;
mod settle;
mod stored;
mod task;

pub use local::{LocalRunner, run, too_big_to_broadcast};
pub use schedule::{Runner, Schedule, counters};
pub use settle::merged;
pub use stored::{Outputs, Stored};
