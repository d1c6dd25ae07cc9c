//! The ways in which spilled blocks may be compressed.

use serde::{Deserialize, Serialize};

use crate::error::excerpt;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Codec {
    None,
    Lz4,
    Zstd,
    Gzip,
}

impl Codec {
    /// Takes Hadoop's class names too.
    pub fn named(name: &str) -> Result<Codec> {
        match name
            .rsplit('.')
            .next()
            .unwrap_or(name)
            .to_lowercase()
            .trim_end_matches("codec")
        {
            "none" => Ok(Codec::None),
            "lz4" | "snappy" => Ok(Codec::Lz4),
            "zstd" | "zstandard" => Ok(Codec::Zstd),
            "gzip" | "default" | "deflate" => Ok(Codec::Gzip),
            _ => Err(Error::sql(format!(
                "{} is not one of none, lz4, zstd and gzip",
                excerpt(name)
            ))),
        }
    }

    pub fn name(self) -> &'static str {
        ["none", "lz4", "zstd", "gzip"][self as usize]
    }
}
