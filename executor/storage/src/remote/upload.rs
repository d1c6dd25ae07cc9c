//! Writes a remote file in parts, several of which are on their way at once.

use std::io;
use std::path::PathBuf;

use object_store::buffered::BufWriter;
use tokio::io::AsyncWriteExt;

use super::runtime::wait;
use super::store::{Store, key_of};
use crate::faults::mutate;

/// S3 takes 10,000 parts for a file, so this allows for 160 GB.
const PART_BYTES: usize = 16 << 20;
const PARTS_AT_ONCE: usize = 4;

/// A remote file that is being written. It exists only once it is finished.
pub(crate) struct Upload {
    url: PathBuf,
    /// Is taken when the upload is finished.
    writer: Option<Box<BufWriter>>,
}

impl Upload {
    pub(crate) fn new(url: &str) -> io::Result<Upload> {
        let objects = Store::of(url)?.objects.clone();
        let writer = BufWriter::with_capacity(objects, key_of(url)?, PART_BYTES);
        Ok(Upload {
            url: url.into(),
            writer: Some(Box::new(writer.with_max_concurrency(PARTS_AT_ONCE))),
        })
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let writer = self.writer.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        wait(writer.put(bytes.to_vec().into()))
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        let mut writer = self.writer.take().ok_or(io::ErrorKind::BrokenPipe)?;
        mutate(&self.url, || wait(writer.shutdown()))
    }
}

/// The parts of an upload that is given up would be stored, unseen, for good.
impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(writer) = &mut self.writer {
            let _ = wait(writer.abort());
        }
    }
}
