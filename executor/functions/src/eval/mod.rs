//! Evaluates expressions over batches.
//!
//! An [`Evaluator`] is an expression prepared for one list of input columns. It evaluates a whole
//! batch one node at a time, so that the cost of walking the tree is shared by thousands of rows.
//! [`Evaluators`] holds several, such as a select list or the terms of a filter.

mod branches;
mod conditional;
mod evaluate;
mod evaluator;
mod evaluators;
mod retry;

pub use evaluate::constant;
pub use evaluator::{Evaluator, position, positions};
pub use evaluators::Evaluators;
pub use retry::try_in_rounds;
