//! Messages as frames: each is its length in four bytes, and then so many bytes.

use std::io::{self, Read, Write};

use mrsql_base::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub type Frame = Vec<u8>;

pub const REPORT: &str = "report";
pub const RETRIABLE_REPORT: &str = "retriable";

pub fn write_frame(out: &mut impl Write, frame: &[u8]) -> io::Result<()> {
    let length = u32::try_from(frame.len())
        .map_err(|_| io::Error::other("a batch of rows is larger than 4 GB"))?;
    out.write_all(&length.to_le_bytes())
        .and_then(|()| out.write_all(frame))
}

pub fn read_frame(input: &mut impl Read) -> io::Result<Frame> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_le_bytes(length) as usize];
    input.read_exact(&mut frame).map(|()| frame)
}

/// Both ends are the same program, so a message needs no version. It ends with a checksum.
pub fn encode(message: &impl Serialize) -> Result<Frame> {
    let mut frame = postcard::to_stdvec(message).map_err(Error::internal)?;
    frame.extend(crc32fast::hash(&frame).to_le_bytes());
    Ok(frame)
}

pub fn decode<T: DeserializeOwned>(frame: &[u8]) -> Result<T> {
    match frame.split_last_chunk() {
        Some((body, checksum)) if crc32fast::hash(body).to_le_bytes() == *checksum => {
            postcard::from_bytes(body).map_err(Error::internal)
        }
        _ => Err(Error::io("the cluster")(io::Error::other(
            "data was damaged on its way",
        ))),
    }
}

pub fn cut_off(error: io::Error) -> Error {
    Error::io("the pipe to the executor")(error)
}
