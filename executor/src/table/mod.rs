//! Tables and views: what defines them, where they are kept, and how their rows change.
//!
//! A [`Namespace`] finds a name's [`Entry`], among the run's own tables or in the [`Warehouse`]. An
//! entry is plain data: a [`Definition`] and where its rows are. [`table_of`] makes it a `Table`,
//! which can be scanned and changed.

mod constraints;
mod definition;
mod entry;
mod folder;
mod format;
mod keep;
mod kinds;
mod memory;
mod namespace;
mod registered;
mod seam;
mod stored_definition;
mod warehouse;

pub use constraints::{Survivors, checked};
pub use definition::{Definition, Registered};
pub use entry::{Entry, Storage, TableChange};
pub use format::{reading_options, target_for};
pub use keep::{add_definition_file, keep, lock_home, remove_from_warehouse};
pub use kinds::table_of;
pub use namespace::Namespace;
pub use registered::{partitions_on_disk, register, with_registered};
pub use seam::{ChosenPartitions, Insertion};
pub use stored_definition::to_json;
pub use warehouse::{DATA_FOLDER, Warehouse, definition_file};
