//! Window functions.
//!
//! A [`WindowOperator`] sorts rows by the window's `PARTITION BY` and `ORDER BY`. `frames` then finds
//! each row's frame, and `calls` computes a column for each function. [`evaluate_in_memory`] does so
//! for all of a reducer's rows at once. If those are too many, [`SlicedWindow`] does it a slice at a
//! time, with a `summary` of each slice standing in for the rows that are not loaded.
//!
//! In this module a partition is SQL's: the rows with equal `PARTITION BY` keys. Peers are the rows
//! of a partition that tie in its order.

mod calls;
mod frames;
mod in_memory;
mod sliced;
mod sorted;
mod summary;

pub use in_memory::{bytes_needed, evaluate_in_memory};
pub use sliced::SlicedWindow;
pub use sorted::{WindowOperator, sort_keys};
