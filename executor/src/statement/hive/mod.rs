//! The statements of HiveQL that our own SQL does not have.

mod databases;
mod dispatch;
mod keys;
mod load;
mod partitions;

pub use dispatch::execute;
pub use keys::set_hive_key;
