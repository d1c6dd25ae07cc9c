//! Values and files as Hive and Spark read and write them. The dialect's functions are in `functions::hive`.

pub mod cast;
pub mod date_pattern;
pub mod moments;
mod serde;

pub use serde::{Serde, Tally};
