//! Lengths and checksums. Both are four bytes, with the lowest first.

use std::io::{self, Read, Write};

/// The bytes that stand before a frame of this length.
pub(super) fn length_prefix(length: usize) -> io::Result<[u8; 4]> {
    match u32::try_from(length) {
        Ok(length) => Ok(length.to_le_bytes()),
        Err(_) => Err(io::Error::other("a batch of rows is larger than 4 GB")),
    }
}

/// Writes a frame's length, and then the frame.
pub fn write_frame(out: &mut impl Write, frame: &[u8]) -> io::Result<()> {
    out.write_all(&length_prefix(frame.len())?)?;
    out.write_all(frame)
}

/// Reads what one call of [`write_frame`] wrote.
pub fn read_frame(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_le_bytes(length) as usize];
    input.read_exact(&mut frame)?;
    Ok(frame)
}

/// Appends the checksum of the bytes from `start` on.
pub fn seal(bytes: &mut Vec<u8>, start: usize) {
    let checksum = crc32fast::hash(&bytes[start..]);
    bytes.extend_from_slice(&checksum.to_le_bytes());
}

/// The bytes that were [sealed](seal), or `None` if they have been damaged since.
pub fn unseal(sealed: &[u8]) -> Option<&[u8]> {
    let (contents, checksum) = sealed.split_last_chunk()?;
    let is_intact = crc32fast::hash(contents) == u32::from_le_bytes(*checksum);
    is_intact.then_some(contents)
}
