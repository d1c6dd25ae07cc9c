//! What tasks do to rows.
//!
//! An operator takes batches, and gives its output to a callback, so nothing is queued between two
//! of them. A [`Pipeline`] chains those that a map is made of. Each operator is written once, and
//! serves a map, a combiner and a reducer alike.

pub mod aggregate;
pub mod join;
mod pipeline;
pub mod top;
mod transform;
mod unnest;
pub mod window;

pub use pipeline::{Pipeline, SideInputs};
