//! Messages as frames: each is its length in four bytes, and then so many bytes.

use std::io;

use mrsql_base::{Error, Result};
pub use mrsql_column::wire::{read_frame, write_frame};
use mrsql_column::wire::{seal, unseal};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub type Frame = Vec<u8>;

pub const REPORT: &str = "report";
pub const RETRIABLE_REPORT: &str = "retriable";

/// Both ends are the same program, so a message needs no version. It ends with a checksum.
pub fn encode(message: &impl Serialize) -> Result<Frame> {
    let mut frame = postcard::to_stdvec(message).map_err(Error::internal)?;
    seal(&mut frame, 0);
    Ok(frame)
}

pub fn decode<T: DeserializeOwned>(frame: &[u8]) -> Result<T> {
    match unseal(frame) {
        Some(body) => postcard::from_bytes(body).map_err(Error::internal),
        None => Err(Error::io("the cluster")(io::Error::other(
            "data was damaged on its way",
        ))),
    }
}

pub fn cut_off(error: io::Error) -> Error {
    Error::io("the pipe to the executor")(error)
}
