//! Changes to a plan that keep its result and make it cheaper.
//!
//! [`list`] names the rewrites and gives their order. Each has a module of its own, and keeps two promises: the rows
//! are the same, and a query that succeeds as written still succeeds.

mod distinct;
mod join_order;
mod list;
mod prune;
mod pushdown;
mod sharing;
mod simplify;
mod top;

pub use list::Rewrites;
pub(crate) use list::apply;
pub(crate) use simplify::{as_condition, fold};
