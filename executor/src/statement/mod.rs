//! What each kind of statement does. Each has a module, and takes only what it needs: `Queries` to
//! read, a `Namespace` to find tables, and a `Writer` to change files.
//!
//! A statement borrows the session, so it cannot change it. It gives an [`Effect`], which the
//! session applies once the statement has succeeded.

mod analysis;
mod assert;
mod copy;
mod create_table;
mod create_view;
mod creation;
mod dispatch;
mod drop;
mod effect;
mod explain;
mod hive;
mod insert;
mod show;
mod summarize;
mod variable;

pub use dispatch::execute;
pub use effect::Effect;
pub use hive::set_hive_key;
