//! The aggregate functions, which `declarations` lists.
//!
//! They are of two kinds. Most keep a small state for each group, and two such states can be
//! merged: these implement `fold::Fold`, usually by way of `monoid`. The others (`collect` and
//! `quantile`) need all of a group's values, and keep them in [`HeldRows`] until the end.

mod collect;
mod count;
mod declarations;
mod fold;
mod held;
mod moments;
mod monoid;
mod pick;
mod quantile;
mod sketch;
mod sum;

pub(crate) use declarations::FUNCTIONS;
pub(crate) use held::{GroupedRows, HeldRows};
pub(crate) use pick::{max, min};
pub(crate) use sum::sum;
