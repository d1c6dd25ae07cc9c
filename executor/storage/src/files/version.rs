//! Tells whether a local file still holds what it held when a statement began.
//!
//! A log may grow under a query, which then reads it up to the size that it had. But a file that is rewritten in place
//! would give a mix of old and new rows. So after each read of a block, the file's size and time are compared with
//! those in its [`Version`]. A write changes the time before it changes any byte, so no mixed block gets through.
//!
//! | The file is | Verdict |
//! |---|---|
//! | as it was | unchanged |
//! | shorter, or as long with a new time | rewritten |
//! | longer | grown, if the first and last bytes that it had are still there; otherwise rewritten |

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Mutex;
use std::time::Duration;

use mrsql_base::locked;
use serde::{Deserialize, Serialize};

/// How much of each end of a file is in its checksum.
const END_BYTES: u64 = 1_024;

/// An append changes a file's time before its size. This long is allowed for the size to follow.
const APPEND_DURATION: Duration = Duration::from_millis(100);

/// One state of a local file.
#[derive(Serialize, Deserialize)]
pub(super) struct Version {
    inode: u64,
    size: u64,
    /// In nanoseconds since 1970.
    modified: i128,
    /// The checksum of both ends. It is taken when the file is first opened, since many listed files never are.
    ends: Mutex<Option<u32>>,
}

fn modified(metadata: &Metadata) -> i128 {
    i128::from(metadata.mtime()) * 1_000_000_000 + i128::from(metadata.mtime_nsec())
}

impl Version {
    pub(super) fn of(metadata: &Metadata) -> Version {
        Version {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: modified(metadata),
            ends: Mutex::default(),
        }
    }

    /// In microseconds since 1970.
    pub(super) fn modified_micros(&self) -> i64 {
        self.modified.div_euclid(1_000) as i64
    }

    /// Opens the file at `path`, unless another has taken its place.
    pub(super) fn open(&self, path: &str) -> io::Result<File> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // Another machine may give a shared file another inode, so that alone proves nothing.
        if metadata.ino() != self.inode && !self.matches(&metadata) {
            return Err(changed("was replaced"));
        }
        let mut ends = locked(&self.ends);
        if ends.is_none() {
            *ends = Some(self.checksum_of_ends(&file)?);
        }
        Ok(file)
    }

    /// Fails unless all that has been read from `file` so far is of this version.
    pub(super) fn check(&self, file: &File) -> io::Result<()> {
        let mut metadata = file.metadata()?;
        if self.matches(&metadata) {
            return Ok(());
        }
        if metadata.len() == self.size {
            std::thread::sleep(APPEND_DURATION);
            metadata = file.metadata()?;
        }
        if metadata.len() < self.size {
            return Err(got_shorter());
        }
        let ends = Some(self.checksum_of_ends(file)?);
        if metadata.len() > self.size && ends == *locked(&self.ends) {
            return Ok(());
        }
        Err(changed("was rewritten"))
    }

    fn matches(&self, metadata: &Metadata) -> bool {
        metadata.len() == self.size && modified(metadata) == self.modified
    }

    fn checksum_of_ends(&self, file: &File) -> io::Result<u32> {
        let length = END_BYTES.min(self.size);
        let mut bytes = vec![0; length as usize];
        let mut checksum = crc32fast::Hasher::new();
        for start in [0, self.size - length] {
            match file.read_exact_at(&mut bytes, start) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    return Err(got_shorter());
                }
                result => result?,
            }
            checksum.update(&bytes);
        }
        Ok(checksum.finalize())
    }
}

pub(super) fn got_shorter() -> io::Error {
    changed("got shorter")
}

/// The error's kind tells a reader of compressed data that the fault is not in the data.
fn changed(how: &str) -> io::Error {
    let problem = format!("the file {how} while it was being read");
    io::Error::new(io::ErrorKind::ConnectionAborted, problem)
}
