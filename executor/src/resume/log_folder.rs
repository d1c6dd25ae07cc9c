//! The folder that holds a log for each job. A job that runs with a new date each night leaves a new
//! log each night, so old ones are removed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::provenance::digest;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Without its log a resumed run would append again, so even a yearly job must find its own.
const LIFETIME: Duration = DAY.saturating_mul(400);
const EXTENSION: &str = "jsonl";
/// An empty file, whose age says when the folder was last pruned.
const LAST_PRUNED: &str = "pruned";

pub fn log_file(folder: &Path, job: &str) -> PathBuf {
    folder.join(digest(job)).with_extension(EXTENSION)
}

/// Removes the logs that have outlived their use, at most once a day. No run depends on that, so
/// nothing here is an error.
pub fn prune_logs(folder: &Path) {
    let marker = folder.join(LAST_PRUNED);
    if age(&marker).is_some_and(|age| age < DAY) {
        return;
    }
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for path in entries.flatten().map(|entry| entry.path()) {
        let is_log = path.extension().is_some_and(|found| found == EXTENSION);
        if is_log && age(&path).is_some_and(|age| age > LIFETIME) {
            let _ = fs::remove_file(path);
        }
    }
    let _ = fs::File::create(marker);
}

fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}
