//! Paths that the program works out for itself.

use std::path::{Path, PathBuf};

/// Where mrsql keeps what it remembers between runs.
pub fn state_folder() -> Option<PathBuf> {
    let base = match std::env::var_os("XDG_STATE_HOME") {
        Some(folder) if !folder.is_empty() => PathBuf::from(folder),
        _ => std::env::home_dir()?.join(".local/state"),
    };
    Some(base.join("mrsql"))
}

/// Whether both paths exist, and lead to one file.
pub fn is_same_file(one: impl AsRef<Path>, other: impl AsRef<Path>) -> bool {
    match (one.as_ref().canonicalize(), other.as_ref().canonicalize()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}
