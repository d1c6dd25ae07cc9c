//! Reads a range of a file, wherever the file is.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::version::{Version, got_shorter};
use crate::remote::Download;

/// A reader of a range of a file. It reads by position, so its clones share one descriptor and move independently.
#[derive(Clone)]
pub struct Bytes {
    file: Handle,
    /// Where the next read starts.
    pub at: u64,
    /// Where the range ends.
    pub end: u64,
}

/// An open file.
#[derive(Clone)]
pub(super) enum Handle {
    /// A file that other programs may change, and the version of it that is to be read.
    Local(Arc<File>, Arc<Version>),
    /// A copy that only this process can reach.
    Spool(Arc<File>),
    Remote(Arc<Download>),
}

impl Bytes {
    pub(super) fn new(file: Handle, size: u64) -> Bytes {
        Bytes {
            file,
            at: 0,
            end: size,
        }
    }

    /// A range that is going to be read through. Of a remote file it is fetched ahead, in large requests.
    pub fn within(&self, range: Range<u64>) -> Bytes {
        let end = range.end.min(self.end);
        let file = match &self.file {
            Handle::Remote(download) => Handle::Remote(download.until(end).into()),
            local => local.clone(),
        };
        Bytes {
            file,
            at: range.start,
            end,
        }
    }

    /// Another reader of the same range, which starts at this position in the file.
    pub fn from(&self, position: u64) -> Bytes {
        Bytes {
            at: position,
            ..self.clone()
        }
    }
}

impl Handle {
    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        match self {
            Handle::Local(file, version) => {
                let count = file.read_at(buffer, position)?;
                version.check(file)?;
                Ok(count)
            }
            Handle::Spool(file) => file.read_at(buffer, position),
            Handle::Remote(download) => download.read_at(buffer, position),
        }
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.end.saturating_sub(self.at);
        let wanted = buffer.len().min(left as usize);
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.file.read_at(&mut buffer[..wanted], self.at)?;
        if count == 0 {
            return Err(got_shorter());
        }
        self.at += count as u64;
        Ok(count)
    }
}
