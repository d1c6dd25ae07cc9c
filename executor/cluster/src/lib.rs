//! Runs a job on many machines.
//!
//! The `driver` makes each stage a [`Wave`] of tasks. A [`Cluster`], such as [`Spark`], schedules
//! those, retries them, and shuffles their output. Each task is a process of this same program, a
//! `worker`, which runs its share of the stage as the local runner would.
//!
//! ```text
//! driver  --waves-->  cluster  --frames-->  worker
//!         <-reports-           <--frames--
//! ```
//!
//! The cluster sees only opaque [`Frame`]s, so it needs to know nothing of SQL. Every attempt at a
//! task gives the same rows in the same order, so it does not matter which attempt a reducer reads.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod cluster;
mod driver;
mod failure;
mod feeds;
mod frames;
mod inbox;
mod messages;
mod sizing;
mod spark;
mod stage_task;
mod waves;
mod worker;

pub use cluster::{Capacity, Cluster, Feed, Reported, Wave};
pub use driver::{collect, write};
pub use frames::{Frame, REPORT, RETRIABLE_REPORT, read_frame, write_frame};
pub use sizing::tune;
pub use spark::Spark;
pub use worker::{run_task, serve_task};
