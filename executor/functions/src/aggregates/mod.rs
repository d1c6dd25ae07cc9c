//! Aggregate calls, as the engine runs them.
//!
//! [`accumulator`] makes the [`Accumulator`] for a call in a plan. `DISTINCT` and `ORDER BY` inside
//! the call are wrappers around the function's own accumulator, so that no function need know of
//! them.

mod call;
mod distinct;
mod ordered;

pub use crate::kernel::{Accumulator, CallTypes, Groups};
pub use call::{accumulator, standing_for};
