//! The names of the ways in which spilled blocks may be compressed.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, excerpt};

/// A kind of compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Codec {
    /// The bytes are stored as they are.
    None,
    /// The quickest.
    Lz4,
    /// Smaller than LZ4, and somewhat slower.
    Zstd,
    /// The slowest, for scripts that ask for Hadoop's default.
    Gzip,
}

impl Codec {
    /// The codec with this name, or the nearest to a class of Hadoop's such as
    /// `org.apache.hadoop.io.compress.SnappyCodec`.
    pub fn named(name: &str) -> Result<Codec> {
        let class = name.rsplit('.').next().unwrap_or(name).to_lowercase();
        match class.trim_end_matches("codec") {
            "none" => Ok(Codec::None),
            "lz4" | "snappy" => Ok(Codec::Lz4),
            "zstd" | "zstandard" => Ok(Codec::Zstd),
            "gzip" | "default" | "deflate" => Ok(Codec::Gzip),
            _ => {
                let name = excerpt(name);
                let problem = format!("{name} is not one of none, lz4, zstd and gzip");
                Err(Error::sql(problem))
            }
        }
    }

    /// The name that `SHOW SETTINGS` gives.
    pub fn name(self) -> &'static str {
        match self {
            Codec::None => "none",
            Codec::Lz4 => "lz4",
            Codec::Zstd => "zstd",
            Codec::Gzip => "gzip",
        }
    }
}
