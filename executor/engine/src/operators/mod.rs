//! What tasks do to rows. Every operator is written once, and serves a map, a combiner and a reducer alike.

pub mod aggregate;
mod join;
pub mod order;
mod pipeline;
mod stream;
pub mod top;
mod unnest;
pub mod window;

pub use join::{JoinTable, Joiner, Roles};
pub use pipeline::{Pipeline, Sides};
