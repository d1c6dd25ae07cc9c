//! Tells one version of a file from another, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

/// What a listing says of a file. It differs once the file has been changed or replaced.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    /// In bytes.
    pub size: u64,
    /// In nanoseconds since 1970. A remote file's is cut to whole seconds.
    pub modified: i64,
    identity: Identity,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Identity {
    Inode(u64),
    EntityTag(Option<String>),
}

impl Stamp {
    /// The stamp of a file on this machine. Renaming the file keeps it.
    pub fn local(metadata: &Metadata) -> Stamp {
        let whole_seconds = metadata.mtime().saturating_mul(NANOSECONDS_PER_SECOND);
        Stamp {
            size: metadata.len(),
            modified: whole_seconds.saturating_add(metadata.mtime_nsec()),
            identity: Identity::Inode(metadata.ino()),
        }
    }

    /// Takes the time in whole seconds, since S3 gives fractions in a listing and none for a single key.
    pub(crate) fn remote(size: u64, seconds: i64, entity_tag: Option<String>) -> Stamp {
        Stamp {
            size,
            modified: seconds.saturating_mul(NANOSECONDS_PER_SECOND),
            identity: Identity::EntityTag(entity_tag),
        }
    }

    /// A looser test than equality, for a file that was renamed: some file systems then give it another inode.
    pub(crate) fn has_same_contents(&self, other: &Stamp) -> bool {
        self.size == other.size && self.modified == other.modified
    }
}
