//! Reads a remote file by position. Ranges ahead of a reader that moves on steadily are fetched meanwhile.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use mrsql_base::locked;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};
use tokio::task::JoinHandle;

use super::remote::{RUNTIME, described, locate};

const SMALLEST_RANGE: u64 = 1 << 17;
const LARGEST_RANGE: u64 = 4 << 20;
const RANGES_AHEAD: usize = 3;

pub struct Download {
    store: Arc<dyn ObjectStore>,
    path: Path,
    tag: Option<String>,
    end: u64,
    /// Whether all up to `end` is going to be read.
    is_eager: bool,
    /// Neighbouring ranges, in order.
    windows: Mutex<VecDeque<Window>>,
}

struct Window {
    range: Range<u64>,
    request: JoinHandle<object_store::Result<Bytes>>,
    bytes: Option<Bytes>,
}

impl Drop for Window {
    fn drop(&mut self) {
        self.request.abort();
    }
}

impl Download {
    /// Reading fails once the file no longer has this tag.
    pub fn new(url: &str, tag: Option<String>, size: u64) -> io::Result<Download> {
        let (store, path) = locate(url)?;
        Ok(Download {
            store,
            path,
            tag,
            end: size,
            is_eager: false,
            windows: Mutex::default(),
        })
    }

    /// Another reader of the file, which will read up to `end` and no further.
    pub fn until(&self, end: u64) -> Download {
        let (store, path, tag) = (self.store.clone(), self.path.clone(), self.tag.clone());
        Download {
            store,
            path,
            tag,
            end,
            is_eager: true,
            windows: Mutex::default(),
        }
    }

    fn request(&self, start: u64, length: u64) -> Window {
        let range = start..self.end.min(start + length.min(LARGEST_RANGE));
        let options = GetOptions {
            range: Some(range.clone().into()),
            if_match: self.tag.clone(),
            ..Default::default()
        };
        let (store, path) = (self.store.clone(), self.path.clone());
        let request =
            RUNTIME.spawn(async move { store.get_opts(&path, options).await?.bytes().await });
        Window {
            range,
            request,
            bytes: None,
        }
    }

    pub fn read_at(&self, buffer: &mut [u8], at: u64) -> io::Result<usize> {
        let mut windows = locked(&self.windows);
        let reach = windows
            .front()
            .zip(windows.back())
            .map(|(first, last)| first.range.start..=last.range.end);
        if reach.is_none_or(|reach| !reach.contains(&at)) {
            let length = if self.is_eager {
                LARGEST_RANGE
            } else {
                SMALLEST_RANGE.max(buffer.len() as u64)
            };
            *windows = [self.request(at, length)].into();
        }
        // One window that has been passed stays, since a buffered reader looks ahead and then goes back.
        while windows.get(1).is_some_and(|second| second.range.end <= at) {
            windows.pop_front();
        }
        let current = usize::from(windows[0].range.end <= at);
        while let Some(last) = windows
            .back()
            .map(|last| last.range.clone())
            .filter(|last| last.end < self.end)
            && (self.is_eager || current > 0)
            && windows.len() <= current + RANGES_AHEAD
        {
            windows.push_back(self.request(last.end, 2 * (last.end - last.start)));
        }
        let Some(Window {
            range,
            request,
            bytes,
        }) = windows.get_mut(current)
        else {
            return Ok(0);
        };
        if bytes.is_none() {
            let fetched = RUNTIME
                .block_on(request)
                .map_err(io::Error::other)
                .and_then(|fetched| fetched.map_err(explained));
            match fetched {
                Ok(fetched) => *bytes = Some(fetched),
                Err(error) => {
                    windows.clear();
                    return Err(error);
                }
            }
        }
        let mut rest = bytes
            .as_ref()
            .and_then(|bytes| bytes.get((at - range.start) as usize..))
            .unwrap_or_default();
        io::Read::read(&mut rest, buffer)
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
    use super::super::remote;
    use super::*;

    #[test]
    fn any_run_of_reads_gives_the_files_bytes_until_it_is_replaced() {
        let (url, mut random) = ("s3://download/file", fastrand::Rng::with_seed(1));
        let contents: Vec<u8> = (0..20_000_000_u32).map(|at| (at % 251) as u8).collect();
        remote::serve_from_memory("s3://download");
        remote::put(url, contents.clone()).unwrap();
        let lazy = Download::new(
            url,
            remote::head(url).unwrap().unwrap().tag,
            contents.len() as u64,
        )
        .unwrap();
        for download in [&lazy.until(lazy.end), &lazy] {
            let mut at = 0_usize;
            for _ in 0..2_000 {
                let mut buffer = vec![0; random.usize(1..300_000)];
                let count = download.read_at(&mut buffer, at as u64).unwrap();
                assert!(count > 0 && buffer[..count] == contents[at..at + count]);
                at = match random.u8(..100) {
                    0 => random.usize(..contents.len()),
                    1..20 => (at + count).saturating_sub(1_000),
                    _ => (at + count) % contents.len(),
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
