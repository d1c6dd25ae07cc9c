//! Runs a job's stages on this machine.
//!
//! [`run`] puts each stage's tasks on threads. A task reads splits of its input, passes the batches
//! through the `operators`, and hands them to the [`shuffle`] or to the job's destination. The
//! engine knows no file format: a table is whatever gives splits of batches.
//!
//! Each of `run`, `operators`, `shuffle` and [`order`] uses only those after it. MapReduce's terms
//! are to be found here:
//!
//! | Term | Type | File |
//! |---|---|---|
//! | split | `Split` | `run/split.rs` |
//! | mapper | `Task`, `Pipeline` | `run/task.rs`, `operators/pipeline.rs` |
//! | combiner | `Combiner` | `run/combine.rs` |
//! | partitioner | [`shuffle::Partitioner`] | `shuffle/partitioner.rs` |
//! | spill | `Spiller` | `shuffle/spill.rs` |
//! | reducer | `Reducer` | `run/reduce.rs` |

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod operators;
pub mod order;
pub mod run;
pub mod shuffle;
