//! The arithmetic operators, which `declarations` lists. Overflow and division by zero are errors.
//!
//! `checked` has the loop that they share. The kernels are in `numbers` for integers and doubles,
//! in `decimals`, and in `temporal` for dates, times and intervals.

mod checked;
mod decimals;
mod declarations;
mod numbers;
mod temporal;

pub(crate) use decimals::{Digits, LARGEST_DECIMAL};
pub(super) use declarations::FUNCTIONS;
pub(crate) use temporal::in_range;
