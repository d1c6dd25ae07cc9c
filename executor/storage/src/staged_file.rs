//! A new file, whose bytes are on their way to the disk or the store while more are being written.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::faults::mutate;
use crate::location::url;
use crate::remote::Upload;

/// After this many bytes the disk is asked to start on them, so that the sync before publishing has little to wait for.
const WRITEBACK_BYTES: u64 = 4 << 20;

/// A file in a staging folder, on this machine or in a remote store.
pub struct StagedFile {
    destination: Destination,
    /// How many bytes it has so far.
    pub written: u64,
}

enum Destination {
    Local {
        file: File,
        /// The disk has been asked to start on the bytes before this offset.
        written_back: u64,
    },
    Remote(Upload),
}

impl StagedFile {
    /// Starts an empty file.
    pub fn create(path: &Path) -> io::Result<StagedFile> {
        let destination = match url(path) {
            Some(url) => Destination::Remote(Upload::new(url)?),
            None => Destination::Local {
                file: mutate(path, || File::create(path))?,
                written_back: 0,
            },
        };
        Ok(StagedFile {
            destination,
            written: 0,
        })
    }

    /// Ends the file. A remote one exists only after this.
    pub fn finish(self) -> io::Result<()> {
        match self.destination {
            Destination::Local { .. } => Ok(()),
            Destination::Remote(upload) => upload.finish(),
        }
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.written += bytes.len() as u64;
        match &mut self.destination {
            Destination::Local { file, written_back } => {
                file.write_all(bytes)?;
                let waiting = self.written - *written_back;
                if waiting >= WRITEBACK_BYTES {
                    start_writeback(file, *written_back, waiting);
                    *written_back = self.written;
                }
            }
            Destination::Remote(upload) => upload.append(bytes)?,
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// On Linux this advice starts the writing of dirty pages, and leaves them in the cache.
#[cfg(target_os = "linux")]
fn start_writeback(file: &File, offset: u64, length: u64) {
    use rustix::fs::{Advice, fadvise};
    let _ = fadvise(file, offset, length.try_into().ok(), Advice::DontNeed);
}

#[cfg(not(target_os = "linux"))]
fn start_writeback(_file: &File, _offset: u64, _length: u64) {}
