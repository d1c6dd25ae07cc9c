//! Compression of a whole file, as in `sales.csv.gz`.
//!
//! All four codecs allow a file to be several compressed members, one after the other. That is what lets tasks
//! compress their own rows in parallel, while one writer only appends.

use std::io::{self, BufRead, BufReader, Read};

use bzip2::bufread::{BzEncoder, MultiBzDecoder};
use flate2::bufread::{GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use mrsql_base::Result;
use mrsql_planner as planner;
use serde::{Deserialize, Serialize};

/// Nearly as small as zlib's default of 6, and much faster.
const DEFLATE_LEVEL: flate2::Compression = flate2::Compression::new(4);

/// How much compressed data is read at once.
const READ_BUFFER_BYTES: usize = 1 << 17;

/// What a whole file is compressed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compression {
    /// The file is as its format wrote it.
    None,
    /// `.gz`
    Gzip,
    /// `.zst`
    Zstd,
    /// `.bz2`
    Bzip2,
    /// `.deflate`, which is Hadoop's default.
    Zlib,
}

impl Compression {
    const ALL: [Compression; 5] = [
        Compression::None,
        Compression::Gzip,
        Compression::Zstd,
        Compression::Bzip2,
        Compression::Zlib,
    ];

    /// What the option `COMPRESSION` calls it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Compression::None => "none",
            Compression::Gzip => "gzip",
            Compression::Zstd => "zstd",
            Compression::Bzip2 => "bzip2",
            Compression::Zlib => "deflate",
        }
    }

    /// The usual ending of a file's name, with its dot.
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Compression::None => "",
            Compression::Gzip => ".gz",
            Compression::Zstd => ".zst",
            Compression::Bzip2 => ".bz2",
            Compression::Zlib => ".deflate",
        }
    }

    /// The compression with this name, in any letter case.
    pub(crate) fn named(name: &str) -> Result<Compression> {
        let name = name.to_lowercase();
        if name == "uncompressed" {
            return Ok(Compression::None);
        }
        let found = Compression::ALL
            .into_iter()
            .find(|known| known.name() == name);
        found.ok_or_else(|| {
            let known = Compression::ALL.map(Compression::name);
            planner::Error::unknown("compression", &name, known).into()
        })
    }

    /// What the end of a path says.
    pub(crate) fn of_path(path: &str) -> Compression {
        let (_, extension) = path.rsplit_once('.').unwrap_or_default();
        match extension.to_lowercase().as_str() {
            "gz" | "gzip" => Compression::Gzip,
            "zst" | "zstd" => Compression::Zstd,
            "bz2" | "bzip2" => Compression::Bzip2,
            "deflate" | "zlib" => Compression::Zlib,
            _ => Compression::None,
        }
    }

    /// What a file's first bytes say.
    pub(crate) fn of_file(name: &str, head: &[u8]) -> Compression {
        match head {
            // A zlib stream starts with the letter x, as any text may. So its name must agree.
            [b'x', ..] if Compression::of_path(name) == Compression::Zlib => Compression::Zlib,
            [0x1f, 0x8b, ..] => Compression::Gzip,
            // An ordinary frame, or a skippable one.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Compression::Zstd,
            // "BZh" could be text too, so the mark of the first block, or of the stream's end, must follow.
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => {
                Compression::Bzip2
            }
            _ => Compression::None,
        }
    }

    /// Reads every member of a file, and checks each one's checksum.
    pub(crate) fn decoder(
        self,
        stored: impl Read + Send + 'static,
    ) -> io::Result<Box<dyn Read + Send>> {
        let buffered = |stored| BufReader::with_capacity(READ_BUFFER_BYTES, stored);
        Ok(match self {
            Compression::None => Box::new(stored),
            Compression::Gzip => Box::new(MultiGzDecoder::new(buffered(stored))),
            Compression::Zlib => Box::new(ZlibStreams::new(buffered(stored))),
            Compression::Zstd => Box::new(zstd::Decoder::with_buffer(buffered(stored))?),
            Compression::Bzip2 => Box::new(MultiBzDecoder::new(buffered(stored))),
        })
    }

    /// The bytes as one whole member.
    pub(crate) fn compress(self, plain: Vec<u8>) -> io::Result<Vec<u8>> {
        match self {
            Compression::None => Ok(plain),
            Compression::Gzip => read_all(GzEncoder::new(&*plain, DEFLATE_LEVEL)),
            Compression::Zlib => read_all(ZlibEncoder::new(&*plain, DEFLATE_LEVEL)),
            Compression::Bzip2 => read_all(BzEncoder::new(&*plain, bzip2::Compression::default())),
            Compression::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true)?;
                compressor.compress(&plain)
            }
        }
    }
}

fn read_all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = vec![];
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads one zlib stream after another, as Hadoop does. The library's decoder stops after the first.
struct ZlibStreams<R> {
    /// `None` only while one decoder hands the input to the next.
    current: Option<ZlibDecoder<R>>,
}

impl<R: BufRead> ZlibStreams<R> {
    fn new(stored: R) -> Self {
        ZlibStreams {
            current: Some(ZlibDecoder::new(stored)),
        }
    }
}

impl<R: BufRead> Read for ZlibStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.current {
            let count = stream.read(buffer)?;
            let has_ended = count == 0 && !buffer.is_empty();
            if !has_ended || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            let input = self.current.take().map(ZlibDecoder::into_inner);
            self.current = input.map(ZlibDecoder::new);
        }
        Ok(0)
    }
}
