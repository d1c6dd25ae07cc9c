//! Reads a remote file by position.
//!
//! Each request waits tens of milliseconds for its first byte. So a [`Download`] fetches ranges of the file, called
//! windows, and keeps a few in flight ahead of a reader that moves on steadily. For a reader that may want only a
//! header or a footer, the first window is small, and each later one is twice as long as the one before.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use mrsql_base::locked;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};
use tokio::task::JoinHandle;

use super::runtime::{RUNTIME, described};
use super::store::{Store, key_of};

const SMALLEST_WINDOW: u64 = 128 << 10;
const LARGEST_WINDOW: u64 = 4 << 20;
const WINDOWS_AHEAD: usize = 3;

/// One reader's view of one version of a remote file.
pub struct Download {
    objects: Arc<dyn ObjectStore>,
    key: Path,
    tag: Option<String>,
    /// Nothing is fetched from this offset on.
    end: u64,
    /// Whether all up to `end` is going to be read, so that fetching ahead pays from the start.
    is_eager: bool,
    /// Neighbouring ranges, in order.
    windows: Mutex<VecDeque<Window>>,
}

/// A range of the file that has been asked for.
struct Window {
    range: Range<u64>,
    request: JoinHandle<object_store::Result<Bytes>>,
    /// The answer, once a read has waited for it.
    bytes: Option<Bytes>,
}

impl Window {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let bytes = match &self.bytes {
            Some(bytes) => bytes,
            None => {
                let answer = RUNTIME
                    .block_on(&mut self.request)
                    .map_err(io::Error::other)?;
                self.bytes.insert(answer.map_err(explained)?)
            }
        };
        let start = (offset - self.range.start) as usize;
        let mut rest = bytes.get(start..).unwrap_or_default();
        rest.read(buffer)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.request.abort();
    }
}

impl Download {
    /// Reading fails once the file has another tag than this.
    pub fn new(url: &str, tag: Option<String>, size: u64) -> io::Result<Download> {
        Ok(Download {
            objects: Store::of(url)?.objects.clone(),
            key: key_of(url)?,
            tag,
            end: size,
            is_eager: false,
            windows: Mutex::default(),
        })
    }

    /// Another reader of the file, which will read up to `end` and no further.
    pub fn until(&self, end: u64) -> Download {
        Download {
            objects: self.objects.clone(),
            key: self.key.clone(),
            tag: self.tag.clone(),
            end,
            is_eager: true,
            windows: Mutex::default(),
        }
    }

    /// Reads some of the bytes from `offset` on, and gives their count.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut windows = locked(&self.windows);
        if !reaches(&windows, offset) {
            windows.clear();
            windows.push_back(self.request(offset, self.first_length(buffer.len())));
        }
        // One window that has been passed stays, since a buffered reader looks ahead and then goes back.
        while windows
            .get(1)
            .is_some_and(|second| second.range.end <= offset)
        {
            windows.pop_front();
        }
        let has_moved_on = windows[0].range.end <= offset;
        let current = if has_moved_on { 1 } else { 0 };
        if self.is_eager || has_moved_on {
            self.fetch_ahead(&mut windows, current + 1 + WINDOWS_AHEAD);
        }

        let Some(window) = windows.get_mut(current) else {
            return Ok(0);
        };
        let outcome = window.read_at(buffer, offset);
        if outcome.is_err() {
            // A request gives its answer only once, so a later read must ask again.
            windows.clear();
        }
        outcome
    }

    fn first_length(&self, wanted: usize) -> u64 {
        if self.is_eager {
            LARGEST_WINDOW
        } else {
            SMALLEST_WINDOW.max(wanted as u64)
        }
    }

    /// Adds windows until there are `count`, or the last one reaches the end.
    fn fetch_ahead(&self, windows: &mut VecDeque<Window>, count: usize) {
        while windows.len() < count
            && let Some(last) = windows.back()
            && last.range.end < self.end
        {
            let length = 2 * (last.range.end - last.range.start);
            windows.push_back(self.request(last.range.end, length));
        }
    }

    fn request(&self, start: u64, length: u64) -> Window {
        let end = self.end.min(start + length.min(LARGEST_WINDOW));
        let options = GetOptions {
            range: Some((start..end).into()),
            if_match: self.tag.clone(),
            ..Default::default()
        };
        let objects = self.objects.clone();
        let key = self.key.clone();
        let request = async move { objects.get_opts(&key, options).await?.bytes().await };
        Window {
            range: start..end,
            request: RUNTIME.spawn(request),
            bytes: None,
        }
    }
}

/// Whether an offset is in one of the windows, or just after the last.
fn reaches(windows: &VecDeque<Window>, offset: u64) -> bool {
    match (windows.front(), windows.back()) {
        (Some(first), Some(last)) => (first.range.start..=last.range.end).contains(&offset),
        _ => false,
    }
}

fn explained(error: object_store::Error) -> io::Error {
    let problem = match error {
        object_store::Error::Precondition { .. } | object_store::Error::NotFound { .. } => {
            io::Error::other("the file was replaced while it was being read")
        }
        other => described(other),
    };
    // The kind tells a reader of compressed data that the fault is not in the data.
    io::Error::new(io::ErrorKind::ConnectionAborted, problem)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::remote;

    #[test]
    fn any_run_of_reads_gives_the_files_bytes_until_it_is_replaced() {
        let url = "s3://download/file";
        let mut random = fastrand::Rng::with_seed(1);
        let contents: Vec<u8> = (0..20_000_000_u32)
            .map(|index| (index % 251) as u8)
            .collect();
        remote::serve_from_memory("s3://download");
        remote::put(url, contents.clone()).unwrap();
        let lazy = Download::new(
            url,
            remote::head(url).unwrap().unwrap().tag,
            contents.len() as u64,
        )
        .unwrap();
        for download in [&lazy.until(lazy.end), &lazy] {
            let mut offset = 0_usize;
            for _ in 0..2_000 {
                let mut buffer = vec![0; random.usize(1..300_000)];
                let count = download.read_at(&mut buffer, offset as u64).unwrap();
                assert!(count > 0 && buffer[..count] == contents[offset..offset + count]);
                offset = match random.u8(..100) {
                    0 => random.usize(..contents.len()),
                    1..20 => (offset + count).saturating_sub(1_000),
                    _ => (offset + count) % contents.len(),
                };
            }
        }
        remote::put(url, contents).unwrap();
        assert!(
            lazy.until(10)
                .read_at(&mut [0], 0)
                .unwrap_err()
                .to_string()
                .contains("replaced")
        );
    }
}
