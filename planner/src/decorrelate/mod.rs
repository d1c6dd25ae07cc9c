//! Turns a join whose right side uses the left side's columns into ordinary joins. Every correlated subquery and every
//! `LATERAL` is such a join.
//!
//! Running the right side once for each left row would be far too slow. Instead it is computed once for the *domain*:
//! the distinct values of the outer columns that it uses. The domain is pushed down the right side until nothing below
//! refers to the outer row, and every operator on the way keeps the domain's values apart. The result is joined back on
//! those values. (Neumann and Kemper's method.)
//!
//! So `(SELECT max(sal) FROM emp e WHERE e.hiredate < d.opened)` pairs `emp` with the distinct values of `opened`,
//! filters the pairs, groups them by `opened`, and joins the groups with `d`.
//!
//! - `decorrelator` handles the join itself, and the cases that need no domain.
//! - `domain` pushes the domain down.
//! - `totals` keeps `count` right for outer rows that find nothing.
//! - `reusable` lets the left side's rows be read again for the domain.

mod decorrelator;
mod domain;
mod reusable;
mod totals;

pub(crate) use decorrelator::Decorrelator;
pub(crate) use reusable::Reusable;
