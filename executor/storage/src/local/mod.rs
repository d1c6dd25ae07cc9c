//! Publishing on this machine, so that a reader sees each file and each partition wholly old or wholly new.
//!
//! A [`LocalStaging`] enters its table's `registry` with a `run`, a folder that it keeps locked and stages in. A single
//! file is then published by one rename. A change to a folder is cut into steps by the `plan`: a `folder_swap` builds a
//! folder anew and exchanges it with the old one, and `file_moves` rename files one by one. The `journal` lists the
//! steps before they are taken, so that whoever finds the run unlocked can undo them.

mod access;
pub(crate) mod disk;
mod file_moves;
mod folder_swap;
mod journal;
mod old_staging;
mod plan;
mod registry;
mod run;
mod site;
mod staging;
mod stream;

pub(crate) use registry::recover_around;
pub(crate) use staging::LocalStaging;
pub use staging::missing_folder;
pub(crate) use stream::{StreamStaging, is_stream};
