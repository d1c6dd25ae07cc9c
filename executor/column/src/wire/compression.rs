//! Compresses one message at a time. Each codec runs at its quickest setting, since the bytes
//! are read once, and soon.

use std::io::{self, Read};

use arrow::buffer::Buffer;
use flate2::read::{GzDecoder, GzEncoder};
use mrsql_base::Codec;

const QUICKEST_ZSTD_LEVEL: i32 = 1;

/// Appends the compressed bytes to `out`.
pub(super) fn compress(codec: Codec, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    match codec {
        Codec::None => out.extend_from_slice(bytes),
        Codec::Lz4 => out.extend(lz4_flex::compress_prepend_size(bytes)),
        Codec::Zstd => out.extend(zstd::bulk::compress(bytes, QUICKEST_ZSTD_LEVEL)?),
        Codec::Gzip => {
            GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(out)?;
        }
    }
    Ok(())
}

/// Undoes [`compress`]. Without a codec, nothing is copied.
pub(super) fn decompress(codec: Codec, stored: Buffer) -> io::Result<Buffer> {
    let bytes = match codec {
        Codec::None => return Ok(stored),
        Codec::Lz4 => lz4_flex::decompress_size_prepended(&stored).map_err(io::Error::other)?,
        Codec::Zstd => zstd::decode_all(stored.as_slice())?,
        Codec::Gzip => {
            let mut bytes = vec![];
            GzDecoder::new(stored.as_slice()).read_to_end(&mut bytes)?;
            bytes
        }
    };
    Ok(bytes.into())
}
