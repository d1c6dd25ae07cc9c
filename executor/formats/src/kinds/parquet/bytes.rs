//! A stored file in the shape that the Parquet library reads.

use std::io::{BufReader, Read};

use mrsql_storage::files::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

/// The library streams only page headers, which are small.
const HEADER_BUFFER_BYTES: usize = 1_024;

/// A local or remote file, for the library to read ranges of.
#[derive(Clone)]
pub(super) struct ParquetBytes(pub(super) Bytes);

impl Length for ParquetBytes {
    fn len(&self) -> u64 {
        self.0.end
    }
}

impl ChunkReader for ParquetBytes {
    type T = BufReader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let rest = self.0.from(start);
        Ok(BufReader::with_capacity(HEADER_BUFFER_BYTES, rest))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes> {
        // A damaged length must not decide how much memory is taken.
        if start.saturating_add(length as u64) > self.0.end {
            let problem = "a page reaches past the end of the file";
            return Err(ParquetError::EOF(problem.to_owned()));
        }
        let mut bytes = vec![0; length];
        self.0.from(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
