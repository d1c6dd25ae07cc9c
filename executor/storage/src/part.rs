//! What a task reports of each file that it has staged, so that the statement can give the file its name.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Which file some rows belong in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// Below the target, such as `day=2024-06-03`.
    pub folder: String,
    /// The reducer that gave the rows, where each has files of its own.
    pub reducer: Option<usize>,
}

/// A staged file, and where it belongs.
#[derive(Serialize, Deserialize)]
pub struct Part {
    /// Where its rows belong.
    pub place: Place,
    /// In the staging folder.
    pub staged: PathBuf,
}
