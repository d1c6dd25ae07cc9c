//! What a function's kernel is written against: [`Args`] for a scalar function, [`Accumulator`] for
//! an aggregate, and [`windows::WindowArgs`] for a window function.

mod accumulator;
mod args;
mod last_parsed;
pub mod windows;

pub(crate) use accumulator::SlidingFrame;
pub use accumulator::{Accumulator, CallTypes, Groups};
pub use args::Args;
pub(crate) use args::Optional;
pub(crate) use last_parsed::LastParsed;
