//! The hash join, for every kind of join.
//!
//! [`JoinRoles`] says which side is built and which probes, and what the kind asks of each. The build
//! side becomes a [`JoinTable`], which tasks can share. Each task probes it through a [`Joiner`] of
//! its own. A join without keys is the case in which every row has the same key.

mod gather;
mod index;
mod joiner;
mod roles;
mod table;

pub use joiner::Joiner;
pub use roles::{BuildSide, JoinRoles};
pub use table::JoinTable;
