//! The bound query: a tree of relational operators.
//!
//! A [`Query`] has a main [`Plan`], and perhaps some [`Shared`] ones that several places read. A plan is a [`Node`],
//! which says what an operator does, and the plans of its inputs.
//!
//! No operator selects or renames columns. A column is there for as long as something above uses it. So
//! `SELECT sal * 2 AS pay FROM emp WHERE deptno = 10` is a `Read`, a `Filter` and a `Compute`, and the query's output is
//! the one column that the `Compute` defines.

mod aggregate;
mod definitions;
mod join_kind;
mod node;
mod query;
mod tree;
mod window;

pub use aggregate::{Aggregate, Grouping};
pub(crate) use definitions::{copies, firsts, not_distinct, plain_keys};
pub use join_kind::JoinKind;
pub use node::{Limit, Node, Source, Stream};
pub use query::{Query, Shared};
pub use tree::Plan;
pub use window::{Bound, Top, Window, WindowCall};
