//! Columns as the engine holds them, and the work on them that every operator and format shares.
//!
//! Rows move through a job in [`Batch`]es of Arrow arrays. Each array has one of the few layouts
//! of [`mrsql_planner::Layout`]: a date, a timestamp and a short decimal are all `Int64` here,
//! and the plan knows which. So a kernel is written once for a layout, not once for each type.
//!
//! | To | Use |
//! |---|---|
//! | Read and build columns | [`typed`], [`text`], [`nested`] |
//! | Compare values | [`key`], which defines equality and order, and [`compare()`] |
//! | Group, join and sort by them | [`key_table`], [`GroupKeys`], [`runtime_filter`], [`words`] |
//! | Change a value's type | [`cast`], which uses [`parse`], [`spell`], [`json`] and [`rounding`] |
//! | Bring rows into a job, and out of it | [`scan`] and [`sink`], where the engine meets the formats |
//! | Hand them to another program | [`interchange`] |
//! | Send them to disk or to another machine | [`wire`] |

#![deny(unsafe_code)]
#![warn(missing_docs)]

#[cfg(test)]
mod agreement_tests;
mod arrays;
mod batch;
pub mod cast;
mod compare;
mod counting_sort;
mod footprint;
mod group_keys;
pub mod interchange;
pub mod json;
pub mod key;
pub mod key_table;
mod layout;
pub mod nested;
pub mod parse;
pub mod rounding;
pub mod runtime_filter;
pub mod scan;
mod simd;
pub mod sink;
pub mod spell;
pub mod text;
pub mod typed;
mod values;
mod vector;
pub mod wire;
pub mod words;

pub use arrays::{concat, indices, repeated, take};
pub use batch::{Batch, Emit};
pub use compare::compare;
pub use counting_sort::counting_sort;
pub use footprint::compact;
pub use group_keys::GroupKeys;
pub use layout::{data_type, labelled, nulls};
pub use simd::{set_rows, test_each, test_pairs, vectorized};
pub use values::{from_values, value_at};
pub use vector::Vector;
