//! Guesses at sizes, for ordering joins and choosing partition counts. No result depends on them.
//!
//! - `size` guesses the rows that a plan gives, and the bytes of a row.
//! - `join` guesses the pairs that a join finds.
//! - `selectivity` guesses the share of rows that a condition keeps.

mod join;
mod selectivity;
mod size;

pub(crate) use join::join_rows;
pub(crate) use size::{rows, width};
