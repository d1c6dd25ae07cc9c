//! A stored file in the shape that the Parquet library reads.

use std::io::{BufReader, Read};

use mrsql_storage::files::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

/// A file as the Parquet library reads it.
#[derive(Clone)]
pub struct ParquetBytes(pub Bytes);

impl Length for ParquetBytes {
    fn len(&self) -> u64 {
        self.0.end
    }
}

impl ChunkReader for ParquetBytes {
    type T = BufReader<Bytes>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(1_024, self.0.from(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<bytes::Bytes> {
        if start.saturating_add(length as u64) > self.0.end {
            return Err(ParquetError::EOF(
                "a page reaches past the end of the file".into(),
            ));
        }
        let mut bytes = vec![0; length];
        self.0.from(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
