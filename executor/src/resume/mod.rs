//! `--resume`: which of a script's writes an earlier run has finished.
//!
//! Each write leaves a [`receipt`] in a [`log`]: what it read, added and removed. A later run goes
//! through the script again, and asks its [`history`] about each write: skip it, run it, or stop
//! because running it could apply a change twice. [`Receipts`] ties the three together.

mod history;
mod log;
mod log_folder;
mod receipt;
mod receipts;

pub use history::Decision;
pub use log_folder::{log_file, prune_logs};
pub use receipt::{Outputs, WriteKind};
pub use receipts::{Intent, Receipts};
