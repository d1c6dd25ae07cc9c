//! A staged file, and where it belongs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Which file some rows belong in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// Below the target, such as `day=2024-06-03`.
    pub folder: String,
    pub reducer: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub place: Place,
    pub staged: PathBuf,
}
