//! Columns as the engine holds them: Arrow arrays in one of the few layouts of [`mrsql_planner::Layout`].
//!
//! A date, a timestamp and a short decimal are all `Int64` here, and the plan knows which. [`interchange`] converts
//! to and from Arrow's own types at the edges. Rows enter a job through [`scan`] and leave it through [`sink`], which
//! is all that the engine and the file formats know of each other.

#![deny(unsafe_code)]

mod batch;
pub mod cast;
mod compare;
mod counting_sort;
pub mod interchange;
pub mod json;
pub mod key;
pub mod key_table;
mod layout;
pub mod nested;
mod operand;
pub mod parse;
pub mod scan;
pub mod sift;
pub mod sink;
pub mod spell;
#[allow(unsafe_code)]
pub mod text;
pub mod typed;
mod values;
mod vector;
mod wire;
pub mod words;

pub use batch::{Batch, Emit, compact, concat, indices, take};
pub use compare::compare;
pub use counting_sort::counting_sort;
pub use layout::{data_type, nulls};
pub use operand::Vector;
pub use values::{from_values, repeated, value_at};
pub use vector::{set_rows, test_each, test_pairs, vectorized};
