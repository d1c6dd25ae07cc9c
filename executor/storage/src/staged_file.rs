//! A new file, whose bytes are on their way to the disk or the store while more are being written.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use object_store::buffered::BufWriter;
use tokio::io::AsyncWriteExt;

use super::remote::{RUNTIME, described, locate};

/// S3 takes 10,000 parts for a file.
const PART_BYTES: usize = 16 << 20;
const PARTS_AT_ONCE: usize = 4;

pub struct StagedFile {
    outlet: Outlet,
    pub written: u64,
}

enum Outlet {
    /// The disk has been asked to start on the bytes up to `started`.
    Local {
        file: File,
        started: u64,
    },
    Upload(Box<BufWriter>),
    Finished,
}

impl StagedFile {
    pub fn create(path: &Path) -> io::Result<StagedFile> {
        let outlet = match super::url(path).map(locate).transpose()? {
            Some((store, path)) => Outlet::Upload(
                BufWriter::with_capacity(store, path, PART_BYTES)
                    .with_max_concurrency(PARTS_AT_ONCE)
                    .into(),
            ),
            None => Outlet::Local {
                file: File::create(path)?,
                started: 0,
            },
        };
        Ok(StagedFile { outlet, written: 0 })
    }

    /// A remote file exists only after this.
    pub fn finish(mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.outlet, Outlet::Finished) {
            Outlet::Upload(mut upload) => RUNTIME.block_on(upload.shutdown()).map_err(described),
            _ => Ok(()),
        }
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STEP: u64 = 4 << 20;
        self.written += bytes.len() as u64;
        match &mut self.outlet {
            Outlet::Local { file, started } => {
                file.write_all(bytes)?;
                if self.written >= *started + STEP {
                    // On Linux this advice starts the writing of dirty pages, and leaves them in the cache.
                    #[cfg(target_os = "linux")]
                    let _ = rustix::fs::fadvise(
                        file,
                        *started,
                        (self.written - *started).try_into().ok(),
                        rustix::fs::Advice::DontNeed,
                    );
                    *started = self.written;
                }
            }
            Outlet::Upload(upload) => RUNTIME
                .block_on(upload.put(bytes.to_vec().into()))
                .map_err(described)?,
            Outlet::Finished => return Ok(0),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The parts of an upload that is given up would be stored, unseen, for good.
impl Drop for StagedFile {
    fn drop(&mut self) {
        if let Outlet::Upload(upload) = &mut self.outlet {
            let _ = RUNTIME.block_on(upload.abort());
        }
    }
}
