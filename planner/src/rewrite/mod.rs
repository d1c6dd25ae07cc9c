//! Changes to a plan that keep its result and make it cheaper.
//!
//! `list` names the rewrites and gives their order. Each has a module of its own, and keeps two promises: the rows are
//! the same, and an expression that can fail sees no row that the query as written would have kept from it.

mod computed_keys;
mod conditions;
mod distinct;
mod fold;
mod inline;
mod join_order;
mod list;
mod prune;
mod pushdown;
mod recheck;
mod shared_scans;
mod top;

pub(crate) use conditions::as_condition;
pub(crate) use fold::fold;
pub use list::Rewrites;
pub(crate) use list::apply;
