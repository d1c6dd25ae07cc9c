//! Messages as frames.
//!
//! On a pipe or a socket, a frame is its length in four bytes and then so many bytes, as
//! [`mrsql_column::wire`] defines. [`encode`] and [`decode`] put a message in one, with a checksum.

use std::io::{self, Write};

use mrsql_base::{Error, Result};
pub use mrsql_column::wire::{read_frame, write_frame};
use mrsql_column::wire::{seal, unseal};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Bytes that a cluster moves without looking into them.
pub type Frame = Vec<u8>;

/// The bucket of a task's last frame, which says how the task went.
pub const REPORT: &str = "report";
/// Stands for [`REPORT`] if the task failed in a way that another attempt might not.
pub const RETRIABLE_REPORT: &str = "retriable";

/// Both ends are the same program, so a message needs no version.
pub fn encode(message: &impl Serialize) -> Result<Frame> {
    let mut frame = postcard::to_stdvec(message).map_err(Error::internal)?;
    seal(&mut frame, 0);
    Ok(frame)
}

pub fn decode<T: DeserializeOwned>(frame: &[u8]) -> Result<T> {
    let Some(body) = unseal(frame) else {
        let damage = io::Error::other("data was damaged on its way");
        return Err(Error::io("the cluster")(damage));
    };
    postcard::from_bytes(body).map_err(Error::internal)
}

/// Writes one item of a task's output: the name of a bucket, and the frame that goes there.
pub fn write_to_bucket(mut output: &mut dyn Write, bucket: &str, frame: &[u8]) -> Result<()> {
    write_frame(&mut output, bucket.as_bytes()).map_err(pipe_error)?;
    write_frame(&mut output, frame).map_err(pipe_error)
}

/// The error of a task that has lost its standard input or output.
pub fn pipe_error(error: io::Error) -> Error {
    Error::io("the pipe to the executor")(error)
}
